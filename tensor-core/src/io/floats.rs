//! Converts between `f32`, `f16` and `bf16` on a device, with the results of `HostTensor::convert`.
//!
//! It works on the bits, since a GPU's own conversions may flush subnormal numbers, and drop the
//! sign of a zero or a NaN.

use std::marker::PhantomData;

use super::number::Number as Decoded;
use crate::background::Waiting;
use crate::device::Storage;
use crate::element::ElementType;
use crate::element::numbers::Integer;
use crate::error::{Error, Result};
use crate::prelude::{
    Element, Line, Plain, Shape, Tensor, View, ViewMut, bf16, device_fn, f16, kernel, select,
};
use crate::tensor::Rows;

const INFINITY: u32 = 0x7f80_0000;

/// A float's bits. The functions take and give them without the sign.
#[device_fn]
trait Encoding {
    const SIGN_PLACE: u32;
    const INFINITY: u32;
    const NAN: u32;
    const LARGEST: f32;

    /// The same finite number, as an `f32`.
    fn widen(bits: u32) -> u32;
    /// The nearest number to a finite `f32`. It is at least `INFINITY` if that overflows.
    fn narrow(bits: u32) -> u32;
}

struct Single;
struct Half;
struct Brain;

#[device_fn]
impl Encoding for Single {
    const SIGN_PLACE: u32 = 31;
    const INFINITY: u32 = INFINITY;
    const NAN: u32 = 0x7fc0_0000;
    const LARGEST: f32 = f32::MAX;

    fn widen(bits: u32) -> u32 {
        bits
    }

    fn narrow(bits: u32) -> u32 {
        bits
    }
}

#[device_fn]
impl Encoding for Brain {
    const SIGN_PLACE: u32 = 15;
    const INFINITY: u32 = 0x7f80;
    const NAN: u32 = 0x7fc0;
    const LARGEST: f32 = bf16::MAX.to_f32_const();

    fn widen(bits: u32) -> u32 {
        bits << 16
    }

    fn narrow(bits: u32) -> u32 {
        shift_to_nearest(bits, 16)
    }
}

/// What the exponent of an `f32` has over that of an equal `f16`.
const REBIAS: u32 = 127 - 15;
const LEAST_HALF: f32 = 1.0 / (1 << 24) as f32;

#[device_fn]
impl Encoding for Half {
    const SIGN_PLACE: u32 = 15;
    const INFINITY: u32 = 0x7c00;
    const NAN: u32 = 0x7e00;
    const LARGEST: f32 = f16::MAX.to_f32_const();

    fn widen(bits: u32) -> u32 {
        let subnormal = (bits as f32 * LEAST_HALF).to_bits();
        select(bits < 1 << 10, subnormal, (bits << 13) + (REBIAS << 23))
    }

    fn narrow(bits: u32) -> u32 {
        let exponent = bits >> 23;
        if exponent > REBIAS {
            shift_to_nearest(bits - (REBIAS << 23), 13)
        } else {
            // Any shift past 24 gives zero.
            shift_to_nearest(bits & 0x7f_ffff | 1 << 23, (126 - exponent).min(25))
        }
    }
}

/// `bits >> shift`, rounded with ties to even.
#[device_fn]
fn shift_to_nearest(bits: u32, shift: u32) -> u32 {
    (bits + (1 << (shift - 1)) - 1 + (bits >> shift & 1)) >> shift
}

/// `misfit` gets the complement of the first place that overflows, or stays zero.
#[kernel]
fn convert_floats<From: Encoding, To: Encoding, X: Integer, Y: Integer, N, const L: usize>(
    x: &Tensor<Line<X, L>, (N,)>,
    #[each] y: &mut Tensor<Line<Y, L>, (N,)>,
    #[scatter] misfit: &mut Tensor<u32, ()>,
) {
    let (line,) = y.index();
    let mut lanes = x[line].cast::<u32>();
    let mut first_misfit = 0;
    #[unroll]
    for lane in 0..L as u32 {
        let sign = lanes[lane] >> From::SIGN_PLACE;
        let size = lanes[lane] & ((1 << From::SIGN_PLACE) - 1);
        let finite = To::narrow(From::widen(size));
        let special = select(size == From::INFINITY, To::INFINITY, To::NAN);
        lanes[lane] = select(size < From::INFINITY, finite, special) | sign << To::SIGN_PLACE;
        if To::LARGEST < From::LARGEST {
            let overflows = (size < From::INFINITY) & (finite >= To::INFINITY);
            let place = line as u32 * L as u32 + lane;
            first_misfit = select(overflows, !place, 0).max(first_misfit);
        }
    }
    y.write(lanes.cast::<Y>());
    if first_misfit != 0 {
        misfit.fetch_max((), first_misfit);
    }
}

/// Part of a tensor of floats, on a device.
pub(super) struct Piece {
    pub storage: Storage,
    pub element: ElementType,
    /// The place of its first element in the whole.
    pub start: usize,
}

impl Piece {
    pub fn len(&self) -> usize {
        self.storage.bytes() / self.element.size()
    }

    /// Its elements as `E`s, which have their size.
    pub fn view<E: Element>(&self) -> View<'_, E, (usize,), Plain, Rows> {
        stretch(&self.storage, 0, self.len())
    }

    /// Writes it to its place in `whole`, the tensor `name`, whose type is `target`.
    pub async fn convert_into(
        &self,
        name: &str,
        whole: &mut Storage,
        target: ElementType,
        waiting: Waiting,
    ) -> Result<()> {
        use ElementType::{F16, F32};
        let misfit = match (self.element, target) {
            (F32, F32) => self.launch::<Single, Single, u32, u32>(whole),
            (F32, F16) => self.launch::<Single, Half, u32, u16>(whole),
            (F32, _) => self.launch::<Single, Brain, u32, u16>(whole),
            (F16, F32) => self.launch::<Half, Single, u16, u32>(whole),
            (F16, _) => self.launch::<Half, Brain, u16, u16>(whole),
            (_, F32) => self.launch::<Brain, Single, u16, u32>(whole),
            (_, _) => self.launch::<Brain, Half, u16, u16>(whole),
        }?;
        let Some(misfit) = misfit else {
            return Ok(());
        };
        let index = match misfit.download(waiting).await?[0] {
            0 => return Ok(()),
            complement => !complement as usize,
        };
        let size = self.element.size();
        let bytes = &self.storage.download::<u8>(waiting).await?[index * size..][..size];
        Err(Error::Conversion {
            tensor: name.to_owned(),
            index: self.start + index,
            value: Decoded::decode(self.element.into(), bytes).to_string(),
            target: target.name(),
        })
    }

    /// Gives the kernel's `misfit`, if anything can overflow.
    fn launch<From: Encoding + 'static, To: Encoding + 'static, X: Integer, Y: Integer>(
        &self,
        whole: &mut Storage,
    ) -> Result<Option<Tensor<u32, ()>>> {
        let x = &self.view::<X>();
        let y = &mut ViewMut(stretch::<Y>(whole, self.start, self.len()));
        let mut misfit = Tensor::zeros(x.device(), ())?;
        if (self.start | self.len()).is_multiple_of(4) {
            convert_floats::<From, To, 4>::launch(x, y, &mut misfit)?;
        } else {
            convert_floats::<From, To, 1>::launch(x, y, &mut misfit)?;
        }
        Ok((To::LARGEST < From::LARGEST).then_some(misfit))
    }
}

/// `len` elements of `storage`, from `start` on.
fn stretch<E>(storage: &Storage, start: usize, len: usize) -> View<'_, E, (usize,), Plain, Rows> {
    View {
        storage,
        shape: (len,),
        offset: start,
        strides: (1,).extents(),
        marker: PhantomData,
    }
}
