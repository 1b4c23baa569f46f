//! Finds every peak that may hold mass.
//!
//! Peaks differ mainly in their rugged coordinates. So those are scanned over the whole prior, with the
//! others optimised at each place, and a climb starts from each hill of that profile.

use ndarray::{Array1, Array2, ArrayView2};

use crate::ascend::ascend;
use crate::climb::{Effort, HOPELESS, Peak, Start, climb};
use crate::sequence::Sequence;
use crate::{Guide, LogDensity, Tooth};

/// A point of the profile, and the log density there.
type Probe = (Array1<f64>, f64);

/// Scanned places are a factor of two apart where the prior allows. No kernel's hills are narrower.
const SCAN_STEP: f64 = 0.7;
const SCAN_LEVELS: (usize, usize) = (7, 40);
/// How many teeth of a comb are climbed.
const TEETH: usize = 12;
/// Beyond this many coordinates, climbs begin with gradients alone.
const MOST_FOR_NEWTON: usize = 5;
/// The most of their ends that Newton's method then finishes.
const MOST_ENDS: usize = 6;
/// One stage of a search may spend one in this many parts of what is left of the budget.
pub(crate) const SEARCH_PARTS: usize = 2;

/// The peaks of one density, and the profile that led to them.
pub(crate) struct Survey {
    pub peaks: Vec<Peak>,
    profile: Vec<Probe>,
}

impl Survey {
    /// Surveys the last of the chain of pilots, or the density itself if it has none.
    pub fn rough(density: &dyn LogDensity) -> Self {
        if let Some(peaks) = density.peaks() {
            return Self { peaks: peaks.to_vec(), profile: Vec::new() };
        }
        let density = density.cheapest();
        let profile = profile(density);
        let mut peaks = summits(density, hills(&profile, density.guides()), f64::NEG_INFINITY);
        for (axis, guide) in density.guides().iter().enumerate().filter(|(_, guide)| !guide.comb.is_empty()) {
            let mut starts: Vec<Start> = peaks.iter().map(Start::from).collect();
            for base in starts.first().cloned().into_iter().chain([first_guess(density.guides()).into()]) {
                starts.extend(teeth(density, &base, axis, &guide.comb));
            }
            peaks = summits(density, starts, f64::NEG_INFINITY);
            // At the best tooth the other coordinates are right for a narrow peak, which tests the rest more sharply.
            if let Some(best) = peaks.first() {
                let again = teeth(density, &best.into(), axis, &guide.comb).into_iter().take(TEETH / 3);
                peaks =
                    summits(density, peaks.iter().map(Start::from).chain(again).collect(), f64::NEG_INFINITY);
            }
        }
        Self { peaks, profile }
    }

    /// The peaks of `density` itself, highest mass first. `rival` is a log density that another model reached.
    pub fn finish(self, density: &dyn LogDensity, rival: f64) -> Vec<Peak> {
        let Some(pilot) = density.pilot().filter(|_| density.peaks().is_none()) else { return self.peaks };
        if pilot.pilot().is_some() {
            // A pilot large enough to need its own has seen every hill that counts.
            return peaks_after(density, &self.finish(pilot, f64::NEG_INFINITY), rival);
        }
        // More data can reveal a hill that the pilot lacks, so the profile is scored again.
        let places =
            self.peaks.iter().map(|peak| peak.at.clone()).chain(self.profile.into_iter().map(|(at, _)| at));
        let mut starts = hills(&score(density, places.collect()), density.guides());
        starts.truncate(3);
        // A narrow peak keeps the widths that the pilot found for it.
        for start in &mut starts {
            *start = self.peaks.iter().find(|peak| peak.at == start.at).map_or(start.clone(), Start::from);
        }
        summits(density, starts, rival)
    }
}

/// The peaks of `density`, highest mass first.
pub fn find_peaks(density: &dyn LogDensity) -> Vec<Peak> {
    Survey::rough(density).finish(density, f64::NEG_INFINITY)
}

/// The peaks that `starts` lead to, highest mass first. Climbs that cannot reach `rival` are cut short.
pub fn peaks_near(density: &dyn LogDensity, starts: Vec<Array1<f64>>, rival: f64) -> Vec<Peak> {
    summits(density, starts.into_iter().map(Start::from).collect(), rival)
}

/// The peaks that the best teeth along the first axis lead to, with the other coordinates starting at `base`.
pub fn peaks_of_comb(density: &dyn LogDensity, base: Array1<f64>, comb: &[Tooth]) -> Vec<Peak> {
    summits(density, teeth(density, &base.into(), 0, comb), f64::NEG_INFINITY)
}

/// The peaks that those of a similar density lead to, but for those that are far below its best.
pub fn peaks_after(density: &dyn LogDensity, peaks: &[Peak], rival: f64) -> Vec<Peak> {
    let best = peaks.first().map_or(0.0, |peak| peak.score.log_density);
    let close = peaks.iter().filter(|peak| peak.score.log_density > best - HOPELESS);
    let start = |peak: &Peak| Start {
        at: if density.is_dear() { peak.summit() } else { peak.at.clone() },
        ..peak.into()
    };
    // Rounding can give a density many false peaks, which a dear one cannot afford to follow.
    summits(density, close.take(if density.is_dear() { 2 } else { usize::MAX }).map(start).collect(), rival)
}

fn summits(density: &dyn LogDensity, mut starts: Vec<Start>, rival: f64) -> Vec<Peak> {
    // A dear density is only climbed from near its peaks.
    if density.dimension() > MOST_FOR_NEWTON && !density.is_dear() {
        starts = ascend(density, starts, rival);
        starts.truncate(MOST_ENDS);
    }
    let (tolerance, rounds) = if density.is_dear() { (0.3, 12) } else { (0.02, 60) };
    let effort =
        Effort { held: 0, tolerance, rounds, budget: density.budget() / SEARCH_PARTS, reach: 0.5, rival };
    let evaluate = |points: ArrayView2<f64>| density.evaluate(points);
    let mut peaks: Vec<Peak> = climb(&evaluate, starts, effort).into_iter().flatten().collect();
    peaks.sort_by(|a, b| b.log_mass().total_cmp(&a.log_mass()));
    peaks
}

fn first_guess(guides: &[Guide]) -> Array1<f64> {
    guides.iter().map(|guide| guide.start).collect()
}

fn rugged_count(guides: &[Guide]) -> usize {
    guides.iter().take_while(|guide| guide.rugged).count()
}

fn score(density: &dyn LogDensity, places: Vec<Array1<f64>>) -> Vec<Probe> {
    let points = Array2::from_shape_fn((places.len(), density.dimension()), |(i, j)| places[i][j]);
    places
        .into_iter()
        .zip(density.evaluate(points.view()))
        .map(|(at, score)| (at, score.log_density))
        .collect()
}

fn profile(density: &dyn LogDensity) -> Vec<Probe> {
    let guides = density.guides();
    let rugged = rugged_count(guides);
    let scanned = if rugged == 0 { guides.len() } else { rugged };
    let place = |fraction: &dyn Fn(usize) -> f64| {
        let mut at = first_guess(guides);
        for (axis, Guide { range: (low, high), .. }) in guides.iter().enumerate().take(scanned) {
            at[axis] = low + fraction(axis) * (high - low);
        }
        at
    };
    let widest = guides[..scanned].iter().map(|guide| guide.range.1 - guide.range.0).fold(0.0, f64::max);
    let levels = ((widest / SCAN_STEP + 1.5) as usize).clamp(SCAN_LEVELS.0, SCAN_LEVELS.1);
    let mut places: Vec<_> =
        (0..levels).map(|level| place(&|_| level as f64 / (levels - 1) as f64)).collect();
    if scanned > 1 {
        let sequence = Sequence::new(scanned);
        places.extend((1..=10 * scanned).map(|index| place(&|axis| sequence.at(index, axis))));
    }
    if rugged == 0 || guides.len() > MOST_FOR_NEWTON {
        places.push(first_guess(guides));
    }
    if scanned == guides.len() || guides.len() > MOST_FOR_NEWTON {
        return score(density, places);
    }
    let effort = Effort {
        held: rugged,
        tolerance: 1.0,
        rounds: 8,
        budget: density.budget() / SEARCH_PARTS,
        reach: 0.5,
        rival: f64::NEG_INFINITY,
    };
    let tops =
        climb(&|points| density.evaluate(points), places.into_iter().map(Start::from).collect(), effort);
    tops.into_iter().flatten().map(|top| (top.at, top.score.log_density)).collect()
}

/// The probes that are higher than their nearest neighbours, highest first.
fn hills(probes: &[Probe], guides: &[Guide]) -> Vec<Start> {
    let axes = Some(rugged_count(guides)).filter(|&rugged| rugged > 0).unwrap_or(guides.len());
    let is_hill = |(at, height): &&Probe| {
        let distance =
            |other: &Array1<f64>| (0..axes).map(|axis| (other[axis] - at[axis]).powi(2)).sum::<f64>();
        let mut others: Vec<(f64, f64)> = probes.iter().map(|other| (distance(&other.0), other.1)).collect();
        others.sort_by(|a, b| a.0.total_cmp(&b.0));
        height.is_finite() && others.iter().take(2 + axes).all(|other| other.1 <= *height)
    };
    let mut hills: Vec<&Probe> = probes.iter().filter(is_hill).collect();
    hills.sort_by(|a, b| b.1.total_cmp(&a.1));
    hills.into_iter().take(3 + 2 * axes).map(|(at, _)| at.clone().into()).collect()
}

/// The teeth along one axis through `base`, at which the density is highest.
fn teeth(density: &dyn LogDensity, base: &Start, axis: usize, comb: &[Tooth]) -> Vec<Start> {
    let start = |tooth: &Tooth| {
        let mut start = base.clone();
        (start.at[axis], start.widths[axis]) = (tooth.at, tooth.width);
        start
    };
    let probes = score(density, comb.iter().map(|tooth| start(tooth).at).collect());
    let mut ranked: Vec<(&Tooth, Probe)> = comb.iter().zip(probes).collect();
    ranked.sort_by(|a, b| b.1.1.total_cmp(&a.1.1));
    ranked.into_iter().take(TEETH).map(|(tooth, _)| start(tooth)).collect()
}
