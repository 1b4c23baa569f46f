//! The likelihood averaged over a pair of antithetic samples, which is what variational inference needs.

use linalg_core::{Block, LANES, Vector, with_lanes};

use crate::instance::Instance;
use crate::likelihood::Likelihood;

/// Means over the two functions `centre ± offset`.
#[derive(Clone, Debug)]
pub struct Mirrored {
    /// The log likelihood of all rows, less its constants.
    pub log_likelihood: f64,
    /// Each row's derivative of that by the function.
    pub slopes: Vec<f64>,
    /// Each row's Fisher information.
    pub information: Vec<f64>,
}

/// The columns are the values, the sizes, the centre and the offset.
pub(crate) fn mirrored<L: Likelihood>(instance: &Instance<L>, columns: [&[f64]; 4]) -> Mirrored {
    with_lanes!(zero => in_lanes(zero, instance, columns))
}

#[inline(always)]
fn in_lanes<V: Vector, L: Likelihood>(zero: V, instance: &Instance<L>, columns: [&[f64]; 4]) -> Mirrored {
    let count = columns[0].len();
    let mut out = Mirrored {
        log_likelihood: 0.0,
        slopes: Vec::with_capacity(count),
        information: Vec::with_capacity(count),
    };
    for start in (0..count).step_by(LANES) {
        let rows = start..count.min(start + LANES);
        let [y, sizes, centre, offset] =
            columns.map(|column| Block::padded(column[rows.clone()].iter().copied()));
        let size = instance.total(zero.load(&sizes));
        let above = zero.load(&centre) + zero.load(&offset);
        let below = zero.load(&centre) - zero.load(&offset);
        let up = instance.likelihood.terms(zero.load(&y), size, above);
        let down = instance.likelihood.terms(zero.load(&y), size, below);
        let information = instance.fisher(size, above) + instance.fisher(size, below);
        out.log_likelihood += 0.5 * (up[0] + down[0]).block().0[..rows.len()].iter().sum::<f64>();
        out.slopes.extend_from_slice(&((up[1] + down[1]) * 0.5).block().0[..rows.len()]);
        out.information.extend_from_slice(&(information * 0.5).block().0[..rows.len()]);
    }
    out
}
