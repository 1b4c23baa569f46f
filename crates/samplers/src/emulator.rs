//! Integration of a density so dear that a smooth stand-in for it is sampled instead.
//!
//! The stand-in is the peak's Gaussian plus a Gaussian-process fit of what that misses. Each round evaluates the
//! real density where the stand-in puts its mass, which both tests and improves it.

use grid_inference::{Context, Guide, Integrator, LogDensity, Peak, Posterior, Score};
use linalg_core::{Matrix, backends};
use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis, aview1, s};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

use crate::Importance;

const MOST_COORDINATES: usize = 8;
const MOST_ROUNDS: usize = 14;
/// After this many rounds the tolerance widens, up to three times, since sampling would cost far more than it gains.
const PATIENCE: usize = 6;
/// The stand-in passes once it misses fresh log densities by less than this, as a weighted root mean square.
const TOLERANCE: f64 = 0.12;
/// The lengths that are tried for the fit, in standard deviations of the peak.
const LENGTHS: [f64; 5] = [2.0, 3.0, 5.0, 8.0, 13.0];

struct Emulator<'a> {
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

impl Emulator<'_> {
    fn whitened(&self, points: ArrayView2<f64>) -> Array2<f64> {
        (&points - &self.peak.at).dot(&self.whitening)
    }

    fn learn(&mut self, points: ArrayView2<f64>, scores: &[Score]) -> Option<()> {
        for (point, score) in self.whitened(points).rows().into_iter().zip(scores) {
            let drop = (self.peak.score.log_density - score.log_density).min(60.0);
            self.missed.push(0.5 * point.dot(&point) - drop);
            self.known.push_row(point).ok()?;
        }
        let trials = LENGTHS.into_iter().flat_map(|length| [1.0, 10.0, 100.0].map(|size| (length, size)));
        let fits = trials.filter_map(|(length, size)| Some((self.fit(length, size)?, length)));
        ((_, self.coefficients), self.length) = fits.max_by(|a, b| a.0.0.total_cmp(&b.0.0))?;
        Some(())
    }

    /// The log likelihood and the coefficients, for misses of about this size.
    fn fit(&self, length: f64, size: f64) -> Option<(f64, Vec<f64>)> {
        let (count, backend) = (self.missed.len(), backends()[0]);
        let entry = |(i, j): (usize, usize)| {
            let point = self.known.row(i);
            // Far below the peak only the rough height matters.
            let doubt = 0.01 + 0.003 * (0.5 * point.dot(&point) - self.missed[i]).powi(2);
            bell(squared_distance(point, self.known.row(j)), length)
                + f64::from(i == j) * (doubt / size).powi(2)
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

fn bell(squared_distance: f64, length: f64) -> f64 {
    (-0.5 * squared_distance / (length * length)).exp()
}

impl LogDensity for Emulator<'_> {
    fn guides(&self) -> &[Guide] {
        self.guides
    }

    fn evaluate(&self, points: ArrayView2<f64>) -> Vec<Score> {
        let score = |point: ArrayView1<f64>| {
            let terms = self.known.rows().into_iter().zip(&self.coefficients);
            let missed: f64 = terms
                .map(|(known, coefficient)| coefficient * bell(squared_distance(point, known), self.length))
                .sum();
            Score::from(self.peak.score.log_density + (missed - 0.5 * point.dot(&point)).min(1.5))
        };
        self.whitened(points).rows().into_iter().map(score).collect()
    }
}

/// The posterior on a few nodes of the real density. `None` if it has several peaks, or no stand-in passes.
pub(crate) fn integrate(density: &dyn LogDensity, context: Context) -> Option<Posterior> {
    let (peak, dimension) = (context.peaks.first()?, density.dimension());
    if dimension > MOST_COORDINATES
        || context.peaks[1..].iter().any(|other| other.log_mass() > peak.log_mass() - 5.0)
    {
        return None;
    }
    let sharpness = |value: f64| value.abs().max(0.25).sqrt();
    let mut emulator = Emulator {
        guides: density.guides(),
        peak,
        whitening: peak.curvature.map(sharpness),
        known: Array2::zeros((1, dimension)),
        missed: vec![0.0],
        length: 1.0,
        coefficients: Vec::new(),
    };
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(context.seed);
    let normals = Array2::from_shape_simple_fn((200, dimension), || rng.sample::<f64, _>(StandardNormal));
    let mut candidates = normals.dot(&peak.curvature.map(|value| sharpness(value).recip())) + &peak.at;
    let first = candidates.select(Axis(0), &emulator.explore(candidates.view(), dimension * (dimension + 3)));
    emulator.learn(first.view(), &density.evaluate(first.view()))?;
    for round in 1..=MOST_ROUNDS {
        // A model that hardly counts may be rougher.
        let tolerance =
            TOLERANCE * (1.0 + 0.25 * round.saturating_sub(PATIENCE) as f64) / context.share.max(0.01).sqrt();
        let sampled = Importance
            .integrate(&emulator, Context { peaks: std::slice::from_ref(peak), share: 1.0, ..context })?;
        let (rows, mut weights): (Vec<usize>, Vec<f64>) =
            sampled.thin(1.0, 0.15 * context.share).into_iter().unzip();
        let top = peak.score.log_density;
        let plausible: Vec<usize> = (0..sampled.scores.len())
            .filter(|&k| sampled.scores[k].log_density > top - 5.0 - 0.5 * dimension as f64)
            .collect();
        candidates = sampled.nodes.points.select(Axis(0), &plausible);
        let outposts = emulator.explore(candidates.view(), 2 * dimension).into_iter().map(|k| plausible[k]);
        let rows: Vec<usize> = rows.into_iter().chain(outposts).collect();
        let points = sampled.nodes.points.select(Axis(0), &rows);
        let mut scores = density.evaluate(points.view());
        let misses: Array1<f64> = rows
            .iter()
            .zip(&scores)
            .map(|(&row, score)| score.log_density - sampled.scores[row].log_density)
            .collect();
        let error =
            misses.iter().zip(&weights).map(|(miss, weight)| weight * miss.powi(2)).sum::<f64>().sqrt();
        let hidden_tail = misses.slice(s![weights.len()..]).fold(0.0, |most, &miss| f64::max(most, miss));
        if error < tolerance && hidden_tail < 8.0 * tolerance {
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
        emulator.learn(points.view(), &scores)?;
    }
    None
}
