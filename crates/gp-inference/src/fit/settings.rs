//! Every setting that carries weight.

use indexmap::IndexSet;

use super::Fit;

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
        for candidate in self.inferred.members.iter().map(|member| member.candidate()) {
            names.extend(candidate.free().map(|k| candidate.parameters[k].name()));
        }
        let names: Vec<String> = names.into_iter().collect();
        let columns = names.clone();
        let rows = self.estimated().flat_map(move |(member, estimate)| {
            let coordinates = &member.coordinates;
            let nodes = estimate.nodes();
            let settings = coordinates.settings(nodes.points.view());
            let integral = estimate
                .integral()
                .map(|(posterior, marginal)| (&posterior.scores, marginal.log_perfect_fits(settings.view())));
            let place = |name: &String| coordinates.axis(name).map(|axis| coordinates.axes[axis].parameter);
            let places: Vec<Option<usize>> = columns.iter().map(place).collect();
            (0..nodes.weights.len()).map(move |node| {
                let prior = coordinates.prior(nodes.points.row(node), settings.row(node));
                let (log_likelihood, log_fit) = match &integral {
                    Some((scores, perfect_fits)) if scores[node].log_density.is_finite() => (
                        scores[node].log_density - prior.log_prior - prior.log_jacobian,
                        perfect_fits[node] - 0.5 * scores[node].note,
                    ),
                    _ => (f64::NAN, f64::NAN),
                };
                SettingRow {
                    kernel: &member.candidate().name,
                    values: places
                        .iter()
                        .map(|place| place.map_or(f64::NAN, |k| settings[(node, k)]))
                        .collect(),
                    log_prior: prior.log_prior,
                    log_likelihood,
                    log_fit,
                    log_volume: log_likelihood - log_fit,
                    weight: member.probability * nodes.weights[node],
                }
            })
        });
        Settings { names, rows: Box::new(rows) }
    }
}
