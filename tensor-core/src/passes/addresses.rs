//! Turns the index along each axis into one flat address, and arrays of arrays into flat ones.

use rustc_hash::FxHashMap;

use super::rewrite::rewrite;
use crate::ir::{
    Access, Address, Axes, BinaryOp, Builder, Item, Memory, Op, Program, Region, Run, Stmt, Type,
    Value, View,
};

pub fn flatten(program: Program) -> Program {
    let mut views = FxHashMap::default();
    let mut program = rewrite(program, |rewriter, mut stmt| {
        let ir = &mut rewriter.ir;
        match stmt {
            Stmt::View(view) => drop(views.insert(view.memory, view)),
            Stmt::Load { ref mut access, .. }
            | Stmt::Store { ref mut access, .. }
            | Stmt::Atomic { ref mut access, .. } => {
                flatten_access(ir, access, &views);
                ir.push(stmt);
            }
            Stmt::Blockwise(ref mut blockwise) => {
                if let Some(region) = blockwise.region_mut() {
                    flatten_region(ir, region, &views[&region.memory]);
                }
                ir.push(stmt);
            }
            Stmt::Get { result, item } => {
                let index = index_of(ir, &item);
                let index = ir.or_zero(item.guard, index);
                let flat = ir.item(item.variable, index);
                let mut value = ir.get_item(flat);
                if let Type::Scalar(_) | Type::Line(..) = ir.ty(value) {
                    value = ir.or_zero(item.guard, value);
                }
                rewriter.replace(result, value);
            }
            Stmt::Set { item, value } => {
                let index = index_of(ir, &item);
                let flat = ir.item(item.variable, index);
                ir.when(item.guard, |ir| ir.push(Stmt::Set { item: flat, value }));
            }
            other => rewriter.keep(other),
        }
    });
    for variable in &mut program.variables {
        variable.dims = Vec::from_iter(Some(variable.len()).filter(|&len| len > 1));
    }
    program
}

fn index_of(ir: &mut Builder, item: &Item) -> Value {
    match &item.address {
        Address::Axes(axes) => {
            row_major(ir, &axes.indices, &ir.program[item.variable].dims.clone())
        }
        Address::Flat(index) => *index,
    }
}

fn row_major(ir: &mut Builder, indices: &[Value], dims: &[u32]) -> Value {
    let zero = ir.u32(0);
    indices
        .iter()
        .zip(dims)
        .fold(zero, |outer, (&index, &len)| {
            ir.scaled_add(outer, len, index)
        })
}

fn flatten_access(ir: &mut Builder, access: &mut Access, views: &FxHashMap<Memory, View>) {
    let Address::Axes(axes) = &access.address else {
        return;
    };
    let run = match views.get(&access.memory) {
        Some(view) => reassembled(ir, view, axes).unwrap_or_else(|| strided(ir, view, axes)),
        None => row_major(ir, &axes.indices, &ir.program[access.memory].dims.clone()),
    };
    access.address = Address::Flat(
        axes.lane
            .map_or(run, |lane| ir.scaled_add(run, axes.run.len, lane)),
    );
}

fn flatten_region(ir: &mut Builder, region: &mut Region, view: &View) {
    let first = Axes {
        indices: region.origin.drain(..).collect(),
        run: Run::SINGLE,
        lane: None,
    };
    region.origin.push(strided(ir, view, &first));
    let none = ir.u32(0);
    let stride = |axis: Option<usize>| axis.map_or(none, |axis| view.axes[axis].stride);
    region.strides = Some(region.axes.map(stride));
}

/// A run lies along the unit axis, and its length divides the offset and the other strides.
fn strided(ir: &mut Builder, view: &View, axes: &Axes) -> Value {
    let len = axes.run.len;
    let mut address = ir.with_constant(BinaryOp::Div, view.offset, len);
    for (number, (axis, &index)) in view.axes.iter().zip(&axes.indices).enumerate() {
        let stride = ir.with_constant(BinaryOp::Div, axis.stride, len / axes.run.step(number));
        let distance = ir.binary(BinaryOp::Mul, index, stride);
        address = ir.binary(BinaryOp::Add, address, distance);
    }
    address
}

/// The number that the indices were made from, if they are its digits to the base of a contiguous
/// view's extents, as an `#[each]` invocation's are. It uses `x / n * n + x % n == x`.
fn reassembled(ir: &mut Builder, view: &View, axes: &Axes) -> Option<Value> {
    let mut number = *axes.indices.first().filter(|_| view.is_contiguous)?;
    for (place, (axis, &digit)) in view.axes.iter().zip(&axes.indices).enumerate().skip(1) {
        let base = ir.with_constant(BinaryOp::Div, axis.extent, axes.run.step(place));
        let program = &ir.program;
        number = match (program[number].op, program[digit].op) {
            (_, Op::Const(0)) if program.constant(base) == Some(1) => number,
            (Op::Binary(BinaryOp::Div, whole, by), rest)
                if rest == Op::Binary(BinaryOp::Rem, whole, by) =>
            {
                // An extent that an index is in range of is not zero.
                let is_base = by == base
                    || matches!(program[by].op, Op::Binary(BinaryOp::Max, count, one) if count == base && program.constant(one) == Some(1));
                is_base.then_some(whole)?
            }
            _ => return None,
        };
    }
    Some(number)
}

#[cfg(test)]
mod tests {
    use smallvec::smallvec;

    use super::*;
    use crate::element::ElementType::F32;
    use crate::ir::Space;
    use crate::ir::testing::{assert_body, at, kernel, load, output, param, tensor};
    use crate::passes::remove_dead_code;

    /// Reads lines of 4 from a contiguous tensor of 8 by 12.
    fn read(indices: impl FnOnce(&mut Builder, Value) -> [Value; 2]) -> Program {
        let mut ir = kernel();
        let i = param(&mut ir, "i", Type::U32);
        let extents = [8, 12].map(|extent| ir.u32(extent));
        let memory = tensor(&mut ir, F32, Space::Input, &extents);
        let access = at(memory, &indices(&mut ir, i), 4, ir.bool(true));
        let line = load(&mut ir, access, Type::Line(F32, 4));
        output(&mut ir, line);
        remove_dead_code(flatten(ir.finish()))
    }

    #[test]
    fn strides_count_runs() {
        assert_body(
            &read(|_, i| [i, i]),
            "%0: u32 = mul $i, 3
             %1: u32 = add %0, $i
             %2: f32x4 = load x@%1
             store %2 to out@0",
        );
    }

    #[test]
    fn digits_are_put_back_together_only_to_the_base_of_the_extent() {
        let digits = |base| {
            read(|ir, i| [BinaryOp::Div, BinaryOp::Rem].map(|op| ir.with_constant(op, i, base)))
        };
        assert_body(&digits(3), "%0: f32x4 = load x@$i \n store %0 to out@0");
        assert!(!digits(2).to_string().contains("x@$i"));
    }

    #[test]
    fn a_guarded_item_is_read_from_a_place_that_exists() {
        let mut ir = kernel();
        let i = param(&mut ir, "i", Type::U32);
        let variable = ir.variable("grid", Type::U32, &[2, 5]);
        let guard = ir.with_constant(BinaryOp::Lt, i, 5);
        let address = Address::Axes(Axes {
            indices: smallvec![ir.u32(1), i],
            run: Run::SINGLE,
            lane: None,
        });
        ir.get_item(Item {
            variable,
            address,
            guard,
        });
        assert_body(
            &flatten(ir.finish()),
            "var grid.0: [u32; 10]
             %0: bool = lt $i, 5
             %1: u32 = add $i, 5
             %2: u32 = select %0, %1, 0
             %3: u32 = get grid.0@%2
             %4: u32 = select %0, %3, 0",
        );
    }
}
