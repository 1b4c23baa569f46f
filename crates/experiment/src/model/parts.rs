//! The parts of a model's function that results name: its terms, what replicates share, and its derivative.

use gp_posterior::Part;
use kernels::{Formula, Pair, Parameter, Real};

use super::{Candidate, Kind};
use crate::config::kernel::term_name;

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

/// A term of a sum, as the config names it.
pub(crate) struct Term {
    marked: Vec<bool>,
    has_slope: bool,
}

impl Term {
    pub fn part(&self) -> Part<'_> {
        Part { terms: Some(&self.marked), has_level: false, has_slopes: self.has_slope, steps: None }
    }
}

impl Candidate {
    /// The function that every group shares.
    pub fn shared(&self) -> Part<'_> {
        Part { terms: Some(&self.is_shared[..]).filter(|marked| marked.contains(&false)), ..Part::WHOLE }
    }

    /// The shared part of the term with this name.
    pub fn term(&self, name: &str) -> Term {
        let products = self.model.kernel.terms.iter().zip(&self.is_shared);
        let marked: Vec<bool> = products
            .map(|(product, shared)| *shared && term_name(&product.factors[0].path) == name)
            .collect();
        let has_slope = self.model.kernel.only(&marked).factors().any(|factor| factor.kind.free_slope);
        Term { marked, has_slope }
    }

    /// The step for the shared function's derivative at a setting. `None` if it is too rough to have one.
    pub fn derivative_step(&self, setting: &[f64]) -> Option<f64> {
        let lengths =
            self.parameters.iter().zip(setting).filter(|(parameter, _)| parameter.kind <= Kind::Length);
        let step = STEP * lengths.map(|(_, length)| *length).fold(self.model.kernel.spans[0], f64::min);
        self.model.kernel.only(&self.is_shared).has_derivative(setting, step).then_some(step)
    }
}
