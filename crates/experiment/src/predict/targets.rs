//! The points to predict at: those of the config, or a grid fine enough to show what was inferred.

use kernels::{Entries, Points};
use linalg_core::Matrix;
use ndarray::{Array2, Axis as ArrayAxis};

use crate::config::{Axis, TargetConfig, axis};
use crate::fit::Place;
use crate::model::spacing::median;
use crate::{Config, Data, Fit, NewPoints, Result, model};

/// The fewest and the most points of a default curve.
const LINE_POINTS: (usize, usize) = (200, 50_000);
const SECONDS_A_DAY: f64 = 86_400.0;
/// The fewest and the most points of a default map. Between them it has about one for every two rows.
const MAP_POINTS: (f64, f64) = (1300.0, 25_000.0);
const SLICE_POINTS: usize = 50;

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

pub(crate) struct Targets {
    pub points: NewPoints,
    /// `None` if they cannot be drawn as they are.
    pub layout: Option<Layout>,
    /// The grid that they form, if they form one.
    pub axes: Option<Vec<Axis>>,
    /// Whether they are too far apart to show all of the curve's detail.
    pub is_coarse: bool,
}

impl Targets {
    fn scattered(points: impl Into<NewPoints>) -> Self {
        Self { points: points.into(), layout: None, axes: None, is_coarse: false }
    }

    fn grid(axes: &[Axis], data: &Data) -> Self {
        let layout = match axes {
            [only] if only.steps.points >= 50 => Some(Layout::Line),
            [a, b] if a.steps.points.min(b.steps.points) >= 8 && [a.is_log, b.is_log] == [data.log_x; 2] => {
                Some(Layout::Map(a.steps.points, b.steps.points))
            }
            _ => None,
        };
        Self { points: axis::nodes(axes).into(), layout, axes: Some(axes.to_vec()), is_coarse: false }
    }

    /// The points that a config names, or its field's nodes. They are checked before any long work starts.
    pub fn given(config: &Config, data: &Data) -> Result<Option<Self>> {
        let inputs = data.inputs.len();
        let predict = &config.predict;
        let asked = [
            ("derivative", predict.derivative),
            ("integral", predict.integral.is_some()),
            ("maximum", predict.maximum.is_some()),
        ];
        if let Some((key, _)) = asked.into_iter().find(|(_, is_asked)| *is_asked && inputs > 1) {
            return Err(config.source.fault(
                &format!("predict.{key}"),
                format!("it takes one input, and the data have {inputs}"),
            ));
        }
        let mismatch = |key: &str, what: &str| {
            Err(config.source.fault(key, format!("it needs {what} for each of the {inputs} inputs")))
        };
        let targets = match (&config.predict.targets, config.field.as_ref().map(|field| &field.axes)) {
            (TargetConfig::Default, Some(axes)) if axes.len() == inputs => Self::grid(axes, data),
            (TargetConfig::Default, _) => return Ok(None),
            (TargetConfig::Grid(axes), _) if axes.len() == inputs => Self::grid(axes, data),
            (TargetConfig::Grid(_), _) => return mismatch("predict.grid", "a list with an axis"),
            (TargetConfig::At(points), _) if points.iter().all(|point| point.len() == inputs) => {
                Self::scattered(Array2::from_shape_fn((points.len(), inputs), |(i, j)| points[i][j]))
            }
            (TargetConfig::At(_), _) => return mismatch("predict.at", "a list of points, with a coordinate"),
            (TargetConfig::File(path), _) => Self::scattered(NewPoints::read(path, data, config)?),
        };
        if config.field.as_ref().is_some_and(|field| field.axes.len() == inputs) {
            let located = data.locate(targets.points.x.view());
            model::check_inside_field(config, data, &located, "the points to predict at")?;
        }
        Ok(Some(targets))
    }

    /// Points that can be drawn, over the data and any points in `also`.
    pub fn covering(fit: &Fit, also: Option<&Array2<f64>>) -> Self {
        let dataset = &fit.data.dataset;
        let range = |input: usize| {
            let (low, span) = (dataset.origin[input], dataset.spans[input]);
            let others = also.into_iter().flat_map(|points| points.column(input).to_vec());
            others
                .map(|x| fit.data.working(x))
                .fold((low, low + span), |(low, high), x| (low.min(x), high.max(x)))
        };
        let axis = |input: usize, points: usize| Axis {
            is_log: fit.data.log_x,
            ..Axis::linear(range(input).0, range(input).1, points)
        };
        let mut targets = match fit.data.inputs.len() {
            1 => line(fit, range(0)),
            2 => {
                let count = (0.5 * dataset.count() as f64)
                    .min(0.5 * fit.ensemble().draw_limit() as f64)
                    .clamp(MAP_POINTS.0, MAP_POINTS.1);
                // A map that only illustrates other points is kept cheaper than they are likely to be.
                let count = if also.is_some() { count.min(0.4 * MAP_POINTS.1) } else { count };
                let aspect = (range(0).1 - range(0).0) / (range(1).1 - range(1).0);
                let aspect = if (0.125..=8.0).contains(&aspect) { aspect } else { 1.0 };
                Self::grid(
                    &[axis(0, (count * aspect).sqrt() as usize), axis(1, (count / aspect).sqrt() as usize)],
                    &fit.data,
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
                Self {
                    layout: Some(Layout::Slices(SLICE_POINTS)),
                    ..Self::scattered(points.mapv(|x| fit.data.restored(x)))
                }
            }
        };
        // Dates read better in whole seconds.
        for (input, mut days) in targets
            .points
            .x
            .columns_mut()
            .into_iter()
            .enumerate()
            .filter(|(k, _)| fit.data.given.x[*k].is_date())
        {
            targets.axes = None;
            if dataset.spans[input] * SECONDS_A_DAY > 10.0 * days.len() as f64 {
                days.mapv_inplace(|days| (days * SECONDS_A_DAY).round() / SECONDS_A_DAY);
            }
        }
        targets
    }
}

/// An even grid, or where that would be mostly empty, a fine one around the data and a coarse one elsewhere.
fn line(fit: &Fit, (from, to): (f64, f64)) -> Targets {
    let (dataset, (fewest, most)) = (&fit.data.dataset, LINE_POINTS);
    let main_modes =
        fit.modes.iter().enumerate().filter(|(rank, (_, probability))| *rank == 0 || *probability > 0.1);
    let wanted =
        main_modes.map(|(_, (place, _))| points_needed(fit, place, to - from)).fold(fewest as f64, f64::max);
    if from == to {
        return Targets {
            layout: Some(Layout::Line),
            ..Targets::scattered(Array2::from_elem((1, 1), fit.data.restored(from)))
        };
    } else if wanted <= most.min(10 * fewest + 8 * dataset.count()) as f64 {
        return Targets::grid(
            &[Axis { is_log: fit.data.log_x, ..Axis::linear(from, to, wanted as usize) }],
            &fit.data,
        );
    }
    let (mut step, mut is_coarse) = ((to - from) / wanted, false);
    let near_data = loop {
        if let Some(cells) = cells_near(dataset.x.along(0), step, most - fewest) {
            break cells;
        }
        (step, is_coarse) = (1.25 * step, true);
    };
    let coarse = Axis::linear(from, to, fewest).steps;
    let fine = near_data
        .into_iter()
        .map(|cell| dataset.origin[0] + cell as f64 * step)
        .filter(|x| (from..=to).contains(x));
    let mut points: Vec<f64> = fine.chain((0..fewest).map(|k| coarse.at(k))).collect();
    points.sort_by(f64::total_cmp);
    points.dedup();
    let points = ndarray::Array1::from(points).mapv(|x| fit.data.restored(x)).insert_axis(ArrayAxis(1));
    Targets { layout: Some(Layout::Line), is_coarse, ..Targets::scattered(points) }
}

/// The multiples of `step` near ascending `x`. `None` if there are more than `most`.
fn cells_near(x: &[f64], step: f64, most: usize) -> Option<Vec<i64>> {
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

/// Points are close enough once a straight line between two errs by less than the data can tell or the eye see.
pub(super) fn points_needed(fit: &Fit, place: &Place, length: f64) -> f64 {
    let (dataset, kernel) = (&fit.data.dataset, &fit.members[place.member].model.candidate().model.kernel);
    let (setting, x) = (place.setting.to_vec(), dataset.x.along(0));
    let stride = x.len() / 1000 + 1;
    let gaps = x.windows(2).step_by(stride).map(|pair| pair[1] - pair[0]);
    let gap = median(&mut gaps.filter(|&gap| gap > 0.0).collect::<Vec<_>>());
    let usual = || median(&mut dataset.err.iter().flatten().step_by(stride).copied().collect::<Vec<_>>());
    let err = if fit.data.family.is_discrete() { usual() } else { fit.data.usual_size };
    let (noise, middle) = (setting[setting.len() - 1].hypot(err), x[x.len() / 2]);
    let (mut covariance, mut scratch) = (Matrix::default(), Matrix::default());
    let mut is_fine = |step: f64| {
        let points = Points::from_fn(3, kernel.spans.len(), |i, input| {
            f64::from(input == 0) * (middle + 0.5 * step * i as f64)
        });
        kernel.covariance(&setting, Entries::Lower(&points), &mut covariance, &mut scratch);
        let k = |i, j| covariance[(i, j)];
        let error = k(1, 1) - k(1, 0) - k(2, 1) + 0.25 * (k(0, 0) + k(2, 2)) + 0.5 * k(2, 0);
        step < gap / 3.0 || error < (0.05 * noise * noise * gap / step).max((0.003 * dataset.spread).powi(2))
    };
    // A periodic kernel looks smooth at whole periods, so the search runs from fine to coarse.
    let counts = (0..80).rev().map(|k| (LINE_POINTS.0 as f64 * 2f64.powf(f64::from(k) / 2.0)).round());
    counts.take_while(|count| is_fine(length / count)).last().unwrap_or(f64::from(u32::MAX))
}
