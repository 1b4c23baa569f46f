//! The sets of rows that each have a noise of their own.

use std::collections::HashMap;

use series::Series;

use crate::{Error, Result};

/// Each is a further hyperparameter.
const MAX_NOISE_GROUPS: usize = 64;

#[derive(Clone, Debug)]
pub(crate) struct NoiseGroup {
    pub label: String,
    /// How many fitted rows it has.
    pub rows: usize,
    /// What the column holds in those.
    value: f64,
}

/// In the order of their labels, so that nothing depends on the order of the rows.
#[derive(Clone, Debug)]
pub(crate) struct NoiseGroups(pub Vec<NoiseGroup>);

impl NoiseGroups {
    pub fn of(column: &Series) -> Result<Self> {
        let mut counts: HashMap<u64, usize> = HashMap::new();
        column.values.iter().for_each(|value| *counts.entry((value + 0.0).to_bits()).or_default() += 1);
        if counts.len() > MAX_NOISE_GROUPS {
            let problem =
                format!("`{}` has {} values, and the limit is {MAX_NOISE_GROUPS}", column.name, counts.len());
            return Err(Error::at("likelihood.noise_by", problem));
        }
        let group = |(bits, rows): (u64, usize)| {
            let value = f64::from_bits(bits);
            let label = column.labels.as_ref().and_then(|labels| labels.get(value as usize).cloned());
            NoiseGroup { label: label.unwrap_or_else(|| value.to_string()), rows, value }
        };
        let mut groups: Vec<NoiseGroup> = counts.into_iter().map(group).collect();
        groups.sort_by(|a, b| a.label.cmp(&b.label));
        Ok(Self(groups))
    }

    /// The place of the group with this value in the column, if any fitted row has it.
    pub fn find(&self, value: f64) -> Option<usize> {
        self.0.iter().position(|group| group.value == value)
    }
}
