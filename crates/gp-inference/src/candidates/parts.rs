//! The parts of a model's function that results name: its terms, what replicates share, and its derivative.

use gp_posterior::Part;
use kernels::{Formula, Pair, Parameter, Real};

use super::candidate::{Candidate, Kind};
use crate::model::term_name;

/// A difference quotient's step, as a share of the shortest length.
const STEP: f64 = 1e-4;

/// One between rows of a group, and zero between groups. Multiplying by it gives each group its own copy of a term.
pub(super) struct SameGroup;

impl Formula for SameGroup {
    const NAME: &'static str = "group";
    const ABOUT: &'static str = "";
    const PARAMETERS: &'static [Parameter] = &[];

    #[inline(always)]
    fn correlation<R: Real>(_: &[R], pair: &impl Pair<R>) -> R {
        let distance = pair.distance();
        distance.constant(0.0).if_below(distance, distance.constant(0.0), distance.constant(1.0))
    }
}

/// Some products of a kernel, with or without the mean.
pub(crate) struct Selection {
    marked: Vec<bool>,
    has_level: bool,
    has_slopes: bool,
    has_seasons: bool,
}

impl Selection {
    pub fn part(&self) -> Part<'_> {
        let terms = Some(&self.marked[..]).filter(|marked| marked.contains(&false));
        Part {
            terms,
            has_level: self.has_level,
            has_slopes: self.has_slopes,
            has_seasons: self.has_seasons,
            steps: None,
        }
    }
}

impl Candidate {
    /// The function at points whose group is known in the columns `known`. With none, it is what all groups share.
    pub fn function(&self, known: &[usize]) -> Selection {
        let marked = self.groups.iter().map(|groups| groups.iter().all(|group| known.contains(group)));
        Selection { marked: marked.collect(), has_level: true, has_slopes: true, has_seasons: true }
    }

    /// [`Candidate::function`] without its seasons.
    pub fn trend(&self, known: &[usize]) -> Selection {
        Selection { has_seasons: false, ..self.function(known) }
    }

    /// Its seasons alone.
    pub fn seasons(&self) -> Selection {
        Selection {
            marked: vec![false; self.groups.len()],
            has_level: false,
            has_slopes: false,
            has_seasons: true,
        }
    }

    /// The part of [`Candidate::function`] that the term with this name makes.
    pub fn term(&self, name: &str, known: &[usize]) -> Selection {
        let products = self.model.kernel.terms.iter().zip(self.function(known).marked);
        let marked: Vec<bool> =
            products.map(|(product, counts)| counts && term_name(&product.factors[0].path) == name).collect();
        let has_slopes = self.model.kernel.only(&marked).factors().any(|factor| factor.kind.free_slope);
        Selection { marked, has_level: false, has_slopes, has_seasons: false }
    }

    /// The step for the derivative of [`Candidate::function`] at a setting. `None` if it is too rough to have one.
    pub fn derivative_step(&self, setting: &[f64], known: &[usize]) -> Option<f64> {
        let lengths =
            self.parameters.iter().zip(setting).filter(|(parameter, _)| parameter.kind <= Kind::Length);
        let step = STEP * lengths.map(|(_, length)| *length).fold(self.model.kernel.spans[0], f64::min);
        self.model.kernel.only(&self.function(known).marked).has_derivative(setting, step).then_some(step)
    }
}
