//! The models and data that a solver is tried on.

use std::sync::Arc;

use kernels::{Kernel, Points};
use ndarray::Array2;

use crate::dataset::Dataset;
use crate::field::{Field, FieldAxis};
use crate::mean::{Level, Slope};
use crate::model::{Layout, MeanFunction, Model};
use crate::noise::Noise;
use crate::normals::Normals;

/// Enough for every linear-time solver to be chosen, and few enough for the textbook to be quick.
const ROWS: usize = 40;
/// More than fill the lanes, so that the last set is partly empty.
const SETTINGS: usize = 11;
/// These differ only in amplitude, so that a solver shares and caches whatever it can.
const SHARING: usize = 8;
const GROUPS: usize = 3;
/// The data's noise, beside a signal of 1.
const NOISE: f64 = 0.2;
/// Each target's place along the first input, in spans: out of order, outside the data, on its ends, and repeated.
const TARGETS: [f64; 8] = [0.4, -0.1, 0.0, 1.1, 0.43, 1.0, 0.4, 0.77];

/// A curve that is not linear in its parameter.
struct Bend {
    span: f64,
}

impl MeanFunction for Bend {
    fn values(&self, parameters: &[f64], points: &Points) -> Vec<f64> {
        points.along(0).iter().map(|x| (parameters[0] * x / self.span).exp()).collect()
    }
}

pub(super) struct Case {
    pub name: &'static str,
    pub model: Model,
    pub data: Arc<Dataset>,
    pub settings: Array2<f64>,
    pub targets: Points,
}

/// Uneven points over the kernel's spans, with one tie, and then a column of groups.
fn dataset(spans: &[f64], has_errors: bool) -> Arc<Dataset> {
    let place = |row: usize, input: usize| {
        let row = row.min(ROWS - 2) as f64;
        let share = row / (ROWS - 2) as f64;
        spans[input] * if input == 0 { share.powf(1.3) } else { (row * (input as f64 + 1.7).sqrt()).fract() }
    };
    let mut inputs: Vec<Vec<f64>> =
        (0..spans.len()).map(|input| (0..ROWS).map(|row| place(row, input)).collect()).collect();
    inputs.push((0..ROWS).map(|row| (row % GROUPS) as f64).collect());
    let mut normals = Normals::new(0);
    let y: Vec<f64> =
        inputs[0].iter().map(|x| 3.0 + (7.0 * x / spans[0]).sin() + NOISE * normals.draw()).collect();
    let err: Vec<f64> = (0..ROWS).map(|_| NOISE * (0.5 * normals.draw()).exp()).collect();
    let inputs: Vec<&[f64]> = inputs.iter().map(Vec::as_slice).collect();
    Arc::new(Dataset::new(&inputs, &y, has_errors.then_some(&err)))
}

/// Usual hyperparameters. `level` runs from 0 to 1.
fn theta(model: &Model, level: f64) -> Vec<f64> {
    let kernel = &model.kernel;
    let mut theta = vec![1.0; model.layout.kernel.len()];
    for term in &kernel.terms {
        for factor in &term.factors {
            let span = kernel.spans[factor.inputs[0]];
            for (parameter, &index) in factor.kind.parameters.iter().zip(&factor.parameters) {
                let is_number = matches!(parameter.role, kernels::Role::Number { .. });
                theta[index] = parameter.example(level) * if is_number { 1.0 } else { span };
            }
            let first = factor.scales.first().map_or(0.0, |&index| theta[index] / span);
            factor
                .scales
                .iter()
                .zip(&factor.inputs)
                .for_each(|(&k, &input)| theta[k] = first * kernel.spans[input]);
            theta[term.amplitude] /= span.powf(factor.kind.amplitude_power);
        }
    }
    theta
}

impl Case {
    fn new(name: &'static str, model: Model, has_errors: bool) -> Self {
        let layout = &model.layout;
        let spans = &model.kernel.spans;
        let mut settings = Array2::zeros((SETTINGS, layout.width()));
        for (row, mut setting) in settings.rows_mut().into_iter().enumerate() {
            let change = (row + 1).saturating_sub(SHARING) as f64;
            layout
                .kernel
                .clone()
                .zip(theta(&model, 0.35 + 0.1 * change))
                .for_each(|(k, value)| setting[k] = value);
            model.kernel.amplitudes().into_iter().for_each(|k| setting[k] *= 0.7 + 0.1 * row as f64);
            layout.mean.clone().for_each(|k| setting[k] = 0.6 * change - 1.0);
            for (group, k) in layout.noise.clone().enumerate() {
                setting[k] = NOISE * (0.5 + (group as f64 + change) % GROUPS as f64);
            }
        }
        let targets = Points::from_fn(TARGETS.len(), spans.len() + 1, |k, input| match spans.get(input) {
            Some(span) if input == 0 => span * TARGETS[k],
            Some(span) => span * (TARGETS[k] * (input as f64 + 1.3)).fract().abs(),
            None => 0.0,
        });
        Self { name, data: dataset(spans, has_errors), settings, targets, model }
    }

    /// Every case. All have the same points.
    pub fn all(kernel: &Kernel) -> Vec<Self> {
        let spans = &kernel.spans;
        let plain = Model::new(kernel.clone(), Level { mu: 2.0, sigma: 2.0 });
        let layout = |mean, noise| Layout::new(plain.layout.kernel.len(), mean, 0, noise);
        let fixed = Model {
            level: Level { mu: 3.0, sigma: 0.0 },
            noise: Noise::None,
            layout: layout(0, 0),
            ..plain.clone()
        };
        let grouped = Model {
            slopes: vec![Slope { input: 0, pivot: 0.5 * spans[0], sigma: spans[0].recip() }],
            noise: Noise::ByGroup { input: spans.len() },
            layout: layout(0, GROUPS),
            ..plain.clone()
        };
        let bent = Model {
            mean_function: Some(Arc::new(Bend { span: spans[0] })),
            layout: layout(1, 1),
            ..plain.clone()
        };
        let mut cases = vec![
            Self::new("even noise", plain.clone(), false),
            Self::new("error bars and even noise", plain, true),
            Self::new("error bars alone and a fixed level", fixed, true),
            Self::new("noise by group and a slope", grouped.clone(), false),
            Self::new("error bars and noise by group", grouped.clone(), true),
            Self::new("values that change between calls", bent, false),
        ];
        if spans.len() <= 2 {
            let axes = spans.iter().map(|span| FieldAxis { from: -0.2 * span, to: 1.2 * span, points: 9 });
            cases.push(Self::new("a field", Model { field: Some(Field(axes.collect())), ..grouped }, true));
        }
        cases
    }

    /// The same points with other values and error bars, and no extra noise.
    pub fn with_pseudo_observations(&self) -> Self {
        let mut normals = Normals::new(1);
        let y = self.data.y.iter().map(|y| y + normals.draw()).collect();
        let err = Some((0..ROWS).map(|_| NOISE * normals.draw().exp()).collect());
        Self {
            name: "values and variances that change between calls",
            model: Model { noise: Noise::None, ..self.model.clone() },
            data: Arc::new(Dataset { y, err, ..(*self.data).clone() }),
            settings: self.settings.clone(),
            targets: self.targets.clone(),
        }
    }
}

/// The points of every case.
pub(super) fn points(kernel: &Kernel) -> Points {
    dataset(&kernel.spans, false).x.clone()
}
