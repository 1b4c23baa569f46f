//! Compares quick fits of part of the data, with and without each log that their range makes plausible.

use kernels::builtin::Matern32;

use super::caution::Caution;
use crate::model::{Allowance, Kernel, Rivals, View};
use crate::{Columns, Data, Fit, Inference, Model, Series};

/// The log evidence by which a log must win before it is advised.
const CLEAR_GAIN: f64 = 5.0;
/// What each row adds to that, since with many rows a slight advantage adds up.
const GAIN_A_ROW: f64 = 0.02;
/// The ratio of the largest x to the smallest, below which a change of scale does as well as a log.
const X_RATIO: f64 = 30.0;
/// The same for y, below which a log is nearly straight.
const Y_RATIO: f64 = 4.0;
/// With more inputs the trial fits are no longer quick.
const MOST_INPUTS: usize = 3;
/// The rows of a trial in one input, where it takes linear time.
const ROWS_ON_A_LINE: usize = 2000;
/// Those in several, where it takes cubic time.
const ROWS: usize = 160;
/// Runs of this many neighbours keep the fine structure that every tenth row would lose.
const RUN: usize = 20;

fn spans(series: &Series, ratio: f64) -> bool {
    let (low, high) =
        series.values.iter().fold((f64::INFINITY, 0.0f64), |(low, high), &x| (low.min(x), high.max(x)));
    !series.is_date() && low > 0.0 && high > ratio * low
}

/// `is_open` says whether a log of x, and one of y, may be advised.
pub(super) fn better(data: &Data, is_open: [bool; 2]) -> Option<Caution> {
    let may_log = [
        is_open[0] && !data.log_x && data.given.x.iter().all(|input| spans(input, X_RATIO)),
        is_open[1] && !data.log_y && spans(&data.given.y, Y_RATIO),
    ];
    if may_log == [false; 2]
        || data.dataset.spread == 0.0
        || !data.family.is_gaussian()
        || data.inputs.len() > MOST_INPUTS
    {
        return None;
    }
    let rows = &data.dataset.order;
    let stride = rows.len().div_ceil(if data.inputs.len() == 1 { ROWS_ON_A_LINE } else { ROWS });
    let sample: Vec<u32> = rows.chunks(RUN).step_by(stride).flatten().copied().collect();
    let columns = Columns { others: Vec::new(), ..data.given.select(&sample) };
    let evidence = |[log_x, log_y]: [bool; 2]| {
        let view = View { log_x: log_x || data.log_x, log_y: log_y || data.log_y, ..View::default() };
        let model = Model {
            kernel: Kernel::of::<Matern32>(),
            view,
            rivals: Rivals::all(Allowance::Never),
            ..Model::default()
        };
        let data = Data::new(columns.clone(), &model).ok()?;
        Fit::new(model, Inference::default(), data, &()).ok()?.log_evidence()
    };
    let plain = evidence([false; 2])?;
    let possible = [[true, false], [false, true], [true, true]]
        .into_iter()
        .filter(|logs| (0..2).all(|k| may_log[k] || !logs[k]));
    let merit =
        |(gain, logs): &(f64, [bool; 2])| gain - CLEAR_GAIN * logs.iter().filter(|log| **log).count() as f64;
    let (gain, [log_x, log_y]) = possible
        .filter_map(|logs| Some((evidence(logs)? - plain, logs)))
        .max_by(|a, b| merit(a).total_cmp(&merit(b)))?;
    (gain > CLEAR_GAIN + GAIN_A_ROW * sample.len() as f64).then_some(Caution::LogScale { log_x, log_y, gain })
}
