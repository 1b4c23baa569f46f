//! A state-space form as solvers see it, whatever its formula.

use linalg_core::Block;

use crate::MAX_PARAMETERS;

/// A setting in each lane.
#[derive(Clone, Copy, Debug)]
pub(crate) struct LaneSettings {
    pub parameters: [Block; MAX_PARAMETERS],
    pub variance: Block,
}

/// A [`Markov`](crate::Markov) form with its type erased. It fills row-major matrices, one for each gap or place.
#[derive(Clone, Copy, Debug)]
pub struct MarkovForm {
    pub(crate) size: usize,
    pub(crate) steps: fn(&LaneSettings, &[Block], &mut [Block], &mut [Block]),
    pub(crate) marginals: fn(&LaneSettings, &[Block], &mut [Block]),
}
