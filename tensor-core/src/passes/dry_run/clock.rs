//! Says whether one access is ordered after another.
//!
//! The rules are the CPU device's: it is if one invocation makes both, or if a barrier that both wait
//! at lies between them.

use crate::ir::{Site, Space};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Read,
    Write,
    /// An atomic that depends on the old value.
    Atomic,
    /// An atomic that may be the first write.
    Swap,
}

impl Kind {
    pub const ALL: [Self; 4] = [Self::Read, Self::Write, Self::Atomic, Self::Swap];

    pub fn writes(self) -> bool {
        self != Self::Read
    }

    pub fn reads(self) -> bool {
        matches!(self, Self::Read | Self::Atomic)
    }

    pub fn clashes_with(self, other: Self) -> bool {
        self == Self::Write || other == Self::Write || self.writes() != other.writes()
    }
}

/// One access. Time 0 stands for none.
#[derive(Clone, Copy, Default)]
pub struct Stamp {
    pub time: u32,
    pub site: Site,
    pub workgroup: u32,
    pub invocation: u16,
    /// Whether it is made by the whole subgroup that starts at `invocation`.
    pub is_subgroup: bool,
    pub is_sure: bool,
}

/// It ticks at every statement that touches memory, and at every barrier.
#[derive(Default)]
pub struct Clock {
    pub now: u32,
    pub workgroup: u32,
    pub workgroup_start: u32,
    pub workgroup_barrier: u32,
    pub any_barrier: u32,
    pub subgroup_barriers: Vec<u32>,
    pub subgroup_shift: u32,
}

impl Clock {
    pub fn subgroup(&self, stamp: Stamp) -> usize {
        usize::from(stamp.invocation) >> self.subgroup_shift
    }

    /// Whether no barrier of the workgroup puts `earlier` behind whatever comes now.
    #[inline]
    pub fn is_recent(&self, earlier: Stamp, space: Space) -> bool {
        earlier.time > self.workgroup_barrier
            || space == Space::Scatter && earlier.time != 0 && earlier.time < self.workgroup_start
    }

    #[inline]
    pub fn is_open(&self, earlier: Stamp, later: Stamp, space: Space) -> bool {
        if !self.is_recent(earlier, space) {
            return false;
        }
        let who = |stamp: Stamp| (stamp.invocation, stamp.is_subgroup);
        let subgroup = self.subgroup(later);
        // A subgroup's barrier covers only shared memory.
        let has_waited = matches!(space, Space::Shared { .. })
            && self.subgroup(earlier) == subgroup
            && earlier.time < self.subgroup_barriers[subgroup];
        earlier.workgroup != later.workgroup || who(earlier) != who(later) && !has_waited
    }
}
