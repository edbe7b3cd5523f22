//! The fewest axes that visit several views' elements in step.
//!
//! Ops erase their operands' shapes to these, so that one shader serves many shapes and an
//! invocation divides as little as it can.

use crate::error::{Error, Result};
use crate::lang::lower::LARGEST_EXTENT;
use crate::shape::{MAX_RANK, Plain, Shape};
use crate::tensor::View;

/// The shape that covers any walk.
pub type AllAxes = (usize, usize, usize, usize, usize, usize);

/// Extents, and the strides of `N` views along them. The first `MAX_RANK - rank` axes are padding.
#[derive(Clone, Copy)]
pub struct Walk<const N: usize> {
    pub rank: usize,
    pub extents: [usize; MAX_RANK],
    pub strides: [[usize; MAX_RANK]; N],
}

impl<const N: usize> Walk<N> {
    const POINT: Self = {
        let mut unit_last = [0; MAX_RANK];
        unit_last[MAX_RANK - 1] = 1;
        Self {
            rank: 0,
            extents: [1; MAX_RANK],
            strides: [unit_last; N],
        }
    };

    /// Keeps every axis.
    #[inline]
    pub fn padded(extents: &[usize], strides: [&[usize]; N]) -> Self {
        let mut walk = Self::POINT;
        (0..extents.len())
            .rev()
            .for_each(|axis| walk.prepend(extents[axis], strides.map(|strides| strides[axis])));
        walk
    }

    /// Drops the axes of extent 1, and joins those that follow each other in every view.
    #[inline]
    pub fn merged(extents: &[usize], strides: [&[usize]; N]) -> Self {
        let mut walk = Self::POINT;
        if extents.contains(&0) {
            walk.prepend(0, [1; N]);
            return walk;
        }
        for (axis, &extent) in extents.iter().enumerate().rev().filter(|axis| *axis.1 != 1) {
            let strides = strides.map(|strides| strides[axis]);
            if !walk.join(extent, strides) {
                walk.prepend(extent, strides);
            }
        }
        walk
    }

    /// Adds an outermost axis.
    #[inline]
    pub fn prepend(&mut self, extent: usize, strides: [usize; N]) {
        self.rank += 1;
        let place = MAX_RANK - self.rank;
        self.extents[place] = extent;
        self.strides
            .iter_mut()
            .zip(strides)
            .for_each(|(own, stride)| own[place] = stride);
    }

    /// Lengthens the outermost axis to cover another, if that one follows it in every view.
    #[inline]
    pub fn join(&mut self, extent: usize, strides: [usize; N]) -> bool {
        let place = MAX_RANK - self.rank;
        let Some(inner) = self.extents.get_mut(place) else {
            return false;
        };
        let follows = self
            .strides
            .iter()
            .zip(strides)
            .all(|(own, stride)| own[place] * *inner == stride);
        let joins = follows && extent * *inner <= LARGEST_EXTENT as usize;
        if joins {
            *inner *= extent;
        }
        joins
    }

    /// For a walk of a contiguous copy, which has more than `rank` axes only if one grew too long.
    pub fn within(self, rank: usize, op: &'static str) -> Result<Self> {
        if self.rank <= rank {
            return Ok(self);
        }
        let (subject, needed) = (
            format!("`{op}`"),
            self.extents.iter().product::<usize>() as u64,
        );
        Err(Error::OverLimit {
            subject,
            limit: "elements along one axis",
            needed,
            allowed: LARGEST_EXTENT.into(),
        })
    }

    /// The extent of the innermost axis.
    #[inline]
    pub fn row(&self) -> usize {
        self.extents[MAX_RANK - 1]
    }

    /// The first view's stride along the innermost axis.
    #[inline]
    pub fn step(&self) -> usize {
        self.strides[0][MAX_RANK - 1]
    }

    /// View number `operand` along the last axes of this walk, as many as `New` has. The caller
    /// sees to it that they cover the walk, and that the strides suit the layout `M`.
    #[inline]
    pub fn view<'a, New: Shape, M, E, S: Shape, R, L>(
        &self,
        operand: usize,
        view: View<'a, E, S, R, L>,
    ) -> View<'a, E, New, Plain, M> {
        let axes = MAX_RANK - New::RANK..;
        debug_assert!(self.rank <= New::RANK);
        let shape = New::from_extents(&self.extents[axes.clone()])
            .expect("only padding is given a fixed extent");
        let mut strides = shape.extents();
        strides.copy_from_slice(&self.strides[operand][axes]);
        view.relaid(shape, view.offset, strides)
    }
}
