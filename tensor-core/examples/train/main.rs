//! Trains a small convolutional network to tell which way a noisy picture's stripes run.
//!
//! The library has the convolutions and their gradients. The loss, the ReLU's gradient and the
//! optimiser are kernels of our own.

mod data;

use data::{BATCH, Random};
use tensor_core::Result;
use tensor_core::ops::{Activation, Conv, ConvFilterGradient, ConvInputGradient, Gradient};
use tensor_core::prelude::*;

dims!(Batch, Grey = 1, Edges = 8, Textures = 16, Classes = 4);
roles!(Velocity);

type Images<Channels, R = Plain> = Tensor<f32, (Batch, Channels, usize, usize), R>;
type Filter<Out, In, R = Plain> = Tensor<f32, (Out, In, usize, usize), R>;

const STEPS: usize = 100;
const RATE: f32 = 0.03;
const MOMENTUM: f32 = 0.9;

/// Gradient descent with momentum. Roles keep its three tensors apart.
#[kernel]
fn descend<S>(
    gradient: &Tensor<f32, S, Gradient>,
    #[each] velocity: &mut Tensor<f32, S, Velocity>,
    #[each] weight: &mut Tensor<f32, S>,
) {
    velocity.write(MOMENTUM * velocity.read() + gradient[weight.index()]);
    weight.write(weight.read() - RATE * velocity.read());
}

/// Takes a gradient back through a ReLU, which passes it only where its output is positive.
#[kernel]
fn through_relu<S>(output: &Tensor<f32, S>, #[each] gradient: &mut Tensor<f32, S, Gradient>) {
    let is_active = output[gradient.index()] > 0.0;
    gradient.write(select(is_active, gradient.read(), 0.0));
}

/// Each picture's cross-entropy, and the gradient of their mean by the logits.
#[kernel]
fn cross_entropy<B, C>(
    shares: &Tensor<f32, (B, C)>,
    labels: &Tensor<u32, (B,)>,
    #[each] losses: &mut Tensor<f32, (B,)>,
    #[scatter] gradient: &mut Tensor<f32, (B, C), Gradient>,
) {
    let (image,) = losses.index();
    let label = labels[image];
    losses.write(-shares[(image, label)].ln());
    for class in shares.axis::<1>() {
        let wanted = select(class as u32 == label, 1.0, 0.0);
        gradient[(image, class)] = (shares[(image, class)] - wanted) / B as f32;
    }
}

/// A convolution without a bias, and its optimiser's state.
struct Layer<Out, In> {
    filter: Filter<Out, In>,
    velocity: Filter<Out, In, Velocity>,
    stride: [usize; 2],
    padding: [usize; 2],
}

impl<Out: FixedDim, In: FixedDim> Layer<Out, In> {
    fn new(
        device: &Device,
        random: &mut Random,
        shape: (Out, In, usize, usize),
        [stride, padding]: [usize; 2],
    ) -> Result<Self> {
        let scale = (3.0 / (In::EXTENT * shape.2 * shape.3) as f32).sqrt();
        Ok(Self {
            filter: Tensor::from_fn(device, shape, |_| scale * random.signed())?,
            velocity: Tensor::zeros(device, shape)?.with_role(Velocity),
            stride: [stride; 2],
            padding: [padding; 2],
        })
    }

    fn forward(&self, x: &Images<In>, activation: Activation) -> Result<Images<Out>> {
        let conv = Conv::new(x, &self.filter).activation(activation);
        conv.stride(self.stride).padding(self.padding).run()
    }

    /// Takes the gradient by this layer's result back to before the ReLU that gave `x`.
    fn backward(&self, x: &Images<In>, dy: &Images<Out, Gradient>) -> Result<Images<In, Gradient>> {
        let by_input = ConvInputGradient::new(x.shape(), &self.filter, dy);
        let mut dx = by_input.stride(self.stride).padding(self.padding).run()?;
        through_relu::launch(x, &mut dx)?;
        Ok(dx)
    }

    fn learn(&mut self, x: &Images<In>, dy: &Images<Out, Gradient>) -> Result<()> {
        let by_filter = ConvFilterGradient::new(x, self.filter.shape(), dy);
        let gradient = by_filter.stride(self.stride).padding(self.padding).run()?;
        descend::launch(&gradient, &mut self.velocity, &mut self.filter)
    }
}

fn main() -> Result<()> {
    env_logger::init_from_env(env_logger::Env::new().default_filter_or("tensor_core=warn"));
    let device = &Device::auto()?;
    println!("training on {device}");
    let random = &mut Random(1);
    // The pictures shrink from 8 x 8 to 4 x 4, and the last filter covers all of that.
    let mut first = Layer::new(device, random, (Edges, Grey, 3, 3), [1, 1])?;
    let mut second = Layer::new(device, random, (Textures, Edges, 3, 3), [2, 1])?;
    let mut last = Layer::new(device, random, (Classes, Textures, 4, 4), [1, 0])?;

    let mut history = Vec::new();
    for step in 1..=STEPS {
        let (pictures, labels) = random.batch(device)?;
        let edges = first.forward(&pictures, Activation::Relu)?;
        let textures = second.forward(&edges, Activation::Relu)?;
        let logits = last.forward(&textures, Activation::Identity)?;
        let shares = ops::softmax(&logits, Axis::<1>)?.reshape((Batch(BATCH), Classes))?;

        let mut losses = Tensor::zeros(device, labels.shape())?;
        let mut by_logits = Tensor::zeros(device, shares.shape())?.with_role(Gradient);
        cross_entropy::launch(&shares, &labels, &mut losses, &mut by_logits)?;
        let by_logits = by_logits.reshape(logits.shape())?;
        let by_textures = last.backward(&textures, &by_logits)?;
        let by_edges = second.backward(&edges, &by_textures)?;

        last.learn(&textures, &by_logits)?;
        second.learn(&edges, &by_textures)?;
        first.learn(&pictures, &by_edges)?;

        let loss = losses.to_vec()?.iter().sum::<f32>() / BATCH as f32;
        if step == 1 || step % 10 == 0 {
            let bar = "#".repeat((30.0 * loss) as usize);
            println!("step {step:3}  loss {loss:.6}  {bar}");
        }
        history.push(loss);
    }
    // No picture is seen twice, so this is also the loss on new ones. Guessing gives ln 4 = 1.39.
    let settled = history[STEPS - 10..].iter().sum::<f32>() / 10.0;
    assert!(settled < 0.1, "the loss only fell to {settled}");
    println!("the loss fell from {:.3} to {settled:.3}", history[0]);
    Ok(())
}
