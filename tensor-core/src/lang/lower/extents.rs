//! The extents of a kernel's dimensions: those that the host passes, and those read from tensors.

use super::parameters::Declared;
use super::tensors::PastEdge;
use super::{Argument, ExtentPlan, Flow, LARGEST_EXTENT, Lowering, Val};
use crate::ir::{BinaryOp, SiteKind, Type, Value};
use crate::lang::signature::ParamKind;

#[derive(Clone, Copy)]
pub struct Extent {
    /// What the kernel sees.
    pub value: Value,
    /// What the tensors' shapes say, which their strides follow from. `value` is no more.
    pub capacity: Value,
    /// What `value` is a multiple of.
    pub multiple: u32,
    /// The size of a block's axis that holds all of it, if a marker asks for one.
    pub whole_size: Option<u32>,
}

impl Extent {
    /// Whether it is read from a tensor.
    pub fn is_read(&self) -> bool {
        self.value != self.capacity
    }
}

impl Lowering {
    /// The extent of each dimension, as the host knows it.
    pub fn extents(&mut self, plan: &ExtentPlan) -> Vec<Extent> {
        let extents = plan.dimensions.iter().map(|dimension| {
            let multiple = dimension.multiple;
            let value = if let Some(fixed) = dimension.fixed {
                self.ir.u32(fixed as u32)
            } else {
                let name = dimension.name.map_or_else(
                    || format!("{}_extent", dimension.first.argument),
                    str::to_owned,
                );
                let word = self.word(dimension.first.word, name, Type::U32, LARGEST_EXTENT);
                // The round trip tells range analysis that the extent is a multiple.
                let count = self.ir.with_constant(BinaryOp::Div, word, multiple);
                self.ir.with_constant(BinaryOp::Mul, count, multiple)
            };
            Extent {
                value,
                capacity: value,
                multiple,
                whole_size: dimension
                    .whole_size
                    .map(|size| dimension.fixed.map_or(size, |fixed| fixed.max(1) as u32)),
            }
        });
        extents.collect()
    }

    /// Cuts each dimension under `#[extent(..)]` to what its tensor holds. Gives, for each parameter,
    /// its value if it is such a tensor.
    pub fn read_extents(
        &mut self,
        params: &[Declared<'_>],
        plan: &ExtentPlan,
        extents: &mut [Extent],
    ) -> Flow<Vec<Option<Val>>> {
        let mut counts = vec![None; params.len()];
        for (declared, val) in params.iter().zip(&mut counts) {
            let count = declared.param.name;
            let ParamKind::Tensor(spec) = declared.param.kind else {
                continue;
            };
            let Some(name) = spec.extent_of else {
                continue;
            };
            let mut dimensions = plan.dimensions.iter().zip(&mut *extents);
            let Some((dimension, extent)) = dimensions.find(|pair| pair.0.name == Some(name))
            else {
                return self.fail(
                    format!("`{count}` holds the extent of `{name}`, which no tensor or shape has"),
                    "name a dimension of another argument, which says how large it can be",
                );
            };
            *val = Some(self.parameter(declared, &[], &[]));
            let slot = self.tensor_item(self.indexed.len() - 1, &Val::UNIT, PastEdge::Nothing)?;
            let found = self.read_slot(&slot)?;
            let found = self.scalar(&found)?;
            let fits = self.ir.binary(BinaryOp::Le, found, extent.capacity);
            let site = self.site(SiteKind::Extent {
                count,
                dimension: name,
                argument: dimension.first.argument,
            });
            self.ir.check(fits, found, extent.capacity, site);
            extent.value = self.ir.binary(BinaryOp::Min, found, extent.capacity);
            extent.multiple = 1;
        }
        Ok(counts)
    }

    /// Sets what the names of dimensions stand for. One that only absent tensors have is 0, unless
    /// it is fixed.
    pub fn name_dimensions(
        &mut self,
        params: &[Declared<'_>],
        plan: &ExtentPlan,
        extents: &[Extent],
        choose: fn(&Extent) -> Value,
    ) {
        let known = plan.dimensions.iter().zip(extents);
        let known = known.filter_map(|(dimension, extent)| Some((dimension.name?, choose(extent))));
        self.dimensions = known.collect();
        for declared in params {
            if let (Argument::Absent(fixed), Some((shape, _))) =
                (declared.argument, declared.param.extent_spec())
            {
                for (axis, fixed) in fixed.iter().enumerate() {
                    let extent = self.ir.u32(fixed.unwrap_or(0) as u32);
                    let name = shape.dim(axis).name;
                    self.dimensions.extend(name.map(|name| (name, extent)));
                }
            }
        }
    }
}
