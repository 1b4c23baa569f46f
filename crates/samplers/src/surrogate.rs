//! Integration of a density so costly that a smooth surrogate for it is sampled instead.
//!
//! The surrogate is the peak's Gaussian plus a Gaussian-process fit of what that misses. Each round evaluates the
//! real density where the surrogate puts its mass, which both tests and improves it.

use grid_inference::{Context, Guide, Integrator, LogDensity, Peak, Posterior, Score};
use linalg_core::{Matrix, backends};
use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis, aview1, s};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

use crate::Importance;

/// In more, a few hundred points are too sparse to fit.
const MOST_COORDINATES: usize = 8;
/// A surrogate that has not passed by then is given up.
const MOST_ROUNDS: usize = 14;
/// After this many rounds the tolerance widens, up to three times, since sampling would cost far more than it gains.
const PATIENCE: usize = 6;
/// The surrogate passes once it misses fresh log densities by less than this, as a weighted root mean square.
const TOLERANCE: f64 = 0.12;
/// The lengths that are tried for the fit, in standard deviations of the peak.
const LENGTHS: [f64; 5] = [2.0, 3.0, 5.0, 8.0, 13.0];
/// The amplitudes that are tried, in log density: from slight skew to tails far from Gaussian.
const AMPLITUDES: [f64; 3] = [1.0, 10.0, 100.0];
/// Drops below the peak are cut to this, so that a failed evaluation does not wreck the fit.
const DEEPEST_DROP: f64 = 60.0;
/// The noise that the fit allows at the peak, which also keeps its matrix regular.
const LEAST_NOISE: f64 = 0.01;
/// The noise grows with the drop, since far below the peak only the rough height matters.
const NOISE_PER_SQUARED_DROP: f64 = 0.003;
/// The surrogate stays within this above the peak, so that extrapolation cannot invent a mode.
const HIGHEST_RISE: f64 = 1.5;
/// A second peak this far below the first in log mass holds under 1%, and can be ignored.
const MINOR_PEAK_DROP: f64 = 5.0;
/// Curvature is taken to be at least this, so that no direction is more than two units wide.
const FLATTEST: f64 = 0.25;
/// The first points are the most spread out among this many draws from the Gaussian.
const FIRST_CANDIDATES: usize = 200;
/// The share of the tolerance that each round after [`PATIENCE`] adds to it.
const WIDENING: f64 = 0.25;
/// A model that hardly counts may be rougher, but by no more than at this share.
const LEAST_SHARE: f64 = 0.01;
/// Thinning keeps few nodes, since each costs an evaluation of the real density.
const CARE: f64 = 0.15;
/// Points are explored down to this far below a Gaussian's typical draw, in log density.
const PLAUSIBLE_DROP: f64 = 5.0;
/// Each round also tests points far from all known ones: as many as the axes have ends.
const FAR_POINTS_PER_AXIS: usize = 2;
/// Those points hold little mass, so they may exceed the surrogate by this multiple of the tolerance.
const TAIL_TOLERANCE: f64 = 8.0;

struct Surrogate<'a> {
    guides: &'a [Guide],
    peak: &'a Peak,
    /// Turns an offset from the peak into standard deviations.
    whitening: Array2<f64>,
    /// The whitened points at which the density is known, and what the Gaussian misses there.
    known: Array2<f64>,
    missed: Vec<f64>,
    length: f64,
    coefficients: Vec<f64>,
}

fn squared_distance(a: ArrayView1<f64>, b: ArrayView1<f64>) -> f64 {
    a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum()
}

impl Surrogate<'_> {
    fn whitened(&self, points: ArrayView2<f64>) -> Array2<f64> {
        (&points - &self.peak.at).dot(&self.whitening)
    }

    fn learn(&mut self, points: ArrayView2<f64>, scores: &[Score]) -> Option<()> {
        for (point, score) in self.whitened(points).rows().into_iter().zip(scores) {
            let drop = (self.peak.score.log_density - score.log_density).min(DEEPEST_DROP);
            self.missed.push(0.5 * point.dot(&point) - drop);
            self.known.push_row(point).ok()?;
        }
        let trials = LENGTHS.into_iter().flat_map(|length| AMPLITUDES.map(|size| (length, size)));
        let fits = trials.filter_map(|(length, size)| Some((self.fit(length, size)?, length)));
        ((_, self.coefficients), self.length) = fits.max_by(|a, b| a.0.0.total_cmp(&b.0.0))?;
        Some(())
    }

    /// The log likelihood and the coefficients, for misses of about this size.
    fn fit(&self, length: f64, size: f64) -> Option<(f64, Vec<f64>)> {
        let count = self.missed.len();
        let backend = backends()[0];
        let entry = |(i, j): (usize, usize)| {
            let point = self.known.row(i);
            let noise =
                LEAST_NOISE + NOISE_PER_SQUARED_DROP * (0.5 * point.dot(&point) - self.missed[i]).powi(2);
            correlation(squared_distance(point, self.known.row(j)), length)
                + f64::from(i == j) * (noise / size).powi(2)
        };
        let mut factor = Matrix::from(Array2::from_shape_fn((count, count), entry).view());
        let mut solved = Matrix::from(aview1(&self.missed).insert_axis(Axis(1)));
        backend.cholesky(&mut factor)?;
        backend.solve_lower(&factor, &mut solved)?;
        let mut coefficients = solved.column(0).to_vec();
        let misfit = (0..count)
            .map(|k| (factor[(k, k)] * size).ln() + 0.5 * (coefficients[k] / size).powi(2))
            .sum::<f64>();
        for k in (0..count).rev() {
            coefficients[k] = (coefficients[k]
                - aview1(&factor.column(k)[k + 1..]).dot(&aview1(&coefficients[k + 1..])))
                / factor[(k, k)];
        }
        Some((-misfit, coefficients))
    }

    /// As many of these points as `count`, each the farthest from all that are known or picked.
    fn explore(&self, points: ArrayView2<f64>, count: usize) -> Vec<usize> {
        let points = self.whitened(points);
        let gap = |point| {
            self.known.rows().into_iter().map(|known| squared_distance(point, known)).fold(f64::MAX, f64::min)
        };
        let mut gaps: Vec<f64> = points.rows().into_iter().map(gap).collect();
        let pick = |_| {
            let farthest = (0..gaps.len()).max_by(|&a, &b| gaps[a].total_cmp(&gaps[b]))?;
            gaps.iter_mut()
                .zip(points.rows())
                .for_each(|(gap, point)| *gap = gap.min(squared_distance(point, points.row(farthest))));
            Some(farthest)
        };
        (0..count).filter_map(pick).collect()
    }
}

fn correlation(squared_distance: f64, length: f64) -> f64 {
    (-0.5 * squared_distance / (length * length)).exp()
}

impl LogDensity for Surrogate<'_> {
    fn guides(&self) -> &[Guide] {
        self.guides
    }

    fn evaluate(&self, points: ArrayView2<f64>) -> Vec<Score> {
        let score = |point: ArrayView1<f64>| {
            let terms = self.known.rows().into_iter().zip(&self.coefficients);
            let missed: f64 = terms
                .map(|(known, coefficient)| {
                    coefficient * correlation(squared_distance(point, known), self.length)
                })
                .sum();
            Score::from(self.peak.score.log_density + (missed - 0.5 * point.dot(&point)).min(HIGHEST_RISE))
        };
        self.whitened(points).rows().into_iter().map(score).collect()
    }
}

/// The posterior on a few nodes of the real density. `None` if it has several peaks, or no surrogate passes.
pub(crate) fn integrate(density: &dyn LogDensity, context: Context) -> Option<Posterior> {
    let peak = context.peaks.first()?;
    let dimension = density.dimension();
    if dimension > MOST_COORDINATES
        || context.peaks[1..].iter().any(|other| other.log_mass() > peak.log_mass() - MINOR_PEAK_DROP)
    {
        return None;
    }
    let sharpness = |value: f64| value.abs().max(FLATTEST).sqrt();
    let mut surrogate = Surrogate {
        guides: density.guides(),
        peak,
        whitening: peak.curvature.map(sharpness),
        known: Array2::zeros((1, dimension)),
        missed: vec![0.0],
        length: 1.0,
        coefficients: Vec::new(),
    };
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(context.seed);
    let normals =
        Array2::from_shape_simple_fn((FIRST_CANDIDATES, dimension), || rng.sample::<f64, _>(StandardNormal));
    let mut candidates = normals.dot(&peak.curvature.map(|value| sharpness(value).recip())) + &peak.at;
    let first =
        candidates.select(Axis(0), &surrogate.explore(candidates.view(), dimension * (dimension + 3)));
    surrogate.learn(first.view(), &density.evaluate(first.view()))?;
    for round in 1..=MOST_ROUNDS {
        let tolerance = TOLERANCE * (1.0 + WIDENING * round.saturating_sub(PATIENCE) as f64)
            / context.share.max(LEAST_SHARE).sqrt();
        let sampled = Importance
            .integrate(&surrogate, Context { peaks: std::slice::from_ref(peak), share: 1.0, ..context })?;
        let (rows, mut weights): (Vec<usize>, Vec<f64>) =
            sampled.thin(1.0, CARE * context.share).into_iter().unzip();
        let top = peak.score.log_density;
        let plausible: Vec<usize> = (0..sampled.scores.len())
            .filter(|&k| sampled.scores[k].log_density > top - PLAUSIBLE_DROP - 0.5 * dimension as f64)
            .collect();
        candidates = sampled.nodes.points.select(Axis(0), &plausible);
        let far_points = surrogate
            .explore(candidates.view(), FAR_POINTS_PER_AXIS * dimension)
            .into_iter()
            .map(|k| plausible[k]);
        let rows: Vec<usize> = rows.into_iter().chain(far_points).collect();
        let points = sampled.nodes.points.select(Axis(0), &rows);
        let mut scores = density.evaluate(points.view());
        let misses: Array1<f64> = rows
            .iter()
            .zip(&scores)
            .map(|(&row, score)| score.log_density - sampled.scores[row].log_density)
            .collect();
        let error =
            misses.iter().zip(&weights).map(|(miss, weight)| weight * miss.powi(2)).sum::<f64>().sqrt();
        let tail_error = misses.slice(s![weights.len()..]).fold(0.0, |most, &miss| f64::max(most, miss));
        if error < tolerance && tail_error < TAIL_TOLERANCE * tolerance {
            let mut points = points.slice(s![..weights.len(), ..]).to_owned();
            scores.truncate(weights.len());
            // The peak joins as the top of the mode, with no weight.
            points.push_row(peak.at.view()).ok()?;
            scores.push(peak.score);
            weights.push(0.0);
            let log_masses: Vec<f64> =
                weights.iter().map(|weight| weight.ln() + sampled.log_evidence).collect();
            let posterior = Posterior::new(
                "importance",
                points,
                scores,
                &log_masses,
                &vec![weights.len() - 1; weights.len()],
            )?;
            return Some(Posterior {
                samples: sampled.samples,
                diagnostics: vec![("emulator_error", error)],
                ..posterior
            });
        }
        surrogate.learn(points.view(), &scores)?;
    }
    None
}
