//! Variables, and arrays of them.

use super::rows::{Row, is_tracked};
use super::sources::indices;
use super::walk::{Outcome, Stop, Walk};
use crate::ir::{Item, Stmt, Value, walk};
use crate::passes::undefined::Truth;

impl Walk<'_> {
    /// The place of `item` among its variable's items.
    fn item_place(&mut self, item: &Item) -> Result<Row, Stop> {
        let info = &self.program[item.variable];
        let items = &mut self.variables[item.variable.index()];
        if items.is_empty() {
            items.resize(info.len() as usize, Row::Same(0));
            self.spend(info.len().into())?;
        }
        let indices = indices(&item.address);
        let place = |of: &dyn Fn(&Row) -> Option<u32>| {
            let mut parts = indices.iter().zip(&info.dims);
            parts.try_fold(0, |outer, (&index, &len)| {
                Some(outer * len + of(self.row(index)).filter(|&index| index < len)?)
            })
        };
        if let Some(place) = place(&Row::same) {
            return Ok(Row::Same(place));
        }
        let row = self.rows.tabulate(|who| place(&|row| row.get(who)));
        self.spend(4 * self.rows.size as u64).map(|()| row)
    }

    pub fn get(&mut self, item: &Item) -> Result<Row, Stop> {
        let place = self.item_place(item)?;
        let items = &self.variables[item.variable.index()];
        let found = match place {
            Row::Same(place) => items[place as usize].clone(),
            _ => self
                .rows
                .tabulate(|who| items[place.get(who)? as usize].get(who)),
        };
        let guard = self.truth(item.guard);
        Ok(self.rows.choose(guard, &found, &Row::Same(0)))
    }

    pub fn set(&mut self, item: &Item, value: Value) -> Outcome {
        let place = self.item_place(item)?;
        let setting = self.those(self.truth(item.guard));
        let choice = Truth {
            yes: setting.sure,
            no: self.rows.everyone - setting.possible,
        };
        let items = &mut self.variables[item.variable.index()];
        let steps = match place {
            Row::Same(place) => {
                let old = &mut items[place as usize];
                *old = self.rows.choose(choice, &self.values[value.index()], old);
                usize::from(choice.yes != self.rows.everyone) * 2 * self.rows.size
            }
            _ => {
                items.fill(Row::Unknown);
                items.len()
            }
        };
        self.spend(steps as u64)
    }

    /// Makes unknown all that `block` assigns.
    pub fn forget_assigned(&mut self, block: &[Stmt]) -> Outcome {
        let mut steps = 0;
        walk(block, &mut |stmt| {
            steps += 10;
            if let Stmt::Set { item, .. } = stmt
                && is_tracked(self.program[item.variable].ty)
                && steps < self.steps
            {
                let len = self.program[item.variable].len();
                let items = &mut self.variables[item.variable.index()];
                items.clear();
                items.resize(len as usize, Row::Unknown);
                steps += u64::from(len);
            }
        });
        self.spend(steps + 1)
    }
}
