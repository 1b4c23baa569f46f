//! The basis solver: the squared exponential in one input, in linear time at any scale.

mod band;
mod bumps;
mod neighbours;
mod weights;

use std::sync::Arc;

use kernels::Kernel;
use linalg_core::{Block, LANES, Vector, with_lanes};
use ndarray::{Array2, ArrayView1, ArrayView2};
use rayon::prelude::*;

use crate::observations::Observations;
use crate::packed;
use crate::solver::{self, Conditional, Normals, Request, Solver};
use band::BandFactor;
use bumps::{Sums, TIERS, Tier};
use weights::Setting;

/// Beyond this sum of squared signal-to-noise ratios, the misfit as a difference of sums loses its decimals.
const CANCELLING: f64 = 1e11;

pub(crate) struct Basis {
    kernel: Kernel,
    data: Arc<Observations>,
    /// The row with the smallest error bar.
    most_precise: usize,
}

#[inline(always)]
fn blocks<V: Vector>(factor: &BandFactor<V>) -> Vec<Block> {
    let mut blocks = vec![factor.determinant.ln().block()];
    for entry in &factor.gram {
        blocks.push(entry.block());
    }
    blocks
}

fn lanes(settings: &[Setting], value: impl Fn(&Setting) -> f64) -> Block {
    Block::padded(settings.iter().map(value))
}

impl Basis {
    pub fn new(kernel: Kernel, data: Arc<Observations>) -> Self {
        let by_variance = |&a: &usize, &b: &usize| data.variance(a, 0.0).total_cmp(&data.variance(b, 0.0));
        Self { kernel, most_precise: (0..data.count()).min_by(by_variance).unwrap_or(0), data }
    }

    fn setting(&self, row: ArrayView1<f64>) -> Setting {
        let (theta, noise) = solver::parts(row);
        let (variance, scale) = self.kernel.gaussian(theta);
        let signal =
            variance * self.data.count() as f64 / self.data.variance(self.most_precise, noise * noise);
        Setting {
            variance,
            scale,
            noise,
            split: self.data.split(noise),
            tier: TIERS[Tier::index_for(signal)],
        }
    }

    /// The evaluations, one after another, of settings that share a scale and a tier.
    fn evaluate_group(&self, settings: &[Setting]) -> Vec<f64> {
        let (Setting { scale, tier, .. }, length) = (settings[0], self.data.evaluation_length());
        let mut out = vec![0.0; settings.len() * length];
        if let Some(reach) = neighbours::cheaper_reach(self.data.x().along(0), scale, tier) {
            self.in_lanes(settings, &mut out, |settings| {
                let (variance, extra) = (lanes(settings, |s| s.variance), lanes(settings, |s| s.noise * s.noise));
                with_lanes!(zero => neighbours::evaluate(&self.data, (scale, tier, reach), zero.load(&variance), zero.load(&extra)))
            });
            return out;
        }
        let shapes = solver::group_by(settings.len(), |k| settings[k].split.key());
        let evaluate = |(_, rows): &(u64, Vec<usize>)| {
            self.evaluate_bumps(&rows.iter().map(|&k| settings[k]).collect::<Vec<_>>())
        };
        let results: Vec<Vec<f64>> =
            shapes.par_iter().with_min_len(self.batches_per_task()).map(evaluate).collect();
        let groups = shapes.iter().map(|(_, rows)| &rows[..]).zip(results);
        solver::ungroup((settings.len(), length), groups).into_raw_vec_and_offset().0
    }

    /// The same for settings that also share the noise's shape, and so every sum over the data.
    fn evaluate_bumps(&self, settings: &[Setting]) -> Vec<f64> {
        let (data, shape, length) = (&*self.data, settings[0].split.shape, self.data.evaluation_length());
        let mut sums = Sums::new(settings[0].layout(), data.columns.len());
        with_lanes!(zero => sums.add(zero, data, shape, 0..data.count()));
        let mut out = vec![0.0; settings.len() * length];
        self.in_lanes(settings, &mut out, |settings| {
            with_lanes!(zero => blocks(&sums.factorise(zero.load(&lanes(settings, Setting::ratio)), false)))
        });
        let (log_shape, plain) =
            (shape.map_or(0.0, |noise| data.log_noise_determinants(&[noise])[0]), data.weighted_gram(shape));
        let evaluations = out
            .par_chunks_mut(length)
            .zip(settings)
            .with_min_len(LANES * self.batches_per_task() - LANES + 1);
        evaluations.for_each(|(evaluation, setting)| {
            let multiple = setting.split.multiple;
            evaluation[0] += log_shape + data.count() as f64 * multiple.ln();
            if plain[packed::length(data.columns.len()) - 1].max(plain[0]) > CANCELLING * multiple {
                return with_lanes!(zero => weights::gram_from_residuals(zero, data, &sums, setting, &mut evaluation[1..]));
            }
            for (entry, plain) in evaluation[1..].iter_mut().zip(&plain) {
                *entry = (plain - setting.ratio() * *entry) / multiple;
            }
        });
        out
    }

    fn batches_per_task(&self) -> usize {
        solver::jobs_per_task(LANES as f64 * self.cost())
    }

    fn in_lanes(
        &self,
        settings: &[Setting],
        out: &mut [f64],
        evaluate: impl Fn(&[Setting]) -> Vec<Block> + Sync,
    ) {
        let length = self.data.evaluation_length();
        let batches = out.par_chunks_mut(LANES * length).zip(settings.par_chunks(LANES));
        batches.with_min_len(self.batches_per_task()).for_each(|(out, settings)| {
            let blocks = evaluate(settings);
            out.iter_mut().enumerate().for_each(|(k, to)| *to = blocks[k % length].0[k / length]);
        });
    }

    /// Stretches of data and targets that no bump joins are solved apart, and only those that hold a target.
    /// The settings share their scale, tier and shape of noise, and so their sums over the data.
    fn condition_group(
        &self,
        settings: &[Setting],
        mut targets: &[(f64, usize)],
        normals: &mut [Normals],
        request: Request,
    ) -> Vec<Conditional> {
        let setting = &settings[0];
        let x = self.data.x().along(0);
        let mut results: Vec<_> = settings
            .iter()
            .map(|_| Conditional::zeros(self.data.columns.len(), targets.len(), request.spread.each()))
            .collect();
        let apart = setting.scale * setting.tier.spacing * setting.tier.overlap as f64 * 1.2;
        while let Some(&(first, _)) = targets.first() {
            let mut end = x.partition_point(|&x| x < first);
            let (mut start, mut left) = (end, first);
            while start > 0 && left - x[start - 1] < apart {
                (start, left) = (start - 1, x[start - 1]);
            }
            let (mut taken, mut right) = (1, first);
            loop {
                let datum = x.get(end).copied().unwrap_or(f64::INFINITY);
                let next = targets.get(taken).map_or(datum, |target| target.0.min(datum));
                if next - right >= apart {
                    break;
                }
                *(if next == datum { &mut end } else { &mut taken }) += 1;
                right = next;
            }
            let (stretch, rest) = targets.split_at(taken);
            let (sums, places) =
                with_lanes!(zero => weights::lay_out(zero, (&self.data, start..end), setting, stretch));
            for (k, (setting, result)) in settings.iter().zip(&mut results).enumerate() {
                with_lanes!(zero => weights::condition(zero, (&sums, &places), setting, (stretch, request.part.steps.is_some()), normals.get_mut(k), result));
            }
            targets = rest;
        }
        results
    }
}

impl Solver for Basis {
    fn name(&self) -> &'static str {
        "basis"
    }

    fn cost(&self) -> f64 {
        300.0 + 6.0 * self.data.count() as f64
    }

    fn evaluate(&self, settings: ArrayView2<f64>) -> Array2<f64> {
        let settings: Vec<Setting> = settings.rows().into_iter().map(|row| self.setting(row)).collect();
        let groups =
            solver::group_by(settings.len(), |k| (settings[k].scale.to_bits(), settings[k].tier.blocks));
        let evaluate = |(_, rows): &(_, Vec<usize>)| {
            self.evaluate_group(&rows.iter().map(|&k| settings[k]).collect::<Vec<_>>())
        };
        let results: Vec<Vec<f64>> =
            groups.par_iter().with_min_len(self.batches_per_task()).map(evaluate).collect();
        solver::ungroup(
            (settings.len(), self.data.evaluation_length()),
            groups.iter().map(|(_, rows)| &rows[..]).zip(results),
        )
    }

    /// The kernel has one term, so any part of it is the whole.
    fn condition(&self, settings: ArrayView2<f64>, request: Request) -> Vec<Option<Conditional>> {
        let targets = solver::ascending(request.targets);
        let settings: Vec<Setting> = settings.rows().into_iter().map(|row| self.setting(row)).collect();
        let key = |k: usize| (settings[k].scale.to_bits(), settings[k].tier.blocks, settings[k].split.key());
        let condition = |(_, rows): (_, Vec<usize>)| {
            let mut normals = request.spread.normals(rows.iter().copied());
            let group: Vec<Setting> = rows.iter().map(|&row| settings[row]).collect();
            rows.into_iter().zip(self.condition_group(&group, &targets, &mut normals, request))
        };
        let mut results: Vec<_> =
            solver::group_by(settings.len(), key).into_par_iter().flat_map_iter(condition).collect();
        results.sort_by_key(|(row, _)| *row);
        results.into_iter().map(|(_, result)| Some(result)).collect()
    }
}
