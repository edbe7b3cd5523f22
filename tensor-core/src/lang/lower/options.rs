//! The methods of `Option` and `Result`.

use super::variants::success;
use super::{Flow, Lowering, Place, Stop, Val};
use crate::ir::BinaryOp;
use crate::lang::syntax::Member;

impl Lowering {
    /// What `val` holds as the variant `name`, after a fault if it is another.
    pub fn unwrap(&mut self, val: &Val, name: &'static str, message: &str) -> Flow {
        let is_so = self.is_variant(val, name)?;
        self.require(is_so, message);
        val.held(name).ok_or(Stop::Jumped)
    }

    /// `val` is what `place` holds.
    pub fn option_method(&mut self, name: &str, place: &Place, val: &Val, args: &[Val]) -> Flow {
        let good = success(val);
        // What a closure for the other case is given: the error, or nothing.
        let error = || Vec::from_iter(val.held("Err"));
        let fail = |this: &mut Self| this.failure(val);
        let call = |closure| move |this: &mut Self, held| this.invoke(closure, vec![held]);
        let keep = |this: &mut Self, held| Ok(this.holding(good, held));
        let give = |other: &Val| {
            let other = other.clone();
            move |_: &mut Self| Ok(other)
        };
        let recover = |this: &mut Self, closure| {
            this.failure(val)?;
            this.invoke(closure, error())
        };
        let [no, yes] = [false, true].map(|truth| Val::Item(self.ir.bool(truth)));
        match (name, args) {
            ("is_some" | "is_ok", []) => self.is_variant(val, good).map(Val::Item),
            ("is_none", []) => self.is_variant(val, "None").map(Val::Item),
            ("is_err", []) => self.is_variant(val, "Err").map(Val::Item),
            ("is_some_and" | "is_ok_and", [test]) => self.case(val, good, call(test), give(&no)),
            ("is_none_or", [test]) => self.case(val, good, call(test), give(&yes)),
            ("is_err_and", [test]) => self.case(val, "Err", call(test), give(&no)),
            ("unwrap", []) if good == "Ok" => self.unwrap(val, good, "called `unwrap` on an `Err`"),
            ("unwrap", []) => self.unwrap(val, good, "called `unwrap` on `None`"),
            ("unwrap_err", []) => self.unwrap(val, "Err", "called `unwrap_err` on an `Ok`"),
            ("unwrap_or", [other]) => self.case(val, good, |_, held| Ok(held), give(other)),
            ("unwrap_or_else", [make]) => {
                self.case(val, good, |_, held| Ok(held), |this| recover(this, make))
            }
            ("map", [change]) => self.change(val, good, call(change)),
            ("map_err", [change]) => self.change(val, "Err", call(change)),
            ("copied" | "cloned", []) => self.change(val, good, |this, held| this.copied(held)),
            ("map_or", [other, change]) => self.case(val, good, call(change), give(other)),
            ("map_or_else", [make, change]) => {
                self.case(val, good, call(change), |this| recover(this, make))
            }
            ("and", [other]) => self.case(val, good, |_, _| Ok(other.clone()), fail),
            ("and_then", [next]) => self.case(val, good, call(next), fail),
            ("flatten", []) => self.case(val, good, |_, held| Ok(held), fail),
            ("or", [other]) => self.case(val, good, keep, give(other)),
            ("or_else", [make]) => self.case(val, good, keep, |this| recover(this, make)),
            ("xor", [other]) => {
                let none = self.none();
                let alone = |this: &mut Self, held| {
                    this.case(other, good, |_, _| Ok(none), |this| keep(this, held))
                };
                self.case(val, good, alone, give(other))
            }
            ("filter", [test]) => {
                let filter = |this: &mut Self, held: Val| {
                    let passes = this.test(test, held.borrowed())?;
                    Ok(this.some_if(passes, held))
                };
                self.case(val, good, filter, fail)
            }
            ("zip", [other]) => match (val.held(good), other.held(good)) {
                (Some(first), Some(second)) => {
                    let has_first = self.is_variant(val, good)?;
                    let has_second = self.is_variant(other, good)?;
                    let has_both = self.ir.binary(BinaryOp::And, has_first, has_second);
                    Ok(self.some_if(has_both, Val::Tuple(vec![first, second])))
                }
                _ => Ok(self.none()),
            },
            ("ok" | "err", []) => {
                let wanted = if name == "ok" { "Ok" } else { "Err" };
                let is_so = self.is_variant(val, wanted)?;
                Ok(match val.held(wanted) {
                    Some(held) => self.some_if(is_so, held),
                    None => self.none(),
                })
            }
            ("ok_or" | "ok_or_else", [error]) => self.case(
                val,
                good,
                |this, held| Ok(this.holding("Ok", held)),
                |this| {
                    let error = match name {
                        "ok_or" => error.clone(),
                        _ => this.invoke(error, Vec::new())?,
                    };
                    Ok(this.holding("Err", error))
                },
            ),
            _ => self.option_in_place(name, place, val, args),
        }
    }

    /// The methods that borrow or change the receiver.
    fn option_in_place(&mut self, name: &str, place: &Place, val: &Val, args: &[Val]) -> Flow {
        match (name, args) {
            ("take" | "replace", _) => {
                let new = match args.first() {
                    Some(new) => self.holding("Some", new.clone()),
                    None => self.none(),
                };
                self.write(place, &new)?;
                Ok(val.clone())
            }
            ("into_iter", []) => self.stream(val).map(Val::Stream),
            ("iter" | "iter_mut", []) => self
                .stream(&Val::Ref(Box::new(place.clone())))
                .map(Val::Stream),
            ("inspect", [look]) => {
                let look = |this: &mut Self, held: Val| this.invoke(look, vec![held.borrowed()]);
                self.case(val, success(val), look, |_| Ok(Val::UNIT))
                    .map(|_| val.clone())
            }
            ("take_if", [test]) => {
                let take = |this: &mut Self, _| {
                    let held = this.held_in_place(place, "Some")?;
                    let passes = this.test(test, held)?;
                    let val = this.read(place)?;
                    this.branch(
                        passes,
                        |this| this.option_in_place("take", place, &val, &[]),
                        |this| Ok(this.none()),
                    )
                };
                self.case(val, "Some", take, |this| Ok(this.none()))
            }
            ("get_or_insert_with", [make]) => {
                let new =
                    self.option_method("unwrap_or_else", place, val, std::slice::from_ref(make))?;
                self.option_in_place("insert", place, val, &[new])
            }
            ("insert" | "get_or_insert", [new]) => {
                let mut new = self.holding("Some", new.clone());
                if name == "get_or_insert" {
                    new = self.option_method("or", place, val, &[new])?;
                }
                self.write(place, &new)?;
                self.held_in_place(place, "Some")
            }
            ("as_ref" | "as_mut", []) => {
                let mut borrowed = val.clone();
                if let Val::Struct(fields) = &mut borrowed {
                    for (variant, held) in
                        fields.iter_mut().filter(|field| field.1.parts().len() == 1)
                    {
                        *held = Val::Tuple(vec![self.held_in_place(place, variant)?]);
                    }
                }
                Ok(borrowed)
            }
            _ => self.on_host(name),
        }
    }

    fn held_in_place(&mut self, place: &Place, variant: &'static str) -> Flow {
        let fields = self.member(place.clone(), Member::Named(variant))?;
        Ok(Val::Ref(Box::new(self.member(fields, Member::At(0))?)))
    }

    /// `val`, with what its variant `name` holds changed.
    fn change(
        &mut self,
        val: &Val,
        name: &'static str,
        change: impl FnOnce(&mut Self, Val) -> Flow,
    ) -> Flow {
        let changed = |this: &mut Self, held| {
            let new = change(this, held)?;
            Ok(this.holding(name, new))
        };
        self.case(val, name, changed, |this| match val.held("Ok") {
            Some(held) if name == "Err" => Ok(this.holding("Ok", held)),
            None if name == "Err" => Err(Stop::Jumped),
            _ => this.failure(val),
        })
    }
}
