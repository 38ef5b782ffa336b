//! Awkward and bad input.

use mmd_core::kernels::Pooled;
use mmd_testkit::inputs::Method;
use mmd_testkit::semi_supervised::{Link, Population};
use mmd_testkit::{Law, Table};
use xssmmd::prelude::*;
use xssmmd::{LeftOut, Outcome, Predictions, Regressor, Result, Rows, XMmdDetails, XssDetails};

#[derive(Clone, Default)]
struct Plain(XMmd);

impl TwoSampleTest for Plain {
    type Details = XMmdDetails;

    fn test_pooled(&self, pooled: &Pooled) -> mmd_core::Result<Outcome<XMmdDetails>> {
        self.0.test_pooled(pooled)
    }
}

impl Method for Plain {
    fn on_each_engine(&self) -> Vec<Self> {
        vec![self.clone(), Self(self.0.clone().calibration(Calibration::Permutations))]
    }

    fn drawing(&self, permutations: usize, seed: u64) -> Self {
        Self(self.0.clone().permutations(permutations).seed(seed))
    }
}

mmd_testkit::awkward_inputs!(
    Plain::default();
    separated_samples_give_the_smallest_p_value
    identical_rows_give_p_one
    rare_flags_keep_the_level
    sorted_samples_keep_the_level
    units_and_offsets_change_nothing
    one_huge_row_hides_no_shift
    number_types_give_the_same_bits
    non_finite_values_are_located
    bad_shapes_are_explained
    bad_levels_are_explained
    huge_requests_are_refused
);

/// X, V, Y and W, with a shift.
fn data(labelled: usize, unlabelled: usize) -> [Table; 4] {
    let first = Population::new(Link::Sum(0.95), labelled, unlabelled);
    let ((x, v), (y, w)) = (first.draw(0), Population { shift: 1.0, ..first }.draw(1));
    [x, v, y, w]
}

fn run(test: &XssMmd, [x, v, y, w]: &[Table; 4]) -> Result<Outcome<XssDetails>> {
    test.test(x, v, y, w)
}

fn each_regressor() -> Vec<XssMmd> {
    let test = XssMmd::default;
    vec![
        test(),
        test().regressor(KernelRegression::default()),
        test().regressor(Ridge::default()),
        #[cfg(feature = "forest")]
        test().regressor(Forest::new(10)),
    ]
}

#[test]
fn without_usable_rows_it_permutes_the_labelled_ones() {
    for (labelled, unlabelled, reason) in
        [(50, 0, LeftOut::NothingGiven), (15, 90, LeftOut::TooFewLabelled)]
    {
        let [x, v, y, w] = data(labelled, unlabelled);
        let found = XssMmd::default().test(&x, &v, &y, &w).unwrap();
        assert!(found.details.samples.iter().all(|sample| sample.r_squared == Err(reason)));
        assert!(found.details.is_exact && found.details.variance_ratio == 1.0);
        assert_eq!(found.p_value, XssMmd::default().test(&x, &x, &y, &y).unwrap().p_value);
    }
}

#[test]
fn any_kernel_serves_and_responses_may_have_any_units() {
    let [x, v, y, w] = data(100, 400);
    for kernel in [Kernel::laplace(3.0), Kernel::energy(), Kernel::Linear] {
        let found = XssMmd::default().kernel(kernel).test(&x, &v, &y, &w).unwrap();
        assert!(found.p_value < 0.01 && !found.details.is_exact, "{:?}", found.details);
    }
    let statistic = |change: fn(f64) -> f64| {
        XssMmd::default().test(&x.map(change), &v, &y.map(change), &w).unwrap().statistic
    };
    for change in [|value| value * 1e-30, |value| value * 1e30, |value| value + 1e6] {
        assert!((statistic(change) / statistic(|value| value) - 1.0).abs() < 0.01);
    }
}

#[test]
fn the_outcome_tells_how_much_the_rows_helped() {
    for test in each_regressor() {
        let details = run(&test, &data(300, 3000)).unwrap().details;
        assert!(details.variance_ratio < 0.5, "{details:?}");
        assert!(details.samples.iter().all(|s| s.unlabelled == 3000 && s.r_squared.unwrap() > 0.5));
    }
}

#[test]
fn a_copy_gives_a_large_p_value() {
    let [x, v, ..] = data(200, 500);
    assert!(XMmd::default().test(&x, &x).unwrap().p_value > 0.5);
    assert!(XssMmd::default().test(&x, &v, &x, &v).unwrap().p_value > 0.5);
}

#[test]
fn the_units_of_each_covariate_change_nothing() {
    let plain = data(100, 400);
    let mut changed = plain.clone();
    for (k, value) in changed[1].values.iter_mut().enumerate() {
        *value = [*value * 1e30, *value * 1e-6, *value + 1e6, *value, *value][k % 5];
    }
    for test in each_regressor() {
        let [plain, changed] = [&plain, &changed].map(|data| run(&test, data).unwrap().statistic);
        assert!((plain - changed).abs() < 1e-3, "{plain}, {changed}");
    }
}

#[test]
fn degenerate_covariates_give_a_result() {
    let [x, v, y, w] = data(60, 200);
    let mut huge = v.clone();
    for row in [3, 20, 45, 100] {
        huge.values[10 * row] = 1e100;
    }
    let flags = Law::Flags(0.01).sample(260, 3, 0);
    for test in each_regressor() {
        for v in [&v.map(|_| 7.0), &huge, &flags, &v.select(|row| row <= 60)] {
            for x in [&x, &x.map(|_| 1.0)] {
                let outcome = test.test(x, v, &y, &w).unwrap();
                assert!(
                    outcome.statistic.is_finite() && outcome.details.variance_ratio.is_finite()
                );
            }
        }
    }
}

#[test]
fn rare_flags_do_not_look_like_selective_labelling() {
    let is_weighted = |&seed: &u64| {
        let (x, v) = (Law::Gaussian.sample(50, 1, seed), Law::Flags(0.01).sample(1000, 20, seed));
        let found = XssMmd::default().permutations(19).test(&x, &v, &x, &v).unwrap();
        !found.details.samples[0].selected_on.is_empty()
    };
    assert!((0..300).filter(is_weighted).count() <= 15);
}

#[test]
fn threads_give_the_same_bits() {
    let data = data(250, 1500);
    for test in each_regressor() {
        let on = |threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| run(&test, &data).unwrap().with_details(()))
        };
        assert_eq!(on(1), on(5));
    }
}

struct Faulty(fn(usize) -> Predictions);

impl Regressor for Faulty {
    fn fit_predict(&self, _: Rows, _: &[f64], queries: Rows, _: u64) -> Predictions {
        self.0(queries.count())
    }
}

#[test]
fn errors_name_their_cause() {
    let (good, test) = (data(40, 100), XssMmd::default);
    let changed = |which: usize, table: Table| {
        let mut data = good.clone();
        data[which] = table;
        run(&test(), &data)
    };
    let mut with_nan = good[3].clone();
    with_nan.values[702] = f64::NAN;
    let faulty = |predict| run(&test().regressor(Faulty(predict)), &good);
    for (result, expected) in [
        (changed(3, with_nan), "covariates (w)"),
        (changed(1, good[1].select(|row| row < 39)), "39 row(s), but their sample has 40"),
        (changed(0, good[0].select(|row| row < 3)), "at least 4"),
        (run(&test().regressor(Knn::new(0)), &good), "neighbours is 0"),
        (run(&test().regressor(Ridge::new(f64::NAN)), &good), "penalty is NaN"),
        (run(&test().regressor(KernelRegression::new(-1.0)), &good), "regression is -1"),
        (run(&test().kernel(Kernel::gaussian(0.0)), &good), "bandwidth is 0"),
        (faulty(|_| Err("no licence".into())), "the regressor failed: no licence"),
        (faulty(|_| Ok(vec![0.0])), "gave 1 predictions"),
        (faulty(|rows| Ok(vec![f64::NAN; rows])), "predicted NaN"),
    ] {
        let message = result.unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}
