//! An axis: where values fall on it, and its ticks.

use experiment::figures::rounded;
use plotters::coord::ranged1d::Ranged;
use plotters::coord::types::RangedCoordf64;

#[derive(Clone)]
enum Ticks {
    Linear,
    Log,
    /// The values are days since 1970.
    Dates,
    /// A name at each whole number from zero.
    Names(Vec<String>),
    Hidden,
}

#[derive(Clone)]
pub(crate) struct Scale {
    label: String,
    /// The ends, as logs on a log axis.
    from: f64,
    to: f64,
    ticks: Ticks,
}

fn extent(values: impl IntoIterator<Item = f64>) -> (f64, f64) {
    let finite = values.into_iter().filter(|value| value.is_finite());
    let (low, high) =
        finite.fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), x| (low.min(x), high.max(x)));
    let margin = if low == 0.0 { 1.0 } else { 0.1 * low.abs() };
    if low < high {
        (low, high)
    } else if low == high {
        (low - margin, high + margin)
    } else {
        (0.0, 1.0)
    }
}

impl Scale {
    /// An axis that just holds these values.
    pub fn linear(label: &str, values: impl IntoIterator<Item = f64>) -> Self {
        let (from, to) = extent(values);
        Self { label: label.into(), from, to, ticks: Ticks::Linear }
    }

    pub fn log(label: &str, values: impl IntoIterator<Item = f64>) -> Self {
        Self { ticks: Ticks::Log, ..Self::linear(label, values.into_iter().map(f64::ln)) }
    }

    pub fn dates(label: &str, values: impl IntoIterator<Item = f64>) -> Self {
        Self { ticks: Ticks::Dates, ..Self::linear(label, values) }
    }

    /// The first name is at the top of an upright axis.
    pub fn names(names: Vec<String>) -> Self {
        Self { label: String::new(), from: names.len() as f64 - 0.5, to: -0.5, ticks: Ticks::Names(names) }
    }

    /// From zero to a little above these values, without ticks.
    pub fn heights(label: &str, values: impl IntoIterator<Item = f64>) -> Self {
        let top = Self::linear(label, values.into_iter().chain([0.0]));
        Self { to: 1.06 * top.to, ticks: Ticks::Hidden, ..top }
    }

    /// Leaves this share of its length free at each end.
    pub fn padded(self, share: f64) -> Self {
        let margin = share * (self.to - self.from);
        Self { from: self.from - margin, to: self.to + margin, ..self }
    }

    /// How far along the axis a value lies, from 0 to 1.
    pub fn fraction(&self, value: f64) -> f64 {
        (if let Ticks::Log = self.ticks { value.max(f64::MIN_POSITIVE).ln() } else { value } - self.from)
            / (self.to - self.from)
    }

    /// Its label, and up to about `most` ticks as fractions with their text.
    pub fn ticks(&self, most: usize) -> (String, Vec<(f64, String)>) {
        let (suffix, ticks) = match &self.ticks {
            Ticks::Hidden => Default::default(),
            Ticks::Names(names) => {
                (String::new(), names.iter().enumerate().map(|(k, name)| (k as f64, name.clone())).collect())
            }
            Ticks::Log if self.to - self.from > 2.0 => (String::new(), log_ticks(self.from, self.to, most)),
            Ticks::Log => linear_ticks(self.from.exp(), self.to.exp(), most),
            Ticks::Dates => (String::new(), series::date_ticks(self.from, self.to, most)),
            Ticks::Linear => linear_ticks(self.from, self.to, most),
        };
        let ticks = ticks.into_iter().map(|(value, text)| (self.fraction(value), text));
        (
            format!("{}{suffix}", self.label),
            ticks.filter(|(at, _)| (-1e-9..=1.0 + 1e-9).contains(at)).collect(),
        )
    }
}

/// A number without trailing zeros, and with a true minus sign.
fn short(value: f64) -> String {
    let text = if value == 0.0 || (1e-4..1e7).contains(&value.abs()) {
        rounded(value, 12).parse::<f64>().unwrap_or(value).to_string()
    } else {
        format!("{:e}", rounded(value, 15).parse::<f64>().unwrap_or(value))
    };
    text.replace('-', "\u{2212}")
}

fn log_ticks(from: f64, to: f64, most: usize) -> Vec<(f64, String)> {
    let decades = (to - from) / std::f64::consts::LN_10;
    let multiples: &[f64] = if 3.0 * decades <= most as f64 {
        &[1.0, 2.0, 5.0]
    } else if 2.0 * decades <= most as f64 + 1.0 {
        &[1.0, 3.0]
    } else {
        &[1.0]
    };
    let stride = (decades / most as f64).ceil() as i32;
    let powers = from.exp().log10().floor() as i32..=to.exp().log10().ceil() as i32;
    let values = powers
        .filter(|power| power % stride == 0)
        .flat_map(|power| multiples.iter().map(move |m| m * 10f64.powi(power)));
    values.map(|value| (value, short(value))).collect()
}

/// Ticks stay short by moving a common offset into the axis's label.
fn linear_ticks(from: f64, to: f64, most: usize) -> (String, Vec<(f64, String)>) {
    let unit = 10f64.powf((to - from).log10().floor());
    let offset = if from.abs() > 1e5 * unit { (from / (10.0 * unit)).floor() * 10.0 * unit } else { 0.0 };
    let places = RangedCoordf64::from((from - offset) / unit..(to - offset) / unit).key_points(most);
    let ticks = places
        .into_iter()
        .map(|place| (place * 1e3).round() / 1e3 * unit + 0.0)
        .map(|tick| (tick + offset, short(tick)));
    let suffix = match offset {
        0.0 => String::new(),
        _ => format!(" {} {}", if offset > 0.0 { '\u{2212}' } else { '+' }, short(offset.abs())),
    };
    (suffix, ticks.collect())
}
