//! Finds every peak that may hold mass.
//!
//! Peaks differ mainly in their multimodal coordinates. So those are scanned over the whole prior, with the
//! others optimised at each place, and a climb starts from each local maximum of that profile.

use ndarray::{Array1, Array2, ArrayView2};

use crate::ascend::ascend;
use crate::climb::{Effort, NEGLIGIBLE_DROP, StartingPoint, climb};
use crate::sequence::Sequence;
use crate::{Cost, Guide, LogDensity, Peak, Start};

/// A point of the profile, and the log density there.
type Probe = (Array1<f64>, f64);

/// Scanned places are a factor of two apart where the prior allows. No kernel's modes are narrower.
const SCAN_STEP: f64 = 0.7;
/// Even a narrow prior is scanned at this many places, so that the profile has a shape.
const FEWEST_LEVELS: usize = 7;
/// Bounds the cost of scanning a very wide prior.
const MOST_LEVELS: usize = 40;
/// How many of a guide's starts are climbed: those where the density is highest.
const STARTS_CLIMBED: usize = 12;
/// A second pass ranks them more sharply, and so needs fewer.
const STARTS_CLIMBED_AGAIN: usize = STARTS_CLIMBED / 3;
/// Beyond this many coordinates, climbs begin with gradients alone.
const MOST_FOR_NEWTON: usize = 5;
/// The most of their ends that Newton's method then finishes.
const MOST_ENDS: usize = 6;
/// One stage of a search may spend one in this many parts of what is left of the budget.
const SEARCH_PARTS: usize = 2;
/// Only the highest few modes are climbed on the full density, which costs far more than its pilot.
const MODES_AFTER_PILOT: usize = 3;
/// Rounding can give a density many false peaks, which a prohibitive one cannot afford to follow.
const MOST_PEAKS_IF_PROHIBITIVE: usize = 2;
/// Leaves a climb within about 0.8 standard deviations of its peak, which saves rounds.
const TOLERANCE_IF_PROHIBITIVE: f64 = 0.3;
/// Leaves a climb within about 0.2 standard deviations of its peak, which is near enough to integrate from.
const TOLERANCE: f64 = 0.02;
/// Such a density is climbed from near its peaks, so it needs few rounds.
const ROUNDS_IF_PROHIBITIVE: usize = 12;
/// Ends a climb that creeps along a ridge without converging.
const ROUNDS: usize = 60;
/// Probes lie this many standard deviations out, to rise above rounding.
const REACH: f64 = 0.5;
/// The profile only picks places to climb from, so its heights may be rough.
const PROFILE_TOLERANCE: f64 = 1.0;
/// Few, since the profile takes a climb at every place.
const PROFILE_ROUNDS: usize = 8;
/// Places off the diagonal of the priors' ranges, for modes where the scanned coordinates differ.
const PLACES_PER_AXIS: usize = 10;
/// The most maxima that are climbed is this, plus some for each scanned axis.
const BASE_CLIMBS: usize = 3;
/// More axes leave room for more modes.
const CLIMBS_PER_AXIS: usize = 2;
/// A maximum is no lower than its nearest probes: this many, counting itself, and one more for each axis.
const NEAREST: usize = 2;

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
        let mut peaks = climb_to_peaks(density, local_maxima(&profile, density.guides()), f64::NEG_INFINITY);
        for (axis, guide) in density.guides().iter().enumerate().filter(|(_, guide)| !guide.starts.is_empty())
        {
            let mut starts: Vec<StartingPoint> = peaks.iter().map(StartingPoint::from).collect();
            for base in starts.first().cloned().into_iter().chain([first_guess(density.guides()).into()]) {
                starts.extend(best_starts(density, &base, axis, &guide.starts));
            }
            peaks = climb_to_peaks(density, starts, f64::NEG_INFINITY);
            // At the best start the other coordinates are right for a narrow peak, which tests the rest more sharply.
            if let Some(best) = peaks.first() {
                let again = best_starts(density, &best.into(), axis, &guide.starts)
                    .into_iter()
                    .take(STARTS_CLIMBED_AGAIN);
                peaks = climb_to_peaks(
                    density,
                    peaks.iter().map(StartingPoint::from).chain(again).collect(),
                    f64::NEG_INFINITY,
                );
            }
        }
        Self { peaks, profile }
    }

    /// The peaks of `density` itself, highest mass first. `rival` is a log density that another model reached.
    pub fn finish(self, density: &dyn LogDensity, rival: f64) -> Vec<Peak> {
        let Some(pilot) = density.pilot().filter(|_| density.peaks().is_none()) else { return self.peaks };
        if pilot.pilot().is_some() {
            // A pilot large enough to need its own has seen every mode that counts.
            return peaks_after(density, &self.finish(pilot, f64::NEG_INFINITY), rival);
        }
        // More data can reveal a mode that the pilot lacks, so the profile is scored again.
        let places =
            self.peaks.iter().map(|peak| peak.at.clone()).chain(self.profile.into_iter().map(|(at, _)| at));
        let mut starts = local_maxima(&score(density, places.collect()), density.guides());
        starts.truncate(MODES_AFTER_PILOT);
        // A narrow peak keeps the widths that the pilot found for it.
        for start in &mut starts {
            *start =
                self.peaks.iter().find(|peak| peak.at == start.at).map_or(start.clone(), StartingPoint::from);
        }
        climb_to_peaks(density, starts, rival)
    }
}

/// The peaks of `density`, highest mass first.
pub fn find_peaks(density: &dyn LogDensity) -> Vec<Peak> {
    Survey::rough(density).finish(density, f64::NEG_INFINITY)
}

/// The peaks that `starts` lead to, highest mass first. Climbs that cannot reach `rival` are cut short.
pub fn peaks_near(density: &dyn LogDensity, starts: Vec<Array1<f64>>, rival: f64) -> Vec<Peak> {
    climb_to_peaks(density, starts.into_iter().map(StartingPoint::from).collect(), rival)
}

/// The peaks that the best of `starts` along the first axis lead to, with the other coordinates starting at `base`.
pub fn peaks_of_starts(density: &dyn LogDensity, base: Array1<f64>, starts: &[Start]) -> Vec<Peak> {
    climb_to_peaks(density, best_starts(density, &base.into(), 0, starts), f64::NEG_INFINITY)
}

/// The peaks that those of a similar density lead to, but for those that are far below its best.
pub fn peaks_after(density: &dyn LogDensity, peaks: &[Peak], rival: f64) -> Vec<Peak> {
    let best = peaks.first().map_or(0.0, |peak| peak.score.log_density);
    let close = peaks.iter().filter(|peak| peak.score.log_density > best - NEGLIGIBLE_DROP);
    let is_prohibitive = density.profile().cost == Cost::Prohibitive;
    let start = |peak: &Peak| StartingPoint {
        at: if is_prohibitive { peak.summit() } else { peak.at.clone() },
        ..peak.into()
    };
    let most = if is_prohibitive { MOST_PEAKS_IF_PROHIBITIVE } else { usize::MAX };
    climb_to_peaks(density, close.take(most).map(start).collect(), rival)
}

fn climb_to_peaks(density: &dyn LogDensity, mut starts: Vec<StartingPoint>, rival: f64) -> Vec<Peak> {
    // A prohibitive density is only climbed from near its peaks.
    if density.dimension() > MOST_FOR_NEWTON && density.profile().cost != Cost::Prohibitive {
        starts = ascend(density, starts, rival, density.budget() / SEARCH_PARTS);
        starts.truncate(MOST_ENDS);
    }
    by_newton(density, starts, rival)
}

/// The peak near a good start, from which Newton's method is the quickest in any number of coordinates.
pub fn peak_from(density: &dyn LogDensity, start: Array1<f64>) -> Option<Peak> {
    by_newton(density, vec![start.into()], f64::NEG_INFINITY).pop()
}

fn by_newton(density: &dyn LogDensity, starts: Vec<StartingPoint>, rival: f64) -> Vec<Peak> {
    let is_prohibitive = density.profile().cost == Cost::Prohibitive;
    let tolerance = if is_prohibitive { TOLERANCE_IF_PROHIBITIVE } else { TOLERANCE };
    let rounds = if is_prohibitive { ROUNDS_IF_PROHIBITIVE } else { ROUNDS };
    let effort =
        Effort { held: 0, tolerance, rounds, budget: density.budget() / SEARCH_PARTS, reach: REACH, rival };
    let evaluate = |points: ArrayView2<f64>| density.evaluate(points);
    let mut peaks: Vec<Peak> = climb(&evaluate, starts, effort).into_iter().flatten().collect();
    peaks.sort_by(|a, b| b.log_mass().total_cmp(&a.log_mass()));
    peaks
}

fn first_guess(guides: &[Guide]) -> Array1<f64> {
    guides.iter().map(|guide| guide.start).collect()
}

fn multimodal_count(guides: &[Guide]) -> usize {
    guides.iter().take_while(|guide| guide.is_multimodal).count()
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
    let multimodal = multimodal_count(guides);
    let scanned = if multimodal == 0 { guides.len() } else { multimodal };
    let place = |fraction: &dyn Fn(usize) -> f64| {
        let mut at = first_guess(guides);
        for (axis, Guide { range: (low, high), .. }) in guides.iter().enumerate().take(scanned) {
            at[axis] = low + fraction(axis) * (high - low);
        }
        at
    };
    let widest = guides[..scanned].iter().map(|guide| guide.range.1 - guide.range.0).fold(0.0, f64::max);
    let levels = ((widest / SCAN_STEP + 1.5) as usize).clamp(FEWEST_LEVELS, MOST_LEVELS);
    let mut places: Vec<_> =
        (0..levels).map(|level| place(&|_| level as f64 / (levels - 1) as f64)).collect();
    if scanned > 1 {
        let sequence = Sequence::new(scanned);
        places.extend((1..=PLACES_PER_AXIS * scanned).map(|index| place(&|axis| sequence.at(index, axis))));
    }
    if multimodal == 0 || guides.len() > MOST_FOR_NEWTON {
        places.push(first_guess(guides));
    }
    if scanned == guides.len() || guides.len() > MOST_FOR_NEWTON {
        return score(density, places);
    }
    let effort = Effort {
        held: multimodal,
        tolerance: PROFILE_TOLERANCE,
        rounds: PROFILE_ROUNDS,
        budget: density.budget() / SEARCH_PARTS,
        reach: REACH,
        rival: f64::NEG_INFINITY,
    };
    let tops = climb(
        &|points| density.evaluate(points),
        places.into_iter().map(StartingPoint::from).collect(),
        effort,
    );
    tops.into_iter().flatten().map(|top| (top.at, top.score.log_density)).collect()
}

/// The probes that are higher than their nearest neighbours, highest first.
fn local_maxima(probes: &[Probe], guides: &[Guide]) -> Vec<StartingPoint> {
    let axes = Some(multimodal_count(guides)).filter(|&multimodal| multimodal > 0).unwrap_or(guides.len());
    let is_maximum = |(at, height): &&Probe| {
        let distance =
            |other: &Array1<f64>| (0..axes).map(|axis| (other[axis] - at[axis]).powi(2)).sum::<f64>();
        let mut others: Vec<(f64, f64)> = probes.iter().map(|other| (distance(&other.0), other.1)).collect();
        others.sort_by(|a, b| a.0.total_cmp(&b.0));
        height.is_finite() && others.iter().take(NEAREST + axes).all(|other| other.1 <= *height)
    };
    let mut maxima: Vec<&Probe> = probes.iter().filter(is_maximum).collect();
    maxima.sort_by(|a, b| b.1.total_cmp(&a.1));
    maxima.into_iter().take(BASE_CLIMBS + CLIMBS_PER_AXIS * axes).map(|(at, _)| at.clone().into()).collect()
}

/// Those of `starts`, along one axis through `base`, at which the density is highest.
fn best_starts(
    density: &dyn LogDensity,
    base: &StartingPoint,
    axis: usize,
    starts: &[Start],
) -> Vec<StartingPoint> {
    let place = |start: &Start| {
        let mut point = base.clone();
        point.at[axis] = start.at;
        point.widths[axis] = start.width;
        point
    };
    let probes = score(density, starts.iter().map(|start| place(start).at).collect());
    let mut ranked: Vec<(&Start, Probe)> = starts.iter().zip(probes).collect();
    ranked.sort_by(|a, b| b.1.1.total_cmp(&a.1.1));
    ranked.into_iter().take(STARTS_CLIMBED).map(|(start, _)| place(start)).collect()
}
