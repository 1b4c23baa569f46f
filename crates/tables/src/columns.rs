//! A table's columns as numbers, times or labels.

use indexmap::IndexSet;

use crate::field::{Class, Field};
use crate::limits::{self, NO_MEMORY};
use crate::missing::Missing;
use crate::numbers::NumberReader;
use crate::table::Source;
use crate::times::TimeReader;
use crate::{Cells, Kind, Measure, Options, Table, TableError, Values, dates, elapsed, words};

/// What a distinct label takes besides its text, while its table grows.
const BYTES_A_LABEL: usize = 150;

enum Reader {
    Numbers(NumberReader),
    Times(TimeReader),
    Labels(IndexSet<String>),
}

/// A column that is being read.
struct Reading {
    column: usize,
    kind: Kind,
    reader: Reader,
    numbers: Vec<f64>,
}

impl Table {
    /// Reads these columns in one pass.
    pub fn read(&self, wanted: &[(usize, Kind)], options: &Options) -> Result<Vec<Values>, TableError> {
        let missing = Missing::new(options);
        let start = |&(column, kind): &(usize, Kind)| {
            Ok(Reading { column, kind, reader: self.reader(column, kind, options)?, numbers: Vec::new() })
        };
        let mut readings = wanted.iter().map(start).collect::<Result<Vec<_>, _>>()?;
        let mut left = self.read_in_bulk(&mut readings, &missing);
        for reading in &mut left {
            let rows = self.most_rows();
            let has_room = match &mut reading.reader {
                Reader::Times(reader) => reader.reserve(rows),
                _ => reading.numbers.try_reserve_exact(rows).is_ok(),
            };
            has_room.then_some(()).ok_or_else(|| self.no_memory())?;
        }
        if !left.is_empty() {
            let columns: Vec<usize> = left.iter().map(|reading| reading.column).collect();
            self.read_cells(&columns, |k, row, field| self.read_cell(left[k], row, field, &missing))?;
        }
        let values = readings.into_iter().map(|reading| self.finish(reading, &missing));
        let values = values.collect::<Result<Vec<_>, _>>()?;
        self.refuse_midnight(wanted, &values)?;
        Ok(values)
    }

    pub(crate) fn no_memory(&self) -> TableError {
        TableError(format!("{} {NO_MEMORY}", self.name()))
    }

    /// The column's first value decides between numbers and times.
    fn reader(&self, column: usize, kind: Kind, options: &Options) -> Result<Reader, TableError> {
        let numbers = || Ok(Reader::Numbers(NumberReader::new(self, column, kind, options)));
        let times = |class| TimeReader::new(self, column, class, kind, options).map(Reader::Times);
        let first = || {
            let missing = Missing::new(options);
            let name = &self.names()[column];
            let class = |field: &Field| {
                let is_compact_date = words::names_a_date(name) && dates::is_compact(&field.text());
                if is_compact_date { Some(Class::Date) } else { field.class() }
            };
            self.scan_column(column, |_, field| (!missing.has(field)).then(|| class(field))).flatten()
        };
        match kind {
            Kind::Labels => Ok(Reader::Labels(IndexSet::new())),
            Kind::Numbers | Kind::YesNo | Kind::Like(Measure::Number) => numbers(),
            Kind::Like(Measure::Date { .. }) => times(Class::Date),
            Kind::NumbersOrTimes | Kind::Like(_) => match (first(), kind) {
                (None | Some(Class::Number), _) => numbers(),
                (_, Kind::Like(Measure::Hours)) => times(Class::Elapsed),
                (_, Kind::Like(_)) => times(Class::Date),
                (Some(class), _) => times(class),
            },
        }
    }

    /// Reads the columns that need no look at each cell, and returns the others.
    fn read_in_bulk<'a>(&self, readings: &'a mut [Reading], missing: &Missing) -> Vec<&'a mut Reading> {
        let mut left = Vec::new();
        match &self.source {
            Source::File(document) => {
                let is_plain = |reading: &Reading| matches!(&reading.reader, Reader::Numbers(reader) if reader.has_point());
                let columns: Vec<usize> = readings.iter().map(|reading| reading.column).collect();
                let other = |cell: &str| missing.has_word(cell).then_some(f64::NAN);
                match readings.iter().all(is_plain).then(|| document.read_plain(&columns, &other)).flatten() {
                    Some(read) => {
                        readings.iter_mut().zip(read).for_each(|(reading, read)| reading.numbers = read)
                    }
                    None => left.extend(readings),
                }
            }
            Source::Memory(columns) => {
                for reading in readings {
                    match (&reading.reader, &columns[reading.column]) {
                        (Reader::Numbers(_), Cells::Numbers(values))
                            if !values.iter().any(|value| value.is_infinite())
                                && reading.numbers.try_reserve_exact(values.len()).is_ok() =>
                        {
                            reading.numbers.extend_from_slice(values)
                        }
                        _ => left.push(reading),
                    }
                }
            }
        }
        left
    }

    fn read_cell(
        &self,
        reading: &mut Reading,
        row: usize,
        field: &Field,
        missing: &Missing,
    ) -> Result<(), String> {
        let advice = || self.advice(field, row, reading.column, reading.kind);
        let number = match &mut reading.reader {
            Reader::Numbers(reader) => match reader.read(field) {
                Ok(number) => number,
                Err(_) if missing.has(field) => f64::NAN,
                Err(problem) => return Err(problem.unwrap_or_else(advice)),
            },
            Reader::Times(reader) if missing.has(field) => {
                reader.push_missing();
                return Ok(());
            }
            Reader::Times(reader) => {
                return reader.push(field).map_err(|problem| {
                    problem.unwrap_or_else(|| self.time_advice(field, row, reader.class(), reading.kind))
                });
            }
            Reader::Labels(labels) => self.label_index(labels, &field.text())? as f64,
        };
        reading.numbers.push(number);
        Ok(())
    }

    fn label_index(&self, labels: &mut IndexSet<String>, label: &str) -> Result<usize, String> {
        if let Some(index) = labels.get_index_of(label) {
            return Ok(index);
        }
        if labels.len() == labels.capacity()
            && !limits::has_room(labels.len() * (BYTES_A_LABEL + label.len()))
        {
            return Err(format!("the list of labels {NO_MEMORY}"));
        }
        // Labels that differ only in lost letters would become one.
        self.encoding_problem(label).map_or_else(|| Ok(labels.insert_full(label.into()).0), Err)
    }

    fn finish(&self, reading: Reading, missing: &Missing) -> Result<Values, TableError> {
        let Reading { column, kind, reader, mut numbers } = reading;
        match reader {
            Reader::Numbers(_) => {
                for sentinel in &missing.numbers {
                    numbers.iter_mut().filter(|value| *value == sentinel).for_each(|value| *value = f64::NAN);
                }
                let measure = if let Kind::Like(measure) = kind { measure } else { Measure::Number };
                Ok(Values { numbers, measure, ..Values::default() })
            }
            Reader::Times(reader) => reader.finish(self, column),
            Reader::Labels(labels) => {
                Ok(Values { numbers, labels: labels.into_iter().collect(), ..Values::default() })
            }
        }
    }

    /// Clock times after midnight would be placed before those of the evening.
    fn refuse_midnight(&self, wanted: &[(usize, Kind)], read: &[Values]) -> Result<(), TableError> {
        // With a new group or a new date, the clock may well start again.
        let series = read.iter().filter(|values| !values.labels.is_empty() || values.measure.is_date());
        let starts_anew =
            |row: usize| series.clone().any(|values| values.numbers[row] != values.numbers[row - 1]);
        for (&(column, kind), values) in wanted.iter().zip(read) {
            if (kind, values.measure) == (Kind::NumbersOrTimes, Measure::Hours)
                && let Some(row) = elapsed::midnight(&values.numbers, starts_anew)
            {
                let problem = "the clock seems to pass midnight here. Give each time its date, or count on \
                               past 24:00:00. If only the time of day matters, sort the rows by it";
                return Err(self.fault(row, column, problem));
            }
        }
        Ok(())
    }
}
