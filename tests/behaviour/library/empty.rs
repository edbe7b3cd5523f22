//! Empty tensors whose other extents are huge.

use tensor_core::ops::{Attention, Conv, Key, Pool, Query, Value};
use tensor_core::prelude::*;
use tensor_core::{Error, Result};
use tests::on_every_device;

const HUGE: usize = 1 << 30;

#[test]
fn extents_that_are_too_large_are_blamed() -> Result<()> {
    let device = Device::cpu();
    let shape = (0, 1 << 31, 4);
    let empty = Tensor::<f32, _>::zeros(&device, (0, 1, 1))?;
    let tall = empty.broadcast((0, 1 << 31, 1))?;
    for result in [
        Tensor::<f32, _>::zeros(&device, shape).map(drop),
        Tensor::<f32, _>::ones(&device, shape).map(drop),
        Tensor::full(&device, shape, 1u8).map(drop),
        Tensor::<f32, _>::from_slice(&device, shape, &[]).map(drop),
        Tensor::from_fn(&device, shape, |_| 1u8).map(drop),
        empty.broadcast(shape).map(drop),
        empty.view().reshape(shape).map(drop),
        ops::add(&tall, &empty.broadcast((0, 1, 4))?).map(drop),
        ops::concat(&[tall; 4], Axis::<2>).map(drop),
    ] {
        let error = result.unwrap_err();
        assert!(matches!(error, Error::TooManyElements { .. }));
        assert_eq!(
            error.to_string(),
            "shape [0, 2147483648, 4] is empty, but its other extents multiply to over the \
            limit of 4294967295. Fix: use smaller extents beside the zero"
        );
    }
    Ok(())
}

/// An axis may be too long for a kernel. Anything else must give an empty tensor.
#[track_caller]
fn assert_empty<E: Element, S: Shape, R>(longest: usize, result: Result<Tensor<E, S, R>>) {
    match result {
        Ok(tensor) => assert!(tensor.to_vec().unwrap().is_empty()),
        Err(Error::OverLimit {
            limit: "elements along one axis",
            needed,
            ..
        }) if longest > i32::MAX as usize => {
            assert_eq!(needed, longest as u64)
        }
        Err(error) => panic!("{error}"),
    }
}

#[test]
fn every_op_gives_an_empty_tensor_or_names_the_extent() {
    on_every_device(|device| {
        for long in [HUGE, u32::MAX as usize] {
            let x = Tensor::<f32, _>::ones(device, (0, 1, long))?;
            let one = Tensor::<f32, _>::ones(device, (1,))?;
            let turned = x.transpose::<0, 2>();
            let mut y = turned.contiguous()?;
            y.copy_from(&turned)?;
            assert!(y.to_string().ends_with("[]"));
            assert_empty(long, ops::add(&x, &one));
            assert_empty(long, ops::relu(&turned));
            assert_empty(long, ops::select(&x.cast::<bool>()?, &x, &one));
            assert_empty(long, ops::sum(&x, Axis::<1>));
            assert_empty(long, ops::mean(&x, Axis::<2>));
            assert_empty(long, ops::argmax(&turned, Axis::<0>));
            assert_empty(long, ops::softmax(&x, Axis::<2>));
            assert_empty(long, ops::softmax(&x, Axis::<0>));
            let gain = one.broadcast((long,))?;
            assert_empty(long, ops::layer_norm(&x, &gain, &gain, 1e-5));
            assert_empty(long, ops::roll(&x, 5, Axis::<2>));
            assert_empty(long, ops::concat(&[&x, &x], Axis::<0>));
            assert_empty(long, ops::index_select(&x, Axis::<2>, &one.cast::<u32>()?));
            assert_empty(long, ops::matmul(&x, &x.transpose::<1, 2>()));
            assert_empty(long, Conv::new(&x, &one.broadcast((1, 1, 1))?).run());
        }
        let x = Tensor::<f32, _>::ones(device, (0, 1, HUGE))?;
        assert_empty(HUGE, Pool::max(&x, [2]).run());
        Ok(())
    });
}

#[test]
fn nothing_is_summed_over_a_huge_axis_beside_an_empty_one() {
    on_every_device(|device| {
        let signal = Tensor::<f32, _>::zeros(device, (1, 0, HUGE))?;
        assert_eq!(Conv::new(&signal, &signal).run()?.to_vec()?, [0.0]);
        let tokens = |count| Tensor::<f16, _>::zeros(device, (1, count, 1, 0));
        let q = tokens(1)?.with_role(Query);
        let k = tokens(HUGE)?.with_role(Key);
        let v = tokens(HUGE)?.with_role(Value);
        assert_empty(HUGE, Attention::new(&q, &k, &v).run());
        Ok(())
    });
}
