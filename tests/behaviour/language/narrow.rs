//! Neighbouring invocations that store parts of one word.

use tensor_core::prelude::*;
use tests::on_every_device;

use super::vector;

#[kernel]
fn copy_most<E: Element, N>(x: &Tensor<E, (N,)>, #[each] y: &mut Tensor<E, (N,)>) {
    let (i,) = y.index();
    if i % 5 != 0 {
        y.write(x[i]);
    }
}

#[kernel(workgroup = 64)]
fn reverse<E: Element, N>(#[each] x: &Tensor<E, (N,)>, #[scatter] y: &mut Tensor<E, (N,)>) {
    let (i,) = x.index();
    y[N - 1 - i] = x.read();
}

/// A tile of 7 shares words with both of its neighbours.
#[kernel(workgroup = 7)]
fn rotate_tiles<E: Element, N>(#[tile(7)] y: &mut Tensor<E, (N,)>) {
    let mut block = Shared::<E, 7>::new();
    block[local_id()] = y[local_id()];
    barrier();
    y[local_id()] = block[(local_id() + 1) % 7];
}

fn check<E: Element>(make: impl Fn(usize) -> E) {
    const LEN: usize = 7 * 143;
    let (data, old): (Vec<E>, Vec<E>) = (0..LEN).map(|i| (make(i * 37), make(i * 11 + 1))).unzip();
    on_every_device(|device| {
        let (x, mut y) = (vector(device, &data)?, vector(device, &old)?);
        copy_most::launch(&x, &mut y)?;
        assert_eq!(
            y.to_vec()?,
            Vec::from_iter((0..LEN).map(|i| if i % 5 == 0 { old[i] } else { data[i] }))
        );
        reverse::launch(&x, &mut y)?;
        assert_eq!(y.to_vec()?, Vec::from_iter(data.iter().rev().copied()));
        rotate_tiles::launch(&mut y)?;
        assert_eq!(
            y.to_vec()?,
            Vec::from_iter((0..LEN).map(|i| data[LEN - 1 - (i / 7 * 7 + (i + 1) % 7)]))
        );
        Ok(())
    });
}

#[test]
fn bytes_keep_their_neighbours() {
    check(|i| i as u8);
    check(|i| i as i8);
    check(|i| i % 3 == 0);
}

#[test]
fn halves_keep_their_neighbours() {
    check(|i| f16::from_f32(i as f32 - 900.5));
    check(|i| bf16::from_f32(900.5 - i as f32));
}
