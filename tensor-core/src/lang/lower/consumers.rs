//! The methods that use an iterator up.

use super::streams::Stream;
use super::{Flow, Lowering, Place, Val};
use crate::element::ElementType;
use crate::ir::{BinaryOp, Value};
use crate::lang::syntax::Operator;
use crate::lang::value::Form;

type Step<'a> = &'a mut dyn FnMut(&mut Lowering, Val, Val) -> Flow;

impl Lowering {
    /// `form` is the type of a sum or a product.
    pub fn consume(&mut self, name: &str, stream: &Stream, form: &Form, args: &[Val]) -> Flow {
        match (name, args, stream) {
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
            ("contains", [value], Stream::Steps(steps)) => {
                let value = self.referent(value)?;
                Ok(Val::Item(self.is_within(steps, self.scalar(&value)?)))
            }
            ("next", [], Stream::Resumed(inner, taken)) => {
                let trips = self.trips(inner)?;
                let next = self.ir.get(*taken);
                let has_more = self.ir.binary(BinaryOp::Lt, next, trips);
                let some = |this: &mut Self| {
                    this.advance(*taken);
                    let item = this.nth_of(inner, next)?;
                    Ok(this.holding("Some", item))
                };
                self.branch(has_more, some, |this| Ok(this.none()))
            }
            ("next" | "nth" | "find" | "find_map" | "position", ..) => {
                self.search(name, stream, args)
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
                self.extreme(name, stream, args.first())
            }
            _ => self.on_host(name),
        }
    }

    fn fold(&mut self, stream: &Stream, start: &Val, step: Step<'_>) -> Flow {
        let total = Place::deferred("total");
        self.write(&total, start)?;
        self.drive(stream, false, &mut |this, item| {
            let old = this.read(&total)?;
            let new = step(this, old, item)?;
            this.write(&total, &new).map(|()| Val::UNIT)
        })?;
        self.read(&total)
    }

    fn total(&mut self, stream: &Stream, form: &Form, adds: bool) -> Flow {
        // Rust's sum of no floats is -0.0, which leaves any first term as it is.
        let (operator, start) = if adds {
            (Operator::Add, -0.0f32)
        } else {
            (Operator::Mul, 1.0)
        };
        let start = self.ir.u32(start.to_bits());
        let start = self
            .ir
            .unary(crate::ir::UnaryOp::Bitcast(ElementType::F32), start);
        let start = self.assemble(form, &mut |this, element| this.ir.cast(start, element));
        self.fold(stream, &start, &mut |this, total, item| {
            this.operate(operator, &[total, item])
        })
    }

    fn reduce(&mut self, stream: &Stream, step: Step<'_>) -> Flow {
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
        stream: &Stream,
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

    /// The first item that is wanted, or what the method `name` makes of it.
    fn search(&mut self, name: &str, stream: &Stream, args: &[Val]) -> Flow {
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
    fn extreme(&mut self, name: &str, stream: &Stream, closure: Option<&Val>) -> Flow {
        let by_key = name.ends_with("_key");
        let none = self.none();
        let best = self.fold(stream, &none, &mut |this, so_far, item| {
            let key = match closure {
                Some(key) if by_key => this.invoke(key, vec![item.borrowed()])?,
                Some(_) => item.clone(),
                None => this.referent(&item)?,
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
