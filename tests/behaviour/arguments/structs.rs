//! A struct of tensors as one argument.

use tensor_core::dynamic::{Argument, DynKernel, TensorRef};
use tensor_core::prelude::*;
use tensor_core::{Error, Result};
use tests::on_every_device;

roles!(Weights);
dims!(Width = 2);

type Vector<F, N> = Tensor<F, (N,)>;

#[derive(Tensors)]
struct Linear<F, In, Out> {
    weight: Tensor<F, (Out, In), Weights>,
    bias: Vector<F, Out>,
}

/// Its generics have other names and places than the kernel's, and than its field's.
#[derive(Tensors)]
struct Block<'a, B, A: Dim = usize>(Linear<f32, A, B>, &'a Tensor<f32, (Width,)>, (f32, u8));

#[device_fn]
impl<In: Dim, Out: Dim> Linear<f32, In, Out> {
    fn row(&self, row: u32, x: &Tensor<f32, (In,)>) -> f32 {
        let mut sum = self.bias[row];
        for column in self.weight.axis::<1>() {
            sum += self.weight[(row, column)] * x[column];
        }
        sum
    }
}

#[device_fn]
fn last<N>(x: &Tensor<f32, (N,)>) -> f32 {
    x[x.extent::<0>() - 1]
}

#[kernel]
fn forward<K, N>(block: &Block<N, K>, x: &Tensor<f32, (K,)>, #[each] y: &mut Tensor<f32, (N,)>) {
    let Block(layer, ends, (scale, shift)) = block;
    let (row,) = y.index();
    y.write(layer.row(row as u32, x) * *scale + *shift as f32 + last(ends) + last(&layer.bias));
}

fn linear(device: &Device, biases: usize) -> Result<Linear<f32, usize, usize>> {
    let weight = Tensor::from_slice(device, (2, 3), &[1.0, 2.0, 3.0, 4.0, 5.0, 6.0])?;
    Ok(Linear {
        weight: weight.with_role(Weights),
        bias: Tensor::from_fn(device, (biases,), |(i,)| i as f32 + 1.0)?,
    })
}

#[test]
fn fields_nest_and_reach_helpers() {
    on_every_device(|device| {
        let ends = Tensor::from_slice(device, (Width,), &[0.0, 1000.0])?;
        let x = Tensor::from_slice(device, (3,), &[1.0, 0.0, -2.0])?;
        let mut y = Tensor::zeros(device, (2,))?;
        let block = Block(linear(device, 2)?, &ends, (10.0, 100));
        forward::launch(&block, &x, &mut y)?;
        assert_eq!(y.to_vec()?, [1062.0, 1042.0]);

        DynKernel::new::<forward, ()>().launch(&[
            TensorRef::new("block.0.weight", &block.0.weight).into(),
            TensorRef::new("block.0.bias", &block.0.bias).into(),
            TensorRef::new("block.1", &ends).into(),
            Argument::scalar("block.2", (1.0f32, 0u8)),
            TensorRef::new("x", &x).into(),
            TensorRef::new_mut("y", &mut y).into(),
        ])?;
        assert_eq!(y.to_vec()?, [998.0, 996.0]);
        Ok(())
    });
}

#[test]
fn a_dimension_has_one_extent_in_fields_and_arguments() -> Result<()> {
    let device = Device::cpu();
    let ends = Tensor::zeros(&device, (Width,))?;
    let mismatch = |biases: usize, inputs: usize| {
        let block = Block(linear(&device, biases)?, &ends, (1.0, 0));
        let x = Tensor::zeros(&device, (inputs,))?;
        match forward::launch(&block, &x, &mut Tensor::zeros(&device, (2,))?) {
            Err(Error::ExtentMismatch {
                dimension,
                first,
                argument,
                ..
            }) => Ok([dimension, first, argument]),
            other => other.map(|()| [""; 3]),
        }
    };
    assert_eq!(mismatch(5, 3)?, ["N", "block.0.weight", "block.0.bias"]);
    assert_eq!(mismatch(2, 4)?, ["K", "block.0.weight", "x"]);
    Ok(())
}

#[test]
fn a_struct_is_described_and_its_proven_indices_have_no_checks() {
    #[kernel]
    fn biases<F: Float, K, N>(layer: &Linear<F, K, N>, #[each] y: &mut Tensor<F, (N,)>) {
        y.write(layer.bias[y.index()] * K as F);
    }

    let text = describe::<biases>().to_string();
    assert!(text.contains("layer: input, Linear<F, K, N>"), "{text}");
    let text = tensor_core::ir::<biases, f32>().unwrap();
    let (written, optimised) = text.split_once("// As a back end gets it").unwrap();
    assert!(
        written.contains("check") && !optimised.contains("check"),
        "{text}"
    );
}

#[derive(Tensors)]
struct Moments<'a, S> {
    mean: Tensor<f32, S>,
    steps: &'a mut Tensor<u32, S>,
    gradient: &'a Tensor<f32, S>,
    rate: f32,
}

#[derive(Tensors)]
struct Tally<Bins> {
    counts: Tensor<u32, (Bins,)>,
    total: Tensor<f32, ()>,
}

#[kernel]
fn update<S: Shape, Bins>(#[each] moments: &mut Moments<S>, #[scatter] tally: &mut Tally<Bins>) {
    let gradient = moments.gradient[moments.mean.index()];
    moments
        .mean
        .write(moments.mean.read() + moments.rate * gradient);
    moments.steps.write(Bins);
    tally.counts.fetch_add(gradient as u32, 1);
    tally.total.fetch_add((), gradient);
}

#[test]
fn a_struct_of_outputs_is_written_and_a_fault_names_its_field() {
    on_every_device(|device| {
        let gradient = Tensor::from_slice(device, (2, 2), &[0.0, 2.0, 2.0, 1.0])?;
        let mut steps = Tensor::zeros(device, (2, 2))?;
        let mut moments = Moments {
            mean: Tensor::full(device, (2, 2), 10.0)?,
            steps: &mut steps,
            gradient: &gradient,
            rate: 0.5,
        };
        let mut tally = Tally {
            counts: Tensor::zeros(device, (3,))?,
            total: Tensor::zeros(device, ())?,
        };
        update::launch(&mut moments, &mut tally)?;
        assert_eq!(moments.mean.to_vec()?, [10.0, 11.0, 11.0, 10.5]);
        assert_eq!(moments.steps.to_vec()?, [3; 4]);
        assert_eq!(tally.counts.to_vec()?, [1, 1, 2]);
        assert_eq!(tally.total.to_scalar()?, 5.0);

        tally.counts = Tensor::zeros(device, (2,))?;
        let result = update::launch(&mut moments, &mut tally).and_then(|()| tally.counts.to_vec());
        let message = result.expect_err("there is no third bin").to_string();
        assert!(message.contains("`tally.counts`"), "{message}");

        moments.mean = Tensor::zeros(device, (2, 3))?;
        let result = update::launch(&mut moments, &mut tally);
        assert!(matches!(
            result,
            Err(Error::ExtentMismatch { dimension: "S", .. })
        ));
        Ok(())
    });
}

#[test]
fn a_write_to_one_field_leaves_the_others_fit_to_guard_a_barrier() {
    #[derive(Tensors)]
    struct Rounds<'a, N> {
        limit: u32,
        extra: &'a Tensor<u32, (Fixed<1>,)>,
        seen: Tensor<u32, (N,)>,
        total: Tensor<u32, ()>,
    }

    #[device_fn]
    fn raise<N>(seen: &mut Scatter<u32, (N,)>, by: u32) {
        seen[local_id()] += by;
    }

    #[kernel(workgroup = 4)]
    fn repeat<N>(#[tile(4)] _grid: (N,), #[scatter] rounds: &mut Rounds<N>) {
        rounds.seen[local_id()] = local_id();
        for _ in 0..rounds.limit + rounds.extra[0] {
            let sum = workgroup_sum(local_id());
            raise(&mut rounds.seen, sum);
            rounds.total.fetch_add((), local_id());
        }
    }

    on_every_device(|device| {
        let mut rounds = Rounds {
            limit: 2,
            extra: &Tensor::from_slice(device, (Fixed,), &[3])?,
            seen: Tensor::zeros(device, (4,))?,
            total: Tensor::zeros(device, ())?,
        };
        repeat::launch((4,), &mut rounds)?;
        let total = (2 + 3) * (0..4).sum::<u32>();
        assert_eq!(rounds.seen.to_vec()?, Vec::from_iter(total..total + 4));
        assert_eq!(rounds.total.to_scalar()?, total);
        Ok(())
    });
}
