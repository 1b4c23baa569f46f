//! The points that a config asks for.

use gp_inference::{Data, Targets};
use ndarray::Array2;

use crate::config::TargetConfig;
use crate::{Config, Ensemble, Points, Result};

/// The points that a config names or its field's nodes, with any warnings about their file.
///
/// They are checked before any long work starts.
pub(super) fn given(config: &Config, data: &Data) -> Result<Option<(Targets, Vec<String>)>> {
    let predict = &config.predict;
    let questions = [
        ("predict.derivative", predict.derivative),
        ("predict.integral", predict.integral.is_some()),
        ("predict.maximum", predict.maximum.is_some()),
    ];
    for (key, _) in questions.into_iter().filter(|(_, is_asked)| *is_asked) {
        config.located(data.check_one_input(key))?;
    }
    let inputs = data.inputs.len();
    let mismatch = |key: &str, what: &str| {
        Err(config.source.fault(key, format!("it needs {what} for each of the {inputs} inputs")))
    };
    let mut warnings = Vec::new();
    let targets = match (&predict.targets, config.model.field.as_ref().map(|field| &field.axes)) {
        (TargetConfig::Default, Some(axes)) | (TargetConfig::Grid(axes), _) if axes.len() == inputs => {
            Targets::grid(axes, data)
        }
        (TargetConfig::Default, _) => return Ok(None),
        (TargetConfig::Grid(_), _) => return mismatch("predict.grid", "a list with an axis"),
        (TargetConfig::At(points), _) if points.iter().all(|point| point.len() == inputs) => {
            Targets::scattered(Array2::from_shape_fn((points.len(), inputs), |(i, j)| points[i][j]))
        }
        (TargetConfig::At(_), _) => return mismatch("predict.at", "a list of points, with a coordinate"),
        (TargetConfig::Forecast(length), _) => config.located(Targets::continuing(data, *length))?,
        (TargetConfig::File(path), _) => {
            let points = Points::read(path, data, config)?;
            warnings = points.warnings;
            Targets::scattered(points.new)
        }
    };
    Ensemble::check_points(&config.model, data, &targets.points).map_err(|error| fault(config, error))?;
    Ok(Some((targets, warnings)))
}

/// An error of the engine about those points.
pub(super) fn fault(config: &Config, error: gp_inference::Error) -> crate::Error {
    match error {
        gp_inference::Error::Input(problem) => config.source.fault("predict", problem),
        other => config.source.locate(other),
    }
}
