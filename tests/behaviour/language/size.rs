//! Large kernels run, and those past the limit are refused.

use tensor_core::prelude::*;
use tensor_core::{Error, Result};
use tests::on_every_device;

use super::vector;

fn assert_too_large(launched: Result<()>) {
    let Err(Error::InvalidKernel { problem, .. }) = launched else {
        panic!("not refused: {launched:?}")
    };
    assert!(problem.starts_with("the kernel is too large"), "{problem}");
}

fn assert_over_limit(launched: Result<()>) {
    let is_refused =
        matches!(launched, Err(Error::OverLimit { limit, .. }) if limit.starts_with("operations"));
    assert!(is_refused, "{launched:?}");
}

#[kernel]
fn nested<const TURNS: u32, const DOES_WORK: bool, N>(#[each] x: &mut Tensor<u32, (N,)>) {
    let mut total = x.read();
    #[unroll]
    for i in 0..TURNS {
        #[unroll]
        for j in 0..TURNS {
            if DOES_WORK {
                total = total * 3 + (i ^ j);
            }
        }
    }
    x.write(total);
}

#[test]
fn nested_unrolling_has_a_limit_even_where_it_leaves_nothing() {
    let pairs = (0..20).flat_map(|i| (0..20).map(move |j| i ^ j));
    let expected = pairs.fold(1u32, |total, term| total.wrapping_mul(3).wrapping_add(term));
    on_every_device(|device| {
        let mut x = vector(device, &[1])?;
        assert_too_large(nested::<4000, true>::launch(&mut x));
        assert_too_large(nested::<4000, false>::launch(&mut x));
        nested::<20, true>::launch(&mut x)?;
        assert_eq!(x.to_vec()?, [expected]);
        Ok(())
    });
}

#[device_fn]
trait Step {
    fn step(x: u32) -> u32;
}

struct Once;
struct Twice<S>(S);

#[device_fn]
impl Step for Once {
    fn step(x: u32) -> u32 {
        (x ^ 5) * 3
    }
}

#[device_fn]
impl<S: Step> Step for Twice<S> {
    fn step(x: u32) -> u32 {
        S::step(S::step(x))
    }
}

type Times128<S> = Twice<Twice<Twice<Twice<Twice<Twice<Twice<S>>>>>>>;

#[kernel]
fn stepped<S: Step, N>(#[each] x: &mut Tensor<u32, (N,)>) {
    x.write(S::step(x.read()));
}

#[test]
fn helpers_may_inline_to_thousands_of_calls_but_not_to_millions() {
    on_every_device(|device| {
        let mut x = vector(device, &[1])?;
        assert_too_large(stepped::<Times128<Times128<Times128<Once>>>>::launch(
            &mut x,
        ));
        let calls = if device.is_cpu() {
            stepped::<Times128<Times128<Once>>>::launch(&mut x).map(|()| 1 << 14)?
        } else {
            assert_over_limit(stepped::<Times128<Times128<Once>>>::launch(&mut x));
            stepped::<Times128<Once>>::launch(&mut x).map(|()| 1 << 7)?
        };
        assert_eq!(
            x.to_vec()?,
            [(0..calls).fold(1u32, |x, _| (x ^ 5).wrapping_mul(3))]
        );
        Ok(())
    });
}

#[kernel]
fn window<const LEN: u32, M, N>(x: &Tensor<u32, (M,)>, #[each] y: &mut Tensor<u32, (N,)>) {
    let (i,) = y.index();
    let mut total = 0;
    #[unroll]
    for k in 0..LEN {
        total += x[i + k];
    }
    y.write(total);
}

#[test]
fn thousands_of_reads_may_be_unrolled() {
    fn sums<const LEN: u32>(device: &Device) -> Result<()> {
        let x = vector(device, &Vec::from_iter(0..=LEN))?;
        let mut y = Tensor::zeros(device, (2,))?;
        window::<LEN>::launch(&x, &mut y)?;
        assert_eq!(y.to_vec()?, [(0..LEN).sum::<u32>(), (1..=LEN).sum()]);
        Ok(())
    }
    on_every_device(|device| {
        if device.is_cpu() {
            sums::<4000>(device)
        } else {
            assert_over_limit(sums::<4000>(device));
            sums::<100>(device)
        }
    });
}
