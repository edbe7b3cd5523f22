//! Small block programs for unit tests. Every block is as long as its size.

use smallvec::smallvec;

use crate::element::ElementType;
use crate::ir::testing::{self, SITE, aligned_rows, at, tensor};
use crate::ir::{
    BinaryOp, BlockOp, Blockwise, Builder, Region, Space, Stmt, Type, Value, Variable,
};

fn push(ir: &mut Builder, sizes: [u32; 2], op: BlockOp) {
    let lens = sizes.map(|size| ir.u32(size));
    ir.push(Stmt::Blockwise(Box::new(Blockwise {
        op,
        lens,
        site: SITE,
    })));
}

/// All of a new tensor.
fn region(ir: &mut Builder, ty: Type, space: Space) -> Region {
    let extents = ty.sizes().map(|size| ir.u32(size));
    Region {
        memory: tensor(ir, ty.element(), space, &extents),
        origin: smallvec![ir.u32(0); 2],
        axes: [Some(0), Some(1)],
        unit: aligned_rows(ir, ty.element(), &extents),
        strides: None,
    }
}

pub fn load(ir: &mut Builder, element: ElementType, sizes: [u32; 2]) -> Value {
    let result = ir.fresh(Type::Block(element, sizes));
    let region = region(ir, ir.ty(result), Space::Input);
    push(ir, sizes, BlockOp::Load { result, region });
    result
}

pub fn store(ir: &mut Builder, input: Value) {
    let region = region(ir, ir.ty(input), Space::Tile);
    push(
        ir,
        ir.ty(input).sizes(),
        BlockOp::Store {
            region,
            input,
            adds: false,
        },
    );
}

/// `code` is given the row, the column, and an element of each input.
pub fn map(
    ir: &mut Builder,
    ty: Type,
    inputs: &[Value],
    code: impl FnOnce(&mut Builder, &[Value]) -> Value,
) -> Value {
    let types = [Type::U32; 2].into_iter().chain(
        inputs
            .iter()
            .map(|&input| Type::Scalar(ir.ty(input).element())),
    );
    let params = Vec::from_iter(Vec::from_iter(types).into_iter().map(|ty| ir.fresh(ty)));
    let body = ir.block(|ir| {
        let element = code(ir, &params);
        ir.push(Stmt::Yield(element));
    });
    let result = ir.fresh(ty);
    let inputs = inputs.to_vec();
    push(
        ir,
        ty.sizes(),
        BlockOp::Map {
            result,
            inputs,
            params,
            body,
        },
    );
    result
}

pub fn full(ir: &mut Builder, sizes: [u32; 2], value: f64) -> Value {
    map(ir, Type::Block(ElementType::F32, sizes), &[], |ir, _| {
        ir.float(Type::F32, value)
    })
}

/// It has the type of `a`.
pub fn binary(ir: &mut Builder, op: BinaryOp, a: Value, b: Value) -> Value {
    map(ir, ir.ty(a), &[a, b], |ir, given| {
        ir.binary(op, given[2], given[3])
    })
}

pub fn narrowed(ir: &mut Builder, input: Value, element: ElementType) -> Value {
    let ty = ir.ty(input).with_element(element);
    map(ir, ty, &[input], |ir, given| ir.cast(given[2], element))
}

/// Elements of a new tensor, at the indices that `pick` makes of each row and column.
pub fn gathered(
    ir: &mut Builder,
    element: ElementType,
    sizes: [u32; 2],
    pick: fn(&mut Builder, [Value; 2]) -> [Value; 2],
) -> Value {
    let extents = sizes.map(|size| ir.u32(size));
    let memory = tensor(ir, element, Space::Input, &extents);
    map(ir, Type::Block(element, sizes), &[], |ir, given| {
        let indices = pick(ir, [given[0], given[1]]);
        let [row, column] =
            [0, 1].map(|axis| ir.binary(BinaryOp::Lt, indices[axis], extents[axis]));
        let access = at(memory, &indices, 1, ir.and(row, column));
        testing::load(ir, access, Type::Scalar(element))
    })
}

pub fn row_sums(ir: &mut Builder, input: Value) -> Value {
    reduce_rows(ir, input, BinaryOp::Add, 0.0)
}

pub fn row_maxima(ir: &mut Builder, input: Value) -> Value {
    reduce_rows(ir, input, BinaryOp::Max, f64::NEG_INFINITY)
}

fn reduce_rows(ir: &mut Builder, input: Value, op: BinaryOp, identity: f64) -> Value {
    let sizes = ir.ty(input).sizes();
    let result = ir.fresh(Type::Block(ElementType::F32, [sizes[0], 1]));
    let identity = ir.float(Type::F32, identity);
    push(
        ir,
        sizes,
        BlockOp::Reduce {
            result,
            op,
            axis: 1,
            input,
            identity,
        },
    );
    result
}

pub fn dot(ir: &mut Builder, factors: [Value; 2]) -> Value {
    let [[rows, summed], [_, columns]] = factors.map(|factor| ir.ty(factor).sizes());
    let result = ir.fresh(Type::Block(ElementType::F32, [rows, columns]));
    let depth = ir.u32(summed);
    push(
        ir,
        [rows, columns],
        BlockOp::Dot {
            result,
            factors,
            depth,
            addend: None,
        },
    );
    result
}

/// The product of two loaded blocks.
pub fn product(ir: &mut Builder, element: ElementType, [rows, summed, columns]: [u32; 3]) -> Value {
    let factors = [[rows, summed], [summed, columns]].map(|sizes| load(ir, element, sizes));
    dot(ir, factors)
}

/// A variable that starts as `value`.
pub fn variable(ir: &mut Builder, value: Value) -> Variable {
    let variable = ir.variable("sum", ir.ty(value), &[]);
    ir.set(variable, value);
    variable
}

/// `sum += term`.
pub fn add_to(ir: &mut Builder, sum: Variable, term: Value) {
    let old = ir.get(sum);
    let new = binary(ir, BinaryOp::Add, old, term);
    ir.set(sum, new);
}
