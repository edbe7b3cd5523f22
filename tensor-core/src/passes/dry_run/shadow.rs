//! Remembers who has touched each element, and finds what stands against another access.

use rustc_hash::FxHashMap;

use super::clock::{Clock, Kind, Stamp};
use crate::ir::mask::Mask;
use crate::ir::{Memory, Program, Reach, Site, Space};

/// Of many unordered reads, two are enough: a write can't be ordered after both without a barrier.
#[derive(Clone, Copy, Default)]
struct History {
    write: Stamp,
    reads: [Stamp; 2],
    atomics: [Stamp; 2],
    /// When it was last sure to be written.
    written: u32,
}

#[derive(Default)]
struct Shadow {
    /// For a shared array, once it is used.
    dense: Vec<History>,
    /// For an output.
    sparse: FxHashMap<u64, History>,
    /// The latest access of each kind, and the latest at an unknown place.
    any: [Stamp; 4],
    anywhere: [Stamp; 4],
    /// The latest access that is sure to be made, at a place that data alone chooses.
    free: Option<(Kind, Stamp)>,
    /// The elements of an output that are sure to be written.
    written: u64,
}

/// What stands against an access.
pub enum Trouble {
    Race {
        earlier: Stamp,
        writes: bool,
    },
    Unwritten,
    /// One of those, for some data. The site is that of the access which isn't sure.
    Doubt(Site),
}

pub struct Shadows {
    spaces: Vec<Space>,
    shadows: Vec<Shadow>,
    clock: Clock,
}

impl Shadows {
    pub fn new(program: &Program, subgroup_size: u32) -> Self {
        let subgroups = program.workgroup_size.div_ceil(subgroup_size);
        Self {
            spaces: program.memories.iter().map(|info| info.space).collect(),
            shadows: program.memories.iter().map(|_| Shadow::default()).collect(),
            clock: Clock {
                subgroup_barriers: vec![0; subgroups as usize],
                subgroup_shift: subgroup_size.ilog2(),
                ..Clock::default()
            },
        }
    }

    /// A new time, after all others.
    pub fn tick(&mut self) -> u32 {
        self.clock.now += 1;
        self.clock.now
    }

    pub fn start_workgroup(&mut self, id: u32) {
        self.barrier(Reach::Workgroup, Mask::default());
        self.clock.workgroup = id;
        self.clock.workgroup_start = self.clock.now;
        for (shadow, &space) in self.shadows.iter_mut().zip(&self.spaces) {
            if space != Space::Scatter {
                shadow.sparse.clear();
            }
        }
    }

    pub fn barrier(&mut self, reach: Reach, waiting: Mask) {
        let now = self.tick();
        let clock = &mut self.clock;
        clock.any_barrier = now;
        match reach {
            Reach::Workgroup => clock.workgroup_barrier = now,
            Reach::Subgroup => waiting
                .invocations()
                .for_each(|id| clock.subgroup_barriers[id >> clock.subgroup_shift] = now),
        }
    }

    /// Whether the subgroup of `later` has waited at its own barrier since `earlier`.
    pub fn has_subgroup_waited(&self, earlier: Stamp, later: Stamp) -> bool {
        earlier.time < self.clock.subgroup_barriers[self.clock.subgroup(later)]
    }

    /// The stamp for a new statement, without its invocation.
    pub fn stamp(&mut self, site: Site) -> Stamp {
        Stamp {
            time: self.tick(),
            site,
            workgroup: self.clock.workgroup,
            ..Stamp::default()
        }
    }

    /// Takes in a statement as a whole. Gives an access at an unknown place that may clash with it,
    /// which is the statement itself if it `is_anywhere`.
    pub fn statement(
        &mut self,
        memory: Memory,
        kind: Kind,
        stamp: Stamp,
        is_anywhere: bool,
    ) -> Option<Site> {
        let space = self.spaces[memory.index()];
        let shadow = &mut self.shadows[memory.index()];
        shadow.any[kind as usize] = stamp;
        if is_anywhere {
            shadow.anywhere[kind as usize] = stamp;
        }
        let rivals = if is_anywhere {
            &shadow.any
        } else {
            &shadow.anywhere
        };
        // In a `#[scatter]` output, a later access of this workgroup hides those of the others.
        let clashes = |rival: &Stamp| {
            self.clock.is_recent(*rival, space) || space == Space::Scatter && rival.time != 0
        };
        let others = Kind::ALL.iter().filter(|other| kind.clashes_with(**other));
        let rival = others.map(|&other| rivals[other as usize]).find(clashes);
        let may_be_unwritten = is_anywhere && kind.reads() && !self.is_filled(memory);
        let own = Some(stamp.site).filter(|_| is_anywhere);
        rival
            .map(|rival| own.unwrap_or(rival.site))
            .or(own.filter(|_| may_be_unwritten))
    }

    /// The latest access at a place that data alone chooses, since any barrier, once `new` is taken in.
    pub fn free_access(
        &mut self,
        memory: Memory,
        new: Option<(Kind, Stamp)>,
    ) -> Option<(Kind, Stamp)> {
        let free = &mut self.shadows[memory.index()].free;
        *free = new.or(*free);
        free.filter(|free| free.1.time > self.clock.any_barrier)
    }

    /// One of the sure accesses since any barrier that clash with `kind`, if those cover all of a
    /// shared array.
    pub fn covering_rival(&self, memory: Memory, kind: Kind) -> Option<Stamp> {
        let rival = |history: &History| {
            let all = [
                (Kind::Write, history.write),
                (Kind::Read, history.reads[0]),
                (Kind::Atomic, history.atomics[0]),
            ];
            let is_open = |stamp: Stamp| stamp.is_sure && stamp.time > self.clock.any_barrier;
            let found = all
                .into_iter()
                .find(|it| kind.clashes_with(it.0) && is_open(it.1));
            found.map(|it| it.1)
        };
        let mut rivals = self.shadows[memory.index()].dense.iter().map(rival);
        let first = rivals.next()??;
        rivals.all(|rival| rival.is_some()).then_some(first)
    }

    /// Whether all of a shared array is sure to be written. A tensor always is.
    fn is_filled(&self, memory: Memory) -> bool {
        let shadow = &self.shadows[memory.index()];
        let Space::Shared { len } = self.spaces[memory.index()] else {
            return true;
        };
        let is_written = |history: &History| history.written > self.clock.workgroup_start;
        shadow.dense.len() == len as usize && shadow.dense.iter().all(is_written)
    }

    /// Takes in one invocation's access to one element.
    #[inline]
    pub fn element(
        &mut self,
        memory: Memory,
        place: u64,
        kind: Kind,
        stamp: Stamp,
    ) -> Option<Trouble> {
        let clock = &self.clock;
        let space = self.spaces[memory.index()];
        let shadow = &mut self.shadows[memory.index()];
        let history = match space {
            Space::Shared { len } => {
                shadow.dense.resize(len as usize, History::default());
                shadow.dense.get_mut(place as usize)?
            }
            _ => shadow.sparse.entry(place).or_default(),
        };
        let is_open = |earlier: Stamp| clock.is_open(earlier, stamp, space);
        let mut trouble = None;
        let mut consider = |earlier: Stamp, writes| {
            if is_open(earlier) && !matches!(trouble, Some(Trouble::Race { .. })) {
                trouble = Some(match (earlier.is_sure, stamp.is_sure) {
                    (true, true) => Trouble::Race { earlier, writes },
                    (false, true) => Trouble::Doubt(earlier.site),
                    (_, false) => Trouble::Doubt(stamp.site),
                });
            }
        };
        consider(history.write, true);
        if kind.clashes_with(Kind::Atomic) {
            consider(history.atomics[0], true);
            consider(history.atomics[1], true);
        }
        if kind.writes() {
            consider(history.reads[0], false);
            consider(history.reads[1], false);
        }

        let start = clock.workgroup_start;
        if matches!(space, Space::Shared { .. })
            && kind.reads()
            && history.written < start
            && !matches!(trouble, Some(Trouble::Race { .. }))
        {
            let [_, writes @ ..] = shadow.anywhere;
            let mut writes = writes.iter().chain([&history.write, &history.atomics[0]]);
            trouble = Some(match writes.find(|write| write.time > start) {
                Some(write) => Trouble::Doubt(write.site),
                None if stamp.is_sure => Trouble::Unwritten,
                None => Trouble::Doubt(stamp.site),
            });
        }
        if kind.writes() && stamp.is_sure {
            shadow.written += u64::from(history.written == 0);
            history.written = stamp.time;
        }

        let pair = match kind {
            Kind::Write => {
                // An invocation's possible write adds nothing to its sure one.
                let old = history.write;
                let adds_nothing = !stamp.is_sure
                    && old.time > clock.workgroup_barrier
                    && old.time > clock.subgroup_barriers[clock.subgroup(stamp)]
                    && !is_open(old);
                if !adds_nothing {
                    history.write = stamp;
                }
                return trouble;
            }
            Kind::Read => &mut history.reads,
            Kind::Atomic | Kind::Swap => &mut history.atomics,
        };
        if !is_open(pair[0]) {
            pair[0] = stamp;
        } else if !is_open(pair[1]) || clock.subgroup(pair[1]) == clock.subgroup(pair[0]) {
            pair[1] = stamp;
        }
        trouble
    }

    /// How many elements of an output are sure to be written, over all workgroups so far.
    pub fn written(&self, memory: Memory) -> u64 {
        self.shadows[memory.index()].written
    }
}
