//! The ways in: slices, other crates' matrices, and precomputed matrices.

use mmd_kernels::{Error, Metric, Pooled, Sample, median_heuristic};

fn assert_two_by_three<'a>(sample: impl Into<Sample<'a>>) {
    let sample = sample.into();
    assert_eq!((sample.rows(), sample.columns()), (2, 3));
    assert_eq!([sample.get(0, 0), sample.get(0, 2), sample.get(1, 1)], [0.0, 2.0, 4.0]);
}

#[test]
fn slices_and_rows() {
    assert_two_by_three(&[[0_u8, 1, 2], [3, 4, 5]]);
    assert_two_by_three(Sample::new(&[0_f32, 1.0, 2.0, 3.0, 4.0, 5.0], 3).unwrap());
    assert_two_by_three(Sample::from_rows(&[vec![0.0, 1.0, 2.0], vec![3.0, 4.0, 5.0]]).unwrap());
    for columns in [0, 2] {
        assert_eq!(
            Sample::new(&[0.0; 5], columns).unwrap_err(),
            Error::Shape { values: 5, columns }
        );
    }
    let ragged = Sample::from_rows(&[vec![0.0, 1.0], vec![2.0]]);
    assert_eq!(ragged.unwrap_err(), Error::Ragged { row: 1, found: 1, expected: 2 });
}

#[test]
#[cfg(feature = "ndarray")]
fn ndarray_in_either_layout() {
    assert_two_by_three(&ndarray::array![[0.0, 1.0, 2.0], [3.0, 4.0, 5.0]]);
    assert_two_by_three(ndarray::array![[0_u8, 3], [1, 4], [2, 5]].t());
}

#[test]
#[cfg(feature = "nalgebra")]
fn nalgebra_matrices() {
    assert_two_by_three(&nalgebra::DMatrix::from_fn(2, 3, |i, j| (3 * i + j) as f32));
}

#[test]
#[cfg(feature = "faer")]
fn faer_matrices() {
    assert_two_by_three(&faer::Mat::from_fn(2, 3, |i, j| (3 * i + j) as f64));
}

#[test]
fn precomputed_matrices_are_checked() {
    let valid: [[f64; 4]; 4] =
        std::array::from_fn(|i| std::array::from_fn(|j| i.abs_diff(j) as f64));
    assert_eq!(median_heuristic(&Pooled::from_distances(&valid, 2).unwrap(), Metric::L2), Ok(1.5));
    for (row, column, value, expected) in [
        (1, 2, f64::NAN, "row 1, column 2"),
        (3, 0, -1.0, "cannot be negative"),
        (0, 3, 2.0, "must be symmetric"),
        (2, 2, 1.0, "to itself must be 0"),
    ] {
        let mut matrix = valid;
        matrix[row][column] = value;
        let message = Pooled::from_distances(&matrix, 2).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
    let message = |pooled: Result<Pooled, Error>| pooled.unwrap_err().to_string();
    assert!(message(Pooled::from_distances(&valid, 9)).contains("(y) has 0 row(s)"));
    assert!(message(Pooled::from_grams([&[[0.0; 3]; 4]], 2)).contains("must be 4 × 4"));
    assert!(median_heuristic(&Pooled::from_grams([&valid], 2).unwrap(), Metric::L1).is_err());
}
