//! Single numbers that describe the curve: its integral and its maximum.

use gp_posterior::{Failure, Part};
use grid_inference::Marginal;
use ndarray::{Array1, ArrayView1, Axis};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use serde::Serialize;

use super::Ensemble;
use crate::conditioned::Thinned;
use crate::{Error, Link, NewPoints, Progress, Result, Silent};

/// The most draws behind an integral or a maximum. They give its spread to about 1%.
const DRAWS: usize = 8000;
/// Fine curves get fewer draws, so that the numbers drawn stay near this.
const MOST_DRAWN: usize = 8_000_000;
/// But never fewer than give the spread to about 5%.
const FEWEST_DRAWS: usize = 256;
/// The nodes of the smoothest curve, on which the trapezoid rule errs far less than the draws do.
const FEWEST_NODES: usize = 401;
/// The nodes of the finest, as for a default curve.
const MOST_NODES: usize = 50_000;
/// Every setting is drawn from, so the nodes stay this far below the limit that a cubic solver sets for a few draws.
const DENSE_SHARE: usize = 6;
/// Each closer look at a maximum is up to a hundred times finer.
const MOST_ZOOMS: usize = 2;
/// The nodes are fine enough once the place's standard deviation covers this many.
const RESOLVED: f64 = 8.0;
/// A closer look reaches this many standard deviations, and two nodes, beyond the place's interval.
const MARGIN: f64 = 3.0;
/// Settings are drawn from this many at a time, which bounds the memory.
const AT_ONCE: usize = 16;

/// One number's posterior.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[allow(missing_docs)]
pub struct Interval {
    pub mean: f64,
    pub sd: f64,
    pub q025: f64,
    pub median: f64,
    pub q975: f64,
}

/// The highest point of a curve.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Maximum {
    /// How high it is.
    pub height: Interval,
    /// Where it is. A date is in days since 1970.
    pub place: Interval,
}

/// Joint draws on one grid, each reduced to a few numbers.
struct Reduced<const N: usize>(Vec<(f64, [f64; N])>);

impl<const N: usize> Reduced<N> {
    fn interval(&self, k: usize) -> Result<Interval> {
        self.capped_interval(k, k)
    }

    /// The quantiles of one number, with the mean and the spread of another that was taken under [`Link::ceiling`].
    fn capped_interval(&self, whole: usize, capped: usize) -> Result<Interval> {
        let marginal = Marginal::new(self.0.iter().map(|(weight, values)| (values[whole], *weight)))
            .ok_or_else(|| Error::numerical("the function could not be drawn", Failure::Overflow))?;
        let [q025, median, q975] = [0.025, 0.5, 0.975].map(|probability| marginal.quantile(probability));
        let total: f64 = self.0.iter().map(|(weight, _)| weight).sum();
        let average = |value: &dyn Fn(f64) -> f64| {
            self.0.iter().map(|(weight, values)| weight / total * value(values[capped])).sum::<f64>()
        };
        let first = self.0[0].1[capped];
        let mean = first + average(&|value| value - first);
        let sd = average(&|value| (value - mean).powi(2)).sqrt();
        if !(sd + q975).is_finite() {
            let problem = "the data leave the curve too uncertain for its integral or maximum to fit in a number. \
                           Choose a range nearer to the data, or a narrower prior for the amplitude";
            return Err(Error::at("predict", problem));
        }
        Ok(Interval { mean, sd, q025, median, q975 })
    }
}

impl Ensemble {
    /// The highest function that counts toward a mean response at each of `x`.
    fn ceilings(&self, x: &Array1<f64>, progress: &dyn Progress) -> Result<Vec<f64>> {
        let link = self.data().link();
        if link != Link::Log {
            return Ok(vec![f64::INFINITY; x.len()]);
        }
        let curve = self.predict_at(&x.view().insert_axis(Axis(1)).into(), &Silent(progress))?;
        Ok(curve.function.iter().map(|band| link.ceiling(band.mean, band.sd)).collect())
    }

    fn check_range(&self, question: &str, (from, to): (f64, f64)) -> Result<()> {
        self.data().check_one_input(question)?;
        if from > to {
            return Err(Error::at(question, format!("its range runs backward, from {from} to {to}")));
        }
        self.checked(&ndarray::array![[from], [to]].into()).map(drop)
    }

    /// Points over a range that resolve the curve, as the fit sees it.
    fn nodes(&self, (from, to): (f64, f64)) -> Array1<f64> {
        let from = self.data().working(from);
        let to = self.data().working(to);
        let needed = self.modes.first().map_or(0.0, |(place, _)| 2.0 * self.points_needed(place, to - from));
        let count = (needed as usize).clamp(FEWEST_NODES, MOST_NODES).min(self.draw_limit() / DENSE_SHARE);
        self.with_detail(Array1::linspace(from, to, count).to_vec())
            .into_iter()
            .map(|x| self.data().restored(x))
            .collect()
    }

    /// The integral over a range of x, in the units of x and y.
    pub fn integral(&self, range: (f64, f64), progress: &dyn Progress) -> Result<Interval> {
        self.check_range("predict.integral", range)?;
        let x = self.nodes(range);
        let widths =
            Array1::from_shape_fn(x.len(), |k| 0.5 * (x[(k + 1).min(x.len() - 1)] - x[k.saturating_sub(1)]));
        // Summing about the data's mean keeps the digits of a curve far from zero.
        let base = self.data().response(self.data().dataset.mean);
        let ceilings = self.ceilings(&x, progress)?;
        let integrals = |draw: ArrayView1<f64>| {
            let mut excess = [0.0; 2];
            for ((&value, &ceiling), width) in draw.iter().zip(&ceilings).zip(&widths) {
                let response = self.data().response(value);
                excess[0] += (response - base) * width;
                excess[1] +=
                    (if value > ceiling { self.data().response(ceiling) } else { response } - base) * width;
            }
            excess.map(|excess| base * (range.1 - range.0) + excess)
        };
        let parts: Vec<_> = self.active().map(|part| (part, None)).collect();
        progress.stage("integrating the curve", Some((100, "%")));
        let reduced = self.reduce(&parts, &x, progress, integrals)?;
        reduced.capped_interval(0, 1)
    }

    /// The highest point of the curve within a range of x, in the units of x and y.
    pub fn maximum(&self, range: (f64, f64), progress: &dyn Progress) -> Result<Maximum> {
        let parts: Vec<_> = self.active().map(|part| (part, None)).collect();
        let ceilings = |x: &Array1<f64>| self.ceilings(x, progress);
        self.highest(&parts, range, progress, ceilings, |value, _| self.data().response(value))
    }

    /// The highest point of the derivative within a range of x.
    pub fn steepest(&self, range: (f64, f64), progress: &dyn Progress) -> Result<Maximum> {
        let smooth = self.differentiable(&[])?;
        let parts: Vec<_> = smooth.iter().map(|kept| (&kept.part, Some(&kept.steps[..]))).collect();
        let unbounded = |x: &Array1<f64>| Ok(vec![f64::INFINITY; x.len()]);
        self.highest(&parts, range, progress, unbounded, |slope, x| {
            if parts.is_empty() {
                0.0
            } else if self.data().log_x {
                slope / x
            } else {
                slope
            }
        })
    }

    /// The search closes in until its nodes are much finer than the doubt about the place.
    fn highest(
        &self,
        parts: &[(&Thinned, Option<&[f64]>)],
        mut range: (f64, f64),
        progress: &dyn Progress,
        ceilings: impl Fn(&Array1<f64>) -> Result<Vec<f64>>,
        height: impl Fn(f64, f64) -> f64,
    ) -> Result<Maximum> {
        self.check_range("predict.maximum", range)?;
        let mut zooms = 0;
        loop {
            let x = self.nodes(range);
            let ceilings = ceilings(&x)?;
            let top = |draw: ArrayView1<f64>| {
                let mut best = [f64::NEG_INFINITY, 0.0, 0.0];
                let mut capped = f64::NEG_INFINITY;
                for (node, (&value, &x)) in draw.iter().zip(&x).enumerate() {
                    let own = height(value, x);
                    best = if own > best[0] { [own, x, node as f64] } else { best };
                    capped = capped.max(if value > ceilings[node] { height(ceilings[node], x) } else { own });
                }
                [best[0], best[1], best[2], capped]
            };
            progress.stage("finding the maximum", Some((100, "%")));
            let reduced = self.reduce(parts, &x, progress, top)?;
            let nodes = reduced.interval(2)?;
            let first = (nodes.q025 - MARGIN * nodes.sd - 2.0).max(0.0) as usize;
            let last = (nodes.q975 + MARGIN * nodes.sd + 3.0) as usize;
            if nodes.sd > RESOLVED || zooms == MOST_ZOOMS {
                return Ok(Maximum { height: reduced.capped_interval(0, 3)?, place: reduced.interval(1)? });
            }
            (range, zooms) = ((x[first], x[last.min(x.len() - 1)]), zooms + 1);
        }
    }

    /// Draws at `x` from each part, or from its derivative where it has steps.
    ///
    /// Each draw also counts mirrored about its mean, so that anything linear gets its exact mean.
    fn reduce<const N: usize>(
        &self,
        parts: &[(&Thinned, Option<&[f64]>)],
        x: &Array1<f64>,
        progress: &dyn Progress,
        reduce: impl Fn(ArrayView1<f64>) -> [f64; N],
    ) -> Result<Reduced<N>> {
        let points = NewPoints::from(x.view().insert_axis(Axis(1)));
        let targets = self.checked(&points)?.locate(0..x.len(), true);
        if self.parts.is_empty() {
            return Ok(Reduced(vec![(
                1.0,
                reduce(Array1::from_elem(x.len(), self.data().dataset.y[0]).view()),
            )]));
        }
        let total: f64 = parts.iter().flat_map(|(part, _)| &part.weights).sum();
        let slots = parts.iter().map(|(part, _)| part.weights.len()).sum::<usize>().max(AT_ONCE);
        let each = (MOST_DRAWN / x.len()).clamp(FEWEST_DRAWS, DRAWS).div_ceil(slots);
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(self.problem.inference.seed);
        let mut reduced = Vec::new();
        let mut failure = None;
        for &(part, steps) in parts {
            let function = part.candidate.function(&[]);
            let copies = |row: usize| ((part.weights[row] / total * slots as f64).round() as usize).max(1);
            let rows: Vec<usize> =
                (0..part.weights.len()).flat_map(|row| std::iter::repeat_n(row, copies(row))).collect();
            for rows in rows.chunks(AT_ONCE) {
                progress.check()?;
                let seeds: Vec<u64> = rows.iter().map(|_| rng.random()).collect();
                let steps = steps.map(|steps| rows.iter().map(|&row| steps[row]).collect::<Vec<f64>>());
                let which = Part { steps: steps.as_deref(), ..function.part() };
                let settings = part.settings.select(Axis(0), rows);
                for (&row, sample) in
                    rows.iter().zip(part.draws(settings.view(), &targets, which, &seeds, each))
                {
                    progress.advanced(100.0 * part.weights[row] / total / copies(row) as f64);
                    let Ok(draws) = sample.inspect_err(|&cause| failure = Some(cause)) else { continue };
                    let draws = draws.mirrored();
                    reduced.extend(
                        draws.map(|draw| (part.weights[row] / copies(row) as f64, reduce(draw.view()))),
                    );
                }
            }
        }
        match failure.filter(|_| reduced.is_empty()) {
            Some(cause) => Err(Error::numerical("the function could not be drawn", cause)),
            None => Ok(Reduced(reduced)),
        }
    }
}
