//! An array of rank 4 on the host, which a device can hold in two orders.

use tensor_core::Result;
use tensor_core::prelude::*;
use tests::Random;

pub type Shape4 = (usize, usize, usize, usize);

#[derive(Clone)]
pub struct Array<E> {
    pub extents: [usize; 4],
    pub data: Vec<E>,
}

#[derive(Clone, Copy, Debug)]
pub enum Order {
    RowMajor,
    /// Axis 1 has stride 1.
    ChannelsLast,
}

pub const ORDERS: [Order; 2] = [Order::RowMajor, Order::ChannelsLast];

pub struct Uploaded<E>(Tensor<E, Shape4>, Order);

impl<E: Element> Uploaded<E> {
    pub fn view(&self) -> View<'_, E, Shape4> {
        match self.1 {
            Order::RowMajor => self.0.view().strided(),
            Order::ChannelsLast => self.0.permute::<0, 3, 1, 2>(),
        }
    }
}

impl<E: Element> Array<E> {
    /// Each element is what `make` gives for a number in `-1.0..1.0`.
    pub fn random(seed: u64, extents: [usize; 4], make: impl FnMut(f32) -> E) -> Self {
        let floats = Random::new(seed).floats(extents.iter().product());
        let data = floats.into_iter().map(make).collect();
        Self { extents, data }
    }

    /// The index of the element at a row-major place.
    pub fn index(&self, place: usize) -> [usize; 4] {
        let [_, b, c, d] = self.extents;
        [
            place / (b * c * d),
            place / (c * d) % b,
            place / d % c,
            place % d,
        ]
    }

    pub fn upload(&self, device: &Device, order: Order) -> Result<Uploaded<E>> {
        let [a, b, c, d] = self.extents;
        let tensor = match order {
            Order::RowMajor => Tensor::from_slice(device, (a, b, c, d), &self.data)?,
            Order::ChannelsLast => Tensor::from_fn(device, (a, c, d, b), |(i, k, l, j)| {
                self.data[((i * b + j) * c + k) * d + l]
            })?,
        };
        Ok(Uploaded(tensor, order))
    }

    /// The elements behind each result of a reduction along `axes`.
    pub fn groups(&self, axes: &[usize]) -> Vec<Vec<E>> {
        let kept = || (0..4).filter(|axis| !axes.contains(axis));
        let mut groups = vec![Vec::new(); kept().map(|axis| self.extents[axis]).product()];
        for (place, &element) in self.data.iter().enumerate() {
            let index = self.index(place);
            groups[kept().fold(0, |group, axis| group * self.extents[axis] + index[axis])]
                .push(element);
        }
        groups
    }
}

/// The mean, and the sum of the squared distances from it.
pub fn moments(values: &[f32]) -> (f64, f64) {
    let wide = || values.iter().map(|&x| f64::from(x));
    let mean = wide().sum::<f64>() / values.len() as f64;
    (mean, wide().map(|x| (x - mean).powi(2)).sum())
}

pub fn vector<E: Element>(device: &Device, data: &[E]) -> Result<Tensor<E, (usize,)>> {
    Tensor::from_slice(device, (data.len(),), data)
}

/// The text of the error that `result` must be.
#[track_caller]
pub fn refusal<T>(result: Result<T>) -> String {
    result.err().expect("it is refused").to_string()
}
