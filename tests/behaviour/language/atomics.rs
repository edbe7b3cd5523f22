//! Atomics, in tensors and in shared memory.

use tensor_core::lang::Atomic;
use tensor_core::prelude::*;
use tests::{Random, on_every_device};

use super::vector;

macro_rules! arithmetic {
    ($($test:ident: $ty:ident, $offset:expr;)*) => {$(
        #[test]
        fn $test() {
            #[kernel(workgroup = 64)]
            fn fold<N>(#[tile(64)] x: &Tensor<$ty, (N,)>, #[scatter] y: &mut Tensor<$ty, (Fixed<2>, Fixed<4>)>) {
                let ((start,), me) = (x.origin(), local_id());
                let (mut local, value) = (Shared::<$ty, 4>::zeroed(), x[start + me]);
                y.fetch_add((0, 0), value);
                y.fetch_sub((0, 1), value);
                y.fetch_min((0, 2), value);
                y.fetch_max((0, 3), value);
                local.fetch_add(0, value);
                local.fetch_sub(1, value);
                local.fetch_min(2, value);
                local.fetch_max(3, value);
                barrier();
                if me < 4 {
                    y.fetch_add((1, me), local[me]);
                }
            }
            let fold_all = |items: &[$ty]| {
                let (zero, sum) = (0 as $ty, items.iter().sum::<$ty>());
                let extremes = items.iter().fold((zero, zero), |(low, high), &x| (low.min(x), high.max(x)));
                [sum as i64, -(sum as i64), extremes.0 as i64, extremes.1 as i64]
            };
            let mut random = Random::new(1);
            let data: Vec<$ty> = (0..640).map(|_| (random.below(1000) as i32 + $offset) as $ty).collect();
            let by_block = [0, 1, 2, 3].map(|which| data.chunks(64).map(|block| fold_all(block)[which]).sum::<i64>());
            let expected: Vec<$ty> = [fold_all(&data), by_block].concat().iter().map(|&x| x as $ty).collect();
            on_every_device(|device| {
                let mut y = Tensor::zeros(device, (Fixed::<2>, Fixed::<4>))?;
                fold::launch(&vector(device, &data)?, &mut y)?;
                assert_eq!(y.to_vec()?, expected);
                Ok(())
            });
        }
    )*};
}

arithmetic! {
    floats_add_and_compare_atomically: f32, -400;
    signed_integers_add_and_compare_atomically: i32, -400;
    unsigned_integers_add_and_compare_atomically: u32, 0;
}

#[kernel]
fn bits<N>(#[each] tickets: &mut Tensor<u32, (N,)>, #[scatter] y: &mut Tensor<u32, (Fixed<5>,)>) {
    let (i,) = tickets.index();
    y.fetch_or(0, 1 << (i % 20));
    y.fetch_and(1, !(1 << (i % 20)));
    y.fetch_xor(2, i * i);
    tickets.write(y.fetch_add(3, 1));
    let mut seen = y.load(4);
    loop {
        let found = y.compare_exchange(4, seen, seen * 3);
        if found == seen {
            break;
        }
        seen = found;
    }
}

#[test]
fn bit_operations_tickets_and_compare_exchange() {
    on_every_device(|device| {
        let mut tickets = Tensor::zeros(device, (300,))?;
        let mut y = Tensor::from_slice(device, (Fixed::<5>,), &[0, u32::MAX, 0, 0, 1])?;
        bits::launch(&mut tickets, &mut y)?;
        let squares = (0..300).fold(0, |all, i| all ^ (i * i));
        assert_eq!(
            y.to_vec()?,
            [0xf_ffff, !0xf_ffff, squares, 300, 3u32.wrapping_pow(300)]
        );
        let mut tickets = tickets.to_vec()?;
        tickets.sort_unstable();
        assert!(tickets.into_iter().eq(0..300));
        Ok(())
    });
}

#[kernel]
fn pass_on<N>(#[each] x: &mut Tensor<f32, (N,)>, #[scatter] slot: &mut Tensor<f32, (Fixed<1>,)>) {
    x.write(slot.swap(0, x.read()));
}

#[test]
fn swaps_lose_no_value() {
    on_every_device(|device| {
        let mut x = vector(device, &Vec::from_iter((1..600).map(|i| i as f32)))?;
        let mut slot = Tensor::zeros(device, (Fixed::<1>,))?;
        pass_on::launch(&mut x, &mut slot)?;
        let mut all = [x.to_vec()?, slot.to_vec()?].concat();
        all.sort_by(f32::total_cmp);
        assert!(all.into_iter().eq((0..600).map(|i| i as f32)));
        Ok(())
    });
}

#[kernel]
fn total<T: Number + Atomic, N>(
    #[each] x: &Tensor<T, (N,)>,
    #[scatter] sum: &mut Tensor<T, (Fixed<1>,)>,
) {
    sum.fetch_add(0, x.read());
}

fn total_of<T: Number + Atomic>(device: &Device, items: &[T]) -> tensor_core::Result<Vec<T>> {
    let mut sum = Tensor::zeros(device, (Fixed,))?;
    total::launch(&vector(device, items)?, &mut sum)?;
    sum.to_vec()
}

#[test]
fn a_kernel_and_its_caller_can_be_generic_over_atomics() {
    on_every_device(|device| {
        assert_eq!(
            (total_of(device, &[0.5, 2.0])?, total_of(device, &[3, -7])?),
            (vec![2.5], vec![-4])
        );
        Ok(())
    });
}
