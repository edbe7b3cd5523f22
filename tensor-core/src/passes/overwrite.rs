//! Finds the outputs that a launch is sure to replace. They need no zeros first, and whatever
//! poisoned them before is gone.
//!
//! It reads a fresh program, whose indices are still per axis. A `false` is always safe.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{
    Address, Axes, BinaryOp, Block, BlockOp, Builtin, Label, Memory, Op, Parts, Program, Space,
    Stmt, TileAxis, Value, View, any, eval,
};

/// How many stores are tried, over all invocations.
const MOST_TRIES: usize = 1 << 16;
/// An index that takes more steps than this is not worth following.
const MOST_STEPS: usize = 64;

/// For each tensor, whether `body`, which is what an invocation with work runs, writes all of it
/// and reads none of it.
pub fn overwritten(program: &Program, body: &Block) -> Vec<bool> {
    let proves = |memory: Memory| {
        let is_read = any(body, &|stmt| match stmt {
            Stmt::Load { access, .. } => access.memory == memory,
            Stmt::Blockwise(blockwise) => {
                matches!(&blockwise.op, BlockOp::Load { region, .. } if region.memory == memory)
            }
            _ => false,
        });
        // One store then writes all that its invocation or its workgroup owns.
        let is_stored_whole =
            |space| space == Space::Each || space == Space::Tile && program.is_blockwise;
        match program[memory].space {
            space if !is_read && is_stored_whole(space) => {
                written_after(body, memory, false, &mut FxHashMap::default())
            }
            Space::Tile if !is_read => covers_tile(program, body, memory).unwrap_or(false),
            _ => false,
        }
    };
    (0..program.tensor_count() as u32)
        .map(Memory)
        .map(proves)
        .collect()
}

/// Whether the stores outside any branch or loop fill the tile, at places that follow from
/// `local_id()` alone. It tries every invocation.
fn covers_tile(program: &Program, body: &Block, memory: Memory) -> Option<bool> {
    let view = body.iter().find_map(|stmt| match stmt {
        Stmt::View(view) if view.memory == memory => Some(view),
        _ => None,
    })?;
    let tile = tile_of(view)?;
    let mut stores = body
        .iter()
        .filter_map(|stmt| match stmt {
            Stmt::Store { access, .. } if access.memory == memory => match &access.address {
                Address::Axes(axes) if axes.lane.is_none() => Some(axes),
                _ => None,
            },
            _ => None,
        })
        .peekable();
    let run = stores.peek()?.run;
    let counts = Vec::from_iter(
        tile.iter()
            .enumerate()
            .map(|(axis, tile)| tile.size / run.step(axis)),
    );
    let mut covered = FxHashSet::default();
    for axes in stores
        .filter(|axes| axes.run == run)
        .take(MOST_TRIES / program.workgroup_size as usize)
    {
        let places =
            (0..program.workgroup_size).filter_map(|id| place_in_tile(program, axes, &tile, id));
        covered.extend(places.filter(|place| {
            place
                .iter()
                .zip(&counts)
                .all(|(index, count)| index < count)
        }));
    }
    Some(
        covered.len() as u64
            == counts
                .iter()
                .fold(1u64, |size, &count| size.saturating_mul(count.into())),
    )
}

/// The tile, if it has a size along every axis.
fn tile_of(view: &View) -> Option<Vec<TileAxis>> {
    view.axes.iter().map(|axis| axis.tile).collect()
}

/// Where one invocation's access lies, from the tile's origin.
fn place_in_tile(program: &Program, axes: &Axes, tile: &[TileAxis], id: u32) -> Option<Parts<u32>> {
    let mut known = FxHashMap::default();
    let places = axes
        .indices
        .iter()
        .zip(tile)
        .enumerate()
        .map(|(axis, (&index, tile))| {
            let step = axes.run.step(axis);
            let is_origin = |value: Value| match program[value].op {
                Op::Binary(BinaryOp::Div, origin, by) if step > 1 => {
                    origin == tile.origin && program.constant(by) == Some(step)
                }
                _ => step == 1 && value == tile.origin,
            };
            match program[index].op {
                _ if program.constant(tile.origin) == Some(0) => {
                    for_invocation(program, index, id, &mut known)
                }
                _ if is_origin(index) => Some(0),
                Op::Binary(BinaryOp::Add, origin, rest) if is_origin(origin) => {
                    for_invocation(program, rest, id, &mut known)
                }
                _ => None,
            }
        });
    places.collect()
}

/// What `value` is for one invocation, if nothing else decides it.
fn for_invocation(
    program: &Program,
    value: Value,
    id: u32,
    known: &mut FxHashMap<Value, Option<u32>>,
) -> Option<u32> {
    match (program[value].op, known.get(&value)) {
        _ if program[value].ty.is_line() => None,
        (Op::Const(bits), _) => Some(bits),
        (Op::Builtin(Builtin::LocalId), _) => Some(id),
        (_, Some(&bits)) => bits,
        _ if known.len() >= MOST_STEPS => None,
        (op, None) => {
            known.insert(value, None);
            op.operands(|operand| {
                let bits = for_invocation(program, operand, id, known);
                known.insert(operand, bits);
            });
            let lanes = eval::lanes(program, op, program[value].ty, |operand| {
                Some(Parts::from_iter([known[&operand]?.into()]))
            });
            let bits = lanes.and_then(|lanes| u32::try_from(lanes[0]).ok());
            known.insert(value, bits);
            bits
        }
    }
}

/// Whether every path to the end of `block` has written `memory`. `jumps` gathers the same for
/// the paths that break out.
fn written_after(
    block: &Block,
    memory: Memory,
    mut written: bool,
    jumps: &mut FxHashMap<Label, bool>,
) -> bool {
    for stmt in block {
        match stmt {
            Stmt::Store { access, .. } => written |= access.memory == memory,
            Stmt::Blockwise(blockwise) => {
                written |= matches!(&blockwise.op, BlockOp::Store { region, .. } if region.memory == memory)
            }
            Stmt::If {
                then, otherwise, ..
            } => {
                written = written_after(then, memory, written, jumps)
                    & written_after(otherwise, memory, written, jumps);
            }
            Stmt::Scope { label, body } => {
                written = written_after(body, memory, written, jumps)
                    & jumps.remove(label).unwrap_or(true);
            }
            Stmt::Loop { body, .. } => drop(written_after(body, memory, written, jumps)),
            Stmt::Break(label) | Stmt::Continue(label) => {
                *jumps.entry(*label).or_insert(true) &= written;
                return true;
            }
            _ => {}
        }
    }
    written
}

#[cfg(test)]
mod tests {
    use smallvec::smallvec;

    use super::*;
    use crate::element::ElementType::U32;
    use crate::ir::testing::{at, buffer, kernel, load, param};
    use crate::ir::{Builder, Type, ViewAxis};

    /// Whether an output with tiles of 128, in workgroups of 64, is replaced by what `build` does
    /// with a way to store at an index from the origin.
    fn is_replaced(
        space: Space,
        build: impl FnOnce(&mut Builder, &dyn Fn(&mut Builder, Value), Memory),
    ) -> bool {
        let mut ir = kernel();
        let memory = buffer(&mut ir, "y", U32, space);
        let extent = param(&mut ir, "n", Type::U32);
        let origin = param(&mut ir, "origin", Type::U32);
        let axes = vec![ViewAxis {
            extent,
            stride: ir.u32(1),
            tile: Some(TileAxis { origin, size: 128 }),
        }];
        let offset = ir.u32(0);
        ir.push(Stmt::View(View {
            unit: None,
            memory,
            offset,
            axes,
            is_contiguous: true,
        }));
        let store = |ir: &mut Builder, index| {
            let index = ir.binary(BinaryOp::Add, origin, index);
            let access = at(memory, &[index], 1, ir.bool(true));
            ir.push(Stmt::Store {
                access,
                values: smallvec![index],
            });
        };
        build(&mut ir, &store, memory);
        let program = ir.finish();
        overwritten(&program, &program.body)[0]
    }

    #[test]
    fn a_tile_is_replaced_only_if_every_element_is_stored() {
        let with_shift = |shift| {
            is_replaced(Space::Tile, |ir, store, _| {
                let me = ir.builtin(Builtin::LocalId);
                let other = ir.with_constant(BinaryOp::Add, me, shift);
                store(ir, me);
                store(ir, other);
            })
        };
        assert_eq!([63, 64, 65].map(with_shift), [false, true, false]);
    }

    #[test]
    fn an_element_is_replaced_only_if_it_is_always_stored_and_never_read() {
        let case = |is_conditional: bool, is_read: bool| {
            is_replaced(Space::Each, |ir, store, memory| {
                let me = ir.builtin(Builtin::LocalId);
                let condition = if is_conditional {
                    ir.with_constant(BinaryOp::Lt, me, 9)
                } else {
                    ir.bool(true)
                };
                ir.when(condition, |ir| store(ir, me));
                if is_read {
                    load(ir, at(memory, &[me], 1, condition), Type::U32);
                }
            })
        };
        assert_eq!(
            [case(false, false), case(true, false), case(false, true)],
            [true, false, false]
        );
    }
}
