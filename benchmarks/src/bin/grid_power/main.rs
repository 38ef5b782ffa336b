//! The power of MMDAgg on its default grid and on the paper's, with the same data and labelings.
//!
//! `cargo run --release -p benchmarks --bin grid_power -- [folder of the four MNIST files]`

mod problems;

use anyhow::Result;
use mmd_agg::kernels::distance_matrix;
use mmd_agg::prelude::*;
use mmd_testkit::Table;
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

use problems::{Mnist, mixture, perturbed};

const REPETITIONS: u64 = 1000;

/// Ten bandwidths for each metric, from the distances between the first 500 rows of each sample.
fn published_grid(x: &Table, y: &Table) -> Result<Kernels> {
    let (x, y) = (x.select(|i| i < 500), y.select(|i| i < 500));
    let grid = |family: Family, factor: f64| -> Result<Kernels> {
        let mut distances = distance_matrix(family.metric, &x, &y)?.into_values();
        let place = distances.len() / 20;
        let twentieth = *distances.select_nth_unstable_by(place, f64::total_cmp).1;
        let smallest = distances.iter().copied().fold(f64::MAX, f64::min);
        let low = if smallest < 0.1 { twentieth.max(0.1) } else { smallest } / 2.0;
        let high = distances.iter().copied().fold(0.3, f64::max) * 2.0;
        let bandwidths = (0..10).map(|k| factor * low * (high / low).powf(f64::from(k) / 9.0));
        Ok(Kernels::grid([family], Grid::Given(bandwidths.collect())))
    };
    // The paper's Gaussian kernel is exp(−r²/h²).
    Ok(grid(Family::LAPLACE, 1.0)?.and(grid(Family::GAUSSIAN, 0.5_f64.sqrt())?))
}

fn compare(name: &str, draw: impl Fn(&mut ChaCha8Rng) -> [Table; 2] + Sync) -> Result<()> {
    let run = |seed| -> Result<[f64; 2]> {
        let [x, y] = draw(&mut ChaCha8Rng::seed_from_u64(seed));
        let test = Agg::default().seed(seed);
        let rejects = |test: Agg| test.test(&x, &y)?.rejects(0.05).map(f64::from);
        Ok([rejects(test.clone())?, rejects(test.kernels(published_grid(&x, &y)?))?])
    };
    let runs: Vec<_> = (0..REPETITIONS).into_par_iter().map(run).collect::<Result<_>>()?;
    let mean = |of: fn(&[f64; 2]) -> f64| runs.iter().map(of).sum::<f64>() / runs.len() as f64;
    let (ours, theirs) = (mean(|run| run[0]), mean(|run| run[1]));
    let variance = mean(|[ours, theirs]| (ours - theirs).powi(2)) - (ours - theirs).powi(2);
    let error = (variance / runs.len() as f64).sqrt();
    println!("| {name} | {ours:.3} | {theirs:.3} | {:+.3} ± {error:.3} |", ours - theirs);
    Ok(())
}

fn main() -> Result<()> {
    println!("| Problem | Default grid | Paper's grid | Difference |\n|---|---|---|---|");
    for (rows, sigma) in [(500, 0.7), (500, 1.6), (1000, 1.3)] {
        let name = format!("Mixture, n = {rows}, σ = {sigma}");
        compare(&name, |rng| [1.0, sigma].map(|sigma| mixture(rows, sigma, rng)))?;
    }
    // The MMDAgg paper's amplitudes are 2.7/(P·e) in one dimension and 7.3/(P·e²) in two.
    let settings = [
        (500, 1, 2, 0.3),
        (500, 1, 3, 0.3311),
        (500, 1, 4, 0.2483),
        (500, 2, 2, 0.6),
        (2000, 2, 3, 0.3293),
    ];
    for (rows, columns, bumps, amplitude) in settings {
        let name = format!("Perturbed, n = {rows}, d = {columns}, P = {bumps}, a = {amplitude:.2}");
        compare(&name, |rng| [amplitude, 0.0].map(|a| perturbed(rows, columns, bumps, a, rng)))?;
    }
    if let Some(folder) = std::env::args_os().nth(1) {
        let mnist = Mnist::read(folder.as_ref())?;
        for (name, missing) in [("4, 6 and 8", &[4, 6, 8][..]), ("6 and 8", &[6, 8]), ("8", &[8])] {
            let name = format!("MNIST, n = 500, without {name}");
            compare(&name, |rng| {
                [&[][..], missing].map(|missing| mnist.sample(500, missing, rng))
            })?;
        }
    }
    Ok(())
}
