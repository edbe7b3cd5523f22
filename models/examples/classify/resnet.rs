//! ResNet-18. Each stage's channels are a dimension of their own, so stages can't be miswired.

use tensor_core::Result;
use tensor_core::io::{Load, Loader};
use tensor_core::ops::{Activation::Relu, Conv, Pool};
use tensor_core::prelude::*;

dims!(pub Batch, pub Colours = 3, pub Classes, C64 = 64, C128 = 128, C256 = 256, C512 = 512);

const EPSILON: f32 = 1e-5;

/// Feature maps: batch, channels, rows and columns.
pub type Maps<C> = Tensor<f32, (Batch, C, usize, usize)>;
type Filter<Out, In, const SIZE: usize> = Tensor<f32, (Out, In, Fixed<SIZE>, Fixed<SIZE>)>;

#[derive(Load)]
pub struct ResNet {
    #[load(name = "conv1.weight")]
    stem: Filter<C64, Colours, 7>,
    bn1: BatchNorm<C64>,
    layer1: [Block<C64, C64>; 2],
    layer2: Stage<C64, C128>,
    layer3: Stage<C128, C256>,
    layer4: Stage<C256, C512>,
    #[load(name = "fc.weight")]
    head: Tensor<f32, (Classes, C512)>,
    #[load(name = "fc.bias")]
    head_bias: Tensor<f32, (Classes,)>,
}

/// Two blocks, of which the first halves the maps' size and changes their channels.
#[derive(Load)]
struct Stage<In, Out> {
    #[load(name = "0")]
    first: Block<In, Out>,
    #[load(name = "0.downsample.0.weight")]
    shortcut: Filter<Out, In, 1>,
    #[load(name = "0.downsample.1")]
    shortcut_norm: BatchNorm<Out>,
    #[load(name = "1")]
    second: Block<Out, Out>,
}

#[derive(Load)]
struct Block<In, Out> {
    #[load(name = "conv1.weight")]
    conv1: Filter<Out, In, 3>,
    bn1: BatchNorm<Out>,
    #[load(name = "conv2.weight")]
    conv2: Filter<Out, Out, 3>,
    bn2: BatchNorm<Out>,
}

#[derive(Load)]
struct BatchNorm<C> {
    weight: Tensor<f32, (C,)>,
    bias: Tensor<f32, (C,)>,
    running_mean: Tensor<f32, (C,)>,
    running_var: Tensor<f32, (C,)>,
}

impl ResNet {
    /// Loads the weights, and folds each batch norm into the convolution before it.
    pub fn load(loader: Loader<'_>) -> Result<Self> {
        let mut net: Self = loader.load()?;
        net.bn1.fold_into(&mut net.stem)?;
        net.layer1.iter_mut().try_for_each(Block::fold)?;
        net.layer2.fold()?;
        net.layer3.fold()?;
        net.layer4.fold()?;
        Ok(net)
    }

    pub fn forward(&self, pictures: &Maps<Colours>) -> Result<Tensor<f32, (Batch, Classes)>> {
        let stem = Conv::new(pictures, &self.stem)
            .stride([2, 2])
            .padding([3, 3]);
        let x = stem.bias(&self.bn1.bias).activation(Relu).run()?;
        let mut x = Pool::max(&x, [3, 3]).stride([2, 2]).padding([1, 1]).run()?;
        for block in &self.layer1 {
            x = block.forward(&x, 1, &x)?;
        }
        let x = self.layer2.forward(&x)?;
        let x = self.layer3.forward(&x)?;
        let x = self.layer4.forward(&x)?;
        let features = ops::mean(&ops::mean(&x, Axis::<-1>)?, Axis::<-1>)?;
        ops::linear(&features, &self.head, &self.head_bias)
    }
}

impl<In: Dim, Out: Dim> Stage<In, Out> {
    fn forward(&self, x: &Maps<In>) -> Result<Maps<Out>> {
        let shortcut = Conv::new(x, &self.shortcut)
            .stride([2, 2])
            .bias(&self.shortcut_norm.bias)
            .run()?;
        let x = self.first.forward(x, 2, &shortcut)?;
        self.second.forward(&x, 1, &x)
    }

    fn fold(&mut self) -> Result<()> {
        self.shortcut_norm.fold_into(&mut self.shortcut)?;
        self.first.fold()?;
        self.second.fold()
    }
}

impl<In: Dim, Out: Dim> Block<In, Out> {
    fn forward(&self, x: &Maps<In>, stride: usize, shortcut: &Maps<Out>) -> Result<Maps<Out>> {
        let x = Conv::new(x, &self.conv1)
            .stride([stride; 2])
            .padding([1, 1])
            .bias(&self.bn1.bias)
            .activation(Relu)
            .run()?;
        Conv::new(&x, &self.conv2)
            .padding([1, 1])
            .bias(&self.bn2.bias)
            .add(shortcut)
            .activation(Relu)
            .run()
    }

    fn fold(&mut self) -> Result<()> {
        self.bn1.fold_into(&mut self.conv1)?;
        self.bn2.fold_into(&mut self.conv2)
    }
}

impl<C: Dim> BatchNorm<C> {
    /// A trained batch norm scales and shifts each channel. The scale goes into the filter, and
    /// `bias` becomes the shift.
    fn fold_into<In: Dim, const SIZE: usize>(
        &mut self,
        filter: &mut Filter<C, In, SIZE>,
    ) -> Result<()> {
        let mut scale = Tensor::zeros(filter.device(), self.bias.shape())?;
        scale_and_shift::launch(
            &self.weight,
            &self.running_mean,
            &self.running_var,
            &mut scale,
            &mut self.bias,
        )?;
        scale_filter::launch(&scale, filter)
    }
}

#[kernel]
fn scale_and_shift<C>(
    gain: &Tensor<f32, (C,)>,
    mean: &Tensor<f32, (C,)>,
    variance: &Tensor<f32, (C,)>,
    #[each] scale: &mut Tensor<f32, (C,)>,
    #[each] bias: &mut Tensor<f32, (C,)>,
) {
    let (c,) = scale.index();
    let factor = gain[c] / (variance[c] + EPSILON).sqrt();
    scale.write(factor);
    bias.write(bias.read() - mean[c] * factor);
}

#[kernel]
fn scale_filter<Out, In, Size>(
    scale: &Tensor<f32, (Out,)>,
    #[each] filter: &mut Tensor<f32, (Out, In, Size, Size)>,
) {
    let (out, _, _, _) = filter.index();
    filter.write(filter.read() * scale[out]);
}
