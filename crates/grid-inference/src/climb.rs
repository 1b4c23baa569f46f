//! Newton's method from many starts at once, with derivatives from one batch of nearby points.

use linalg_core::{Eigen, lower_root};
use ndarray::{Array1, Array2, ArrayView1, ArrayView2, ArrayViewMut2, s};

use crate::Score;

/// A local maximum and its curvature.
#[derive(Clone, Debug)]
pub struct Peak {
    /// Where it is.
    pub at: Array1<f64>,
    /// The density there.
    pub score: Score,
    /// Minus the Hessian of the log density.
    pub curvature: Eigen,
    /// One more Newton step, which was too small to be worth evaluating.
    pub last_step: Array1<f64>,
}

/// Curvature is taken to be at least this when stepping and weighing, so that plateaus have a finite size.
const FLATTEST: f64 = 0.05;

/// The least variance along any direction.
const NARROWEST: f64 = 1e-22;

impl Peak {
    /// Laplace's estimate of the log mass around it.
    pub fn log_mass(&self) -> f64 {
        let log_width = |value: &f64| 0.5 * (std::f64::consts::TAU / value.abs().max(FLATTEST)).ln();
        self.score.log_density + self.curvature.values.iter().map(log_width).sum::<f64>()
    }

    /// Where it is after the last step, unless that is too long to be trusted.
    pub fn summit(&self) -> Array1<f64> {
        let is_short =
            self.last_step.len() == self.at.len() && self.last_step.iter().all(|step| step.abs() < 0.3);
        if is_short { &self.at + &self.last_step } else { self.at.clone() }
    }

    /// The lower triangular root of its covariance, with no direction wider than `widest`.
    pub fn root(&self, widest: f64) -> Array2<f64> {
        triangular_root(&self.curvature, |value| value.abs().recip().min(widest * widest))
    }

    /// The squared length of `offset` in standard deviations.
    pub fn squared_length(&self, offset: ArrayView1<f64>) -> f64 {
        let along = offset.dot(&self.curvature.vectors);
        along.iter().zip(&self.curvature.values).map(|(x, value)| x * x * value.abs().max(1.0)).sum()
    }
}

fn triangular_root(curvature: &Eigen, variance: impl Fn(f64) -> f64) -> Array2<f64> {
    // A period can be known to ten digits. The last floor bounds the condition number, so a root exists.
    let root = |floor: f64| lower_root(curvature.map(|value| variance(value).max(floor)).view());
    [NARROWEST, 1e-13].into_iter().find_map(root).expect("positive definite")
}

/// When to stop climbing.
#[derive(Clone, Copy)]
pub(crate) struct Effort {
    /// The first coordinates that stay as they are.
    pub held: usize,
    /// Stop once Newton's method promises less than this gain in log density.
    pub tolerance: f64,
    pub rounds: usize,
    /// No round but the first starts once this many evaluations have been made.
    pub budget: usize,
    /// How far to probe, in standard deviations. Far probes rise above rounding, and near ones are not misled by skew.
    pub reach: f64,
    /// A log density reached elsewhere. Climbs that cannot come near the best so far are cut short.
    pub rival: f64,
}

/// A peak this far below another holds no mass, whatever their widths.
pub(crate) const HOPELESS: f64 = 30.0;
const FIRST_PROBE: f64 = 0.1;
const FIRST_RADIUS: f64 = 1.5;

/// Where a climb begins, and how far to probe along each axis at first.
#[derive(Clone)]
pub(crate) struct Start {
    pub at: Array1<f64>,
    pub widths: Array1<f64>,
}

impl From<Array1<f64>> for Start {
    fn from(at: Array1<f64>) -> Self {
        Self { widths: Array1::from_elem(at.len(), FIRST_PROBE), at }
    }
}

impl From<&Peak> for Start {
    fn from(peak: &Peak) -> Self {
        let sharpness = peak.curvature.map(f64::abs).into_diag();
        Self { at: peak.at.clone(), widths: sharpness.mapv(|value| value.sqrt().recip().min(FIRST_PROBE)) }
    }
}

struct Climber {
    best: Option<Peak>,
    gradient: Array1<f64>,
    candidate: Array1<f64>,
    /// The offsets at which derivatives are probed, as columns. Lower triangular, so that few probes move
    /// the first coordinates.
    probes: Array2<f64>,
    inverse_probes: Array2<f64>,
    radius: f64,
    active: bool,
}

impl Climber {
    fn new(start: Start, free: usize) -> Self {
        let widths = start.widths.slice(s![start.at.len() - free..]);
        let (probes, inverse_probes) = (Array2::from_diag(&widths), Array2::from_diag(&widths.recip()));
        let gradient = Array1::zeros(free);
        Self {
            best: None,
            gradient,
            candidate: start.at,
            probes,
            inverse_probes,
            radius: FIRST_RADIUS,
            active: true,
        }
    }

    fn height(&self) -> f64 {
        self.best.as_ref().map_or(f64::NEG_INFINITY, |peak| peak.score.log_density)
    }

    /// The candidate, then both ways along each probe and each sum of two.
    fn write_stencil(&self, mut rows: ArrayViewMut2<f64>) {
        rows.assign(&self.candidate);
        let held = self.candidate.len() - self.probes.nrows();
        for (pair, (i, j)) in pairs(self.probes.nrows()).enumerate() {
            for k in 0..self.probes.nrows() {
                let offset = self.probes[(k, i)] + if i == j { 0.0 } else { self.probes[(k, j)] };
                rows[(1 + 2 * pair, held + k)] += offset;
                rows[(2 + 2 * pair, held + k)] -= offset;
            }
        }
    }

    /// The gradient and the curvature in units of the probes.
    fn differences(&self, scores: &[Score]) -> (Array1<f64>, Array2<f64>) {
        let free = self.probes.nrows();
        let (mut slope, mut bend) = (Array1::zeros(free), Array2::zeros((free, free)));
        for (pair, (i, j)) in pairs(free).enumerate() {
            let (up, down) = (scores[1 + 2 * pair].log_density, scores[2 + 2 * pair].log_density);
            let second = 2.0 * scores[0].log_density - up - down;
            if i == j {
                (slope[i], bend[(i, i)]) = (0.5 * (up - down), second);
            } else {
                bend[(i, j)] = 0.5 * (second - bend[(i, i)] - bend[(j, j)]);
                bend[(j, i)] = bend[(i, j)];
            }
        }
        (slope, bend)
    }

    fn advance(&mut self, scores: &[Score], effort: Effort, rival: f64) {
        let fell = scores[0].log_density < self.height() || !scores[0].log_density.is_finite();
        if fell {
            self.radius *= 0.3;
            self.active = self.best.is_some() && self.propose() > 0.1 * effort.tolerance;
            return;
        }
        let (slope, bend) = self.differences(scores);
        let hessian = self.inverse_probes.t().dot(&bend).dot(&self.inverse_probes);
        let finite = scores.iter().all(|score| score.log_density.is_finite());
        let Some(curvature) = finite.then(|| Eigen::of(hessian.view())).flatten() else {
            return self.retreat_from_edge(scores[0]);
        };
        self.gradient = slope.dot(&self.inverse_probes);
        let variance = |value: f64| (effort.reach.powi(2) * value.abs().recip().min(0.16)).max(NARROWEST);
        self.probes = triangular_root(&curvature, variance);
        self.inverse_probes = self.probes.t().dot(&curvature.map(|value| variance(value).recip()));
        let along = self.gradient.dot(&curvature.vectors);
        let newton = &along / &curvature.values.mapv(|value| value.abs().max(FLATTEST));
        let promise = 0.5 * newton.dot(&along);
        let last_step = curvature.vectors.dot(&newton);
        let probed_closely = bend.diag().iter().all(|&value| value < 4.0) || effort.held > 0;
        self.radius = if self.best.is_some() { (2.0 * self.radius).min(4.0) } else { self.radius };
        self.best = Some(Peak { at: self.candidate.clone(), score: scores[0], curvature, last_step });
        let hopeless = self.height() + 5.0 * promise < rival - HOPELESS;
        self.active = !(hopeless || promise < effort.tolerance && probed_closely);
        self.propose();
    }

    /// Some probes failed, so keep the point and probe closer.
    fn retreat_from_edge(&mut self, score: Score) {
        let free = self.probes.nrows();
        if let Some(curvature) = Eigen::of(self.inverse_probes.t().dot(&self.inverse_probes).view()) {
            let curvature = self.best.take().map_or(curvature, |peak| peak.curvature);
            self.best =
                Some(Peak { at: self.candidate.clone(), score, curvature, last_step: Array1::zeros(free) });
        }
        self.probes *= 0.25;
        self.inverse_probes *= 4.0;
        self.active = self.probes.iter().any(|offset| offset.abs() > 1e-3);
    }

    /// Sets the candidate to the best point within the radius, and returns the gain that it promises.
    fn propose(&mut self) -> f64 {
        let Some(peak) = &self.best else { return 0.0 };
        let along = self.gradient.dot(&peak.curvature.vectors);
        let bends = peak.curvature.values.mapv(|value| value.abs().max(FLATTEST));
        let length =
            |damping: f64| along.iter().zip(&bends).map(|(g, b)| (g / (b + damping)).powi(2)).sum::<f64>();
        let mut damping = 0.0;
        while length(damping) > self.radius.powi(2) {
            damping = (1.25 * damping).max(0.2 * FLATTEST);
        }
        let step = &along / &(&bends + damping);
        self.radius = self.radius.min(2.0 * length(damping).sqrt()).max(NARROWEST.sqrt());
        self.candidate.assign(&peak.at);
        let held = peak.at.len() - step.len();
        self.candidate.slice_mut(s![held..]).scaled_add(1.0, &peak.curvature.vectors.dot(&step));
        step.dot(&along) - 0.5 * (&step * &step).dot(&bends)
    }
}

/// Each (i, i), then each (i, j) with i < j.
fn pairs(count: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..count).map(|i| (i, i)).chain((0..count).flat_map(move |i| (i + 1..count).map(move |j| (i, j))))
}

/// Climbs from every start. A result is `None` if its start failed, or if it met a higher climb.
pub(crate) fn climb(
    evaluate: &dyn Fn(ArrayView2<f64>) -> Vec<Score>,
    starts: Vec<Start>,
    effort: Effort,
) -> Vec<Option<Peak>> {
    let dimension = starts.first().map_or(effort.held, |start| start.at.len());
    let free = dimension - effort.held;
    let stencil = 1 + free * (free + 1);
    let mut climbers: Vec<Climber> = starts.into_iter().map(|start| Climber::new(start, free)).collect();
    let mut spent = 0;
    for _ in 0..effort.rounds {
        let active: Vec<usize> = (0..climbers.len()).filter(|&k| climbers[k].active).collect();
        if active.is_empty() || spent > effort.budget {
            break;
        }
        spent += active.len() * stencil;
        let mut points = Array2::zeros((active.len() * stencil, dimension));
        for (slot, &k) in active.iter().enumerate() {
            climbers[k].write_stencil(points.slice_mut(s![slot * stencil..(slot + 1) * stencil, ..]));
        }
        let scores = evaluate(points.view());
        let rival = climbers.iter().map(Climber::height).fold(effort.rival, f64::max);
        for (&k, scores) in active.iter().zip(scores.chunks(stencil)) {
            climbers[k].advance(scores, effort, rival);
        }
        if effort.held == 0 {
            drop_followers(&mut climbers);
        }
    }
    climbers.into_iter().map(|climber| climber.best).collect()
}

fn drop_followers(climbers: &mut [Climber]) {
    for k in 0..climbers.len() {
        let Some(own) = &climbers[k].best else { continue };
        let leads = |other: &Peak| {
            other.score.log_density >= own.score.log_density
                && other.squared_length((&own.at - &other.at).view()) < 1.0
        };
        if (0..climbers.len()).any(|other| other != k && climbers[other].best.as_ref().is_some_and(leads)) {
            (climbers[k].best, climbers[k].active) = (None, false);
        }
    }
}

/// The local maximum of any function near `at`, to a small fraction of its width.
///
/// `widths` are rough distances along each axis over which the function is smooth.
pub fn maximise(
    evaluate: &dyn Fn(ArrayView2<f64>) -> Vec<Score>,
    at: Array1<f64>,
    widths: &Array1<f64>,
) -> Option<Array1<f64>> {
    const CLOSE: f64 = 2e-4;
    let effort = Effort {
        held: 0,
        tolerance: CLOSE,
        rounds: 40,
        budget: usize::MAX,
        reach: 0.1,
        rival: f64::NEG_INFINITY,
    };
    let peak = climb(
        evaluate,
        vec![Start { at, widths: widths.mapv(|width| width.clamp(NARROWEST.sqrt(), FIRST_PROBE)) }],
        effort,
    )
    .pop()??;
    let converged = peak.squared_length(peak.last_step.view()) < 10.0 * CLOSE;
    Some(if converged { &peak.at + &peak.last_step } else { peak.at })
}
