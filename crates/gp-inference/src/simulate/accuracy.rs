//! How close a fit comes to the truth.

use indexmap::IndexMap;
use ndarray::Array2;
use serde::Serialize;

use crate::Curve;

/// How close the estimates come to the function that simulated data came from.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Accuracy {
    /// The root mean square error of each estimate, at the predicted points.
    pub rmse: IndexMap<&'static str, f64>,
    /// The share of those points at which the 95% band holds the truth.
    pub coverage: f64,
}

impl Accuracy {
    /// `None` where the truth is not known at any of the curve's points.
    pub fn of(curve: &Curve, draws: &Array2<f64>) -> Option<Self> {
        let truth = curve.truth.as_ref()?;
        let known: Vec<usize> = (0..truth.len()).filter(|&k| truth[k].is_finite()).collect();
        let average =
            |value: &dyn Fn(usize) -> f64| known.iter().map(|&k| value(k)).sum::<f64>() / known.len() as f64;
        let squared_error = |estimate: &dyn Fn(usize) -> f64| average(&|k| (estimate(k) - truth[k]).powi(2));
        let mut rmse = IndexMap::from([("mean", squared_error(&|k| curve.function[k].mean).sqrt())]);
        if draws.ncols() > 0 {
            let total: f64 = draws.columns().into_iter().map(|draw| squared_error(&|k| draw[k])).sum();
            rmse.insert("draws", (total / draws.ncols() as f64).sqrt());
        }
        rmse.extend(curve.joint_map.as_ref().map(|map| ("joint_map", squared_error(&|k| map[k]).sqrt())));
        let coverage =
            average(&|k| f64::from((curve.function[k].q025..=curve.function[k].q975).contains(&truth[k])));
        (!known.is_empty()).then_some(Self { rmse, coverage })
    }
}
