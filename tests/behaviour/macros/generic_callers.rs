//! Host code launches kernels with only the obvious bounds, and passes tensors as it would anywhere.

use std::rc::Rc;
use std::sync::{Arc, Mutex};

use tensor_core::prelude::*;
use tensor_core::{Broadcast, HasAxis, Layout, Result, Rows, Strided};

dims!(Batch, Seq, Pair = 2);
roles!(Hidden);

#[kernel]
fn add_scaled<F: Float, M, N, R>(
    factor: F,
    x: &Tensor<F, (M, N)>,
    #[each] y: &mut Tensor<F, (M, N), R>,
) {
    y.write(y.read() + factor * x[y.index()]);
}

#[kernel]
fn double<F: Float, S, const L: usize>(#[each] x: &mut Tensor<Line<F, L>, S>) {
    x.write(x.read() * 2.0);
}

fn layer<F: Float, B: Dim, S: Dim, R: Role>(x: &Tensor<F, (B, S), R>) -> Result<Tensor<F, (B, S)>> {
    let mut y = Tensor::zeros(x.device(), x.shape())?;
    add_scaled::launch(F::from_f32(3.0), x, &mut y)?;
    double::<1>::launch(&mut y)?;
    Ok(y)
}

fn lined<F: Float, B: Dim, S: Dim + MultipleOf<2>>(x: &mut Tensor<F, (B, S)>) -> Result<()> {
    double::<2>::launch(x)?;
    // The first launch only borrowed it.
    double::<2>::launch(x)
}

fn ones<F: Float, S: Shape>(device: &Device, shape: S) -> Result<Tensor<F, S>> {
    Tensor::from_slice(device, shape, &[F::from_f32(1.0); 2])
}

#[test]
fn a_layer_is_generic_over_elements_dimensions_and_roles() -> Result<()> {
    let device = Device::cpu();
    assert_eq!(
        layer(&ones::<f32, _>(&device, (Batch(1), Seq(2)))?.with_role(Hidden))?.to_vec()?,
        [6.0; 2]
    );
    let mut halves = layer(&ones::<f16, _>(&device, (1, Pair))?)?;
    lined(&mut halves)?;
    assert_eq!(halves.to_vec()?, [f16::from_f32(24.0); 2]);
    Ok(())
}

#[test]
fn tensors_pass_from_fields_pointers_and_references() -> Result<()> {
    struct Model {
        weight: Arc<Tensor<f32, (usize, usize)>>,
        state: Box<Tensor<f32, (usize, usize)>>,
    }

    let device = Device::cpu();
    let one = || ones::<f32, _>(&device, (1, 2));
    let mut model = Model {
        weight: Arc::new(one()?),
        state: Box::new(one()?),
    };
    add_scaled::launch(1.0, &model.weight, &mut model.state)?;
    add_scaled::launch(2.0, &&Rc::new(one()?), &mut &mut model.state)?;
    let borrowed = &mut one()?;
    add_scaled::launch(4.0, borrowed, &mut model.state)?;
    add_scaled::launch(8.0, &borrowed.view(), &mut model.state.view_mut())?;
    let locked = Mutex::new(*model.state);
    let mut guard = locked.lock().expect("no other thread has it");
    add_scaled::launch(16.0, &model.weight, &mut guard)?;
    assert_eq!(guard.to_vec()?, [32.0; 2]);
    Ok(())
}

#[test]
fn one_call_changes_dimensions_or_a_role() -> Result<()> {
    let device = Device::cpu();
    let named = ones::<f32, _>(&device, (Batch(1), Seq(2)))?;
    let mut fixed = ones::<f32, _>(&device, (Fixed::<1>, Pair))?.with_role(Hidden);
    add_scaled::launch(
        1.0,
        &named.view().with_dims::<(Fixed<1>, Pair)>()?,
        &mut fixed,
    )?;
    let mut anonymous = fixed.erase_dims();
    add_scaled::launch(2.0, &named.erase_dims(), &mut anonymous)?;
    assert_eq!(anonymous.with_role(Plain).to_vec()?, [4.0; 2]);
    Ok(())
}

#[test]
fn a_launch_infers_its_outputs_type() -> Result<()> {
    let device = Device::cpu();
    let mut y = Tensor::zeros(&device, (1, 2))?;
    add_scaled::launch(
        f16::from_f32(2.0),
        &ones::<f16, _>(&device, (1, 2))?,
        &mut y,
    )?;
    assert_eq!(y.to_vec()?, [f16::from_f32(2.0); 2]);
    Ok(())
}

#[test]
fn the_bounds_of_views_and_ops_can_be_named() -> Result<()> {
    fn add_first<S>(x: &Tensor<i32, S>) -> Result<Vec<i32>>
    where
        S: HasAxis<0, IfLast<Strided, Rows>: Layout, Without: Broadcast<S>>,
    {
        ops::add(x, &x.at::<0>(0)?)?.to_vec()
    }

    let x = Tensor::from_slice(&Device::cpu(), (Batch(2), Pair), &[1, 2, 30, 40])?;
    assert_eq!(add_first(&x)?, [2, 4, 31, 42]);
    Ok(())
}
