//! A variable's facts, which are those of the value or the type that it is declared with.

use syn::Type;

use super::value::Value;
use super::{Evident, Facts, Indices, Settled, Sort, Summary, Timing};
use crate::body::tree::{Function, Let, Param, Pattern};
use crate::support::{bare_type, type_ident};

impl Facts<'_> {
    pub(super) fn parameter(&mut self, param: &Param) {
        let Function { header, locals, .. } = self.function;
        let tensor = param
            .variable
            .and_then(|local| locals[local].tensor.as_ref());
        let is_tensor = tensor.is_some();
        let mut summary = Summary::of_type(&param.ty, header);
        if let Some(tensor) = tensor {
            let item = tensor.item.as_ref();
            summary = Summary {
                sort: item.map_or(Sort::Memory, |item| Sort::of_tensor(item, header)),
                ..Summary::default()
            };
        } else if header.context.is_kernel() {
            summary.indices = Indices::None;
            summary.timing = Timing::RunTime;
        }
        self.bind(&param.pattern, &summary.into());
        let Some(local) = param.variable.filter(|_| !param.is_self) else {
            return;
        };
        let variable = &mut self.variables[local];
        if header.context.is_kernel() {
            variable.settled = is_tensor.then_some(Settled::Reference);
        } else {
            variable.settled =
                matches!(bare_type(&param.ty), Type::Reference(_)).then_some(Settled::Reference);
            variable.evident = Evident::of_type(&param.ty);
        }
    }

    pub(super) fn bind(&mut self, pattern: &Pattern, value: &Value) {
        match pattern {
            Pattern::Any | Pattern::Compare(..) => {}
            Pattern::Bind(id) => {
                let local = &self.function.locals[*id];
                let mut value = value.clone();
                if local.is_mutable || local.by_reference {
                    value.fields.clear();
                }
                if local.is_mutable {
                    value.summary.timing = Timing::RunTime;
                }
                self.variables[*id].value = value;
            }
            Pattern::All(patterns) | Pattern::Either(patterns, _) => {
                patterns.iter().for_each(|inner| self.bind(inner, value))
            }
            Pattern::Deref(inner) | Pattern::Named(_, inner) => self.bind(inner, value),
            Pattern::Parts(parts) => {
                for part in parts {
                    let own = if part.is_field {
                        value.field(&part.member)
                    } else {
                        value.summary.part().into()
                    };
                    self.bind(&part.pattern, &own);
                }
            }
        }
    }

    pub(super) fn declare(&mut self, declaration: &Let) {
        let Let {
            binding,
            annotation,
            value: given,
            ..
        } = declaration;
        let mut value = match given {
            Some(given) => self.value(given),
            None => Summary {
                timing: Timing::RunTime,
                ..Summary::default()
            }
            .into(),
        };
        if let Some((_, otherwise)) = &declaration.otherwise {
            self.value(otherwise);
        }
        if let Some((_, ty)) = annotation {
            value.summary.sort = value
                .summary
                .sort
                .max(Sort::of_type(ty, &self.function.header));
            if type_ident(ty).is_some_and(|name| name == "u32") {
                value.summary.indices = Indices::None;
            }
        }
        self.bind(&binding.pattern, &value);
        let Some(local) = binding.variable else {
            return;
        };
        let given = given.as_ref();
        let (per_axis, evident) = match annotation {
            Some((_, ty)) => (None, Evident::of_type(ty)),
            None => (
                given
                    .and_then(|given| self.per_axis_call(given))
                    .map(|call| call.0),
                given
                    .and_then(|given| self.evident(given))
                    .map(Evident::held),
            ),
        };
        let settled = given.and_then(|given| self.settled(given));
        let variable = &mut self.variables[local];
        variable.per_axis = per_axis;
        variable.evident = evident;
        variable.settled = settled;
    }
}
