//! Finds data races and reads of unwritten shared memory.
//!
//! A clock ticks at every barrier, and each element remembers its latest accesses. Two accesses are
//! ordered if one invocation made both, or if a barrier that both invocations waited at lies
//! between them. The order in which this device happens to run them plays no part.

use rustc_hash::FxHashMap;

use super::workgroup::Outcome;
use crate::error::{Error, Mend, RacingAccess};
use crate::ir::mask::Mask;
use crate::ir::{Memory, Program, Reach, Site, Space};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Read,
    Write,
    /// An atomic that depends on the old value.
    Atomic,
    /// An atomic that may be the first write.
    Swap,
}

/// An invocation, or the whole subgroup that starts at one.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Who(u32);

const WHOLE_SUBGROUP: u32 = 1 << 31;

impl Who {
    #[inline]
    pub fn invocation(id: usize) -> Self {
        Self(id as u32)
    }

    pub fn subgroup(first: usize) -> Self {
        Self(first as u32 | WHOLE_SUBGROUP)
    }

    fn id(self) -> u32 {
        self.0 & !WHOLE_SUBGROUP
    }
}

/// One access. Time 0 stands for none.
#[derive(Clone, Copy, Default)]
struct Stamp {
    time: u64,
    who: Who,
    site: u32,
}

/// Of many unordered reads, two are enough: a write can't be ordered after both without a barrier.
#[derive(Clone, Copy, Default)]
struct History {
    write: Stamp,
    reads: [Stamp; 2],
    atomics: [Stamp; 2],
}

enum Shadow {
    /// Nothing can race here.
    None,
    Shared(Vec<History>),
    /// Only this workgroup's accesses matter.
    Tile(FxHashMap<usize, History>),
    Scatter(FxHashMap<usize, History>),
}

#[derive(Default)]
struct Clock {
    now: u64,
    workgroup_start: u64,
    workgroup_barrier: u64,
    subgroup_barriers: Vec<u64>,
    subgroup_shift: u32,
}

pub struct Races<'a> {
    program: &'a Program,
    shadows: Vec<Shadow>,
    clock: Clock,
    /// When each workgroup that still matters started.
    starts: Vec<(u64, u32)>,
}

impl Clock {
    fn subgroup(&self, who: Who) -> usize {
        (who.id() >> self.subgroup_shift) as usize
    }

    /// Whether `earlier` is sure to have happened before an access that `who` makes now.
    #[inline]
    fn orders(&self, earlier: Stamp, who: Who, is_shared: bool, across_workgroups: bool) -> bool {
        if earlier.time < self.workgroup_barrier {
            return !across_workgroups || earlier.time == 0 || earlier.time >= self.workgroup_start;
        }
        let subgroup = self.subgroup(who);
        // A subgroup's barrier covers only shared memory.
        earlier.who == who
            || is_shared
                && self.subgroup(earlier.who) == subgroup
                && earlier.time < self.subgroup_barriers[subgroup]
    }
}

impl<'a> Races<'a> {
    pub fn new(program: &'a Program, subgroup_size: u32) -> Self {
        let shadows = program.memories.iter().map(|memory| match memory.space {
            Space::Input | Space::Each => Shadow::None,
            Space::Tile => Shadow::Tile(FxHashMap::default()),
            Space::Scatter => Shadow::Scatter(FxHashMap::default()),
            Space::Shared { len } => Shadow::Shared(vec![History::default(); len as usize]),
        });
        let subgroup_barriers = vec![0; program.workgroup_size.div_ceil(subgroup_size) as usize];
        let clock = Clock {
            subgroup_barriers,
            subgroup_shift: subgroup_size.ilog2(),
            ..Clock::default()
        };
        Self {
            program,
            shadows: shadows.collect(),
            clock,
            starts: Vec::new(),
        }
    }

    pub fn start_workgroup(&mut self, id: u32) {
        self.barrier(Reach::Workgroup, Mask::default());
        self.clock.workgroup_start = self.clock.now;
        if !self
            .shadows
            .iter()
            .any(|shadow| matches!(shadow, Shadow::Scatter(_)))
        {
            self.starts.clear();
        }
        self.starts.push((self.clock.now, id));
        for shadow in &mut self.shadows {
            if let Shadow::Tile(histories) = shadow {
                histories.clear();
            }
        }
    }

    pub fn barrier(&mut self, reach: Reach, active: Mask) {
        let clock = &mut self.clock;
        clock.now += 1;
        match reach {
            Reach::Workgroup => clock.workgroup_barrier = clock.now,
            Reach::Subgroup => active
                .invocations()
                .for_each(|id| clock.subgroup_barriers[id >> clock.subgroup_shift] = clock.now),
        }
    }

    #[inline]
    pub fn access(
        &mut self,
        memory: Memory,
        place: usize,
        kind: Kind,
        who: Who,
        site: Site,
    ) -> Outcome {
        let (history, is_shared, across_workgroups) = match &mut self.shadows[memory.index()] {
            Shadow::None => return Ok(()),
            Shadow::Shared(histories) => (&mut histories[place], true, false),
            Shadow::Tile(histories) => (histories.entry(place).or_default(), false, false),
            Shadow::Scatter(histories) => (histories.entry(place).or_default(), false, true),
        };
        let clock = &self.clock;
        let stamp = Stamp {
            time: self.clock.now,
            who,
            site: site.0,
        };
        let is_open =
            |earlier: &&Stamp| !clock.orders(**earlier, who, is_shared, across_workgroups);
        let writer = Some(&history.write).filter(is_open).or_else(|| {
            history
                .atomics
                .iter()
                .find(is_open)
                .filter(|_| matches!(kind, Kind::Read | Kind::Write))
        });
        let rival = writer.map(|stamp| (*stamp, true)).or_else(|| {
            Some((
                *history
                    .reads
                    .iter()
                    .filter(|_| kind != Kind::Read)
                    .find(is_open)?,
                false,
            ))
        });
        if let Some(rival) = rival {
            return Err(self.race(memory, place, rival, (stamp, kind != Kind::Read)));
        }
        if is_shared
            && matches!(kind, Kind::Read | Kind::Atomic)
            && history.write.time.max(history.atomics[0].time) < clock.workgroup_start
        {
            return Err(self.unwritten(memory, place, site));
        }
        let pair = match kind {
            Kind::Write => {
                history.write = stamp;
                return Ok(());
            }
            Kind::Read => &mut history.reads,
            Kind::Atomic | Kind::Swap => &mut history.atomics,
        };
        if !is_open(&&pair[0]) {
            pair[0] = stamp;
        } else if !is_open(&&pair[1]) || clock.subgroup(pair[1].who) == clock.subgroup(pair[0].who)
        {
            pair[1] = stamp;
        }
        Ok(())
    }

    fn target(&self, memory: Memory, place: usize) -> String {
        format!("element {place} of `{}`", self.program[memory].name)
    }

    #[cold]
    fn unwritten(&self, memory: Memory, place: usize, site: Site) -> Box<Error> {
        Box::new(Error::UnwrittenRead {
            kernel: self.program.name,
            location: self.program[site].location,
            target: self.target(memory, place),
        })
    }

    #[cold]
    fn race(
        &self,
        memory: Memory,
        place: usize,
        first: (Stamp, bool),
        second: (Stamp, bool),
    ) -> Box<Error> {
        let mend = if first.0.time < self.clock.workgroup_start {
            Mend::AcrossWorkgroups
        } else {
            Mend::Any
        };
        let [first, second] = [first, second].map(|(stamp, writes)| RacingAccess {
            location: self.program[Site(stamp.site)].location,
            workgroup: self
                .starts
                .iter()
                .rfind(|start| start.0 <= stamp.time)
                .map_or(0, |start| start.1),
            invocation: stamp.who.id(),
            writes,
            mend,
        });
        Box::new(Error::Race {
            kernel: self.program.name,
            target: self.target(memory, place).into(),
            first,
            second,
        })
    }
}
