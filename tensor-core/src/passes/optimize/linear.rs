//! Linear inequalities over integer unknowns, and a small prover for them.

use smallvec::SmallVec;

/// An unknown. Later atoms are defined in terms of earlier ones, never the reverse.
pub type Atom = usize;

/// How many resolution steps one proof may try, and how many may follow each other.
const STEPS: u32 = 300;
const DEPTH: usize = 8;
/// How many of an atom's latest facts a step looks at. An unrolled loop can leave thousands.
const RECENT: usize = 256;
/// Keeps the arithmetic far from overflow.
const LARGEST_COEFFICIENT: i128 = 1 << 40;

/// A sum of multiples of atoms, and a constant.
#[derive(Clone, Debug, Default)]
pub struct Linear {
    /// Sorted by atom, with no zero coefficient.
    pub terms: SmallVec<[(Atom, i128); 3]>,
    pub constant: i128,
}

impl Linear {
    pub fn constant(constant: i128) -> Self {
        Self {
            terms: SmallVec::new(),
            constant,
        }
    }

    pub fn atom(atom: Atom) -> Self {
        Self {
            terms: smallvec::smallvec![(atom, 1)],
            constant: 0,
        }
    }

    pub fn as_constant(&self) -> Option<i128> {
        self.terms.is_empty().then_some(self.constant)
    }

    /// `self + other * factor`.
    pub fn plus(&self, other: &Self, factor: i128) -> Self {
        let mut sum = self.clone();
        sum.constant += other.constant * factor;
        for &(atom, coefficient) in &other.terms {
            match sum.terms.binary_search_by_key(&atom, |term| term.0) {
                Ok(place) => sum.terms[place].1 += coefficient * factor,
                Err(place) => sum.terms.insert(place, (atom, coefficient * factor)),
            }
        }
        sum.terms.retain(|term| term.1 != 0);
        sum
    }

    pub fn minus(&self, other: &Self) -> Self {
        self.plus(other, -1)
    }

    pub fn times(&self, factor: i128) -> Self {
        Self::default().plus(self, factor)
    }

    pub fn offset(&self, constant: i128) -> Self {
        Self {
            terms: self.terms.clone(),
            constant: self.constant + constant,
        }
    }

    pub fn is_small(&self) -> bool {
        self.terms
            .iter()
            .all(|term| term.1.abs() < LARGEST_COEFFICIENT)
            && self.constant.abs() < 1 << 80
    }

    /// The strongest form of `self >= 0` over the integers.
    fn tightened(mut self) -> Self {
        let gcd = |mut a: i128, mut b: i128| {
            while b != 0 {
                (a, b) = (b, a % b);
            }
            a
        };
        let divisor = self
            .terms
            .iter()
            .fold(0, |divisor, term| gcd(divisor, term.1.abs()));
        if divisor > 1 {
            self.terms.iter_mut().for_each(|term| term.1 /= divisor);
            self.constant = self.constant.div_euclid(divisor);
        }
        self
    }
}

enum Change {
    Atom,
    Bounds(Atom, (i128, i128)),
    Fact,
}

/// What is known about the atoms, with a log that takes it back.
#[derive(Default)]
pub struct Facts {
    bounds: Vec<(i128, i128)>,
    /// Each is at least zero.
    facts: Vec<Linear>,
    /// For each atom, the facts that mention it.
    mentions: Vec<Vec<usize>>,
    log: Vec<Change>,
}

impl Facts {
    pub fn atom(&mut self, low: i128, high: i128) -> Linear {
        self.bounds.push((low, high));
        self.mentions.push(Vec::new());
        self.log.push(Change::Atom);
        Linear::atom(self.bounds.len() - 1)
    }

    pub fn mark(&self) -> usize {
        self.log.len()
    }

    pub fn rewind(&mut self, mark: usize) {
        for change in self.log.drain(mark..).rev() {
            match change {
                Change::Atom => drop((self.bounds.pop(), self.mentions.pop())),
                Change::Bounds(atom, bounds) => self.bounds[atom] = bounds,
                Change::Fact => {
                    for (atom, _) in self.facts.pop().unwrap_or_default().terms {
                        self.mentions[atom].pop();
                    }
                }
            }
        }
    }

    /// The least and greatest value that the atoms' own bounds allow.
    pub fn interval(&self, linear: &Linear) -> (i128, i128) {
        linear.terms.iter().fold(
            (linear.constant, linear.constant),
            |(low, high), &(atom, coefficient)| {
                let a = self.bounds[atom].0 * coefficient;
                let b = self.bounds[atom].1 * coefficient;
                if coefficient > 0 {
                    (low + a, high + b)
                } else {
                    (low + b, high + a)
                }
            },
        )
    }

    /// Records `fact >= 0`.
    pub fn assume(&mut self, fact: Linear) {
        let fact = fact.tightened();
        let slack = self.interval(&fact).1;
        if slack < 0 || !fact.is_small() {
            // The code under a false fact never runs, so nothing needs proving there.
            return;
        }
        for &(atom, coefficient) in &fact.terms {
            let (low, high) = self.bounds[atom];
            let room = slack / coefficient.abs();
            if room < high - low {
                self.log.push(Change::Bounds(atom, (low, high)));
                self.bounds[atom] = if coefficient > 0 {
                    (high - room, high)
                } else {
                    (low, low + room)
                };
            }
        }
        if fact.terms.len() > 1 {
            fact.terms
                .iter()
                .for_each(|term| self.mentions[term.0].push(self.facts.len()));
            self.facts.push(fact);
            self.log.push(Change::Fact);
        }
    }

    /// Whether `goal >= 0` follows.
    pub fn proves(&self, goal: &Linear) -> bool {
        let denial = goal.times(-1).offset(-1);
        self.refutes(denial, &mut Vec::new(), &mut { STEPS })
    }

    /// Looks for a contradiction to `claim >= 0`, by cancelling its latest atom against a fact
    /// or against the atom's own bound.
    fn refutes(&self, claim: Linear, used: &mut Vec<usize>, steps: &mut u32) -> bool {
        let mut claim = claim.tightened();
        if self.interval(&claim).1 < 0 {
            return true;
        }
        let Some(&(atom, coefficient)) = claim.terms.last() else {
            return false;
        };
        for &index in self.mentions[atom].iter().rev().take(RECENT) {
            if used.len() == DEPTH || *steps == 0 {
                break;
            }
            let fact = &self.facts[index];
            let opposite = fact
                .terms
                .iter()
                .find(|term| term.0 == atom)
                .map_or(0, |term| -term.1 * coefficient.signum());
            if opposite <= 0 || used.contains(&index) {
                continue;
            }
            *steps -= 1;
            let resolvent = claim.times(opposite).plus(fact, coefficient.abs());
            used.push(index);
            let refuted = resolvent.is_small() && self.refutes(resolvent, used, steps);
            used.pop();
            if refuted {
                return true;
            }
        }
        let (low, high) = self.bounds[atom];
        claim.terms.pop();
        claim.constant += coefficient * if coefficient > 0 { high } else { low };
        self.refutes(claim, used, steps)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn facts_chain_and_are_taken_back() {
        let mut facts = Facts::default();
        let [a, b, c] = [(); 3].map(|()| facts.atom(0, 1000));
        facts.assume(b.minus(&a).offset(-1));
        let mark = facts.mark();
        facts.assume(c.minus(&b).offset(-1));
        assert!(facts.proves(&c.minus(&a).offset(-2)));
        assert!(!facts.proves(&c.minus(&a).offset(-3)));
        facts.rewind(mark);
        assert!(!facts.proves(&c.minus(&a)));
    }

    #[test]
    fn a_strict_bound_on_multiples_leaves_room_for_a_whole_one() {
        let mut facts = Facts::default();
        let [line, lines] = [(); 2].map(|()| facts.atom(0, 1000));
        facts.assume(lines.minus(&line).times(4).offset(-1));
        assert!(facts.proves(&lines.minus(&line).times(4).offset(-4)));
    }
}
