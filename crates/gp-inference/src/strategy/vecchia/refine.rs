//! Conditions on more and more until the posterior stops moving.
//!
//! Rival kernels take each step together, so that their errors cancel when they are compared.

use std::sync::Arc;

use gp_posterior::{Conditioning, Plan, Vecchia, dense_cost};

use super::deviation::{Contender, Deviation, Deviations, Trial};
use super::metric::shared_plan;
use crate::Progress;
use crate::conditioned::{Conditioned, Gaussian};
use crate::problem::Problem;
use crate::search::Prepared;
use crate::strategy::rivals::is_large_map;

/// Beyond this a set no longer fits in the cache, and knots buy more.
const MOST_NEIGHBOURS: usize = 128;
/// A variant has more terms and hyperparameters, so on a large map the last doubling would treble the whole run.
const MOST_FOR_LARGE_VARIANTS: usize = 64;
/// The numbers of knots that are tried in turn. Each costs several times the last.
const KNOTS: [usize; 5] = [128, 300, 600, 1100, 2000];
/// The most nanoseconds of a likelihood for each row, which keeps a whole fit linear in time.
const COST_A_ROW: f64 = 1300.0;
/// The nanoseconds that it may take besides, which small data can spend on knots.
const FIXED_COST: f64 = 2e8;
/// Where no step is affordable, an exact solver is compared with a plan of this cost.
const UNAFFORDABLE_STEP: f64 = 0.25 * FIXED_COST;
/// An exact likelihood is worth this many times the cost of an approximate one.
const EXACTNESS: f64 = 2.0;

/// The shift, in posterior standard deviations, at which a plan is good enough.
const SHIFT_TOLERANCE: f64 = 0.12;
/// With more rows the posterior is so narrow that its standard deviations are a needlessly fine unit.
const MANY_ROWS: f64 = 1e4;
/// So the tolerance grows as this power of the rows, while the posterior narrows as their root.
const TOLERANCE_POWER: f64 = 0.3;
/// The change of a log likelihood that leaves the kernels' odds much as they are.
const GAIN_TOLERANCE: f64 = 0.5;
/// That grows by this for each squared row, since with many rows kernels lie far apart.
const GAIN_TOLERANCE_GROWTH: f64 = 1e-7;

/// All further steps together may gain this many times what the next one does.
const REMAINING_STEPS: f64 = 3.0;
/// A model may also gain this share of its step's whole change, beyond what the leader does.
const OWN_SHARE: f64 = 0.1;
/// A model this far below the leader in log density has no weight, and is not refined.
const OUT_OF_REACH: f64 = 15.0;
/// Only one within this much has enough weight to call for a finer plan.
const WITHIN_REACH: f64 = 4.0;
/// Knots must gain this share of what more neighbours do. A rough field has no use for them.
const USEFUL_KNOTS: f64 = 0.1;
/// More knots are held to that too while neighbours still gain this much.
const LARGE_GAIN: f64 = 50.0;
/// A gain of one nat makes a step as worthwhile as this much urgency.
const WORTH_OF_GAIN: f64 = 0.2;
/// Knots are cheapest while the neighbours are few, so they go first unless they matter this many times less.
const KNOTS_FIRST: f64 = 2.0;

/// A trial for each contender.
type Step = Vec<Trial>;

/// Above 1, a finer plan is called for.
fn urgency(deviation: Deviation, rows: usize) -> f64 {
    let rows = rows as f64;
    let shift = deviation.shift / (SHIFT_TOLERANCE * (rows / MANY_ROWS).max(1.0).powf(TOLERANCE_POWER));
    shift.max(deviation.gain / (GAIN_TOLERANCE + GAIN_TOLERANCE_GROWTH * rows * rows))
}

/// Each is measured at its peak alone. `None` if one fails.
fn try_step(
    contenders: &[Contender],
    neighbours: usize,
    knots: usize,
    progress: &dyn Progress,
) -> Option<Step> {
    let mut plans: Vec<Arc<Plan>> = Vec::new();
    let trial = |contender: &Contender| {
        let own = &contender.model.marginal;
        let geometry = own.plan()?.geometry();
        let known = plans.iter().find(|plan| Arc::ptr_eq(plan.geometry(), geometry)).cloned();
        let plan = known.unwrap_or_else(|| shared_plan(geometry, neighbours, knots));
        plans.push(plan.clone());
        let process = Arc::new(own.process()?.with_solver(&Vecchia(plan.clone())).ok()?);
        let conditioning = plan.conditioning();
        let mut trial =
            Trial { gaussian: Gaussian { process, plan: Some(plan) }, conditioning, changes: Vec::new() };
        contender.measure(&mut trial, 1, progress);
        trial.gain().is_finite().then_some(trial)
    };
    contenders.iter().map(trial).collect()
}

/// Refines the plans of rival models that all have the same conditioning.
pub(super) fn refine(
    models: &mut [Prepared],
    problem: &Problem,
    may_turn_exact: bool,
    progress: &dyn Progress,
) -> Deviations {
    let rows = problem.data.dataset.count();
    let mut deviations = vec![None; models.len()];
    let mut contenders: Vec<Contender> = models
        .iter_mut()
        .zip(&mut deviations)
        .map(|(model, deviation)| Contender::new(model, deviation, progress))
        .filter(|contender| contender.height().is_finite())
        .collect();
    while !progress.is_cancelled() {
        contenders.sort_by(|a, b| b.height().total_cmp(&a.height()));
        let Some(own) =
            contenders.first().and_then(|leader| Some(leader.model.marginal.plan()?.conditioning()))
        else {
            break;
        };
        let steps = possible_steps(&mut contenders, own, rows, progress);
        let mut ranked = rank_steps(&mut contenders, steps, own, rows, progress);
        if ranked.is_empty() || problem.inference.neighbours.is_some() {
            break;
        }
        let is_plain = contenders[0].model.candidate().variant.is_plain();
        let widest =
            if is_plain || !is_large_map(&problem.data) { MOST_NEIGHBOURS } else { MOST_FOR_LARGE_VARIANTS };
        let most = COST_A_ROW * rows as f64 + FIXED_COST;
        ranked.retain(|step| step[0].conditioning.neighbours <= widest && step[0].gaussian.cost() < most);
        let cost = ranked.first().map_or(UNAFFORDABLE_STEP, |step| step[0].gaussian.cost());
        if may_turn_exact && dense_cost(rows) < EXACTNESS * cost {
            contenders
                .drain(..)
                .for_each(|contender| make_exact(contender.model, problem, f64::NEG_INFINITY, progress));
        }
        let Some(step) = ranked.into_iter().next() else { break };
        contenders = contenders
            .into_iter()
            .zip(step)
            .map(|(contender, trial)| contender.advance(trial, progress))
            .collect();
    }
    contenders.into_iter().for_each(|mut contender| contender.follow_peak(progress));
    Deviations(deviations)
}

/// Twice the neighbours, and more knots where they may help. It drops the contenders that are out of reach.
fn possible_steps(
    contenders: &mut Vec<Contender>,
    own: Conditioning,
    rows: usize,
    progress: &dyn Progress,
) -> Vec<Step> {
    let more_knots = KNOTS.into_iter().find(|&knots| knots > own.knots && 2 * knots <= rows);
    let mut steps: Vec<Step> = [(2 * own.neighbours, own.knots)]
        .into_iter()
        .chain(more_knots.map(|knots| (own.neighbours, knots)))
        .filter(|_| own.neighbours < rows)
        .filter_map(|(neighbours, knots)| try_step(contenders, neighbours, knots, progress))
        .collect();
    for k in (1..contenders.len()).rev() {
        // Rivals gain much alike from a finer plan.
        let reach = |step: &Step| {
            REMAINING_STEPS * (step[k].gain() - step[0].gain()).max(0.0) + OWN_SHARE * step[k].gain().abs()
        };
        if contenders[k].height() + steps.iter().map(reach).fold(0.0, f64::max) + OUT_OF_REACH
            < contenders[0].height()
        {
            contenders.remove(k);
            steps.iter_mut().for_each(|step| _ = step.remove(k));
        }
    }
    let gain = |step: &Step| step.iter().map(Trial::gain).fold(f64::MIN, f64::max);
    // The order that comes with knots can even do harm.
    if let [wider, knotted] = &steps[..]
        && (own.knots == 0 || gain(wider) > LARGE_GAIN)
        && gain(knotted) < (USEFUL_KNOTS * gain(wider)).max(0.0)
    {
        steps.pop();
    }
    steps
}

/// Notes each contender's deviation, and returns the steps that are called for, the most useful first.
fn rank_steps(
    contenders: &mut [Contender],
    steps: Vec<Step>,
    own: Conditioning,
    rows: usize,
    progress: &dyn Progress,
) -> Vec<Step> {
    let best = contenders[0].height();
    contenders.iter_mut().for_each(|contender| *contender.deviation = Some(Deviation::default()));
    let mut ranked = Vec::new();
    for mut step in steps {
        let lead = step[0].gain();
        let mut worst = Deviation::default();
        for (contender, trial) in contenders.iter_mut().zip(&mut step) {
            contender.measure(trial, contender.heights.len(), progress);
            let deviation = contender.deviation_under(trial);
            *contender.deviation = contender.deviation.map(|known| known.worse(deviation));
            if contender.height() + REMAINING_STEPS * (deviation.gain - lead).max(0.0) + WITHIN_REACH > best {
                worst = worst.worse(deviation);
            }
        }
        let preference = if step[0].conditioning.knots > own.knots { KNOTS_FIRST } else { 1.0 };
        let worth = urgency(worst, rows).max(WORTH_OF_GAIN * worst.gain) * preference
            / step[0].gaussian.cost().sqrt();
        ranked.extend((urgency(worst, rows) > 1.0).then_some((worth, step)));
    }
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    ranked.into_iter().map(|(_, step)| step).collect()
}

pub(super) fn make_exact(model: &mut Prepared, problem: &Problem, rival: f64, progress: &dyn Progress) {
    let approximate = model.marginal.process().filter(|_| model.marginal.plan().is_some());
    let exact = approximate
        .zip(problem.inference.solver.exact().ok())
        .and_then(|(own, solver)| own.with_solver(solver).ok());
    if let Some(process) = exact {
        model.adopt(Gaussian { process: Arc::new(process), plan: None }, rival, progress);
    }
}
