//! `Option<&Tensor>`, as an argument and as a field.

use tensor_core::Error;
use tensor_core::dynamic::{DynKernel, TensorRef};
use tensor_core::prelude::*;
use tests::on_every_device;

roles!(Bias);

#[device_fn]
fn item_or<F: Float, N>(x: Option<&Tensor<F, (N,)>>, i: u32, default: F) -> F {
    x.map_or(default, |x| x[i])
}

#[kernel]
fn affine<F: Float, N>(
    scale: Option<&Tensor<F, (N,)>>,
    last: F,
    bias: Option<&Tensor<F, (N,), Bias>>,
    #[each] y: &mut Tensor<F, (N,)>,
) {
    let (i,) = y.index();
    let mut value = y.read() * item_or(scale, i as u32, 1.0);
    if let Some(bias) = bias {
        value += bias[i];
    }
    y.write(value + last);
}

#[test]
fn each_may_be_there_or_not() {
    on_every_device(|device| {
        let scale = Tensor::from_slice(device, (2,), &[2.0, 3.0])?;
        let bias = Tensor::from_slice(device, (2,), &[10.0, 20.0])?.with_role(Bias);
        let cases = [
            (Some(&scale), Some(&bias), [12.5, 26.5]),
            (Some(&scale), None, [2.5, 6.5]),
            (None, Some(&bias), [11.5, 22.5]),
        ];
        for (scale, bias, expected) in cases {
            let mut y = Tensor::from_slice(device, (2,), &[1.0, 2.0])?;
            affine::launch(scale, 0.5, bias, &mut y)?;
            assert_eq!(y.to_vec()?, expected);
        }
        let mut y = Tensor::from_slice(device, (3,), &[1.0, 2.0, 3.0])?;
        affine::launch(None, 0.5, None, &mut y)?;
        assert_eq!(y.to_vec()?, [1.5, 2.5, 3.5]);
        assert!(matches!(
            affine::launch(None, 0.5, Some(&bias), &mut y),
            Err(Error::ExtentMismatch {
                first: "bias",
                argument: "y",
                ..
            })
        ));
        Ok(())
    });
}

#[test]
fn a_field_is_an_input_and_a_dimension_of_its_own_is_zero_without_it() {
    #[derive(Tensors)]
    struct State<N, K> {
        taps: Option<Tensor<u32, (K,)>>,
        sums: Tensor<u32, (N,)>,
    }

    #[kernel]
    fn total<N, K>(#[each] state: &mut State<N, K>) {
        let sum = state.taps.as_ref().map_or(7, |taps| taps.iter().sum());
        state.sums.write(sum * 10 + K);
    }

    on_every_device(|device| {
        let mut state = State {
            taps: Some(Tensor::from_slice(device, (3,), &[1, 2, 3])?),
            sums: Tensor::zeros(device, (1,))?,
        };
        total::launch(&mut state)?;
        assert_eq!(state.sums.to_vec()?, [63]);
        state.taps = None;
        total::launch(&mut state)?;
        assert_eq!(state.sums.to_vec()?, [70]);
        Ok(())
    });
}

#[test]
fn a_launch_by_name_may_leave_it_out() {
    assert_eq!(
        describe::<affine>().params[0].to_string(),
        "scale: optional input, F, (N,)"
    );
    on_every_device(|device| {
        let scale = Tensor::from_slice(device, (1,), &[4.0f32])?;
        let mut y = Tensor::from_slice(device, (1,), &[2.0f32])?;
        DynKernel::new::<affine, f32>().launch(&[
            TensorRef::new("scale", &scale).into(),
            tensor_core::dynamic::Argument::scalar("last", 1.0f32),
            TensorRef::new_mut("y", &mut y).into(),
        ])?;
        assert_eq!(y.to_vec()?, [9.0]);
        Ok(())
    });
}

#[test]
fn a_strided_one_takes_views() {
    #[kernel]
    fn plus<M, N>(#[strided] x: Option<&Tensor<u32, (M, N)>>, #[each] y: &mut Tensor<u32, (M, N)>) {
        y.write(10 * y.read() + x.map_or(9, |x| x[y.index()]));
    }

    on_every_device(|device| {
        let x = Tensor::from_slice(device, (2, 2), &[1, 2, 3, 4])?;
        let mut y = Tensor::zeros(device, (2, 2))?;
        plus::launch(Some(&x.view().strided()), &mut y)?;
        plus::launch(Some(&x.transpose::<0, 1>()), &mut y)?;
        plus::launch(None, &mut y)?;
        assert_eq!(y.to_vec()?, [119, 239, 329, 449]);
        Ok(())
    });
}
