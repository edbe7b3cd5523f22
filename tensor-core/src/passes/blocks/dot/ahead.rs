//! Loads a product's next panel into registers while this one is multiplied.
//!
//! After a turn's last panel comes the first of the loop's next turn. Its place is found by running
//! the scalar code that it depends on again, for the next number. Past the last turn that is a place
//! like any other, since every load has its guard.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Product, Stage};
use crate::ir::{BinaryOp, BlockOp, Op, Program, Stmt, Type, Value, Variable, any, walk};
use crate::passes::blocks::emitter::Emitter;
use crate::passes::blocks::placement::{Placement, Placements};
use crate::passes::blocks::staging::Panel;

/// The most registers that the loaded panels of one product may take.
const MOST_REGISTERS: u32 = 40;

/// What is needed to compute a product's factors for another turn.
#[derive(Clone, Debug, PartialEq)]
pub struct Ahead {
    counter: Value,
    /// The values in the loop that they depend on, in order.
    values: Vec<Value>,
    /// Which factors can be.
    sides: [bool; 2],
}

/// By its result, for each product that runs at every turn of a counted loop.
pub fn find(program: &Program, placements: &Placements<'_>) -> FxHashMap<Value, Ahead> {
    let mut found = FxHashMap::default();
    walk(&program.body, &mut |stmt| {
        let Stmt::Loop {
            count: Some(count),
            body,
            ..
        } = stmt
        else {
            return;
        };
        let mut inner = FxHashSet::<Value>::default();
        walk(body, &mut |stmt| inner.extend(stmt.results()));
        for stmt in body.iter().take_while(|stmt| !stmt.is_left()) {
            let Stmt::Blockwise(blockwise) = stmt else {
                continue;
            };
            let BlockOp::Dot {
                result, factors, ..
            } = blockwise.op
            else {
                continue;
            };
            let needs = factors.map(|factor| dependencies(program, placements, factor, &inner));
            let is_needed = |value: &&Value| needs.iter().flatten().any(|own| own.contains(*value));
            let lets = body.iter().filter(|stmt| matches!(stmt, Stmt::Let(_)));
            let ahead = Ahead {
                counter: count.counter,
                values: lets
                    .flat_map(Stmt::results)
                    .filter(is_needed)
                    .copied()
                    .collect(),
                sides: needs.each_ref().map(Option::is_some),
            };
            found.insert(result, ahead);
        }
    });
    found
}

/// All that a factor is computed from within the loop, if that is only pure operations and loads
/// that can't fault. `inner` has the values that the loop defines.
fn dependencies(
    program: &Program,
    placements: &Placements<'_>,
    factor: Value,
    inner: &FxHashSet<Value>,
) -> Option<FxHashSet<Value>> {
    let mut needed = FxHashSet::default();
    let mut of_elements = FxHashSet::<Value>::default();
    let mut pending = vec![factor];
    while let Some(value) = pending.pop() {
        if !needed.insert(value) || of_elements.contains(&value) {
            continue;
        }
        if !program[value].ty.is_block() {
            let op = program[value].op;
            match op {
                _ if !inner.contains(&value) => {}
                Op::Produced => return None,
                _ => op.operands(|operand| pending.push(operand)),
            }
            continue;
        }
        let definition = placements
            .deferred(value)
            .filter(|_| placements.of(value) == Placement::Anywhere)?;
        let code = definition.body().map_or(&[][..], Vec::as_slice);
        let is_pure = |stmt: &Stmt| {
            matches!(
                stmt,
                Stmt::Let(_) | Stmt::Load { .. } | Stmt::Assume(_) | Stmt::Yield(_)
            )
        };
        if any(code, &|stmt| !is_pure(stmt)) {
            return None;
        }
        of_elements.extend(code.iter().flat_map(Stmt::results));
        code.iter()
            .for_each(|stmt| stmt.operands(program, |operand| pending.push(operand)));
        definition
            .clone()
            .map_operands(|operand| pending.push(*operand));
    }
    Some(needed)
}

/// The registers of each factor that is loaded ahead: one variable for each of an invocation's strips.
pub struct Loaded {
    ahead: Ahead,
    pub strips: [Option<Vec<Variable>>; 2],
}

impl Emitter<'_> {
    /// `None` unless the product has one window, and a factor that gains.
    pub(super) fn make_room_ahead(
        &mut self,
        product: Product,
        stage: &Stage,
        panels: [Panel; 2],
    ) -> Option<Loaded> {
        let ahead = self.dots.ahead.get(&product.result)?.clone();
        let mut registers = 0;
        let strips = [0, 1].map(|side| {
            let factor = product.factors[side];
            let (turns, width) = ahead.sides[side].then(|| self.shares_of(factor, panels[side]))?;
            let element = self.source[factor].ty.element();
            registers += turns * width.div_ceil(element.per_word());
            let ty = Type::item(element, Some(width).filter(|&width| width > 1));
            let fits = registers <= MOST_REGISTERS
                && self.unrolls(2 * registers)
                && stage.windows == [1, 1];
            fits.then(|| Vec::from_iter((0..turns).map(|_| self.ir.variable("ahead", ty, &[]))))
        });
        strips
            .iter()
            .any(Option::is_some)
            .then_some(Loaded { ahead, strips })
    }

    /// Nothing has loaded the first panel of the first turn.
    pub(super) fn load_first(
        &mut self,
        product: Product,
        loaded: &Loaded,
        number: Value,
        panels: [Panel; 2],
    ) {
        let counter = self.scalar(loaded.ahead.counter);
        let either = self.ir.binary(BinaryOp::Or, counter, number);
        let is_first = self.ir.with_constant(BinaryOp::Eq, either, 0);
        self.when(is_first, |this| this.load_ahead(product, loaded, panels));
    }

    /// Loads the panel after `number`, which may be the last of a turn's `count`.
    pub(super) fn load_next(
        &mut self,
        product: Product,
        stage: &Stage,
        loaded: &Loaded,
        [number, count]: [Value; 2],
    ) {
        let Ahead {
            counter,
            ref values,
            ..
        } = loaded.ahead;
        let next = self.ir.with_constant(BinaryOp::Add, number, 1);
        let has_more = self.ir.binary(BinaryOp::Lt, next, count);
        let next = self.ir.or_zero(has_more, next);
        let saved = Vec::from_iter(
            values
                .iter()
                .chain([&counter])
                .map(|old| (*old, self.scalars[old])),
        );
        let now = self.scalar(counter);
        let later = self.ir.with_constant(BinaryOp::Add, now, 1);
        let turn = self.ir.select(has_more, now, later);
        self.scalars.insert(counter, turn);
        values.iter().for_each(|&value| self.recompute(value));
        let zero = self.ir.u32(0);
        let panels = self.panels(product, stage, [zero; 2], next);
        self.load_ahead(product, loaded, panels);
        self.scalars.extend(saved);
    }

    fn load_ahead(&mut self, product: Product, loaded: &Loaded, panels: [Panel; 2]) {
        for (side, strips) in loaded.strips.iter().enumerate() {
            if let Some(strips) = strips {
                self.load_shares(product.factors[side], panels[side], strips);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::element::ElementType::F32;
    use crate::ir::testing::{SITE, kernel};
    use crate::passes::blocks::settled::Settled;
    use crate::passes::blocks::testing::{dot, load, row_sums, store};

    #[test]
    fn only_a_factor_that_comes_from_memory_is_loaded_ahead() {
        let mut ir = kernel();
        let trips = ir.u32(3);
        let mut product = trips;
        ir.repeat(trips, SITE, |ir, _| {
            let [rows, right] = [[8, 8], [1, 8]].map(|sizes| load(ir, F32, sizes));
            let left = row_sums(ir, rows);
            product = dot(ir, [left, right]);
            store(ir, product);
        });
        let program = ir.finish();
        let found = find(&program, &Placements::new(&program, &Settled::default()));
        assert_eq!(found[&product].sides, [false, true]);
    }
}
