//! The basis solver: the squared exponential in one input, in linear time at any scale.

mod band;
mod bumps;
mod neighbours;
mod weights;

use linalg_core::{Block, LANES, Vector, with_lanes};
use rayon::prelude::*;

use crate::dense::Dense;
use crate::failure::Failure;
use crate::limits::targets_that_fit;
use crate::normals::Normals;
use crate::observations::{Observations, extras_in_lanes};
use crate::packed;
use crate::schedule::{ascending, group_by, jobs_per_task, ungroup};
use crate::solver::{
    Batch, Conditional, Design, QuadraticForms, Request, Solver, SolverError, SolverFactory,
};
use bumps::{Sums, TIERS, Tier};
use weights::Setting;

/// Beyond this sum of squared signal-to-noise ratios, the misfit as a difference of sums loses its decimals.
const CANCELLING: f64 = 1e11;
/// With no more rows than this, a dense factorisation is cheaper than the bumps' band.
const FEW_ROWS: usize = 24;
/// The measured nanoseconds of a setting, before any row.
const SETTING_COST: f64 = 300.0;
/// The same for each row.
const ROW_COST: f64 = 6.0;
/// Points are solved apart once their gap is this many times the reach of the bumps' overlap.
const INDEPENDENT: f64 = 1.2;

/// The squared exponential in one input, or a field, in linear time.
#[derive(Clone, Copy, Debug)]
pub struct Basis;

impl SolverFactory for Basis {
    fn name(&self) -> &'static str {
        "basis"
    }

    fn about(&self) -> &'static str {
        "the squared exponential in one input, or a field, in linear time"
    }

    fn build(&self, design: Design) -> Result<Box<dyn Solver>, SolverError> {
        // A field's nodes are a basis already, which the dense solver takes.
        if design.field.is_some() {
            return Dense.build(design);
        }
        design.kernel.check_gaussian().map_err(|reason| self.unsuited(&reason))?;
        Ok(Box::new(BasisSolver { rows: design.points.count() }))
    }

    fn takes_fields(&self) -> bool {
        true
    }

    fn is_last_resort(&self, design: Design) -> bool {
        design.points.count() <= FEW_ROWS || design.field.is_some()
    }
}

struct BasisSolver {
    rows: usize,
}

/// The smallest squared error bar in each class of rows, which sets how fine the bumps must be.
struct LeastErrors(Vec<f64>);

impl LeastErrors {
    fn new(batch: Batch) -> Self {
        let mut least = vec![f64::INFINITY; batch.classes()];
        for row in 0..batch.data.count() {
            let class = batch.data.class(row);
            least[class] = least[class].min(batch.data.squared_error(row));
        }
        Self(least)
    }
}

fn settings(batch: Batch<'_>) -> Vec<Setting<'_>> {
    let data = batch.data;
    let errors = data.memo(|| LeastErrors::new(batch));
    let setting = |row: usize| {
        let (variance, scale) = batch.design.kernel.gaussian(batch.theta(row));
        let extras = batch.extras(row);
        let least =
            errors.0.iter().zip(extras).map(|(error, extra)| error + extra).fold(f64::INFINITY, f64::min);
        let signal = variance * data.count() as f64 / data.floored(least);
        Setting { variance, scale, extras, split: data.split(extras), tier: TIERS[Tier::index_for(signal)] }
    };
    (0..batch.count()).map(setting).collect()
}

fn lanes<'a>(settings: &[Setting<'a>], value: impl Fn(&Setting<'a>) -> f64) -> Block {
    Block::padded(settings.iter().map(value))
}

fn picked<'a>(settings: &[Setting<'a>], rows: &[usize]) -> Vec<Setting<'a>> {
    rows.iter().map(|&row| settings[row]).collect()
}

impl BasisSolver {
    /// The forms, one after another, of settings that share a scale and a tier.
    fn evaluate_group(&self, data: &Observations, settings: &[Setting]) -> Vec<f64> {
        let Setting { scale, tier, .. } = settings[0];
        let length = data.forms_length();
        if let Some(reach) = neighbours::cheaper_reach(data.x().along(0), scale, tier) {
            return self.in_lanes(settings, length, |settings| {
                let variance = lanes(settings, |setting| setting.variance);
                let extras = extras_in_lanes(settings.iter().map(|setting| setting.extras));
                with_lanes!(zero => neighbours::evaluate(data, (scale, tier, reach), zero.load(&variance), &extras))
            });
        }
        let shapes = group_by(settings.len(), |k| settings[k].split.shape.key());
        let evaluate = |(_, rows): &(_, Vec<usize>)| self.evaluate_bumps(data, &picked(settings, rows));
        let results: Vec<Vec<f64>> =
            shapes.par_iter().with_min_len(self.batches_per_task()).map(evaluate).collect();
        ungroup(settings.len(), length, shapes.iter().map(|(_, rows)| &rows[..]).zip(results))
    }

    /// The same for settings that also share the noise's shape, and so every sum over the data.
    fn evaluate_bumps(&self, data: &Observations, settings: &[Setting]) -> Vec<f64> {
        let shape = settings[0].split.shape;
        let length = data.forms_length();
        let mut sums = Sums::new(settings[0].numbering(), data.columns.len());
        with_lanes!(zero => sums.add(zero, data, shape, 0..data.count()));
        let mut out = self.in_lanes(settings, length, |settings| {
            with_lanes!(zero => sums.factorise(zero.load(&lanes(settings, Setting::ratio)), false).forms())
        });
        let log_shape = data.log_shape(shape);
        let plain = data.weighted_gram(shape);
        let each = out
            .par_chunks_mut(length)
            .zip(settings)
            .with_min_len(LANES * self.batches_per_task() - LANES + 1);
        each.for_each(|(forms, setting)| {
            let multiple = setting.split.multiple;
            forms[0] += log_shape + data.count() as f64 * multiple.ln();
            if plain[packed::length(data.columns.len()) - 1].max(plain[0]) > CANCELLING * multiple {
                return with_lanes!(zero => weights::gram_from_residuals(zero, data, &sums, setting, &mut forms[1..]));
            }
            for (entry, plain) in forms[1..].iter_mut().zip(&plain) {
                *entry = (plain - setting.ratio() * *entry) / multiple;
            }
        });
        out
    }

    fn batches_per_task(&self) -> usize {
        jobs_per_task(LANES as f64 * self.cost())
    }

    fn in_lanes(
        &self,
        settings: &[Setting],
        length: usize,
        evaluate: impl Fn(&[Setting]) -> Vec<Block> + Sync,
    ) -> Vec<f64> {
        let mut out = vec![0.0; settings.len() * length];
        let batches = out.par_chunks_mut(LANES * length).zip(settings.par_chunks(LANES));
        batches.with_min_len(self.batches_per_task()).for_each(|(out, settings)| {
            let blocks = evaluate(settings);
            out.iter_mut().enumerate().for_each(|(k, to)| *to = blocks[k % length].0[k / length]);
        });
        out
    }

    /// Stretches of data and targets that no bump joins are solved apart, and only those that hold a target.
    /// The settings share their scale, tier and shape of noise, and so their sums over the data.
    /// Those that meet a bad pivot get `None`.
    fn condition_group(
        data: &Observations,
        settings: &[Setting],
        mut targets: &[(f64, usize)],
        normals: &mut [Normals],
        request: Request,
    ) -> Vec<Option<Conditional>> {
        let setting = &settings[0];
        let x = data.x().along(0);
        let mut results: Vec<_> = settings
            .iter()
            .map(|_| Some(Conditional::zeros(data.columns.len(), targets.len(), request.spread.each())))
            .collect();
        let apart = setting.scale * setting.tier.spacing * setting.tier.overlap as f64 * INDEPENDENT;
        while let Some(&(first, _)) = targets.first() {
            let mut end = x.partition_point(|&x| x < first);
            let mut start = end;
            let mut left = first;
            while start > 0 && left - x[start - 1] < apart {
                (start, left) = (start - 1, x[start - 1]);
            }
            let mut taken = 1;
            let mut right = first;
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
                with_lanes!(zero => weights::lay_out(zero, (data, start..end), setting, stretch));
            for (k, (setting, result)) in settings.iter().zip(&mut results).enumerate() {
                let Some(conditional) = result else { continue };
                let wanted = (stretch, request.part.steps.is_some());
                let normals = normals.get_mut(k);
                if !with_lanes!(zero => weights::condition(zero, (&sums, &places), setting, wanted, normals, conditional))
                {
                    *result = None;
                }
            }
            targets = rest;
        }
        results
    }
}

impl Solver for BasisSolver {
    fn name(&self) -> &'static str {
        Basis.name()
    }

    fn cost(&self) -> f64 {
        SETTING_COST + ROW_COST * self.rows as f64
    }

    fn draw_limit(&self) -> usize {
        targets_that_fit(self.bytes_per_target())
    }

    fn evaluate(&self, batch: Batch) -> QuadraticForms {
        let settings = settings(batch);
        let groups = group_by(settings.len(), |k| (settings[k].scale.to_bits(), settings[k].tier.blocks));
        let evaluate =
            |(_, rows): &(_, Vec<usize>)| self.evaluate_group(batch.data, &picked(&settings, rows));
        let results: Vec<Vec<f64>> =
            groups.par_iter().with_min_len(self.batches_per_task()).map(evaluate).collect();
        let groups = groups.iter().map(|(_, rows)| &rows[..]).zip(results);
        QuadraticForms::from_lanes(batch, ungroup(settings.len(), batch.data.forms_length(), groups))
    }

    /// The kernel has one term, so any part of it is the whole.
    fn condition(&self, batch: Batch, request: Request) -> Vec<Result<Conditional, Failure>> {
        let targets = ascending(request.targets);
        let settings = settings(batch);
        let key =
            |k: usize| (settings[k].scale.to_bits(), settings[k].tier.blocks, settings[k].split.shape.key());
        let condition = |(_, rows): (_, Vec<usize>)| {
            let mut normals = request.spread.normals(rows.iter().copied());
            let group = picked(&settings, &rows);
            rows.into_iter().zip(Self::condition_group(batch.data, &group, &targets, &mut normals, request))
        };
        let mut results: Vec<_> =
            group_by(settings.len(), key).into_par_iter().flat_map_iter(condition).collect();
        results.sort_by_key(|(row, _)| *row);
        results.into_iter().map(|(row, result)| result.ok_or_else(|| batch.bad_pivot(row))).collect()
    }
}
