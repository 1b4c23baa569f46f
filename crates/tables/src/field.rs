//! One cell, whether it comes from text, a workbook or memory.

use std::borrow::Cow;

use series::time::Moment;

use crate::{cell, dates, elapsed};

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Field<'a> {
    /// Trimmed, and not yet given a meaning.
    Text(Cow<'a, str>),
    /// Never NaN.
    Number(f64),
    Integer(i128),
    Boolean(bool),
    Moment(Moment),
    /// In nanoseconds.
    Elapsed(i128),
}

/// The sorts of value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Class {
    Number,
    Date,
    Elapsed,
}

impl Field<'_> {
    pub const EMPTY: Field<'static> = Field::Text(Cow::Borrowed(""));

    pub fn number(value: f64) -> Self {
        if value.is_nan() { Field::EMPTY } else { Self::Number(value) }
    }

    pub fn as_text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    pub fn is_text(&self, test: impl FnOnce(&str) -> bool) -> bool {
        self.as_text().is_some_and(test)
    }

    pub fn is_empty(&self) -> bool {
        self.is_text(str::is_empty)
    }

    pub fn is_missing(&self) -> bool {
        self.is_text(cell::is_missing)
    }

    /// `None` for words and missing values.
    pub fn class(&self) -> Option<Class> {
        match self {
            Self::Number(_) | Self::Integer(_) | Self::Boolean(_) => Some(Class::Number),
            Self::Moment(_) => Some(Class::Date),
            Self::Elapsed(_) => Some(Class::Elapsed),
            Self::Text(text) if !text.bytes().any(|byte| byte.is_ascii_digit()) => None,
            Self::Text(text) if cell::is_number(text) => Some(Class::Number),
            Self::Text(text) if dates::is_date(text) => Some(Class::Date),
            Self::Text(text) => elapsed::is_elapsed(text).then_some(Class::Elapsed),
        }
    }

    pub fn is_value(&self) -> bool {
        self.class().is_some()
    }

    /// Text that is not a value, a spoilt one or a missing one.
    pub fn is_word(&self) -> bool {
        !self.is_missing() && !self.is_value() && !self.is_text(cell::is_spoilt_value)
    }

    /// As a label or a name.
    pub fn text(&self) -> Cow<'_, str> {
        match self {
            Self::Text(text) => Cow::Borrowed(text),
            // Adding zero takes the sign from -0.
            Self::Number(value) if value.fract() == 0.0 => format!("{:.0}", value + 0.0).into(),
            Self::Number(value) => value.to_string().into(),
            Self::Integer(value) => value.to_string().into(),
            Self::Boolean(value) => value.to_string().into(),
            Self::Moment(moment) => moment.text().into(),
            Self::Elapsed(nanoseconds) => elapsed::text(*nanoseconds).into(),
        }
    }

    /// As a message quotes it.
    pub fn shown(&self) -> String {
        const LETTERS: usize = 40;
        format!("`{}`", self.text().chars().take(LETTERS).collect::<String>())
    }
}
