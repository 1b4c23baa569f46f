//! Splits a lattice into modes.

use crate::lattice::{ABSENT, Lattice};

/// A top must stand this far above the pass to a higher one to be a mode. A ridge that runs across the
/// lattice's axes has bumps nearly this high.
const PROMINENCE: f64 = 1.0;

/// The node at the top of each node's mode, found by lowering a water level from the highest node.
pub(crate) fn tops(lattice: &Lattice) -> Vec<usize> {
    let height = |node: usize| lattice.scores[node].log_density;
    let mut order: Vec<usize> = (0..lattice.scores.len()).collect();
    order.sort_by(|&a, &b| height(b).total_cmp(&height(a)));
    let mut parent = vec![usize::MAX; order.len()];
    for &node in &order {
        let around = lattice
            .around(node)
            .iter()
            .flatten()
            .filter(|&&other| other != ABSENT)
            .map(|&other| other as usize);
        let uphill = around.clone().filter(|&other| parent[other] != usize::MAX);
        let Some(steepest) = uphill.max_by(|&a, &b| height(a).total_cmp(&height(b))) else {
            parent[node] = node;
            continue;
        };
        parent[node] = top(&mut parent, steepest);
        for other in around {
            if parent[other] != usize::MAX {
                let a = top(&mut parent, node);
                let b = top(&mut parent, other);
                let (lower, higher) = if height(a) < height(b) { (a, b) } else { (b, a) };
                if height(lower) - height(node) < PROMINENCE {
                    parent[lower] = higher;
                }
            }
        }
    }
    (0..order.len()).map(|node| top(&mut parent, node)).collect()
}

fn top(parent: &mut [usize], mut node: usize) -> usize {
    while parent[node] != node {
        parent[node] = parent[parent[node]];
        node = parent[node];
    }
    node
}
