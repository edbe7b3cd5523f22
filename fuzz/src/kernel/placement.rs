//! Where a view lies in the larger tensor that holds it.

use tensor_core::{Result, Tensor, ViewMut};
use tests::Random;

use super::Feature;
use super::programs::Parameter;

#[derive(Clone, Copy, Debug)]
pub struct Placement {
    /// The rows and columns of the parent that come before the view, and after it.
    before: [usize; 2],
    after: [usize; 2],
    /// The distance between the parent's columns.
    step: usize,
    is_transposed: bool,
}

impl Placement {
    /// Margins are multiples of `alignment`, which the parameter's line size must divide.
    pub fn random(random: &mut Random, parameter: Parameter, alignment: usize) -> Self {
        let mut placement = Self {
            before: [random.below(3), random.below(3) * alignment],
            after: [1 + random.below(2), (1 + random.below(2)) * alignment],
            step: 1,
            is_transposed: false,
        };
        match random.below(8) {
            // A whole tensor has shorter paths of its own through the compiler.
            0 => [placement.before, placement.after] = [[0; 2]; 2],
            1 | 2 if parameter.line.is_none() => placement.is_transposed = true,
            3 if parameter.line.is_none() => placement.step = 2 + random.below(2),
            _ => {}
        }
        placement
    }

    pub fn feature(self) -> Option<Feature> {
        match self {
            Self {
                is_transposed: true,
                ..
            } => Some(Feature::Transposed),
            Self { step: 2.., .. } => Some(Feature::Stepped),
            Self { before: [0, 0], .. } => None,
            _ => Some(Feature::Window),
        }
    }

    /// A pair of the view's, in the parent's order of axes.
    fn stored(self, [row, column]: [usize; 2]) -> [usize; 2] {
        if self.is_transposed {
            [column, row]
        } else {
            [row, column]
        }
    }

    fn parent_extents(self, extents: [usize; 2]) -> [usize; 2] {
        [0, 1].map(|axis| self.before[axis] + self.stored(extents)[axis] + self.after[axis])
    }

    pub fn parent_len(self, extents: [usize; 2]) -> usize {
        self.parent_extents(extents).iter().product::<usize>() * self.step
    }

    /// Where the view's elements are in the parent, in the view's row-major order.
    pub fn places(self, extents: [usize; 2]) -> impl Iterator<Item = usize> {
        let [_, width] = self.parent_extents(extents);
        (0..extents[0] * extents[1]).map(move |number| {
            let [row, column] = self.stored([number / extents[1], number % extents[1]]);
            ((self.before[0] + row) * width + self.before[1] + column) * self.step + self.step - 1
        })
    }

    /// The same elements as [`places`](Self::places), by the library's own methods.
    pub fn view<E>(
        self,
        parent: &mut Tensor<E, (usize,)>,
        extents: [usize; 2],
    ) -> Result<ViewMut<'_, E, (usize, usize)>> {
        let [height, width] = self.parent_extents(extents);
        let [rows, columns] = self.stored(extents);
        let [top, left] = self.before;
        let view = parent
            .slice_mut::<0>(..)?
            .reshape((height, width, self.step))?
            .at::<2>(-1)?
            .slice::<0>(top..top + rows)?
            .slice::<1>(left..left + columns)?;
        Ok(if self.is_transposed {
            view.transpose::<0, 1>()
        } else {
            view
        })
    }
}
