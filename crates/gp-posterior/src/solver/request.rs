//! What a solver is asked about the function at some targets, and what it answers.

use kernels::Points;
use ndarray::Array2;

use crate::normals::Normals;
use crate::part::Part;

/// What [`super::Solver::condition`] is asked.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    /// Where, in any order.
    pub targets: &'a Points,
    /// Which of the kernel's terms, and whether their derivative. The mean is not the solver's concern.
    pub part: Part<'a>,
    /// In what form the uncertainty is wanted.
    pub spread: Spread<'a>,
}

/// How the uncertainty is wanted.
#[derive(Clone, Copy)]
pub enum Spread<'a> {
    /// The variance at each target.
    Variances,
    /// Joint draws of the deviation from the mean: a seed for each setting, and how many draws each makes.
    Draws(&'a [u64], usize),
}

impl Spread<'_> {
    /// How many numbers each target gets.
    pub fn each(self) -> usize {
        if let Self::Draws(_, each) = self { each } else { 1 }
    }

    /// The random numbers of these settings. There are none for variances.
    pub(crate) fn normals(self, rows: impl Iterator<Item = usize>) -> Vec<Normals> {
        let Self::Draws(seeds, _) = self else { return Vec::new() };
        rows.map(|row| Normals::new(seeds[row])).collect()
    }
}

/// The process given the data, at one setting.
pub struct Conditional {
    /// The conditional mean at each target, with a row for each of the observations' columns.
    pub means: Array2<f64>,
    /// The variance at each target, or each drawn deviation in turn.
    pub spread: Vec<f64>,
}

impl Conditional {
    /// Room for `each` numbers of spread at each target.
    pub fn zeros(columns: usize, targets: usize, each: usize) -> Self {
        Self { means: Array2::zeros((columns, targets)), spread: vec![0.0; each * targets] }
    }

    /// Multiplies the process by a factor at each target.
    pub(crate) fn scale(&mut self, form: Spread, factor: impl Fn(usize) -> f64) {
        let targets = self.means.ncols();
        for target in 0..targets {
            let factor = factor(target);
            let of_spread = if matches!(form, Spread::Variances) { factor * factor } else { factor };
            self.means.column_mut(target).mapv_inplace(|mean| factor * mean);
            self.spread[target..].iter_mut().step_by(targets).for_each(|spread| *spread *= of_spread);
        }
    }
}
