//! The `[inference]` table.

use gp_inference::model::Axis;
use gp_inference::{Inference, MAX_NEIGHBOURS, Method, SolverChoice};
use linalg_core::Backend;

use super::axis;
use super::entry::{Entry, Section};
use crate::{Registry, Result};

/// The most settings on a fixed grid. Each takes about 200 bytes.
const MAX_GRID_POINTS: usize = 5_000_000;
const KEYS: [&str; 8] = ["method", "solver", "neighbours", "backend", "joint_map", "seed", "budget", "grid"];

/// The values of `inference.solver`, the default first.
pub(crate) fn solvers(registry: &Registry) -> Vec<SolverChoice> {
    let stated = registry.solvers.iter().cloned().map(SolverChoice::Stated);
    [SolverChoice::among(registry.solvers.clone())]
        .into_iter()
        .chain(stated)
        .chain([SolverChoice::Vecchia])
        .collect()
}

pub(super) fn read(section: Section, registry: &Registry) -> Result<Inference> {
    let section = section.allow(&KEYS)?;
    let grid = read_grid(&section.section("grid")?)?;
    let mut methods: Vec<Method> =
        registry.integrators.iter().cloned().map(Method::Integrator).chain([Method::Mgvi]).collect();
    // A config that lays out a grid means to use it.
    methods.insert(if grid.is_empty() { methods.len() } else { 0 }, Method::Grid(grid));
    let method = |entry: &Entry| entry.choice(methods.iter().map(|method| (method.name(), method.clone())));
    let neighbours = section.read("neighbours", |entry| entry.count(1, MAX_NEIGHBOURS))?;
    let solvers = solvers(registry);
    let solver = |entry: &Entry| entry.choice(solvers.iter().map(|solver| (solver.name(), solver.clone())));
    let usual_solver = if neighbours.is_some() { SolverChoice::Vecchia } else { solvers[0].clone() };
    let usual = Inference::default();
    Ok(Inference {
        neighbours,
        solver: section.read("solver", solver)?.unwrap_or(usual_solver),
        method: section.read("method", method)?.unwrap_or_else(|| methods[0].clone()),
        backend: section.read("backend", read_backend)?.unwrap_or(usual.backend),
        joint_map: section.read("joint_map", Entry::boolean)?.unwrap_or(usual.joint_map),
        budget: section.read("budget", Entry::number)?.unwrap_or(usual.budget),
        seed: section.read("seed", Entry::seed)?.unwrap_or(usual.seed),
    })
}

fn read_grid(section: &Section) -> Result<Vec<(String, Axis)>> {
    let leaves = section.flattened(&|table| table.values().any(|value| !value.is_table()))?;
    let axes: Vec<(String, Axis)> =
        leaves.into_iter().map(|(name, entry)| Ok((name, axis::read(&entry)?))).collect::<Result<_>>()?;
    Axis::check_size(axes.iter().map(|(_, axis)| axis), MAX_GRID_POINTS)
        .map_err(|problem| section.fault(problem))?;
    Ok(axes)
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
