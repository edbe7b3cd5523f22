//! Sizes may use any generic, and arguments may have a generic's associated types.

use tensor_core::dynamic::{Argument, DynKernel, TensorRef};
use tensor_core::prelude::*;
use tests::on_every_device;

/// Adds each item of the first half to its twin in the second.
#[kernel(workgroup = LEN / 2, shared_bytes = LEN * 8)]
fn fold<const LEN: usize>(
    x: &Tensor<u32, (Fixed<LEN>,)>,
    #[tile(LEN / 2)] y: &mut Tensor<u32, (usize,)>,
) {
    let mut copy = Shared::<u32, LEN>::new();
    copy[local_id()] = x[local_id()];
    copy[local_id() + workgroup_size()] = x[local_id() + LEN / 2];
    barrier();
    y[local_id()] = copy[local_id()] + copy[local_id() + workgroup_size()];
}

#[test]
fn an_extent_sizes_the_workgroup_the_tile_and_the_budget() {
    on_every_device(|device| {
        let four = Tensor::from_slice(device, (Fixed::<4>,), &[1, 2, 30, 40])?;
        let six = Tensor::from_slice(device, (Fixed::<6>,), &[1, 2, 3, 10, 20, 30])?;
        let mut y = Tensor::zeros(device, (4,))?;
        fold::launch(&four, &mut y)?;
        assert_eq!(y.to_vec()?, [31, 42, 31, 42]);
        fold::launch(&six, &mut y)?;
        assert_eq!(y.to_vec()?, [11, 22, 33, 11]);
        DynKernel::new::<fold, Fixed<4>>().launch(&[
            TensorRef::new("x", &four).into(),
            TensorRef::new_mut("y", &mut y).into(),
        ])?;
        assert_eq!(y.to_vec()?, [31, 42, 31, 42]);
        Ok(())
    });
}

#[test]
fn a_description_leaves_such_sizes_open() {
    let text = describe::<fold>().to_string();
    for line in ["workgroup: ? invocations", "#[tile(?)]", "at most ? bytes"] {
        assert!(text.contains(line), "{text}");
    }
}

#[test]
fn every_kind_of_generic_can_give_a_size() {
    dims!(Head = 3);

    trait Schedule {
        const THREADS: usize;
    }
    struct Five;
    impl Schedule for Five {
        const THREADS: usize = 5;
    }

    #[kernel(workgroup = 1000 / D::EXTENT / 10 + K + size_of::<E>() * P::THREADS + S::RANK)]
    fn size<P: Schedule, E, D: FixedDim, S, const K: usize>(
        _weights: [f32; K],
        _x: &Tensor<E, (D,)>,
        _any: &Tensor<E, S>,
        #[tile(..)] y: &mut Tensor<u32, (usize,)>,
    ) {
        if local_id() == 0 {
            y[0] = workgroup_size();
        }
    }

    #[kernel(workgroup = LEN * SCALE)]
    fn rows<M, #[values(1, 2)] const SCALE: usize, #[values(2, 4)] const LEN: usize>(
        #[each] x: &mut Tensor<Line<u32, LEN>, (M, Fixed<LEN>)>,
    ) {
        x.write((x.read().sum() + workgroup_size()).splat());
    }

    on_every_device(|device| {
        let x = Tensor::<u8, _>::zeros(device, (Head,))?;
        let mut y = Tensor::zeros(device, (1,))?;
        size::<Five>::launch([0.0; 2], &x, &Tensor::zeros(device, (1, 1, 1))?, &mut y)?;
        assert_eq!(y.to_vec()?, [33 + 2 + 5 + 3]);

        let mut x = Tensor::from_slice(device, (2, Fixed::<2>), &[10, 20, 30, 40])?;
        rows::<2>::launch(&mut x)?;
        assert_eq!(x.to_vec()?, [34, 34, 74, 74]);
        Ok(())
    });
}

#[device_fn]
trait Op {
    type Options: DeviceValue + Copy;
    type Output: Element;

    fn apply(options: Self::Options, x: f32) -> Self::Output;
}

struct Scale;

#[device_fn]
impl Op for Scale {
    type Options = f32;
    type Output = f32;

    fn apply(factor: f32, x: f32) -> f32 {
        factor * x
    }
}

struct Within;

#[device_fn]
impl Op for Within {
    type Options = (f32, f32);
    type Output = u32;

    fn apply((low, high): (f32, f32), x: f32) -> u32 {
        (low <= x && x <= high) as u32
    }
}

#[kernel]
fn map<O: Op, N>(
    options: O::Options,
    x: &Tensor<f32, (N,)>,
    #[each] y: &mut Tensor<O::Output, (N,)>,
) {
    y.write(O::apply(options, x[y.index()]));
}

#[test]
fn a_type_in_the_turbofish_gives_the_arguments_theirs() {
    fn mapped<O: Op + 'static>(
        options: O::Options,
        x: &Tensor<f32, (usize,)>,
    ) -> tensor_core::Result<Vec<O::Output>> {
        let mut y = Tensor::zeros(x.device(), x.shape())?;
        map::<O>::launch(options, x, &mut y)?;
        y.to_vec()
    }

    on_every_device(|device| {
        let x = Tensor::from_slice(device, (3,), &[1.0, 2.0, 3.0])?;
        let mut y = Tensor::zeros(device, (3,))?;
        map::<Scale>::launch(10.0, &x, &mut y)?;
        assert_eq!(y.to_vec()?, [10.0, 20.0, 30.0]);
        assert_eq!(mapped::<Within>((1.5, 2.5), &x)?, [0, 1, 0]);
        Ok(())
    });
}

#[test]
fn such_a_type_may_be_bounded_and_spelt_in_any_way() {
    trait Tagged<F: Float> {
        type Tag;
    }
    impl<F: Float> Tagged<F> for Scale {
        type Tag = [F; 2];
    }

    #[kernel]
    fn twice<O, T, F: Float, N>(
        options: [<O as Op>::Options; 2],
        _tag: O::Tag,
        _extra: T,
        #[each] x: &mut Tensor<F, (N,)>,
    ) where
        O: Op<Output = f32> + Tagged<F>,
        O::Tag: DeviceValue,
        T: DeviceValue,
    {
        x.write(O::apply(options[1], O::apply(options[0], x.read() as f32)) as F);
    }

    on_every_device(|device| {
        let mut x = Tensor::from_slice(device, (1,), &[7.0f32])?;
        twice::<Scale>::launch([2.0, 3.0], [0.0; 2], (1u32, true), &mut x)?;
        assert_eq!(x.to_vec()?, [42.0]);
        Ok(())
    });
}

#[test]
fn an_instance_takes_such_a_type_in_the_turbofish_or_among_its_types() {
    #[allow(non_snake_case, reason = "it must not be taken for a type")]
    mod Pairs {
        pub type Of<T> = (T, T);
    }

    #[kernel]
    fn repeat<O: Op<Output = f32>, const TIMES: usize, F: Float, T: DeviceValue, N>(
        options: O::Options,
        _pair: Pairs::Of<T>,
        #[each] x: &mut Tensor<F, (N,)>,
    ) {
        for _ in 0..TIMES {
            x.write(O::apply(options, x.read() as f32) as F);
        }
    }

    assert_eq!(describe::<map>(), describe::<map<Scale>>());
    assert_eq!(
        tensor_core::wgsl::<map, Within>().unwrap(),
        tensor_core::wgsl::<map<Within>, ()>().unwrap()
    );
    on_every_device(|device| {
        let mut x = Tensor::from_slice(device, (1,), &[7.0f32])?;
        DynKernel::new::<repeat<2>, (Scale, f32, u32)>().launch(&[
            Argument::scalar("options", 3.0f32),
            Argument::scalar("_pair", (0u32, 0u32)),
            TensorRef::new_mut("x", &mut x).into(),
        ])?;
        repeat::<2, Scale>::launch(10.0, (0u32, 0u32), &mut x)?;
        assert_eq!(x.to_vec()?, [6300.0]);
        Ok(())
    });
}
