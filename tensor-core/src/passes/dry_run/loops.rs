//! Loops: turn by turn while that is known and affordable, and otherwise widened.

use super::rows::Row;
use super::suppose::SUPPOSED_TURNS;
use super::walk::{Outcome, Stop, Walk};
use crate::ir::mask::Mask;
use crate::ir::{Count, Label, Site, Stmt};
use crate::passes::undefined::Truth;

/// The turns that are never left out. Two buffers that take turns first clash in the third.
const FIRST_TURNS: u32 = 3;
/// A stride leaves some invocations one turn short.
const LAST_TURNS: u32 = 2;

/// A loop that is being run, with times on the clock of the shadow memory.
pub struct OpenLoop {
    pub site: Site,
    pub start: u32,
    pub turn_start: u32,
}

impl<'a> Walk<'a> {
    pub fn repeat(
        &mut self,
        label: Label,
        site: Site,
        count: Option<Count>,
        body: &'a [Stmt],
    ) -> Outcome {
        let entered = self.active.sure;
        let steps_at_start = self.steps;
        let trips = count.map_or(Row::Unknown, |count| self.row(count.trips).clone());
        let most_trips = self.most_trips(&trips)?;
        let is_supposed = count.is_some_and(|count| self.supposes(count.trips));
        let jumps_not_taken = self.jumps_not_taken;
        let start = self.shadows.tick();
        self.open(label);
        self.loops.push(OpenLoop {
            site,
            start,
            turn_start: start,
        });
        let mut finished = Mask::default();
        let mut turn = 0;
        loop {
            if let Some(count) = count {
                let going_on = match is_supposed && turn < SUPPOSED_TURNS {
                    true => self.rows.truth(&Row::Same(1)),
                    false => self.is_below(turn, &trips)?,
                };
                finished = finished | (self.active.possible - going_on.yes);
                self.active = self.those(going_on);
                self.values[count.counter.index()] = Row::Same(turn);
            }
            if self.active.possible.is_empty() {
                break;
            }
            let spent = steps_at_start - self.steps;
            let has_gone_round = turn >= SUPPOSED_TURNS && self.jumps_not_taken > jumps_not_taken;
            match most_trips {
                Some(most) if turn >= FIRST_TURNS && most - turn > LAST_TURNS + 2 => {
                    let needed = (spent / u64::from(turn)).saturating_mul((most - turn).into());
                    if needed > self.steps / 2 {
                        self.report.is_complete = false;
                        let sure = self.active.sure;
                        self.any_turns(count, body, 1)?;
                        self.rejoin(sure, self.active.possible);
                        turn = most - LAST_TURNS;
                        continue;
                    }
                }
                None if self.active.sure.is_empty()
                    || has_gone_round
                    || turn >= FIRST_TURNS && spent > self.steps =>
                {
                    self.report.is_complete &= self.active.sure.is_empty();
                    // The second shows what one turn does to the next.
                    self.any_turns(count, body, 2)?;
                    break;
                }
                _ => {}
            }
            self.turn(body)?;
            turn += 1;
        }
        self.loops.pop();
        let jumped = self.close();
        self.rejoin(entered, finished | jumped | self.left_over(count));
        Ok(())
    }

    /// Those who are still in a widened loop, and leave it when their count runs out.
    fn left_over(&self, count: Option<Count>) -> Mask {
        count.map(|_| self.active.possible).unwrap_or_default()
    }

    fn most_trips(&mut self, trips: &Row) -> Result<Option<u32>, Stop> {
        let Row::Each(_) = trips else {
            return Ok(trips.same());
        };
        self.spend(self.rows.size as u64)?;
        let mut all = self.active.possible.invocations();
        Ok(all.try_fold(0, |most, who| Some(trips.get(who)?.max(most))))
    }

    fn is_below(&mut self, turn: u32, trips: &Row) -> Result<Truth, Stop> {
        let (row, steps) = match trips {
            Row::Unknown => (Row::Unknown, 0),
            Row::Same(trips) => (Row::Same((turn < *trips).into()), 0),
            Row::Each(_) => {
                let below = |who| Some((turn < trips.get(who)?).into());
                (self.rows.tabulate(below), 2 * self.rows.size)
            }
        };
        self.spend(steps as u64)?;
        Ok(self.rows.truth(&row))
    }

    fn turn(&mut self, body: &'a [Stmt]) -> Outcome {
        // Even an empty body takes time.
        self.spend(100)?;
        let entered = self.active.sure;
        let now = self.shadows.tick();
        if let Some(open) = self.loops.last_mut() {
            open.turn_start = now;
        }
        self.block(body)?;
        let target = self.targets.last_mut();
        let again = target.map(|target| std::mem::take(&mut target.by_continue));
        self.rejoin(entered, self.active.possible | again.unwrap_or_default());
        Ok(())
    }

    /// Takes in all that any number of turns might do: nobody is sure to run the body, and the
    /// counter and whatever it assigns are unknown.
    fn any_turns(&mut self, count: Option<Count>, body: &'a [Stmt], times: u32) -> Outcome {
        self.forget_assigned(body)?;
        if let Some(count) = count {
            self.values[count.counter.index()] = Row::Unknown;
        }
        let possible = self.active.possible;
        for _ in 0..times {
            self.active.sure = Mask::default();
            self.turn(body)?;
            self.active.possible = possible;
        }
        Ok(())
    }
}
