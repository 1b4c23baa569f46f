//! Newton's method from many starts at once, with derivatives from one batch of nearby points.

use linalg_core::Eigen;
use ndarray::{Array1, Array2, ArrayView2, ArrayViewMut2, s};

use crate::Score;
use crate::peak::{FLATTEST, NARROWEST, Peak, triangular_root};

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
pub(crate) const NEGLIGIBLE_DROP: f64 = 30.0;
/// The first offset for differences: small beside a density's features, which are up to a unit wide.
const FIRST_PROBE: f64 = 0.1;
/// The first trust radius: a little more than the width of a density's features.
const FIRST_RADIUS: f64 = 1.5;
/// A step that fails shrinks the trust radius by this factor.
const RADIUS_SHRINKAGE: f64 = 0.3;
/// A step that succeeds widens the trust radius by this factor.
const RADIUS_GROWTH: f64 = 2.0;
/// No quadratic model is trusted further than this.
const LARGEST_RADIUS: f64 = 4.0;
/// The radius stays within this multiple of the step, so that shrinking it shortens the next step.
const RADIUS_PER_STEP: f64 = 2.0;
/// A failed step is tried again, shorter, while it promises this share of the tolerance.
const RETRY_GAIN: f64 = 0.1;
/// Probes are scaled to no more than this variance, so that they stay local on a plateau.
const WIDEST_PROBED_VARIANCE: f64 = 0.16;
/// A larger second difference means that the probes lay beyond two standard deviations, too far to trust.
const MOST_BEND: f64 = 4.0;
/// A climb is taken to gain at most this multiple of what its quadratic model promises.
const OPTIMISM: f64 = 5.0;
/// Probes that fail are shortened by this factor.
const PROBE_SHRINKAGE: f64 = 0.25;
/// If probes this short fail, the point is on the edge of where the density can be computed.
const SHORTEST_PROBE: f64 = 1e-3;
/// Damping rises by this factor until the step fits: gently, so that the step nearly fills the radius.
const DAMPING_GROWTH: f64 = 1.25;
/// The first damping, as a share of the least curvature, so that it changes the step only a little.
const FIRST_DAMPING: f64 = 0.2;

/// Where a climb begins, and how far to probe along each axis at first.
#[derive(Clone)]
pub(crate) struct StartingPoint {
    pub at: Array1<f64>,
    pub widths: Array1<f64>,
}

impl From<Array1<f64>> for StartingPoint {
    fn from(at: Array1<f64>) -> Self {
        Self { widths: Array1::from_elem(at.len(), FIRST_PROBE), at }
    }
}

impl From<&Peak> for StartingPoint {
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
    fn new(start: StartingPoint, free: usize) -> Self {
        let widths = start.widths.slice(s![start.at.len() - free..]);
        let probes = Array2::from_diag(&widths);
        let inverse_probes = Array2::from_diag(&widths.recip());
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
        let mut slope = Array1::zeros(free);
        let mut bend = Array2::zeros((free, free));
        for (pair, (i, j)) in pairs(free).enumerate() {
            let up = scores[1 + 2 * pair].log_density;
            let down = scores[2 + 2 * pair].log_density;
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
            self.radius *= RADIUS_SHRINKAGE;
            self.active = self.best.is_some() && self.propose() > RETRY_GAIN * effort.tolerance;
            return;
        }
        let (slope, bend) = self.differences(scores);
        let hessian = self.inverse_probes.t().dot(&bend).dot(&self.inverse_probes);
        let finite = scores.iter().all(|score| score.log_density.is_finite());
        let Some(curvature) = finite.then(|| Eigen::of(hessian.view())).flatten() else {
            return self.retreat_from_edge(scores[0]);
        };
        self.gradient = slope.dot(&self.inverse_probes);
        let variance = |value: f64| {
            (effort.reach.powi(2) * value.abs().recip().min(WIDEST_PROBED_VARIANCE)).max(NARROWEST)
        };
        self.probes = triangular_root(&curvature, variance);
        self.inverse_probes = self.probes.t().dot(&curvature.map(|value| variance(value).recip()));
        let along = self.gradient.dot(&curvature.vectors);
        let newton = &along / &curvature.values.mapv(|value| value.abs().max(FLATTEST));
        let promise = 0.5 * newton.dot(&along);
        let last_step = curvature.vectors.dot(&newton);
        let probed_closely = bend.diag().iter().all(|&value| value < MOST_BEND) || effort.held > 0;
        self.radius =
            if self.best.is_some() { (RADIUS_GROWTH * self.radius).min(LARGEST_RADIUS) } else { self.radius };
        self.best = Some(Peak { at: self.candidate.clone(), score: scores[0], curvature, last_step });
        let cannot_catch_up = self.height() + OPTIMISM * promise < rival - NEGLIGIBLE_DROP;
        self.active = !(cannot_catch_up || promise < effort.tolerance && probed_closely);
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
        self.probes *= PROBE_SHRINKAGE;
        self.inverse_probes *= PROBE_SHRINKAGE.recip();
        self.active = self.probes.iter().any(|offset| offset.abs() > SHORTEST_PROBE);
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
            damping = (DAMPING_GROWTH * damping).max(FIRST_DAMPING * FLATTEST);
        }
        let step = &along / &(&bends + damping);
        self.radius = self.radius.min(RADIUS_PER_STEP * length(damping).sqrt()).max(NARROWEST.sqrt());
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
    starts: Vec<StartingPoint>,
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
            drop_duplicates(&mut climbers);
        }
    }
    climbers.into_iter().map(|climber| climber.best).collect()
}

fn drop_duplicates(climbers: &mut [Climber]) {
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
    /// The gain in log density that is left 0.02 standard deviations from a maximum.
    const CLOSE: f64 = 2e-4;
    /// Newton's method takes far fewer, unless the function is rough.
    const ROUNDS: usize = 40;
    /// Near probes, since skew would shift the maximum.
    const REACH: f64 = 0.1;
    /// A last step with a squared length under this is safe to take without evaluating it.
    const SAFE_STEP: f64 = 10.0 * CLOSE;
    let effort = Effort {
        held: 0,
        tolerance: CLOSE,
        rounds: ROUNDS,
        budget: usize::MAX,
        reach: REACH,
        rival: f64::NEG_INFINITY,
    };
    let peak = climb(
        evaluate,
        vec![StartingPoint { at, widths: widths.mapv(|width| width.clamp(NARROWEST.sqrt(), FIRST_PROBE)) }],
        effort,
    )
    .pop()??;
    let converged = peak.squared_length(peak.last_step.view()) < SAFE_STEP;
    Some(if converged { &peak.at + &peak.last_step } else { peak.at })
}
