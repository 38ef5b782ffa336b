//! Criterion benchmarks: `cargo bench -p benchmarks`.

use criterion::{BenchmarkId, Criterion, SamplingMode, Throughput};
use mmd_core::extension::Tuning;
use mmd_core::kernels::engine::{Distances, Instructions, Tile};
use mmd_core::kernels::gram_matrix;
use mmd_core::{Estimator, Mmd, mmd2};
use mmd_fuse::prelude::*;
use mmd_testkit::{Law, Problem, Table};

fn gaussians(m: usize, n: usize, columns: usize) -> (Table, Table) {
    Problem::new(Law::Gaussian, m, n, columns).draw(0)
}

/// One thread, 256 × 256 pairs.
fn distance_tiles(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("tile");
    for (columns, images) in
        [(1, false), (10, false), (784, false), (784, true), (12_288, false), (12_288, true)]
    {
        let (x, y) = Problem::new(Law::Uniform, 256, 256, columns).draw(0);
        let change = |value: f64| if images { (value * 256.0).floor() } else { value };
        let (x, y) = (x.map(change), y.map(change));
        let pooled = Pooled::new(&x, &y).unwrap();
        group.throughput(Throughput::Elements(256 * 256 * columns as u64));
        for family in [Family::LAPLACE, Family::GAUSSIAN] {
            let distances = Distances::new(&pooled, &family).unwrap();
            let (narrow, mut tile) = (distances.narrow(Instructions::default()), Tile::default());
            tile.place(0..256, 256..512);
            let name = format!("{:?} {}", family.metric, if images { "u8" } else { "f32" });
            group.bench_function(BenchmarkId::new(name, columns), |b| {
                b.iter(|| narrow.fill(&mut tile))
            });
        }
    }
}

fn double_precision(criterion: &mut Criterion) {
    let (x, y) = gaussians(1000, 1000, 10);
    let (pooled, kernel) = (Pooled::new(&x, &y).unwrap(), Kernel::gaussian(3.0));
    criterion.bench_function("gram/1000", |b| b.iter(|| gram_matrix(&kernel, &x, &y).unwrap()));
    criterion.bench_function("mmd2/1000", |b| {
        b.iter(|| mmd2(&pooled, &kernel, Estimator::Unbiased).unwrap())
    });
}

fn tests(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("test");
    group.sample_size(10).sampling_mode(SamplingMode::Flat);
    for (m, n, columns) in
        [(100, 100, 10), (500, 500, 10), (500, 500, 784), (2000, 2000, 10), (1000, 3000, 10)]
    {
        let (x, y) = gaussians(m, n, columns);
        let id = |name| BenchmarkId::new(name, format!("{m}+{n}x{columns}"));
        group.bench_function(id("fuse"), |b| b.iter(|| Fuse::default().test(&x, &y).unwrap()));
        group.bench_function(id("agg"), |b| {
            b.iter(|| mmd_agg::Agg::default().test(&x, &y).unwrap())
        });
        group.bench_function(id("median"), |b| b.iter(|| Mmd::default().test(&x, &y).unwrap()));
    }

    let (x, y) = gaussians(500, 500, 10);
    let paths = Instructions::available().into_iter().map(|instructions| {
        (instructions.name(), Fuse::default().tuning(Tuning { instructions, ..Tuning::default() }))
    });
    for (name, test) in paths.chain([("exact", Fuse::default().engine(Engine::Exact))]) {
        group.bench_function(BenchmarkId::new("engine", name), |b| {
            b.iter(|| test.test(&x, &y).unwrap())
        });
    }
}

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    distance_tiles(&mut criterion);
    double_precision(&mut criterion);
    tests(&mut criterion);
    criterion.final_summary();
}
