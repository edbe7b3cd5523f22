//! Mistakes on the left of an assignment.

use super::{Finder, Verdict};
use crate::body::check::facts::Settled;
use crate::body::tree::{Access, Expr, Kind, Site};

impl Finder<'_> {
    /// Records what is wrong with assigning to `place`.
    pub(super) fn target(&mut self, place: &Expr) {
        if let Kind::Places(_, places) = &place.kind {
            return places.iter().for_each(|place| self.target(place));
        }
        let verdict = self
            .not_an_each_output(place)
            .and_then(|()| self.not_an_input(place, place.site))
            .and_then(|()| self.reassignable(place));
        self.record(place, verdict);
    }

    fn not_an_each_output(&self, place: &Expr) -> Verdict {
        let whole = match &place.bare().kind {
            Kind::Deref(_, inner) => inner,
            _ => place,
        };
        match self.facts.tensor(whole) {
            Some((name, tensor)) if tensor.access == Access::Each => Err(place.site.error(
                format!("an `#[each]` output is set with `{name}.write(value)`"),
            )),
            _ => Ok(()),
        }
    }

    /// It is a mistake at `site` to write to `place`, if that is part of a kernel's input.
    pub(super) fn not_an_input(&self, place: &Expr, site: Site) -> Verdict {
        let function = self.facts.function;
        match place.root().map(|root| &function.locals[root]) {
            Some(local) if local.tensor.as_ref().is_some_and(|tensor| tensor.access == Access::Read) => {
                Err(site.error(format!(
                    "`{}` is an input of `{}`, so it can't be written; take it as `&mut`, under `#[each]`, `#[tile(..)]` or `#[scatter]`",
                    local.name, function.header.name
                )))
            }
            _ => Ok(()),
        }
    }

    fn reassignable(&self, place: &Expr) -> Verdict {
        let (Some(local), Some(settled)) = (place.variable(), self.facts.settled(place)) else {
            return Ok(());
        };
        let name = &self.facts.function.locals[local].name;
        Err(place.site.error(match settled {
            _ if self.facts.tensor(place).is_some() => {
                format!("`{name}` is a whole tensor; set one element, as in `{name}[i] = value`")
            }
            Settled::Reference => return Ok(()),
            Settled::Range => {
                "kernels can't reassign a range; keep its ends in variables".to_owned()
            }
        }))
    }
}
