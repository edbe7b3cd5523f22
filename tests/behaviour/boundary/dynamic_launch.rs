//! Launches with named arguments.

use tensor_core::dynamic::{Argument, Buffer, DynKernel, RawParts, TensorRef};
use tensor_core::prelude::*;
use tensor_core::{ElementType, Error, Result};
use tests::on_every_device;

dims!(Batch, Seq, Head = 4);
roles!(Logits, Labels);

#[kernel]
fn scale<F: Float, M, N, const L: usize>(
    factor: F,
    x: &Tensor<Line<F, L>, (M, N)>,
    #[each] y: &mut Tensor<Line<F, L>, (M, N)>,
) {
    y.write(x[y.index()] * factor.splat());
}

#[kernel]
fn miss<N>(
    logits: &Tensor<f32, (N, Head), Logits>,
    labels: &Tensor<f32, (N, Head), Labels>,
    #[each] out: &mut Tensor<f32, (N, Head)>,
) {
    out.write(logits[out.index()] - labels[out.index()]);
}

#[kernel]
fn negate<S, R>(x: &Tensor<f32, S, R>, #[each] y: &mut Tensor<f32, S, R>) {
    y.write(-x[y.index()]);
}

type Pair = (Fixed<2>,);

#[kernel]
fn sum_pair<N>(x: &Tensor<f32, Pair>, #[each] y: &mut Tensor<f32, (N,)>) {
    y.write(x[0] + x[1]);
}

#[derive(Clone, Copy, DeviceValue)]
struct Ramp {
    start: u32,
    step: u32,
}

#[kernel]
fn ramp<N, M>(ramp: Ramp, #[each] grid: (N,), #[scatter] y: &mut Tensor<u32, (M,)>) {
    let (i,) = grid.index();
    y[i as u32] = ramp.start + i as u32 * ramp.step;
}

const SCALE: DynKernel = DynKernel::new::<scale<2>, f32>();

fn zeros<S: Shape>(device: &Device, shape: S) -> Tensor<f32, S> {
    Tensor::zeros(device, shape).unwrap()
}

/// The argument at fault, and the rule that it breaks.
#[track_caller]
fn broken(result: Result<()>) -> (&'static str, &'static str) {
    let Err(Error::ArgumentMismatch { argument, what, .. }) = result else {
        panic!("{result:?}")
    };
    (argument, what)
}

fn launch_scale(x: TensorRef<'_>, y: TensorRef<'_>) -> Result<()> {
    SCALE.launch(&[
        y.with_name("y").into(),
        Argument::scalar("factor", 2.0f32),
        x.with_name("x").into(),
    ])
}

fn launch_pair(kernel: DynKernel, x: &impl AsView, y: &mut impl AsViewMut) -> Result<()> {
    kernel.launch(&[
        TensorRef::new("x", x).into(),
        TensorRef::new_mut("y", y).into(),
    ])
}

#[test]
fn named_arguments_launch_in_any_order_and_any_layout() {
    on_every_device(|device| {
        let bytes: Vec<u8> = (0..10)
            .flat_map(|value| (value as f32).to_le_bytes())
            .collect();
        let buffer = Buffer::from_bytes(device, &bytes)?;
        let parts = RawParts::new(ElementType::F32, &[2, 2])
            .strides(&[4, 1])
            .byte_offset(8);
        let mut y = zeros(device, (2, 2));
        launch_scale(
            TensorRef::from_raw_parts("", &buffer, parts)?,
            TensorRef::new_mut("", &mut y),
        )?;
        assert_eq!(y.to_vec()?, [4.0, 6.0, 12.0, 14.0]);

        let mut empty = zeros(device, (0, 2));
        launch_scale(
            TensorRef::new("", &zeros(device, (0, 2))),
            TensorRef::new_mut("", &mut empty),
        )
    });
}

#[test]
fn structs_and_shapes_are_arguments_too() {
    on_every_device(|device| {
        let (kernel, mut y) = (
            DynKernel::new::<ramp, ()>(),
            Tensor::<u32, _>::zeros(device, (4,))?,
        );
        let (values, out) = (
            Argument::scalar("ramp", Ramp { start: 5, step: 2 }),
            TensorRef::new_mut("y", &mut y),
        );
        let launch =
            |values, grid| kernel.launch(&[values, Argument::shape("grid", grid), out.into()]);
        assert_eq!(broken(launch(values.clone(), &[3, 1])), ("grid", "rank"));
        assert_eq!(
            broken(launch(Argument::scalar("ramp", (5u32, 2u32)), &[3])),
            ("ramp", "type")
        );
        assert!(matches!(
            launch(values.clone(), &[usize::MAX]),
            Err(Error::OverLimit { .. })
        ));
        launch(values, &[3])?;
        assert_eq!(y.to_vec()?, [5, 7, 9, 0]);
        Ok(())
    });
}

#[test]
fn a_kernel_generic_over_its_shape_takes_any_one_rank() {
    on_every_device(|device| {
        let kernel = DynKernel::new::<negate, ()>();
        let x = Tensor::from_slice(device, (2, 1, 2), &[1.0f32, 2.0, 3.0, 4.0])?;
        let mut y = zeros(device, x.shape());
        launch_pair(kernel, &x, &mut y)?;
        assert_eq!(y.to_vec()?, [-1.0, -2.0, -3.0, -4.0]);
        let mut scalar = zeros(device, ());
        launch_pair(
            kernel,
            &Tensor::from_slice(device, (), &[7.0f32])?,
            &mut scalar,
        )?;
        assert_eq!(scalar.to_vec()?, [-7.0]);

        assert_eq!(
            broken(launch_pair(kernel, &x, &mut zeros(device, (2, 1)))),
            ("y", "rank")
        );
        assert!(matches!(
            launch_pair(kernel, &x, &mut zeros(device, (2, 2, 1))),
            Err(Error::ExtentMismatch { .. })
        ));
        assert_eq!(
            broken(launch_pair(kernel, &x.with_role(Logits), &mut y)),
            ("y", "role")
        );
        Ok(())
    });
}

#[test]
fn a_typed_launch_with_fixed_extents_leaves_none_behind_in_the_cache() {
    on_every_device(|device| {
        negate::launch(
            &zeros(device, (Fixed::<2>,)),
            &mut zeros(device, (Fixed::<2>,)),
        )?;
        let kernel = DynKernel::new::<negate, ()>();
        launch_pair(
            kernel,
            &zeros(device, (Fixed::<2>,)),
            &mut zeros(device, (Fixed::<2>,)),
        )?;
        let mut y = zeros(device, (3,));
        launch_pair(
            kernel,
            &Tensor::from_slice(device, (3,), &[1.0f32, 2.0, 3.0])?,
            &mut y,
        )?;
        assert_eq!(y.to_vec()?, [-1.0, -2.0, -3.0]);
        Ok(())
    });
}

#[test]
fn roles_and_fixed_extents_are_checked() -> Result<()> {
    let (device, kernel) = (Device::cpu(), DynKernel::new::<miss, ()>());
    let (x, narrow) = (
        Tensor::from_slice(&device, (1, 4), &[3.0f32; 4])?,
        zeros(&device, (1, 3)),
    );
    let (ones, mut out) = (
        Tensor::from_slice(&device, (1, 4), &[1.0f32; 4])?,
        zeros(&device, (1, 4)),
    );
    let (logits, labels) = (
        TensorRef::new("logits", &x),
        TensorRef::new("labels", &ones).with_role("Labels"),
    );
    let y = TensorRef::new_mut("out", &mut out);
    let launch = |logits: TensorRef<'_>, y: TensorRef<'_>| {
        kernel.launch(&[logits.into(), labels.into(), y.into()])
    };
    assert_eq!(
        launch(logits.with_role("Labels"), y)
            .unwrap_err()
            .to_string(),
        "argument `logits` of `miss` has the wrong role: expected Logits, found Labels. \
         Fix: check that no two arguments are swapped, or set the role with `with_role`"
    );
    assert_eq!(broken(launch(logits, y)), ("logits", "role"));
    let logits = logits.with_role("Logits");
    assert_eq!(
        broken(launch(logits, y.with_role("Logits"))),
        ("out", "role")
    );
    assert_eq!(
        broken(launch(
            TensorRef::new("logits", &narrow).with_role("Logits"),
            y
        )),
        ("logits", "shape")
    );
    assert_eq!(
        broken(launch(logits.with_dims(&["Batch", "Seq"])?, y)),
        ("logits", "dimension")
    );
    launch(logits, y)?;
    assert_eq!(out.to_vec()?, [2.0; 4]);

    let kernel = DynKernel::new::<sum_pair, ()>();
    assert_eq!(
        broken(launch_pair(
            kernel,
            &zeros(&device, (1,)),
            &mut zeros(&device, (1,))
        )),
        ("x", "shape")
    );
    Ok(())
}

#[test]
fn types_dimensions_lines_and_access_are_checked() -> Result<()> {
    let device = Device::cpu();
    let (square, mut out) = (
        zeros(&device, (Batch(2), Seq(2))),
        zeros(&device, (Batch(2), Seq(2))),
    );
    let (x, y) = (
        TensorRef::new("x", &square),
        TensorRef::new_mut("y", &mut out),
    );
    let with = |x: TensorRef<'_>| launch_scale(x, y);
    assert_eq!(
        broken(with(TensorRef::new(
            "",
            &Tensor::<i32, _>::zeros(&device, (2, 2))?
        ))),
        ("x", "element type")
    );
    assert_eq!(
        broken(with(TensorRef::new("", &zeros(&device, (4,))))),
        ("x", "rank")
    );
    assert_eq!(
        broken(with(TensorRef::new(
            "",
            &zeros(&device, (Seq(2), Batch(2)))
        ))),
        ("y", "dimension")
    );
    assert_eq!(
        broken(with(TensorRef::new("", &square.view().transpose::<0, 1>()))),
        ("x", "innermost stride")
    );
    assert_eq!(
        broken(launch_scale(x, TensorRef::new("", &zeros(&device, (2, 2))))),
        ("y", "access")
    );
    let result = with(TensorRef::new("", &zeros(&device, (3, 2))));
    assert!(matches!(
        result,
        Err(Error::ExtentMismatch { dimension: "M", .. })
    ));
    assert!(matches!(
        with(TensorRef::new("", &zeros(&device, (2, 3)))),
        Err(Error::LineMisfit { .. })
    ));
    assert!(matches!(
        with(TensorRef::new("", &zeros(&Device::cpu(), (2, 2)))),
        Err(Error::DeviceMismatch { .. })
    ));
    assert!(matches!(
        with(y),
        Err(Error::Aliased {
            written: "y",
            other: "x",
            ..
        })
    ));

    let with_factor = |factor| SCALE.launch(&[factor, x.into(), y.into()]);
    assert_eq!(
        broken(with_factor(Argument::scalar("factor", 2))),
        ("factor", "type")
    );
    assert_eq!(
        broken(with_factor(x.with_name("factor").into())),
        ("factor", "kind")
    );
    Ok(())
}

#[test]
fn names_must_be_those_of_the_parameters_once_each() {
    let device = Device::cpu();
    let (input, mut output) = (zeros(&device, (2, 2)), zeros(&device, (2, 2)));
    let (x, y) = (
        TensorRef::new("x", &input),
        TensorRef::new_mut("y", &mut output),
    );
    let factor = || Argument::scalar("factor", 2.0f32);
    let missing = SCALE.launch(&[factor(), y.into()]);
    assert!(matches!(
        missing,
        Err(Error::MissingArgument {
            kernel: "scale",
            argument: "x",
            ..
        })
    ));
    let unknown = SCALE.launch(&[factor(), x.with_name("z").into(), y.into()]);
    assert!(matches!(unknown, Err(Error::UnknownArgument { argument, .. }) if argument == "z"));
    let twice = SCALE.launch(&[factor(), x.into(), y.into(), x.into()]);
    assert!(matches!(twice, Err(Error::DuplicateName { name, .. }) if name == "x"));
}

#[test]
fn a_shape_that_the_kernel_depends_on_is_named_and_checked() -> Result<()> {
    #[kernel]
    fn add_rank<S>(x: &Tensor<f32, S>, #[each] y: &mut Tensor<f32, S>) {
        y.write(x[y.index()] + S::RANK as f32);
    }

    let (device, kernel) = (Device::cpu(), DynKernel::new::<add_rank, (usize, Head)>());
    let launch = |x: Tensor<f32, _>, y: &mut Tensor<f32, _>| launch_pair(kernel, &x, y);
    let mut y = zeros(&device, (1, 4));
    launch(zeros(&device, (1, 4)), &mut y)?;
    assert_eq!(y.to_vec()?, [2.0; 4]);
    assert_eq!(
        broken(launch(zeros(&device, (1, 3)), &mut y)),
        ("x", "shape")
    );
    assert_eq!(
        broken(launch_pair(kernel, &zeros(&device, (4,)), &mut y)),
        ("x", "rank")
    );
    Ok(())
}
