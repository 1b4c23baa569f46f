//! The kernel of a straight line through the first x, whose amplitude is the spread of its slope.

use kernels::{Factor, Formula, KernelType, Markov, MarkovForm, Pair, Parameter, Product, Real, Step};

/// A line could be a term of the mean. As a kernel it is straight behind a zoom too.
pub(super) struct Linear;

impl Linear {
    /// It as a whole kernel's only term, with the first hyperparameter as its amplitude.
    pub fn term() -> Product {
        let kind = KernelType::of::<Self>();
        let factor = Factor {
            path: "kernel".into(),
            kind,
            inputs: vec![0],
            scales: Vec::new(),
            parameters: Vec::new(),
        };
        Product { amplitude: 0, weights: Vec::new(), factors: vec![factor] }
    }
}

impl Formula for Linear {
    const NAME: &'static str = "linear";
    const ABOUT: &'static str = "";
    const PARAMETERS: &'static [Parameter] = &[];
    const INPUTS: usize = 1;
    const AMPLITUDE_POWER: f64 = 1.0;

    #[inline(always)]
    fn correlation<R: Real>(_: &[R], pair: &impl Pair<R>) -> R {
        let (a, b) = pair.coordinates(0);
        a * b
    }

    fn markov() -> Option<MarkovForm> {
        Some(MarkovForm::of::<Self, 2>())
    }
}

impl Markov<2> for Linear {
    #[inline(always)]
    fn step<R: Real>(_: &[R], gap: R) -> Step<R, 2> {
        let zero = gap.constant(0.0);
        let one = gap.constant(1.0);
        Step { transition: [[one, gap], [zero, one]], noise: [[zero; 2]; 2] }
    }

    #[inline(always)]
    fn marginal<R: Real>(_: &[R], x: R) -> [[R; 2]; 2] {
        [[x * x, x], [x, x.constant(1.0)]]
    }
}
