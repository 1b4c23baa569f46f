//! What a config can name, for `gpsmooth list`.

use gp_inference::SolverChoice;
use gp_inference::model::{Alternative, SLOW};
use gp_inference::simulate::FUNCTIONS;

use crate::Registry;
use crate::config::{inference, likelihood};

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

/// Everything that a config can name.
pub fn listings(registry: &Registry) -> Vec<Listing> {
    let item = |name, keys: &[&'static str], about| Listed { name, keys: keys.to_vec(), about };
    let kernels = Alternative::all(&registry.kernels).into_iter().map(|own| {
        let keys = own.kind.parameters.iter().map(|parameter| parameter.name);
        let keys: Vec<_> = ["amplitude"].into_iter().chain(keys).chain(own.slow.map(|_| SLOW)).collect();
        item(own.name, &keys, own.kind.about)
    });
    let priors = registry.priors.all().iter().map(|family| item(family.name, family.keys, ""));
    let likelihoods = registry
        .likelihoods
        .iter()
        .map(|&family| item(family.name(), &likelihood::keys(family), family.about()));
    let solver = |solver: SolverChoice| item(solver.name(), &[], solver.about());
    let methods =
        registry.integrators.iter().map(|integrator| item(integrator.name(), &[], integrator.about())).chain(
            [
                item("grid", &["inference.grid"], "every setting of a grid that you lay out"),
                item("mgvi", &["field.blur"], "variational inference for a large [field], through the FFT"),
            ],
        );
    let backends = linalg_core::backends().iter().map(|backend| item(backend.name(), &[], ""));
    let listing = |title, items| Listing { title, items };
    vec![
        listing(
            "Kernels (kernel.type); each also takes inputs, isotropic, group and times",
            kernels.collect(),
        ),
        listing("Priors (prior); each also takes low, high and power", priors.collect()),
        listing("Likelihoods (likelihood.type)", likelihoods.collect()),
        listing("Solvers (inference.solver)", inference::solvers(registry).into_iter().map(solver).collect()),
        listing("Methods (inference.method)", methods.collect()),
        listing("Backends (inference.backend)", backends.collect()),
        listing(
            "Test functions (data.simulate.function)",
            FUNCTIONS.map(|(name, _)| item(name, &[], "")).to_vec(),
        ),
    ]
}
