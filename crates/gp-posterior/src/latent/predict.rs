//! Predictions and draws, with the variance that Gaussian sites cannot hold.
//!
//! Two things are missing from them, and each acts as a random force on the sites would. An outlier lowers the
//! precision, which no site may do. And skewed likelihoods that share one stretch of the function all lean the same
//! way once it strays, which is the leading term of Opper, Paquet and Winther's correction to expectation propagation.

use kernels::Points;
use likelihoods::Family;
use ndarray::{Array1, ArrayView2, aview1, s};

use super::sites::Approximation;
use super::{JITTER, LatentProcess, Sites};
use crate::solver::Normals;
use crate::{Part, Prediction, Process, Sample};

/// The random forces that are tried: for all settings together, and for each at the least.
const PROBES: (usize, usize) = (96, 4);
/// With more rows than this, the fewest are tried, and skew is left out, since it fades as the function gets known.
const MANY_ROWS: usize = 2000;

/// The Gaussian model at a setting, and its sites under each of some random forces.
struct Conditional {
    process: Process,
    pushed: Vec<Sites>,
}

impl LatentProcess {
    fn conditional(&self, setting: &[f64], probes: usize, seed: u64) -> Option<Conditional> {
        if let function @ [_, ..] = &setting[self.width..] {
            let variance = vec![(JITTER * self.dataset.spread).powi(2); function.len()];
            return Some(Conditional {
                process: self.gaussian(&Sites { mean: function.to_vec(), variance })?,
                pushed: Vec::new(),
            });
        }
        let found = self.propagate(setting, self.anchor.clone())?;
        let push = |forces: Array1<f64>| {
            let mean = &aview1(&found.sites.mean) + &(forces * aview1(&found.sites.variance));
            Sites { mean: mean.to_vec(), variance: found.sites.variance.clone() }
        };
        let pushed = self.forces(setting, &found, probes, seed)?.into_iter().map(push).collect();
        Some(Conditional { process: found.process, pushed })
    }

    fn forces(
        &self,
        setting: &[f64],
        found: &Approximation,
        probes: usize,
        seed: u64,
    ) -> Option<Vec<Array1<f64>>> {
        let (noise, without) = (aview1(&found.sites.variance), aview1(&found.cavities.left_out.variance));
        let variance = &noise * &without / (&noise + &without);
        if self.observed.family == Family::StudentT {
            // Precision that is taken away adds variance more than in proportion.
            let excess = aview1(&found.excess);
            let sizes = (&excess / (1.0 - &excess * &variance).mapv(|left| left.max(0.05))).sqrt();
            let (mut normals, has_outliers) = (Normals::new(seed), (&excess * &variance).sum() > 1e-3);
            return Some(
                (0..probes * usize::from(has_outliers))
                    .map(|_| sizes.mapv(|size| size.copysign(normals.draw())))
                    .collect(),
            );
        } else if probes == 0 || variance.len() > MANY_ROWS {
            return Some(Vec::new());
        }
        // A row's own skew is in its variance already, so it counts by the share that the other rows have in that.
        let sizes = &aview1(&found.skews) / variance.powi(3) * (&variance / &without) * 0.5f64.sqrt();
        let drawn = found
            .process
            .sample(self.quiet(setting).view(), &self.dataset.x, Part::WHOLE, &[!seed], probes + 1)
            .pop()??
            .deviations;
        Some((0..probes).map(|probe| &sizes * &drawn.row(probe) * drawn.row(probe + 1)).collect())
    }

    /// How far each push moves the mean at the targets.
    fn moves(
        &self,
        setting: &[f64],
        pushed: &[Sites],
        (targets, part): (&Points, Part),
        mean: &[f64],
    ) -> Option<Vec<Array1<f64>>> {
        let moved = |sites| {
            Some(
                Array1::from(
                    self.gaussian(sites)?.predict(self.quiet(setting).view(), targets, part).pop()??.mean,
                ) - aview1(mean),
            )
        };
        pushed.iter().map(moved).collect()
    }

    /// As [`Process::predict`].
    pub fn predict(
        &self,
        settings: ArrayView2<f64>,
        targets: &Points,
        part: Part,
    ) -> Vec<Option<Prediction>> {
        if let Some((process, quiet)) = self.frozen(settings) {
            return process.predict(quiet.view(), targets, part);
        }
        let is_small = self.dataset.count() <= MANY_ROWS && self.plan.is_none();
        let probes = (usize::from(is_small) * PROBES.0 / settings.nrows().max(1)).max(PROBES.1);
        self.each(settings, |row, setting| {
            let (Conditional { process, pushed }, part) =
                (self.conditional(setting, probes, row as u64)?, part.of(row));
            let mut prediction = process.predict(self.quiet(setting).view(), targets, part).pop()??;
            for moved in self.moves(setting, &pushed, (targets, part), &prediction.mean)? {
                prediction
                    .variance
                    .iter_mut()
                    .zip(moved)
                    .for_each(|(variance, moved)| *variance += moved * moved / probes as f64);
            }
            Some(prediction)
        })
    }

    /// As [`Process::sample`].
    pub fn sample(
        &self,
        settings: ArrayView2<f64>,
        targets: &Points,
        part: Part,
        seeds: &[u64],
        each: usize,
    ) -> Vec<Option<Sample>> {
        if let Some((process, quiet)) = self.frozen(settings) {
            return process.sample(quiet.view(), targets, part, seeds, each);
        }
        self.each(settings, |row, setting| {
            let (Conditional { process, pushed }, part) =
                (self.conditional(setting, PROBES.1.min(each), seeds[row].rotate_left(17))?, part.of(row));
            let mut sample = process
                .sample(self.quiet(setting).view(), targets, part, &seeds[row..=row], each)
                .pop()??;
            for (probe, moved) in
                self.moves(setting, &pushed, (targets, part), &sample.mean)?.iter().enumerate()
            {
                sample.deviations.slice_mut(s![probe..;pushed.len(), ..]).scaled_add(1.0, moved);
            }
            Some(sample)
        })
    }

    /// As [`Process::slopes`].
    pub fn slopes(&self, settings: ArrayView2<f64>) -> Vec<Option<Prediction>> {
        if let Some((process, quiet)) = self.frozen(settings) {
            return process.slopes(quiet.view());
        }
        self.each(settings, |_, setting| {
            self.conditional(setting, 0, 0)?.process.slopes(self.quiet(setting).view()).pop()?
        })
    }
}
