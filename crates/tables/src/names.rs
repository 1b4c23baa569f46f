//! Finds columns by what users call them.

use series::{Column, nearest};

use crate::words::{names_an_error, without_unit, words};
use crate::{Options, Table, TableError};

/// The columns of a table that needs no explaining.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Roles {
    /// The input.
    pub x: usize,
    /// The observed value.
    pub y: usize,
    /// Its error bar.
    pub err: Option<usize>,
}

impl Table {
    /// The index of a column.
    pub fn find(&self, column: &Column) -> Result<usize, TableError> {
        let position = |position: usize| (1..=self.width()).contains(&position).then(|| position - 1);
        let name = match column {
            Column::Name(name) => name,
            Column::Position(at) => {
                return position(*at).ok_or_else(|| self.column_error(format!("there is no column {at}")));
            }
        };
        self.named(name)?.or_else(|| name.parse().ok().and_then(position)).ok_or_else(|| {
            let names = self.names();
            let hint = nearest(name, names.iter().map(String::as_str));
            let hint = hint.map_or(String::new(), |near| format!(" (did you mean `{near}`?)"));
            self.name_error(format!("there is no column `{name}`{hint}"))
        })
    }

    /// The index of the column with this header, if there is one. It is an error if there are several.
    pub fn named(&self, name: &str) -> Result<Option<usize>, TableError> {
        let folded = words(name).concat();
        let tests: [&dyn Fn(&str) -> bool; 3] = [
            &|header| header == name,
            &|header| !folded.is_empty() && words(header).concat() == folded,
            &|header| !folded.is_empty() && words(without_unit(header)).concat() == folded,
        ];
        let names = self.names();
        let headers = self.outline.headers.iter().map(|header| &header.names).chain([&names]);
        for (test, header) in tests.iter().flat_map(|test| headers.clone().map(move |row| (test, row))) {
            match (0..header.len()).filter(|&k| test(&header[k])).collect::<Vec<_>>()[..] {
                [] => {}
                [only] => return Ok(Some(only)),
                [first, second, ..] => {
                    let first = first + 1;
                    let second = second + 1;
                    let problem =
                        format!("`{name}` could be column {first} or {second}, so give its position");
                    return Err(self.name_error(problem));
                }
            }
        }
        Ok(None)
    }

    /// Each column's header, or `column 3` where it has none.
    pub fn names(&self) -> Vec<String> {
        let name = |k: usize| {
            self.outline.headers.first().map(|header| header.names[k].clone()).filter(|name| !name.is_empty())
        };
        (0..self.width()).map(|k| name(k).unwrap_or_else(|| format!("column {}", k + 1))).collect()
    }

    /// The columns that hold something, without the row labels of R and pandas.
    pub fn content(&self) -> Vec<usize> {
        let is_unnamed = |&column: &usize| {
            self.outline.headers.first().is_none_or(|header| header.names[column].is_empty())
        };
        let columns = usize::from(self.outline.indexed)..self.width();
        let mut unused: Vec<usize> = columns.clone().filter(is_unnamed).collect();
        self.scan(|row| {
            unused.retain(|&column| row.get(column).is_empty());
            unused.is_empty().then_some(())
        });
        columns.filter(|column| unused.binary_search(column).is_err()).collect()
    }

    /// Gives the roles that are not yet taken to the `free` columns, if they can be shared out in only one way.
    ///
    /// The first are x and y, and one more is the error bar if its header says so and it is not empty.
    pub fn roles(&self, x: Option<usize>, y: Option<usize>, free: &[usize]) -> Result<Roles, TableError> {
        let names = self.names();
        let mut free = free.to_vec();
        if free.len() >= 2 && words(&names[free[0]]) == ["y"] && words(&names[free[1]]) == ["x"] {
            free.swap(0, 1);
        }
        let mut free = free.into_iter();
        let guessed_y = y.is_none();
        let x = x.or_else(|| free.next());
        match (x, y.or_else(|| free.next()), free.next(), free.next()) {
            // Row labels beside a value and its error bar may well be the x.
            (Some(x), Some(y), None, _)
                if !(guessed_y && self.outline.indexed && names_an_error(&names[y], &names[x])) =>
            {
                Ok(Roles { x, y, err: None })
            }
            (Some(x), Some(y), Some(err), None) if names_an_error(&names[err], &names[y]) => {
                Ok(Roles { x, y, err: (!self.is_empty_column(err, &Options::default())).then_some(err) })
            }
            _ => Err(self
                .column_error("say which columns to fit, with --x and --y or `data.x` and `data.y`".into())),
        }
    }

    /// A name may have been missed because the header's letters were lost.
    fn name_error(&self, problem: String) -> TableError {
        let garbled = self.outline.headers.iter().find_map(|header| {
            Some((header.line, header.names.iter().find_map(|name| self.encoding_problem(name))?))
        });
        self.column_error(match garbled {
            Some((line, cause)) => format!("{problem}. In line {line}, {cause}"),
            None => problem,
        })
    }

    fn column_error(&self, problem: String) -> TableError {
        const LISTED: usize = 40;
        let names = self.names();
        let listed: Vec<String> =
            names.iter().take(LISTED).enumerate().map(|(k, name)| format!("{} `{name}`", k + 1)).collect();
        let more = if names.len() > LISTED { ", …" } else { "" };
        TableError(format!("{}: {problem}. Its columns are {}{more}", self.name(), listed.join(", ")))
    }
}
