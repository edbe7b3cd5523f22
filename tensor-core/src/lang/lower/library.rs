//! The part of `std` that is not arithmetic: each call goes to what implements its receiver.

use super::expr::is_place;
use super::orders::marked_key;
use super::streams::Stream;
use super::variants::success;
use super::{Flow, Lowering, Place, Val};
use crate::lang::hidden::Intrinsic;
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
        let Some((receiver, rest)) = args.split_first() else {
            return self.on_host(name);
        };
        if !is_method && matches!(name, "from_fn" | "successors") && form == bool::form() {
            let args = self.exprs(args)?;
            return Ok(Stream::Generated(args).into());
        }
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
            return self.slice_method(name, &place, &args);
        }
        let val = self.read(&place)?;
        if let [Expr::Text(message)] = rest {
            return self.unwrap(&val, success(&val), message);
        }
        let args = self.exprs(rest)?;
        match val {
            Val::Stream(stream) if name == "clone" => Ok(self.rest_of(stream)),
            _ if name == "clone" => Ok(val),
            _ if val.is_enum() => self.option_method(name, &place, &val, &args),
            Val::Item(number) => self.number_method(name, number, &args),
            Val::Steps(_) | Val::Stream(_) | Val::Array(_) => {
                let stream = self.stream(&val)?;
                match self.adapt(name, stream.clone(), &args)? {
                    Some(adapted) => Ok(adapted),
                    None => self.consume(name, &stream, &form, &args),
                }
            }
            _ => self.on_host(name),
        }
    }

    fn library_function(&mut self, name: &str, len: usize, form: &Form, args: &[Val]) -> Flow {
        match (name, args, form) {
            ("__sort_key", [key], _) => Ok(marked_key(key, form)),
            ("try_into", [slice @ Val::Ref(_)], _) => {
                let slice = self.follow(Place::Value(slice.clone())).0;
                let [found, wanted] = [self.count(&slice)?, self.ir.u32(len as u32)];
                let fits = self.compare(Operator::Eq, found, wanted);
                let array = self.make_array(len as u32, |this, index| {
                    let item = this.item_where(slice.clone(), index, fits)?;
                    this.read(&item)
                })?;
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
            ("from_le_bytes" | "from_be_bytes", [Val::Array(bytes)], &Form::Scalar(element)) => {
                self.of_bytes(name, bytes, element)
            }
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
    let starts = ["sort", "select_nth", "rotate", "copy_from", "get_or_insert"];
    name.ends_with("_mut")
        || starts.iter().any(|start| name.starts_with(start))
        || matches!(
            name,
            "take" | "replace" | "insert" | "swap" | "reverse" | "fill"
        )
}
