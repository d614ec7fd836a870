//! The percentile bootstrap.

use crate::metric::mean;

/// Fixed, so that the same scores always give the same interval.
const SEED: u64 = 0;
/// A large run gets fewer resamples, to keep to about this many draws.
const DRAWS: usize = 2_000_000;

/// The 95% interval of the mean, from 1,000 to 10,000 resamples; `None` for fewer than two values.
///
/// It does not depend on the order of the values.
pub fn interval(values: &[f64]) -> Option<[f64; 2]> {
    let mut values = values.to_vec();
    values.sort_by(f64::total_cmp);
    if values.len() >= 2 && values.first() == values.last() {
        return Some([values[0]; 2]);
    }
    interval_of(&values, |drawn| mean(drawn.iter().copied()))
}

/// The same for any statistic, leaving out the resamples in which it has no value.
pub(crate) fn interval_of<T: Copy>(
    values: &[T],
    statistic: impl Fn(&[T]) -> Option<f64>,
) -> Option<[f64; 2]> {
    // Drawn as u32, because a usize would give other draws in a browser.
    let count = u32::try_from(values.len()).ok().filter(|&count| count >= 2)?;
    let (mut random, mut drawn) = (fastrand::Rng::with_seed(SEED), values.to_vec());
    let resample = |_| {
        drawn.fill_with(|| values[random.u32(..count) as usize]);
        statistic(&drawn)
    };
    let resamples = (DRAWS / values.len()).clamp(1_000, 10_000);
    let mut found: Vec<f64> = (0..resamples).filter_map(resample).collect();
    found.sort_by(f64::total_cmp);
    let tail = found.len() / 40;
    Some([*found.get(tail)?, found[found.len() - 1 - tail]])
}
