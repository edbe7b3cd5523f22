//! Arguments with their types erased, and how each becomes words.

use smallvec::SmallVec;

use super::fields::Fields;
use crate::device::Storage;
use crate::element::Element;
use crate::error::{Error, Result};
use crate::lang::DeviceValue;
use crate::lang::lower::{LARGEST_EXTENT, whole_size};
use crate::lang::signature::{Cut, Marker, Param, ParamKind, TensorSpec};
use crate::lang::value::{Form, TooLarge, Unread, Words};
use crate::shape::{DimInfo, Extents, Shape};
use crate::tensor::{AsView, Layout, LayoutClass, View};

/// One argument of a launch.
pub struct Arg<'a>(pub(crate) ArgKind<'a>);

pub(crate) enum ArgKind<'a> {
    Scalar(&'a dyn Encode),
    Shape(Extents, &'static [DimInfo]),
    Tensor(TensorArg<'a>),
    Struct(&'a dyn Fields),
    /// An optional tensor that is `None`.
    Absent,
}

pub(crate) struct TensorArg<'a> {
    pub storage: &'a Storage,
    pub element_size: usize,
    pub extents: Extents,
    /// What the type says about the extents. It may be empty.
    pub dims: &'static [DimInfo],
    pub offset: usize,
    pub strides: Extents,
    /// What the type says about the strides.
    pub is_contiguous: bool,
    pub has_rows: bool,
}

pub(crate) trait Encode {
    fn append_to(&self, words: &mut Words) -> Result<(), TooLarge>;
    fn structure(&self) -> Form;
}

impl<T: DeviceValue> Encode for T {
    fn append_to(&self, words: &mut Words) -> Result<(), TooLarge> {
        self.__encode(words)
    }

    fn structure(&self) -> Form {
        T::__form()
    }
}

/// A tensor's element type, shape, role, layout and innermost dimension.
pub type PartsOf<T> = (
    <T as AsView>::Element,
    <T as AsView>::Shape,
    <T as AsView>::Role,
    <T as AsView>::Layout,
    <<T as AsView>::Shape as Shape>::Last,
);

/// As [`PartsOf`], for a shape.
pub type ShapeParts<S> = ((), S, (), (), ());

/// Passes a tensor or a view.
#[inline]
pub fn tensor_arg<T: AsView>(tensor: &T) -> Arg<'_> {
    view_arg(tensor.view(), T::Element::TYPE.size())
}

#[inline]
pub(super) fn view_arg<E, S: Shape, R, L: Layout>(
    view: View<'_, E, S, R, L>,
    element_size: usize,
) -> Arg<'_> {
    Arg(ArgKind::Tensor(TensorArg {
        storage: view.storage,
        element_size,
        extents: view.shape.extents(),
        dims: S::DIMS,
        offset: view.offset,
        strides: view.strides,
        is_contiguous: L::IS_CONTIGUOUS,
        has_rows: L::HAS_ROWS,
    }))
}

/// Passes `None` for an optional tensor.
pub fn absent<'a>() -> Arg<'a> {
    Arg(ArgKind::Absent)
}

/// Passes a shape.
pub fn shape_arg<S: Shape>(shape: &S) -> Arg<'_> {
    Arg(ArgKind::Shape(shape.extents(), S::DIMS))
}

/// Proof that `T` is a `DeviceValue`. Generated code asks for it in one way wherever it needs it,
/// so that rustc reports a missing impl only once.
pub struct Codec<T> {
    form: fn() -> Form,
    erase: fn(&T) -> &dyn Encode,
    decode: fn(&mut Unread<'_>) -> Option<T>,
}

/// The proof for `T`.
#[inline]
pub fn codec<T: DeviceValue>() -> Codec<T> {
    Codec {
        form: T::__form,
        erase: |value| value,
        decode: T::__decode,
    }
}

impl<T> Codec<T> {
    /// The type's structure.
    pub fn form(self) -> Form {
        (self.form)()
    }

    /// Appends a value's words.
    pub fn encode(self, value: &T, words: &mut Words) -> Result<(), TooLarge> {
        (self.erase)(value).append_to(words)
    }

    /// Takes a value from the front of `words`.
    pub fn decode(self, words: &mut Unread<'_>) -> Option<T> {
        (self.decode)(words)
    }

    /// Passes a value.
    #[inline]
    pub fn arg(self, value: &T) -> Arg<'_> {
        Arg(ArgKind::Scalar((self.erase)(value)))
    }
}

impl TensorArg<'_> {
    /// Whether it covers all of its buffer, given that no two of its elements overlap.
    pub fn is_whole(&self) -> bool {
        self.extents.iter().product::<usize>() * self.element_size == self.storage.bytes()
    }

    /// Whether its extents say all that there is to know, as a shape's do.
    #[inline]
    fn is_plain(&self, spec: &TensorSpec) -> bool {
        let has_whole_lines = |last: &usize| last & (spec.line_size.unwrap_or(1) - 1) == 0;
        self.is_contiguous && !spec.strided && self.extents.last().is_none_or(has_whole_lines)
    }

    /// The figures that a run of elements along `unit_axis` must divide, to be one aligned access.
    fn alignments(&self, unit_axis: usize) -> impl Iterator<Item = (&'static str, usize)> {
        let others = (0..self.extents.len())
            .filter(move |&axis| axis != unit_axis && self.extents[axis] > 1);
        [
            ("innermost extent", self.extents[unit_axis]),
            ("offset", self.offset),
        ]
        .into_iter()
        .chain(others.map(|axis| ("stride", self.strides[axis])))
    }

    /// Those figures, ORed together: a power of two divides them all if it divides this.
    #[inline]
    fn alignment_bits(&self, unit_axis: usize) -> usize {
        let mut bits = self.offset;
        for (axis, (&extent, &stride)) in self.extents.iter().zip(self.strides.iter()).enumerate() {
            if axis == unit_axis {
                bits |= extent;
            } else if extent > 1 {
                bits |= stride;
            }
        }
        bits
    }

    /// What the shader may take for granted. Only a `#[strided]` parameter looks past the type,
    /// so for any other, new extents and offsets never need a new shader.
    #[inline]
    pub fn layout(&self, spec: &TensorSpec) -> LayoutClass {
        let last = self.extents.len().checked_sub(1);
        if !spec.strided {
            return LayoutClass {
                is_contiguous: self.is_contiguous,
                unit_axis: last.filter(|_| self.has_rows),
                alignment: 1,
            };
        }
        let mut axes = (0..self.extents.len()).rev();
        let unit_axis = axes
            .find(|&axis| self.strides[axis] == 1 && self.extents[axis] > 1)
            .or(last.filter(|&last| self.extents[last] <= 1));
        let aligned_axis = unit_axis.filter(|_| self.storage.takes_vectors());
        let low_bits = aligned_axis.map_or(1, |axis| self.alignment_bits(axis));
        LayoutClass {
            is_contiguous: false,
            unit_axis,
            alignment: LayoutClass::alignment_of(low_bits, self.element_size),
        }
    }
}

#[inline]
fn push_extents(kernel: &'static str, extents: &Extents, words: &mut Words) -> Result<()> {
    for &extent in extents.iter() {
        if extent > LARGEST_EXTENT as usize {
            let subject = format!("`{kernel}`");
            let needed = extent as u64;
            return Err(Error::OverLimit {
                subject,
                limit: "elements along one axis",
                needed,
                allowed: LARGEST_EXTENT.into(),
            });
        }
        words.push(extent as u32);
    }
    Ok(())
}

/// The error for a scalar argument that holds a `usize` past 32 bits.
#[cold]
#[inline(never)]
fn too_large(kernel: &'static str, param: &Param, value: &dyn Encode, found: TooLarge) -> Error {
    let mut before = Words::new();
    let _ = value.append_to(&mut before);
    let expected = format!("at {} {}", found.end(), found.limit).into();
    let found = match value.structure().path_to(before.len()).as_str() {
        "" => found.value.to_string(),
        part => format!("{} in `{}{part}`", found.value, param.name),
    };
    Error::ArgumentMismatch {
        kernel,
        argument: param.name,
        what: "value",
        expected,
        found: found.into(),
        fix: TooLarge::FIX,
    }
}

impl Arg<'_> {
    /// Appends this argument's words, and to `key` what it asks of a specialisation.
    #[inline]
    pub(super) fn encode(
        &self,
        kernel: &'static str,
        param: &Param,
        words: &mut Words,
        key: &mut SmallVec<[u32; 12]>,
    ) -> Result<()> {
        match (&self.0, &param.kind) {
            (ArgKind::Scalar(value), _) => value
                .append_to(words)
                .map_err(|found| too_large(kernel, param, *value, found))?,
            (ArgKind::Tensor(tensor), ParamKind::Tensor(spec)) if !tensor.is_plain(spec) => {
                let layout = tensor.layout(spec);
                let rank = tensor.extents.len();
                if let (Some(line_size @ 2..), Some(last)) = (spec.line_size, rank.checked_sub(1))
                    && tensor.alignment_bits(last) & (line_size - 1) != 0
                    && let Some((what, found)) = tensor
                        .alignments(last)
                        .find(|figure| figure.1 & (line_size - 1) != 0)
                {
                    return Err(Error::LineMisfit {
                        kernel,
                        argument: param.name,
                        what,
                        found,
                        line_size,
                    });
                }
                push_extents(kernel, &tensor.extents, words)?;
                if !layout.is_contiguous {
                    words.extend(
                        [tensor.offset]
                            .iter()
                            .chain(tensor.strides.iter())
                            .map(|&figure| figure as u32),
                    );
                }
                let unit_axis = layout.unit_axis.map_or(0, |axis| axis as u8 + 1);
                key.push(u32::from_le_bytes([
                    rank as u8,
                    layout.is_contiguous.into(),
                    unit_axis,
                    layout.alignment as u8,
                ]));
            }
            (ArgKind::Shape(extents, _) | ArgKind::Tensor(TensorArg { extents, .. }), _) => {
                push_extents(kernel, extents, words)?;
                key.push(extents.len() as u32);
            }
            (ArgKind::Absent, _) => key.push(u32::MAX),
            // Its fields have taken its place.
            (ArgKind::Struct(_), _) => {}
        }
        self.push_whole_sizes(param, key);
        Ok(())
    }

    /// Appends the size of each axis that a `#[block]` marker takes whole.
    #[inline]
    pub(super) fn push_whole_sizes(&self, param: &Param, sizes: &mut SmallVec<[u32; 12]>) {
        if let Some((_, Marker::Block(cuts))) = param.extent_spec()
            && let ArgKind::Shape(extents, _) | ArgKind::Tensor(TensorArg { extents, .. }) = &self.0
        {
            let whole = extents
                .iter()
                .zip(cuts)
                .filter(|axis| *axis.1 == Cut::Whole);
            sizes.extend(whole.map(|axis| whole_size(*axis.0)));
        }
    }
}
