//! What a view's type says about its strides.

use crate::gate::{Member, Pass, class};

/// How a view's elements lie in memory: [`Contiguous`], [`Rows`] or [`Strided`].
pub trait Layout: Member<class::Layout> + 'static {
    /// The layout of a slice of such a view.
    type Sliced: Layout;
    #[doc(hidden)]
    const IS_CONTIGUOUS: bool;
    #[doc(hidden)]
    const HAS_ROWS: bool;
}

/// A layout whose innermost axis has stride 1, so that kernels can take it in lines.
#[diagnostic::on_unimplemented(
    message = "this view's rows are not contiguous",
    label = "copy it with `.contiguous()?`"
)]
pub trait HasRows: Layout + Member<class::Rows, Ok = Pass> {}

macro_rules! layouts {
    ($($(#[$doc:meta])* $name:ident: $is_contiguous:literal, $has_rows:literal, sliced: $sliced:ident $(, $rows:ident)?;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
        pub struct $name;

        impl Member<class::Layout> for $name {
            type Ok = Pass;
        }

        impl Layout for $name {
            type Sliced = $sliced;
            const IS_CONTIGUOUS: bool = $is_contiguous;
            const HAS_ROWS: bool = $has_rows;
        }

        $(
            impl Member<class::Rows> for $name {
                type Ok = Pass;
            }

            #[diagnostic::do_not_recommend]
            impl $rows for $name {}
        )?
    )*};
}

layouts! {
    /// A whole tensor, in row-major order.
    Contiguous: true, true, sliced: Rows, HasRows;
    /// Each row is contiguous, as in a slice.
    Rows: false, true, sliced: Rows, HasRows;
    /// Any strides, as after a transpose or a broadcast.
    Strided: false, false, sliced: Strided;
}

/// What one specialisation of a kernel knows about an argument's strides.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct LayoutClass {
    pub is_contiguous: bool,
    /// An axis with stride 1.
    pub unit_axis: Option<usize>,
    /// Divides the offset, the unit axis's extent and every other stride.
    pub alignment: u32,
}

impl LayoutClass {
    pub const CONTIGUOUS: Self = Self {
        is_contiguous: true,
        unit_axis: None,
        alignment: 1,
    };

    /// The alignment of figures that give `bits` when they are ORed. Few classes mean few shaders:
    /// 16 bytes of small elements, lines of 4, or neither.
    #[inline]
    pub fn alignment_of(bits: usize, element_size: usize) -> u32 {
        let fits = |&size: &usize| bits.is_multiple_of(size) && size * element_size <= 16;
        [8, 4].into_iter().find(fits).unwrap_or(1) as u32
    }
}
