//! Residuals as the observations have them: in y's own scale, and with outliers judged as ordinary rows.

use std::f64::consts::TAU;

use ndarray::ArrayView2;

use super::Process;
use crate::answers::{LeftOut, Residuals};
use crate::departures::LogScale;
use crate::failure::Failure;

fn log_normal(error: f64, variance: f64) -> f64 {
    -0.5 * (error * error / variance + (TAU * variance).ln())
}

impl Process {
    /// What the other rows say of each, for each setting.
    ///
    /// A variance is that of an ordinary row, so an outlier's error over its root is large. A density allows for
    /// outliers.
    pub fn leave_one_out(&self, settings: ArrayView2<f64>) -> Vec<Result<LeftOut, Failure>> {
        let scales = self.log_scales(settings);
        let restate = |(k, residuals): (usize, Result<Residuals, Failure>)| {
            let setting = settings.row(k).to_vec();
            let mut rows = self.among_ordinary_rows(&setting, residuals?);
            if let Some(&scale) = scales.get(k) {
                self.undo_log_scale(&setting, scale, &mut rows);
            }
            Ok(rows)
        };
        self.residuals(settings).into_iter().enumerate().map(restate).collect()
    }

    /// The variance of each class of rows, in the data's units.
    fn class_variances(&self, setting: &[f64]) -> Vec<f64> {
        let mut variances = vec![0.0; self.model().class_count()];
        self.model().class_variances(setting, 1.0, &mut variances);
        variances
    }

    /// For each row: the variance of its prediction were it ordinary, and the log odds that it is an outlier.
    /// `None` if the model has no outliers.
    pub fn outlier_odds(&self, setting: &[f64], residuals: &Residuals) -> Option<Vec<(f64, f64)>> {
        let (share, _) = self.model().outlier_tail(setting)?;
        let prior = (share / (1.0 - share)).ln();
        let variances = self.class_variances(setting);
        let count = self.model().ordinary_classes();
        let judge = |row: usize| {
            let class = self.data.class(row);
            let own = variances[class % count];
            let error = residuals.left_out.mean[row];
            let ordinary = (residuals.left_out.variance[row] - (variances[class] - own)).max(own);
            let outlying = ordinary + variances[class % count + count] - own;
            (ordinary, prior + log_normal(error, outlying) - log_normal(error, ordinary))
        };
        Some((0..self.data.count()).map(judge).collect())
    }

    fn among_ordinary_rows(&self, setting: &[f64], mut residuals: Residuals) -> LeftOut {
        let mut log_densities = vec![0.0; self.data.count()];
        if let Some((odds, (share, _))) =
            self.outlier_odds(setting, &residuals).zip(self.model().outlier_tail(setting))
        {
            for (row, (ordinary, log_odds)) in odds.into_iter().enumerate() {
                residuals.left_out.variance[row] = ordinary;
                log_densities[row] = (1.0 - share).ln() + log_odds.max(0.0) + (-log_odds.abs()).exp().ln_1p();
            }
        }
        let Residuals { fitted, left_out } = residuals;
        for (row, density) in log_densities.iter_mut().enumerate() {
            *density += log_normal(left_out.mean[row], left_out.variance[row]);
        }
        LeftOut { fitted, predicted: left_out, log_densities }
    }

    /// A standard deviation stretches as its error does, so that their ratio stays that of the normal values.
    fn undo_log_scale(&self, setting: &[f64], scale: LogScale, rows: &mut LeftOut) {
        /// A smaller error, as a share of its standard deviation, would lose its digits in a difference.
        const SMALL: f64 = 1e-4;
        let variances = self.class_variances(setting);
        for (row, &y) in self.dataset().y.iter().enumerate() {
            let normal = scale.normal(y);
            let lift = scale.lift(variances[self.data.class(row) % self.model().ordinary_classes()]);
            rows.fitted[row] = y - scale.observed(normal - rows.fitted[row] + lift);
            let error = rows.predicted.mean[row];
            let is_small = error * error < SMALL * SMALL * rows.predicted.variance[row];
            let stretch =
                if is_small { scale.stretch(y) } else { (y - scale.observed(normal - error)) / error };
            rows.predicted.mean[row] *= stretch;
            rows.predicted.variance[row] *= stretch * stretch;
            rows.log_densities[row] -= scale.stretch(y).ln();
        }
    }
}
