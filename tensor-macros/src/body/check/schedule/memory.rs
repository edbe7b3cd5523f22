//! Finds races, and reads and indices that go astray, in shared arrays and tiles.

use std::collections::HashMap;

use super::Lint;
use super::numbers::Known;
use super::walk::Walk;
use crate::body::tree::{Expr, Kind, LocalId, Site};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Use {
    Read,
    /// A read that may go past the edge.
    Peek,
    Write,
    /// `+=` and the like.
    Update,
}

impl Use {
    pub fn writes(self) -> bool {
        matches!(self, Self::Write | Self::Update)
    }
}

/// Memory that a workgroup shares, and whose every use is seen.
#[derive(Default)]
pub struct Array {
    len: Option<u32>,
    is_unwritten: bool,
    /// By their indices, the elements that have been used since the last barrier.
    recent: HashMap<Vec<u32>, Users>,
}

#[derive(Default)]
struct Users {
    writer: Option<usize>,
    /// The first and the last.
    readers: [Option<usize>; 2],
}

impl<'f> Walk<'f> {
    pub fn declare_array(&mut self, local: LocalId, value: &Expr) {
        if let Kind::Call(call) = &value.bare().kind
            && let Some(shared) = call.shared()
            && !self.function.has_closures
        {
            let array = Array {
                len: shared.literal_len,
                is_unwritten: call.text == "new",
                ..Array::default()
            };
            self.arrays.insert(local, array);
        }
    }

    /// For a use of a variable that may do anything with it.
    pub fn lose_track(&mut self, local: LocalId) {
        self.arrays.remove(&local);
        if self.function.locals[local].tensor.is_some() {
            self.tensors.entry(local).or_default().is_lost = true;
        }
    }

    /// For a call that may be a barrier.
    pub fn wait(&mut self) {
        let arrays = self.arrays.values_mut();
        arrays.for_each(|array| array.recent.clear());
    }

    pub fn indices(&mut self, index: &'f Expr) -> Vec<Known> {
        match &index.bare().kind {
            Kind::Tuple(parts) => parts.iter().map(|part| self.expr(part)).collect(),
            _ => vec![self.expr(index)],
        }
    }

    pub fn place(&mut self, place: &'f Expr, how: Use) {
        let mut base = place.bare();
        let mut levels = Vec::new();
        while let Kind::Index(index) = &base.kind {
            levels.insert(0, self.indices(&index.index));
            base = index.base.bare();
        }
        let local = match &base.kind {
            Kind::Local(_, namesakes) if namesakes.len() == 1 && !levels.is_empty() => namesakes[0],
            _ => return drop(self.expr(base)),
        };
        match &levels[..] {
            _ if self.function.locals[local].tensor.is_none() => {
                self.array_access(local, place.site, &levels.concat(), how)
            }
            [indices] => self.tensor_access(local, place.site, indices, how),
            _ => self.lose_track(local),
        }
    }

    /// The first invocation here whose `index` is `len` or more, and that index.
    pub fn beyond(&self, index: &Known, len: Option<u32>) -> Option<(String, u32)> {
        let values = index.values()?;
        let mut present = self.present().into_iter();
        let id = present.find(|&id| len.is_some_and(|len| values[id] >= len))?;
        let who = match index.is_uniform {
            true => "this".to_owned(),
            false => format!("invocation {id}"),
        };
        Some((who, values[id]))
    }

    pub fn array_access(&mut self, local: LocalId, site: Site, indices: &[Known], how: Use) {
        let Some(array) = self.arrays.get(&local) else {
            return;
        };
        let name = &self.function.locals[local].name;
        let present = self.present();
        let len = array.len;
        if array.is_unwritten && how != Use::Write && !present.is_empty() {
            let message = format!(
                "this reads `{name}` before anything has written it; write it first, or start \
                 from `Shared::zeroed()`"
            );
            self.warn(Lint::UnwrittenRead, site, message);
        }
        if let Some((who, index)) = indices.first().and_then(|first| self.beyond(first, len)) {
            let message = format!(
                "{who} goes to index {index} of `{name}`, which has {} items; make it longer, or \
                 keep the index below that",
                len.unwrap_or(0)
            );
            self.warn(Lint::OutOfRange, site, message);
        }
        let Some(array) = self.arrays.get_mut(&local) else {
            return;
        };
        array.is_unwritten &= !how.writes();
        let all = indices.iter().map(Known::values);
        let Some(all) = all.collect::<Option<Vec<_>>>() else {
            return;
        };
        let mut race = None;
        let mut earlier_in_this = HashMap::new();
        for id in present {
            let element = Vec::from_iter(all.iter().map(|values| values[id]));
            let is_crowded = earlier_in_this.insert(element.clone(), id).is_some();
            let users = array.recent.entry(element).or_default();
            let other = |user: &Option<usize>| user.filter(|&user| user != id);
            let reader = users.readers.iter().find_map(other);
            race = race.or(match (other(&users.writer), reader, how) {
                (Some(_), _, Use::Update) if is_crowded => Some(format!(
                    "several invocations update one element of `{name}` at once; use an atomic \
                     such as `fetch_add`, or `workgroup_sum`"
                )),
                (Some(_), _, Use::Write) if is_crowded => Some(format!(
                    "several invocations write one element of `{name}` at once; give each its \
                     own, or let one write"
                )),
                (Some(writer), ..) => Some(format!(
                    "invocation {id} uses an element of `{name}` that invocation {writer} \
                     writes; put a `barrier()` between the two"
                )),
                (_, Some(reader), Use::Write | Use::Update) => Some(format!(
                    "invocation {id} writes an element of `{name}` that invocation {reader} may \
                     not have read yet; put a `barrier()` between the two"
                )),
                _ => None,
            });
            match how.writes() {
                true => users.writer = Some(id),
                false => users.readers = [users.readers[0].or(Some(id)), Some(id)],
            }
        }
        if let Some(message) = race {
            self.warn(Lint::DataRace, site, message);
        }
    }
}
