//! xssMMD as it was published: xMMD, with the witness's mean corrected by a regression on the covariates.

use mmd_core::Outcome;
use mmd_core::kernels::Pooled;
use mmd_core::kernels::engine::Draw;

use crate::algebra::{dot, mean, r_squared, scatter};
use crate::calibration;
use crate::covariates::{Covariates, Scaling};
use crate::error::Result;
use crate::outcome::{Assistance, FusedKernel, LeftOut, XssDetails};
use crate::regressors::{Regressor, Rows, predict};
use crate::settings::{CrossSettings, Form};
use crate::split::{Halves, Mean, Split, Witness};
use crate::streams;

pub(crate) struct Paper<'t> {
    pub regressor: &'t dyn Regressor,
    pub scaling: Scaling,
    pub settings: &'t CrossSettings,
}

impl Paper<'_> {
    /// `salt` joins the seed of the split.
    pub fn test(
        &self,
        pooled: &Pooled,
        covariates: &[Covariates; 2],
        salt: u64,
    ) -> Result<Outcome<XssDetails>> {
        let witness = Witness::new(pooled, self.settings, salt)?;
        let plain = witness.plain_means(Form::Paper);
        let one = |side: usize| -> Result<_> {
            let unlabelled = covariates[side].unlabelled().len();
            let mut assistance =
                Assistance::left_out(LeftOut::NothingGiven, covariates[side].labelled, unlabelled);
            if !covariates[side].can_help() {
                return Ok((plain[side], assistance));
            }
            let draw = Draw::new(self.settings.seed, streams::FOLDS[side]);
            let (mean, r_squared) = self.mean(&covariates[side], &witness.halves[side], draw)?;
            (assistance.r_squared, assistance.weight) = (Ok(r_squared), 1.0);
            Ok((mean, assistance))
        };
        let (x, y) = rayon::join(|| one(0), || one(1));
        let ((x, of_x), (y, of_y)) = (x?, y?);
        let [before, after] = [plain, [x, y]].map(|[x, y]| x.variance + y.variance);
        let (mmd2, kernel) = (witness.mmd2(&[x, y]), witness.kernel.clone());
        Ok(calibration::test(&witness, &[x, y], self.settings)?.with_details(XssDetails {
            kernels: vec![FusedKernel { kernel: kernel.clone(), mmd2, share: 1.0 }],
            kernel,
            mmd2,
            is_exact: false,
            variance_ratio: if before > 1e-24 { after / before } else { 1.0 },
            samples: [of_x, of_y],
        }))
    }

    /// One sample's estimate, and its R². The evaluation and unlabelled rows are dealt into two folds, and
    /// each is predicted from the other's evaluation rows.
    fn mean(
        &self,
        covariates: &Covariates,
        halves: &Halves,
        mut draw: Draw,
    ) -> Result<(Mean, f64)> {
        let (values, count) = (&halves.values, halves.values.len());
        let labelled = [0..count / 2, count / 2..count];
        let mut rows = labelled.clone().map(|fold| halves.evaluation_rows[fold].to_vec());
        let (unlabelled, mut bits) = (covariates.unlabelled(), 0);
        for (k, row) in unlabelled.clone().enumerate() {
            bits = if k % 64 == 0 { draw.bits() } else { bits >> 1 };
            let second = match self.settings.split {
                Split::InOrder => k >= unlabelled.len() / 2,
                Split::Shuffled => bits & 1 == 1,
            };
            rows[usize::from(second)].push(row);
        }
        let seeds = [draw.bits(), draw.bits()];
        let fold = |fold: usize| {
            let other = labelled[1 - fold].clone();
            let training = covariates.gather(&halves.evaluation_rows[other.clone()], self.scaling);
            let queries = covariates.gather(&rows[fold], self.scaling);
            let [training, queries] =
                [&training, &queries].map(|values| Rows { values, columns: covariates.columns() });
            predict(self.regressor, training, values[other].into(), queries, seeds[fold])
        };
        let (first, second) = rayon::join(|| fold(0), || fold(1));
        let (first, second) = (first?, second?);

        let fitted = [&first[..labelled[0].len()], &second[..labelled[1].len()]].concat();
        let residuals = Vec::from_iter(values.iter().zip(&fitted).map(|(f, g)| f - g));
        let all = [first, second].concat();
        let variance = dot(&residuals, &residuals) / (count as f64).powi(2)
            + scatter(&all) / (all.len() as f64).powi(2);
        Ok((Mean { estimate: mean(&residuals) + mean(&all), variance }, r_squared(values, &fitted)))
    }
}
