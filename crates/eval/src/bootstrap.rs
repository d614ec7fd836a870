//! The percentile bootstrap.

/// Fixed, so that the same scores always give the same interval.
const SEED: u64 = 0;
/// A large run gets fewer resamples, to keep to about this many draws.
const DRAWS: usize = 2_000_000;

/// The 95% interval of the mean, from 1,000 to 10,000 resamples; `None` for fewer than two values.
///
/// It does not depend on the order of the values.
pub fn interval(values: &[f64]) -> Option<[f64; 2]> {
    // Drawn as u32, because a usize would give other draws in a browser.
    let count = u32::try_from(values.len()).ok().filter(|&count| count >= 2)?;
    let mut values = values.to_vec();
    values.sort_by(f64::total_cmp);
    if values.first() == values.last() {
        return Some([values[0]; 2]);
    }
    let resamples = (DRAWS / values.len()).clamp(1_000, 10_000);
    let mut random = fastrand::Rng::with_seed(SEED);
    let mut resample = || (0..count).map(|_| values[random.u32(..count) as usize]).sum::<f64>();
    let mut means: Vec<f64> = (0..resamples).map(|_| resample() / f64::from(count)).collect();
    means.sort_by(f64::total_cmp);
    let tail = resamples / 40;
    Some([means[tail], means[resamples - 1 - tail]])
}
