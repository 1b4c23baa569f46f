//! The contents of `hyperparameters.csv`: every setting that carries weight.

use indexmap::{IndexMap, IndexSet};

use crate::Fit;

/// One setting of one kernel. A term that could not be computed there is NaN.
#[derive(Clone, Debug)]
pub struct SettingRow<'a> {
    /// The kernel's name.
    pub kernel: &'a str,
    /// A value for each of [`Settings::names`], or NaN if it is not free in this kernel.
    pub values: Vec<f64>,
    /// The log prior density over the logs of the values.
    pub log_prior: f64,
    /// The log likelihood, with the function integrated out.
    pub log_likelihood: f64,
    /// The part of it that says how well the best function fits.
    pub log_fit: f64,
    /// The part of it that says how many functions fit about as well.
    pub log_volume: f64,
    /// Its share of the whole posterior.
    pub weight: f64,
}

/// The settings that the posterior was integrated over.
pub struct Settings<'a> {
    /// The free hyperparameters of any kernel.
    pub names: Vec<String>,
    /// A row for each setting, made as it is asked for.
    pub rows: Box<dyn Iterator<Item = SettingRow<'a>> + 'a>,
}

impl Fit {
    /// The settings that the posterior was integrated over, in a fixed grid's own order.
    pub fn settings(&self) -> Settings<'_> {
        let mut names = IndexSet::new();
        for member in &self.members {
            let coordinates = &member.model.coordinates;
            let mut free: Vec<usize> = coordinates.axes.iter().map(|axis| axis.parameter).collect();
            free.sort_unstable();
            names.extend(free.into_iter().map(|k| coordinates.candidate.parameters[k].name()));
        }
        let names: Vec<String> = names.into_iter().collect();
        let columns = names.clone();
        let rows = self.weighed().flat_map(move |(_, member, posterior)| {
            let (coordinates, points) = (&member.model.coordinates, &posterior.nodes.points);
            let settings = coordinates.settings(points.view());
            let noises = settings.column(settings.ncols() - 1).to_vec();
            let distinct: Vec<f64> = noises
                .iter()
                .map(|noise| noise.to_bits())
                .collect::<IndexSet<_>>()
                .into_iter()
                .map(f64::from_bits)
                .collect();
            let perfect: IndexMap<u64, f64> = distinct
                .iter()
                .map(|noise| noise.to_bits())
                .zip(member.model.engine.log_perfect_fits(&distinct))
                .collect();
            let places: Vec<Option<usize>> = columns
                .iter()
                .map(|name| member.axis(name).map(|axis| coordinates.axes[axis].parameter))
                .collect();
            (0..points.nrows()).map(move |node| {
                let (prior, score) =
                    (coordinates.prior(points.row(node), settings.row(node)), posterior.scores[node]);
                let known = if score.log_density.is_finite() { 0.0 } else { f64::NAN };
                let log_likelihood = score.log_density - prior.log_prior - prior.log_stretch + known;
                let log_fit = perfect[&noises[node].to_bits()] - 0.5 * score.note + known;
                SettingRow {
                    kernel: member.name(),
                    values: places
                        .iter()
                        .map(|place| place.map_or(f64::NAN, |k| settings[(node, k)]))
                        .collect(),
                    log_prior: prior.log_prior,
                    log_likelihood,
                    log_fit,
                    log_volume: log_likelihood - log_fit,
                    weight: member.probability * posterior.nodes.weights[node],
                }
            })
        });
        Settings { names, rows: Box::new(rows) }
    }
}
