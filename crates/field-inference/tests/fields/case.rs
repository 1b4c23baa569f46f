//! Simulated fields, their fits, and their exact evidence.

use std::f64::consts::TAU;
use std::sync::Arc;

use field_inference::{Hyperparameters, Inferred, Interpolation, Problem, Response, infer};
use gp_posterior::{Dataset, Dense, Field, FieldAxis, Layout, Level, Model, Process};
use kernels::{Entries, Kernel, Points, Registry};
use likelihoods::{Family, Observed};
use linalg_core::{Matrix, correlate_noise};
use ndarray::{Array1, Array2, aview1};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

pub const KERNELS: [&str; 4] = ["matern12", "matern32", "matern52", "squared-exponential"];
pub const LEVEL: Level = Level { mu: 0.5, sigma: 1.0 };

/// A setting whose first entries are free, each with a log-normal prior of width 1 around its value here.
pub struct Around(pub Vec<f64>);

impl Hyperparameters for Around {
    fn setting(&self, point: &[f64]) -> Vec<f64> {
        self.0
            .iter()
            .enumerate()
            .map(|(k, value)| value * point.get(k).map_or(1.0, |log| log.exp()))
            .collect()
    }

    fn log_prior(&self, point: &[f64]) -> f64 {
        point.iter().map(|log| -0.5 * (log * log + TAU.ln())).sum()
    }
}

pub struct Case {
    pub field: Field,
    pub points: Points,
    pub response: Box<dyn Response>,
    pub observed: Observed,
    pub covariates: Vec<Vec<f64>>,
    /// The scale, the amplitude, the likelihood's parameters and any noise.
    pub priors: Around,
    /// How many of those are free.
    pub free: usize,
    pub seed: u64,
}

impl Case {
    /// A unit square or line, seen at each node or at some random points. It has no data yet.
    pub fn new(shape: &[usize], scattered: Option<usize>, setting: &[f64]) -> Self {
        let field = Field(shape.iter().map(|&points| FieldAxis { from: 0.0, to: 1.0, points }).collect());
        let points = scattered.map_or(field.nodes(), |count| {
            let mut rng = Xoshiro256PlusPlus::seed_from_u64(2);
            let places = Array2::from_shape_simple_fn((count, shape.len()), || rng.random::<f64>());
            // The first is at the corner, from which the exact solver measures.
            Points::from_fn(
                count,
                shape.len(),
                |row, input| if row == 0 { 0.0 } else { places[(row, input)] },
            )
        });
        Self {
            response: Box::new(Interpolation::new(&field, &points, false)),
            observed: Observed { family: Family::GAUSSIAN, y: Vec::new(), sizes: Vec::new() },
            covariates: Vec::new(),
            priors: Around(setting.to_vec()),
            free: setting.len(),
            seed: 1,
            field,
            points,
        }
    }

    pub fn kernel(&self, name: &str) -> Kernel {
        Kernel::single(Registry::builtin().get(name).unwrap(), &vec![1.0; self.field.0.len()])
    }

    /// The covariance of the nodes.
    pub fn covariance(&self, kernel: &str, setting: &[f64]) -> Matrix {
        let nodes = self.field.nodes();
        let mut out = Matrix::default();
        self.kernel(kernel).covariance(
            &setting[..2],
            Entries::Between(&nodes, &nodes),
            &mut out,
            &mut Matrix::default(),
        );
        out
    }

    /// The same with data, drawn at the priors' centre.
    pub fn simulated(mut self, kernel: &str, family: Family) -> Self {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(5);
        let setting = &self.priors.0;
        let white: Vec<f64> = (0..self.field.count()).map(|_| rng.sample(StandardNormal)).collect();
        let nodes = correlate_noise(&mut self.covariance(kernel, setting), 1e-12, &white).unwrap();
        let distribution = family.at(&setting[2..][..family.parameters().len()], setting[setting.len() - 1]);
        let size = f64::from(family.is_discrete());
        let y: Vec<f64> =
            self.response.apply(&nodes).iter().map(|f| distribution.draw(size, f + 1.0, &mut rng)).collect();
        self.observed = Observed { family, sizes: vec![size; y.len()], y };
        self
    }

    pub fn with_problem<T>(&self, kernel: &str, work: impl FnOnce(Problem) -> T) -> T {
        let family = self.observed.family;
        work(Problem {
            field: &self.field,
            kernel: &self.kernel(kernel),
            level: LEVEL,
            covariates: &self.covariates,
            response: &*self.response,
            observed: &self.observed,
            layout: &Layout::new(2, 0, family.parameters().len(), usize::from(!family.is_discrete())),
            noise_floor: 1e-6,
            hyperparameters: &self.priors,
            start: &vec![0.0; self.free],
            seed: self.seed,
            wants_evidence: true,
            rival: f64::NEG_INFINITY,
            goes_on: &|| true,
        })
    }

    pub fn infer(&self, kernel: &str) -> Inferred {
        self.with_problem(kernel, |problem| infer(problem).unwrap())
    }

    /// The dense solver's log likelihood at each setting, for Gaussian data that see the field directly.
    pub fn dense(&self, kernel: &str) -> impl Fn(&[Vec<f64>]) -> Vec<f64> + use<> {
        let inputs: Vec<&[f64]> = (0..self.field.0.len()).map(|input| self.points.along(input)).collect();
        let dataset = Arc::new(Dataset::new(&inputs, &self.observed.y, None));
        let model = Model { field: Some(self.field.clone()), ..Model::new(self.kernel(kernel), LEVEL) };
        let process = Process::new(&model, &dataset, &Dense).unwrap();
        move |settings| {
            let settings = Array2::from_shape_fn((settings.len(), 3), |(row, k)| settings[row][k]);
            let evaluations = process.likelihoods(settings.view()).into_iter();
            evaluations.map(|own| own.map_or(f64::NEG_INFINITY, |own| own.log_likelihood)).collect()
        }
    }

    /// The log evidence, as a sum over a lattice that grows from a fit's mean until no mass is left at its edge.
    pub fn integrate(&self, found: &Inferred, log_likelihoods: impl Fn(&[Vec<f64>]) -> Vec<f64>) -> f64 {
        // With the scale's step apart from the others, the dense solver shares its work among a lattice's points.
        let root = linalg_core::lower_root(found.root.dot(&found.root.t()).view()).unwrap() * 1.5;
        let mut seen = std::collections::BTreeSet::from([vec![0; self.free]]);
        let mut edge = vec![vec![0; self.free]];
        let mut logs: Vec<f64> = Vec::new();
        let mut top = f64::NEG_INFINITY;
        while !edge.is_empty() {
            let place = |cell: &Vec<i32>| (&found.point + &root.dot(&aview1(cell).mapv(f64::from))).to_vec();
            let points: Vec<Vec<f64>> = edge.iter().map(place).collect();
            let settings: Vec<Vec<f64>> = points.iter().map(|point| self.priors.setting(point)).collect();
            let priors: Array1<f64> = points.iter().map(|point| self.priors.log_prior(point)).collect();
            let heights = priors + aview1(&log_likelihoods(&settings));
            top = heights.fold(top, |top, &own| top.max(own));
            logs.extend(&heights);
            let mut next = Vec::new();
            for (cell, _) in edge.iter().zip(&heights).filter(|(_, height)| **height > top - 5.0) {
                for (axis, step) in (0..self.free).flat_map(|axis| [(axis, -1), (axis, 1)]) {
                    let mut neighbour = cell.clone();
                    neighbour[axis] += step;
                    next.extend(seen.insert(neighbour.clone()).then_some(neighbour));
                }
            }
            edge = next;
        }
        top + logs.iter().map(|log| (log - top).exp()).sum::<f64>().ln() + root.diag().mapv(f64::ln).sum()
    }
}
