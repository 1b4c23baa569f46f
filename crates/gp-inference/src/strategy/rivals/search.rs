//! The greedy walk from a plain model through its variants.

use std::cmp::Reverse;
use std::sync::Arc;

use gp_posterior::Dataset;
use grid_inference::{Cost, LogDensity, Peak};
use rayon::prelude::*;

use super::base::Base;
use super::lead::{Lead, Proposal, Workshop};
use super::scope::{Scope, refusal};
use super::{WINDOW, jumps, line, noise, outliers, peaks, rotation, seasons, skew, trend, two_scales, zoom};
use crate::candidates::{Variant, Variants};
use crate::model::Rival;
use crate::problem::Problem;
use crate::search::{Objective, Prepared, pilot_data};
use crate::strategy::screen::log_mass;
use crate::{Progress, Result};

/// A variant of a plain model is climbed if it promises to come this close to it, which tidy data seldom do.
/// Once the plain model is beaten, any that may join the average is.
const LEAST_PROMISE: f64 = -1.5;
/// With so many rows that there are pilots, a real departure gains far more, and a tie would only double the work.
const LEAST_PROMISE_OF_MANY: f64 = 3.0;
/// A model that is behind by more than this is not built on.
const DETOUR: f64 = 10.0;
/// What each row adds to that, since all differences grow with the data.
const DETOUR_A_ROW: f64 = 0.02;
/// The most proposals of one lead that are climbed before the best of them takes over.
const CLIMBS_A_ROUND: usize = 3;
/// The most climbs in all, which is enough to add and revise every kind of departure.
const MOST_CLIMBS: usize = 40;
/// The estimated nanoseconds that climbs may take in all, unless they are linear in the rows.
const ALLOWANCE: f64 = 1e10;
/// About how many likelihoods a climb takes for each pair of hyperparameters.
const LIKELIHOODS_A_PAIR: f64 = 5.0;
/// A kernel that is this many times slower than the lead's is only tried if its plain model did better.
const SLOW: f64 = 3.0;

/// A variant that has been climbed to its peak.
pub(super) struct Contender {
    pub model: Prepared,
    /// Its prior odds, and what the sets of outliers that it stands for add to them.
    pub log_weight: f64,
    /// Laplace's estimate.
    pub log_evidence: f64,
    pub base: usize,
}

/// A contender's index, or none for the plain model.
type Node = Option<usize>;

impl Contender {
    /// Whether the two differ at most in which rows are outliers. The better then stands for both.
    pub fn is_like(&self, other: &Self) -> bool {
        let rest = |own: &Self| {
            let mut rest = own.model.candidate().variant.clone();
            (rest.departures.outliers.take().is_some(), rest)
        };
        self.base == other.base && rest(self) == rest(other)
    }

    pub fn log_mass(&self) -> f64 {
        self.log_evidence + self.log_weight
    }
}

pub(super) struct Search<'a> {
    pub workshop: Workshop<'a>,
    scope: &'a Scope,
    pilots: Vec<Arc<Dataset>>,
    progress: &'a dyn Progress,
    /// The plain model that the walk starts from.
    first: usize,
    found: Vec<Contender>,
    /// Every variant that has been climbed, with its base.
    tried: Vec<(usize, Variant)>,
    /// The likelihoods of climbs that found no peak.
    discarded: usize,
    /// The nanoseconds that are left for slow climbs.
    allowance: f64,
}

impl<'a> Search<'a> {
    /// `None` if there is nothing to search among.
    pub fn new(
        problem: &'a Problem,
        scope: &'a Scope,
        data: &Arc<Dataset>,
        plain: &[Prepared],
        peaks: &[Vec<Peak>],
        progress: &'a dyn Progress,
    ) -> Result<Option<Self>> {
        if scope.open().next().is_none() {
            return Ok(None);
        }
        let bases: Vec<Base> = plain
            .iter()
            .zip(peaks)
            .filter_map(|(model, peaks)| Base::of(model, peaks, data, progress))
            .collect();
        let merit = |&k: &usize| (bases[k].is_markov, bases[k].log_evidence);
        let Some(first) =
            (0..bases.len()).max_by(|a, b| merit(a).partial_cmp(&merit(b)).expect("evidences are finite"))
        else {
            let why = "the plain model has several periods, or no peak";
            return scope.required().next().map_or(Ok(None), |rival| Err(refusal(rival, why)));
        };
        // A plan is made for all of the rows.
        let pilots = if bases.iter().any(|base| base.plan.is_some()) { Vec::new() } else { pilot_data(data) };
        let workshop = Workshop::new(
            problem,
            Variants::new(problem),
            bases,
            data.clone(),
            pilots.last().unwrap_or(data).clone(),
        );
        Ok(Some(Self {
            workshop,
            scope,
            pilots,
            progress,
            first,
            found: Vec::new(),
            tried: Vec::new(),
            discarded: 0,
            allowance: ALLOWANCE * problem.inference.budget,
        }))
    }

    /// The variants that were climbed, and the likelihoods that it all took.
    pub fn run(&mut self) -> Result<(Vec<Contender>, usize)> {
        let mut visited = Vec::new();
        while self.may_go_on() {
            let top = self.top();
            // A skew can stand in for changing noise, and a zoom for a jump.
            let detours = [Rival::Skew, Rival::Zoom].into_iter().filter_map(|rival| self.detour(top, rival));
            let Some(next) = [top].into_iter().chain(detours).find(|own| !visited.contains(own)) else {
                break;
            };
            visited.push(next);
            let behind = if next == top { 0.0 } else { self.log_mass(top) - self.log_mass(next) };
            let additions = self.lead(next).map_or(Ok(Vec::new()), |lead| self.additions(&lead, behind))?;
            self.climb_while_top(top, additions)?;
            if next.is_some() && next == self.top() {
                let variations = self.lead(next).map_or(Ok(Vec::new()), |lead| self.variations(&lead))?;
                self.climb_while_top(top, variations)?;
            }
        }
        let spent = self.found.iter().map(|contender| contender.model.evaluations()).sum::<usize>();
        let spent = spent + self.discarded + self.workshop.evaluations();
        // A variant stands for its worse twins, which would count their sets of outliers twice.
        let is_best: Vec<bool> = self
            .found
            .iter()
            .map(|own| {
                !self.found.iter().any(|other| other.log_mass() > own.log_mass() && other.is_like(own))
            })
            .collect();
        Ok((
            self.found.drain(..).zip(is_best).filter_map(|(own, is_best)| is_best.then_some(own)).collect(),
            spent,
        ))
    }

    fn may_go_on(&self) -> bool {
        let is_incomplete = self.scope.lacking(self.variant(self.top())) > 0;
        self.tried.len() < MOST_CLIMBS
            && (self.allowance > 0.0 || is_incomplete)
            && !self.progress.is_cancelled()
    }

    /// Takes a climb's work from the allowance, unless too little is left.
    fn affords(&mut self, proposal: &Proposal, top: Node) -> bool {
        let base = &self.workshop.bases[proposal.base];
        let pairs = proposal.candidate.free().count().pow(2) as f64;
        let work = if base.is_markov { 0.0 } else { LIKELIHOODS_A_PAIR * pairs * base.cost };
        let is_required =
            self.scope.lacking(&proposal.candidate.variant) < self.scope.lacking(self.variant(top));
        let affords = is_required || self.allowance > work;
        self.allowance -= if affords { work } else { 0.0 };
        affords
    }

    /// Climbs a few proposals at a time, until one of them takes over.
    fn climb_while_top(&mut self, top: Node, mut proposals: Vec<Proposal>) -> Result<()> {
        while !proposals.is_empty() && self.top() == top && self.may_go_on() {
            let round = proposals
                .drain(..proposals.len().min(CLIMBS_A_ROUND))
                .filter(|own| self.affords(own, top))
                .collect();
            self.climb(round)?;
        }
        Ok(())
    }

    fn log_mass(&self, node: Node) -> f64 {
        node.map_or(self.workshop.bases[self.first].log_evidence, |index| self.found[index].log_mass())
    }

    fn variant(&self, node: Node) -> &Variant {
        &node
            .map_or(&self.workshop.bases[self.first].candidate, |index| self.found[index].model.candidate())
            .variant
    }

    /// The best of these. One with more of the required rivals is always better.
    fn best(&self, is_eligible: impl Fn(&Node) -> bool) -> Option<Node> {
        let merit = |&node: &Node| (Reverse(self.scope.lacking(self.variant(node))), self.log_mass(node));
        let nodes = [None].into_iter().chain((0..self.found.len()).map(Some)).filter(is_eligible);
        nodes.max_by(|a, b| merit(a).partial_cmp(&merit(b)).expect("masses are finite"))
    }

    /// The best model to build on.
    fn top(&self) -> Node {
        self.best(|&node| self.is_quick(node)).flatten()
    }

    /// Slower kernels only take the departures that the quick ones have found.
    fn is_quick(&self, node: Node) -> bool {
        let bases = &self.workshop.bases;
        node.is_none_or(|index| bases[self.found[index].base].is_markov == bases[self.first].is_markov)
    }

    /// The best model with a rival if the top lacks it, or else without, if one more departure might put it ahead.
    fn detour(&self, top: Node, rival: Rival) -> Option<Node> {
        let has = |node| self.variant(node).has(rival);
        let reach = DETOUR + DETOUR_A_ROW * self.workshop.data.count() as f64;
        let is_near = |node| self.log_mass(node) > self.log_mass(top) - reach;
        self.best(|&node| self.is_quick(node) && has(node) != has(top) && is_near(node))
    }

    fn lead(&self, node: Node) -> Option<Lead<'_>> {
        let plain = &self.workshop.bases[self.first];
        match node.map(|index| &self.found[index]) {
            Some(top) => self.workshop.lead(top.base, top.model.candidate().clone(), top.model.top_setting()),
            None => self.workshop.lead(self.first, plain.candidate.clone(), plain.top.clone()),
        }
    }

    fn is_new(&self, proposal: &Proposal) -> bool {
        let variant = &proposal.candidate.variant;
        !variant.is_plain() && !self.tried.iter().any(|tried| (tried.0, &tried.1) == (proposal.base, variant))
    }

    /// The proposals that are worth a climb: the best of each kind first, and the most promising first among those.
    /// The lead is so far `behind` the top.
    fn additions(&self, lead: &Lead, behind: f64) -> Result<Vec<Proposal>> {
        let worthwhile = match (lead.variant().is_plain(), self.pilots.is_empty()) {
            (true, true) => LEAST_PROMISE,
            (true, false) => LEAST_PROMISE_OF_MANY,
            (false, _) => -WINDOW,
        };
        let mut ranked = Vec::new();
        for rival in self.scope.open() {
            let is_missing = self.scope.required().any(|own| own == rival) && !lead.variant().has(rival);
            let mut proposals = match rival {
                Rival::Noise => noise::propose(lead, is_missing)?,
                Rival::Outliers => outliers::propose(lead, is_missing, self.scope)?,
                Rival::Skew => skew::propose(lead, is_missing)?,
                Rival::Zoom => zoom::propose(lead)?,
                Rival::Line => line::propose(lead, |other| self.scope.allows(other))?,
                Rival::Jumps => jumps::propose(lead, is_missing)?,
                Rival::Peaks => peaks::propose(lead, is_missing)?,
                Rival::Trend => trend::propose(lead, is_missing)?,
                Rival::Seasons => seasons::propose(lead, is_missing)?,
                Rival::Rotation => rotation::propose(lead)?,
                Rival::TwoScales => two_scales::propose(lead)?,
                Rival::Repeats | Rival::Rounding | Rival::MissingErrors => Vec::new(),
            };
            proposals.retain(|proposal| proposal.candidate.variant.is_coherent());
            proposals.sort_by(|a, b| b.promise.total_cmp(&a.promise));
            let least = proposals.first().map_or(0.0, |best| {
                if is_missing {
                    best.promise - WINDOW
                } else {
                    (best.promise - 2.0 * WINDOW).max(behind + worthwhile)
                }
            });
            proposals.retain(|proposal| proposal.promise > least && self.is_new(proposal));
            ranked.extend(proposals.into_iter().enumerate());
        }
        ranked.sort_by(|a, b| a.0.cmp(&b.0).then(b.1.promise.total_cmp(&a.1.promise)));
        Ok(ranked.into_iter().map(|(_, proposal)| proposal).collect())
    }

    /// The lead under each other kernel, and without each departure that a later one may have made needless.
    fn variations(&self, lead: &Lead) -> Result<Vec<Proposal>> {
        let bases = &self.workshop.bases;
        let own = &bases[lead.base];
        let is_worthwhile = |other: &Base| {
            !lead.variant().is_straight
                && (other.cost < SLOW * own.cost || other.log_evidence > own.log_evidence)
        };
        let others = (0..bases.len()).filter(|&other| other != lead.base && is_worthwhile(&bases[other]));
        let mut variants: Vec<(usize, Variant)> = others
            .map(|other| {
                (
                    other,
                    Variant {
                        zoom: lead.variant().zoom.filter(|_| bases[other].is_markov),
                        ..lead.variant().clone()
                    },
                )
            })
            .collect();
        variants.extend(lead.variant().simpler().map(|own| (lead.base, own)));
        variants.retain(|(_, variant)| self.scope.admits(variant));
        let mut proposals = Vec::new();
        for (base, variant) in variants {
            let proposal = lead.vary(base, variant)?;
            if self.is_new(&proposal) {
                proposals.push(lead.retune(proposal));
            }
        }
        proposals.retain(|proposal| proposal.promise > -3.0 * WINDOW);
        proposals.sort_by(|a, b| b.promise.total_cmp(&a.promise));
        Ok(proposals)
    }

    fn climb(&mut self, proposals: Vec<Proposal>) -> Result<()> {
        self.tried
            .extend(proposals.iter().map(|proposal| (proposal.base, proposal.candidate.variant.clone())));
        let problem = self.workshop.problem;
        let bases = &self.workshop.bases;
        let data = &self.workshop.data;
        let pilots = &self.pilots;
        let progress = self.progress;
        let found = &self.found;
        let climb = |proposal: Proposal| {
            let start = proposal.start();
            let mut model = bases[proposal.base].prepare(proposal.candidate, problem, data, pilots)?;
            // A variant that only moves a jump or renames outliers has nearly the peak of one that is known.
            let is_near = |known: &&Contender| {
                known.base == proposal.base && known.model.candidate().has_parameters_of(model.candidate())
            };
            let is_slow = model.density(Objective::Posterior, progress).profile().cost > Cost::Cheap;
            match found
                .iter()
                .filter(is_near)
                .max_by(|a, b| a.log_mass().total_cmp(&b.log_mass()))
                .filter(|_| is_slow)
            {
                Some(known) => {
                    model.peaks = known.model.peaks.clone();
                    model.follow(progress);
                }
                None => model.climb_from(&start, progress),
            }
            let log_weight = model.candidate().log_odds + outliers::log_nearby_sets(&model);
            let log_evidence = model.fixed_log_evidence(progress).unwrap_or(log_mass(&model.peaks));
            Ok(Contender { model, log_evidence, log_weight, base: proposal.base })
        };
        for new in proposals.into_par_iter().map(climb).collect::<Result<Vec<_>>>()? {
            match new.log_mass().is_finite() {
                true => self.found.push(new),
                false => self.discarded += new.model.evaluations(),
            }
        }
        Ok(())
    }
}
