//! Ordering values part by part, and sorting and searching slices.

use super::{Flow, Lowering, Place, Val};
use crate::ir::{BinaryOp, Value};
use crate::lang::check::REVERSED;
use crate::lang::syntax::Operator;
use crate::lang::value::Form;

impl Lowering {
    /// `val` as tuples and arrays whose parts count in turn, by the plan of its type.
    pub fn as_key(&mut self, val: &Val, plan: &Form) -> Flow {
        let val = self.referent(val)?;
        let parts = val.parts();
        let pairs: Vec<(&Val, &Form)> = match plan {
            Form::Struct(fields) if matches!(fields[..], [(REVERSED, _)]) => {
                let inner = self.as_key(parts.first().unwrap_or(&&Val::UNIT), &fields[0].1)?;
                return Ok(Val::record(vec![(REVERSED, inner)]));
            }
            Form::Struct(fields) if !val.is_wide() => {
                let fields = fields.iter();
                fields
                    .filter_map(|(name, plan)| Some((val.field(name)?, plan)))
                    .collect()
            }
            Form::Tuple(plans) if !plans.is_empty() => parts.into_iter().zip(plans).collect(),
            Form::Array(plan, _) => parts.into_iter().map(|part| (part, &**plan)).collect(),
            _ => return Ok(val),
        };
        let keys = pairs
            .into_iter()
            .map(|(part, plan)| self.as_key(part, plan));
        keys.collect::<Flow<_>>().map(Val::Tuple)
    }

    /// A comparison of two values of a type that has this plan.
    pub fn compare_by(
        &mut self,
        plan: &Form,
        operator: Operator,
        [a, b]: &[Val; 2],
    ) -> Flow<Value> {
        let keys = [self.as_key(a, plan)?, self.as_key(b, plan)?];
        self.compare_parts(operator, &keys)
    }

    /// The methods of `Ord` and `PartialOrd`, on values that have parts.
    pub fn order_method(&mut self, name: &str, plan: &Form, args: &[Val]) -> Flow {
        let is_below = |this: &mut Self, a: &Val, b: &Val| {
            this.compare_by(plan, Operator::Lt, &[a.clone(), b.clone()])
        };
        let (takes_second, first, second) = match (name, args) {
            ("min", [a, b]) => (is_below(self, b, a)?, a, b),
            ("max", [a, b]) => (is_below(self, b, a)?, b, a),
            ("clamp", [val, low, high]) => {
                let raised = self.order_method("max", plan, &[low.clone(), val.clone()])?;
                return self.order_method("min", plan, &[raised, high.clone()]);
            }
            ("cmp" | "partial_cmp", [a, b]) => {
                let [is_less, is_greater] = [is_below(self, a, b)?, is_below(self, b, a)?];
                let ordering = self.ordering("cmp", [is_greater, is_less])?;
                if name == "cmp" {
                    return Ok(ordering);
                }
                let is_equal = self.equal(a, b)?;
                let differs = self.ir.binary(BinaryOp::Or, is_less, is_greater);
                let is_known = self.ir.binary(BinaryOp::Or, differs, is_equal);
                return Ok(self.some_if(is_known, ordering));
            }
            _ => return self.on_host(name),
        };
        self.branch(takes_second, |_| Ok(second.clone()), |_| Ok(first.clone()))
    }

    pub fn unordered<T>(&self, name: &str) -> Flow<T> {
        self.fail(
            format!("kernels can't follow the order of `{name}`, which is not that of its numbers in turn"),
            "compare a tuple of its fields, or use the `_by_key` form",
        )
    }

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
        if !matches!(left, Val::Tuple(_) | Val::Array(_)) && !left.is_wide() {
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
    pub fn sort(&mut self, name: &str, base: &Place, plan: &Form, closure: Option<&Val>) -> Flow {
        let comes_first = |this: &mut Self, pair: [Val; 2]| match closure {
            None => this.compare_by(plan, Operator::Lt, &pair),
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
    pub fn binary_search(&mut self, name: &str, base: &Place, plan: &Form, args: &[Val]) -> Flow {
        let stands = |this: &mut Self, item: Val, relation: Operator| {
            let (found, wanted) = match (name, args) {
                ("binary_search_by", [compare]) => {
                    let ordering = this.invoke(compare, vec![item])?;
                    return this.is_ordered(&ordering, relation);
                }
                (_, [wanted, key]) => (this.invoke(key, vec![item])?, wanted),
                (_, [wanted]) => (item, wanted),
                _ => return this.on_host(name),
            };
            this.compare_by(plan, relation, &[found, wanted.clone()])
        };
        let place = self.partition_point(base, &|this, item| stands(this, item, Operator::Lt))?;
        let item = self.get(base, place)?;
        let no = Val::Item(self.ir.bool(false));
        let is_wanted = |this: &mut Self, item| stands(this, item, Operator::Eq).map(Val::Item);
        let is_there = self.case(&item, "Some", is_wanted, |_| Ok(no))?;
        let variants = ["Ok", "Err"].map(|name| (name, Val::tuple_of([place])));
        Ok(self.either_variant(self.scalar(&is_there)?, variants))
    }
}
