//! Every experiment. To add one, write a function that declares its tables, and list it here.

mod cifar;
mod gaussian;
mod htru2;
mod laplace;
mod level;
mod mnist;
mod perturbed;
mod xss_guards;
mod xss_paper;

use anyhow::Result;

use crate::data::Store;
use crate::table::Table;

/// Some tables, with the data sets that they need.
type Part = fn(&Store) -> Result<Vec<Table>>;

pub struct Experiment {
    pub name: &'static str,
    pub title: &'static str,
    pub parts: &'static [Part],
}

pub const EXPERIMENTS: [Experiment; 9] = [
    Experiment {
        name: "gaussian",
        title: "Gaussian mixtures, Bonferroni's rule, the spectral limit, and xssMMD on Gaussian covariates",
        parts: &[gaussian::tables, xss_paper::tables],
    },
    Experiment {
        name: "laplace",
        title: "Laplace distributions of different scale",
        parts: &[laplace::tables],
    },
    Experiment {
        name: "perturbed",
        title: "Perturbed uniform densities",
        parts: &[perturbed::tables],
    },
    Experiment {
        name: "level",
        title: "False alarms of the permutation tests",
        parts: &[level::uniform, level::mnist],
    },
    Experiment {
        name: "mnist",
        title: "MNIST with missing digits, and with noisy covariates",
        parts: &[mnist::tables],
    },
    Experiment {
        name: "htru2",
        title: "Pulsars against other candidates",
        parts: &[htru2::tables],
    },
    Experiment { name: "cifar", title: "CIFAR-10 against CIFAR-10.1", parts: &[cifar::real] },
    Experiment {
        name: "cifar-stand-in",
        title: "A stand-in for CIFAR-10.1, made from CIFAR-10 alone",
        parts: &[cifar::stand_in],
    },
    Experiment {
        name: "xss",
        title: "The level of xssMMD, and what its guards do",
        parts: &[xss_guards::tables],
    },
];
