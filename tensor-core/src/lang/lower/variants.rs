//! Enums with fields, and comparing values part by part.
//!
//! A value is a struct of a tag and of each variant that it may be. One that is missing can't be
//! there, so `None` needs no type for `Some`, and a `match` skips its arm.

use super::{Flow, Lowering, Place, Stop, Val};
use crate::ir::{BinaryOp, Op, Value};
use crate::lang::syntax::{Expr, LabelId, Member, Operator};
use crate::lang::variants::{TAG, variant_tag};

impl Val {
    pub fn is_enum(&self) -> bool {
        self.field(TAG).is_some()
    }

    pub fn field(&self, name: &str) -> Option<&Self> {
        match self {
            Self::Struct(fields) => Some(&fields.iter().find(|field| field.0 == name)?.1),
            _ => None,
        }
    }

    /// The one field of the variant `name`, if this may be that variant.
    pub fn held(&self, name: &str) -> Option<Self> {
        self.field(name)?.parts().first().copied().cloned()
    }
}

impl Lowering {
    /// `fields` is a tuple or a struct.
    pub fn variant(&mut self, name: &'static str, fields: Val) -> Val {
        let tag = Val::Item(self.ir.u32(variant_tag(name)));
        Val::record(vec![(TAG, tag), (name, fields)])
    }

    pub fn holding(&mut self, name: &'static str, val: Val) -> Val {
        self.variant(name, Val::Tuple(vec![val]))
    }

    pub fn none(&mut self) -> Val {
        self.variant("None", Val::UNIT)
    }

    /// The first variant where `condition` holds, and otherwise the second.
    pub fn either_variant(&mut self, condition: Value, variants: [(&'static str, Val); 2]) -> Val {
        let [first, second] = [0, 1].map(|side| self.ir.u32(variant_tag(variants[side].0)));
        let tag = Val::Item(self.ir.select(condition, first, second));
        Val::record([(TAG, tag)].into_iter().chain(variants).collect())
    }

    /// `condition.then_some(val)`.
    pub fn some_if(&mut self, condition: Value, val: Val) -> Val {
        let variants = [("Some", Val::Tuple(vec![val])), ("None", Val::UNIT)];
        self.either_variant(condition, variants)
    }

    /// Whether the enum at `place` is the variant `name`, and its fields, unless it can't be.
    pub fn as_variant(
        &mut self,
        place: &Place,
        name: &'static str,
    ) -> Flow<Option<(Value, Place)>> {
        let Some(fields) = self.find_member(place.clone(), Member::Named(name))? else {
            return Ok(None);
        };
        let tag = self.member(place.clone(), Member::Named(TAG))?;
        let tag = self.read(&tag)?;
        let wanted = self.ir.u32(variant_tag(name));
        let tag = self.scalar(&tag)?;
        // Giving the very condition back lets range analysis use it.
        let is_so = match self.ir.program[tag].op {
            Op::Select(condition, first, _) if first == wanted => condition,
            _ => self.compare(Operator::Eq, tag, wanted),
        };
        Ok(Some((is_so, fields)))
    }

    pub fn is_variant(&mut self, val: &Val, name: &'static str) -> Flow<Value> {
        let found = self.as_variant(&Place::Value(val.clone()), name)?;
        Ok(found.map_or_else(|| self.ir.bool(false), |found| found.0))
    }

    /// `if let name(held) = val { then(held) } else { otherwise() }`.
    pub fn case(
        &mut self,
        val: &Val,
        name: &'static str,
        then: impl FnOnce(&mut Self, Val) -> Flow,
        otherwise: impl FnOnce(&mut Self) -> Flow,
    ) -> Flow {
        let Some(held) = val.held(name) else {
            return otherwise(self);
        };
        let is_so = self.is_variant(val, name)?;
        self.branch(is_so, |this| then(this, held), otherwise)
    }

    /// The `None` or the `Err` that `val` is, where it is neither `Some` nor `Ok`.
    pub fn failure(&mut self, val: &Val) -> Flow {
        match (val.held("Err"), val.field("None")) {
            (Some(error), _) => Ok(self.holding("Err", error)),
            (_, Some(_)) => Ok(self.none()),
            // No path leads here.
            _ => Err(Stop::Jumped),
        }
    }

    /// `inner?`, in the function or closure that is labelled `label`.
    pub fn question_mark(&mut self, label: LabelId, inner: &Expr) -> Flow {
        let val = self.expr(inner)?;
        let name = success(&val);
        let succeeds = self.is_variant(&val, name)?;
        let leave = |this: &mut Self| {
            let failure = this.failure(&val)?;
            this.jump(label, false, failure)
        };
        self.branch(succeeds, |_| Ok(Val::UNIT), leave)?;
        val.held(name).ok_or(Stop::Jumped)
    }

    /// `val`, or what it refers to.
    pub fn referent(&mut self, val: &Val) -> Flow {
        let place = self.follow(Place::Value(val.clone())).0;
        self.read(&place)
    }

    /// `==`, as `derive(PartialEq)` defines it.
    pub fn equal(&mut self, left: &Val, right: &Val) -> Flow<Value> {
        let sides = [left, right].map(|side| self.follow(Place::Value(side.clone())).0);
        if sides.iter().any(|side| self.is_slice(side)) {
            return self.equal_slices(&sides[0], &sides[1]);
        }
        let left = self.referent(left)?;
        let right = self.referent(right)?;
        let mut all = self.ir.bool(true);
        match (&left, &right) {
            (&Val::Item(a), &Val::Item(b)) => {
                let lanes = self.compare(Operator::Eq, a, b);
                all = self.ir.reduce(BinaryOp::And, lanes);
            }
            (Val::Struct(fields), _) if left.is_enum() => {
                for (name, own) in fields {
                    let Some(other) = right.field(name) else {
                        continue;
                    };
                    let mut agree = self.equal(own, other)?;
                    if *name != TAG {
                        let matters = self.is_variant(&left, name)?;
                        let is_idle = self.ir.not(matters);
                        agree = self.ir.binary(BinaryOp::Or, is_idle, agree);
                    }
                    all = self.ir.and(all, agree);
                }
            }
            (Val::Tuple(_) | Val::Array(_) | Val::Struct(_), _) => {
                all = self.ir.bool(left.parts().len() == right.parts().len());
                for (own, other) in left.parts().into_iter().zip(right.parts()) {
                    let agree = self.equal(own, other)?;
                    all = self.ir.and(all, agree);
                }
            }
            _ => return self.unsupported("comparing these"),
        }
        Ok(all)
    }
}

/// The variant of an `Option` or a `Result` that `?` lets through.
pub fn success(val: &Val) -> &'static str {
    if val.field("Ok").or(val.field("Err")).is_some() {
        "Ok"
    } else {
        "Some"
    }
}
