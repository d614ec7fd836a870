//! Powers, exponentials and logarithms, rounded to the nearest float.
//!
//! `libm` can be one off in the last bit, which would show in the last digit of compound interest. So these work
//! in pairs of floats, about 100 bits, and leave to `libm` only special values and the ends of the range.

use std::f64::consts::LN_2;
use std::ops::RangeInclusive;

/// What one of these costs.
pub(crate) const STEPS: u64 = 40;
/// Where the low half of a pair is still a normal float.
const ORDINARY: RangeInclusive<f64> = 1e-280..=1e280;
const LN_2_LOW: f64 = 2.319_046_813_846_299_6e-17;

/// A sum of two floats, where the second is below the first's last bit.
#[derive(Clone, Copy)]
struct Pair(f64, f64);

impl Pair {
    fn exact_sum(a: f64, b: f64) -> Self {
        let sum = a + b;
        let part_of_b = sum - a;
        Self(sum, (a - (sum - part_of_b)) + (b - part_of_b))
    }

    fn plus(self, other: Self) -> Self {
        let high = Self::exact_sum(self.0, other.0);
        Self::exact_sum(high.0, high.1 + self.1 + other.1)
    }

    fn times(self, other: Self) -> Self {
        let high = self.0 * other.0;
        Self::exact_sum(
            high,
            libm::fma(self.0, other.0, -high) + (self.0 * other.1 + self.1 * other.0),
        )
    }

    fn over(self, divisor: f64) -> Self {
        let high = self.0 / divisor;
        Self::exact_sum(high, (libm::fma(-high, divisor, self.0) + self.1) / divisor)
    }

    fn exp(self) -> Self {
        let twos = libm::round(self.0 / LN_2);
        let rest = self.plus(Self(LN_2, LN_2_LOW).times(Self(-twos, 0.0)));
        let one = Self(1.0, 0.0);
        let series =
            (1..=22).rev().fold(one, |sum, term| sum.times(rest).over(term.into()).plus(one));
        Self(libm::scalbn(series.0, twos as i32), libm::scalbn(series.1, twos as i32))
    }

    /// One step of Newton's method doubles the bits of `libm`'s answer.
    fn ln(x: f64) -> Self {
        let guess = libm::log(x);
        Self(-guess, 0.0).exp().times(Self(x, 0.0)).plus(Self(-1.0, 0.0)).plus(Self(guess, 0.0))
    }
}

pub(crate) fn pow(base: f64, exponent: f64) -> f64 {
    let rough = libm::pow(base, exponent);
    // A huge exponent would magnify the logarithm's error.
    if ORDINARY.contains(&rough.abs()) && ORDINARY.contains(&base.abs()) && exponent.abs() < 1e9 {
        Pair::ln(base.abs()).times(Pair(exponent, 0.0)).exp().0.copysign(rough)
    } else {
        rough
    }
}

pub(crate) fn exp(x: f64) -> f64 {
    let rough = libm::exp(x);
    if ORDINARY.contains(&rough) { Pair(x, 0.0).exp().0 } else { rough }
}

pub(crate) fn ln(x: f64) -> f64 {
    // Next to 1 the logarithm is as small as the pair's error.
    if ORDINARY.contains(&x) && (x - 1.0).abs() > 1e-9 { Pair::ln(x).0 } else { libm::log(x) }
}
