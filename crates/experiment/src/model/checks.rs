//! Ways in which a config and its data can contradict each other.

use kernels::Points;

use crate::{Config, Data, Result};

/// With no noise, two different values at one point have no probability.
pub(super) fn check_repeats(config: &Config, data: &Data) -> Result<()> {
    if !config.likelihood.is_noiseless() {
        return Ok(());
    }
    let (set, inputs) = (&data.dataset, 0..data.inputs.len());
    let mut exact =
        (0..set.count()).filter(|&row| set.err.as_ref().is_none_or(|err| err[row] == 0.0)).peekable();
    while let (Some(a), Some(&b)) = (exact.next(), exact.peek()) {
        let is_repeat = (0..set.spans.len()).all(|k| set.x.along(k)[a] == set.x.along(k)[b]);
        if is_repeat && (set.y[a] - set.y[b]).abs() > set.noise_floor() {
            let at = inputs.map(|k| {
                format!(
                    "{} = {}",
                    data.inputs[k],
                    data.position_text(k, data.given.x[k].values[set.order[a] as usize])
                )
            });
            let problem = format!(
                "with zero noise, the repeated point {} cannot be both {} and {}. \
                 Leave the key out to infer the noise",
                at.collect::<Vec<_>>().join(", "),
                data.given.y.values[set.order[a] as usize],
                data.given.y.values[set.order[b] as usize]
            );
            return Err(config.source.fault("likelihood.noise", problem));
        }
    }
    Ok(())
}

/// A field has no value beyond its nodes.
pub(crate) fn check_inside_field(config: &Config, data: &Data, points: &Points, what: &str) -> Result<()> {
    for (input, axis) in config.field.iter().flat_map(|field| &field.axes).enumerate() {
        let (origin, from, to) = (data.dataset.origin[input], axis.steps.from, axis.steps.to);
        let slack = 1e-9 * (to - from);
        let is_outside = |x: &&f64| !(from - origin - slack..=to - origin + slack).contains(*x);
        if let Some(x) = points.along(input).iter().find(is_outside) {
            let (name, [from, to, x]) = (
                &data.inputs[input],
                [from, to, x + origin].map(|x| data.position_text(input, data.restored(x))),
            );
            let problem = format!("the field covers {from} to {to}, and {what} include {name} = {x}");
            return Err(config.source.fault("field.grid", problem));
        }
    }
    Ok(())
}
