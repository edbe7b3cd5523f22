//! The methods that use an iterator up.

use std::rc::Rc;

use super::streams::{Stream, backwards};
use super::variants::success;
use super::wide::high_half;
use super::{Flow, Lowering, Place, Val};
use crate::element::ElementType;
use crate::ir::{BinaryOp, Value};
use crate::lang::syntax::Operator;
use crate::lang::value::Form;

type Step<'a> = &'a mut dyn FnMut(&mut Lowering, Val, Val) -> Flow;

impl Lowering {
    /// `form` is the type of a sum or a product.
    pub fn consume(&mut self, name: &str, stream: &Rc<Stream>, form: &Form, args: &[Val]) -> Flow {
        match (name, args, &**stream) {
            ("sum" | "product", [], _) => self.total(stream, form, name == "sum"),
            ("fold", [start, step], _) => self.fold(stream, start, &mut |this, total, item| {
                this.invoke(step, vec![total, item])
            }),
            ("for_each", [act], _) => self.drive(stream, false, &mut |this, item| {
                this.invoke(act, vec![item])
            }),
            ("len", [], _) => self.trips(stream).map(Val::Item),
            ("count", [], _) => {
                let counter = self.counter();
                self.drive(stream, false, &mut |this, _| {
                    this.advance(counter);
                    Ok(Val::UNIT)
                })?;
                Ok(Val::Item(self.ir.get(counter)))
            }
            ("any", [test], _) => self
                .any_item(stream, &mut |this, item| this.test(test, item))
                .map(Val::Item),
            ("all", [test], _) => {
                let any_fails = self.any_item(stream, &mut |this, item| {
                    let passes = this.test(test, item)?;
                    Ok(this.ir.not(passes))
                })?;
                Ok(Val::Item(self.ir.not(any_fails)))
            }
            ("nth", [wanted], _)
                if matches!(
                    **stream,
                    Stream::Steps(_) | Stream::Spans(_) | Stream::Items { .. }
                ) =>
            {
                self.nth_directly(stream, wanted)
            }
            ("next" | "nth" | "find" | "find_map" | "position", ..) => match (name, &**stream) {
                ("next", Stream::Pulled(cursor)) => self.next_of(cursor),
                _ => self.search(name, stream, args),
            },
            ("peek" | "next_if" | "next_if_eq", ..) => self.look_ahead(name, stream, args),
            ("rfind", ..) => self.search("find", &Rc::new(backwards(stream)), args),
            ("next_back", ..) => self.search("next", &Rc::new(backwards(stream)), args),
            ("rfold", ..) => self.consume("fold", &Rc::new(backwards(stream)), form, args),
            ("try_fold", [start, step], _) => {
                self.try_fold(stream, start, &mut |this, total, item| {
                    this.invoke(step, vec![total, item])
                })
            }
            ("try_for_each", [act], _) => {
                self.try_fold(stream, &Val::UNIT, &mut |this, _, item| {
                    this.invoke(act, vec![item])
                })
            }
            ("eq" | "ne", [other], _) => {
                let other = self.stream(other)?;
                let mut verdict = self.equal_streams(stream, &other)?;
                if name == "ne" {
                    verdict = self.ir.not(verdict);
                }
                Ok(Val::Item(verdict))
            }
            ("rposition", [test], _) => {
                let trips = self.trips(stream)?;
                self.leavable(|this, end| {
                    this.count_to(trips, false, &mut |this, turn| {
                        let left = this.ir.binary(BinaryOp::Sub, trips, turn);
                        let n = this.ir.with_constant(BinaryOp::Sub, left, 1);
                        let item = this.nth_of(stream, n)?;
                        let passes = this.test(test, item)?;
                        let found = this.holding("Some", Val::Item(n));
                        this.leave_if(passes, end, found)
                    })?;
                    Ok(this.none())
                })
            }
            ("remainder", [], Stream::Resumed(inner, _)) => self.consume(name, inner, form, args),
            (
                "remainder",
                [],
                Stream::Pieces {
                    source,
                    stride,
                    count,
                    ..
                },
            ) => {
                let ends = [
                    self.ir.binary(BinaryOp::Mul, *count, *stride),
                    self.count(source)?,
                ];
                Ok(Val::Ref(Box::new(self.part(source, ends)?)))
            }
            ("last", [], _) => self.reduce(stream, &mut |_, _, item| Ok(item)),
            ("reduce", [step], _) => self.reduce(stream, &mut |this, total, item| {
                this.invoke(step, vec![total, item])
            }),
            ("min" | "max" | "min_by" | "max_by" | "min_by_key" | "max_by_key", ..) => {
                self.extreme(name, stream, form, args.first())
            }
            _ => self.on_host(name),
        }
    }

    fn fold(&mut self, stream: &Rc<Stream>, start: &Val, step: Step<'_>) -> Flow {
        let total = Place::deferred("total");
        self.write(&total, start)?;
        self.drive(stream, false, &mut |this, item| {
            let old = this.read(&total)?;
            let new = step(this, old, item)?;
            this.write(&total, &new).map(|()| Val::UNIT)
        })?;
        self.read(&total)
    }

    /// A fold that stops at the first `None` or `Err` that `step` gives.
    fn try_fold(&mut self, stream: &Rc<Stream>, start: &Val, step: Step<'_>) -> Flow {
        let mut good = None;
        self.leavable(|this, end| {
            let total = this.fold(stream, start, &mut |this, total, item| {
                let outcome = step(this, total, item)?;
                let name = *good.insert(success(&outcome));
                let give_up = |this: &mut Self| {
                    let failure = this.failure(&outcome)?;
                    this.jump(end, false, failure)
                };
                this.case(&outcome, name, |_, total| Ok(total), give_up)
            })?;
            match good {
                Some(name) => Ok(this.holding(name, total)),
                None => this.unsupported("trying each item of an iterator that never has any"),
            }
        })
    }

    fn look_ahead(&mut self, name: &str, stream: &Rc<Stream>, args: &[Val]) -> Flow {
        let cursor = self.cursor(stream)?;
        let next = self.upcoming(&cursor)?;
        let decide = |this: &mut Self, item: Val| {
            let is_taken = match (name, args) {
                ("next_if", [test]) => this.test(test, item.borrowed())?,
                ("next_if_eq", [wanted]) => this.equal(&item, wanted)?,
                _ => return Ok(this.holding("Some", item.borrowed())),
            };
            this.only_if(is_taken, |this| Ok(this.pass_upcoming(&cursor)))?;
            Ok(this.some_if(is_taken, item))
        };
        self.case(&next, "Some", decide, |this| Ok(this.none()))
    }

    fn equal_streams(&mut self, first: &Rc<Stream>, second: &Rc<Stream>) -> Flow<Value> {
        let second = self.cursor(second)?;
        let differ = self.any_item(first, &mut |this, item| {
            let item = this.holding("Some", item);
            let other = this.next_of(&second)?;
            let agree = this.equal(&item, &other)?;
            Ok(this.ir.not(agree))
        })?;
        let no = Val::Item(self.ir.bool(false));
        let ends_too = |this: &mut Self| {
            let extra = this.next_of(&second)?;
            this.is_variant(&extra, "None").map(Val::Item)
        };
        let verdict = self.branch(differ, |_| Ok(no), ends_too)?;
        self.scalar(&verdict)
    }

    fn total(&mut self, stream: &Rc<Stream>, form: &Form, adds: bool) -> Flow {
        // Rust's sum of no floats is -0.0, which leaves any first term as it is.
        let (operator, start) = if adds {
            (Operator::Add, -0.0f32)
        } else {
            (Operator::Mul, 1.0)
        };
        let whole = Val::Item(self.ir.u32(start as u32));
        let start = self.ir.u32(start.to_bits());
        let start = self
            .ir
            .unary(crate::ir::UnaryOp::Bitcast(ElementType::F32), start);
        let start = match high_half(form) {
            Some(high) => self.widened(&whole, high)?,
            None => self.assemble(form, &mut |this, element| this.ir.cast(start, element)),
        };
        self.fold(stream, &start, &mut |this, total, item| {
            this.operate(operator, &[total, item])
        })
    }

    fn reduce(&mut self, stream: &Rc<Stream>, step: Step<'_>) -> Flow {
        let none = self.none();
        self.fold(stream, &none, &mut |this, so_far, item| {
            let first = item.clone();
            let new = this.case(
                &so_far,
                "Some",
                |this, old| step(this, old, item),
                |_| Ok(first),
            )?;
            Ok(this.holding("Some", new))
        })
    }

    pub fn any_item(
        &mut self,
        stream: &Rc<Stream>,
        test: &mut dyn FnMut(&mut Self, Val) -> Flow<Value>,
    ) -> Flow<Value> {
        let [no, yes] = [false, true].map(|truth| Val::Item(self.ir.bool(truth)));
        let found = self.leavable(|this, end| {
            this.drive(stream, false, &mut |this, item| {
                let passes = test(this, item)?;
                this.leave_if(passes, end, yes.clone())
            })?;
            Ok(no)
        })?;
        self.scalar(&found)
    }

    /// `nth`, where passing over the earlier items has no effect, and so needs no loop.
    fn nth_directly(&mut self, stream: &Rc<Stream>, wanted: &Val) -> Flow {
        let (wanted, trips) = (self.plain_index(wanted)?, self.trips(stream)?);
        let exists = self.ir.binary(BinaryOp::Lt, wanted, trips);
        let found = |this: &mut Self| {
            let item = this.nth_of(stream, wanted)?;
            Ok(this.holding("Some", item))
        };
        self.branch(exists, found, |this| Ok(this.none()))
    }

    /// The first item that is wanted, or what the method `name` makes of it.
    fn search(&mut self, name: &str, stream: &Rc<Stream>, args: &[Val]) -> Flow {
        self.leavable(|this, end| {
            this.numbered(stream, false, &mut |this, n, item| {
                let (is_wanted, result) = match (name, args) {
                    ("find", [test]) => (this.test(test, item.borrowed())?, item),
                    ("position", [test]) => (this.test(test, item)?, Val::Item(n)),
                    ("nth", [wanted]) => {
                        let wanted = this.plain_index(wanted)?;
                        (this.compare(Operator::Eq, n, wanted), item)
                    }
                    ("find_map", [change]) => {
                        let found = this.invoke(change, vec![item])?;
                        let is_some = this.is_variant(&found, "Some")?;
                        return this.leave_if(is_some, end, found);
                    }
                    _ => (this.ir.bool(true), item),
                };
                let result = this.holding("Some", result);
                this.leave_if(is_wanted, end, result)
            })?;
            Ok(this.none())
        })
    }

    /// The first of the least items, or the last of the greatest. Each is kept with its key.
    fn extreme(
        &mut self,
        name: &str,
        stream: &Rc<Stream>,
        plan: &Form,
        closure: Option<&Val>,
    ) -> Flow {
        let by_key = name.ends_with("_key");
        let none = self.none();
        let best = self.fold(stream, &none, &mut |this, so_far, item| {
            let key = match closure {
                Some(key) if by_key => this.invoke(key, vec![item.borrowed()])?,
                Some(_) => item.clone(),
                None => this.as_key(&item, plan)?,
            };
            let new = this.holding("Some", Val::Tuple(vec![key.clone(), item]));
            let contest = |this: &mut Self, old: Val| {
                let old_key = old.parts()[0].clone();
                let is_less = match closure {
                    Some(compare) if !by_key => {
                        let ordering =
                            this.invoke(compare, vec![old_key.borrowed(), key.borrowed()])?;
                        this.is_ordered(&ordering, Operator::Gt)?
                    }
                    _ => this.less(&key, &old_key)?,
                };
                let wins = if name.starts_with("min") {
                    is_less
                } else {
                    this.ir.not(is_less)
                };
                this.branch(wins, |_| Ok(new.clone()), |_| Ok(so_far.clone()))
            };
            this.case(&so_far, "Some", contest, |_| Ok(new.clone()))
        })?;
        let is_some = self.is_variant(&best, "Some")?;
        Ok(match best.held("Some") {
            Some(best) => self.some_if(is_some, best.parts()[1].clone()),
            None => none,
        })
    }
}
