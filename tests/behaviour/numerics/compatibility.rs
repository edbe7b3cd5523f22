//! A program that gave tensors methods and operators of its own keeps their meaning.

use std::ops::{Add, Deref, Mul};
use std::sync::Arc;

use tensor_core::Result;
use tensor_core::prelude::*;

use super::array::vector;

trait ByReference {
    fn relu(&self) -> &'static str {
        "by reference"
    }

    fn exp(&mut self) -> &'static str {
        "by mutable reference"
    }

    fn neg(&self) -> &'static str {
        "without `Neg`"
    }
}

impl<E, S, R> ByReference for Tensor<E, S, R> {}
impl<E, S, R, L> ByReference for View<'_, E, S, R, L> {}

trait ByValue: Sized {
    fn softmax(self) -> &'static str {
        "by value"
    }
}

impl<S> ByValue for Tensor<f32, S> {}
impl<E, S, R, L> ByValue for View<'_, E, S, R, L> {}

trait OnReference: Sized {
    fn sum(self) -> &'static str {
        "on a reference"
    }
}

impl<E, S> OnReference for &Tensor<E, S> {}

trait Blanket {
    fn matmul(&self) -> &'static str {
        "blanket"
    }
}

impl<T: AsView + ?Sized> Blanket for T {}

#[test]
fn a_programs_own_methods_come_first() -> Result<()> {
    let mut x = vector(&Device::cpu(), &[1.0f32])?;
    let borrowed = &x;
    let view = x.view();
    assert_eq!(
        [x.relu(), borrowed.relu(), view.relu()],
        ["by reference"; 3]
    );
    assert_eq!([x.neg(), borrowed.neg()], ["without `Neg`"; 2]);
    assert_eq!([x.sum(), borrowed.sum()], ["on a reference"; 2]);
    assert_eq!(
        [x.matmul(), borrowed.matmul(), view.matmul()],
        ["blanket"; 3]
    );
    assert_eq!(view.softmax(), "by value");
    assert_eq!(x.view_mut().matmul(), "blanket");
    assert_eq!(x.exp(), "by mutable reference");
    assert_eq!(x.contiguous()?.softmax(), "by value");
    let shared = Arc::new(x);
    assert_eq!(
        [shared.relu(), shared.matmul()],
        ["by reference", "blanket"]
    );
    // The library's are there beside them.
    assert_eq!(shared.sqrt()?.to_vec()?, [1.0]);
    Ok(())
}

/// It dereferences to a tensor, and so is an `AsView`.
struct Parameter(Tensor<f32, (usize,)>);

impl Deref for Parameter {
    type Target = Tensor<f32, (usize,)>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl<E, S, R> Add<&Parameter> for &Tensor<E, S, R> {
    type Output = &'static str;

    fn add(self, _: &Parameter) -> &'static str {
        "on the right"
    }
}

impl<E, S> Mul<&Tensor<E, S>> for &Parameter {
    type Output = &'static str;

    fn mul(self, _: &Tensor<E, S>) -> &'static str {
        "on the left"
    }
}

struct Scale<T>(T);

impl<E, S> Mul<Scale<E>> for Tensor<E, S> {
    type Output = E;

    fn mul(self, scale: Scale<E>) -> E {
        scale.0
    }
}

#[test]
fn a_programs_own_operators_stand_beside_ours() -> Result<()> {
    let device = Device::cpu();
    let x = vector(&device, &[3.0f32])?;
    let parameter = Parameter(vector(&device, &[2.0])?);
    assert_eq!(&x + &parameter, "on the right");
    assert_eq!(&parameter * &x, "on the left");
    assert_eq!(ops::add(&x, &parameter)?.to_vec()?, [5.0]);
    assert_eq!(x * Scale(2.0), 2.0);
    Ok(())
}

#[test]
fn arithmetic_on_literals_infers_what_it_did() {
    let float = 2.0 * [1.5].first().unwrap();
    let integer = 2 * [3].first().unwrap();
    assert_eq!((size_of_val(&float), size_of_val(&integer)), (8, 4));
}
