//! Conditions on more and more until the posterior stops moving.
//!
//! Rival kernels take each step together, so that their errors cancel when they are compared.

use std::sync::Arc;

use gp_posterior::{Conditioning, Geometry, Plan, Process, SolverChoice, dense_cost};
use grid_inference::Posterior;
use ndarray::Array1;

use super::density::Prepared;
use super::tilt::{Deviation, Runner, Trial};
use crate::{Config, Progress};

const MOST_NEIGHBOURS: usize = 128;
const KNOTS: [usize; 5] = [128, 300, 600, 1100, 2000];
/// The most nanoseconds for a likelihood: for each row, and besides.
const BUDGET: (f64, f64) = (1300.0, 2e8);
/// The shift, in posterior standard deviations, at which a plan for up to 10,000 rows is good enough.
const TOLERANCE: f64 = 0.12;
/// A larger shift gets a warning.
const NOTABLE: f64 = 0.5;

impl Deviation {
    /// Above 1, a finer plan is called for.
    fn urgency(self, rows: f64) -> f64 {
        // With more rows the posterior is so narrow that its standard deviations are a needlessly fine unit.
        (self.shift / (TOLERANCE * (rows / 1e4).max(1.0).powf(0.3)))
            .max(self.gain / (0.5 + 1e-7 * rows * rows))
    }
}

/// A plan in which nearby observations share their neighbours.
pub(super) fn shared(geometry: &Arc<Geometry>, neighbours: usize, knots: usize) -> Arc<Plan> {
    Arc::new(Plan::new(
        geometry.clone(),
        Conditioning { neighbours, group: geometry.group_for(neighbours), knots },
    ))
}

/// A trial for each runner, measured at its peak alone. `None` if one fails.
fn trials(
    runners: &[Runner],
    (neighbours, knots): (usize, usize),
    progress: &dyn Progress,
) -> Option<Vec<Trial>> {
    let mut plans: Vec<Arc<Plan>> = Vec::new();
    let trial = |runner: &Runner| {
        let geometry = runner.model.engine.plan()?.geometry();
        let known = plans.iter().find(|plan| Arc::ptr_eq(plan.geometry(), geometry)).cloned();
        plans.push(known.unwrap_or_else(|| shared(geometry, neighbours, knots)));
        let process = Process::with_plan(
            &runner.model.candidate().model,
            runner.model.engine.process()?.dataset(),
            plans.last().cloned(),
        )
        .ok()?;
        let mut trial =
            Trial { engine: process.into(), changes: Array1::from_elem(runner.heights.len(), f64::NAN) };
        runner.measure(&mut trial, 0..1, progress);
        trial.changes[0].is_finite().then_some(trial)
    };
    runners.iter().map(trial).collect()
}

/// Refines the plans of rival models that all have the same conditioning, and notes the error of each.
pub(super) fn refine(models: &mut [Prepared], config: &Config, progress: &dyn Progress) {
    ascend(models, config, progress);
    if config.inference.solver == SolverChoice::Dense {
        let best = models.iter().map(Prepared::height).fold(f64::NEG_INFINITY, f64::max);
        models.iter_mut().for_each(|model| make_exact(model, best, progress));
    }
}

fn ascend(models: &mut [Prepared], config: &Config, progress: &dyn Progress) {
    let mut runners: Vec<Runner> = models
        .iter_mut()
        .map(|model| Runner::new(model, progress))
        .filter(|runner| runner.height().is_finite())
        .collect();
    while !progress.is_cancelled() {
        runners.sort_by(|a, b| b.height().total_cmp(&a.height()));
        let Some(leader) = runners.first().and_then(|runner| runner.model.engine.process().cloned()) else {
            return;
        };
        let (Some(own), rows) = (leader.plan().map(|plan| plan.conditioning()), leader.dataset().count())
        else {
            return;
        };
        let more_knots = KNOTS.into_iter().find(|&knots| knots > own.knots && 2 * knots <= rows);
        let steps = [(2 * own.neighbours, own.knots)]
            .into_iter()
            .chain(more_knots.map(|knots| (own.neighbours, knots)));
        let mut steps: Vec<Vec<Trial>> = steps
            .filter(|_| own.neighbours < rows)
            .filter_map(|step| trials(&runners, step, progress))
            .collect();
        drop_losers(&mut runners, &mut steps);
        let gain = |step: &[Trial]| step.iter().map(|trial| trial.changes[0]).fold(f64::MIN, f64::max);
        // A rough field has no use for knots, and the order that comes with them can even do harm.
        if let [wider, knotted] = &steps[..]
            && gain(knotted)
                < if own.knots == 0 || gain(wider) > 50.0 { (0.1 * gain(wider)).max(0.0) } else { f64::MIN }
        {
            steps.pop();
        }
        let mut ranked = measure_steps(&mut runners, steps, (own, rows), progress);
        let is_settled = ranked.is_empty();
        ranked.retain(|step| {
            let neighbours = step[0].engine.plan().map_or(0, |plan| plan.conditioning().neighbours);
            neighbours <= MOST_NEIGHBOURS && step[0].engine.cost() < BUDGET.0 * rows as f64 + BUDGET.1
        });
        if is_settled || config.inference.neighbours.is_some() {
            break;
        }
        let cost = ranked.first().map_or(0.25 * BUDGET.1, |step| step[0].engine.cost());
        if config.inference.solver == SolverChoice::Auto && dense_cost(rows) < 2.0 * cost {
            return runners
                .into_iter()
                .for_each(|runner| make_exact(runner.model, f64::NEG_INFINITY, progress));
        }
        let Some(step) = ranked.into_iter().next() else { break };
        runners =
            runners.into_iter().zip(step).map(|(runner, trial)| runner.advance(trial, progress)).collect();
    }
    runners.into_iter().for_each(|runner| _ = runner.finish(progress));
}

/// Drops the runners that finer plans cannot bring near the first. Rivals gain much alike from them.
fn drop_losers(runners: &mut Vec<Runner>, steps: &mut [Vec<Trial>]) {
    for k in (1..runners.len()).rev() {
        let reach = |step: &Vec<Trial>| {
            3.0 * (step[k].changes[0] - step[0].changes[0]).max(0.0) + 0.1 * step[k].changes[0].abs()
        };
        if runners[k].height() + steps.iter().map(reach).fold(0.0, f64::max) + 15.0 < runners[0].height() {
            runners.remove(k);
            steps.iter_mut().for_each(|step| _ = step.remove(k));
        }
    }
}

/// Notes each runner's deviation, and returns the steps that are called for, the most useful first.
fn measure_steps(
    runners: &mut [Runner],
    steps: Vec<Vec<Trial>>,
    (own, rows): (Conditioning, usize),
    progress: &dyn Progress,
) -> Vec<Vec<Trial>> {
    let (best, rows) = (runners[0].height(), rows as f64);
    runners.iter_mut().for_each(|runner| runner.model.deviation = Some(Deviation::default()));
    let mut ranked = Vec::new();
    for mut step in steps {
        let (mut worst, lead) = (Deviation::default(), step[0].changes[0]);
        for (runner, trial) in runners.iter_mut().zip(&mut step) {
            runner.measure(trial, 1..runner.heights.len(), progress);
            let deviation = runner.deviation(trial);
            runner.model.deviation = runner.model.deviation.map(|known| known.worse(deviation));
            if runner.height() + 3.0 * (deviation.gain - lead).max(0.0) + 4.0 > best {
                worst = worst.worse(deviation);
            }
        }
        // Knots are cheapest while the neighbours are few, so they go first unless they matter clearly less.
        let adds_knots = step[0].engine.plan().is_some_and(|plan| plan.conditioning().knots > own.knots);
        let worth = worst.urgency(rows).max(0.2 * worst.gain) * if adds_knots { 2.0 } else { 1.0 }
            / step[0].engine.cost().sqrt();
        ranked.extend((worst.urgency(rows) > 1.0).then_some((worth, step)));
    }
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    ranked.into_iter().map(|(_, step)| step).collect()
}

fn make_exact(model: &mut Prepared, rival: f64, progress: &dyn Progress) {
    let exact = |own: &Arc<Process>| Process::new(&model.candidate().model, own.dataset()).ok();
    if let Some(process) = model.engine.process().filter(|own| own.plan().is_some()).and_then(exact) {
        model.adopt(process.into(), rival, progress);
    }
}

/// Adds what is known of a model's approximation to its posterior.
pub(super) fn describe(model: &Prepared, posterior: &mut Posterior) {
    let (Some(plan), Some(Deviation { shift, gain })) = (model.engine.plan(), model.deviation) else {
        return;
    };
    let Conditioning { neighbours, knots, .. } = plan.conditioning();
    posterior.diagnostics.extend([
        ("vecchia_neighbours", neighbours as f64),
        ("vecchia_knots", knots as f64),
        ("vecchia_shift", shift),
        ("vecchia_log_likelihood_error", gain.abs()),
    ]);
    posterior.warnings.extend((shift > NOTABLE).then(|| {
        format!(
            "The Vecchia approximation has not settled at `neighbours` = {neighbours}: a finer one would move a hyperparameter by \
             {shift:.1} of its standard deviations, so their intervals are too narrow."
        )
    }));
}
