//! Lowers lines to scalars. An access still moves all of its lanes at once.
//!
//! A variable that holds a line of narrow elements becomes whole words, so that moving the line
//! costs no conversions.

use rustc_hash::FxHashMap;

use super::rewrite::{Rewriter, rewrite};
use crate::element::ElementType;
use crate::ir::{Builder, Item, Lanes, Op, Program, Stmt, Type, Value, Variable};

#[derive(Default)]
struct Lines {
    values: FxHashMap<Value, Lanes>,
    variables: FxHashMap<Variable, Vec<Variable>>,
}

pub fn to_scalars(program: Program) -> Program {
    if !program.values.iter().any(|info| info.ty.is_line()) {
        return program;
    }
    let mut lines = Lines::default();
    rewrite(program, |rewriter, stmt| lines.statement(rewriter, stmt))
}

/// Whether a variable of this line keeps words.
fn is_packed(line: Type) -> bool {
    line.is_narrow() && line.lanes().is_multiple_of(line.element().per_word())
}

impl Lines {
    /// The lanes of a line, or a scalar by itself.
    fn lanes(&self, ir: &mut Builder, value: Value) -> Lanes {
        let Type::Line(element, _) = ir.ty(value) else {
            return smallvec::smallvec![value];
        };
        match ir.program.constant_lanes(value) {
            Some(lanes) => lanes
                .iter()
                .map(|&bits| ir.of_bits(Type::Scalar(element), bits))
                .collect(),
            None => self.values[&value].clone(),
        }
    }

    fn define(&mut self, ir: &mut Builder, line: Value, lanes: Lanes) {
        let name = ir.program[line].name;
        lanes.iter().for_each(|&lane| ir.name(lane, name));
        self.values.insert(line, lanes);
    }

    /// The items that stand for one of a variable of lines.
    fn parts(&mut self, ir: &mut Builder, item: &Item) -> Vec<Item> {
        let parts = self.variables.entry(item.variable).or_insert_with(|| {
            let info = ir.program[item.variable].clone();
            let element = info.ty.element();
            let (element, count) = if is_packed(info.ty) {
                (ElementType::U32, info.ty.lanes() / element.per_word())
            } else {
                (element, info.ty.lanes())
            };
            (0..count)
                .map(|_| ir.variable(info.name, Type::Scalar(element), &info.dims))
                .collect()
        });
        parts
            .iter()
            .map(|&variable| Item {
                variable,
                ..item.clone()
            })
            .collect()
    }

    fn statement(&mut self, rewriter: &mut Rewriter, stmt: Stmt) {
        let ir = &mut rewriter.ir;
        match stmt {
            Stmt::Let(old) => self.value(rewriter, old),
            Stmt::Get { result, item } if ir.ty(result).is_line() => {
                let ty = ir.ty(result);
                let element = ty.element();
                let mut lanes = Lanes::new();
                for part in self.parts(ir, &item) {
                    let stored = ir.get_item(part);
                    if is_packed(ty) {
                        let unpack = |place| {
                            ir.op(Op::Unpack(element, stored, place), Type::Scalar(element))
                        };
                        lanes.extend((0..element.per_word()).map(unpack));
                    } else {
                        lanes.push(stored);
                    }
                }
                self.define(ir, result, lanes);
            }
            Stmt::Set { item, value } if ir.ty(value).is_line() => {
                let ty = ir.ty(value);
                let mut stored = self.lanes(ir, value);
                if is_packed(ty) {
                    let words = stored.chunks(ty.element().per_word() as usize);
                    stored = words.map(|word| ir.pack(ty.element(), word)).collect();
                }
                for (item, value) in self.parts(ir, &item).into_iter().zip(stored) {
                    ir.push(Stmt::Set { item, value });
                }
            }
            Stmt::Load { results, access } if ir.ty(results[0]).is_line() => {
                let ty = ir.ty(results[0]);
                let lanes: Lanes = (0..ty.lanes())
                    .map(|_| ir.fresh(Type::Scalar(ty.element())))
                    .collect();
                self.define(ir, results[0], lanes.clone());
                ir.push(Stmt::Load {
                    results: lanes,
                    access,
                });
            }
            Stmt::Store { access, values } => {
                let values = values
                    .iter()
                    .flat_map(|&value| self.lanes(ir, value))
                    .collect();
                ir.push(Stmt::Store { access, values });
            }
            other => ir.push(other),
        }
    }

    fn value(&mut self, rewriter: &mut Rewriter, old: Value) {
        let op = rewriter.op(old);
        let ir = &mut rewriter.ir;
        let new = match (op, ir.ty(old)) {
            (Op::Join(lanes), _) => return self.define(ir, old, lanes.iter().copied().collect()),
            (Op::Extract(line, lane), _) => self.lanes(ir, line)[lane as usize],
            (Op::Reduce(op, line), _) => {
                let lanes = self.lanes(ir, line);
                lanes[1..]
                    .iter()
                    .fold(lanes[0], |total, &lane| ir.binary(op, total, lane))
            }
            (_, Type::Line(element, count)) => {
                let lanes = (0..usize::from(count)).map(|lane| {
                    let mut op = op;
                    op.map_operands(|operand| {
                        let lanes = self.lanes(ir, *operand);
                        *operand = lanes[lane % lanes.len()];
                    });
                    ir.op(op, Type::Scalar(element))
                });
                let lanes = lanes.collect();
                return self.define(ir, old, lanes);
            }
            (_, ty) => ir.op(op, ty),
        };
        rewriter.replace(old, new);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::testing::{assert_body, buffer, flat, kernel, load, output};
    use crate::ir::{BinaryOp, Space};

    fn load_line(ir: &mut Builder, element: ElementType) -> Value {
        let memory = buffer(ir, "x", element, Space::Input);
        let zero = ir.u32(0);
        let access = flat(ir, memory, zero);
        load(ir, access, Type::Line(element, 2))
    }

    #[test]
    fn arithmetic_is_split_and_an_access_stays_whole() {
        let mut ir = kernel();
        let line = load_line(&mut ir, ElementType::U32);
        let tripled = ir.with_constant(BinaryOp::Mul, line, 3);
        let sum = ir.reduce(BinaryOp::Add, tripled);
        output(&mut ir, sum);
        assert_body(
            &to_scalars(ir.finish()),
            "%0, %1: u32 = load x@0
             %2: u32 = mul %0, 3
             %3: u32 = mul %1, 3
             %4: u32 = add %2, %3
             store %4 to out@0",
        );
    }

    #[test]
    fn a_variable_of_narrow_lanes_keeps_words() {
        let mut ir = kernel();
        let line = load_line(&mut ir, ElementType::F16);
        let variable = ir.variable("pair", ir.ty(line), &[]);
        ir.set(variable, line);
        let line = ir.get(variable);
        output(&mut ir, line);
        assert_body(
            &to_scalars(ir.finish()),
            "var pair.0: u32
             %0, %1: f16 = load x@0
             %2: u32 = pack.f16 %0, %1
             set pair.0 to %2
             %3: u32 = get pair.0
             %4: f16 = unpack.f16.0 %3
             %5: f16 = unpack.f16.1 %3
             store %4, %5 to out@0",
        );
    }
}
