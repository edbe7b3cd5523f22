//! Makes up a launch for `describe`, which has no arguments to go by.

use std::marker::PhantomData;

use super::analysis::{Analysis, examine};
use super::examiner::Occasion;
use super::plan::Plan;
use super::{Definition, Instance};
use crate::lang::lower::GRID_WORD;
use crate::passes::dry_run::Effort;

/// A fraction of a second.
pub const EFFORT: Effort = Effort {
    steps: 100_000_000,
    workgroups: u32::MAX,
    deadline: None,
};
/// The largest extent that is tried to meet a relation.
const LARGEST_TRY: u32 = 2048;

/// Asks by method lookup whether `K` is an instance by itself.
pub struct Example<K>(PhantomData<K>);

/// The question.
pub fn example<K>() -> Example<K> {
    Example(PhantomData)
}

/// The answer that lookup tries first.
pub trait HasExample {
    /// Its instance.
    fn __definition(&self) -> Option<Definition>;
}

impl<K: Instance<()>> HasExample for Example<K> {
    fn __definition(&self) -> Option<Definition> {
        Some(K::DEFINITION)
    }
}

/// The other answer.
pub trait HasNoExample {
    /// `None`.
    fn __definition(&self) -> Option<Definition> {
        None
    }
}

impl<K> HasNoExample for &Example<K> {}

/// `None` for a block kernel.
pub fn analyse_example(plan: &Plan) -> Option<Analysis> {
    if plan.extents.is_blockwise {
        return None;
    }
    let mut words = example_words(plan);
    let workgroups = plan.check(&mut words);
    // Scalars stay unknown.
    let mut known = vec![None; words.len()];
    let extents = plan.extents.dimensions.iter().map(|it| it.first.word);
    for word in extents.chain([GRID_WORD]) {
        known[word] = Some(words[word]);
    }
    let Ok(workgroups) = workgroups else {
        let mut analysis = Analysis::new(plan, &words, &Default::default(), true);
        analysis.extents = "no example that meets its relations".to_owned();
        return Some(analysis);
    };
    let occasion = Occasion {
        words: &known,
        workgroups,
        is_example: true,
        effort: EFFORT,
    };
    Some(examine(plan, &words, occasion).0)
}

/// Two and a half tiles along each axis of the grid, and along any other enough for two turns of a
/// workgroup. Extents then move, one at a time, until the relations hold.
fn example_words(plan: &Plan) -> Vec<u32> {
    let program = &plan.executable.program;
    let extents = &plan.extents;
    let ends = extents.params.iter().map(|(word, axes)| word + axes.len());
    let mut words = vec![1; ends.fold(program.params.len(), usize::max)];
    let set = |words: &mut [u32], number: usize, extent| {
        let dimension = &extents.dimensions[number];
        for axis in dimension.others.iter().chain([&dimension.first]) {
            words[axis.word] = extent;
        }
    };
    for (number, dimension) in extents.dimensions.iter().enumerate() {
        let step = extents.grid.iter().find(|axis| axis.0 == number);
        let extent = match step.map(|axis| axis.1) {
            _ if extents.is_each && extents.grid.len() > 1 => 12,
            Some(size) if !extents.is_each => size.saturating_mul(5).div_ceil(2),
            _ => (3 * program.workgroup_size / 2).max(6),
        };
        let extent = extent.min(1 << 30).next_multiple_of(dimension.multiple);
        let extent = dimension.fixed.map_or(extent, |fixed| fixed as u32);
        set(&mut words, number, extent);
    }
    let unmet = |words: &[u32]| plan.requires.iter().filter(|it| !it.1.holds(words)).count();
    let mut free = Vec::from_iter(extents.dimensions.iter().enumerate());
    free.retain(|(_, dimension)| dimension.fixed.is_none());
    free.sort_by_key(|&(number, _)| extents.grid.iter().any(|axis| axis.0 == number));
    for (number, dimension) in free {
        let first = words[dimension.first.word];
        let mut best = (unmet(&words), first);
        let others = (first..=LARGEST_TRY).chain((1..first.min(LARGEST_TRY)).rev());
        for extent in others.filter(|extent| extent.is_multiple_of(dimension.multiple)) {
            if best.0 == 0 {
                break;
            }
            set(&mut words, number, extent);
            best = std::cmp::min_by_key(best, (unmet(&words), extent), |choice| choice.0);
        }
        set(&mut words, number, best.1);
    }
    words
}
