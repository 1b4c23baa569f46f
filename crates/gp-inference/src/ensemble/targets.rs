//! Points to predict at that are fine enough to show what was inferred.

use gp_posterior::Bump;
use kernels::{Entries, Points};
use linalg_core::Matrix;
use ndarray::{Array2, Axis as ArrayAxis};

use super::{Ensemble, horizon};
use crate::conditioned::Place;
use crate::model::Axis;
use crate::quantile::median;
use crate::{Data, NewPoints};

/// The fewest points of a default curve, which look smooth across a page.
const FEWEST_ON_LINE: usize = 200;
/// The most, which keep its file to a few megabytes.
const MOST_ON_LINE: usize = 50_000;
/// An even grid may have ten times the fewest, and this many for each row, before it is mostly empty.
const POINTS_A_ROW: usize = 8;
/// The fewest points of a default map. Above them it has about one for every two rows.
const FEWEST_ON_MAP: f64 = 1300.0;
/// The most, at which a pixel of the report holds about one.
const MOST_ON_MAP: f64 = 25_000.0;
/// A map that only illustrates other points is kept cheaper than they are likely to be.
const MOST_ON_OVERVIEW: f64 = 10_000.0;
/// Inputs whose ranges differ by more than this factor are in unlike units, and get a square map.
const MOST_ASPECT: f64 = 8.0;
/// The points along each input of a slice, and the fewest of a grid that is drawn as a line.
const SLICE_POINTS: usize = 50;
/// The fewest along each side of a grid that is drawn as a map.
const SIDE_POINTS: usize = 8;
/// The curve must resolve each mode with this probability.
const MAIN_MODE: f64 = 0.1;
/// A step that gives too many points grows by this factor, so the result is within it of the finest possible.
const COARSENING: f64 = 1.25;
/// The points across a narrow peak, a tenth of its width apart, which miss its top by a thousandth.
const POINTS_A_PEAK: usize = 101;
const SECONDS_A_DAY: f64 = 86_400.0;
/// Dates are rounded to seconds if they lie this many apart.
const SECONDS_APART: f64 = 10.0;

/// How points are arranged, for drawing them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Layout {
    /// Ascending along the only input.
    Line,
    /// A grid with this many points along each of two inputs, the second changing fastest.
    Map(usize, usize),
    /// This many points along each input in turn, with the others at their medians.
    Slices(usize),
}

/// Points to predict at, with their arrangement.
pub struct Targets {
    /// The points.
    pub points: NewPoints,
    /// `None` if they cannot be drawn as they are.
    pub layout: Option<Layout>,
    /// The grid that they form, if they form one.
    pub axes: Option<Vec<Axis>>,
    /// Whether they are too far apart to show all of the curve's detail.
    pub is_coarse: bool,
}

impl Targets {
    /// Points in no arrangement.
    pub fn scattered(points: impl Into<NewPoints>) -> Self {
        Self { points: points.into(), layout: None, axes: None, is_coarse: false }
    }

    /// The data's own x, and then their usual step for this far beyond them.
    pub fn continuing(data: &Data, length: f64) -> crate::Result<Self> {
        data.check_one_input("predict.forecast")?;
        let mut x = data.given.x[0].values.clone();
        x.sort_unstable_by(f64::total_cmp);
        x.dedup();
        let ahead = horizon::ahead(&x, data.given.x[0].is_date(), length, MOST_ON_LINE)?;
        let points = x[x.len().saturating_sub(MOST_ON_LINE)..].iter().copied().chain(ahead);
        let points = ndarray::Array1::from_iter(points).insert_axis(ArrayAxis(1));
        Ok(Self { layout: (points.len() >= SLICE_POINTS).then_some(Layout::Line), ..Self::scattered(points) })
    }

    /// The nodes of a grid, with an axis for each input.
    pub fn grid(axes: &[Axis], data: &Data) -> Self {
        let layout = match axes {
            [only] if only.steps.points >= SLICE_POINTS => Some(Layout::Line),
            [a, b]
                if a.steps.points.min(b.steps.points) >= SIDE_POINTS
                    && [a.is_log, b.is_log] == [data.log_x; 2] =>
            {
                Some(Layout::Map(a.steps.points, b.steps.points))
            }
            _ => None,
        };
        Self { points: Axis::nodes(axes).into(), layout, axes: Some(axes.to_vec()), is_coarse: false }
    }
}

impl Ensemble {
    /// Points that can be drawn, over the data and any points in `also`.
    pub fn covering(&self, also: Option<&Array2<f64>>) -> Targets {
        let data = self.data();
        let dataset = &data.dataset;
        let range = |input: usize| {
            let low = dataset.origin[input];
            let span = dataset.spans[input];
            let others = also.into_iter().flat_map(|points| points.column(input).to_vec());
            others
                .map(|x| data.working(x))
                .fold((low, low + span), |(low, high), x| (low.min(x), high.max(x)))
        };
        let axis = |input: usize, points: usize| Axis {
            is_log: data.log_x,
            ..Axis::linear(range(input).0, range(input).1, points)
        };
        let mut targets = match data.inputs.len() {
            1 => self.line(range(0)),
            2 => {
                let count = (0.5 * dataset.count() as f64)
                    .min(0.5 * self.draw_limit() as f64)
                    .clamp(FEWEST_ON_MAP, MOST_ON_MAP);
                let count = if also.is_some() { count.min(MOST_ON_OVERVIEW) } else { count };
                let aspect = (range(0).1 - range(0).0) / (range(1).1 - range(1).0);
                let aspect = if (MOST_ASPECT.recip()..=MOST_ASPECT).contains(&aspect) { aspect } else { 1.0 };
                Targets::grid(
                    &[axis(0, (count * aspect).sqrt() as usize), axis(1, (count / aspect).sqrt() as usize)],
                    data,
                )
            }
            inputs => {
                let middle =
                    |input: usize| dataset.origin[input] + median(&mut dataset.x.along(input).to_vec());
                let middles: Vec<f64> = (0..inputs).map(middle).collect();
                let axes: Vec<Axis> = (0..inputs).map(|input| axis(input, SLICE_POINTS)).collect();
                let points = Array2::from_shape_fn((inputs * SLICE_POINTS, inputs), |(row, input)| {
                    if row / SLICE_POINTS == input {
                        axes[input].steps.at(row % SLICE_POINTS)
                    } else {
                        middles[input]
                    }
                });
                Targets {
                    layout: Some(Layout::Slices(SLICE_POINTS)),
                    ..Targets::scattered(points.mapv(|x| data.restored(x)))
                }
            }
        };
        // Dates read better in whole seconds.
        for (input, mut days) in
            targets.points.x.columns_mut().into_iter().enumerate().filter(|(k, _)| data.given.x[*k].is_date())
        {
            targets.axes = None;
            if dataset.spans[input] * SECONDS_A_DAY > SECONDS_APART * days.len() as f64 {
                days.mapv_inplace(|days| (days * SECONDS_A_DAY).round() / SECONDS_A_DAY);
            }
        }
        targets
    }

    /// An even grid, or where that would be mostly empty, a fine one around the data and a coarse one elsewhere.
    fn line(&self, (from, to): (f64, f64)) -> Targets {
        let data = self.data();
        let dataset = &data.dataset;
        let main_modes = self
            .modes
            .iter()
            .enumerate()
            .filter(|(rank, (_, probability))| *rank == 0 || *probability > MAIN_MODE);
        let wanted = main_modes
            .map(|(_, (place, _))| self.points_needed(place, to - from))
            .fold(FEWEST_ON_LINE as f64, f64::max);
        if from == to {
            return Targets {
                layout: Some(Layout::Line),
                ..Targets::scattered(Array2::from_elem((1, 1), data.restored(from)))
            };
        } else if wanted <= MOST_ON_LINE.min(10 * FEWEST_ON_LINE + POINTS_A_ROW * dataset.count()) as f64 {
            let axis = Axis { is_log: data.log_x, ..Axis::linear(from, to, wanted as usize) };
            let points = self.with_detail((0..axis.steps.points).map(|k| axis.steps.at(k)).collect());
            let is_even = points.len() == axis.steps.points;
            return if is_even { Targets::grid(&[axis], data) } else { self.along_line(points, false) };
        }
        let mut step = (to - from) / wanted;
        let mut is_coarse = false;
        let near_data = loop {
            if let Some(cells) = cells_near(dataset.x.along(0), step, MOST_ON_LINE - FEWEST_ON_LINE) {
                break cells;
            }
            (step, is_coarse) = (COARSENING * step, true);
        };
        let coarse = Axis::linear(from, to, FEWEST_ON_LINE).steps;
        let fine = near_data
            .into_iter()
            .map(|cell| dataset.origin[0] + cell as f64 * step)
            .filter(|x| (from..=to).contains(x));
        let mut points: Vec<f64> = fine.chain((0..FEWEST_ON_LINE).map(|k| coarse.at(k))).collect();
        points.sort_by(f64::total_cmp);
        points.dedup();
        self.along_line(self.with_detail(points), is_coarse)
    }

    fn along_line(&self, points: Vec<f64>, is_coarse: bool) -> Targets {
        let points =
            ndarray::Array1::from(points).mapv(|x| self.data().restored(x)).insert_axis(ArrayAxis(1));
        Targets { layout: Some(Layout::Line), is_coarse, ..Targets::scattered(points) }
    }

    /// Ascending points as the fit sees them, with more where the likeliest model zooms in, and at its jumps and peaks.
    pub(super) fn with_detail(&self, mut points: Vec<f64>) -> Vec<f64> {
        let Some((Place { candidate, setting }, _)) = self.modes.first() else { return points };
        let origin = self.data().dataset.origin[0];
        let range = points[0]..=points[points.len() - 1];
        let mut further: Vec<f64> =
            candidate.model.departures.jumps.iter().flat_map(|jump| [jump.from, jump.to]).collect();
        let across = Axis::linear(-Bump::REACH, Bump::REACH, POINTS_A_PEAK).steps;
        for bump in &candidate.model.departures.bumps {
            further.extend((0..POINTS_A_PEAK).map(|k| bump.centre + bump.width * across.at(k)));
        }
        if let Some(lens) = candidate.model.kernel.lens(&setting.to_vec()) {
            let [from, to] = [range.start(), range.end()].map(|x| lens.image(x - origin));
            let images = Axis::linear(from, to, points.len()).steps;
            let sources = (0..points.len()).map(|k| lens.source(images.at(k)));
            // Elsewhere the points that there are lie closer.
            let usual = (to - from) / (range.end() - range.start());
            further.extend(sources.filter(|&x| lens.magnification(x) > usual));
        }
        if !further.is_empty() {
            points.extend(further.into_iter().map(|x| origin + x).filter(|x| range.contains(x)));
            points.sort_by(f64::total_cmp);
            points.dedup();
        }
        points
    }

    /// Points are close enough once a straight line between two errs by less than the data can tell or the eye see.
    pub(super) fn points_needed(&self, place: &Place, length: f64) -> f64 {
        /// So many rows give the usual gap and error bar.
        const SAMPLE: usize = 1000;
        /// The data say nothing of detail finer than this share of their gaps.
        const BELOW_GAP: f64 = 1.0 / 3.0;
        /// An error under this share of the variance that the data leave over one step cannot be told.
        const UNTOLD: f64 = 0.05;
        /// One under this share of the data's spread is about a pixel.
        const UNSEEN: f64 = 0.003;
        /// The highest harmonic of a season is small, so this many points on each of its waves show it.
        const POINTS_A_WAVE: f64 = 3.0;
        /// Counts are tried in this many steps of √2, which reach beyond any that can be drawn.
        const TRIALS: i32 = 80;
        let data = self.data();
        let dataset = &data.dataset;
        let kernel = &kernels::Kernel { zoom: None, ..place.candidate.model.kernel.clone() };
        let setting = place.setting.to_vec();
        let x = dataset.x.along(0);
        let stride = x.len() / SAMPLE + 1;
        let gaps = x.windows(2).step_by(stride).map(|pair| pair[1] - pair[0]);
        let gap = median(&mut gaps.filter(|&gap| gap > 0.0).collect::<Vec<_>>());
        let usual = || median(&mut dataset.err.iter().flatten().step_by(stride).copied().collect::<Vec<_>>());
        let err = if data.has_sizes() { usual() } else { data.usual_size };
        let scatters = data
            .possible_noises(None)
            .into_iter()
            .map(|(noise, _)| place.candidate.extra_scatter(&setting, noise));
        let noise = scatters.fold(f64::INFINITY, f64::min).hypot(err);
        let seasons = place.candidate.model.departures.seasons.iter();
        let shortest_wave =
            seasons.map(|season| season.period / season.harmonics as f64).fold(f64::INFINITY, f64::min);
        let middle = x[x.len() / 2];
        let mut covariance = Matrix::default();
        let mut scratch = Matrix::default();
        let mut is_fine = |step: f64| {
            let points = Points::from_fn(3, kernel.spans.len(), |i, input| {
                f64::from(input == 0) * (middle + 0.5 * step * i as f64)
            });
            kernel.covariance(&setting, Entries::Lower(&points), &mut covariance, &mut scratch);
            let k = |i, j| covariance[(i, j)];
            let error = k(1, 1) - k(1, 0) - k(2, 1) + 0.25 * (k(0, 0) + k(2, 2)) + 0.5 * k(2, 0);
            let is_smooth =
                error < (UNTOLD * noise * noise * gap / step).max((UNSEEN * dataset.spread).powi(2));
            step < gap * BELOW_GAP || is_smooth && step < (shortest_wave / POINTS_A_WAVE).max(gap)
        };
        // A periodic kernel looks smooth at whole periods, so the search runs from fine to coarse.
        let counts =
            (0..TRIALS).rev().map(|k| (FEWEST_ON_LINE as f64 * 2f64.powf(f64::from(k) / 2.0)).round());
        counts.take_while(|count| is_fine(length / count)).last().unwrap_or(f64::from(u32::MAX))
    }
}

/// The multiples of `step` near ascending `x`. `None` if there are more than `most`.
fn cells_near(x: &[f64], step: f64, most: usize) -> Option<Vec<i64>> {
    /// The steps on either side of a datum, over which the curve returns to its level.
    const REACH: i64 = 12;
    let mut cells: Vec<i64> = Vec::new();
    for cell in x.iter().map(|x| (x / step) as i64) {
        cells.extend(cells.last().map_or(cell - REACH, |last| (last + 1).max(cell - REACH))..=cell + REACH);
        if cells.len() > most {
            return None;
        }
    }
    Some(cells)
}
