//! The formats, as types and as values.

#![allow(non_camel_case_types, reason = "these are GGUF's names")]

use std::fmt;
use std::marker::PhantomData;

use crate::prelude::{DeviceValue, Dim, bf16, f16};
use crate::shape::factors::{Exponent, Factors, Unknown};

/// How a [`Quantized`](super::Quantized) matrix is stored: [`Q8_0`], [`Q4_0`], [`Q4_K`] or [`Q6_K`].
///
/// ```
/// use tensor_core::quantized::{Format, Q4_0};
///
/// assert_eq!((Q4_0::NAME, Q4_0::BLOCK, Q4_0::BLOCK_BYTES), ("Q4_0", 32, 18));
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a quantised format",
    label = "expected `Q8_0`, `Q4_0`, `Q4_K` or `Q6_K`",
    note = "a type parameter needs the bound `{Self}: Format`"
)]
pub trait Format:
    Sealed + DeviceValue + Copy + Default + fmt::Debug + Send + Sync + 'static
{
    /// Its name in GGUF.
    const NAME: &'static str = Self::KIND.name();
    /// The number of weights in a block. A row is whole blocks.
    const BLOCK: usize = Self::KIND.block();
    /// The size of a block in GGUF.
    const BLOCK_BYTES: usize = Self::KIND.block_bytes();
    /// The size of one weight's integer.
    const BITS: u32 = Self::KIND.bits();
}

/// A format that floats can be quantised to: [`Q8_0`] or [`Q4_0`].
///
/// ```
/// use tensor_core::prelude::*;
/// use tensor_core::quantized::{Q8_0, Quantized, Writable};
///
/// fn size<Q: Writable>(x: &Tensor<f32, (usize, usize)>) -> tensor_core::Result<usize> {
///     Ok(Quantized::<Q, _>::quantize(x)?.bytes())
/// }
/// assert_eq!(size::<Q8_0>(&Tensor::zeros(&Device::cpu(), (1, 32))?)?, 34);
/// # Ok::<(), tensor_core::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "floats can't be quantised to `{Self}`",
    label = "use `Q8_0` or `Q4_0`; the K formats are only read, as from a GGUF file",
    note = "a type parameter needs the bound `Writable`"
)]
pub trait Writable: Format {}

#[diagnostic::do_not_recommend]
impl Writable for Q8_0 {}
#[diagnostic::do_not_recommend]
impl Writable for Q4_0 {}

/// Being unnameable, it seals [`Format`].
pub trait Sealed {
    const KIND: Kind;
}

macro_rules! formats {
    ($($(#[$doc:meta])* $name:ident: $bits:literal bits, $block:literal in $bytes:literal bytes;)*) => {
        /// A [`Format`] as a value.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Kind {
            $($name,)*
        }

        impl Kind {
            pub(crate) const fn name(self) -> &'static str {
                match self { $(Self::$name => stringify!($name),)* }
            }

            pub(crate) const fn bits(self) -> u32 {
                match self { $(Self::$name => $bits,)* }
            }

            pub(crate) const fn block(self) -> usize {
                match self { $(Self::$name => $block,)* }
            }

            pub(crate) const fn block_bytes(self) -> usize {
                match self { $(Self::$name => $bytes,)* }
            }
        }

        $(
            $(#[$doc])*
            #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, DeviceValue)]
            pub struct $name;

            impl Sealed for $name {
                const KIND: Kind = Kind::$name;
            }

            #[diagnostic::do_not_recommend]
            impl Format for $name {}
        )*
    };
}

formats! {
    /// Blocks of 32 integers of 8 bits, with an `f16` scale.
    Q8_0: 8 bits, 32 in 34 bytes;
    /// Blocks of 32 integers of 4 bits, with an `f16` scale.
    Q4_0: 4 bits, 32 in 18 bytes;
    /// Blocks of 256 integers of 4 bits, with a scale and a minimum of 6 bits for every 32.
    Q4_K: 4 bits, 256 in 144 bytes;
    /// Blocks of 256 integers of 6 bits, with a scale of 8 bits for every 16.
    Q6_K: 6 bits, 256 in 210 bytes;
}

impl Kind {
    /// Whether its type is [`Writable`].
    pub(crate) fn is_writable(self) -> bool {
        matches!(self, Self::Q8_0 | Self::Q4_0)
    }

    /// The size in GGUF of a row of whole blocks.
    pub(crate) fn row_bytes(self, width: usize) -> usize {
        (width / self.block()).saturating_mul(self.block_bytes())
    }
}

/// A dimension that the blocks of `Q` divide, so that it can be the rows' width.
///
/// Run-time dimensions all qualify, and their extent is checked when the matrix is made. A `Fixed`
/// is checked by `cargo build`. For code that takes floats too, any dimension qualifies where `Q` is
/// `f32`, `f16` or `bf16`.
///
/// ```
/// use tensor_core::prelude::*;
/// use tensor_core::quantized::{Format, Q4_K, WholeBlocks};
///
/// fn blocks<Q: Format>(width: impl WholeBlocks<Q>) -> usize {
///     width.extent() / Q::BLOCK
/// }
/// dims!(Hidden = 512);
/// assert_eq!(blocks::<Q4_K>(Hidden), 2);
/// ```
#[diagnostic::on_unimplemented(
    message = "dimension `{Self}` is not known to be a multiple of the block size of `{Q}`",
    label = "rows are whole blocks: of 32 weights in `Q8_0` and `Q4_0`, and of 256 in `Q4_K` and `Q6_K`",
    note = "generic code needs the bound `{Self}: WholeBlocks<{Q}>`"
)]
pub trait WholeBlocks<Q>: Dim {}

#[diagnostic::do_not_recommend]
impl<Q, D: Dim<__Factors: Covers<Q>>> WholeBlocks<Q> for D {}

/// The check that [`WholeBlocks`] leaves to the build.
pub(crate) struct FixedWidth<Q, In>(PhantomData<(Q, In)>);

impl<Q: Format, In: Dim> FixedWidth<Q, In> {
    /// rustc shows the call of the first function that names this, so each constructor does.
    pub const FITS: () = match In::FIXED {
        Some(width) if width % Q::BLOCK != 0 => {
            panic!("quantised rows are whole blocks: of 32 weights, or of 256 in a K format")
        }
        _ => {}
    };
}

/// Factors that make up a block of `Q`, as far as the types show.
pub trait Covers<Q> {}

impl<Q> Covers<Q> for Unknown {}

impl<Q> Covers<Q> for Exponent<8> {}

impl<Q, const TWOS: usize, const B: usize, const C: usize, const D: usize, Rest> Covers<Q>
    for Factors<TWOS, B, C, D, Rest>
where
    Exponent<TWOS>: Covers<Q>,
{
}

macro_rules! covers {
    ($powers:tt: $($format:ty),*) => {
        $(covers!($powers $format);)*
    };
    ([$($power:literal)*] $format:ty) => {
        $(impl Covers<$format> for Exponent<$power> {})*
    };
}
covers!([0 1 2 3 4 5 6 7]: f32, f16, bf16);
covers!([5 6 7]: Q8_0, Q4_0);
