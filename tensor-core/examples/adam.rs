//! An Adam step: one kernel updates three tensors of any shape, and roles keep them apart.

use tensor_core::prelude::*;

dims!(Out, In);
roles!(Gradient, Mean, Variance);

#[derive(Clone, Copy, DeviceValue)]
struct Adam {
    rate: f32,
    decays: (f32, f32),
    epsilon: f32,
}

/// All four tensors have one element type and one shape, yet swapping two doesn't compile.
#[kernel]
fn adam_step<S>(
    adam: Adam,
    step: i32,
    gradient: &Tensor<f32, S, Gradient>,
    #[each] weight: &mut Tensor<f32, S>,
    #[each] mean: &mut Tensor<f32, S, Mean>,
    #[each] variance: &mut Tensor<f32, S, Variance>,
) {
    let (slope, (first, second)) = (gradient[weight.index()], adam.decays);
    mean.write(blend(mean.read(), slope, first));
    variance.write(blend(variance.read(), slope * slope, second));
    // Both averages started at zero, and are still biased towards it.
    let direction = mean.read() / (1.0 - first.powi(step));
    let spread = (variance.read() / (1.0 - second.powi(step))).sqrt();
    weight.write(weight.read() - adam.rate * direction / (spread + adam.epsilon));
}

#[device_fn]
fn blend(average: f32, latest: f32, decay: f32) -> f32 {
    decay * average + (1.0 - decay) * latest
}

/// The gradient of `(weight - TARGET)^2`.
#[kernel]
fn differentiate<S>(weight: &Tensor<f32, S>, #[each] gradient: &mut Tensor<f32, S, Gradient>) {
    gradient.write(2.0 * (weight[gradient.index()] - TARGET));
}

const TARGET: f32 = 3.0;
const STEPS: i32 = 20;
const ADAM: Adam = Adam {
    rate: 0.1,
    decays: (0.9, 0.999),
    epsilon: 1e-8,
};

fn train<S: Shape>(device: &Device, shape: S, start: &[f32]) -> Result<(), tensor_core::Error> {
    let mut weight = Tensor::from_slice(device, shape, start)?;
    let mut gradient = Tensor::zeros(device, shape)?.with_role(Gradient);
    let mut mean = Tensor::zeros(device, shape)?.with_role(Mean);
    let mut variance = Tensor::zeros(device, shape)?.with_role(Variance);
    for step in 1..=STEPS {
        differentiate::launch(&weight, &mut gradient)?;
        adam_step::launch(ADAM, step, &gradient, &mut weight, &mut mean, &mut variance)?;
    }
    for (found, &start) in weight.to_vec()?.into_iter().zip(start) {
        assert!(
            (f64::from(found) - train_on_host(start.into())).abs() < 1e-4,
            "from {start}, the device reached {found}"
        );
    }
    Ok(())
}

fn train_on_host(mut weight: f64) -> f64 {
    let [rate, first, second, epsilon] =
        [ADAM.rate, ADAM.decays.0, ADAM.decays.1, ADAM.epsilon].map(f64::from);
    let (mut mean, mut variance) = (0.0, 0.0);
    for step in 1..=STEPS {
        let slope = 2.0 * (weight - f64::from(TARGET));
        mean = first * mean + (1.0 - first) * slope;
        variance = second * variance + (1.0 - second) * slope * slope;
        weight -= rate * mean
            / (1.0 - first.powi(step))
            / ((variance / (1.0 - second.powi(step))).sqrt() + epsilon);
    }
    weight
}

fn main() -> Result<(), tensor_core::Error> {
    env_logger::init_from_env(env_logger::Env::new().default_filter_or("tensor_core=warn"));
    let device = Device::auto()?;
    let start: Vec<f32> = (0..60).map(|i| (i as f32).sin()).collect();
    train(&device, (), &start[..1])?;
    train(&device, (Out(6), In(10)), &start)?;
    train(&device, (Out(5), In(3), 2, 2), &start)?;
    println!("took {STEPS} steps for a scalar, a matrix and a filter on {device}");
    Ok(())
}
