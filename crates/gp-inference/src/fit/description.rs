//! What a fit found among its kernels, and how it went.

use gp_posterior::Level;
use indexmap::{IndexMap, IndexSet};
use serde::Serialize;

use super::Fit;
use crate::conditioned::Place;
use crate::model::{Choice, Rival};
use crate::strategy::Estimate;

/// One of the kernels that were averaged over.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct KernelShare<'a> {
    /// Its name.
    pub name: &'a str,
    /// Its share of the posterior.
    pub probability: f64,
    /// What solved it.
    pub solver: &'static str,
}

/// One of the models that were averaged over.
#[derive(Clone, Debug, PartialEq)]
pub struct ModelShare<'a> {
    /// The name of its kernel.
    pub kernel: &'a str,
    /// The departures that it allows for.
    pub rivals: Vec<Rival>,
    /// Its share of the posterior.
    pub probability: f64,
}

/// A mode of the posterior.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Mode {
    /// Its share of the whole posterior.
    pub probability: f64,
    /// The kernel that it belongs to.
    pub kernel: String,
    /// The departures that its model allows for.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub rivals: Vec<Rival>,
    /// The free hyperparameters at its peak.
    pub at: IndexMap<String, f64>,
}

fn free_values(Place { candidate, setting }: &Place) -> IndexMap<String, f64> {
    candidate.free().map(|k| (candidate.parameters[k].name(), setting[k])).collect()
}

impl Fit {
    /// The kernels, in the model's order. There are none for a constant y.
    pub fn kernels(&self) -> Vec<KernelShare<'_>> {
        let mut kernels: IndexMap<&str, KernelShare> = IndexMap::new();
        for member in &self.inferred.members {
            let name = &*member.candidate().name;
            let own =
                kernels.entry(name).or_insert(KernelShare { name, probability: 0.0, solver: member.solver });
            own.probability = (own.probability + member.probability).min(1.0);
        }
        kernels.into_values().collect()
    }

    /// The models that were averaged over, most probable first. Those that differ only in detail count as one.
    pub fn models(&self) -> Vec<ModelShare<'_>> {
        let mut shares: IndexMap<(&str, Vec<Rival>), f64> = IndexMap::new();
        for member in &self.inferred.members {
            let candidate = member.candidate();

            *shares.entry((&candidate.name, candidate.variant.rivals())).or_default() += member.probability;
        }
        shares.sort_by(|_, a, _, b| b.total_cmp(a));
        shares
            .into_iter()
            .map(|((kernel, rivals), share)| ModelShare { kernel, rivals, probability: share.min(1.0) })
            .collect()
    }

    /// The modes, most probable first.
    pub fn modes(&self) -> Vec<Mode> {
        let mode = |(place, probability): &(Place, f64)| Mode {
            probability: *probability,
            kernel: place.candidate.name.clone(),
            rivals: place.candidate.variant.rivals(),
            at: free_values(place),
        };
        self.inferred.modes.iter().map(mode).collect()
    }

    /// The free hyperparameters at the joint maximum, if that was asked for.
    pub fn joint_map(&self) -> Option<IndexMap<String, f64>> {
        self.inferred.joint_map.as_ref().map(free_values)
    }

    /// The number of likelihoods that were computed.
    pub fn evaluations(&self) -> usize {
        self.inferred.screened + self.inferred.members.iter().map(|member| member.evaluations).sum::<usize>()
    }

    fn by_probability(&self) -> Vec<&dyn Estimate> {
        let mut ranked: Vec<_> = self.reported().collect();
        ranked.sort_by(|a, b| b.0.probability.total_cmp(&a.0.probability));
        ranked.into_iter().map(|(_, estimate)| estimate).collect()
    }

    /// The methods that gave the posterior, the likeliest kernel's first.
    pub fn methods(&self) -> IndexSet<&'static str> {
        self.by_probability().into_iter().map(|estimate| estimate.report().method).collect()
    }

    /// The figures by which to judge the method, for the most probable kernel that has any.
    pub fn diagnostics(&self) -> IndexMap<&'static str, f64> {
        let mut each = self.by_probability().into_iter().map(|estimate| estimate.report().diagnostics);
        each.find(|diagnostics| !diagnostics.is_empty()).unwrap_or_default().iter().copied().collect()
    }

    /// The prior of the level, stated or not.
    pub fn level(&self) -> Option<Level> {
        self.inferred.members.first().map(|member| member.candidate().model.level)
    }

    /// What the model left out and was given by default, under the names that lead to each.
    ///
    /// A default that differs between kernels has no one value, and is not among them.
    pub fn defaults(&self) -> Vec<(&[String], &Choice)> {
        let mut defaults: IndexMap<&[String], Option<&Choice>> = IndexMap::new();
        let parameters = self.inferred.members.iter().flat_map(|member| &member.candidate().parameters);
        for parameter in parameters.filter(|parameter| !parameter.is_of_rival()) {
            let shared =
                defaults.entry(&parameter.path).or_insert(parameter.is_default.then_some(&parameter.choice));
            shared.take_if(|choice| **choice != parameter.choice);
        }
        defaults.into_iter().filter_map(|(path, choice)| Some((path, choice?))).collect()
    }
}
