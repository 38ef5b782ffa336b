//! The standard normal distribution, and the root finding that inverts it.

/// P(Z > z) for a standard normal Z.
pub fn upper_tail(z: f64) -> f64 {
    0.5 * libm::erfc(z / std::f64::consts::SQRT_2)
}

/// The z whose [`upper_tail`] is `probability`.
pub fn upper_quantile(probability: f64) -> f64 {
    bisect(-40.0, 40.0, |z| upper_tail(z) > probability)
}

/// The point between `low` and `high` at which `is_below` turns false.
pub(crate) fn bisect(mut low: f64, mut high: f64, is_below: impl Fn(f64) -> bool) -> f64 {
    for _ in 0..64 {
        let middle = low.midpoint(high);
        *(if is_below(middle) { &mut low } else { &mut high }) = middle;
    }
    low.midpoint(high)
}

#[cfg(test)]
mod tests {
    #[test]
    fn quantiles_match_the_tables() {
        assert!((super::upper_quantile(0.025) - 1.959_963_984_540_054).abs() < 1e-12);
        assert!((super::upper_quantile(1e-9) - 5.997_807_015_007_687).abs() < 1e-12);
    }
}
