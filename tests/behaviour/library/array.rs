//! Arrays on the host, and device views of them in every kind of layout.

use tensor_core::Result;
use tensor_core::prelude::*;
use tests::Random;

pub type Index = [usize; 3];
pub type Shape3 = (usize, usize, usize);

/// Ragged, aligned, size-1 and empty shapes, and some that fill several workgroups.
pub const SHAPES: [Index; 9] = [
    [3, 5, 7],
    [2, 3, 8],
    [5, 2, 6],
    [1, 1, 1],
    [4, 1, 4],
    [1, 9, 1],
    [0, 3, 4],
    [2, 3, 0],
    [3, 17, 36],
];

/// How a view lies in the tensor behind it.
#[derive(Clone, Copy, Debug)]
pub enum Arrangement {
    Whole,
    /// With this margin round every axis.
    Sliced(usize),
    /// With its axes stored in reverse.
    Transposed,
}

pub const ARRANGEMENTS: [Arrangement; 4] = [
    Arrangement::Whole,
    Arrangement::Sliced(1),
    Arrangement::Sliced(4),
    Arrangement::Transposed,
];

/// Every index within `extents`, in row-major order.
pub fn indices<const RANK: usize>(extents: [usize; RANK]) -> impl Iterator<Item = [usize; RANK]> {
    (0..extents.iter().product()).map(move |mut flat: usize| {
        let mut index = extents;
        for place in index.iter_mut().rev() {
            (*place, flat) = (flat % *place, flat / *place);
        }
        index
    })
}

pub fn flat<const RANK: usize>(extents: [usize; RANK], index: [usize; RANK]) -> usize {
    extents
        .iter()
        .zip(index)
        .fold(0, |flat, (extent, place)| flat * extent + place)
}

pub fn with(mut index: Index, axis: usize, place: usize) -> Index {
    index[axis] = place;
    index
}

#[derive(Clone)]
pub struct Array<E> {
    pub extents: Index,
    pub data: Vec<E>,
}

impl Array<f32> {
    pub fn random(random: &mut Random, extents: Index) -> Self {
        Self {
            extents,
            data: random.floats(extents.iter().product()),
        }
    }
}

impl Array<i32> {
    /// No two elements are equal.
    pub fn counting(extents: Index) -> Self {
        Self {
            extents,
            data: (1..).take(extents.iter().product()).collect(),
        }
    }
}

impl<E: Element> Array<E> {
    pub fn map<New>(&self, function: impl FnMut(E) -> New) -> Array<New> {
        Array {
            extents: self.extents,
            data: self.data.iter().copied().map(function).collect(),
        }
    }

    /// An axis of extent 1 repeats.
    pub fn at(&self, index: Index) -> E {
        self.data[flat(
            self.extents,
            [0, 1, 2].map(|axis| {
                if self.extents[axis] == 1 {
                    0
                } else {
                    index[axis]
                }
            }),
        )]
    }

    pub fn upload(&self, device: &Device, arrangement: Arrangement) -> Result<Uploaded<E>> {
        println!("{:?}, {arrangement:?}", self.extents);
        let [a, b, c] = self.extents;
        let tensor = match arrangement {
            Arrangement::Whole => Tensor::from_slice(device, (a, b, c), &self.data),
            Arrangement::Transposed => {
                Tensor::from_fn(device, (c, b, a), |(k, j, i)| self.at([i, j, k]))
            }
            // The margins repeat the data, so that an op that strays into them goes wrong.
            Arrangement::Sliced(margin) => Tensor::from_fn(
                device,
                self.extents.map(|extent| extent + 2 * margin).into(),
                |index: Shape3| {
                    let wrapped = |axis: usize, place: usize| {
                        (place + margin * self.extents[axis] - margin) % self.extents[axis]
                    };
                    if self.data.is_empty() {
                        E::default()
                    } else {
                        self.at([
                            wrapped(0, index.0),
                            wrapped(1, index.1),
                            wrapped(2, index.2),
                        ])
                    }
                },
            ),
        }?;
        Ok(Uploaded {
            tensor,
            arrangement,
            extents: self.extents,
        })
    }
}

pub struct Uploaded<E> {
    pub tensor: Tensor<E, Shape3>,
    arrangement: Arrangement,
    extents: Index,
}

impl<E: Element> Uploaded<E> {
    pub fn view(&mut self) -> ViewMut<'_, E, Shape3> {
        let (whole, [a, b, c]) = (self.tensor.view_mut(), self.extents);
        let start = match self.arrangement {
            Arrangement::Transposed => return whole.permute::<2, 1, 0>(),
            Arrangement::Whole => 0,
            Arrangement::Sliced(margin) => margin,
        };
        let slice = || {
            whole
                .slice::<0>(start..start + a)?
                .slice::<1>(start..start + b)?
                .slice::<2>(start..start + c)
        };
        slice().unwrap().permute::<0, 1, 2>()
    }
}

/// Compares element by element, relative to `1 + |expected|`. NaN and infinities must match exactly.
#[track_caller]
pub fn assert_near<F: Float>(found: &[F], expected: impl IntoIterator<Item = f64>, tolerance: f64) {
    let expected: Vec<f64> = expected.into_iter().collect();
    assert_eq!(found.len(), expected.len());
    for (place, (found, &expected)) in found
        .iter()
        .map(|found| f64::from(found.to_f32()))
        .zip(&expected)
        .enumerate()
    {
        let is_near =
            expected.is_finite() && (found - expected).abs() <= tolerance * (1.0 + expected.abs());
        assert!(
            is_near || found == expected || found.is_nan() && expected.is_nan(),
            "element {place} is {found}, not {expected}"
        );
    }
}
