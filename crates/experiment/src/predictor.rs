//! Predictions as a config asks for them, from a new fit or a stored one.

use std::path::Path;

use gp_inference::Data;
use ndarray::Array2;
use tables::Table;

use crate::{Config, Curve, Ensemble, NewPoints, Points, Progress, Result};

/// A posterior with the config that it came from.
#[derive(Clone, Copy)]
pub struct Predictor<'a> {
    /// What was asked for.
    pub config: &'a Config,
    /// What answers questions about the function.
    pub ensemble: &'a Ensemble,
}

impl<'a> Predictor<'a> {
    /// The data that were fitted.
    pub fn data(self) -> &'a Data {
        self.ensemble.data()
    }

    /// Reads a file of points, whose columns are read as those of the data were.
    pub fn read_points(self, path: &Path) -> Result<Points> {
        Points::read(path, self.data(), self.config)
    }

    /// The same from a table.
    pub fn points(self, table: &Table) -> Result<Points> {
        Points::of_table(table, self.data(), &self.config.options_for_points())
    }

    /// The posterior at these points, with the derivative if the config asks for it.
    pub fn curve(self, points: &NewPoints, progress: &dyn Progress) -> Result<Curve> {
        self.config.located(match self.config.predict.derivative {
            true => self.ensemble.predict_with_derivative(points, progress),
            false => self.ensemble.predict_at(points, progress),
        })
    }

    /// Joint draws, with a row for each point and a column for each draw.
    pub fn draw(
        self,
        points: &NewPoints,
        count: usize,
        seed: u64,
        progress: &dyn Progress,
    ) -> Result<Array2<f64>> {
        self.config.located(self.ensemble.draw(points, count, seed, progress))
    }
}
