//! The part of `std` that is not arithmetic: each call goes to what implements its receiver.

use std::rc::Rc;

use super::expr::is_place;
use super::streams::Stream;
use super::variants::success;
use super::{Flow, Lowering, Place, Val};
use crate::lang::hidden::{Body, Intrinsic};
use crate::lang::syntax::{Expr, Operator};
use crate::lang::value::{DeviceValue, Form};

impl Lowering {
    pub fn library(
        &mut self,
        name: &str,
        generics: &Intrinsic,
        is_method: bool,
        args: &[Expr],
    ) -> Flow {
        let form = generics.form.clone().unwrap_or(Form::Tuple(Vec::new()));
        if !is_method && form == <((),)>::__form() && !matches!(name, "min" | "max" | "__sort_key")
        {
            let args = self.exprs(args)?;
            return self.source(name, &args);
        }
        let Some((receiver, rest)) = args.split_first() else {
            return match name {
                "empty" => self.source(name, &[]),
                _ => self.on_host(name),
            };
        };
        if !is_method
            && matches!(
                name,
                "from_fn"
                    | "swap"
                    | "replace"
                    | "into"
                    | "try_from"
                    | "try_into"
                    | "__sort_key"
                    | "from_le_bytes"
                    | "from_be_bytes"
                    | "from_ne_bytes"
                    | "from_digit"
                    | "from_u32"
            )
        {
            let args = match receiver {
                Expr::At(_, Expr::Slice { .. }) if name == "try_into" => {
                    vec![self.borrow(receiver)?]
                }
                _ => self.exprs(args)?,
            };
            return self.library_function(name, generics.len, &form, &args);
        }
        let place = self.place(receiver)?;
        let (mut place, is_borrowed) = self.follow(place);
        if let (Place::Value(val), false) = (&place, is_borrowed || is_place(receiver))
            && may_change_receiver(name)
        {
            let temporary = Place::Slot(self.spill(val, "temporary")?);
            place = self.follow(temporary).0;
        }
        let is_array = self.is_slice(&place)
            || matches!(place, Place::Value(Val::Indexed(_)))
            || self.length(&place).is_some();
        if is_array && name != "clone" && (name != "into_iter" || is_borrowed) {
            let args = self.exprs(rest)?;
            return match name {
                "cmp" | "partial_cmp" | "min" | "max" | "clamp" => {
                    let val = self.read(&place)?;
                    self.order_method(name, &form, &[vec![val], args].concat())
                }
                _ if name.ends_with("_chunk") => self.chunk(name, &place, generics.len as u32),
                _ => self.slice_method(name, &place, &form, &args),
            };
        }
        let val = self.read(&place)?;
        if let [Expr::Text(message)] = rest {
            return self.unwrap(&val, success(&val), message);
        }
        let args = self.exprs(rest)?;
        let bounds = match &val {
            Val::Steps(steps) if matches!(name, "contains" | "is_empty" | "start" | "end") => {
                self.bounds_of(steps)
            }
            other => other.clone(),
        };
        if let Some(result) = self.range_method(name, &bounds, &args)? {
            return Ok(result);
        }
        match val {
            Val::Stream(stream) if name == "clone" => self.rest_of(stream).map(Val::Stream),
            _ if name == "clone" => Ok(val),
            _ if val.is_enum() => self.option_method(name, &place, &val, &args),
            Val::Item(number) if matches!(name, "min" | "max") => {
                self.order_method(name, &form, &[vec![Val::Item(number)], args].concat())
            }
            Val::Item(number) => self.number_method(name, number, &args),
            Val::Tuple(parts) if name.starts_with("as_") => self.duration_method(name, &parts),
            _ if val.is_wide() => self.wide_method(name, &[vec![val], args].concat()),
            _ if matches!(val, Val::Steps(_) | Val::Stream(_) | Val::Array(_))
                || val.is_range() =>
            {
                let mut stream = self.stream(&val)?;
                if advances(name) && (is_borrowed || is_place(receiver)) {
                    stream = self.lent(stream)?;
                }
                self.iterator_method(name, stream, &form, &args)
            }
            _ => self.order_method(name, &form, &[vec![val], args].concat()),
        }
    }

    fn iterator_method(
        &mut self,
        name: &str,
        stream: Rc<Stream>,
        form: &Form,
        args: &[Val],
    ) -> Flow {
        match self.adapt(name, stream.clone(), args)? {
            Some(adapted) => Ok(adapted),
            None => self.consume(name, &stream, form, args),
        }
    }

    /// A method of `Iterator`, on a value of the user's whose `next` has this body.
    pub fn of_own_iterator(
        &mut self,
        name: &str,
        next: fn() -> Body,
        form: &Form,
        args: &[Expr],
    ) -> Flow {
        let Some((receiver, rest)) = args.split_first() else {
            return self.on_host(name);
        };
        let state = self.place(receiver)?;
        let iterator = self.own_iterator(next, state, advances(name) && is_place(receiver))?;
        let stream = self.stream(&iterator)?;
        let args = self.exprs(rest)?;
        self.iterator_method(name, stream, form, &args)
    }

    /// It changes a copy of `state`, unless that `is_lent` or is a reference.
    pub fn own_iterator(&mut self, next: fn() -> Body, state: Place, is_lent: bool) -> Flow {
        let (mut state, is_borrowed) = self.follow(state);
        if !is_lent && !is_borrowed {
            let val = self.read(&state)?;
            state = Place::deferred("iterator");
            self.write(&state, &val)?;
        }
        Ok(Stream::Own(state, self.instance(next)).into())
    }

    /// The iterator that the function `name` of `std::iter` gives.
    fn source(&mut self, name: &str, args: &[Val]) -> Flow {
        let items = |items: &[Val]| Stream::Items {
            source: Place::Value(Val::Array(items.into())),
            by_reference: false,
        };
        Ok(match (name, args) {
            ("empty", []) | ("once", [_]) => items(args),
            ("repeat", [_]) => Stream::Cycle(Rc::new(items(args))),
            ("repeat_n", [_, count]) => {
                let endless = Stream::Cycle(Rc::new(items(&args[..1])));
                Stream::Take(Rc::new(endless), self.plain_index(count)?)
            }
            ("repeat_with", [make]) => Stream::RepeatWith(make.clone()),
            ("zip", [first, second]) => Stream::Zip(self.stream(first)?, self.stream(second)?),
            ("from_fn", [make]) => Stream::FromFn(make.clone()),
            ("successors", [first, step]) => Stream::Successors(first.clone(), step.clone()),
            _ => return self.on_host(name),
        }
        .into())
    }

    fn library_function(&mut self, name: &str, len: usize, form: &Form, args: &[Val]) -> Flow {
        match (name, args, form) {
            ("__sort_key", [key], _) => self.as_key(key, form),
            ("try_into", [slice @ Val::Ref(_)], _) => {
                let slice = self.follow(Place::Value(slice.clone())).0;
                let [found, wanted] = [self.count(&slice)?, self.ir.u32(len as u32)];
                let fits = self.compare(Operator::Eq, found, wanted);
                let array = self.array_of(&slice, len as u32, fits)?;
                let variants = [("Ok", array), ("Err", Val::UNIT)];
                Ok(self.either_variant(
                    fits,
                    variants.map(|(name, held)| (name, Val::Tuple(vec![held]))),
                ))
            }
            ("try_from" | "try_into", [val], &Form::Scalar(element)) => {
                let val = self.scalar(val)?;
                Ok(self.converted(val, element))
            }
            ("from_digit" | "from_u32", ..) => self.char_of(args),
            (
                "from_le_bytes" | "from_be_bytes" | "from_ne_bytes",
                [Val::Array(bytes)],
                &Form::Scalar(element),
            ) => self.of_bytes(name, bytes, element),
            ("from_fn", [item], _) => self.make_array(len as u32, |this, index| {
                this.invoke(item, vec![Val::Item(index)])
            }),
            ("swap", [Val::Ref(first), Val::Ref(second)], _) => self.swap_places(first, second),
            ("replace", [Val::Ref(place), new], _) => {
                let old = self.read(place)?;
                self.write(place, new).map(|()| old)
            }
            ("into", [val], Form::Line(..)) => {
                let scalar = self.scalar(val)?;
                Ok(self.assemble(form, &mut |_, _| scalar))
            }
            ("into", [val], _) => self.cast_to(val, form),
            _ => self.on_host(name),
        }
    }
}

/// A temporary needs variables for such a method.
fn may_change_receiver(name: &str) -> bool {
    let starts = [
        "sort",
        "select_nth",
        "rotate",
        "copy_",
        "clone_from",
        "fill",
        "make_ascii",
        "get_or_insert",
    ];
    name.ends_with("_mut")
        || starts.iter().any(|start| name.starts_with(start))
        || matches!(
            name,
            "take" | "take_if" | "replace" | "insert" | "swap" | "swap_with_slice" | "reverse"
        )
}

/// Whether this method of iterators leaves the items that it doesn't take for later.
fn advances(name: &str) -> bool {
    matches!(
        name,
        "next"
            | "nth"
            | "any"
            | "all"
            | "find"
            | "find_map"
            | "position"
            | "try_fold"
            | "try_for_each"
            | "peek"
            | "next_if"
            | "next_if_eq"
            | "by_ref"
    )
}
