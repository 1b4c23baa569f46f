//! Picks a few nodes that give the same averages as all of them.
//!
//! By Carathéodory's theorem, any weighted set has a subset of M points, with new positive weights, on which
//! M chosen functions keep their means. The functions here are polynomials, so any smooth function of the
//! coordinates keeps its mean closely, with none of the noise of resampling.

use linalg_core::Eigen;
use ndarray::Array2;

use crate::{Posterior, Weighted};

/// The most parts that a mode is cut into.
const MOST_STRATA: f64 = 8.0;
/// Beyond this many coordinates, squares are kept but not products of two, which would take too many points.
const MOST_FOR_PRODUCTS: usize = 6;
/// Powers of each hyperparameter whose means are kept as well. Far from the data, a variance is one of them.
const POWERS: [f64; 2] = [1.0, 2.0];
/// A mode this probable shapes the result, so its higher moments are kept too.
const MAIN_PROBABILITY: f64 = 0.05;
/// The nodes for such a mode: as many as there are monomials up to degree five in two coordinates.
const MAIN_NODES: usize = 21;
/// A mode this probable can still move an interval.
const MINOR_PROBABILITY: f64 = 0.005;
/// The nodes for such a mode: as many as there are monomials up to degree two in three coordinates.
const MINOR_NODES: usize = 10;
/// A less probable mode is left out.
const LEAST_PROBABILITY: f64 = 2e-5;
/// The nodes for a mode that barely counts: enough for its mean in three coordinates.
const FEWEST_NODES: usize = 4;
/// A node with less than this share of its mode's weight changes no average.
const LEAST_WEIGHT: f64 = 1e-7;
/// The parts for each unit of width, at full care and probability, so that a polynomial fits each.
const STRATA_PER_WIDTH: f64 = 8.0;
/// Each part takes more nodes as coordinates are added, so there are then fewer parts.
const MOST_STRATA_TIMES_AXES: f64 = 48.0;
/// A floor on each variance, as a share of their sum, so that whitening does not magnify rounding.
const LEAST_VARIANCE: f64 = 1e-12;
/// Whitened coordinates z become z / √(offset + slope · z²), which is z / 2 near the mean.
const SQUASH_OFFSET: f64 = 4.0;
/// They level off at ±2, so that far tails do not decide the high moments.
const SQUASH_SLOPE: f64 = 0.25;
/// Predictions hardly change across a narrower posterior, so its mean and covariance are enough.
const NARROW_SPREAD: f64 = 0.02;
/// Higher monomials are too nearly dependent to be worth a node.
const HIGHEST_DEGREE: usize = 9;
/// Across a narrower posterior the monomials already follow [`POWERS`].
const WIDE_SPREAD: f64 = 0.5;
/// Keeps one far node from swamping the mean of a power.
const LARGEST_EXPONENT: f64 = 20.0;
/// Weighing the pivots breaks the ties of a symmetric lattice, which rounding would otherwise decide.
const TIE_BREAK: f64 = 0.01;
/// A feature with no larger pivot depends on the others, and is dropped.
const LEAST_PIVOT: f64 = 1e-7;
/// Smaller entries of the tableau are taken for zero.
const ROUNDING: f64 = 1e-10;

/// A period can have thousands of modes. Those after the first so many are resampled together.
const MOST_MODES: usize = 24;
/// How many nodes would stand for those if they held all of the posterior: enough for smooth averages.
const RESAMPLED_FOR_AVERAGES: f64 = 100.0;
/// The same for the tails of a prediction, which take more.
const RESAMPLED_FOR_TAILS: f64 = 400.0;

impl Posterior {
    /// A few nodes with new weights. `share` is the model's probability, which sets how many it deserves.
    ///
    /// A `care` of 1 keeps enough for the tails of a prediction, and 0 only enough for smooth averages.
    pub fn thin(&self, share: f64, care: f64) -> Vec<(usize, f64)> {
        let mut kept = Vec::new();
        for (rank, mode) in self.modes.iter().enumerate().take(MOST_MODES) {
            let probability = share * mode.probability;
            let most = match probability {
                MAIN_PROBABILITY.. => MAIN_NODES,
                MINOR_PROBABILITY.. => MINOR_NODES,
                LEAST_PROBABILITY.. => FEWEST_NODES,
                _ => continue,
            };
            let counts = |&node: &usize| {
                self.mode_of[node] == rank && self.nodes.weights[node] > LEAST_WEIGHT * mode.probability
            };
            let mut rows: Vec<usize> = (0..self.mode_of.len()).filter(counts).collect();
            // Over a wide posterior no one polynomial follows the predictions, so it is treated in parts.
            let width = self.nodes.select(&rows).moments().1.diag().sum().sqrt();
            let strata = (STRATA_PER_WIDTH * care * width * share * mode.probability.sqrt())
                .round()
                .min(MOST_STRATA.min(MOST_STRATA_TIMES_AXES / self.nodes.points.ncols() as f64))
                .max(1.0) as usize;
            self.thin_strata(&mut rows, strata, most, &mut kept);
        }
        kept.extend(self.resample_minor_modes(
            share * (RESAMPLED_FOR_AVERAGES + care * (RESAMPLED_FOR_TAILS - RESAMPLED_FOR_AVERAGES)),
        ));
        kept
    }

    /// Nodes of the modes after [`MOST_MODES`], evenly through their weights, at `density` nodes for a weight of 1.
    fn resample_minor_modes(&self, density: f64) -> Vec<(usize, f64)> {
        let mass: f64 = self.modes.iter().skip(MOST_MODES).map(|mode| mode.probability).sum();
        let count = (mass * density).round();
        if count == 0.0 {
            return Vec::new();
        }
        let mut rows: Vec<usize> =
            (0..self.mode_of.len()).filter(|&node| self.mode_of[node] >= MOST_MODES).collect();
        rows.sort_by_key(|&node| self.mode_of[node]);
        self.nodes.select(&rows).resample(count).map(|k| (rows[k], mass / count)).collect()
    }

    /// Splits `rows` across their widest coordinate until there are `strata` parts, and thins each.
    fn thin_strata(&self, rows: &mut [usize], strata: usize, most: usize, kept: &mut Vec<(usize, f64)>) {
        let set = self.nodes.select(rows);
        if strata == 1 || rows.len() < 2 * most {
            let mass: f64 = rows.iter().map(|&row| self.nodes.weights[row]).sum();
            return kept
                .extend(recombine(&set, most).into_iter().map(|(k, weight)| (rows[k], weight * mass)));
        }
        let variances = set.moments().1.into_diag();
        let widest = (0..variances.len()).max_by(|&a, &b| variances[a].total_cmp(&variances[b])).unwrap_or(0);
        rows.sort_by(|&a, &b| self.nodes.points[(a, widest)].total_cmp(&self.nodes.points[(b, widest)]));
        let (lower, upper) = rows.split_at_mut(rows.len() * (strata / 2) / strata);
        self.thin_strata(lower, strata / 2, most, kept);
        self.thin_strata(upper, strata - strata / 2, most, kept);
    }
}

/// About `most` points, or more if that is too few for the mean and, in a main mode, the covariance.
fn recombine(set: &Weighted, most: usize) -> Vec<(usize, f64)> {
    let mut alive: Vec<(usize, f64)> = set.weights.iter().copied().enumerate().collect();
    if alive.len() == 1 {
        return alive;
    }
    let features = features(set, most);
    let count = features.ncols();
    // Each round treats runs of points as single points, and discards half of the runs.
    while alive.len() > count {
        let runs: Vec<&[(usize, f64)]> = alive.chunks(alive.len().div_ceil(2 * count)).collect();
        let masses: Vec<f64> = runs.iter().map(|run| run.iter().map(|(_, weight)| weight).sum()).collect();
        let mut centres = Array2::zeros((runs.len(), count));
        for ((run, mass), mut centre) in runs.iter().zip(&masses).zip(centres.rows_mut()) {
            run.iter().for_each(|&(row, weight)| centre.scaled_add(weight / mass, &features.row(row)));
        }
        let reduced = reduce(&centres, masses.clone());
        let survivors = runs.iter().zip(reduced.iter().zip(&masses)).filter(|(_, (new, _))| **new > 0.0);
        alive = survivors
            .flat_map(|(run, (new, old))| run.iter().map(move |&(row, weight)| (row, weight * new / old)))
            .collect();
    }
    alive
}

/// Monomials of the whitened coordinates, then [`POWERS`], a row for each point.
fn features(set: &Weighted, most: usize) -> Array2<f64> {
    let (mean, covariance) = set.moments();
    let dimension = mean.len();
    let spread = covariance.diag().sum().sqrt();
    let whitening = Eigen::of(covariance.view()).map_or(Array2::eye(dimension), |eigen| {
        eigen.map(|variance| {
            variance.max(LEAST_VARIANCE * spread * spread).max(f64::MIN_POSITIVE).sqrt().recip()
        })
    });
    let coordinates =
        (&set.points - &mean).dot(&whitening).mapv(|z| z / (SQUASH_OFFSET + SQUASH_SLOPE * z * z).sqrt());
    let highest = if spread < NARROW_SPREAD { 2 } else { HIGHEST_DEGREE };
    // Each monomial is an earlier one times a coordinate.
    let mut recipes = vec![(0, 0)];
    let mut previous = 0..1;
    for degree in 1..=highest {
        if degree == 2 && dimension > MOST_FOR_PRODUCTS && most >= MAIN_NODES {
            recipes.extend((0..dimension).map(|axis| (1 + axis, axis)));
            break;
        }
        let next: Vec<_> = previous
            .flat_map(|parent| (recipes[parent].1..dimension).map(move |axis| (parent, axis)))
            .collect();
        if recipes.len() + next.len() > most && degree > if most >= MAIN_NODES { 2 } else { 1 } {
            break;
        }
        previous = recipes.len()..recipes.len() + next.len();
        recipes.extend(next);
    }
    let powers = if spread > WIDE_SPREAD && most > FEWEST_NODES { &POWERS[..] } else { &[] };
    let mut features = Array2::ones((set.weights.len(), recipes.len() + powers.len() * dimension));
    for (k, mut column) in features.columns_mut().into_iter().skip(recipes.len()).enumerate() {
        let power = powers[k / dimension];
        let axis = k % dimension;
        column.assign(
            &set.points.column(axis).mapv(|x| (power * (x - mean[axis])).min(LARGEST_EXPONENT).exp()),
        );
        column /= column.dot(&ndarray::aview1(&set.weights));
    }
    for (mut row, point) in features.rows_mut().into_iter().zip(coordinates.rows()) {
        for (k, &(parent, axis)) in recipes.iter().enumerate().skip(1) {
            row[k] = row[parent] * point[axis];
        }
    }
    features
}

/// New weights with the same feature means, of which no more than the number of features are above zero.
fn reduce(centres: &Array2<f64>, mut weights: Vec<f64>) -> Vec<f64> {
    let mut tableau: Vec<Vec<f64>> = centres.columns().into_iter().map(|feature| feature.to_vec()).collect();
    let mut basis = Vec::new();
    while basis.len() < tableau.len() {
        let row = basis.len();
        let merit = |point: usize| tableau[row][point].abs() * (1.0 + TIE_BREAK * point as f64);
        let best = (0..weights.len()).max_by(|&a, &b| merit(a).total_cmp(&merit(b))).unwrap_or(0);
        if merit(best) < LEAST_PIVOT {
            tableau.remove(row);
        } else {
            pivot(&mut tableau, row, best);
            basis.push(best);
        }
    }
    // Each other point hands its weight to the basis, or replaces the member that runs out first.
    for point in (0..weights.len()).filter(|point| !basis.contains(point)).collect::<Vec<_>>() {
        let limits = (0..basis.len()).filter(|&row| tableau[row][point] < -ROUNDING);
        let first = limits
            .map(|row| (row, weights[basis[row]] / -tableau[row][point]))
            .min_by(|a, b| a.1.total_cmp(&b.1));
        let first = first.filter(|&(_, amount)| amount < weights[point]);
        let amount = first.map_or(weights[point], |(_, amount)| amount);
        weights[point] -= amount;
        for (row, &member) in basis.iter().enumerate() {
            weights[member] = (weights[member] + amount * tableau[row][point]).max(0.0);
        }
        if let Some((row, _)) = first {
            weights[std::mem::replace(&mut basis[row], point)] = 0.0;
            pivot(&mut tableau, row, point);
        }
    }
    weights
}

fn pivot(tableau: &mut [Vec<f64>], row: usize, column: usize) {
    let mut pivot_row = std::mem::take(&mut tableau[row]);
    let scale = pivot_row[column].recip();
    pivot_row.iter_mut().for_each(|entry| *entry *= scale);
    for other in tableau.iter_mut().filter(|other| !other.is_empty()) {
        let factor = other[column];
        other.iter_mut().zip(&pivot_row).for_each(|(entry, step)| *entry -= factor * step);
    }
    tableau[row] = pivot_row;
}
