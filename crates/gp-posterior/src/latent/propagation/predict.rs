//! Predictions and draws, with the variance that Gaussian sites cannot hold.
//!
//! Two things are missing from them, and each acts as a random force on the sites would. An outlier lowers the
//! precision, which no site may do. And skewed likelihoods that share one stretch of the function all lean the same
//! way once it strays, which is the leading term of Opper, Paquet and Winther's correction to expectation propagation.

use kernels::Points;
use ndarray::{Array1, ArrayView2, aview1, s};

use super::ExpectationPropagation;
use super::sites::{Sites, gaussian};
use super::sweeps::Approximation;
use crate::answers::{Prediction, Sample};
use crate::failure::{Failure, only};
use crate::latent::each::{self, alone};
use crate::normals::Normals;
use crate::part::Part;
use crate::process::Process;

/// The random forces that are tried for all settings together. Their errors average out in the mixture.
const PROBES_IN_ALL: usize = 96;
/// The fewest for one setting. Each costs a prediction.
const FEWEST_PROBES: usize = 4;
/// With more rows than this, the fewest are tried, and skew is left out, since it fades as the function gets known.
const MANY_ROWS: usize = 2000;
/// The least share of its precision that an outlier leaves the function, which keeps the variance finite.
const LEAST_PRECISION_LEFT: f64 = 0.05;
/// Outliers that take no more than this share of precision, over all rows, are not worth probing.
const NEGLIGIBLE_EXCESS: f64 = 1e-3;
/// A seed is rotated by this many bits for the forces, so that they are independent of its draws.
const SEED_ROTATION: u32 = 17;

/// The Gaussian model at a setting, and its sites under each of some random forces.
struct Probed {
    process: Process,
    pushed: Vec<Sites>,
}

impl Probed {
    /// How far each push moves the mean at the targets.
    fn moves(
        &self,
        setting: &[f64],
        targets: &Points,
        part: Part,
        mean: &[f64],
    ) -> Result<Vec<Array1<f64>>, Failure> {
        let moved = |sites| {
            let prediction = only(gaussian(&self.process, sites).predict(alone(setting), targets, part))?;
            Ok(Array1::from(prediction.mean) - aview1(mean))
        };
        self.pushed.iter().map(moved).collect()
    }
}

impl ExpectationPropagation {
    fn probed(&self, setting: &[f64], probes: usize, seed: u64) -> Result<Probed, Failure> {
        let found = self.propagate(setting)?;
        let push = |forces: Array1<f64>| {
            let mean = &aview1(&found.sites.mean) + &(forces * aview1(&found.sites.variance));
            Sites { mean: mean.to_vec(), variance: found.sites.variance.clone() }
        };
        let pushed = self.forces(setting, &found, probes, seed)?.into_iter().map(push).collect();
        Ok(Probed { process: found.process, pushed })
    }

    fn forces(
        &self,
        setting: &[f64],
        found: &Approximation,
        probes: usize,
        seed: u64,
    ) -> Result<Vec<Array1<f64>>, Failure> {
        let noise = aview1(&found.sites.variance);
        let without = aview1(&found.cavities.left_out.variance);
        let variance = &noise * &without / (&noise + &without);
        if self.rows.observed.family.has_heavy_tails() {
            // Precision that is taken away adds variance more than in proportion.
            let excess = aview1(&found.excess);
            let sizes =
                (&excess / (1.0 - &excess * &variance).mapv(|left| left.max(LEAST_PRECISION_LEFT))).sqrt();
            let has_outliers = (&excess * &variance).sum() > NEGLIGIBLE_EXCESS;
            let mut normals = Normals::new(seed);
            let force = |_| sizes.mapv(|size| size.copysign(normals.draw()));
            return Ok((0..probes * usize::from(has_outliers)).map(force).collect());
        } else if probes == 0 || variance.len() > MANY_ROWS {
            return Ok(Vec::new());
        }
        // A row's own skew is in its variance already, so it counts by the share that the other rows have in that.
        let sizes = &aview1(&found.skews) / variance.powi(3) * (&variance / &without) * 0.5f64.sqrt();
        let points = &found.process.dataset().x;
        let drawn =
            only(found.process.sample(alone(setting), points, Part::WHOLE, &[!seed], probes + 1))?.deviations;
        Ok((0..probes).map(|probe| &sizes * &drawn.row(probe) * drawn.row(probe + 1)).collect())
    }

    /// As [`Process::predict`].
    pub fn predict(
        &self,
        settings: ArrayView2<f64>,
        targets: &Points,
        part: Part,
    ) -> Vec<Result<Prediction, Failure>> {
        if self.is_frozen {
            return self.anchored.predict(settings, targets, part);
        }
        let is_small = self.count() <= MANY_ROWS && !self.anchored.fills_threads();
        let probes = (usize::from(is_small) * PROBES_IN_ALL / settings.nrows().max(1)).max(FEWEST_PROBES);
        each::each(&self.anchored, settings, |row, setting| {
            let probed = self.probed(setting, probes, row as u64)?;
            let part = part.of(row);
            let mut prediction = only(probed.process.predict(alone(setting), targets, part))?;
            for moved in probed.moves(setting, targets, part, &prediction.mean)? {
                for (variance, moved) in prediction.variance.iter_mut().zip(moved) {
                    *variance += moved * moved / probes as f64;
                }
            }
            Ok(prediction)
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
    ) -> Vec<Result<Sample, Failure>> {
        if self.is_frozen {
            return self.anchored.sample(settings, targets, part, seeds, each);
        }
        each::each(&self.anchored, settings, |row, setting| {
            let probed =
                self.probed(setting, FEWEST_PROBES.min(each), seeds[row].rotate_left(SEED_ROTATION))?;
            let part = part.of(row);
            let mut sample =
                only(probed.process.sample(alone(setting), targets, part, &seeds[row..=row], each))?;
            for (probe, moved) in probed.moves(setting, targets, part, &sample.mean)?.iter().enumerate() {
                sample.deviations.slice_mut(s![probe..;probed.pushed.len(), ..]).scaled_add(1.0, moved);
            }
            Ok(sample)
        })
    }

    /// As [`Process::slopes`].
    pub fn slopes(&self, settings: ArrayView2<f64>) -> Vec<Result<Prediction, Failure>> {
        if self.is_frozen {
            return self.anchored.slopes(settings);
        }
        each::each(&self.anchored, settings, |_, setting| {
            only(self.propagate(setting)?.process.slopes(alone(setting)))
        })
    }
}
