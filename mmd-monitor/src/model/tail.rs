//! How surprising it is that so many rows of a window fall in a set.
//!
//! The set's true share is known only from the reference. With that share a Beta(a, b) variable, the count among n new
//! rows is beta-binomial. For the rows beyond an order statistic of the reference this is exact, whatever the distribution.

use libm::lgamma;

/// A count within so many standard deviations of its mean is no surprise.
const USUAL: f64 = 1.5;

/// The distribution of a count among `rows` new ones.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Law {
    pub rows: f64,
    /// The parameters a and b.
    pub masses: [f64; 2],
}

impl Law {
    pub fn mean(self) -> f64 {
        self.rows * self.masses[0] / (self.masses[0] + self.masses[1])
    }

    pub fn deviation(self) -> f64 {
        let (all, [_, b]) = (self.masses[0] + self.masses[1], self.masses);
        (self.mean() * b / all * (all + self.rows) / (all + 1.0)).sqrt()
    }

    /// The logarithm of the chance of a larger count, plus this `part` of the chance of the `count` itself.
    ///
    /// The larger counts' chances are summed as a geometric series, which is about 1/z² too much at z deviations.
    pub fn log_tail(self, count: f64, part: f64) -> f64 {
        let (n, [a, b], x) = (self.rows, self.masses, count.min(self.rows));
        if x <= self.mean() + USUAL * self.deviation() {
            return 0.0;
        }
        let ways = lgamma(n + 1.0) - lgamma(x + 1.0) - lgamma(n - x + 1.0);
        let beta = |a: f64, b: f64| lgamma(a) + lgamma(b) - lgamma(a + b);
        let next =
            if n - x < 1.0 { 0.0 } else { (n - x) * (x + a) / ((x + 1.0) * (n - x - 1.0 + b)) };
        let larger = if next < 1.0 { next / (1.0 - next) } else { n - x };
        (ways + beta(x + a, n - x + b) - beta(a, b) + (part + larger).ln()).min(0.0)
    }
}

/// What is expected of one set's count in one window, towards one side.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Expected {
    /// The law of the count, or for the lower side of the rows outside the set, both divided by the inflation.
    pub law: Law,
    pub inflation: f64,
    /// The degrees of freedom with which the inflation is known.
    pub degrees: f64,
    /// The logarithm of this side's share of the budget.
    pub weight: f64,
}

/// Makes a `surprise` that of Student's t with so many `degrees` of freedom, where it was that of a normal variable.
pub(crate) fn studentised(surprise: f64, degrees: f64) -> f64 {
    if degrees.is_finite() {
        surprise.min(0.5 * degrees * (2.0 * surprise / degrees).ln_1p())
    } else {
        surprise
    }
}

impl Expected {
    /// The logarithm of the weight over the count's mid-p-value.
    pub fn evidence(&self, count: f64) -> f64 {
        self.weight + studentised(-self.law.log_tail(count / self.inflation, 0.5), self.degrees)
    }

    /// The least whole count that has this `evidence`, if any has.
    pub fn limit(&self, evidence: f64) -> Option<f64> {
        let most = (self.law.rows * self.inflation).round();
        let reaches = |count: f64| self.evidence(count) >= evidence;
        // The search starts where a normal variable would reach it, and widens its steps from there.
        let z = (2.0 * (evidence - self.weight) - 4.0).max(1.0).sqrt();
        let guess =
            ((self.law.mean() + z * self.law.deviation()) * self.inflation).ceil().min(most);
        let (mut low, mut high, mut step) = (guess, guess, 1.0);
        if reaches(guess) {
            while {
                low = (high - step).max(0.0);
                low > 0.0 && reaches(low)
            } {
                (high, step) = (low, 2.0 * step);
            }
        } else {
            while {
                (high < most).then_some(())?;
                high = (low + step).min(most);
                !reaches(high)
            } {
                (low, step) = (high, 2.0 * step);
            }
        }
        while high - low > 1.0 {
            let middle = low.midpoint(high).floor();
            if reaches(middle) { high = middle } else { low = middle }
        }
        Some(high)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The chance of each count, from Pólya's urn, one draw at a time.
    fn urn(rows: usize, [a, b]: [f64; 2]) -> Vec<f64> {
        (0..rows).fold(vec![1.0], |chances, drawn| {
            let mut next = vec![0.0; drawn + 2];
            for (count, chance) in chances.iter().enumerate() {
                let inside = (a + count as f64) / (a + b + drawn as f64);
                next[count + 1] += chance * inside;
                next[count] += chance * (1.0 - inside);
            }
            next
        })
    }

    #[test]
    fn tails_and_limits_are_those_of_the_urn() {
        for (rows, masses) in
            [(2, [1.0, 999.0]), (16, [100.5, 100.5]), (300, [1.0, 199.0]), (1000, [12.5, 188.5])]
        {
            let (law, chances) = (Law { rows: rows as f64, masses }, urn(rows, masses));
            let expected = Expected { law, inflation: 1.0, degrees: f64::INFINITY, weight: -1.0 };
            for evidence in [5.0, 9.0, 30.0] {
                let first = (0..=rows).find(|&count| expected.evidence(count as f64) >= evidence);
                assert_eq!(expected.limit(evidence), first.map(|count| count as f64));
                let Some(count) = first else { continue };
                let ratio =
                    law.log_tail(count as f64, 1.0).exp() / chances[count..].iter().sum::<f64>();
                assert!((0.999..1.1).contains(&ratio), "{law:?} at {count}: {ratio}");
            }
        }
    }
}
