//! The function as a trend plus its seasons.

use gp_posterior::Band;

use super::Ensemble;
use super::mixture::Mixture;
use crate::model::Rival;
use crate::strategy::suits_model;

/// The two parts at some points. Their means add up to the function's.
#[derive(Clone, Debug, Default)]
pub struct Decomposition {
    /// The function without its seasons, level included.
    pub trend: Vec<Band>,
    /// All seasons together.
    pub season: Vec<Band>,
}

impl Decomposition {
    pub(super) fn extend_unseasonal(&mut self, function: &[Band]) {
        self.trend.extend(function);
        self.season.resize(self.trend.len(), Band::default());
    }

    /// Under a skew a season multiplies the trend's distance from the limit. It is then given as what it adds.
    pub(super) fn extend(&mut self, trend: Mixture, mut season: Mixture) {
        for own in &mut season.0 {
            let Some(under) = trend.0.iter().find(|other| other.is_at_setting_of(own)) else { continue };
            let Some(scale) = under.log_scale else { continue };
            let points = own.prediction.mean.iter_mut().zip(&mut own.prediction.variance);
            for ((mean, variance), (&level, &doubt)) in
                points.zip(under.prediction.mean.iter().zip(&under.prediction.variance))
            {
                let [without, with] = [level, level + *mean].map(|normal| scale.moments(normal, doubt).0);
                *mean = with - without;
                *variance *= scale.stretch(with).powi(2);
            }
        }
        self.trend.extend(trend.bands());
        self.season.extend(season.bands());
    }
}

impl Ensemble {
    /// Whether its curves are decomposed. The terms of a stated sum have columns of their own.
    pub(super) fn weighs_seasons(&self) -> bool {
        self.problem.model.kernel.term_names().is_empty() && suits_model(&self.problem, Rival::Seasons)
    }
}
