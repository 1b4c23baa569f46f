//! The state-space form of a whole kernel: terms side by side, and Kronecker products within a term.

use std::ops::Range;

use linalg_core::{Block, Vector, with_lanes};
use ndarray::ArrayView2;

use crate::markov_form::LaneSettings;
use crate::{Kernel, Lens, MAX_PARAMETERS, MarkovForm};

/// The shape of a kernel's state. The function is the sum of each term's first state.
#[derive(Clone, Debug)]
pub struct StateSpace {
    kernel: Kernel,
    terms: Vec<Range<usize>>,
    mirror: Vec<f64>,
}

impl StateSpace {
    /// The form of `kernel`, or what is in the way.
    pub fn of(kernel: &Kernel) -> Result<Self, String> {
        kernel.check_markov()?;
        let mut terms = Vec::new();
        let mut mirror = Vec::new();
        for term in &kernel.terms {
            let forms = term.factors.iter().filter_map(|factor| factor.kind.markov);
            let signs = forms.fold(vec![1.0], |signs, form| {
                let flips = |sign: f64| (0..form.size).map(move |i| if i % 2 == 0 { sign } else { -sign });
                signs.into_iter().flat_map(flips).collect()
            });
            terms.push(mirror.len()..mirror.len() + signs.len());
            mirror.extend(signs);
        }
        Ok(Self { kernel: kernel.clone(), terms, mirror })
    }

    /// The number of states.
    pub fn size(&self) -> usize {
        self.mirror.len()
    }

    /// The states of each term.
    pub fn terms(&self) -> &[Range<usize>] {
        &self.terms
    }

    /// The sign that each state takes when the input is reversed.
    pub fn mirror(&self) -> &[f64] {
        &self.mirror
    }

    /// Buffers for up to `capacity` steps at a time, with a row of `thetas` in each lane.
    pub fn transitions(&self, thetas: ArrayView2<f64>, capacity: usize) -> Transitions {
        let lanes = |index: usize| Block::padded(thetas.column(index).iter().copied());
        let terms = self.kernel.terms.iter().zip(&self.terms).map(|(term, states)| {
            let factors = term.factors.iter().enumerate().filter_map(|(k, factor)| {
                let mut parameters = [Block::default(); MAX_PARAMETERS];
                parameters.iter_mut().zip(&factor.parameters).for_each(|(to, &index)| *to = lanes(index));
                let variances = thetas.rows().into_iter().map(|theta| term.variance(|index| theta[index]));
                let variance = if k == 0 { Block::padded(variances) } else { Block::splat(1.0) };
                Some((factor.kind.markov?, LaneSettings { parameters, variance }))
            });
            let length = capacity * states.len().pow(2);
            let spare = if term.factors.len() > 1 { length } else { 0 };
            Term {
                factors: factors.collect(),
                whole: Matrices::new(length, spare.max(states.len().pow(2))),
                spare: [Matrices::new(spare, spare), Matrices::new(spare, spare)],
            }
        });
        let lens = self.kernel.zoom.map(|zoom| {
            let each =
                thetas.rows().into_iter().map(|theta| zoom.lens(|index| theta[index], self.kernel.spans[0]));
            let lenses: Vec<Lens<f64>> = each.collect();
            let lanes = |part: fn(&Lens<f64>) -> f64| Block::padded(lenses.iter().map(part));
            Lens {
                centre: lanes(|lens| lens.centre),
                inverse_width: lanes(|lens| lens.inverse_width),
                offset: lanes(|lens| lens.offset),
                gain: lanes(|lens| lens.gain),
            }
        });
        Transitions {
            terms: terms.collect(),
            lens,
            filled: Vec::with_capacity(capacity),
            gaps: vec![Block::default(); capacity],
            places: vec![Block::default(); capacity],
        }
    }
}

#[derive(Clone, Debug)]
struct Matrices {
    transition: Vec<Block>,
    noise: Vec<Block>,
    marginal: Vec<Block>,
}

impl Matrices {
    fn new(steps: usize, marginals: usize) -> Self {
        let blocks = |length| vec![Block::default(); length];
        Self { transition: blocks(steps), noise: blocks(steps), marginal: blocks(marginals) }
    }

    fn fill(&mut self, (form, settings): &(MarkovForm, LaneSettings), gaps: &[Block], places: &[Block]) {
        (form.steps)(settings, gaps, &mut self.transition, &mut self.noise);
        if !places.is_empty() {
            (form.marginals)(settings, places, &mut self.marginal);
        }
    }
}

#[derive(Clone, Debug)]
struct Term {
    factors: Vec<(MarkovForm, LaneSettings)>,
    whole: Matrices,
    spare: [Matrices; 2],
}

/// Each term's matrices for a run of steps, with a setting in each lane.
#[derive(Clone, Debug)]
pub struct Transitions {
    terms: Vec<Term>,
    lens: Option<Lens<Block>>,
    /// The gaps of the last fill, which evenly spaced data repeat.
    filled: Vec<f64>,
    /// The gaps and the places as the kernel sees them.
    gaps: Vec<Block>,
    places: Vec<Block>,
}

impl Transitions {
    /// Computes the steps from `from` to each of `places` in turn, ascending from zero or more.
    pub fn fill(&mut self, from: f64, places: &[f64]) {
        let gaps = places.iter().scan(from, |last, &x| Some(x - std::mem::replace(last, x)));
        let depends_on_place = self.lens.is_some() || self.terms.iter().any(|term| term.factors.len() > 1);
        if !depends_on_place && self.filled.iter().copied().eq(gaps.clone()) {
            return;
        }
        self.filled.clear();
        self.filled.extend(gaps);
        with_lanes!(zero => self.locate(zero, from, places));
        let gaps = &self.gaps[..places.len()];
        for term in &mut self.terms {
            match &term.factors[..] {
                [only] => term.whole.fill(only, gaps, &[]),
                _ => term.fill_product(gaps, &self.places[..places.len()]),
            }
        }
    }

    #[inline(always)]
    fn locate<V: Vector>(&mut self, zero: V, from: f64, places: &[f64]) {
        let Some(lens) = &self.lens else {
            for k in 0..places.len() {
                self.gaps[k] = zero.constant(self.filled[k]).block();
                self.places[k] = zero.constant(places[k]).block();
            }
            return;
        };
        let lens = Lens {
            centre: zero.load(&lens.centre),
            inverse_width: zero.load(&lens.inverse_width),
            offset: zero.load(&lens.offset),
            gain: zero.load(&lens.gain),
        };
        let mut last = lens.image(zero.constant(from));
        for k in 0..places.len() {
            let image = lens.image(zero.constant(places[k]));
            self.gaps[k] = (image - last).max(zero).block();
            self.places[k] = image.max(zero).block();
            last = image;
        }
    }

    /// From here on, places are distances before the origin.
    pub fn reverse(&mut self) {
        for part in self.lens.iter_mut().flat_map(|lens| [&mut lens.centre, &mut lens.offset]) {
            part.0 = part.0.map(|value| -value);
        }
    }

    /// From here on, places are those that the kernel sees behind any zoom.
    pub fn skip_zoom(&mut self) {
        self.lens = None;
        self.filled.clear();
    }

    /// A term's transition matrices and noise covariances from the last [`Transitions::fill`], row-major.
    #[inline(always)]
    pub fn steps(&self, term: usize) -> (&[Block], &[Block]) {
        (&self.terms[term].whole.transition, &self.terms[term].whole.noise)
    }

    /// The covariance of a term's states at the origin, row-major. It discards the steps.
    pub fn initial(&mut self, term: usize) -> &[Block] {
        self.filled.clear();
        self.terms[term].fill_product(&[Block::default()], &[Block::default()]);
        &self.terms[term].whole.marginal
    }
}

impl Term {
    fn fill_product(&mut self, gaps: &[Block], places: &[Block]) {
        self.whole.fill(&self.factors[0], gaps, places);
        let mut size = self.factors[0].0.size;
        for factor in &self.factors[1..] {
            let [next, product] = &mut self.spare;
            next.fill(factor, gaps, places);
            let sides = [(&self.whole, size), (&*next, factor.0.size)];
            with_lanes!(zero => kronecker(zero, sides, gaps.len(), product));
            std::mem::swap(&mut self.whole, product);
            size *= factor.0.size;
        }
    }
}

/// The noise of a product is P₁⊗P₂ − (P₁−Q₁)⊗(P₂−Q₂), arranged so that nothing cancels over a short gap.
#[inline(always)]
fn kronecker<V: Vector>(
    zero: V,
    [(a, m), (b, n)]: [(&Matrices, usize); 2],
    steps: usize,
    out: &mut Matrices,
) {
    for step in 0..steps {
        for (i, j) in (0..m).flat_map(|i| (0..m).map(move |j| (i, j))) {
            let left = (step * m + i) * m + j;
            let transition = zero.load(&a.transition[left]);
            let noise = zero.load(&a.noise[left]);
            let marginal = zero.load(&a.marginal[left]);
            for k in 0..n {
                for l in 0..n {
                    let right = (step * n + k) * n + l;
                    let at = ((step * m + i) * n + k) * m * n + j * n + l;
                    let other = zero.load(&b.marginal[right]);
                    out.transition[at] = (transition * zero.load(&b.transition[right])).block();
                    out.noise[at] =
                        (marginal - noise).mul_add(zero.load(&b.noise[right]), noise * other).block();
                    out.marginal[at] = (marginal * other).block();
                }
            }
        }
    }
}
