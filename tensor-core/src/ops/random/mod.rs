//! Seeded random tensors. The element at row-major place `i` is number `i % 4` of counter `i / 4`.

mod philox;

pub use philox::Philox;

use crate::element::Real;
use crate::error::Result;
use crate::prelude::*;
use crate::shape::{Extents, FixedExtents};

const WORKGROUP: usize = 256;
/// The numbers that one counter gives.
const DRAWN: usize = 4;
/// The most elements of one launch, which keeps its extent within the limit.
const LONGEST: usize = 1 << 30;

#[device_fn]
trait Distribution<E: Element> {
    fn draw(random: Philox, counter: u64) -> Line<E, DRAWN>;
}

struct Bits;
struct Uniform;
struct Normal;

#[device_fn]
impl Distribution<u32> for Bits {
    fn draw(random: Philox, counter: u64) -> Line<u32, DRAWN> {
        Line::from_array(random.bits(counter))
    }
}

#[device_fn]
impl<F: Real> Distribution<F> for Uniform {
    fn draw(random: Philox, counter: u64) -> Line<F, DRAWN> {
        // Rounding to the nearest `F` could give 1.
        let levels = 2.0 / F::EPSILON as f32;
        ((Line::from_array(random.uniform(counter)) * levels).floor() / levels).cast::<F>()
    }
}

#[device_fn]
impl<F: Real> Distribution<F> for Normal {
    fn draw(random: Philox, counter: u64) -> Line<F, DRAWN> {
        Line::from_array(random.normal(counter)).cast::<F>()
    }
}

#[kernel(workgroup = WORKGROUP)]
fn draw_lines<D: Distribution<E>, E: Element, N>(
    seed: u64,
    first_counter: u32,
    #[strided]
    #[tile(WORKGROUP * DRAWN)]
    y: &mut Tensor<E, (N,)>,
) {
    let (left,) = y.origin();
    let counter = first_counter + left / DRAWN + local_id();
    y.write_line(local_id(), D::draw(Philox::new(seed), counter as u64));
}

fn drawn<D: Distribution<E> + 'static, E: Element, S: Shape>(
    device: &Device,
    shape: S,
    seed: u64,
) -> Result<Tensor<E, S>> {
    let y = Tensor::unwritten(device, shape)?;
    for first in (0..y.len()).step_by(LONGEST) {
        let count = LONGEST.min(y.len() - first);
        let part: View<_, _> = y.view().relaid((count,), first, Extents::from([1]));
        draw_lines::<D>::launch(seed, (first / DRAWN) as u32, &mut ViewMut(part))?;
    }
    Ok(y)
}

/// A tensor of random words, which are the same on every device.
///
/// The element at row-major place `i` is `Philox::new(seed).bits(i / 4)[i % 4]`, whatever the shape.
///
/// ```
/// use tensor_core::prelude::*;
///
/// let words = ops::random_bits(&Device::auto()?, (2, 2), 7)?;
/// assert_eq!(words.to_vec()?, ops::Philox::new(7).bits(0));
/// # Ok::<(), tensor_core::Error>(())
/// ```
pub fn random_bits<S: Shape>(device: &Device, shape: S, seed: u64) -> Result<Tensor<u32, S>> {
    let () = FixedExtents::<S>::FIT;
    drawn::<Bits, _, _>(device, shape, seed)
}

/// A tensor of numbers spread evenly over `0.0..1.0`, which are the same on every device.
///
/// They are those of [`Philox::uniform`], placed as in [`random_bits`]. An `f16` keeps their upper 11
/// bits, and a `bf16` their upper 8.
///
/// ```
/// use tensor_core::prelude::*;
///
/// let x: Tensor<f32, _> = ops::random_uniform(&Device::auto()?, (100,), 7)?;
/// assert!(x.to_vec()?.iter().all(|x| (0.0..1.0).contains(x)));
/// # Ok::<(), tensor_core::Error>(())
/// ```
pub fn random_uniform<F: Real, S: Shape>(
    device: &Device,
    shape: S,
    seed: u64,
) -> Result<Tensor<F, S>> {
    let () = FixedExtents::<S>::FIT;
    drawn::<Uniform, _, _>(device, shape, seed)
}

/// A tensor of normal numbers, of mean 0 and variance 1.
///
/// They are those of [`Philox::normal`], placed as in [`random_bits`].
///
/// ```
/// use tensor_core::prelude::*;
///
/// let weights = (ops::random_normal::<f32, _>(&Device::auto()?, (64, 64), 7)? * 0.02)?;
/// assert!((weights.var(.., 0)?.to_scalar()?.sqrt() - 0.02).abs() < 0.001);
/// # Ok::<(), tensor_core::Error>(())
/// ```
pub fn random_normal<F: Real, S: Shape>(
    device: &Device,
    shape: S,
    seed: u64,
) -> Result<Tensor<F, S>> {
    let () = FixedExtents::<S>::FIT;
    drawn::<Normal, _, _>(device, shape, seed)
}
