//! A table's columns as numbers, dates or labels.

use indexmap::IndexSet;

use crate::cell::{self, Decimal};
use crate::dates::{self, Order};
use crate::records::SPACES;
use crate::{Measure, Options, Table, TableError, names, plain};

/// What a column is wanted as.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// Numbers.
    Numbers,
    /// Dates if it holds dates, and otherwise numbers.
    NumbersOrTimes,
    /// New points for a fitted column, converted to its measure.
    Like(Measure),
    /// Numbers, or yes and no as 1 and 0.
    YesNo,
    /// Text that names a group.
    Labels,
}

/// A column that has been read.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Values {
    /// A number for each row, or NaN where it is missing. Dates are days since 1970, and labels are indices.
    pub numbers: Vec<f64>,
    /// What they count.
    pub measure: Measure,
    /// The order of day and month, if the dates showed it.
    pub order: Option<Order>,
    /// The distinct labels, in order of appearance.
    pub labels: Vec<String>,
}

enum Reader {
    Numbers { decimal: Option<Decimal>, prefers_comma: bool },
    Dates { order: Option<Order>, has_zone: Option<bool> },
    Labels(IndexSet<String>),
}

impl Table {
    /// Reads these columns in one pass.
    pub fn read(&self, wanted: &[(usize, Kind)], options: &Options) -> Result<Vec<Values>, TableError> {
        let mut readers = wanted
            .iter()
            .map(|&(column, kind)| self.reader(column, kind, options))
            .collect::<Result<Vec<_>, _>>()?;
        let sentinels: Vec<f64> = options.missing.iter().filter_map(|word| word.parse().ok()).collect();
        let columns: Vec<usize> = wanted.iter().map(|(column, _)| *column).collect();
        let or_missing = |read: Result<f64, String>, cell: &str| match read {
            Err(_) if cell::is_missing(cell) || options.missing.iter().any(|word| word == cell) => {
                Ok(f64::NAN)
            }
            read => read,
        };
        let has_point = |reader: &Reader| {
            matches!(
                reader,
                Reader::Numbers { decimal: Some(Decimal::Point), .. }
                    | Reader::Numbers { decimal: None, prefers_comma: false }
            )
        };
        let (body, shape) = (&self.text[self.layout.start..], (self.layout.delimiter, self.layout.width));
        let missing = |cell: &str| or_missing(Err(String::new()), cell).ok();
        let is_plain = readers.iter().all(has_point) && shape.0 != SPACES;
        let mut numbers =
            is_plain.then(|| plain::read(body, shape, &columns, &missing)).flatten().unwrap_or_default();
        if numbers.is_empty() {
            numbers = vec![Vec::new(); wanted.len()];
            self.read_cells(&columns, |k, cell| {
                or_missing(readers[k].read(cell), cell).map(|value| numbers[k].push(value))
            })?;
        }
        for (_, numbers) in
            readers.iter().zip(&mut numbers).filter(|(reader, _)| matches!(reader, Reader::Numbers { .. }))
        {
            sentinels.iter().for_each(|sentinel| {
                numbers.iter_mut().filter(|value| *value == sentinel).for_each(|value| *value = f64::NAN)
            });
        }
        let values = |(reader, numbers)| match reader {
            Reader::Numbers { .. } => Values { numbers, ..Values::default() },
            Reader::Dates { order, has_zone } => Values {
                numbers,
                measure: Measure::Date { is_utc: has_zone == Some(true) },
                order,
                ..Values::default()
            },
            Reader::Labels(labels) => {
                Values { numbers, labels: labels.into_iter().collect(), ..Values::default() }
            }
        };
        Ok(readers.into_iter().zip(numbers).map(values).collect())
    }

    fn reader(&self, column: usize, kind: Kind, options: &Options) -> Result<Reader, TableError> {
        if kind == Kind::Labels {
            return Ok(Reader::Labels(IndexSet::new()));
        }
        let is_given =
            |cell: &&str| !cell::is_missing(cell) && !options.missing.iter().any(|word| word == cell);
        let first =
            self.scan(|row| row.cells().nth(column).filter(is_given).map(String::from)).unwrap_or_default();
        let is_compact =
            first.len() == 8 && first.parse::<u32>().is_ok() && names::names_a_date(&self.names()[column]);
        if matches!(kind, Kind::NumbersOrTimes | Kind::Like(Measure::Date { .. }))
            && cell::is_date(&first)
            && (is_compact || !cell::is_number(&first))
        {
            let order = options.dates.map_or_else(|| self.order(column), |order| Ok(Some(order)))?;
            return Ok(Reader::Dates { order, has_zone: None });
        }
        let mut implied = self.layout.decimals.iter().flatten().copied();
        let whole_file = implied.next().filter(|first| implied.all(|other| other == *first));
        // Spreadsheets write semicolons exactly where the comma is the decimal mark.
        let prefers_comma = self.layout.delimiter == b';';
        Ok(Reader::Numbers {
            decimal: options.decimal.or(self.layout.decimals[column]).or(whole_file),
            prefers_comma,
        })
    }

    /// The order that the first telling date of a column shows.
    fn order(&self, column: usize) -> Result<Option<Order>, TableError> {
        let (mut rows, mut doubtful) = (0.., None);
        let shown = self.scan(|row| {
            let (index, cell) = (rows.next()?, row.cells().nth(column)?);
            if cell.len() > 4 && cell.bytes().take(4).all(|byte| byte.is_ascii_digit()) {
                return None;
            }
            match [Order::DayFirst, Order::MonthFirst].map(|order| dates::moment(cell, order)) {
                [Some(_), None] => Some(Order::DayFirst),
                [None, Some(_)] => Some(Order::MonthFirst),
                [a, b] => {
                    doubtful = doubtful.take().or((a != b).then(|| (index, cell.to_string())));
                    None
                }
            }
        });
        match (shown, doubtful) {
            (None, Some((row, cell))) => {
                let problem = format!(
                    "`{cell}` could have the day or the month first, and no row settles it. \
                     Set `data.dates` to \"day-first\" or \"month-first\""
                );
                Err(self.fault(row, column, &problem))
            }
            (order, _) => Ok(order),
        }
    }
}

fn shown(cell: &str) -> String {
    cell.chars().take(40).collect()
}

impl Reader {
    fn read(&mut self, cell: &str) -> Result<f64, String> {
        match self {
            Self::Numbers { decimal, prefers_comma } => number(cell, *decimal, *prefers_comma),
            Self::Dates { order, has_zone } => match dates::moment(cell, order.unwrap_or(Order::DayFirst)) {
                Some(moment) if *has_zone.get_or_insert(moment.has_zone) == moment.has_zone => {
                    Ok(moment.days)
                }
                Some(_) => Err(format!(
                    "`{}` cannot be compared with the rest: only some rows have a time zone",
                    shown(cell)
                )),
                None => Err(format!("`{}` is not a date like the others", shown(cell))),
            },
            Self::Labels(labels) => {
                Ok(labels.get_index_of(cell).unwrap_or_else(|| labels.insert_full(cell.into()).0) as f64)
            }
        }
    }
}

fn number(cell: &str, decimal: Option<Decimal>, prefers_comma: bool) -> Result<f64, String> {
    let decimal = match decimal {
        Some(decimal) => decimal,
        None if !(cell.contains(',') || prefers_comma && cell.contains('.')) => Decimal::Point,
        None => match cell::implied_decimal(cell) {
            Some(decimal) => decimal,
            None if prefers_comma && !cell.contains('.') || !cell::is_number(cell) => Decimal::Comma,
            None => {
                return Err(format!(
                    "`{cell}` could show decimals or thousands. Set `data.decimal` to \",\" or \".\""
                ));
            }
        },
    };
    cell::number(cell, decimal).ok_or_else(|| match cell::is_number(cell) {
        true => format!("`{}` has another decimal mark than the rest", shown(cell)),
        false => format!(
            "`{}` is not a finite number. If it means a missing value, list it in `data.missing`. If it stands above the table, set `data.skip`",
            shown(cell)
        ),
    })
}
