//! The distribution of each observation, whose noise is that of its group.

use std::sync::Arc;

use likelihoods::{Distribution, Observed, Tilted};

use crate::answers::Prediction;
use crate::model::Layout;
use crate::process::Process;

/// The observations, and what turns a setting into their distributions.
pub(super) struct Rows {
    pub observed: Arc<Observed>,
    layout: Layout,
    noise_floor: f64,
    /// Each row's group, if the noise is by group.
    groups: Option<Arc<[u32]>>,
}

impl Rows {
    pub fn new(like: &Process, observed: Arc<Observed>) -> Self {
        let model = like.model();
        let dataset = like.dataset();
        let groups = model.classes(dataset).expect("the process has checked its groups");
        Self { observed, layout: model.layout.clone(), noise_floor: dataset.noise_floor(), groups }
    }

    pub fn at(&self, setting: &[f64]) -> Distributions<'_> {
        let parameters = &setting[self.layout.likelihood.clone()];
        let noises = if self.layout.noise.is_empty() { &[0.0] } else { &setting[self.layout.noise.clone()] };
        let at = |noise: &f64| self.observed.family.at(parameters, noise.max(self.noise_floor));
        Distributions {
            observed: &self.observed,
            groups: self.groups.as_deref(),
            by_group: noises.iter().map(at).collect(),
        }
    }
}

/// The observations at one setting.
pub(super) struct Distributions<'a> {
    observed: &'a Observed,
    groups: Option<&'a [u32]>,
    by_group: Vec<Distribution>,
}

impl Distributions<'_> {
    fn group(&self, row: usize) -> usize {
        self.groups.map_or(0, |groups| groups[row] as usize)
    }

    fn of(&self, row: usize) -> &Distribution {
        &self.by_group[self.group(row)]
    }

    pub fn log_density(&self, row: usize, f: f64) -> f64 {
        self.of(row).log_density(self.observed.y[row], self.observed.sizes[row], f)
    }

    pub fn terms(&self, row: usize, f: f64) -> [f64; 3] {
        self.of(row).terms(self.observed.y[row], self.observed.sizes[row], f)
    }

    pub fn information(&self, row: usize, f: f64) -> f64 {
        self.of(row).information(self.observed.sizes[row], f)
    }

    /// Each row's likelihood, times a normal distribution of its function.
    pub fn tilted(&self, Prediction { mean, variance }: &Prediction) -> Vec<Tilted> {
        let Observed { y, sizes, .. } = self.observed;
        let Some(groups) = self.groups else { return self.by_group[0].tilted(y, sizes, mean, variance) };
        let mut members = vec![Vec::new(); self.by_group.len()];
        groups.iter().enumerate().for_each(|(row, &group)| members[group as usize].push(row));
        let mut all = vec![Tilted::default(); groups.len()];
        for (distribution, rows) in self.by_group.iter().zip(members) {
            let pick = |column: &[f64]| rows.iter().map(|&row| column[row]).collect::<Vec<f64>>();
            let tilted = distribution.tilted(&pick(y), &pick(sizes), &pick(mean), &pick(variance));
            rows.iter().zip(tilted).for_each(|(&row, tilted)| all[row] = tilted);
        }
        all
    }
}
