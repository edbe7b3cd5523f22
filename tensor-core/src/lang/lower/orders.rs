//! Ordering values part by part, and sorting and searching slices.

use super::{Flow, Lowering, Place, Val};
use crate::ir::{BinaryOp, Value};
use crate::lang::syntax::Operator;
use crate::lang::value::Form;

/// The one field of a part of a key whose order is reversed.
const REVERSED: &str = "#reversed";

/// `key`, with each `Reverse` marked where `plan` has a `bool`.
pub fn marked_key(key: &Val, plan: &Form) -> Val {
    match plan {
        Form::Scalar(_) => Val::record(vec![(REVERSED, key.clone())]),
        Form::Tuple(plans) if !plans.is_empty() => {
            let parts = key.parts().into_iter().zip(plans);
            Val::Tuple(parts.map(|(part, plan)| marked_key(part, plan)).collect())
        }
        _ => key.clone(),
    }
}

impl Lowering {
    /// Whether an `Ordering` stands in this relation to `Equal`. It is its discriminant.
    pub fn is_ordered(&mut self, ordering: &Val, relation: Operator) -> Flow<Value> {
        let ordering = self.scalar(ordering)?;
        let equal = self.ir.like(ordering, 0);
        Ok(self.compare(relation, ordering, equal))
    }

    /// `<` on numbers, and on tuples and arrays of them.
    pub fn less(&mut self, left: &Val, right: &Val) -> Flow<Value> {
        let left = self.referent(left)?;
        let right = self.referent(right)?;
        if let (Some(left), Some(right)) = (left.field(REVERSED), right.field(REVERSED)) {
            return self.less(right, left);
        }
        if !matches!(left, Val::Tuple(_) | Val::Array(_)) {
            return Ok(self.compare(Operator::Lt, self.scalar(&left)?, self.scalar(&right)?));
        }
        let mut is_less = self.ir.bool(false);
        for (own, other) in left.parts().into_iter().zip(right.parts()).rev() {
            let is_tie = self.equal(own, other)?;
            let decision = self.less(own, other)?;
            is_less = self.ir.select(is_tie, is_less, decision);
        }
        Ok(is_less)
    }

    /// Any comparison of values that have parts.
    pub fn compare_parts(&mut self, operator: Operator, [a, b]: &[Val; 2]) -> Flow<Value> {
        let (lower, higher) = match operator {
            Operator::Gt | Operator::Ge => (b, a),
            _ => (a, b),
        };
        if matches!(operator, Operator::Lt | Operator::Gt) {
            return self.less(lower, higher);
        }
        let is_equal = self.equal(a, b)?;
        Ok(match operator {
            Operator::Eq => is_equal,
            Operator::Ne => self.ir.not(is_equal),
            _ => {
                let is_less = self.less(lower, higher)?;
                self.ir.binary(BinaryOp::Or, is_less, is_equal)
            }
        })
    }

    /// An insertion sort, for `sort` and its kin.
    pub fn sort(&mut self, name: &str, base: &Place, closure: Option<&Val>) -> Flow {
        let comes_first = |this: &mut Self, pair: [Val; 2]| match closure {
            None => this.less(&pair[0], &pair[1]),
            Some(key) if name.ends_with("_key") => {
                let [first, second] = pair.map(|item| this.invoke(key, vec![item]));
                this.less(&first?, &second?)
            }
            Some(compare) => {
                let ordering = this.invoke(compare, pair.into())?;
                this.is_ordered(&ordering, Operator::Lt)
            }
        };
        let len = self.count(base)?;
        self.count_to(len, false, &mut |this, sorted| {
            this.leavable(|this, settled| {
                this.count_to(sorted, false, &mut |this, moves| {
                    let here = this.ir.binary(BinaryOp::Sub, sorted, moves);
                    let before = this.ir.with_constant(BinaryOp::Sub, here, 1);
                    let places = [this.nth_item(base, here)?, this.nth_item(base, before)?];
                    let pair = places.clone().map(|place| Val::Ref(Box::new(place)));
                    let goes_on = comes_first(this, pair)?;
                    let stays = this.ir.not(goes_on);
                    this.leave_if(stays, settled, Val::UNIT)?;
                    this.swap_places(&places[0], &places[1])
                })
            })
        })
    }

    /// The first index whose item fails `test`, by bisection.
    pub fn partition_point(
        &mut self,
        base: &Place,
        test: &dyn Fn(&mut Self, Val) -> Flow<Value>,
    ) -> Flow<Value> {
        let len = self.count(base)?;
        let [low, high] = [self.counter(), self.counter()];
        self.ir.set(high, len);
        let most_turns = self.ir.u32(u32::BITS);
        self.leavable(|this, found| {
            this.count_to(most_turns, false, &mut |this, _| {
                let [start, end] = [low, high].map(|bound| this.ir.get(bound));
                let is_empty = this.ir.binary(BinaryOp::Le, end, start);
                this.leave_if(is_empty, found, Val::UNIT)?;
                // No length reaches 2^31, so this doesn't wrap.
                let sum = this.ir.binary(BinaryOp::Add, start, end);
                let middle = this.ir.with_constant(BinaryOp::Shr, sum, 1);
                let item = this.nth_item(base, middle)?;
                let passes = test(this, Val::Ref(Box::new(item)))?;
                let after = this.ir.with_constant(BinaryOp::Add, middle, 1);
                let start = this.ir.select(passes, after, start);
                let end = this.ir.select(passes, end, middle);
                this.ir.set(low, start);
                this.ir.set(high, end);
                Ok(Val::UNIT)
            })
        })?;
        Ok(self.ir.get(low))
    }

    /// Of several equal items it finds the first.
    pub fn binary_search(&mut self, base: &Place, wanted: &Val) -> Flow {
        let place = self.partition_point(base, &|this, item| this.less(&item, wanted))?;
        let item = self.get(base, place)?;
        let wanted = self.holding("Some", wanted.clone());
        let is_there = self.equal(&item, &wanted)?;
        let variants = ["Ok", "Err"].map(|name| (name, Val::tuple_of([place])));
        Ok(self.either_variant(is_there, variants))
    }
}
