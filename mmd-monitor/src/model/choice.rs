//! Chooses the sets of rows in which a change of one number or category would show.

use mmd_core::kernels::engine::Draw;
use mmd_drift::Fault;
use mmd_table::Recipe;

use super::probe::{BOUNDS, LANES, Probe, Rule, Set, Shape};

/// The shares of the rows in the two inner tails of a number. A third tail holds the last value, and a fourth lies
/// between, on the scale of ratios.
const TAILS: [f64; 2] = [0.06, 0.22];

/// Numbers that differ by less than this share of the column's spread or of their own size are one value, rounded in two ways.
const ROUNDING: [f64; 2] = [1e-6, 1e-12];

/// Of many levels, so many of the commonest get a set each.
const COMMONEST: usize = 3 * LANES;

/// The values of one number in the reference, in order.
struct Ordered {
    values: Vec<f64>,
    tolerance: f64,
}

impl Ordered {
    fn new(values: impl Iterator<Item = f64>) -> Option<Self> {
        let mut values = Vec::from_iter(values.filter(|value| value.is_finite()));
        values.sort_unstable_by(f64::total_cmp);
        let [low, median, high] =
            [1, 5, 9].map(|tenths| values.get(values.len() * tenths / 10).copied());
        let tolerance = (ROUNDING[0] * (high? - low?)).max(ROUNDING[1] * median?.abs());
        Some(Self { values, tolerance })
    }

    /// The quantiles at 1%, 50% and 99% of the values from the `first` on.
    fn quantiles(&self, first: usize) -> [f64; 3] {
        let values = &self.values[first..];
        [0.01, 0.5, 0.99].map(|share| values[(share * (values.len() - 1) as f64).round() as usize])
    }

    /// The bounds halfway to the next smaller and the next larger value than that at this `place`, with the number of values below each.
    fn around(&self, place: usize) -> [Option<(usize, f64)>; 2] {
        let (values, own) = (&self.values, self.values[place]);
        let ends = [
            values.partition_point(|&value| value < own - self.tolerance),
            values.partition_point(|&value| value <= own + self.tolerance),
        ];
        ends.map(|end| Some((end, values.get(end.checked_sub(1)?)?.midpoint(*values.get(end)?))))
    }

    /// The bound of the outermost set at one end, and whether it holds the last value alone. If values recur, it lies beyond them all.
    fn end(&self, is_high: bool) -> (f64, bool) {
        let (count, side) = (self.values.len(), usize::from(!is_high));
        let from_end = |k: usize| self.values[if is_high { count - 1 - k } else { k }];
        let outer = count.isqrt().max(4).min(count);
        let is_smooth =
            count > 4 && (1..outer).all(|k| (from_end(k) - from_end(k - 1)).abs() > self.tolerance);
        let last = from_end(0);
        match self.around(if is_high { count - 1 } else { 0 })[side] {
            _ if is_smooth => (if is_high { last.next_down() } else { last }, true),
            Some((_, inner)) => (2.0 * last - inner, false),
            None => (
                last + if is_high { 1.0 } else { -1.0 }
                    * (ROUNDING[0] * last.abs()).max(ROUNDING[1]),
                false,
            ),
        }
    }
}

/// The median of some `values`, moved to where it divides them most evenly, unless they are all alike.
pub(crate) fn median(values: impl Iterator<Item = f64>) -> Option<f64> {
    middle(&Ordered::new(values)?)
}

fn middle(ordered: &Ordered) -> Option<f64> {
    let half = ordered.values.len() / 2;
    ordered
        .around(half)
        .into_iter()
        .flatten()
        .min_by_key(|(below, _)| below.abs_diff(half))
        .map(|(_, bound)| bound)
}

/// The tails of a number at several depths, alone and together. If it `is_cell`, it also has sets for missing and gross values.
pub(crate) fn of_number(
    input: usize,
    values: impl Iterator<Item = f64>,
    is_cell: bool,
    is_learned: bool,
) -> Probe {
    let mut sets = Vec::from_iter(is_cell.then(|| Set::new(input, Shape::Missing)));
    let mut bounds = Vec::<f64>::new();
    if let Some(ordered) = Ordered::new(values) {
        let count = ordered.values.len();
        let mut add = |shape: Shape, prior: f64| sets.push(Set { prior, ..Set::new(input, shape) });
        let [(least, is_low_exact), (most, is_high_exact)] =
            [false, true].map(|is_high| ordered.end(is_high));
        let prior = |is_exact: bool| if is_exact { 0.0 } else { 0.5 };
        add(Shape::Below(least), prior(is_low_exact));
        add(Shape::Above(most), prior(is_high_exact));
        add(Shape::Outside(least, most), prior(is_low_exact && is_high_exact));
        bounds.extend([least, most]);

        let mut is_new = |bound: &f64| !bounds.contains(bound) && (bounds.push(*bound), true).1;
        let median = middle(&ordered).filter(&mut is_new);
        median.into_iter().for_each(|bound| add(Shape::Below(bound), 0.5));
        let [outer, inner] = TAILS.map(|share| share * count as f64);
        for (depth, rows) in [inner, outer, outer.sqrt()].into_iter().enumerate() {
            let place = (rows as usize).min(count - 1);
            let low = ordered.around(place)[1].map(|found| found.1).filter(&mut is_new);
            let high =
                ordered.around(count - 1 - place)[0].map(|found| found.1).filter(&mut is_new);
            low.into_iter().for_each(|bound| add(Shape::Below(bound), 0.5));
            high.into_iter().for_each(|bound| add(Shape::Above(bound), 0.5));
            if let (Some(low), Some(high), ..2) = (low, high, depth)
                && low < high
            {
                add(Shape::Outside(low, high), 0.5);
            }
            for (low, high) in [low.zip(median), median.zip(high)]
                .into_iter()
                .flatten()
                .filter(|(low, high)| depth == 0 && low < high)
            {
                add(Shape::Between(low, high), 0.5);
            }
        }
        if is_cell {
            let ([low, high], _) = Fault::gross_bounds(ordered.quantiles(0));
            // A change of unit leaves zeros as they are, so a number is small among the positive ones.
            let positive = ordered.values.partition_point(|&value| value <= 0.0);
            let is_positive = positive < count && ordered.quantiles(0)[0] >= 0.0;
            let small =
                is_positive.then(|| Fault::gross_bounds(ordered.quantiles(positive)).1).flatten();
            // In a series, values near 0 come in bursts, so none that the reference comes close to may count.
            // Among whole numbers, only a fraction does.
            let is_whole = ordered.values.iter().all(|value| value.fract() == 0.0);
            let small = small.map_or(0.0, |small| {
                if is_whole { 1_f64.next_down() } else { small.min(ordered.values[positive] / 2.0) }
            });
            add(Shape::Gross([low, high], small), 0.5);
            bounds.extend([low, high, 0.0, small]);
        }
    } else if is_cell {
        // The reference has no finite number here, so any is new.
        sets.push(Set::new(input, Shape::Above(f64::NEG_INFINITY)));
        bounds.push(f64::NEG_INFINITY);
    }
    bounds.sort_unstable_by(f64::total_cmp);
    let mask = |bin: usize| {
        let value =
            if bin > BOUNDS { f64::NAN } else { bounds.get(bin).copied().unwrap_or(f64::INFINITY) };
        let holds = |set: &Set| match set.shape {
            Shape::Below(bound) => value <= bound,
            Shape::Above(bound) => value > bound,
            Shape::Between(low, high) => value > low && value <= high,
            Shape::Outside(low, high) => value <= low || value > high,
            Shape::Gross([low, high], small) => {
                value <= low || value > high || value > 0.0 && value <= small
            }
            _ => value.is_nan(),
        };
        sets.iter().rev().fold(0, |mask, set| mask << 1 | u16::from(holds(set)))
    };
    let masks = std::array::from_fn(mask);
    let bounds = std::array::from_fn(|k| bounds.get(k).copied().unwrap_or(f64::INFINITY));
    Probe { rule: Rule::Cuts { input, bounds, masks }, sets, is_learned }
}

/// The set of the numbers that lie 10 times as far out as the bounds of gross ones.
pub(crate) fn absurd(values: impl Iterator<Item = f64>) -> Option<Shape> {
    let quantiles @ [_, median, _] = Ordered::new(values)?.quantiles(0);
    Some(Shape::Gross(
        Fault::gross_bounds(quantiles).0.map(|bound| median + 10.0 * (bound - median)),
        0.0,
    ))
}

/// The one set of the rows in which a number is missing.
pub(crate) fn of_presence(input: usize) -> Probe {
    let masks = std::array::from_fn(|bin| u16::from(bin > BOUNDS));
    let rule = Rule::Cuts { input, bounds: [f64::INFINITY; BOUNDS], masks };
    Probe { rule, sets: vec![Set::new(input, Shape::Missing)], is_learned: false }
}

/// The rows that each of so many `levels` has among some `values`.
pub(crate) fn tally(values: impl Iterator<Item = f64>, levels: usize) -> Vec<usize> {
    let mut counts = vec![0; levels];
    values.filter(|value| !value.is_nan()).for_each(|level| counts[level as usize] += 1);
    counts
}

/// The levels that have rows, the commonest first.
pub(crate) fn commonest(counts: &[usize]) -> Vec<usize> {
    let mut levels = Vec::from_iter((0..counts.len()).filter(|&level| counts[level] > 0));
    levels.sort_by_key(|&level| std::cmp::Reverse(counts[level]));
    levels
}

/// A set for each of these `own` levels, out of so many.
pub(crate) fn of_codes(input: usize, own: &[usize], levels: usize, is_learned: bool) -> Probe {
    let mut masks = vec![0; levels + Recipe::NEW_LEVELS];
    own.iter().zip(0..).for_each(|(&level, lane)| masks[level] = 1 << lane);
    let sets = own.iter().map(|&level| Set::new(input, Shape::Level(level))).collect();
    Probe { rule: Rule::Levels { input, masks, missing: 0 }, sets, is_learned }
}

/// The sets of a category whose levels have these `counts` in the reference, and these in the `learning` rows.
pub(crate) fn of_levels(
    input: usize,
    counts: &[usize],
    learning: &[usize],
    draw: &mut Draw,
) -> Vec<Probe> {
    let levels = counts.len();
    // Of two levels, one says it all.
    let few =
        Vec::from_iter((0..levels).skip(usize::from(levels <= 2)).filter(|_| levels <= LANES - 2));
    let mut first = of_codes(input, &few, levels, false);
    if let Rule::Levels { masks, missing, .. } = &mut first.rule {
        *missing = 1 << few.len();
        masks[levels..].fill(2 << few.len());
    }
    first.sets.extend([Shape::Missing, Shape::NewLevels].map(|shape| Set::new(input, shape)));
    let mut probes = vec![first];
    if levels > 3 {
        // Random halves of the levels add up changes that are too small in each.
        let masks = (0..levels + Recipe::NEW_LEVELS).map(|_| draw.bits() as u16).collect();
        let sets = vec![Set::new(input, Shape::SomeLevels); LANES];
        probes.push(Probe {
            rule: Rule::Levels { input, masks, missing: 0 },
            sets,
            is_learned: false,
        });
    }
    if levels > LANES - 2 {
        // The reference's own commonest levels would be those that chance has favoured in it.
        let mut common = commonest(learning);
        common.retain(|&level| learning[level] > 1);
        common.truncate(COMMONEST);
        probes.extend(common.chunks(LANES).map(|own| of_codes(input, own, levels, true)));
    }
    probes
}

/// The rows with each of the `common` ones of so many `levels` of one input, on either side of a `number`'s `median`.
pub(crate) fn of_segments(
    input: usize,
    common: &[usize],
    levels: usize,
    number: usize,
    median: f64,
) -> Probe {
    let (mut ranked, common) =
        (vec![LANES as u8; levels + Recipe::NEW_LEVELS], &common[..common.len().min(LANES / 2)]);
    common.iter().zip(0..).for_each(|(&level, rank)| ranked[level] = rank);
    let both = |&level: &usize| {
        [false, true].map(|is_above| Set::new(number, Shape::Within { input, level, is_above }))
    };
    let sets = common.iter().flat_map(both).collect();
    Probe { rule: Rule::Within { levels: input, ranked, number, median }, sets, is_learned: true }
}
