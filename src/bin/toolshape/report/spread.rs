//! The exact distribution of many sizes.

use std::collections::BTreeMap;

use serde::Serialize;

/// How often each value occurs. Sizes that add up to `n` have fewer than `√(2n)` different values, so it stays small.
#[derive(Debug, Default)]
pub(super) struct Spread {
    counts: BTreeMap<usize, usize>,
    length: usize,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub(super) struct Summary {
    pub(super) total: usize,
    pub(super) median: usize,
    pub(super) p95: usize,
    pub(super) max: usize,
}

impl Spread {
    pub(super) fn add(&mut self, value: usize) {
        *self.counts.entry(value).or_default() += 1;
        self.length += 1;
    }

    /// `None` if there are no values. Percentiles are by nearest rank, so each is a value that occurred.
    pub(super) fn summary(&self) -> Option<Summary> {
        let percentile = |percent: usize| self.at_rank((self.length * percent).div_ceil(100));
        let total = self.counts.iter().map(|(value, count)| value * count).sum();
        Some(Summary { total, median: percentile(50)?, p95: percentile(95)?, max: percentile(100)? })
    }

    /// All values, or `most` at even steps from the least to the greatest.
    pub(super) fn sample(&self, most: usize) -> Vec<usize> {
        let steps = self.length.min(most);
        (0..steps).filter_map(|step| self.at_rank(1 + step * (self.length - 1) / (steps - 1).max(1))).collect()
    }

    fn at_rank(&self, rank: usize) -> Option<usize> {
        let mut passed = 0;
        self.counts.iter().find_map(|(value, count)| {
            passed += count;
            (passed >= rank).then_some(*value)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentiles_are_by_nearest_rank() {
        let mut spread = Spread::default();
        assert_eq!((spread.summary(), spread.sample(3)), (None, vec![]));
        (1..=40).rev().chain([1]).for_each(|value| spread.add(value));
        assert_eq!(spread.summary(), Some(Summary { total: 821, median: 20, p95: 38, max: 40 }));
        assert_eq!(spread.sample(3), [1, 20, 40]);
    }
}
