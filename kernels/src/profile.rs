//! The shapes of radial kernels, as functions of distance over bandwidth.

use std::fmt;
use std::sync::Arc;

use crate::Result;
use crate::error::positive;
use crate::exponential::{CUTOFF, exp, exp_m1};
use crate::instructions::vectorised;

/// A radial kernel as a function of t = r/h, for distance r and bandwidth h.
#[derive(Clone)]
#[non_exhaustive]
pub enum Profile {
    /// exp(−t²/2)
    Gaussian,
    /// exp(−t)
    Laplace,
    /// P(s)·exp(−s) with s = √(2ν)·t; [`Smoothness`] lists the polynomials P.
    Matern(Smoothness),
    /// (1 + t²)^(−1/2)
    InverseMultiquadric,
    /// (1 + t²/(2·shape))^(−shape), for a positive shape.
    RationalQuadratic {
        /// Small values give heavy tails; large ones approach the Gaussian.
        shape: f64,
    },
    /// −t. With h = 1 and the L2 metric, MMD² is the energy distance.
    Energy,
    /// The caller's function of t. See [`Profile::custom`].
    Custom(Arc<dyn Fn(f64) -> f64 + Send + Sync>),
}

/// The smoothness ν of a Matérn kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Smoothness {
    /// ν = 1/2: P = 1, the Laplace kernel.
    Half,
    /// ν = 3/2: P = 1 + s
    ThreeHalves,
    /// ν = 5/2: P = 1 + s + s²/3
    FiveHalves,
    /// ν = 7/2: P = 1 + s + 2s²/5 + s³/15
    SevenHalves,
    /// ν = 9/2: P = 1 + s + 3s²/7 + 2s³/21 + s⁴/105
    NineHalves,
}

impl Smoothness {
    fn twice_nu(self) -> u8 {
        2 * self as u8 + 1
    }

    fn polynomial(self) -> [f64; 5] {
        match self {
            Self::Half => [1.0, 0.0, 0.0, 0.0, 0.0],
            Self::ThreeHalves => [1.0, 1.0, 0.0, 0.0, 0.0],
            Self::FiveHalves => [1.0, 1.0, 1.0 / 3.0, 0.0, 0.0],
            Self::SevenHalves => [1.0, 1.0, 2.0 / 5.0, 1.0 / 15.0, 0.0],
            Self::NineHalves => [1.0, 1.0, 3.0 / 7.0, 2.0 / 21.0, 1.0 / 105.0],
        }
    }
}

/// Which of two equivalent forms of a kernel to compute. MMD² ignores the constant between them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// k(t), which keeps its precision where the kernel is narrow and its values are near 0.
    Plain,
    /// k(t) − k(0), which keeps its precision where the kernel is wide and its values are near k(0).
    Lowered,
}

impl Profile {
    /// One's own radial kernel, as a function of t = r/h.
    ///
    /// It must be monotone, since the counting engine bounds its error by the values at the ends of
    /// each bin. Use [`Kernel::custom`](crate::Kernel::custom) for any other kernel.
    ///
    /// ```
    /// use mmd_kernels::{Family, Metric, Profile, gram_matrix};
    ///
    /// let triangle = Profile::custom(|t| (1.0 - t).max(0.0));
    /// let kernel = Family::new(triangle, Metric::L1).with_bandwidth(4.0);
    /// assert_eq!(gram_matrix(&kernel, &[0.0], &[1.0])?.values(), [0.75]);
    /// # Ok::<(), mmd_kernels::Error>(())
    /// ```
    pub fn custom(function: impl Fn(f64) -> f64 + Send + Sync + 'static) -> Self {
        Self::Custom(Arc::new(function))
    }

    pub(crate) fn check(&self) -> Result<()> {
        match self {
            Self::RationalQuadratic { shape } => positive("the rational quadratic shape", *shape),
            _ => Ok(()),
        }
    }

    /// k(t) for one t ≥ 0.
    pub fn at(&self, t: f64) -> f64 {
        let mut value = [t];
        self.apply(&mut value, 1.0, Form::Plain);
        value[0]
    }

    /// The more precise form for data on which t is typically `typical`.
    pub fn best_form(&self, typical: f64) -> Form {
        let value = self.at(typical);
        if (value - self.at(0.0)).abs() < value.abs() { Form::Lowered } else { Form::Plain }
    }

    /// Replaces each distance r by the kernel's value at r / `bandwidth`.
    pub fn apply(&self, distances: &mut [f64], bandwidth: f64, form: Form) {
        use Form::{Lowered, Plain};
        let (r, h) = (distances, bandwidth);
        match (self, form) {
            (Self::Gaussian, Plain) => map(r, h, |t| exp(-0.5 * t * t)),
            (Self::Gaussian, Lowered) => map(r, h, |t| exp_m1(-0.5 * t * t)),
            (Self::Laplace, Plain) => map(r, h, |t| exp(-t)),
            (Self::Laplace, Lowered) => map(r, h, |t| exp_m1(-t)),
            (Self::Matern(smoothness), _) => matern(r, h, *smoothness, form),
            (Self::InverseMultiquadric, Plain) => map(r, h, |t| 1.0 / (1.0 + t * t).sqrt()),
            (Self::InverseMultiquadric, Lowered) => map(r, h, |t| {
                let root = (1.0 + t * t).sqrt();
                if t < 1.0 { -t * t / (root * (1.0 + root)) } else { 1.0 / root - 1.0 }
            }),
            (Self::RationalQuadratic { shape }, _) => {
                map(r, h, |t| shape * (0.5 * t * t / shape).ln_1p());
                Self::Laplace.apply(r, 1.0, form);
            }
            (Self::Energy, _) => map(r, h, |t| -t),
            (Self::Custom(function), _) => {
                let constant = if form == Lowered { function(0.0) } else { 0.0 };
                map(r, h, |t| function(t) - constant);
            }
        }
    }
}

fn map(distances: &mut [f64], bandwidth: f64, function: impl Fn(f64) -> f64) {
    vectorised(
        #[inline(always)]
        || {
            for r in distances {
                *r = function(*r / bandwidth);
            }
        },
    );
}

fn matern(distances: &mut [f64], bandwidth: f64, smoothness: Smoothness, form: Form) {
    let bandwidth = bandwidth / f64::from(smoothness.twice_nu()).sqrt();
    let polynomial = smoothness.polynomial();
    if form == Form::Plain {
        return map(distances, bandwidth, |s| horner(&polynomial, s.min(-CUTOFF)) * exp(-s));
    }
    // Near 0, k − 1 = −(eˢ − P(s))·e⁻ˢ, and the series of eˢ − P(s) has no terms that cancel.
    let mut gap = [0.0; 19];
    let mut factorial = 1.0;
    for (power, term) in gap.iter_mut().enumerate() {
        *term = 1.0 / factorial - polynomial.get(power).unwrap_or(&0.0);
        factorial *= (power + 1) as f64;
    }
    map(
        distances,
        bandwidth,
        #[inline(always)]
        |s| match s < 1.0 {
            true => -horner(&gap, s) * exp(-s),
            false => horner(&polynomial, s.min(-CUTOFF)) * exp(-s) - 1.0,
        },
    );
}

#[inline(always)]
fn horner<const N: usize>(coefficients: &[f64; N], x: f64) -> f64 {
    coefficients.iter().rev().fold(0.0, |sum, coefficient| sum * x + coefficient)
}

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Gaussian => f.write_str("Gaussian"),
            Self::Laplace => f.write_str("Laplace"),
            Self::Matern(smoothness) => write!(f, "Matérn {}/2", smoothness.twice_nu()),
            Self::InverseMultiquadric => f.write_str("inverse multiquadric"),
            Self::RationalQuadratic { shape } => write!(f, "rational quadratic (shape {shape})"),
            Self::Energy => f.write_str("energy"),
            Self::Custom(_) => f.write_str("custom"),
        }
    }
}

impl fmt::Debug for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
