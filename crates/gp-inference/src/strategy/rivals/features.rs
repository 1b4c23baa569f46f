//! The sharp steps, spikes and narrow peaks that the readings show along x without any model.
//!
//! A model that lacks them bends to them or takes them for something else, so its residuals may not show them.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use gp_posterior::{Bump, Dataset};

use crate::candidates::sampled;
use crate::data::rounding_error;
use crate::quantile::{median, robust_sd};

/// The most steps in a model. Each is a further column in every solve.
pub(super) const MOST_JUMPS: usize = 12;
/// The most terms of all its peaks. Each is a column too, and the time grows with the square of their number.
pub(super) const MOST_COLUMNS: usize = 100;
/// Rows within this many widths of a peak's centre belong to it.
pub(super) const BODY: f64 = 3.0;
/// A step needs this many readings on either side, or it would be a name for outliers.
pub(super) const BESIDE_STEP: usize = 4;
/// It changes the reading by this many times the noise, which chance does once in a million rows.
const SHARP: f64 = 7.0;
/// A baseline is the median of this many readings on either side, which a peak of half as many leaves alone.
const BASELINE: usize = 12;
/// A peak's top stands this many times the noise above the baseline.
const TOP: f64 = 5.0;
/// Its flanks end below this many, or where they rise by as many again.
const FOOT: f64 = 2.0;
/// It has at least this many readings above this share of its height. Fewer are outliers.
const IN_PEAK: (usize, f64) = (3, 0.15);
/// At most this many lie above half its height. The crest of any wave stands above a running median, but is wider.
const IN_UPPER_HALF: usize = 6;
/// It departs from a Gaussian by at most this share of its height, as one with a long tail does.
const MISSHAPEN: f64 = 0.35;

pub(super) fn covers(bumps: &[Bump], x: f64) -> bool {
    bumps.iter().any(|bump| (x - bump.centre).abs() < BODY * bump.width)
}

/// Readings at ascending, distinct x.
struct Trace {
    x: Vec<f64>,
    y: Vec<f64>,
    /// The least noise that rounding leaves.
    floor: f64,
}

pub(super) struct Features {
    trace: Trace,
    /// The first x after each step, the largest step first.
    pub steps: Vec<f64>,
    bumps: OnceCell<Vec<Bump>>,
}

impl Features {
    pub fn of(data: &Dataset, resolution: f64) -> Self {
        let mut trace =
            Trace { x: Vec::new(), y: Vec::new(), floor: rounding_error(resolution).max(data.noise_floor()) };
        let mut first = 0;
        for tied in data.x.along(0).chunk_by(|a, b| a == b) {
            trace.x.push(tied[0]);
            // Rows at one x are sorted by y, so this is their median.
            trace.y.push(data.y[first + (tied.len() - 1) / 2].midpoint(data.y[first + tied.len() / 2]));
            first += tied.len();
        }
        Self { steps: trace.steps(), trace, bumps: OnceCell::new() }
    }

    /// The rows that lie far from the median of their neighbours, with that distance in units of the noise.
    pub fn spikes(&self, data: &Dataset) -> Vec<(usize, f64)> {
        let trace = &self.trace;
        let baseline = trace.medians(BESIDE_STEP - 1);
        let mut place = 0;
        let excess = data.x.along(0).iter().zip(&data.y).map(|(&x, y)| {
            place += usize::from(x > trace.x[place]);
            y - baseline[place]
        });
        let excess: Vec<f64> = excess.collect();
        let noise = trace.noise().max(robust_sd(excess.iter().copied()));
        excess
            .into_iter()
            .map(|excess| excess / noise)
            .enumerate()
            .filter(|(_, score)| score.abs() > SHARP)
            .collect()
    }

    /// The tallest first. Wider ones are sought in means of ever more readings.
    pub fn bumps(&self) -> &[Bump] {
        self.bumps.get_or_init(|| {
            let coarser = std::iter::successors(Some(self.trace.despiked()), Trace::halved)
                .flat_map(|trace| trace.bumps());
            let mut bumps: Vec<Bump> = self.trace.bumps().into_iter().chain(coarser).collect();
            bumps.sort_by(|a, b| b.height.abs().total_cmp(&a.height.abs()));
            // A peak shows at several scales, and is tallest at the one that suits it. Positive bits sort as numbers do.
            let mut taller: BTreeMap<u64, Bump> = BTreeMap::new();
            bumps.retain(|own| {
                let key = own.centre.max(0.0).to_bits();
                let beside = [taller.range(..key).next_back(), taller.range(key..).next()];
                let is_new = beside.into_iter().flatten().all(|(_, other)| {
                    (other.centre - own.centre).abs() > (FOOT * own.width).max(other.width)
                });
                is_new && taller.insert(key, *own).is_none()
            });
            bumps
        })
    }
}

impl Trace {
    /// From second differences, which a slope leaves alone.
    fn noise(&self) -> f64 {
        let threes = sampled(0..self.y.len()).filter_map(|k| self.y[k..].first_chunk());
        let bends = threes.map(|[a, b, c]| a - 2.0 * b + c);
        (robust_sd(bends) / 6f64.sqrt()).max(self.floor)
    }

    /// The median of each reading and so many on either side, or fewer near the ends.
    fn medians(&self, reach: usize) -> Vec<f64> {
        let mut near = Vec::new();
        let at = |k: usize| {
            let reach = reach.min(k).min(self.y.len() - 1 - k);
            self.y[k - reach..=k + reach].clone_into(&mut near);
            median(&mut near)
        };
        (0..self.y.len()).map(at).collect()
    }

    /// One outlier would spoil the shape of a peak.
    fn despiked(&self) -> Self {
        Self { x: self.x.clone(), y: self.medians(1), floor: self.floor }
    }

    fn halved(&self) -> Option<Self> {
        let means = |values: &[f64]| values.as_chunks().0.iter().map(|&[a, b]| f64::midpoint(a, b)).collect();
        (self.x.len() / 2 > 2 * BASELINE).then(|| Self {
            x: means(&self.x),
            y: means(&self.y),
            floor: self.floor,
        })
    }

    fn steps(&self) -> Vec<f64> {
        let y = &self.y;
        if y.len() < 2 * BESIDE_STEP {
            return Vec::new();
        }
        let least = SHARP * self.noise();
        let change = |k: usize| (y[k] - y[k - 1]).abs();
        // Each other change nearby is far smaller, which is not so on a steep slope or beside an outlier.
        let stands_alone = |k: usize| {
            (k + 1 - BESIDE_STEP..k + BESIDE_STEP).all(|other| other == k || change(other) < 0.5 * change(k))
        };
        let mut steps: Vec<usize> =
            (BESIDE_STEP..=y.len() - BESIDE_STEP).filter(|&k| change(k) > least && stands_alone(k)).collect();
        steps.sort_by(|&a, &b| change(b).total_cmp(&change(a)));
        steps.into_iter().map(|k| self.x[k]).collect()
    }

    fn bumps(&self) -> Vec<Bump> {
        let count = self.y.len();
        if count <= 2 * BASELINE {
            return Vec::new();
        }
        let excess: Vec<f64> =
            self.y.iter().zip(self.medians(BASELINE)).map(|(y, baseline)| y - baseline).collect();
        let noise = self.noise().max(robust_sd(excess.iter().copied()));
        let tops = (1..count - 1).filter(|&k| excess[k].abs() > TOP * noise);
        tops.filter_map(|top| self.bump_at(top, &excess, noise)).collect()
    }

    /// The Gaussian through the readings round a top, if they have its shape.
    fn bump_at(&self, top: usize, excess: &[f64], noise: f64) -> Option<Bump> {
        let sign = excess[top].signum();
        let above = |k: usize| sign * excess[k];
        let goes_on =
            |k: usize, inner: usize| above(k) > FOOT * noise && above(k) < above(inner) + FOOT * noise;
        (above(top) > above(top - 1) && above(top) >= above(top + 1)).then_some(())?;
        let first = top - (1..top).rev().take_while(|&k| goes_on(k, k + 1)).count();
        let last = top + (top + 1..excess.len() - 1).take_while(|&k| goes_on(k, k - 1)).count();
        let over = |share: f64| (first..=last).filter(|&k| above(k) > share * above(top)).count();
        (over(IN_PEAK.1) >= IN_PEAK.0 && over(0.5) <= IN_UPPER_HALF && over(1.0) == 0).then_some(())?;
        let unit = self.x[last] - self.x[first];
        // A log's error is inverse to the reading, hence the weights.
        let logs = (first..=last)
            .map(|k| [(self.x[k] - self.x[top]) / unit, above(k).ln(), (above(k) / above(top)).powi(2)]);
        let [level, slope, bend] = parabola(logs);
        let shift = -0.5 * slope / bend;
        let bump = Bump {
            centre: self.x[top] + shift * unit,
            width: unit / (-2.0 * bend).sqrt(),
            terms: 1,
            height: sign * (level + 0.5 * slope * shift).exp(),
        };
        let fits = (first - 1..=last + 1)
            .all(|k| (excess[k] - bump.gaussian(self.x[k])).abs() < MISSHAPEN * above(top) + FOOT * noise);
        // A top that no reading comes near is a guess, and a run of equal codes has no top.
        let is_seen = bump.height.abs() < 2.0 * above(top) && bump.width < unit;
        (fits && is_seen).then_some(bump)
    }
}

/// The coefficients of 1, u and u² that best fit some [u, value, weight].
fn parabola(points: impl Iterator<Item = [f64; 3]> + Clone) -> [f64; 3] {
    let sum = |term: &dyn Fn(f64, f64) -> f64| {
        points.clone().map(|[u, value, weight]| weight * term(u, value)).sum::<f64>()
    };
    let mean = |term: &dyn Fn(f64, f64) -> f64| sum(term) / sum(&|_, _| 1.0);
    // 1, v = u − centre and v² − lean v − spread are orthogonal under the weights.
    let centre = mean(&|u, _| u);
    let spread = mean(&|u, _| (u - centre).powi(2));
    let lean = mean(&|u, _| (u - centre).powi(3)) / spread;
    let square = |u: f64| (u - centre) * (u - centre - lean) - spread;
    let bend = sum(&|u, value| value * square(u)) / sum(&|u, _| square(u).powi(2));
    let slope = mean(&|u, value| value * (u - centre)) / spread;
    [
        mean(&|_, value| value) - slope * centre + bend * square(0.0),
        slope - bend * (2.0 * centre + lean),
        bend,
    ]
}
