//! Readings that were rounded. Their noise is at least the rounding error, and a slow curve turns them into a staircase.

use gp_posterior::Dataset;

use super::repeats::{levels, resolution};

/// Fewer levels are more likely the states of a switch, and could lie on a lattice by chance.
const FEWEST_LEVELS: usize = 4;
/// How far from a whole number of steps a reading may lie.
const OFF_LATTICE: f64 = 0.01;
/// Finer rounding than this share of the least difference between readings cannot matter.
const FINEST: f64 = 0.01;
/// In a staircase, more than this share of the rows repeat the reading before.
const TIED: f64 = 0.5;
/// And more than this share of its changes are single steps.
const SINGLE: f64 = 0.8;

/// How the readings were rounded.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rounding {
    /// They are whole multiples of this.
    pub step: f64,
    /// Whether the step is so coarse that they form a staircase.
    pub is_staircase: bool,
}

/// The standard deviation of the error in rounding to this step.
pub(crate) fn rounding_error(step: f64) -> f64 {
    step / 12f64.sqrt()
}

fn is_lattice(levels: &[f64], step: f64) -> bool {
    let is_whole = |count: f64| (count - count.round()).abs() < OFF_LATTICE;
    levels.array_windows().all(|[a, b]| is_whole((b - a) / step))
}

/// Rows at one x are sorted by y, so only those at different x show a run.
fn runs(data: &Dataset) -> impl Iterator<Item = usize> {
    let x = data.x.along(0);
    let ends =
        (1..=x.len()).filter(|&row| row == x.len() || data.y[row] != data.y[row - 1] || x[row] == x[row - 1]);
    ends.scan(0, |start, end| Some(end - std::mem::replace(start, end)))
}

fn is_staircase(data: &Dataset, step: f64) -> bool {
    let changes = || data.y.array_windows().map(|[a, b]| ((b - a) / step).abs().round());
    (runs(data).count() as f64) < (1.0 - TIED) * data.count() as f64
        && changes().filter(|&change| change == 1.0).count() as f64
            > SINGLE * changes().filter(|&change| change > 0.0).count() as f64
}

impl Rounding {
    /// `None` unless the readings lie on a lattice. Any step may make a staircase, but else only a decimal place counts.
    pub(super) fn of(data: &Dataset, inputs: usize) -> Option<Self> {
        let levels = Some(levels(&data.y)).filter(|levels| levels.len() >= FEWEST_LEVELS)?;
        let least = resolution(&data.y);
        if inputs == 1 && is_lattice(&levels, least) && is_staircase(data, least) {
            return Some(Self { step: least, is_staircase: true });
        }
        let first = (least * (1.0 + OFF_LATTICE)).log10().floor().min(0.0) as i32;
        let mut decimals =
            (0..).map(|place| 10f64.powi(first - place)).take_while(|&step| step >= FINEST * least);
        decimals.find(|&step| is_lattice(&levels, step)).map(|step| Self { step, is_staircase: false })
    }

    /// The standard deviation that it adds to one reading.
    pub fn error(self) -> f64 {
        rounding_error(self.step)
    }

    /// Error bars for a staircase. The curve is known best where the reading changes: there it is half a step from
    /// both. The rest of a run, however long, only says that the curve stays within half a step.
    pub(super) fn error_bars(self, data: &Dataset) -> Vec<f64> {
        let mut bars = Vec::with_capacity(data.count());
        for length in runs(data) {
            let has_change = [!bars.is_empty(), bars.len() + length < data.count()];
            bars.extend((0..length).map(|row| {
                let near = |(distance, _): (usize, bool)| (distance as f64).powi(-2);
                let changes =
                    [row + 1, length - row].into_iter().zip(has_change).filter(|end| end.1).map(near);
                0.5 * self.step / (changes.sum::<f64>() + (length as f64).recip()).sqrt()
            }));
        }
        bars
    }
}
