//! Which cells hold no value.

use crate::Options;
use crate::cell::{self, Decimal};
use crate::field::Field;

/// Tells missing values, the user's own included.
pub(crate) struct Missing<'a> {
    words: &'a [String],
    pub numbers: Vec<f64>,
}

impl<'a> Missing<'a> {
    pub fn new(options: &'a Options) -> Self {
        let numbers = options.missing.iter().filter_map(|word| word.parse().ok()).collect();
        Self { words: &options.missing, numbers }
    }

    pub fn has_word(&self, text: &str) -> bool {
        cell::is_missing(text) || self.words.iter().any(|word| word == text)
    }

    pub fn has(&self, field: &Field) -> bool {
        match field {
            Field::Text(text) => {
                self.has_word(text)
                    || !self.numbers.is_empty()
                        && cell::number(text, Decimal::Point)
                            .is_some_and(|value| self.numbers.contains(&value))
            }
            Field::Number(value) => self.numbers.contains(value),
            Field::Integer(value) => self.numbers.contains(&(*value as f64)),
            _ => false,
        }
    }
}
