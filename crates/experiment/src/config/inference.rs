//! The `[inference]` table.

use std::sync::Arc;

use gp_posterior::SolverChoice;
use grid_inference::Integrator;
use linalg_core::Backend;

use super::{Axis, Entry, Section, axis};
use crate::{Registry, Result};

/// The most settings on a fixed grid. Each takes about 200 bytes.
pub(crate) const MAX_GRID_POINTS: usize = 5_000_000;

pub(crate) const MAX_NEIGHBOURS: usize = 1000;
/// From hardly more than the first step of each method to weeks of work.
const BUDGETS: std::ops::RangeInclusive<f64> = 1e-3..=1e6;

#[derive(Clone)]
pub(crate) enum Method {
    /// An axis for each free hyperparameter, by name.
    Grid(Vec<(String, Axis)>),
    Named(Arc<dyn Integrator>),
    Mgvi,
}

impl Method {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Grid(_) => "grid",
            Self::Mgvi => "mgvi",
            Self::Named(integrator) => integrator.name(),
        }
    }
}

#[derive(Clone)]
pub(crate) struct Inference {
    pub method: Method,
    pub solver: SolverChoice,
    /// The Vecchia solver's neighbours, if it is not to choose them.
    pub neighbours: Option<usize>,
    pub backend: &'static dyn Backend,
    pub joint_map: bool,
    pub seed: u64,
    /// The multiple of the usual budget of work.
    pub budget: f64,
}

impl Inference {
    pub fn read(section: Section, registry: &Registry) -> Result<Self> {
        let section = section.allow(&[
            "method",
            "solver",
            "neighbours",
            "backend",
            "joint_map",
            "seed",
            "budget",
            "grid",
        ])?;
        let grid = read_grid(&section.section("grid")?)?;
        let named = registry.integrators.iter().map(|integrator| Method::Named(integrator.clone()));
        let mut methods: Vec<Method> = named.chain([Method::Mgvi]).collect();
        // A config that lays out a grid means to use it.
        methods.insert(if grid.is_empty() { methods.len() } else { 0 }, Method::Grid(grid));
        let method =
            |entry: &Entry| entry.choice(methods.iter().map(|method| (method.name(), method.clone())));
        let neighbours = section.read("neighbours", |entry| entry.count(1, MAX_NEIGHBOURS))?;
        let solver = section.read("solver", |entry| entry.choice(SolverChoice::ALL))?;
        let solver =
            solver.unwrap_or(if neighbours.is_some() { SolverChoice::Vecchia } else { SolverChoice::Auto });
        if let Some(entry) = section
            .get("neighbours")
            .filter(|_| !matches!(solver, SolverChoice::Auto | SolverChoice::Vecchia))
        {
            return Err(entry.fault("only the vecchia solver has neighbours"));
        }
        Ok(Self {
            neighbours,
            solver,
            method: section.read("method", method)?.unwrap_or_else(|| methods[0].clone()),
            backend: section.read("backend", read_backend)?.unwrap_or(linalg_core::backends()[0]),
            joint_map: section.read("joint_map", Entry::boolean)?.unwrap_or(false),
            budget: section.read("budget", read_budget)?.unwrap_or(1.0),
            seed: section.read("seed", Entry::seed)?.unwrap_or(0),
        })
    }
}

fn read_grid(section: &Section) -> Result<Vec<(String, Axis)>> {
    let leaves = section.flattened(&|table| table.values().any(|value| !value.is_table()))?;
    let axes: Vec<(String, Axis)> =
        leaves.into_iter().map(|(name, entry)| Ok((name, Axis::read(&entry)?))).collect::<Result<_>>()?;
    axis::check_size(axes.iter().map(|(_, axis)| axis), MAX_GRID_POINTS)
        .map_err(|problem| section.fault(problem))?;
    Ok(axes)
}

fn read_budget(entry: &Entry) -> Result<f64> {
    let multiple = entry.number()?;
    if BUDGETS.contains(&multiple) {
        Ok(multiple)
    } else {
        Err(entry.expected("a multiple from 0.001 to 1000000"))
    }
}

fn read_backend(entry: &Entry) -> Result<&'static dyn Backend> {
    let backends = linalg_core::backends().iter().map(|&backend| (backend.name(), backend));
    entry.choice(backends).map_err(|error| match entry.value.as_str() {
        Some("lapack") => {
            entry.fault("this build has no LAPACK. Install OpenBLAS and build with `--features lapack`")
        }
        _ => error,
    })
}
