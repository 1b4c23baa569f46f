//! The function that simulated data came from.

/// The function that simulated data came from.
#[derive(Clone, Debug)]
pub struct Truth {
    pub(crate) curve: TrueCurve,
    /// The hyperparameters' values, if they were drawn from their priors.
    pub hyperparameters: Vec<(String, f64)>,
}

#[derive(Clone, Debug)]
pub(crate) enum TrueCurve {
    Formula(fn(f64) -> f64),
    Image(fn(f64, f64) -> f64),
    Drawn { x: Vec<f64>, y: Vec<f64> },
}

impl Truth {
    /// Its value, where that is known.
    pub fn at(&self, at: f64) -> Option<f64> {
        self.at_point(&[at])
    }

    /// The same at a point with a coordinate for each input.
    pub fn at_point(&self, point: &[f64]) -> Option<f64> {
        let at = point[0];
        match &self.curve {
            TrueCurve::Image(function) => Some(function(at, *point.get(1)?)),
            TrueCurve::Formula(function) => Some(function(at)).filter(|value| value.is_finite()),
            TrueCurve::Drawn { x, y } => (0.0..=1.0).contains(&at).then(|| {
                let after = x.partition_point(|&x| x < at).max(1);
                y[after - 1] + (y[after] - y[after - 1]) * (at - x[after - 1]) / (x[after] - x[after - 1])
            }),
        }
    }
}
