//! A program keeps its own `Block`, `Span`, `One` and `load`.

use tensor_core::Result;
use tensor_core::prelude::*;

struct One;

struct Span(u32);

#[derive(Clone, Copy)]
struct Block<F, Q> {
    scale: F,
    code: Q,
}

#[device_fn]
impl Block<f32, u32> {
    fn full(span: Span, _: One) -> Self {
        Self {
            scale: 0.5,
            code: span.0,
        }
    }
}

#[device_fn]
fn scale_of<Q>(block: &Block<f32, Q>) -> f32 {
    block.scale
}

#[device_fn]
fn decode<Q: Int>(block: Block<f32, Q>) -> f32 {
    (scale_of(&block) * block.code as f32).max(4.0)
}

#[device_fn]
trait Codes {
    fn load(&self, place: u32) -> u32;
}

#[device_fn]
impl Codes for Tensor<u32, (usize,)> {
    fn load(&self, place: u32) -> u32 {
        self[place] + 1
    }
}

#[kernel]
fn unpack<N>(codes: &Tensor<u32, (usize,)>, #[each] y: &mut Tensor<f32, (N,)>) {
    let (i,) = y.index();
    y.write(decode(Block::full(Span(codes.load(i as u32)), One)));
}

#[test]
fn blocks_hide_no_name_of_the_users() -> Result<()> {
    let device = Device::cpu();
    let mut y = Tensor::zeros(&device, (2,))?;
    unpack::launch(&Tensor::from_slice(&device, (2,), &[1, 9])?, &mut y)?;
    assert_eq!(y.to_vec()?, [4.0, 5.0]);
    Ok(())
}
