//! eˣ and eˣ − 1 for x ≤ 0, free of branches so that loops over them vectorise.
//!
//! Both are within 4·10⁻¹⁶ of the true value, relatively, and give the same bits on every platform.

/// Below this eˣ is taken as 0, so that the square of a kernel value never underflows.
pub(crate) const CUTOFF: f64 = -320.0;

/// 1/2!, 1/3!, …, 1/13!
const TAYLOR: [f64; 12] = {
    let mut terms = [0.5; 12];
    let mut k = 1;
    while k < terms.len() {
        terms[k] = terms[k - 1] / (k + 2) as f64;
        k += 1;
    }
    terms
};

/// Splits eˣ into `power · (1 + rest)`, with `power` a power of two.
#[inline(always)]
fn split(x: f64) -> (f64, f64) {
    // Adding 1.5·2⁵² rounds to an integer and leaves that integer in the low bits.
    const ROUND: f64 = (3_u64 << 51) as f64;
    // ln 2 in two parts, the first short enough that its multiples are exact.
    const LN_2_HIGH: f64 = 0.693_147_180_369_123_8;
    const LN_2_LOW: f64 = 1.908_214_929_270_587_7e-10;

    let clamped = if x < CUTOFF { CUTOFF } else { x };
    let shifted = clamped * std::f64::consts::LOG2_E + ROUND;
    let exponent = shifted - ROUND;
    let r = (clamped - exponent * LN_2_HIGH) - exponent * LN_2_LOW;
    // Three short chains, since one long one would leave the processor waiting.
    let (r2, r4) = (r * r, (r * r) * (r * r));
    let cubic =
        |k: usize| (TAYLOR[k] + TAYLOR[k + 1] * r) + (TAYLOR[k + 2] + TAYLOR[k + 3] * r) * r2;
    let tail = cubic(0) + (cubic(4) + cubic(8) * r4) * r4;
    let power = f64::from_bits(shifted.to_bits().wrapping_add(1023) << 52);
    (if x < CUTOFF { 0.0 } else { power }, r + r2 * tail)
}

#[inline(always)]
pub(crate) fn exp(x: f64) -> f64 {
    let (power, rest) = split(x);
    power + power * rest
}

#[inline(always)]
pub(crate) fn exp_m1(x: f64) -> f64 {
    let (power, rest) = split(x);
    (power - 1.0) + power * rest
}

/// Replaces each x ≤ 0 by eˣ, several times faster than a loop over [`f64::exp`]. Below e⁻³²⁰ it gives 0.
pub fn exponentiate(values: &mut [f64]) {
    crate::instructions::vectorised(
        #[inline(always)]
        || {
            for value in values {
                *value = exp(*value);
            }
        },
    );
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_match_the_standard_library_at_every_magnitude() {
        let mut x = -1e-300;
        while x > CUTOFF {
            assert!((exp(x) / x.exp() - 1.0).abs() < 4e-16, "exp({x})");
            assert!((exp_m1(x) / x.exp_m1() - 1.0).abs() < 4e-16, "exp_m1({x})");
            x *= 1.0007;
        }
    }

    #[test]
    fn the_ends_are_exact() {
        assert_eq!((exp(0.0), exp_m1(0.0)), (1.0, 0.0));
        assert_eq!((exp(f64::NEG_INFINITY), exp_m1(f64::NEG_INFINITY)), (0.0, -1.0));
    }
}
