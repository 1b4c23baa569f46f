//! A proposal for a posterior that is spread over more narrow peaks than can be climbed, as a period's is on few rows.
//!
//! The density is evaluated in every cell of the first coordinate. Flattened to several degrees, that profile
//! proposes the first coordinate, and each degree learns its own distribution of the others.

use std::sync::Arc;

use grid_inference::{Guide, LogDensity, Peak, Start, peaks_of_starts};
use ndarray::{Array1, Array2, ArrayView2};

use crate::histogram::{Histogram, cell_of};
use crate::mixture::{Component, Mixture};

/// With fewer cells, the search for peaks has seen them all.
const FEWEST_CELLS: usize = 256;
/// The share of the budget that the scan may spend.
const BUDGET_SHARE: f64 = 0.85;
/// The powers of the profile. At the best peak's noise it is far sharper than the marginal posterior.
const POWERS: [f64; 5] = [1.0, 0.4, 0.15, 0.05, 0.0];
/// Climbs from this many arbitrary cells show how high a peak is by chance.
const CHANCE_CLIMBS: usize = 3;
/// The log factor by which the best peak must outweigh a chance one in every cell, for those not to matter.
const DOMINANCE: f64 = 4.0;
/// So many of the highest modes are looked at closely, and the best are then climbed.
const REFINED_MODES: usize = 400;
/// Each is evaluated at so many places across its cell, since its peak may lie off the middle.
const REFINED_PLACES: usize = 5;
/// The most peaks that get a part of the proposal to themselves.
const MOST_PEAKS: usize = 16;
/// Where the second coordinate is held in each pass, as a share of its range.
const SHAPES: [f64; 2] = [0.35, 0.65];
/// Cells are evaluated this many at a time, so that a run can show progress and be stopped.
const BATCH: usize = 8192;
/// The density is smooth over this share of a cell, which is about as wide as a peak.
const SMOOTH_SHARE: f64 = 0.1;

pub(crate) struct Scan {
    edges: Arc<[f64]>,
    /// The highest log density of each cell and its neighbours, since a peak may lie between two centres.
    profile: Vec<f64>,
    /// The mode of the profile that each cell lies on.
    modes: Vec<usize>,
    /// The peaks that were known and those on the highest modes, highest mass first.
    peaks: Vec<Peak>,
}

fn middle_of(edges: &[f64], cell: usize) -> Start {
    Start { at: 0.5 * (edges[cell] + edges[cell + 1]), width: SMOOTH_SHARE * (edges[cell + 1] - edges[cell]) }
}

fn dominates(density: &dyn LogDensity, top: &Peak, edges: &[f64]) -> bool {
    let start: Array1<f64> = density.guides().iter().map(|guide| guide.start).collect();
    let chance_mass = |climb: usize| {
        let arbitrary = middle_of(edges, edges.len() * (climb + 1) / (CHANCE_CLIMBS + 1));
        peaks_of_starts(density, start.clone(), &[arbitrary]).first().map(Peak::log_mass)
    };
    let mut masses: Vec<f64> = (0..CHANCE_CLIMBS).filter_map(chance_mass).collect();
    masses.sort_by(f64::total_cmp);
    masses
        .get(masses.len() / 2)
        .is_none_or(|chance| top.log_mass() > chance + (edges.len() as f64).ln() + DOMINANCE)
}

/// The log density at each of `places` along the first coordinate, with the others at `base`.
fn heights(density: &dyn LogDensity, base: &Array1<f64>, places: &[f64]) -> Vec<f64> {
    let evaluate = |places: &[f64]| {
        let entry = |(k, axis): (usize, usize)| if axis == 0 { places[k] } else { base[axis] };
        density.evaluate(Array2::from_shape_fn((places.len(), base.len()), entry).view())
    };
    places.chunks(BATCH).flat_map(evaluate).map(|score| score.log_density).collect()
}

/// The tops of the highest modes. A sharp one may lie between two cells' middles, so many are looked at closely.
fn highest_modes(density: &dyn LogDensity, base: &Array1<f64>, edges: &[f64], coarse: &[f64]) -> Vec<Start> {
    let is_top = |&cell: &usize| coarse[cell] > coarse[cell - 1] && coarse[cell] >= coarse[cell + 1];
    let mut tops: Vec<usize> = (1..coarse.len() - 1).filter(is_top).collect();
    tops.sort_by(|&a, &b| coarse[b].total_cmp(&coarse[a]));
    tops.truncate(REFINED_MODES);
    let across = |&cell: &usize| {
        (0..REFINED_PLACES).map(move |k| {
            edges[cell] + (edges[cell + 1] - edges[cell]) * (k as f64 + 0.5) / REFINED_PLACES as f64
        })
    };
    let places: Vec<f64> = tops.iter().flat_map(across).collect();
    let fine = heights(density, base, &places);
    let best = |(mode, &cell): (usize, &usize)| {
        let top = (mode * REFINED_PLACES..(mode + 1) * REFINED_PLACES)
            .max_by(|&a, &b| fine[a].total_cmp(&fine[b]))?;
        Some(Start { at: places[top], ..middle_of(edges, cell) })
    };
    tops.iter().enumerate().filter_map(best).collect()
}

/// The top peak, moved across the prior of the second coordinate. That is the wave's shape, and a period that only a
/// sharp shape fits does not show under a round one.
fn bases(density: &dyn LogDensity, top: &Peak) -> Vec<Array1<f64>> {
    let Some(Guide { range: (low, high), .. }) = density.guides().get(1) else { return vec![top.at.clone()] };
    let base = |share: f64| {
        let mut base = top.at.clone();
        base[1] = low + share * (high - low);
        base
    };
    SHAPES.map(base).into()
}

impl Scan {
    /// `None` if the known peaks hold the mass, or the density has no cells that it can afford.
    pub fn of(density: &dyn LogDensity, known: &[Peak]) -> Option<Self> {
        let top = known.first()?;
        let edges = density.cells((BUDGET_SHARE * density.budget() as f64) as usize / SHAPES.len());
        let edges = edges.filter(|edges| edges.len() > FEWEST_CELLS && !dominates(density, top, edges))?;
        let mut best = vec![f64::NEG_INFINITY; edges.len() - 1];
        let mut peaks = known.to_vec();
        let middles: Vec<f64> = (0..edges.len() - 1).map(|cell| middle_of(&edges, cell).at).collect();
        for base in bases(density, top) {
            let heights = heights(density, &base, &middles);
            let tops = highest_modes(density, &base, &edges, &heights);
            // The search for peaks started from a periodogram, which knows less of the model than this does.
            let mut new = peaks_of_starts(density, base, &tops);
            new.retain(|new| peaks.iter().all(|old| old.squared_length((&new.at - &old.at).view()) > 1.0));
            peaks.append(&mut new);
            best.iter_mut().zip(heights).for_each(|(best, height)| *best = best.max(height));
        }
        peaks.sort_by(|a, b| b.log_mass().total_cmp(&a.log_mass()));
        peaks.truncate(MOST_PEAKS);
        let lowest = best.iter().copied().filter(|height| height.is_finite()).reduce(f64::min)?;
        let around = |cell: usize| &best[cell.saturating_sub(1)..best.len().min(cell + 2)];
        let profile = (0..best.len()).map(|cell| around(cell).iter().copied().fold(lowest, f64::max));
        let modes = (0..best.len()).scan(0, |mode, cell| {
            *mode +=
                usize::from(matches!(*around(cell), [before, own, after] if own < before && own <= after));
            Some(*mode)
        });
        Some(Self { peaks, profile: profile.collect(), modes: modes.collect(), edges: edges.into() })
    }

    pub fn peaks(&self) -> &[Peak] {
        &self.peaks
    }

    /// Half of its draws go to the known peaks at first, which may be narrower than a cell.
    pub fn proposal(&self, peaks: &[&Peak]) -> Mixture {
        let layer = |power: f64| {
            let first =
                Histogram::new(self.edges.clone(), self.profile.iter().map(|own| power * own).collect());
            Component::with_histogram(first, peaks[0], (POWERS.len() as f64).recip())
        };
        Mixture::on_peaks(peaks).joined(POWERS.map(layer))
    }

    /// The mode that each point lies on.
    pub fn owners(&self, points: ArrayView2<f64>) -> Vec<usize> {
        let end = |x: f64| if x < self.edges[0] { 0 } else { self.modes.len() - 1 };
        points
            .column(0)
            .iter()
            .map(|&x| self.modes[cell_of(&self.edges, x).unwrap_or_else(|| end(x))])
            .collect()
    }
}
