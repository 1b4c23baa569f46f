//! A proposal for a posterior that is spread over more narrow peaks than can be climbed, as a period's is on few rows.
//!
//! The density is evaluated once in every cell of the first coordinate. Flattened to several degrees, that profile
//! proposes the first coordinate, and each degree learns its own distribution of the others.

use std::sync::Arc;

use grid_inference::{LogDensity, Peak, Tooth, peaks_of_comb};
use ndarray::{Array1, Array2, ArrayView2};

use crate::histogram::{Histogram, cell_of};
use crate::mixture::{Component, Mixture};

/// With fewer cells, the search for peaks has seen them all.
const FEWEST_CELLS: usize = 256;
/// The scan may spend one in this many parts of the budget.
const BUDGET_PARTS: usize = 2;
/// The powers of the profile. At the best peak's noise it is far sharper than the marginal posterior.
const POWERS: [f64; 5] = [1.0, 0.4, 0.15, 0.05, 0.0];
/// Climbs from this many arbitrary cells show how high a peak is by chance.
const CHANCE_CLIMBS: usize = 3;
/// The log factor by which the best peak must outweigh a chance one in every cell, for those not to matter.
const DOMINANCE: f64 = 4.0;
/// The most hills of the profile that are climbed.
const CLIMBED: usize = 12;
/// Cells are evaluated this many at a time, so that a run can show progress and be stopped.
const BATCH: usize = 8192;

pub(crate) struct Scan {
    edges: Arc<[f64]>,
    /// The highest log density of each cell and its neighbours, since a peak may lie between two centres.
    profile: Vec<f64>,
    /// The hill of the profile that each cell lies on.
    hills: Vec<usize>,
    /// The peaks that were known and those on the highest hills, highest mass first.
    peaks: Vec<Peak>,
}

fn tooth(edges: &[f64], cell: usize) -> Tooth {
    Tooth { at: 0.5 * (edges[cell] + edges[cell + 1]), width: 0.1 * (edges[cell + 1] - edges[cell]) }
}

fn dominates(density: &dyn LogDensity, top: &Peak, edges: &[f64]) -> bool {
    let start: Array1<f64> = density.guides().iter().map(|guide| guide.start).collect();
    let chance_mass = |climb: usize| {
        let arbitrary = tooth(edges, edges.len() * (climb + 1) / (CHANCE_CLIMBS + 1));
        peaks_of_comb(density, start.clone(), &[arbitrary]).first().map(Peak::log_mass)
    };
    let mut masses: Vec<f64> = (0..CHANCE_CLIMBS).filter_map(chance_mass).collect();
    masses.sort_by(f64::total_cmp);
    masses
        .get(masses.len() / 2)
        .is_none_or(|chance| top.log_mass() > chance + (edges.len() as f64).ln() + DOMINANCE)
}

/// The search for peaks starts from a periodogram, which knows less of the model than the scan does.
fn with_highest_hills(density: &dyn LogDensity, known: &[Peak], edges: &[f64], heights: &[f64]) -> Vec<Peak> {
    let is_top = |&cell: &usize| heights[cell] > heights[cell - 1] && heights[cell] >= heights[cell + 1];
    let mut tops: Vec<usize> = (1..heights.len() - 1).filter(is_top).collect();
    tops.sort_by(|&a, &b| heights[b].total_cmp(&heights[a]));
    let comb: Vec<Tooth> = tops.into_iter().take(CLIMBED).map(|cell| tooth(edges, cell)).collect();
    let mut peaks = peaks_of_comb(density, known[0].at.clone(), &comb);
    peaks.retain(|new| known.iter().all(|old| old.squared_length((&new.at - &old.at).view()) > 1.0));
    peaks.extend_from_slice(known);
    peaks.sort_by(|a, b| b.log_mass().total_cmp(&a.log_mass()));
    peaks
}

impl Scan {
    /// `None` if the known peaks hold the mass, or the density has no cells that it can afford.
    pub fn of(density: &dyn LogDensity, known: &[Peak]) -> Option<Self> {
        let top = known.first()?;
        let edges =
            density.cells(density.budget() / BUDGET_PARTS).filter(|edges| edges.len() > FEWEST_CELLS)?;
        if dominates(density, top, &edges) {
            return None;
        }
        let centres: Vec<f64> = (0..edges.len() - 1).map(|cell| tooth(&edges, cell).at).collect();
        let evaluate = |centres: &[f64]| {
            let entry = |(cell, axis): (usize, usize)| if axis == 0 { centres[cell] } else { top.at[axis] };
            density.evaluate(Array2::from_shape_fn((centres.len(), top.at.len()), entry).view())
        };
        let heights: Vec<f64> =
            centres.chunks(BATCH).flat_map(evaluate).map(|score| score.log_density).collect();
        let lowest = heights.iter().copied().filter(|height| height.is_finite()).reduce(f64::min)?;
        let around = |cell: usize| &heights[cell.saturating_sub(1)..heights.len().min(cell + 2)];
        let profile = (0..heights.len()).map(|cell| around(cell).iter().copied().fold(lowest, f64::max));
        let hills = (0..heights.len()).scan(0, |hill, cell| {
            *hill +=
                usize::from(matches!(*around(cell), [before, own, after] if own < before && own <= after));
            Some(*hill)
        });
        let peaks = with_highest_hills(density, known, &edges, &heights);
        Some(Self { peaks, profile: profile.collect(), hills: hills.collect(), edges: edges.into() })
    }

    pub fn peaks(&self) -> &[Peak] {
        &self.peaks
    }

    /// Half of its draws go to the known peaks at first, which may be narrower than a cell.
    pub fn proposal(&self, peaks: &[&Peak]) -> Mixture {
        let layer = |power: f64| {
            let first =
                Histogram::new(self.edges.clone(), self.profile.iter().map(|own| power * own).collect());
            Component::behind(first, peaks[0], (POWERS.len() as f64).recip())
        };
        Mixture::on_peaks(peaks).joined(POWERS.map(layer))
    }

    /// The hill that each point lies on.
    pub fn owners(&self, points: ArrayView2<f64>) -> Vec<usize> {
        let end = |x: f64| if x < self.edges[0] { 0 } else { self.hills.len() - 1 };
        points
            .column(0)
            .iter()
            .map(|&x| self.hills[cell_of(&self.edges, x).unwrap_or_else(|| end(x))])
            .collect()
    }
}
