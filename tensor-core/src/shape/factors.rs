//! A fixed extent's prime factors as a type, so that `cargo check` can tell if it divides another.
//!
//! [`FactorOf`] never refuses a true divisor, and is exact while the multiple is below 121. Past
//! that it lets a few wrong pairs through, so its users also assert when they are built.

/// What the type of a run-time dimension says of its factors, and that of a `Fixed` too.
pub struct Unknown;

/// The powers of 2, 3, 5 and 7 in an extent, and what is left.
pub struct Factors<
    const TWOS: usize,
    const THREES: usize,
    const FIVES: usize,
    const SEVENS: usize,
    Rest,
>(Rest);

/// What has none of those factors. Its `KIND` is `ONE`, `PRIME` or `LARGE`.
pub struct Rest<const KIND: u8, const VALUE: usize>;

const ONE: u8 = 0;
const PRIME: u8 = 1;
/// It may have factors of its own.
const LARGE: u8 = 2;

/// Higher powers count as this one.
const HIGHEST_POWER: usize = 8;

/// How often `prime` divides `extent`.
pub const fn power_of(prime: usize, mut extent: usize) -> usize {
    let mut power = 0;
    while power < HIGHEST_POWER && extent.is_multiple_of(prime) {
        extent /= prime;
        power += 1;
    }
    power
}

/// `extent` without its factors below 11.
pub const fn rest_of(mut extent: usize) -> usize {
    let mut factor = 2;
    while factor < 11 && extent > 1 {
        match extent % factor {
            0 => extent /= factor,
            _ => factor += 1,
        }
    }
    extent
}

/// The `KIND` of that rest.
pub const fn kind_of_rest(extent: usize) -> u8 {
    match rest_of(extent) {
        1 => ONE,
        2..121 => PRIME,
        _ => LARGE,
    }
}

/// Holds unless the types show that `Self` doesn't divide `Multiple`.
pub trait FactorOf<Multiple> {}

impl<Multiple> FactorOf<Multiple> for Unknown {}

impl<const A: usize, const B: usize, const C: usize, const D: usize, R> FactorOf<Unknown>
    for Factors<A, B, C, D, R>
{
}

impl<
    const A: usize,
    const B: usize,
    const C: usize,
    const D: usize,
    const W: usize,
    const X: usize,
    const Y: usize,
    const Z: usize,
    R: FactorOf<S>,
    S,
> FactorOf<Factors<W, X, Y, Z, S>> for Factors<A, B, C, D, R>
where
    Exponent<A>: FactorOf<Exponent<W>>,
    Exponent<B>: FactorOf<Exponent<X>>,
    Exponent<C>: FactorOf<Exponent<Y>>,
    Exponent<D>: FactorOf<Exponent<Z>>,
{
}

impl<Multiple> FactorOf<Multiple> for Rest<ONE, 1> {}
impl<const N: usize> FactorOf<Rest<PRIME, N>> for Rest<PRIME, N> {}
impl<const N: usize, const M: usize> FactorOf<Rest<LARGE, M>> for Rest<PRIME, N> {}
impl<const N: usize, const M: usize> FactorOf<Rest<LARGE, M>> for Rest<LARGE, N> {}

/// A prime to the power of `N`.
pub struct Exponent<const N: usize>;

macro_rules! ascending {
    () => {};
    ($least:literal $($higher:literal)*) => {
        impl FactorOf<Exponent<$least>> for Exponent<$least> {}
        $(impl FactorOf<Exponent<$higher>> for Exponent<$least> {})*
        ascending!($($higher)*);
    };
}
ascending!(0 1 2 3 4 5 6 7 8);
