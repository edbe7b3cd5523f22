//! Notes what the source says and the IR doesn't, for the dry run.

use super::{ExtentPlan, Instance, Lowering, Val};
use crate::error::Location;
use crate::ir::{Op, Operation, Shuffle, Total, Value};
use crate::lang::collective;
use crate::lang::signature::{Marker, Signature};
use crate::passes::dry_run::{AxisOutline, Outline, TensorOutline};

/// The author's latest call of a function in `lang::collective`.
#[derive(Clone, Copy)]
pub struct CollectiveCall {
    location: Location,
    /// Only the shuffles have a second argument.
    distance: Option<Value>,
}

impl Lowering {
    pub fn outline(&self, signature: &Signature, plan: &ExtentPlan) -> Outline {
        let params = signature.params.iter().zip(&plan.params);
        let tensors = params.filter_map(|(param, (_, dimensions))| {
            let mut all = self.indexed.iter();
            let indexed = all.find(|indexed| indexed.name == param.name)?;
            let marker = param.extent_spec()?.1;
            let axes = indexed.axes.iter().zip(dimensions).enumerate();
            let axes = axes.map(|(number, (axis, &dimension))| {
                let mut grid = plan.grid.iter().filter(|_| !plan.is_each);
                let is_cut = match marker {
                    Marker::Each => true,
                    Marker::Tile(sizes) => sizes[number].is_some(),
                    _ => false,
                };
                AxisOutline {
                    dimension,
                    name: plan.dimensions[dimension].name,
                    extent: axis.extent,
                    position: is_cut.then_some(axis.position),
                    tile_size: grid.find(|cut| cut.0 == dimension).map(|cut| cut.1),
                }
            });
            Some(TensorOutline {
                name: param.name,
                memory: indexed.memory,
                axes: axes.collect(),
            })
        });
        Outline {
            tensors: tensors.collect(),
        }
    }

    fn is_in_collective(&self) -> bool {
        self.frame.instance.body.function.file == collective::FILE
    }

    pub fn note_call(&mut self, callee: &Instance, args: &[Val]) {
        if callee.body.function.file == collective::FILE && !self.is_in_collective() {
            self.collective_call = Some(CollectiveCall {
                location: self.location(),
                distance: args.get(1).and_then(|val| self.scalar(val).ok()),
            });
        }
    }

    /// `first_new` is the number of the first value that the call of `function` made.
    pub fn note_subgroup_use(
        &mut self,
        function: Operation,
        args: &[Value],
        first_new: usize,
        result: &Val,
    ) {
        use Operation::*;
        let call = self.collective_call.filter(|_| self.is_in_collective());
        let location = call.map_or(self.location(), |call| call.location);
        let program = &mut self.ir.program;
        let found = &mut program.subgroup_use;
        match (function, args, result) {
            (SubgroupShuffle | SubgroupShuffleXor, &[_, lane], _) => {
                let reach = call.and_then(|call| call.distance).unwrap_or(lane);
                let new = (0..).map(Value).zip(&program.values).skip(first_new);
                let results = new.filter(|value| value.1.op == Op::Produced);
                found.shuffles.extend(results.map(|(result, _)| Shuffle {
                    result,
                    reach,
                    location,
                }));
            }
            _ if call.is_some() => return,
            (LaneId | SubgroupId | SubgroupSize | SubgroupCount, ..) => found.is_aware = true,
            (
                SubgroupSum | SubgroupProduct | SubgroupMax | SubgroupMin | SubgroupInclusiveSum
                | SubgroupExclusiveSum,
                _,
                &Val::Item(result),
            ) => found.totals.push(Total {
                result,
                function: function.name(),
                location,
            }),
            (SubgroupBarrier | SubgroupBallot, ..) => {}
            _ => return,
        }
        found.is_any = true;
    }
}
