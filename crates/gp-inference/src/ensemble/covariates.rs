//! The covariates' coefficients, and the data with their effects taken out.

use gp_posterior::Band;
use indexmap::IndexMap;
use ndarray::s;
use series::Column;

use super::Ensemble;
use super::mixture::Meter;
use crate::Result;
use crate::conditioned::Thinned;

impl Ensemble {
    fn coefficient_bands(&self) -> Result<Vec<Band>> {
        let count = self.problem.model.mean.covariates.len();
        let parts: Vec<&Thinned> = self.active().collect();
        if count == 0 || parts.is_empty() {
            return Ok(vec![Band::default(); count]);
        }
        // Covariates come first among the slopes, and only some kernels add one of their own.
        let mixture = self.mixture(&parts, 0, Meter::NONE, |k, rows| {
            let mut slopes = parts[k].conditioned.slopes(parts[k].settings.slice(s![rows, ..]));
            for all in slopes.iter_mut().flatten() {
                all.mean.truncate(count);
                all.variance.truncate(count);
            }
            slopes
        });
        Ok(mixture?.bands())
    }

    /// The coefficient of each covariate, under the name that the model gives it.
    pub fn coefficients(&self) -> Result<IndexMap<String, Band>> {
        Ok(self
            .problem
            .model
            .mean
            .covariates
            .iter()
            .map(Column::name)
            .zip(self.coefficient_bands()?)
            .collect())
    }

    /// Each row as a figure shows it beside the curve: as a response, and moved to the covariates' means.
    ///
    /// `None` if no row needs moving, when it is [`crate::Data::shown`].
    pub fn adjusted_rows(&self) -> Result<Option<Vec<f64>>> {
        let data = self.data();
        let link = self.data().link();
        let slopes = self.active().next().map_or(&[][..], |part| &part.candidate.model.slopes);
        let mut effects: Vec<_> = slopes.iter().zip(self.coefficient_bands()?).collect();
        effects.retain(|(slope, _)| slope.input >= data.inputs.len());
        let adjusted = |row: usize| {
            let effect = |(slope, coefficient): &(&gp_posterior::Slope, Band)| {
                let value = data.given.others[slope.input - data.inputs.len()].values[row];
                coefficient.mean * (value - data.dataset.origin[slope.input] - slope.pivot)
            };
            link.response(link.function(data.shown(row)) - effects.iter().map(effect).sum::<f64>())
        };
        Ok((!effects.is_empty()).then(|| (0..data.given.y.values.len()).map(adjusted).collect()))
    }
}
