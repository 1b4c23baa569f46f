//! A k-d tree for the two searches that general ones do not offer: the farthest point from all chosen so far,
//! and the nearest to a group among those below a rank.

use std::collections::BinaryHeap;
use std::ops::Range;

/// The most points in a leaf, which are quicker to scan than to split.
const LEAF: usize = 16;
/// This many points tell which input is the widest.
const SAMPLED: usize = 256;
/// More points than this repay splitting on two threads.
const PARALLEL_SPLIT: usize = 4096;
/// Searches are exact in up to this many inputs.
const EXACT_INPUTS: f64 = 3.0;
/// The power of the inputs beyond that by which the slack grows, which keeps a search's time in bounds.
const SLACK_POWER: f64 = 1.5;
/// An input counts in full once the widest is no more than this many times as wide.
const FULL_WIDTH: f64 = 4.0;

/// Points are known by their place in the tree's own order.
pub(super) struct Tree {
    pub inputs: usize,
    /// Each point's coordinates in turn.
    coordinates: Vec<f64>,
    /// The index that each point was given under.
    pub rows: Vec<u32>,
    /// The low and the high end along each input, for each node. Node k has the children 2k and 2k + 1.
    boxes: Vec<(f64, f64)>,
    /// Boxes count as this much farther, squared. An exact search in many inputs would visit nearly all of them.
    slack: f64,
}

/// A rank for each point of a tree, and the least in each node.
pub(super) struct Ranks {
    pub of: Vec<u32>,
    least: Vec<u32>,
}

#[derive(Clone)]
struct Node(usize, Range<usize>);

/// Where a run is cut, so that all its parts but the last hold `unit` items in the end.
fn middle(length: usize, unit: usize) -> usize {
    length.div_ceil(unit).div_ceil(2) * unit
}

impl Node {
    fn children(&self) -> Option<[Self; 2]> {
        let cut = self.1.start + middle(self.1.len(), LEAF);
        (self.1.len() > LEAF)
            .then(|| [Self(2 * self.0, self.1.start..cut), Self(2 * self.0 + 1, cut..self.1.end)])
    }
}

fn extent(values: impl Iterator<Item = f64>) -> (f64, f64) {
    values.fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), x| (low.min(x), high.max(x)))
}

/// Reorders points so that each run of `unit` is compact, by halving across the widest input.
fn arrange(coordinates: &[f64], inputs: usize, points: &mut [u32], unit: usize) {
    if points.len() <= unit {
        return;
    }
    let at = |point: &u32, input: usize| coordinates[*point as usize * inputs + input];
    let width = |input: usize| {
        let (low, high) =
            extent(points.iter().step_by(points.len() / SAMPLED + 1).map(|point| at(point, input)));
        (high - low, input)
    };
    let (_, widest) = (0..inputs).map(width).max_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default();
    let cut = middle(points.len(), unit);
    points.select_nth_unstable_by(cut, |a, b| at(a, widest).total_cmp(&at(b, widest)));
    let (lower, upper) = points.split_at_mut(cut);
    let half = |points: &mut [u32]| arrange(coordinates, inputs, points, unit);
    if cut > PARALLEL_SPLIT {
        rayon::join(|| half(lower), || half(upper));
    } else {
        [lower, upper].into_iter().for_each(half);
    }
}

impl Tree {
    /// Takes each point's coordinates in turn.
    pub fn new(coordinates: &[f64], inputs: usize) -> Self {
        let mut rows: Vec<u32> = (0..(coordinates.len() / inputs) as u32).collect();
        arrange(coordinates, inputs, &mut rows, LEAF);
        let mut tree = Self {
            inputs,
            coordinates: rows
                .iter()
                .flat_map(|&row| &coordinates[row as usize * inputs..][..inputs])
                .copied()
                .collect(),
            boxes: vec![(0.0, 0.0); 2 * rows.len().div_ceil(LEAF).next_power_of_two() * inputs],
            rows,
            slack: 1.0,
        };
        tree.enclose(tree.root());
        tree.slack = (tree.dimension() / EXACT_INPUTS).max(1.0).powf(SLACK_POWER);
        tree
    }

    fn root(&self) -> Node {
        Node(1, 0..self.rows.len())
    }

    fn enclose(&mut self, node: Node) {
        node.children().into_iter().flatten().for_each(|child| self.enclose(child));
        for input in 0..self.inputs {
            self.boxes[node.0 * self.inputs + input] = match node.children() {
                Some(pair) => {
                    extent(pair.iter().flat_map(|child| <[f64; 2]>::from(self.bounds(child)[input])))
                }
                None => extent(node.1.clone().map(|point| self.point(point as u32)[input])),
            };
        }
    }

    fn bounds(&self, node: &Node) -> &[(f64, f64)] {
        &self.boxes[node.0 * self.inputs..][..self.inputs]
    }

    /// How many inputs the points spread along, as neighbours see it: a thin direction counts for less than one.
    pub fn dimension(&self) -> f64 {
        let widths = || self.bounds(&self.root()).iter().map(|(low, high)| high - low);
        let widest = widths().fold(f64::MIN_POSITIVE, f64::max);
        widths().map(|width| (FULL_WIDTH * width / widest).min(1.0)).sum::<f64>().max(1.0)
    }

    pub fn point(&self, point: u32) -> &[f64] {
        &self.coordinates[point as usize * self.inputs..][..self.inputs]
    }

    /// Reorders points so that each run of `unit` is compact.
    pub fn tile(&self, points: &mut [u32], unit: usize) {
        arrange(&self.coordinates, self.inputs, points, unit);
    }

    /// The squared distance to the nearest of `group`, which holds coordinates in turn.
    fn to_point(&self, group: &[f64], point: usize) -> f64 {
        let point = self.point(point as u32);
        let square = |own: &[f64]| own.iter().zip(point).map(|(a, b)| (a - b) * (a - b)).sum::<f64>();
        group
            .chunks_exact(self.inputs)
            .map(square)
            .fold(f64::INFINITY, |least, new| if new < least { new } else { least })
    }

    /// The squared distance between a box and a node's.
    fn to_node(&self, bounds: impl Iterator<Item = (f64, f64)>, node: &Node) -> f64 {
        let gap = |((from, to), (low, high)): ((f64, f64), &(f64, f64))| {
            (low - to).max(from - high).max(0.0).powi(2)
        };
        self.slack * bounds.zip(self.bounds(node)).map(gap).sum::<f64>()
    }

    /// Every point, of which each of the first `count` is the farthest from those before it.
    pub fn max_min_order(&self, count: usize) -> Vec<u32> {
        let total = self.rows.len();
        let mut gaps = vec![f64::INFINITY; total];
        let mut widest = vec![f64::INFINITY; self.boxes.len() / self.inputs];
        let mut order = Vec::with_capacity(total);
        let mut next = total / 2;
        while order.len() < count {
            order.push(next as u32);
            gaps[next] = -1.0;
            self.narrow(self.root(), next, &mut gaps, &mut widest);
            let mut node = self.root();
            while let Some([lower, upper]) = node.children() {
                node = if widest[lower.0] >= widest[upper.0] { lower } else { upper };
            }
            next = node.1.max_by(|&a, &b| gaps[a].total_cmp(&gaps[b])).unwrap_or(0);
        }
        order.extend((0..total as u32).filter(|&point| gaps[point as usize] >= 0.0));
        order
    }

    /// Shortens each point's gap to the chosen ones, and each node's widest, for a new choice.
    fn narrow(&self, node: Node, chosen: usize, gaps: &mut [f64], widest: &mut [f64]) {
        let at = self.point(chosen as u32);
        if !node.1.contains(&chosen) && self.to_node(at.iter().map(|&x| (x, x)), &node) >= widest[node.0] {
            return;
        }
        widest[node.0] = if let Some(children) = node.children() {
            children.into_iter().for_each(|child| self.narrow(child, chosen, gaps, widest));
            widest[2 * node.0].max(widest[2 * node.0 + 1])
        } else {
            node.1.clone().for_each(|point| gaps[point] = gaps[point].min(self.to_point(at, point)));
            gaps[node.1.clone()].iter().copied().fold(-1.0, f64::max)
        };
    }

    /// The ranks that put the points in this order.
    pub fn ranks(&self, order: &[u32]) -> Ranks {
        fn fill(node: Node, ranks: &mut Ranks) -> u32 {
            let least = match node.children() {
                Some(children) => children.map(|child| fill(child, ranks)).into_iter().min(),
                None => ranks.of[node.1.clone()].iter().copied().min(),
            };
            ranks.least[node.0] = least.unwrap_or(u32::MAX);
            ranks.least[node.0]
        }
        let mut ranks = Ranks { of: vec![0; order.len()], least: vec![0; self.boxes.len() / self.inputs] };
        order.iter().zip(0..).for_each(|(&point, rank)| ranks.of[point as usize] = rank);
        fill(self.root(), &mut ranks);
        ranks
    }

    /// Up to `count` points with a rank under `below` that are not `taken`, nearest to `group` first, with their
    /// squared distances.
    pub fn nearest(
        &self,
        group: &[f64],
        count: usize,
        (ranks, below): (&Ranks, usize),
        taken: &[u32],
    ) -> Vec<(f64, u32)> {
        let around: Vec<(f64, f64)> = (0..self.inputs)
            .map(|input| extent(group.iter().skip(input).step_by(self.inputs).copied()))
            .collect();
        // A box round the group is a quick bound, but in many inputs a loose one.
        let to_node = |node: &Node| match self.slack > 1.0 {
            true => group
                .chunks(self.inputs)
                .map(|at| self.to_node(at.iter().map(|&x| (x, x)), node))
                .fold(f64::MAX, f64::min),
            false => self.to_node(around.iter().copied(), node),
        };
        // The bits of a positive float are ordered as it is.
        let mut found = BinaryHeap::<(u64, u32)>::with_capacity(count + 1);
        let mut bound = f64::INFINITY;
        let mut pending = vec![(0.0, self.root())];
        while let Some((distance, node)) = pending.pop().filter(|_| count > 0) {
            if distance >= bound || ranks.least[node.0] as usize >= below {
                continue;
            }
            if let Some(children) = node.children() {
                let [a, b] = children.map(|child| (to_node(&child), child));
                pending.extend(if a.0 < b.0 { [b, a] } else { [a, b] });
                continue;
            }
            for point in node.1.filter(|&point| (ranks.of[point] as usize) < below) {
                let distance = self.to_point(group, point);
                if distance < bound && !taken.contains(&(point as u32)) {
                    let entry = (distance.to_bits(), point as u32);
                    if found.len() < count {
                        found.push(entry);
                    } else if let Some(mut farthest) = found.peek_mut() {
                        *farthest = entry;
                    }
                    bound = found
                        .peek()
                        .filter(|_| found.len() == count)
                        .map_or(bound, |top| f64::from_bits(top.0));
                }
            }
        }
        found.into_sorted_vec().into_iter().map(|(bits, point)| (f64::from_bits(bits), point)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::normals::Normals;

    fn cloud(count: usize) -> Tree {
        let mut normals = Normals::new(count as u64);
        Tree::new(&(0..3 * count).map(|_| normals.draw()).collect::<Vec<_>>(), 3)
    }

    #[test]
    fn each_point_in_the_order_is_the_farthest_from_those_before() {
        let tree = cloud(300);
        let order = tree.max_min_order(300);
        for k in 1..order.len() {
            let before: Vec<f64> = order[..k].iter().flat_map(|&point| tree.point(point)).copied().collect();
            let farthest = (0..300).map(|point| tree.to_point(&before, point)).fold(0.0, f64::max);
            assert_eq!(tree.to_point(&before, order[k] as usize), farthest);
        }
    }

    #[test]
    fn the_search_finds_what_sorting_every_point_does() {
        for (count, below) in [(5, 5), (17, 3), (500, 120), (500, 500)] {
            let tree = cloud(count);
            let group = [0.1, 0.2, -0.3, 1.0, 0.0, 0.4];
            let order = tree.max_min_order(count / 2);
            let mut all: Vec<_> =
                order[1..below].iter().map(|&point| (tree.to_point(&group, point as usize), point)).collect();
            all.sort_by(|a, b| a.0.total_cmp(&b.0));
            all.truncate(20);
            assert_eq!(tree.nearest(&group, 20, (&tree.ranks(&order), below), &order[..1]), all);
        }
    }
}
