//! Whether counts that were fitted as Poisson's are better told by the negative binomial.
//!
//! Residuals need not show it, since a rough curve can take up the extra scatter. So the two are compared by evidence.

use kernels::builtin::Matern32;

use crate::model::{Kernel, Observation};
use crate::{Data, Family, Fit, Inference, Model, Progress, Silent};

/// The differences between neighbours must exceed Poisson's by this many standard errors to be worth a second fit.
const SUSPECT: f64 = 1.5;
/// The log evidence by which that fit must win.
const CLEAR_GAIN: f64 = 2.0;

/// Given their sum, the first of two Poisson counts with one rate is binomial. Each term of this χ² has a mean of one.
fn neighbours_differ(data: &Data) -> bool {
    let rows: Vec<(f64, f64)> =
        data.dataset.order.iter().map(|&row| data.observation(row as usize)).collect();
    let term = |&[(a, of_a), (b, of_b)]: &[(f64, f64); 2]| {
        (a + b > 0.0).then(|| (a * of_b - b * of_a).powi(2) / ((a + b) * of_a * of_b))
    };
    let terms: Vec<f64> = rows.as_chunks().0.iter().filter_map(term).collect();
    let count = terms.len() as f64;
    terms.iter().sum::<f64>() > count + SUSPECT * (2.0 * count).sqrt()
}

impl Fit {
    pub(super) fn loses_to_negative_binomial(&self, progress: &dyn Progress) -> Option<bool> {
        let stated = &*self.problem.model;
        let to_beat = self
            .log_evidence()
            .filter(|_| self.data().family == Family::POISSON && stated.field.is_none())?;
        if !neighbours_differ(self.data()) {
            return Some(false);
        }
        let model = Model {
            likelihood: Observation { family: Family::NEGATIVE_BINOMIAL, ..stated.likelihood.clone() },
            kernel: if stated.kernel.is_stated() { stated.kernel.clone() } else { Kernel::of::<Matern32>() },
            ..stated.clone()
        };
        let data = Data::in_order(self.data().given.clone(), &model).ok()?;
        let rival = Fit::new(model, Inference::default(), data, &Silent(progress)).ok()?;
        Some(rival.log_evidence()? > to_beat + CLEAR_GAIN)
    }
}
