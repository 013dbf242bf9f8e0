//! How much of a figure is chance. It is all about these tasks, and says nothing of others.

/// A difference is beyond noise if chance would give one as large less often than this.
const SIGNIFICANCE: f64 = 0.05;
/// The normal distribution's quantile for that.
const Z: f64 = 1.959_964;
/// Up to so many differences, all of their signs are tried.
const EXACT_DIFFERENCES: usize = 20;

/// With fewer pairs than this, no difference is beyond noise, however large it is.
pub(super) const FEWEST_PAIRS: usize = 6;

/// Wilson's 95% interval for a share, which stays sound for few runs and at 0% and 100%.
pub(super) fn interval(right: usize, runs: usize) -> [f64; 2] {
    if runs == 0 {
        return [0.0, 1.0];
    }
    let right = right as f64;
    let runs = runs as f64;
    let middle = right + Z * Z / 2.0;
    let half_width = Z * (right * (runs - right) / runs + Z * Z / 4.0).sqrt();
    [middle - half_width, middle + half_width].map(|end| (end / (runs + Z * Z)).clamp(0.0, 1.0))
}

/// Whether chance could explain the sum of the differences between paired runs.
///
/// If the two sides were alike, each difference could as well have had the other sign. So this is the share of all
/// ways to flip the signs that give a sum at least as far from zero. It assumes nothing about their distribution.
pub(super) fn is_within_noise(differences: impl IntoIterator<Item = i64>) -> bool {
    let differences: Vec<_> = differences.into_iter().filter(|difference| *difference != 0).collect();
    let sum = differences.iter().sum::<i64>().abs();
    if differences.len() > EXACT_DIFFERENCES {
        let deviation = differences.iter().map(|difference| (*difference as f64).powi(2)).sum::<f64>().sqrt();
        return (sum as f64) < Z * deviation;
    }
    let flip =
        |sums: Vec<i64>, difference: &i64| sums.iter().flat_map(|sum| [sum + difference, sum - difference]).collect();
    let sums = differences.iter().fold(vec![0], flip);
    sums.iter().filter(|other| other.abs() >= sum).count() as f64 >= SIGNIFICANCE * sums.len() as f64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_interval_is_wilsons() {
        let percent = |right, runs| interval(right, runs).map(|end| (end * 1e3).round() / 10.0);
        assert_eq!([percent(1, 2), percent(10, 10), percent(81, 263)], [[9.5, 90.5], [72.2, 100.0], [25.5, 36.6]]);
    }

    #[test]
    fn it_takes_six_runs_that_all_agree() {
        let signs = |up, down| is_within_noise([vec![1; up], vec![-1; down], vec![0; 30]].concat());
        assert!(signs(0, 0) && signs(FEWEST_PAIRS - 1, 0) && signs(7, 1) && signs(29, 21));
        assert!(!signs(FEWEST_PAIRS, 0) && !signs(0, 6) && !signs(9, 1) && !signs(35, 15));
        assert!(is_within_noise([100_000, -1, 2, -1, 1, -2, 1]));
    }
}
