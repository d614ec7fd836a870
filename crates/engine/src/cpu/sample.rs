//! Picks a token from a row of logits, by the method that `sample.wgsl` explains.

use super::math::{exp, max_of, sum_of};
use crate::backend::Pick;
use crate::sampling::{Draw, MAX_GUMBEL, NO_TOKEN, gumbel};

#[inline(always)]
pub(super) fn pick(draw: &Draw, seen: &[u32], logits: &mut [f32]) -> Pick {
    let seen = &seen[draw.seen_start as usize..draw.seen_end as usize];
    for &token in seen.iter().filter(|&&token| token != NO_TOKEN) {
        let logit = &mut logits[token as usize];
        *logit = if *logit > 0.0 { *logit / draw.penalty } else { *logit * draw.penalty };
    }
    if sum_of(logits, |logit| logit * 0.0).is_nan() {
        return Pick { index: NO_TOKEN, value: 0.0 };
    }
    let top = max_of(logits);
    let score = |logit: f32| (logit - top) * draw.inverse_temperature;
    let total = sum_of(logits, |logit| exp(score(logit)));
    let likeliest = logits.iter().position(|&logit| logit == top).unwrap_or(0);

    let picked = match draw.forced {
        NO_TOKEN if draw.top_p > 0.0 => from_nucleus(draw, logits, likeliest, total),
        NO_TOKEN => likeliest,
        forced => forced as usize,
    };
    Pick { index: picked as u32, value: score(logits[picked]) - total.ln() }
}

#[inline(always)]
fn from_nucleus(draw: &Draw, logits: &[f32], likeliest: usize, total: f32) -> usize {
    let top = logits[likeliest];
    let score = |logit: f32| (logit - top) * draw.inverse_temperature;
    let mut bar = f32::NEG_INFINITY;
    loop {
        let (mut best, mut picked) = (gumbel(draw.key, likeliest as u32), likeliest);
        for (token, &logit) in logits.iter().enumerate() {
            // Most tokens could not win with any noise, and are spared the logarithms.
            if logit > bar && score(logit) + MAX_GUMBEL > best {
                let noisy = score(logit) + gumbel(draw.key, token as u32);
                if noisy > best {
                    (best, picked) = (noisy, token);
                }
            }
        }
        bar = logits[picked];
        let above = sum_of(logits, |logit| if logit > bar { exp(score(logit)) } else { 0.0 });
        if above <= draw.top_p * total {
            return picked;
        }
    }
}
