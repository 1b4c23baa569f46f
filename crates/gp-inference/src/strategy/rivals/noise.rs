//! Proposes noise that changes along x, by fitting each profile to the squared residuals.

use gp_posterior::NoiseProfile;
use kernels::Points;
use linalg_core::lower_root;
use ndarray::{Array1, Array2, Axis};

use super::lead::{Lead, Proposal};
use crate::Result;
use crate::candidates::PROFILES;
use crate::data::rounding_error;

/// The fewest and the most places of a profile. Each has a whole number of them for every number of pieces.
const PLACES: [usize; 2] = [25, 97];
/// From this many rows on, the finer steps between the most places show.
const MANY_ROWS: usize = 2000;
/// A piece needs this many rows.
const ROWS_A_PIECE: usize = 6;
/// Fisher's scoring takes about five from a flat start.
const MOST_STEPS: usize = 12;
/// It stops once a step promises less log density than this.
const TOLERANCE: f64 = 0.02;
/// Its steps in the log of the noise are no longer than this, since the density is far from quadratic.
const LONGEST_STEP: f64 = 1.0;
/// The noise to start from is at least this share of the residuals, in case the lead passes through every row.
const LEAST_NOISE: f64 = 0.3;

/// The rows at each place of a profile, and the sum of their squared residuals.
struct Squares {
    counts: Array1<f64>,
    sums: Array1<f64>,
}

/// The solution of L x = b.
fn solve_lower(root: &Array2<f64>, mut b: Array1<f64>) -> Array1<f64> {
    for i in 0..b.len() {
        b[i] = (b[i] - (0..i).map(|j| root[(i, j)] * b[j]).sum::<f64>()) / root[(i, i)];
    }
    b
}

impl Squares {
    /// The log evidence of a profile whose rises have this prior spread, and its log noise followed by those rises.
    fn fit(&self, profile: &NoiseProfile, spread: f64) -> Option<(f64, Array1<f64>)> {
        let ranks: Vec<f64> = profile.ranks().collect();
        let size = 1 + profile.steps;
        let design = Array2::from_shape_fn((ranks.len(), size), |(place, k)| {
            k.checked_sub(1).map_or(1.0, |step| profile.basis(step, ranks[place]))
        });
        let precisions = Array1::from_shape_fn(size, |k| if k == 0 { 0.0 } else { spread.powi(-2) });
        let weighted = &design * &self.counts.view().insert_axis(Axis(1));
        let root = lower_root((2.0 * design.t().dot(&weighted) + Array2::from_diag(&precisions)).view())?;
        let inverse = Array2::from_shape_fn((size, size), |(i, j)| f64::from(i == j));
        let inverse: Vec<Array1<f64>> =
            inverse.rows().into_iter().map(|unit| solve_lower(&root, unit.to_owned())).collect();
        let mut at = Array1::zeros(size);
        at[0] = 0.5 * (self.sums.sum() / self.counts.sum()).ln();
        let misfits = |logs: &Array1<f64>| &self.sums * &logs.mapv(|log| (-2.0 * log).exp());
        for _ in 0..MOST_STEPS {
            let slope = design.t().dot(&(misfits(&design.dot(&at)) - &self.counts)) - &precisions * &at;
            let whitened = solve_lower(&root, slope);
            let step: Array1<f64> = inverse.iter().map(|row| row.dot(&whitened)).collect();
            let longest = design.dot(&step).fold(0.0, |longest: f64, change| longest.max(change.abs()));
            at.scaled_add((LONGEST_STEP / longest).min(1.0), &step);
            if 0.5 * whitened.dot(&whitened) < TOLERANCE {
                break;
            }
        }
        let logs = design.dot(&at);
        let height = -self.counts.dot(&logs) - 0.5 * (misfits(&logs).sum() + precisions.dot(&(&at * &at)));
        let volume = -root.diag().mapv(f64::ln).sum() - profile.steps as f64 * spread.ln();
        Some((height + volume, at)).filter(|(evidence, _)| evidence.is_finite())
    }
}

/// The gain in log evidence that a profile of so many pieces may owe to chance where rows pile up at one value. The
/// few others then make the squares vary far more than normal ones would.
fn gain_by_chance(lead: &Lead, steps: usize) -> f64 {
    /// Half a chi-square seldom exceeds its degrees of freedom by this.
    const MARGIN: f64 = 3.0;
    let [count, squares, fourths] =
        [0, 2, 4].map(|power| lead.scores().map(|score| score.powi(power)).sum::<f64>());
    0.5 * (count * fourths / squares.powi(2) - 1.0) * (steps as f64 + MARGIN)
}

pub(super) fn propose(lead: &Lead, is_required: bool) -> Result<Vec<Proposal>> {
    let each = (0..lead.workshop.problem.data.inputs.len()).map(|input| along(lead, input, is_required));
    Ok(each.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
}

fn along(lead: &Lead, input: usize, is_required: bool) -> Result<Vec<Proposal>> {
    let data = lead.data();
    let variants = &lead.workshop.variants;
    let known = lead.variant().departures.profile.as_ref();
    let distinct = &variants.texture.distinct[input];
    let count = PLACES[usize::from(data.count() >= MANY_ROWS)].min(distinct.len());
    if count < 2 || known.is_some_and(|known| known.input != input) {
        return Ok(Vec::new());
    }
    let flat = NoiseProfile {
        input,
        places: (0..count).map(|k| distinct[k * (distinct.len() - 1) / (count - 1)]).collect(),
        steps: 0,
        rounding: rounding_error(variants.texture.resolution).powi(2),
    };
    let setting = lead.setting.to_vec();
    let places = Points::from_fn(count, input + 1, |place, _| flat.places[place]);
    let error_bar = lead.workshop.problem.data.usual_size;
    let noises: Vec<f64> = (0..count)
        .map(|place| lead.candidate.model.noise_at(&setting, 0, &places, place).hypot(error_bar))
        .collect();
    let mut squares = Squares { counts: Array1::zeros(count), sums: Array1::zeros(count) };
    for (&x, score) in data.x.along(input).iter().zip(lead.scores()) {
        let place = flat.nearest(x);
        squares.counts[place] += 1.0;
        squares.sums[place] += (score * noises[place]).powi(2) + flat.rounding;
    }
    let own = known.map_or(0, |profile| profile.steps);
    let fit = |(steps, spread): (usize, f64)| squares.fit(&NoiseProfile { steps, ..flat.clone() }, spread);
    let Some((to_beat, _)) = fit(PROFILES.into_iter().find(|profile| profile.0 == own).unwrap_or((0, 1.0)))
    else {
        return Ok(Vec::new());
    };
    let is_possible =
        |&(steps, _): &(usize, f64)| steps != own && steps < count && steps * ROWS_A_PIECE <= data.count();
    let mut proposals = Vec::new();
    for profile @ (steps, _) in PROFILES.into_iter().filter(is_possible) {
        let Some((evidence, values)) = fit(profile) else { continue };
        if variants.texture.is_piled_up() && !is_required && evidence - to_beat < gain_by_chance(lead, steps)
        {
            continue;
        }
        let mut variant = lead.variant().clone();
        variant.departures.profile = Some(NoiseProfile { steps, ..flat.clone() });
        let promise = evidence - to_beat + variants.log_odds(&variant) - lead.candidate.log_odds;
        let mut proposal = lead.vary(lead.base, variant)?;
        let model = &proposal.candidate.model;
        proposal.setting[model.layout.noise.start] =
            values[0].exp().max(LEAST_NOISE * variants.texture.noise);
        model.slots().steps.zip(values.iter().skip(1)).for_each(|(k, rise)| proposal.setting[k] = *rise);
        proposals.push(Proposal { promise, ..proposal });
    }
    Ok(proposals)
}
