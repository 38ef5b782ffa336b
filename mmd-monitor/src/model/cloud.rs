//! The MMD² of a window against the reference, under the linear kernel on one view's points. It adds up small changes in
//! many coordinates.

use faer::Mat;
use mmd_core::extension::normal_tail;
use mmd_drift::Measure;

use super::tail::studentised;

/// A sum of fewer rows is too far from normal.
const FEWEST_ROWS: f64 = 8.0;

/// A statistic within so many standard deviations of its mean is no surprise.
const USUAL: f64 = 2.0;

/// The pairs of rows from which the spread of the points is learned.
const PAIRS: usize = 256;

/// Points that vary along fewer directions are left to the sets.
const FEWEST_DIRECTIONS: f64 = 3.0;

/// What dependence adds to the variance is taken to lie along so few directions, which errs towards fewer alarms.
const SLOW_DIRECTIONS: f64 = 2.0;

/// One kind of point. Each is shrunk to a length below 1, so that no row outweighs the others, and then centred.
pub(crate) struct Cloud {
    pub measure: Measure,
    /// Its place among a row's points.
    pub place: std::ops::Range<usize>,
    /// The mean squared length before shrinking.
    scale: f32,
    mean: Vec<f32>,
    /// The traces of the covariance, of its square and of its cube.
    pub traces: [f64; 3],
    rows: f64,
}

impl Cloud {
    /// `points` are those of the reference's rows that the view has not learned from, in random order.
    pub fn new(measure: Measure, place: std::ops::Range<usize>, points: &[&[f32]]) -> Option<Self> {
        let (width, rows) = (place.len(), points.len() as f64);
        let squares = points
            .iter()
            .flat_map(|all| &all[place.clone()])
            .map(|&value| f64::from(value * value));
        let scale = (squares.sum::<f64>() / rows) as f32 + f32::MIN_POSITIVE;
        let mut cloud =
            Self { measure, place, scale, mean: vec![0.0; width], traces: [0.0; 3], rows };
        let (mut sums, mut own) = (vec![0.0; width + 1], vec![0.0; width + 1]);
        let pairs = PAIRS.min(points.len() / 2);
        // The differences of pairs have the covariance of the points, and a mean of exactly 0.
        let mut gaps = Mat::<f64>::zeros(width, pairs);
        for (row, point) in points.iter().enumerate() {
            cloud.write(point, &mut own);
            sums.iter_mut().zip(&own).for_each(|(sum, &value)| *sum += f64::from(value) / rows);
            if row < 2 * pairs {
                let factor = if row % 2 == 0 { 0.5_f64.sqrt() } else { -0.5_f64.sqrt() };
                gaps.col_as_slice_mut(row / 2)
                    .iter_mut()
                    .zip(&own)
                    .for_each(|(gap, &value)| *gap += factor * f64::from(value));
            }
        }
        cloud.mean = sums[..width].iter().map(|&mean| mean as f32).collect();
        // Without its diagonal, the Gram matrix gives the traces without bias.
        let mut gram = gaps.transpose() * &gaps;
        gram.diagonal_mut().fill(0.0);
        let (square, count) = (&gram * &gram, pairs as f64);
        let cubes: f64 = (0..pairs).map(|k| square.row(k) * gram.col(k)).sum();
        let first = sums[width] - sums[..width].iter().map(|mean| mean * mean).sum::<f64>();
        let second =
            (gram.squared_norm_l2() / (count * (count - 1.0))).max(first * first / width as f64);
        let third = (cubes / (count * (count - 1.0) * (count - 2.0)))
            .clamp(second * second / first, second.powf(1.5).max(second * second / first));
        cloud.traces = [first * rows / (rows - 1.0), second, third];
        (pairs as f64 >= FEWEST_ROWS && first > 1e-9 && first * first >= FEWEST_DIRECTIONS * second)
            .then_some(cloud)
    }

    /// The numbers that it keeps of a row: the coordinates, and their squared length.
    pub fn width(&self) -> usize {
        self.place.len() + 1
    }

    #[inline(always)]
    pub fn write(&self, points: &[f32], out: &mut [f32]) {
        let (point, [coordinates @ .., length]) = (&points[self.place.clone()], out) else {
            return;
        };
        let factor = (self.scale + squared_length(point)).sqrt().recip();
        for ((out, value), mean) in coordinates.iter_mut().zip(point).zip(&self.mean) {
            *out = value * factor - mean;
        }
        *length = squared_length(coordinates);
    }

    /// The surprise of a window of so many `rows`, at whose `end` and `start` the numbers have these sums. Dependence inflates the variance
    /// of the window's and of the reference's mean by these factors, which have so many `degrees` of freedom.
    pub fn surprise(
        &self,
        [end, start]: [&[f64]; 2],
        rows: f64,
        inflations: [f64; 2],
        degrees: f64,
    ) -> f64 {
        if rows < FEWEST_ROWS {
            return 0.0;
        }
        let (mut strands, width) = ([0.0; 4], self.place.len());
        for (end, start) in end[..width].chunks(strands.len()).zip(start.chunks(4)) {
            for ((strand, end), start) in strands.iter_mut().zip(end).zip(start) {
                *strand += (end - start) * (end - start);
            }
        }
        let (squares, lengths) = (strands.iter().sum::<f64>(), end[width] - start[width]);
        let [first, second, third] = self.traces;
        let variances = [rows, rows * rows / self.rows];
        let variance = variances[0] + variances[1];
        // Each row's own square is replaced by its mean, as in the unbiased MMD².
        let statistic = (squares - lengths + rows * first * (1.0 + 1.0 / self.rows)) / variance;
        let added = ((inflations[0] * variances[0] + inflations[1] * variances[1]) / variance
            - 1.0)
            * first;
        let slow = added / SLOW_DIRECTIONS + third / second;
        let more = |power: i32| SLOW_DIRECTIONS * (slow.powi(power) - (third / second).powi(power));
        let (second, third) = (second + more(2), third + more(3));
        let gap = statistic - first - added;
        if gap <= 0.0 || gap * gap < USUAL * USUAL * 2.0 * second {
            return 0.0;
        }
        // A χ² variable has the same three cumulants, and its cube root is nearly normal (Wilson and Hilferty).
        let freedom = second.powi(3) / (third * third);
        let ratio = 1.0 + gap * second / (third * freedom);

        let z = (ratio.cbrt() - 1.0 + 2.0 / (9.0 * freedom)) * (4.5 * freedom).sqrt();
        let surprise = if z < 30.0 { -normal_tail(z).ln() } else { 0.5 * z * z + 4.3 };
        studentised(surprise, degrees.min(self.rows).min(2.0 * PAIRS as f64))
    }
}

#[inline(always)]
fn squared_length(values: &[f32]) -> f32 {
    let (chunks, rest) = values.as_chunks::<8>();
    let strands = chunks
        .iter()
        .fold([0.0; 8], |sums, chunk| std::array::from_fn(|k| sums[k] + chunk[k] * chunk[k]));
    strands.into_iter().sum::<f32>() + rest.iter().map(|value| value * value).sum::<f32>()
}
