//! A shape that repeats along the first input, as a sum of harmonics whose coefficients are integrated out.

use std::f64::consts::TAU;

use serde::{Deserialize, Serialize};

/// Across the data, the phase and the height of a drifting wave change by about this share of its amplitude.
const DRIFT: f64 = 0.3;

/// Its two parameters are its standard deviation, and the power by which that of the k-th harmonic falls with k.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
pub struct Season {
    /// Its period.
    pub period: f64,
    /// How many harmonics it has, counting the first.
    pub harmonics: usize,
    /// Whether the period was estimated. The first harmonic may then drift, which carries the doubt about it.
    pub is_estimated: bool,
}

/// One column of a season.
#[derive(Clone, Copy)]
pub(crate) struct Wave {
    harmonic: usize,
    /// In radians for a unit of x.
    frequency: f64,
    /// A quarter turn makes it a sine.
    phase: f64,
    /// The span, if it grows in proportion to the distance from the middle of that.
    span: Option<f64>,
}

impl Season {
    pub(crate) fn waves(self, span: f64) -> impl Iterator<Item = Wave> {
        let steady = (1..=self.harmonics).map(|harmonic| (harmonic, None));
        steady.chain(self.is_estimated.then_some((1, Some(span)))).flat_map(move |(harmonic, span)| {
            let frequency = TAU * harmonic as f64 / self.period;
            [0.0, 0.25 * TAU].map(|phase| Wave { harmonic, frequency, phase, span })
        })
    }

    /// The prior variance of each of its waves.
    pub(crate) fn variances(self, amplitude: f64, decay: f64) -> impl Iterator<Item = f64> {
        let shares: Vec<f64> = (1..=self.harmonics).map(|k| (k as f64).powf(-2.0 * decay)).collect();
        let unit = amplitude * amplitude / shares.iter().sum::<f64>();
        self.waves(1.0)
            .map(move |wave| unit * shares[wave.harmonic - 1] * wave.span.map_or(1.0, |_| DRIFT * DRIFT))
    }
}

impl Wave {
    /// Its height at x, and the derivative of that.
    fn envelope(self, x: f64) -> (f64, f64) {
        self.span.map_or((1.0, 0.0), |span| (x / span - 0.5, span.recip()))
    }

    pub fn value(self, x: f64) -> f64 {
        self.envelope(x).0 * (self.frequency * x - self.phase).cos()
    }

    pub fn slope(self, x: f64) -> f64 {
        let (sine, cosine) = (self.frequency * x - self.phase).sin_cos();
        let (height, growth) = self.envelope(x);
        growth * cosine - height * self.frequency * sine
    }
}
