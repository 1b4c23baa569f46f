//! One call that tests a solver: [`check`].

mod cases;
mod textbook;

use cases::Case;
use kernels::{Kernel, KernelType, Points};
use ndarray::{Array1, ArrayView1, Axis, s};
use textbook::Textbook;

use crate::failure::{Failure, only};
use crate::part::Part;
use crate::process::Process;
use crate::solver::{SolverError, SolverFactory};

/// How far an answer may be from the textbook's: in the log likelihood, or else in standard deviations. It admits a
/// close approximation, and nothing that a user could see.
const TOLERANCE: f64 = 1e-3;
/// What rounding may add to values of order one. It matters where a kernel has no variance.
const ROUNDING: f64 = 1e-12;
/// Enough draws to see a variance that is a fifth off.
const DRAWS: usize = 2000;
/// How many standard errors a moment of the draws may be off. Chance reaches this once in a million.
const STANDARD_ERRORS: f64 = 5.0;
/// The step in a log, for the differences that gradients are compared with.
const STEP: f64 = 1e-4;

type Outcome = Result<(), String>;

/// Tests a solver on a kernel in one input, against the formulas of a textbook.
///
/// It compares likelihoods, predictions, the moments of draws, residuals and any gradients. The cases have error
/// bars, noise by group, and values and variances that change between calls. The solver must serve them all, but may
/// decline a field. The error says what failed, and where.
pub fn check(factory: &dyn SolverFactory, kind: KernelType) -> Outcome {
    check_kernel(factory, &Kernel::single(kind, &[1.0]))
}

/// The same for any kernel, in as many inputs as it has spans.
pub fn check_kernel(factory: &dyn SolverFactory, kernel: &Kernel) -> Outcome {
    let blame = |case: &Case, problem: String| format!("`{}` with {}: {problem}", factory.name(), case.name);
    for case in Case::all(kernel) {
        let process = match Process::new(&case.model, &case.data, factory) {
            Err(SolverError::Unsuited { .. }) if case.model.field.is_some() => continue,
            process => process.map_err(|error| blame(&case, error.to_string()))?,
        };
        compare(&process, &case).map_err(|problem| blame(&case, problem))?;
        let other = case.with_pseudo_observations();
        let variances: Vec<f64> = other.data.err.iter().flatten().map(|err| err * err).collect();
        let changed = process.with_pseudo_observations(&other.data.y, &variances);
        compare(&changed, &other).map_err(|problem| blame(&other, problem))?;
    }
    Ok(())
}

/// The points that [`check_kernel`] uses, for a solver that needs a plan of them.
pub fn points(kernel: &Kernel) -> Points {
    cases::points(kernel)
}

fn textbook(case: &Case, setting: ArrayView1<f64>) -> Result<Textbook, String> {
    Textbook::new(&case.model, &case.data, &setting.to_vec(), &case.targets)
        .ok_or_else(|| format!("the kernel gives no covariance at {setting}"))
}

fn answer<T>(what: &str, result: Result<T, Failure>) -> Result<T, String> {
    result.map_err(|failure| format!("{what} failed, since {failure}"))
}

fn near(what: &str, found: f64, expected: f64, tolerance: f64) -> Outcome {
    if (found - expected).abs() <= tolerance + ROUNDING {
        return Ok(());
    }
    Err(format!("{what} is {found}, and should be {expected}"))
}

fn all_near(what: &str, found: &[f64], expected: ArrayView1<f64>, units: ArrayView1<f64>) -> Outcome {
    if found.len() != expected.len() {
        return Err(format!("{what} has {} entries, and should have {}", found.len(), expected.len()));
    }
    (0..found.len())
        .try_for_each(|k| near(&format!("{what} {k}"), found[k], expected[k], TOLERANCE * units[k]))
}

fn compare(process: &Process, case: &Case) -> Outcome {
    let settings = case.settings.view();
    let likelihoods = process.likelihoods(settings);
    let mut predictions = process.predict(settings, &case.targets, Part::WHOLE).into_iter();
    let mut residuals = process.residuals(settings).into_iter();
    for (row, setting) in settings.rows().into_iter().enumerate() {
        let expected = textbook(case, setting)?;
        let mut compare = || {
            let found = answer("the likelihood", likelihoods[row])?;
            near("the log likelihood", found.log_likelihood, expected.log_likelihood, TOLERANCE)?;
            let found = answer("the prediction", predictions.next().ok_or("a prediction is missing")?)?;
            let variance = expected.covariance.diag();
            all_near("the mean at target", &found.mean, expected.mean.view(), variance.sqrt().view())?;
            all_near("the variance at target", &found.variance, variance, variance)?;
            let found = answer("the residuals", residuals.next().ok_or("residuals are missing")?)?;
            let variance = expected.left_out_variance.view();
            let sd = variance.sqrt();
            all_near("the residual of row", &found.fitted, expected.fitted.view(), sd.view())?;
            all_near(
                "the leave-one-out residual of row",
                &found.left_out.mean,
                expected.left_out.view(),
                sd.view(),
            )?;
            all_near("the leave-one-out variance of row", &found.left_out.variance, variance, variance)
        };
        compare().map_err(|problem| format!("at the setting {setting}, {problem}"))?;
    }
    draws(process, case)?;
    gradient(process, case)
}

/// The last setting's draws, made in one batch with another setting's.
fn draws(process: &Process, case: &Case) -> Outcome {
    let settings = case.settings.slice(s![-2.., ..]);
    let expected = textbook(case, settings.row(1))?;
    let sample =
        answer("a draw", only(process.sample(settings, &case.targets, Part::WHOLE, &[1, 2], DRAWS)))?;
    let sd = expected.covariance.diag().sqrt();
    all_near("the centre of the draws at target", &sample.mean, expected.mean.view(), sd.view())?;
    let error = STANDARD_ERRORS / (DRAWS as f64).sqrt();
    for (k, sum) in sample.deviations.sum_axis(Axis(0)).into_iter().enumerate() {
        near(&format!("the draws' mean deviation at target {k}"), sum / DRAWS as f64, 0.0, error * sd[k])?;
    }
    let covariance = sample.deviations.t().dot(&sample.deviations) / DRAWS as f64;
    expected.covariance.indexed_iter().try_for_each(|((i, j), &expected)| {
        let what = format!("the draws' covariance of targets {i} and {j}");
        near(&what, covariance[(i, j)], expected, error * expected.hypot(sd[i] * sd[j]))
    })
}

fn gradient(process: &Process, case: &Case) -> Outcome {
    let setting = case.settings.row(0);
    let wanted: Vec<usize> = (0..setting.len()).collect();
    let Some(found) = process.gradients(setting.insert_axis(Axis(0)), &wanted) else { return Ok(()) };
    for k in wanted {
        let height = |step: f64| {
            let mut setting: Array1<f64> = setting.to_owned();
            setting[k] *= step.exp();
            textbook(case, setting.view()).map(|textbook| textbook.log_likelihood)
        };
        let expected = (height(STEP)? - height(-STEP)?) / (2.0 * STEP);
        let tolerance = TOLERANCE * expected.abs().max(1.0);
        near(&format!("the derivative by the log of entry {k}"), found[(0, 1 + k)], expected, tolerance)?;
    }
    Ok(())
}
