//! Which rivals a problem can have, and which it must.

use crate::candidates::Variant;
use crate::model::{Allowance, Rival};
use crate::problem::Problem;
use crate::search::Prepared;
use crate::{Data, Error, Result};

/// With fewer rows, any departure could be told only from its prior.
const FEWEST_ROWS: usize = 12;
/// A change along x needs this many distinct values of it.
const FEWEST_PLACES: usize = 4;

/// With more rows in several inputs, variants are sought on a sample, and only the best is fitted to them all.
const LARGE_MAP: usize = 12_000;

pub(crate) fn is_large_map(data: &Data) -> bool {
    data.inputs.len() > 1 && data.dataset.count() > LARGE_MAP
}

/// The rivals that are searched among.
pub(crate) struct Scope {
    open: Vec<(Rival, Allowance)>,
    /// Those of the seasons that the user states.
    periods: Vec<f64>,
}

/// What keeps a problem from having a rival, if anything.
fn obstacle(problem: &Problem, rival: Rival) -> Option<&'static str> {
    obstacle_in_model(problem, rival).or_else(|| obstacle_in_rows(&problem.data, rival))
}

/// Whether a rival is allowed and suits the model. Unlike a [`Scope`], that is the same for every group of a batch.
pub(crate) fn suits_model(problem: &Problem, rival: Rival) -> bool {
    problem.model.allowance(rival) != Allowance::Never && obstacle_in_model(problem, rival).is_none()
}

fn is_along_x(rival: Rival) -> bool {
    matches!(rival, Rival::Zoom | Rival::Line | Rival::Trend | Rival::Seasons | Rival::Jumps | Rival::Peaks)
}

fn obstacle_in_rows(data: &Data, rival: Rival) -> Option<&'static str> {
    let has_few_places = || data.dataset.x.along(0).chunk_by(|a, b| a == b).nth(FEWEST_PLACES - 1).is_none();
    (data.dataset.count() < FEWEST_ROWS).then_some("it needs at least 12 rows").or_else(|| {
        (is_along_x(rival) && has_few_places()).then_some("it needs at least 4 distinct values of x")
    })
}

fn obstacle_in_model(Problem { model, inference, data }: &Problem, rival: Rival) -> Option<&'static str> {
    let changes_noise = matches!(rival, Rival::Noise | Rival::Outliers);
    let is_skew = rival == Rival::Skew;
    let has_terms = !(model.kernel.term_names().is_empty() && model.kernel.groups().is_empty());
    let is_single = model.kernel.is_single();
    let obstacles = [
        (!data.family.is_gaussian(), "it needs the gaussian likelihood"),
        (model.field.is_some(), "it does not take a `[field]`"),
        (inference.method.grid().is_some(), "a fixed grid has no axes for its hyperparameters"),
        (is_along_x(rival) && data.inputs.len() > 1, "it takes one input"),
        (rival == Rival::Rotation && data.inputs.len() != 2, "it takes two inputs"),
        (
            rival == Rival::TwoScales && !(2..=3).contains(&data.inputs.len()),
            "it takes two or three inputs. For one, there is the kernel `two-scale`",
        ),
        (
            matches!(rival, Rival::Line | Rival::Rotation | Rival::TwoScales) && !is_single,
            "it takes a single kernel with a scale for each input",
        ),
        (changes_noise && is_large_map(data), "with several inputs it takes up to 12,000 rows"),
        (rival == Rival::Seasons && data.log_x, "it does not take `log_x`"),
        (changes_noise && model.likelihood.is_noiseless(), "it needs a noise above zero"),
        (
            is_skew && data.dataset.err.is_some(),
            "it does not take error bars, or a staircase of rounded readings",
        ),
        (is_skew && data.noise_groups.is_some(), "it does not take `likelihood.noise_by`"),
        (
            is_skew && !model.mean.covariates.is_empty(),
            "the effects of covariates would not be linear under it",
        ),
        (is_skew && has_terms, "the terms of a kernel would not add up under it"),
    ];
    obstacles.into_iter().find_map(|(applies, why)| applies.then_some(why))
}

pub(super) fn refusal(rival: Rival, why: &str) -> Error {
    Error::at(format!("rivals.{}", rival.name()), why)
}

impl Scope {
    /// An error if a rival is asked for that cannot be had.
    pub fn of(problem: &Problem) -> Result<Self> {
        let mut open = Vec::new();
        for rival in Rival::ALL.into_iter().filter(|rival| !rival.is_of_rows()) {
            match (problem.model.allowance(rival), obstacle(problem, rival)) {
                (_, Some(why)) if rival == Rival::Seasons && !problem.model.mean.periods.is_empty() => {
                    return Err(Error::at("mean.periods", why));
                }
                (Allowance::Always, Some(why)) => {
                    return Err(refusal(rival, why));
                }
                (Allowance::Never, _) | (_, Some(_)) => {}
                (allowance, None) => open.push((rival, allowance)),
            }
        }
        Ok(Self { open, periods: problem.model.mean.periods.clone() })
    }

    pub fn open(&self) -> impl Iterator<Item = Rival> {
        self.open.iter().map(|(rival, _)| *rival)
    }

    pub fn allows(&self, rival: Rival) -> bool {
        self.open().any(|own| own == rival)
    }

    pub fn required(&self) -> impl Iterator<Item = Rival> {
        self.open.iter().filter(|(_, allowance)| *allowance == Allowance::Always).map(|(rival, _)| *rival)
    }

    /// Drops the plain models if a rival is required, and returns the likelihoods that were spent on them.
    pub fn discard_if_required(&self, plain: &mut Vec<Prepared>) -> usize {
        self.required().next().map_or(0, |_| plain.drain(..).map(|model| model.evaluations()).sum())
    }

    /// How many of the required rivals and periods a variant lacks.
    pub fn lacking(&self, variant: &Variant) -> usize {
        let lacks = |period: &&f64| variant.departures.seasons.iter().all(|season| season.period != **period);
        self.required().filter(|&rival| !variant.has(rival)).count()
            + self.periods.iter().filter(lacks).count()
    }

    /// Whether a variant may join the average.
    pub fn admits(&self, variant: &Variant) -> bool {
        !variant.is_plain() && self.lacking(variant) == 0
    }
}
