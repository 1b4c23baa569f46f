//! What a config can name, for `gpsmooth list`.

use gp_posterior::SolverChoice;

use crate::config::kernel::{self, SLOW};
use crate::data::FUNCTIONS;
use crate::{Family, Registry};

/// One value that a key can take.
#[derive(Clone, Debug)]
pub struct Listed {
    /// The value.
    pub name: &'static str,
    /// The keys that come with it.
    pub keys: Vec<&'static str>,
    /// What it is.
    pub about: &'static str,
}

/// The values of one key.
#[derive(Clone, Debug)]
pub struct Listing {
    /// What they are, with the key.
    pub title: &'static str,
    /// The values.
    pub items: Vec<Listed>,
}

impl Registry {
    /// Everything that a config can name.
    pub fn listings(&self) -> Vec<Listing> {
        let item = |name, keys: &[&'static str], about| Listed { name, keys: keys.to_vec(), about };
        let kernels = kernel::members(self).into_iter().map(|member| {
            let keys = member.kind.parameters.iter().map(|parameter| parameter.name);
            let keys: Vec<_> =
                ["amplitude"].into_iter().chain(keys).chain(member.slow.map(|_| SLOW)).collect();
            item(member.name, &keys, member.kind.about)
        });
        let methods =
            self.integrators.iter().map(|integrator| item(integrator.name(), &[], integrator.about()));
        let grid = item("grid", &["inference.grid"], "every setting of a grid that you lay out");
        let solvers = SolverChoice::ALL.map(|(name, choice)| item(name, &[], choice.about()));
        let listing = |title, items| Listing { title, items };
        vec![
            listing(
                "Kernels (kernel.type); each also takes inputs, isotropic, group and times",
                kernels.collect(),
            ),
            listing(
                "Priors (prior); each also takes low, high and power",
                self.priors.all().iter().map(|family| item(family.name, family.keys, "")).collect(),
            ),
            listing(
                "Likelihoods (likelihood.type)",
                Family::ALL.map(|(name, family)| item(name, family.keys(), family.about())).to_vec(),
            ),
            listing("Solvers (inference.solver)", solvers.to_vec()),
            listing(
                "Methods (inference.method)",
                methods
                    .chain([
                        grid,
                        item(
                            "mgvi",
                            &["field.blur"],
                            "variational inference for a large [field], through the FFT",
                        ),
                    ])
                    .collect(),
            ),
            listing(
                "Backends (inference.backend)",
                linalg_core::backends().iter().map(|backend| item(backend.name(), &[], "")).collect(),
            ),
            listing(
                "Test functions (data.simulate.function)",
                FUNCTIONS.map(|(name, _)| item(name, &[], "")).to_vec(),
            ),
        ]
    }
}
