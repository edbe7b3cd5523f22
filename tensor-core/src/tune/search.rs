//! What is known of the candidates for one set of sizes, and which of them to run next.

use std::time::Duration;

/// How often each candidate is timed. Its best time counts.
const TRIALS: usize = 3;

pub struct Search {
    candidates: Vec<Candidate>,
    choice: Option<usize>,
}

#[derive(Clone)]
struct Candidate {
    trials_left: usize,
    /// `Duration::MAX` until it has been timed.
    best: Duration,
}

/// A candidate to run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Turn {
    pub candidate: usize,
    pub is_timed: bool,
}

impl Search {
    /// A search among `count` candidates, which is over already if one of them has been chosen.
    pub fn new(count: usize, choice: Option<usize>) -> Self {
        let choice = choice.filter(|&choice| choice < count);
        let candidate = Candidate {
            trials_left: if choice.is_some() { 0 } else { TRIALS },
            best: Duration::MAX,
        };
        Self {
            candidates: vec![candidate; count],
            choice,
        }
    }

    pub fn is_settled(&self) -> bool {
        self.choice.is_some()
    }

    /// What to run for a launch that the `unfit` candidates have refused: the choice, else the
    /// least tried, else the fastest.
    pub fn next(&self, unfit: &[usize]) -> Option<Turn> {
        let is_left = |candidate: &usize| !unfit.contains(candidate);
        let left = (0..self.candidates.len()).filter(is_left);
        let candidate = self.choice.filter(is_left).or_else(|| {
            left.min_by_key(|&candidate| match self.candidates[candidate] {
                Candidate {
                    trials_left: 0,
                    best,
                } => (TRIALS, best),
                Candidate { trials_left, .. } => (TRIALS - trials_left, Duration::ZERO),
            })
        })?;
        Some(Turn {
            candidate,
            is_timed: self.candidates[candidate].trials_left > 0,
        })
    }

    /// Notes that `candidate` served a launch that the `unfit` ones refused, so that their trials
    /// are over. Gives the choice and its time if that ends the search.
    pub fn record(
        &mut self,
        candidate: usize,
        time: Option<Duration>,
        unfit: &[usize],
    ) -> Option<(usize, Duration)> {
        if self.is_settled() {
            return None;
        }
        for &other in unfit {
            self.candidates[other].trials_left = 0;
        }
        if let Some(time) = time {
            let timed = &mut self.candidates[candidate];
            timed.trials_left = timed.trials_left.saturating_sub(1);
            timed.best = timed.best.min(time);
        }
        let fastest = self.next(&[]).filter(|turn| !turn.is_timed)?.candidate;
        self.choice = Some(fastest);
        Some((fastest, self.candidates[fastest].best))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Runs the next candidate, which takes its own number of `seconds`.
    fn step(search: &mut Search, seconds: &[u64], unfit: &[usize]) -> usize {
        let turn = search.next(unfit).unwrap();
        let time = Duration::from_secs(seconds[turn.candidate]);
        search.record(turn.candidate, turn.is_timed.then_some(time), unfit);
        turn.candidate
    }

    #[test]
    fn candidates_take_turns_and_then_the_fastest_that_fits_runs() {
        let mut search = Search::new(3, None);
        let order = [(); 11].map(|()| step(&mut search, &[9, 2, 5], &[]));
        assert_eq!(order, [0, 1, 2, 0, 1, 2, 0, 1, 2, 1, 1]);
        assert_eq!(step(&mut search, &[9, 2, 5], &[1]), 2);
        assert_eq!(step(&mut search, &[9, 2, 5], &[1, 2]), 0);
        assert_eq!(search.next(&[0, 1, 2]), None);
        assert_eq!(step(&mut search, &[9, 2, 5], &[]), 1);
    }

    #[test]
    fn a_candidate_that_refused_one_launch_still_serves_another() {
        let mut search = Search::new(2, None);
        assert_eq!(step(&mut search, &[1, 2], &[0]), 1);
        assert_eq!(step(&mut search, &[1, 2], &[1]), 0);
    }
}
