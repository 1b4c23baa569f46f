//! A table's columns, each read as its role in the fit requires.

use gp_inference::model::Role;
use likelihoods::Size;
use tables::{Column, Kind, Order, Table};
use toml::Value;

use crate::config::FileConfig;
use crate::reading::read_file;
use crate::{Columns, Config, Reading, Result, Series};

/// The table's column for each role.
struct Chosen {
    x: Vec<usize>,
    y: usize,
    err: Option<usize>,
    /// Those of [`gp_inference::Model::other_columns`].
    others: Vec<usize>,
    by: Option<usize>,
}

impl Chosen {
    /// The columns of [`Columns::all`] and then `by`, each with how it is read.
    fn kinds(&self, config: &Config) -> Vec<(usize, Kind)> {
        let likelihood = &config.model.likelihood;
        let is_yes_or_no = likelihood.family.size() == Size::Trials && likelihood.size.is_none();
        let other = |(&column, (role, _)): (&usize, (Role, Column))| match role {
            Role::Group | Role::NoiseGroup => (column, Kind::Labels),
            Role::Covariate => (column, Kind::NumbersOrTimes),
            Role::Size(_) => (column, Kind::Numbers),
        };
        let inputs = self.x.iter().map(|&column| (column, Kind::NumbersOrTimes));
        inputs
            .chain([(self.y, if is_yes_or_no { Kind::YesNo } else { Kind::Numbers })])
            .chain(self.err.map(|column| (column, Kind::Numbers)))
            .chain(self.others.iter().zip(config.model.other_columns()).map(other))
            .chain(self.by.map(|column| (column, Kind::Labels)))
            .collect()
    }

    /// The columns that a file's config names. What it leaves out must be the only possibility.
    fn in_file(file: &FileConfig, config: &Config, table: &Table) -> Result<Self> {
        let find =
            |key: &str, column: &Column| table.find(column).map_err(|error| config.source.fault(key, error));
        let others = config
            .model
            .other_columns()
            .iter()
            .map(|(role, column)| find(role.key(), column))
            .collect::<Result<Vec<_>>>()?;
        let by = file.by.as_ref().map(|column| find("data.by", column)).transpose()?;
        let mut x =
            file.x.iter().flatten().map(|column| find("data.x", column)).collect::<Result<Vec<_>>>()?;
        let y = file.y.as_ref().map(|column| find("data.y", column)).transpose()?;
        let mut err = file.err.as_ref().map(|column| find("data.err", column)).transpose()?;
        let y = match y.filter(|_| !x.is_empty()) {
            Some(y) => y,
            None => {
                let mut free = table.content();
                free.retain(|column| {
                    !x.iter().chain(&y).chain(&err).chain(&others).chain(&by).any(|taken| taken == column)
                });
                let roles = table.roles(x.first().copied(), y, &free)?;
                let has_bars = |&column: &usize| {
                    !config.model.likelihood.family.is_discrete()
                        && !table.is_empty_column(column, &config.options)
                };
                x.extend(x.is_empty().then_some(roles.x));
                err = err.or(roles.err.filter(has_bars));
                roles.y
            }
        };
        // A covariate may well be an input too, as a linear trend.
        let own: Vec<usize> = x.iter().copied().chain([y]).chain(err).collect();
        let repeated = (1..own.len()).find(|&k| own[..k].contains(&own[k])).map(|k| own[k]);
        match repeated.or(others.iter().chain(&by).copied().find(|&column| column == y)) {
            Some(column) => Err(config
                .source
                .fault("data", format!("the column `{}` is used twice", table.names()[column]))),
            None => Ok(Self { x, y, err, others, by }),
        }
    }

    /// The keys of `[data]` that name these columns for good.
    fn keys(&self, table: &Table) -> Vec<(&'static str, Value)> {
        let names = table.names();
        let reference = |&column: &usize| match table.find(&Column::Name(names[column].clone())) {
            Ok(found) if found == column && table.has_header() => Value::from(names[column].as_str()),
            _ => Value::Integer(column as i64 + 1),
        };
        let inputs = if let [only] = &self.x[..] {
            reference(only)
        } else {
            Value::Array(self.x.iter().map(reference).collect())
        };
        [("x", inputs), ("y", reference(&self.y))]
            .into_iter()
            .chain(self.err.map(|err| ("err", reference(&err))))
            .collect()
    }
}

/// A table's columns, with what is needed to say where a bad value stands.
pub(crate) struct Loaded {
    table: Table,
    /// The table's column for each of [`Columns::all`].
    chosen: Vec<usize>,
    pub columns: Columns,
    /// The column `data.by`.
    pub by: Option<Series>,
    /// The keys of `[data]` that say how the table was taken.
    pub keys: Vec<(&'static str, Value)>,
    pub reading: Reading,
}

impl Loaded {
    pub fn from_file(file: &FileConfig, config: &Config) -> Result<Self> {
        let (name, bytes) = match &config.source.piped {
            Some(bytes) => ("standard input".into(), bytes.to_vec()),
            None => (file.path.display().to_string(), read_file(&file.path)?),
        };
        let checksum = crc32fast::hash(&bytes);
        let table = Table::parse(&name, bytes, &config.options)?;
        let chosen = Chosen::in_file(file, config, &table)?;
        let mut loaded = Self::read(table, &chosen, config)?;
        loaded.keys.splice(..0, chosen.keys(&loaded.table));
        Ok(Self { reading: Reading::of_file(&name, checksum, loaded.table.lines()), ..loaded })
    }

    /// For a table of this many inputs, y, perhaps error bars, and then columns that the config finds by name.
    pub fn in_order(table: Table, inputs: usize, has_err: bool, config: &Config) -> Result<Self> {
        let names = table.names();
        let first_other = inputs + 1 + usize::from(has_err);
        let find = |(role, column): (Role, Column)| {
            let exact = (first_other..names.len()).find(|&other| names[other] == column.name());
            exact
                .map_or_else(|| table.find(&column), Ok)
                .map_err(|error| config.source.fault(role.key(), error))
        };
        let others = config.model.other_columns().into_iter().map(find).collect::<Result<_>>()?;
        let chosen = Chosen {
            x: (0..inputs).collect(),
            y: inputs,
            err: has_err.then_some(inputs + 1),
            others,
            by: None,
        };
        Self::read(table, &chosen, config)
    }

    fn read(table: Table, chosen: &Chosen, config: &Config) -> Result<Self> {
        let wanted = chosen.kinds(config);
        let mut names = table.names();
        for (k, &column) in chosen.x.iter().enumerate() {
            if chosen.x[..k].iter().any(|&earlier| names[earlier] == names[column]) {
                names[column] += &format!(" {}", column + 1);
            }
        }
        let read = table.read(&wanted, &config.options)?;
        let order = read.iter().find_map(|values| values.order);
        let dates = order.map(|order| {
            ("dates", if order == Order::DayFirst { "day-first" } else { "month-first" }.into())
        });
        let mut series =
            wanted.iter().zip(read).map(|(&(column, kind), values)| values.into_series(&names[column], kind));
        let columns = Columns {
            x: series.by_ref().take(chosen.x.len()).collect(),
            y: series.next().unwrap_or_default(),
            err: chosen.err.and_then(|_| series.next()),
            others: series.by_ref().take(chosen.others.len()).collect(),
        };
        Ok(Self {
            by: series.next(),
            chosen: wanted.iter().map(|(column, _)| *column).collect(),
            keys: dates.into_iter().collect(),
            reading: Reading::default(),
            table,
            columns,
        })
    }

    pub fn name(&self) -> &str {
        self.table.name()
    }

    pub fn fault(&self, row: usize, column: usize, problem: &str) -> gp_inference::Error {
        gp_inference::Error::Input(self.table.fault(row, self.chosen[column], problem).to_string())
    }

    /// Warns if the file has changed since the config was stored. `rows` are those that are fitted and skipped.
    pub fn compare_with_earlier(&mut self, file: &FileConfig, config: &Config, rows: Option<(usize, usize)>) {
        let change = config
            .source
            .earlier
            .as_ref()
            .and_then(|earlier| earlier.change(&file.path, &self.reading, rows));
        self.reading.warnings.extend(change);
    }
}
