//! The hyperparameters, priors and prior odds of each variant of a plain model.

use std::f64::consts::LN_2;

use gp_posterior::{Departures, Layout, Season, Skew};
use kernels::{Formula, Zoom};
use statrs::function::beta::ln_beta;

use super::candidate::{Candidate, Hyperparameter, Kind};
use super::defaults::Defaults;
use super::line::Linear;
use super::texture::Texture;
use super::variant::{Focus, Variant};
use crate::Result;
use crate::model::{Choice, Rival, SLOW};
use crate::problem::Problem;

/// The pieces that a profile of the noise may have, which are equally likely, and the prior spread of each one's rise.
pub(crate) const PROFILES: [(usize, f64); 4] = [(1, 1.0), (3, 0.9), (6, 0.7), (12, 0.6)];
/// The share of outliers has a beta prior, as if one row had been seen to be one and this many not.
pub(crate) const ORDINARY_ROWS: f64 = 20.0;
/// The median and the log spread of the outliers' multiple, and the least that sets them apart.
const MULTIPLE: (f64, f64, f64) = (6.0, 1.2, 2.0);
/// The prior spread of a shear. At one, ridges run along the diagonal of the data.
const SHEAR: f64 = 1.5;
/// A day, a week and a year, in days.
const CALENDAR: [f64; 3] = [1.0, 7.0, 365.25];
/// The prior odds of a season with some other period.
const UNNAMED_PERIOD: f64 = 0.1;
/// The data place an estimated period within about this share of a cycle across their span.
const PEAK_WIDTH: f64 = 0.2;
/// The width of a season's amplitude, in spreads of the data.
const SEASON: f64 = 0.5;
/// The mean and the spread of the power by which its harmonics fall. A sawtooth has one, and a spike zero.
const DECAY: (f64, f64) = (1.5, 1.2);
/// The widest gap of a skew in spreads of the data. Its log is then nearly straight.
const WIDEST_GAP: f64 = 3.0;
/// A log of x or y is tried if zero lies within this many spans or spreads of them. Further out it is nearly straight.
const FARTHEST_ZERO: (f64, f64) = (1.0, 5.0);
/// The width of a zoom on zero, as a share of the least x. That is the log of x to six digits.
const LOG_WIDTH: f64 = 1e-3;
/// The prior spread of a line's rise over the data, in their spreads. Evenly spaced rows on a line rise by 3.5.
const LINE_RISE: f64 = 4.0;
/// The narrowest zoom as a share of the gap between the rows at its centre, which still sets those apart.
const NARROWEST_ZOOM: f64 = 0.3;
/// The same as a share of the span, beyond which x has no digits left.
const FINEST_ZOOM: f64 = 1e-12;

/// Where half of the values of x lie in this first share of their span, they were chosen to span decades.
const CROWDED: f64 = 0.02;
/// A bump's terms reach over about one in this many of the widths and heights that it might have had.
const BUMP_FORMS: f64 = 20.0;

/// Makes the variants of a problem's plain models.
pub(crate) struct Variants<'a> {
    problem: &'a Problem,
    defaults: Defaults<'a>,
    pub texture: Texture,
}

fn hyperparameter(name: &str, kind: Kind, choice: Choice, guess: Option<f64>) -> Hyperparameter {
    let path = ["rivals"].into_iter().chain(name.split('.')).map(String::from).collect();
    Hyperparameter { path, group: None, kind, choice, is_default: true, guess }
}

impl<'a> Variants<'a> {
    pub fn new(problem: &'a Problem) -> Self {
        let data = &problem.data;
        let defaults = Defaults::new(&problem.model.families, &data.dataset, data.family.link());
        Self { problem, defaults, texture: Texture::of(&data.dataset, data.inputs.len()) }
    }

    /// The prior odds of a model with a rival against the same without. Real tables have each about this often.
    pub fn odds(&self, rival: Rival) -> f64 {
        match rival {
            Rival::Noise | Rival::Skew | Rival::Rotation => 0.5,
            Rival::Outliers | Rival::TwoScales => 0.25,
            Rival::Trend | Rival::Seasons => 1.0,
            Rival::Zoom if self.spans_decades() => 5.0,
            Rival::Zoom => 0.2,
            Rival::Line | Rival::Jumps | Rival::Peaks => 0.1,
            Rival::Repeats | Rival::Rounding | Rival::MissingErrors => 1.0,
        }
    }

    fn spans_decades(&self) -> bool {
        let x = &self.texture.distinct[0];
        x[x.len() / 2] < CROWDED * self.problem.data.dataset.spans[0]
    }

    fn probability_of_focus(&self, focus: Focus) -> f64 {
        match (self.spans_decades(), focus) {
            (false, _) => 0.25,
            (true, Focus::Zero | Focus::Start) => 0.49,
            (true, Focus::End | Focus::Inside) => 0.01,
        }
    }

    /// Whether the log of x exists, and is worth trying.
    pub fn has_log_x(&self) -> bool {
        let data = &self.problem.data;
        let least = data.dataset.origin[0];
        !data.log_x
            && !data.given.x[0].is_date()
            && least > 0.0
            && least < FARTHEST_ZERO.0 * data.dataset.spans[0]
    }

    /// The same for y.
    pub fn has_log_y(&self) -> bool {
        let data = &self.problem.data;
        let least = self.texture.edges[0].value;
        !data.log_y && least > 0.0 && least < FARTHEST_ZERO.1 * data.dataset.spread
    }

    /// A variant with a skew in place of any that it has.
    pub fn skewed(&self, mut variant: Variant, is_downward: bool, is_log: bool) -> Variant {
        let edge = self.texture.edges[usize::from(is_downward)].value;
        variant.departures.skew = Some(Skew { edge, is_downward });
        Variant { is_log, ..variant }
    }

    /// The range of a zoom's width.
    pub fn widths(&self, focus: Focus) -> (f64, f64) {
        let Texture { end_gaps, median_gap, .. } = self.texture;
        let span = self.problem.data.dataset.spans[0];
        let gap = match focus {
            Focus::Zero | Focus::Start => end_gaps[0].min(median_gap),
            Focus::End => end_gaps[1].min(median_gap),
            Focus::Inside => median_gap,
        };
        ((NARROWEST_ZOOM * gap).max(FINEST_ZOOM * span), span)
    }

    /// The range of a skew's gap.
    pub fn gaps(&self, is_downward: bool) -> (f64, f64) {
        let set = &self.problem.data.dataset;
        let least = self.texture.edges[usize::from(is_downward)].clearance;
        (least.clamp(set.noise_floor(), set.spread), WIDEST_GAP * set.spread)
    }

    /// The slope at which the curve rises by so many spreads across the data.
    pub fn slope(&self, rise: f64) -> f64 {
        let set = &self.problem.data.dataset;
        rise * set.spread / set.spans[0]
    }

    /// The periods of the calendar, if x holds dates.
    pub fn calendar(&self) -> &'static [f64] {
        if self.problem.data.given.x[0].is_date() { &CALENDAR } else { &[] }
    }

    /// A period that neither the user nor the calendar names is one of many that might have been found.
    fn log_prior_of_period(&self, season: &Season) -> f64 {
        let span = self.problem.data.dataset.spans[0];
        let cycles = span / season.period;
        if self.calendar().iter().chain(&self.problem.model.mean.periods).any(|&known| known == season.period)
        {
            return 0.0;
        }
        // Periods are log-uniform. A whole number of steps stands for those nearer to it than to the next.
        let share = if season.is_estimated {
            PEAK_WIDTH / cycles
        } else {
            (self.texture.median_gap / season.period).min(1.0 / cycles)
        };
        (UNNAMED_PERIOD * share / (span / self.texture.median_gap).ln().max(1.0)).ln()
    }

    pub fn log_odds(&self, variant: &Variant) -> f64 {
        let Departures { profile, outliers, skew, jumps, seasons, bumps, .. } = &variant.departures;
        let rows = self.problem.data.dataset.count() as f64;
        let of_set =
            |count: f64| ln_beta(1.0 + count, ORDINARY_ROWS + rows - count) - ln_beta(1.0, ORDINARY_ROWS);
        let gaps = (self.texture.distinct[0].len() - 1) as f64;
        let span = self.problem.data.dataset.spans[0];
        // Each is the probability of its particular form, given that the model has that rival.
        let forms = [
            profile.as_ref().map(|_| -((PROFILES.len() * self.texture.distinct.len()) as f64).ln()),
            outliers
                .as_ref()
                .map(|outliers| of_set(outliers.rows.len() as f64) - (1.0 - of_set(0.0).exp()).ln()),
            // Half of all skews are a log, and the rest point either way.
            skew.map(|_| if variant.is_log { 0.5f64 } else { 0.25 }.ln()),
            variant.zoom.map(|focus| self.probability_of_focus(focus).ln()),
            // The two terms may change places, and a climb finds only one of those peaks.
            variant.has_two_scales.then_some(LN_2),
            Some(seasons.iter().map(|season| self.log_prior_of_period(season)).sum()),
            // Each further jump is half as likely, and k of them can be placed in about gapsᵏ / k! ways.
            Some((1..=jumps.len()).map(|k| (0.5 * k as f64 / gaps).ln()).sum()),
            // So is each further bump, whose places are a width apart.
            Some(
                bumps
                    .iter()
                    .zip(1..)
                    .map(|(bump, k)| (0.5 * f64::from(k) * bump.width / span / BUMP_FORMS).ln())
                    .sum(),
            ),
        ];
        forms
            .into_iter()
            .flatten()
            .chain(variant.rivals().into_iter().map(|rival| self.odds(rival).ln()))
            .sum()
    }

    /// The centre and the width.
    fn of_zoom(&self, focus: Focus) -> Result<[Hyperparameter; 2]> {
        let (narrowest, span) = self.widths(focus);
        let least = self.problem.data.dataset.origin[0];
        let centre = match focus {
            Focus::Zero => Choice::Fixed(-least / span),
            Focus::Start => Choice::Fixed(0.0),
            Focus::End => Choice::Fixed(1.0),
            Focus::Inside => self.defaults.signed("uniform", &[0.0, 1.0])?,
        };
        let width = match focus {
            Focus::Zero => Choice::Fixed(LOG_WIDTH * least),
            _ => self.defaults.prior("log-uniform", &[narrowest, span], 0.0)?,
        };
        Ok([
            hyperparameter("zoom.centre", Kind::Number, centre, Some(0.5)),
            hyperparameter(
                "zoom.width",
                if focus == Focus::Zero { Kind::Number } else { Kind::Length },
                width,
                Some(span),
            ),
        ])
    }

    /// In the order of their slots.
    fn of_departures(&self, Variant { departures, is_log, .. }: &Variant) -> Result<Vec<Hyperparameter>> {
        let mut parameters = Vec::new();
        let mut add = |name: &str, choice, guess| {
            parameters.push(hyperparameter(name, Kind::Number, choice, Some(guess)))
        };
        if let Some(profile) = &departures.profile {
            let (_, spread) = PROFILES.into_iter().find(|own| own.0 >= profile.steps).unwrap_or(PROFILES[0]);
            let rise = self.defaults.signed("normal", &[0.0, spread])?;
            (1..=profile.steps)
                .for_each(|k| add(&format!("noise.rise_{k}_of_{}", profile.steps), rise.clone(), 0.0));
        }
        if departures.outliers.is_some() {
            let (median, spread, least) = MULTIPLE;
            add(
                "outliers.multiple",
                self.defaults.prior("log-normal", &[median.ln(), spread], least)?,
                median,
            );
        }
        if let Some(skew) = departures.skew {
            let (least, most) = self.gaps(skew.is_downward);
            let gap = if *is_log {
                Choice::Fixed(skew.edge)
            } else {
                self.defaults.prior("log-uniform", &[least, most], 0.0)?
            };
            add("skew.gap", gap, most);
        }
        let spread = self.problem.data.dataset.spread;
        for Season { period, .. } in &departures.seasons {
            let name = |part: &str| {
                format!("season_{}.{part}", series::figures::rounded(*period, 3).replace('.', "_"))
            };
            add(
                &name("amplitude"),
                self.defaults.prior("half-student-t", &[3.0, SEASON * spread], 0.0)?,
                SEASON * spread,
            );
            add(&name("decay"), self.defaults.signed("normal", &[DECAY.0, DECAY.1])?, DECAY.0);
        }
        // The likelihood is the same anywhere in a gap, so the places are only spread out for predictions.
        (1..=departures.jumps.len()).for_each(|k| add(&format!("jumps.place_{k}"), Choice::Fixed(0.5), 0.5));
        Ok(parameters)
    }

    /// A plain model with a line for its kernel.
    fn straightened(&self, plain: &Candidate) -> Candidate {
        let slope = Choice::Fixed(self.slope(LINE_RISE));
        let mut line = Candidate {
            name: Linear::NAME.into(),
            ordered: Vec::new(),
            groups: vec![Vec::new()],
            ..plain.clone()
        };
        line.model.kernel.terms = vec![Linear::term()];
        line.with_kernel_block([hyperparameter("line.slope", Kind::Amplitude, slope, None)].into())
    }

    pub fn candidate(&self, plain: &Candidate, variant: Variant) -> Result<Candidate> {
        let mut base = if variant.is_straight { self.straightened(plain) } else { plain.clone() };
        if variant.has_two_scales {
            base = with_slow_copy(base);
        }
        if variant.is_rotated {
            let block = base.model.layout.kernel.clone();
            base.model.kernel.shear = Some(block.end);
            let shear = hyperparameter(
                "rotation.shear",
                Kind::Number,
                self.defaults.signed("normal", &[0.0, SHEAR])?,
                Some(0.0),
            );
            let parameters = [&base.parameters[block], &[shear]].concat();
            base = base.with_kernel_block(parameters);
        }
        if let Some(focus) = variant.zoom {
            let block = base.model.layout.kernel.clone();
            base.model.kernel.zoom = Some(Zoom { centre: block.end, width: block.end + 1 });
            let parameters = [&base.parameters[block], &self.of_zoom(focus)?].concat();
            base = base.with_kernel_block(parameters);
        }
        base.parameters.extend(self.of_departures(&variant)?);
        Ok(Candidate {
            model: base.model.with_departures(variant.departures.clone()),
            is_on_trial: true,
            log_odds: self.log_odds(&variant),
            variant,
            ..base
        })
    }
}

/// A model of one term, plus a copy of that under the same priors.
fn with_slow_copy(mut plain: Candidate) -> Candidate {
    let block = plain.model.layout.kernel.clone();
    let mut term = plain.model.kernel.terms[0].clone();
    term.amplitude += block.len();
    let indices =
        term.factors.iter_mut().flat_map(|factor| factor.scales.iter_mut().chain(&mut factor.parameters));
    indices.for_each(|index| *index += block.len());
    plain.model.kernel.terms.push(term);
    plain.groups.push(Vec::new());
    let copy = |own: &Hyperparameter| {
        let mut copy = Hyperparameter { is_default: false, ..own.clone() };
        copy.path.insert(1, SLOW.into());
        copy
    };
    let own = &plain.parameters[block];
    let parameters = own.iter().cloned().chain(own.iter().map(copy)).collect();
    plain.with_kernel_block(parameters)
}

impl Candidate {
    fn with_kernel_block(mut self, parameters: Vec<Hyperparameter>) -> Self {
        let Layout { kernel, mean, likelihood, noise, .. } = self.model.layout.clone();
        self.model.layout = Layout::new(parameters.len(), mean.len(), likelihood.len(), noise.len());
        self.parameters.splice(kernel, parameters);
        self
    }
}
