//! The conformance kit, a solver from outside, and the choice among solvers.

use std::sync::Arc;

use gp_posterior::conformance::{check, check_kernel, points};
use gp_posterior::{
    Basis, Batch, Cheapest, Conditional, Conditioning, Dense, Design, Failure, Field, FieldAxis, Geometry,
    Model, Part, Plan, Process, QuadraticForms, Request, Solver, SolverError, SolverFactory, StateSpace,
    Vecchia, builtin_solvers, dense_cost,
};
use kernels::{Kernel, KernelType, Points, Registry};
use ndarray::Array2;

use crate::common::{example, model, series, uneven};
use crate::outside::Exponential;

fn kind(name: &str) -> KernelType {
    Registry::builtin().get(name).unwrap()
}

#[test]
fn the_built_in_solvers_conform() {
    for name in ["matern12", "squared-exponential", "periodic"] {
        check(&Dense, kind(name)).unwrap();
    }
    for name in ["matern32", "spline", "oscillator"] {
        check(&StateSpace, kind(name)).unwrap();
    }
    check(&Basis, kind("squared-exponential")).unwrap();
    let sum = example("matern52*cosine+brownian", 1.0, &series(&[0.0, 1e3], 1.0, 0.1, false)).kernel;
    check_kernel(&Cheapest::default(), &sum).unwrap();
    let map = Kernel::single(kind("matern32"), &[2.0, 3.0]);
    check_kernel(&Dense, &map).unwrap();
    let geometry = Arc::new(Geometry::new(&points(&map), &[1.0; 2]));
    for knots in [0, 8] {
        let plan = Plan::new(geometry.clone(), Conditioning { neighbours: 40, group: 6, knots });
        check_kernel(&Vecchia(Arc::new(plan)), &map).unwrap();
    }
}

#[test]
fn a_solver_that_only_evaluates_answers_everything() {
    check(&Exponential, kind("matern12")).unwrap();
    let data = series(&uneven(100, 4.0, 1), 1.0, 0.1, true);
    let example = example("matern52+matern32", 0.6, &data);
    let setting = Array2::from_shape_vec((1, 5), [&example.theta[..], &[0.1]].concat()).unwrap();
    let targets = Points::line(&uneven(150, 4.0, 2));
    let part = Part { terms: Some(&[true, false]), steps: Some(&[1e-3]), ..Part::WHOLE };
    let [found, expected] = [&Flawed::Not as &dyn SolverFactory, &Dense].map(|solver| {
        let process = Process::new(&model(&example, &data), &data, solver).unwrap();
        process.predict(setting.view(), &targets, part).remove(0).unwrap()
    });
    for k in 0..targets.count() {
        assert!((found.mean[k] - expected.mean[k]).abs() < 1e-6);
        assert!((found.variance[k] - expected.variance[k]).abs() < 1e-6);
    }
}

/// A textbook Cholesky solver, with one mistake.
#[derive(Clone, Copy, PartialEq)]
enum Flawed {
    Not,
    IgnoresErrorBars,
    IgnoresGroups,
    KeepsItsFirstValues,
    IgnoresFields,
    DrawsTooNarrowly,
}

struct Cholesky {
    flaw: Flawed,
    first_y: std::sync::OnceLock<Vec<f64>>,
}

impl SolverFactory for Flawed {
    fn name(&self) -> &'static str {
        "cholesky"
    }

    fn about(&self) -> &'static str {
        "any kernel, as in a textbook"
    }

    fn build(&self, design: Design) -> Result<Box<dyn Solver>, SolverError> {
        if *self == Self::DrawsTooNarrowly {
            return Ok(Box::new(Narrow(Dense.build(design)?)));
        }
        Ok(Box::new(Cholesky { flaw: *self, first_y: Default::default() }))
    }

    fn takes_fields(&self) -> bool {
        *self == Self::IgnoresFields
    }
}

impl Solver for Cholesky {
    fn name(&self) -> &'static str {
        "cholesky"
    }

    /// It claims to be the cheapest.
    fn cost(&self) -> f64 {
        1.0
    }

    fn evaluate(&self, batch: Batch) -> QuadraticForms {
        let Design { kernel, points, columns: width, .. } = batch.design;
        let forms = |setting: usize| {
            let mut columns = batch.data.columns().to_vec();
            let mut noise = batch.variances(setting);
            let extras = batch.extras(setting);
            match self.flaw {
                Flawed::IgnoresErrorBars => {
                    noise = (0..noise.len()).map(|row| extras[batch.data.class(row)] + 1e-9).collect()
                }
                Flawed::IgnoresGroups => {
                    noise = (0..noise.len()).map(|row| batch.data.variance(row, &[extras[0]; 3])).collect()
                }
                Flawed::KeepsItsFirstValues => {
                    columns[width - 1] = self.first_y.get_or_init(|| columns[width - 1].clone()).clone()
                }
                _ => {}
            }
            let mut covariance = linalg_core::Matrix::default();
            let entries = kernels::Entries::Between(points, points);
            kernel.covariance(batch.theta(setting), entries, &mut covariance, &mut Default::default());
            let covariance = covariance.to_array() + Array2::from_diag(&ndarray::aview1(&noise));
            let root = linalg_core::lower_root(covariance.view()).ok_or(Failure::NotPositiveDefinite)?;
            let mut forms = vec![2.0 * root.diag().ln().sum()];
            for a in 0..columns.len() {
                for i in 0..noise.len() {
                    columns[a][i] = (columns[a][i]
                        - (0..i).map(|j| root[(i, j)] * columns[a][j]).sum::<f64>())
                        / root[(i, i)];
                }
                forms
                    .extend((0..=a).map(|b| ndarray::aview1(&columns[a]).dot(&ndarray::aview1(&columns[b]))));
            }
            Ok(forms)
        };
        QuadraticForms::from_results(batch, (0..batch.count()).map(forms).collect())
    }
}

/// The dense solver, whose draws have four fifths of their spread.
struct Narrow(Box<dyn Solver>);

impl Solver for Narrow {
    fn name(&self) -> &'static str {
        "narrow"
    }

    fn cost(&self) -> f64 {
        self.0.cost()
    }

    fn evaluate(&self, batch: Batch) -> QuadraticForms {
        self.0.evaluate(batch)
    }

    fn condition(&self, batch: Batch, request: Request) -> Vec<Result<Conditional, Failure>> {
        let mut results = self.0.condition(batch, request);
        if request.spread.each() > 1 {
            results.iter_mut().flatten().flat_map(|result| &mut result.spread).for_each(|draw| *draw *= 0.8);
        }
        results
    }
}

#[test]
fn the_kit_catches_wrong_solvers() {
    check(&Flawed::Not, kind("matern32")).unwrap();
    for (flawed, complaint) in [
        (Flawed::IgnoresErrorBars, "the log likelihood is"),
        (Flawed::IgnoresGroups, "with noise by group"),
        (Flawed::KeepsItsFirstValues, "change between calls"),
        (Flawed::IgnoresFields, "with a field"),
        (Flawed::DrawsTooNarrowly, "the draws' covariance"),
    ] {
        let message = check(&flawed, kind("matern32")).unwrap_err();
        assert!(message.contains(complaint), "{message}");
    }
    assert!(check(&Exponential, kind("matern32")).unwrap_err().contains("it takes only matern12"));
}

fn chosen(factory: &dyn SolverFactory, name: &str, rows: usize, nodes: Option<usize>) -> String {
    let data = series(&uneven(rows, 4.0, 1), 1.0, 0.1, false);
    let field = nodes.map(|points| Field(vec![FieldAxis { from: 0.0, to: 4.0, points }]));
    let model = Model { field, ..model(&example(name, 0.5, &data), &data) };
    Process::new(&model, &data, factory)
        .map_or_else(|error| error.to_string(), |process| process.solver().into())
}

#[test]
fn the_cheapest_solver_is_chosen() {
    let auto = Cheapest::default();
    assert_eq!(chosen(&auto, "matern32", 2, None), "state-space");
    assert_eq!(chosen(&auto, "squared-exponential", 24, None), "dense");
    assert_eq!(chosen(&auto, "squared-exponential", 25, None), "basis");
    assert_eq!(chosen(&auto, "matern32", 50, Some(60)), "dense");
    assert_eq!(chosen(&auto, "matern32", 30_000, Some(60)), "basis");
    for rows in [10, 200, 400] {
        let is_linear = rows as f64 * (1.0 + 0.1 * 18f64.powi(3)) < dense_cost(rows);
        let expected = if is_linear { "state-space" } else { "dense" };
        assert_eq!(chosen(&auto, "matern52*matern52*cosine", rows, None), expected);
    }
    let outside: [Arc<dyn SolverFactory>; 2] = [Arc::new(Exponential), Arc::new(Flawed::Not)];
    let with = |k: usize| Cheapest(builtin_solvers().into_iter().chain([outside[k].clone()]).collect());
    assert_eq!(chosen(&with(0), "matern12", 100, None), "state-space");
    assert_eq!(chosen(&with(1), "matern12", 100, None), "cholesky");
    assert_eq!(chosen(&with(1), "matern12", 50, Some(60)), "dense");
}

#[test]
fn a_refusal_says_why() {
    let message = chosen(&Cheapest::default(), "periodic", 20_001, None);
    assert!(
        message.starts_with("20001 rows are too many")
            && message.contains("state-space solver does not apply, since")
    );
    assert!(chosen(&Dense, "periodic", 20_001, None).ends_with("GB of memory"));
    assert!(chosen(&StateSpace, "matern32", 9, Some(5)).ends_with("it does not take a `[field]`"));
    assert!(chosen(&Basis, "matern32", 9, None).ends_with("is not a squared exponential"));
    let geometry = Arc::new(Geometry::new(&Points::line(&[0.0, 1.0]), &[1.0]));
    let plan = Plan::new(geometry, Conditioning { neighbours: 2, group: 1, knots: 0 });
    assert!(
        chosen(&Vecchia(Arc::new(plan)), "matern32", 9, None).ends_with("for 2 rows, and the data have 9")
    );
}
