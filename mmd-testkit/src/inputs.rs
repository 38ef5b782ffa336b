//! Inputs that have broken other MMD and drift tools, each with its right result.
//!
//! [`awkward_inputs!`](crate::awkward_inputs) makes every function here a test of one method.

use mmd_core::extension::Tuning;
use mmd_core::kernels::{self, Sample, Side};
use mmd_core::{Engine, Error, Outcome, PermutationTest, TwoSampleTest};

use crate::{Law, Problem, Table, level};

/// Declares one `#[test]` for each function of [`inputs`](crate::inputs), on the method `$test`.
#[macro_export]
macro_rules! awkward_inputs {
    ($test:expr) => {
        $crate::awkward_inputs!(
            $test;
            separated_samples_give_the_smallest_p_value
            identical_rows_give_p_one
            rare_flags_keep_the_level
            a_change_in_flags_is_found
            sorted_samples_keep_the_level
            a_copy_gives_a_large_p_value
            units_and_offsets_change_nothing
            one_huge_row_hides_no_shift
            number_types_give_the_same_bits
            non_finite_values_are_located
            bad_shapes_are_explained
            tiny_and_lopsided_samples_are_valid
            threads_and_tiles_give_the_same_bits
            bad_levels_are_explained
            huge_requests_are_refused
        );
    };
    ($test:expr; $($name:ident)+) => {
        $(#[test] fn $name() { $crate::inputs::$name($test) })+
    };
}

const ENGINES: [Engine; 3] = [Engine::Auto, Engine::Exact, Engine::Counting];

/// A method that can be checked here. Every [`PermutationTest`] is one.
pub trait Method: TwoSampleTest + Clone {
    /// This method with each of its ways to compute a result.
    fn on_each_engine(&self) -> Vec<Self>;

    /// This method with so many permutations, and this seed.
    fn drawing(&self, permutations: usize, seed: u64) -> Self;

    /// The outcome on valid samples.
    fn run<'a>(
        &self,
        x: impl Into<Sample<'a>>,
        y: impl Into<Sample<'a>>,
    ) -> Outcome<Self::Details> {
        self.test(x, y).expect("the input is valid")
    }

    /// The error on input that is not valid.
    fn refusal<'a>(&self, x: impl Into<Sample<'a>>, y: impl Into<Sample<'a>>) -> Error {
        self.test(x, y).err().expect("the input is refused")
    }

    /// The statistic and the null values, bit for bit.
    fn bits<'a>(&self, x: impl Into<Sample<'a>>, y: impl Into<Sample<'a>>) -> Vec<u64> {
        let outcome = self.run(x, y);
        [outcome.statistic].iter().chain(&outcome.null_values).map(|v| v.to_bits()).collect()
    }

    /// Asserts the level at 5% on 1,000 draws of `problem`.
    fn assert_level(&self, problem: Problem) {
        let p_value = |x: &Table, y: &Table, seed| self.drawing(99, seed).run(x, y).p_value;
        if let Err(error) = level::by_simulation(&problem, 0.05, 1000, 0, p_value) {
            panic!("{problem:?}: {error}");
        }
    }
}

impl<T: PermutationTest + Clone> Method for T {
    fn on_each_engine(&self) -> Vec<Self> {
        ENGINES.map(|engine| self.clone().engine(engine)).into()
    }

    fn drawing(&self, permutations: usize, seed: u64) -> Self {
        self.clone().permutations(permutations).seed(seed)
    }
}

fn shifted(m: usize, n: usize, columns: usize, shift: f64) -> (Table, Table) {
    let (x, y) = Problem::new(Law::Gaussian, m, n, columns).draw(0);
    (x, y.map(|value| value + shift))
}

/// 20 rows near 0 against 20 near 100, with 99 permutations, give p = 0.01 and never 0.
pub fn separated_samples_give_the_smallest_p_value(test: impl Method) {
    let (x, y) = shifted(20, 20, 1, 100.0);
    for test in test.drawing(99, 0).on_each_engine() {
        assert_eq!(test.run(&x, &y).p_value, 0.01);
    }
}

/// Identical rows, or all but one, are no evidence.
pub fn identical_rows_give_p_one(test: impl Method) {
    for test in test.on_each_engine() {
        for size in [10, 300] {
            let zeros = vec![0.0; size];
            let one_differs = [&zeros[1..], &[1.0]].concat();
            assert_eq!(test.run(&vec![[0.3, 7.0]; size], &vec![[0.3, 7.0]; 4]).p_value, 1.0);
            assert_eq!(test.run(&zeros, &one_differs).p_value, 1.0);
            assert_eq!(test.run(&one_differs, &zeros[3..]).p_value, 1.0);
        }
    }
}

/// One column with 2% or 15% ones, in 30 against 120 rows.
pub fn rare_flags_keep_the_level(test: impl Method) {
    for share in [0.02, 0.15] {
        test.assert_level(Problem::new(Law::Flags(share), 30, 120, 1));
    }
}

/// 5% against 40% ones is found, in 30 against 120 rows.
pub fn a_change_in_flags_is_found(test: impl Method) {
    let found = |&seed: &u64| {
        let x = Law::Flags(0.05).sample(30, 1, 2 * seed);
        test.run(&x, &Law::Flags(0.4).sample(120, 1, 2 * seed + 1)).p_value <= 0.05
    };
    // Fisher's exact test has a power of about 0.98 here.
    assert!((0..100).filter(found).count() >= 90);
}

/// Samples that are each sorted by value, or by class.
pub fn sorted_samples_keep_the_level(test: impl Method) {
    for law in [Law::Gaussian, Law::Mixture(10.0)] {
        test.assert_level(Problem { sorted: true, ..Problem::new(law, 60, 60, 2) });
    }
}

/// X against a copy of itself.
pub fn a_copy_gives_a_large_p_value(test: impl Method) {
    let x = Law::Gaussian.sample(60, 3, 0);
    for test in test.on_each_engine() {
        assert!(test.run(&x, &x).p_value > 0.99);
    }
}

/// A common factor or offset gives the same decision and nearly the same p-value.
pub fn units_and_offsets_change_nothing(test: impl Method) {
    for test in test.on_each_engine() {
        for shift in [0.0, 0.2, 1.0] {
            let (x, y) = shifted(80, 70, 3, shift);
            let plain = test.run(&x, &y).p_value;
            for (factor, offset) in
                [(1e-6, 0.0), (1e6, 0.0), (1e30, 0.0), (1e-200, 0.0), (1e-280, 0.0), (1.0, 1e9)]
            {
                let change = |value| value * factor + offset;
                let changed = test.run(&x.map(change), &y.map(change)).p_value;
                assert!((changed - plain).abs() <= 0.01, "×{factor} +{offset}: {changed}, {plain}");
                assert_eq!(changed <= 0.05, plain <= 0.05);
            }
        }
    }
}

/// One row at 10¹², or at the largest value allowed, does not hide a shift in the others.
pub fn one_huge_row_hides_no_shift(test: impl Method) {
    for test in test.on_each_engine() {
        for (size, shift, huge) in
            [(15, 3.0, 1e12), (200, 0.5, 1e12), (40, 3.0, 1e60), (40, 3.0, 1e100)]
        {
            let (mut x, y) = shifted(size, size, 3, shift);
            x.values[..3].fill(huge);
            assert!(test.run(&x, &y).p_value <= 0.01, "{size} rows a side, one at {huge:e}");
        }
    }
}

/// `u8` and `f32` input gives the result of the same values in `f64`, in short rows and in images.
pub fn number_types_give_the_same_bits(test: impl Method) {
    for columns in [3, 300] {
        let (x, y) = Problem::new(Law::Uniform, 40, 33, columns).draw(0);
        let (x, y) =
            (x.map(|value| (value * 256.0).floor()), y.map(|value| (value * 256.0).floor()));
        let bytes = |table: &Table| table.values.iter().map(|&value| value as u8).collect();
        let bytes = |table| Sample::from_vec::<u8>(bytes(table), columns).expect("whole rows");
        let singles = y.values.iter().map(|&value| value as f32).collect();
        let singles = Sample::from_vec(singles, columns).expect("whole rows");
        for test in test.on_each_engine() {
            assert_eq!(test.bits(bytes(&x), bytes(&y)), test.bits(&x, &y));
            assert_eq!(test.bits(bytes(&x), &singles), test.bits(&x, &y));
        }
    }
}

/// NaN or infinity gives an error that names the sample, row and column.
pub fn non_finite_values_are_located(test: impl Method) {
    for bad in [f64::NAN, f64::INFINITY, f64::NEG_INFINITY, f64::MAX] {
        let (x, mut y) = shifted(6, 6, 3, 0.0);
        y.values[4 * 3 + 2] = bad;
        for (error, sample) in [(test.refusal(&x, &y), "second"), (test.refusal(&y, &x), "first")] {
            let message = error.to_string();
            assert!(message.contains(sample) && message.contains("row 4, column 2"), "{message}");
        }
    }
}

/// Too few rows, no columns or unequal widths give an error that says which.
pub fn bad_shapes_are_explained(test: impl Method) {
    use kernels::Error::{NoColumns, TooFewRows, Widths};
    let three = [[1.0; 3]; 5];
    for rows in [0, 1] {
        let too_few = |side| TooFewRows { side, rows, needed: 2 }.into();
        assert_eq!(test.refusal(&three[..rows], &three), too_few(Side::X));
        assert_eq!(test.refusal(&three, &three[..rows]), too_few(Side::Y));
    }
    assert_eq!(test.refusal(&[[0.0; 0]; 5], &three), NoColumns { side: Side::X }.into());
    assert_eq!(test.refusal(&[[1.0; 4]; 5], &three), Widths { x: 4, y: 3 }.into());
}

/// 2 against 2 says that it could not have rejected; 5 against 500 works either way round.
pub fn tiny_and_lopsided_samples_are_valid(test: impl Method) {
    for test in test.on_each_engine() {
        let outcome = test.run(&[0.0, 1.0], &[50.0, 52.0]);
        assert_eq!((outcome.p_value, outcome.smallest_p_value), (1.0 / 3.0, 1.0 / 3.0));
        assert_eq!(outcome.rejects(0.05), Ok(false));

        let (x, y) = shifted(5, 500, 2, 3.0);
        let test = test.drawing(199, 0);
        for outcome in [test.run(&x, &y), test.run(&y, &x)] {
            assert_eq!(outcome.smallest_p_value, 0.005);
            assert_eq!(outcome.rejects(0.05), Ok(true));
        }
    }
}

/// Any number of threads and any tile size give the same bits.
pub fn threads_and_tiles_give_the_same_bits(test: impl Method + PermutationTest) {
    for (m, n, permutations) in [(150, 150, 1100), (211, 90, 300)] {
        let (x, y) = shifted(m, n, 5, 0.1);
        for test in test.drawing(permutations, 0).on_each_engine() {
            let expected = test.bits(&x, &y);
            for (threads, tile) in [(1, 512), (2, 16), (3, 100), (7, 48)] {
                let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
                let test = test.clone().tuning(Tuning { tile, ..Tuning::default() });
                let (test, x, y) = (&test, &x, &y);
                let bits = pool.expect("threads can be started").install(|| test.bits(x, y));
                assert!(bits == expected, "{threads} threads, tiles of {tile}");
            }
        }
    }
}

/// A level that is NaN, not between 0 and 1, or below 1/(B + 1) gives an error with its range.
pub fn bad_levels_are_explained(test: impl Method) {
    let (x, y) = shifted(20, 20, 1, 0.0);
    let outcome = test.drawing(99, 0).run(&x, &y);
    let message = |alpha| outcome.rejects(alpha).expect_err("the level is refused").to_string();
    for alpha in [f64::NAN, 0.0, -0.05, 1.0, 5.0] {
        assert!(message(alpha).contains("alpha") && message(alpha).contains("greater than 0"));
    }
    assert!(message(0.005).contains("at least 1/100") && message(0.005).contains("199 or more"));
}

/// A request too large for memory is refused with the limit, and so is one for no permutations.
pub fn huge_requests_are_refused(test: impl Method) {
    let (x, y) = shifted(20, 20, 1, 0.0);
    let message = |permutations| test.drawing(permutations, 0).refusal(&x, &y).to_string();
    assert!(message(1_000_000_000).contains("the limit is 10000000"));
    assert!(message(usize::MAX).contains("the limit is 10000000"));
    assert!(message(0).contains("permutations is 0"));
    let many = vec![0_u8; 600_000];
    // A method may take more rows by default, but not on the engine.
    let test = test.on_each_engine().pop().expect("there is an engine");
    assert!(test.refusal(&many, &many).to_string().contains("pooled rows is 1200000"));
}
