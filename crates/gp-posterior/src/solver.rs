//! What every solver does, and the pieces that they share.

use std::hash::Hash;

use kernels::Points;
use ndarray::{Array2, ArrayView1, ArrayView2};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rustc_hash::FxHashMap;

use crate::Part;

/// Solves with S = K + N for a process of mean zero. Each row of `settings` is the kernel's
/// hyperparameters, then the extra noise.
pub(crate) trait Solver: Send + Sync {
    fn name(&self) -> &'static str;

    /// Roughly the nanoseconds that one setting takes.
    fn cost(&self) -> f64;

    /// A row for each setting: ln|S|, then the packed CᵀS⁻¹C for the observations' columns C. NaN on failure.
    fn evaluate(&self, settings: ArrayView2<f64>) -> Array2<f64>;

    /// For each setting at which it succeeds, the derivatives of −½(ln|S| + g(CᵀS⁻¹C)) by the logs of the `wanted`
    /// kernel hyperparameters and of the noise. `None` from a solver whose lanes make differences as cheap.
    fn gradients(
        &self,
        _settings: ArrayView2<f64>,
        _wanted: &[usize],
        _sensitivity: Sensitivity,
    ) -> Option<Vec<Option<Gradient>>> {
        None
    }

    /// The process at some targets, for each setting.
    fn condition(&self, settings: ArrayView2<f64>, request: Request) -> Vec<Option<Conditional>>;

    /// For each setting, S⁻¹C in place of the means and the diagonal of S⁻¹ in place of the variances.
    /// `None` from a solver that has no better way than to condition at the data.
    fn inverse(&self, _settings: ArrayView2<f64>) -> Option<Vec<Option<Conditional>>> {
        None
    }

    /// The memory that each target takes while it conditions.
    fn bytes_per_target(&self) -> usize {
        64
    }

    /// The most targets at which it can draw.
    fn draw_limit(&self) -> usize {
        (2 << 30) / self.bytes_per_target()
    }
}

/// Gives the packed derivative of g, from an evaluation.
pub(crate) type Sensitivity<'a> = &'a (dyn Fn(&[f64]) -> Vec<f64> + Sync);

pub(crate) struct Gradient {
    pub evaluation: Vec<f64>,
    /// One for each entry of the setting.
    pub slopes: Vec<f64>,
}

#[derive(Clone, Copy)]
pub(crate) struct Request<'a> {
    pub targets: &'a Points,
    pub part: Part<'a>,
    pub spread: Spread<'a>,
}

/// How the uncertainty is wanted.
#[derive(Clone, Copy)]
pub(crate) enum Spread<'a> {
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
    pub fn normals(self, rows: impl Iterator<Item = usize>) -> Vec<Normals> {
        let Self::Draws(seeds, _) = self else { return Vec::new() };
        rows.map(|row| Normals::new(seeds[row])).collect()
    }
}

pub(crate) struct Conditional {
    /// The conditional mean at each target, with a row for each of the observations' columns.
    pub means: Array2<f64>,
    /// The variance at each target, or each drawn deviation in turn.
    pub spread: Vec<f64>,
}

impl Conditional {
    pub fn zeros(columns: usize, targets: usize, each: usize) -> Self {
        Self { means: Array2::zeros((columns, targets)), spread: vec![0.0; each * targets] }
    }
}

/// A setting's kernel hyperparameters and its extra noise.
pub(crate) fn parts(setting: ArrayView1<'_, f64>) -> (&[f64], f64) {
    let (noise, theta) =
        setting.to_slice().and_then(<[f64]>::split_last).expect("settings are stored by rows");
    (theta, *noise)
}

/// A seeded stream of standard normal numbers.
pub(crate) struct Normals(Xoshiro256PlusPlus);

impl Normals {
    pub fn new(seed: u64) -> Self {
        Self(Xoshiro256PlusPlus::seed_from_u64(seed))
    }

    pub fn draw(&mut self) -> f64 {
        self.0.sample(StandardNormal)
    }
}

/// The indices below `count` grouped by their key, in order of first appearance.
pub(crate) fn group_by<K: Hash + Eq + Clone>(count: usize, key: impl Fn(usize) -> K) -> Vec<(K, Vec<usize>)> {
    let (mut groups, mut places) = (Vec::<(K, Vec<usize>)>::new(), FxHashMap::default());
    for index in 0..count {
        let place = *places.entry(key(index)).or_insert_with_key(|key| {
            groups.push((key.clone(), Vec::new()));
            groups.len() - 1
        });
        groups[place].1.push(index);
    }
    groups
}

/// Puts the results of groups of settings back in the settings' order.
pub(crate) fn ungroup<'a>(
    shape: (usize, usize),
    groups: impl Iterator<Item = (&'a [usize], Vec<f64>)>,
) -> Array2<f64> {
    let mut out = Array2::zeros(shape);
    for (rows, results) in groups {
        for (&row, result) in rows.iter().zip(results.chunks(shape.1)) {
            out.row_mut(row).assign(&ndarray::aview1(result));
        }
    }
    out
}

/// The targets' coordinates with their indices, ascending.
pub(crate) fn ascending(targets: &Points) -> Vec<(f64, usize)> {
    let mut sorted: Vec<(f64, usize)> = targets.along(0).iter().copied().zip(0..).collect();
    sorted.sort_by(|a, b| a.0.total_cmp(&b.0));
    sorted
}

/// How many jobs of `cost` nanoseconds make a task that is worth handing to another thread.
pub(crate) fn jobs_per_task(cost: f64) -> usize {
    (20_000.0 / cost) as usize + 1
}
