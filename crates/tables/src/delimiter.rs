//! What separates the cells of a line.

use std::ops::Range;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Delimiter {
    Mark(u8),
    /// Any run of spaces and tabs.
    Spaces,
    /// Spaces, where a rule such as `--- -----` shows which letters of a line belong to each column.
    Ruled(Vec<Range<usize>>),
    /// Each line is one cell.
    Absent,
}

/// A rule further down than this many bytes is not under a header.
const RULE_WITHIN: usize = 1 << 16;

/// The letters that each word of a line takes up, and its bytes.
fn words(line: &str) -> impl Iterator<Item = (Range<usize>, Range<usize>)> {
    let mut letter = 0;
    let mut byte = 0;
    line.split(' ').filter_map(move |word| {
        let letters = letter..letter + word.chars().count();
        let bytes = byte..byte + word.len();
        (letter, byte) = (letters.end + 1, bytes.end + 1);
        (!word.is_empty()).then_some((letters, bytes))
    })
}

fn rule(line: &str) -> Option<Delimiter> {
    // Shorter dashes are missing values.
    let is_rule =
        line.bytes().all(|byte| b"-= ".contains(&byte)) && (line.contains("---") || line.contains('='));
    let columns: Vec<_> = is_rule.then(|| words(line).map(|(letters, _)| letters).collect())?;
    (columns.len() > 1).then_some(Delimiter::Ruled(columns))
}

impl Delimiter {
    /// Those that a text might have, in order of preference.
    pub fn candidates(text: &str) -> Vec<Self> {
        let end = (0..=RULE_WITHIN.min(text.len())).rfind(|&end| text.is_char_boundary(end)).unwrap_or(0);
        let ruled = text[..end].split(['\n', '\r']).find_map(rule);
        b"\t;,|".map(Self::Mark).into_iter().chain(ruled).chain([Self::Spaces]).collect()
    }

    pub fn is_aligned(&self) -> bool {
        matches!(self, Self::Spaces | Self::Ruled(_))
    }

    pub fn separates(&self, byte: u8) -> bool {
        match self {
            Self::Mark(mark) => byte == *mark,
            Self::Spaces | Self::Ruled(_) => byte == b' ' || byte == b'\t',
            Self::Absent => false,
        }
    }

    /// A line's cells, with no regard to quotes.
    pub fn split<'a>(&self, line: &'a str) -> impl Iterator<Item = &'a str> {
        let cells = line.split(|letter: char| letter.is_ascii() && self.separates(letter as u8));
        cells.map(str::trim).filter(|cell| !(self.is_aligned() && cell.is_empty()))
    }
}

/// The text under each of a rule's `columns`. `None` unless every word stands under just one.
pub(crate) fn under_rule<'a>(line: &'a str, columns: &[Range<usize>]) -> Option<Vec<&'a str>> {
    let mut cells: Vec<Option<Range<usize>>> = vec![None; columns.len()];
    for (letters, bytes) in words(line) {
        let column = columns.partition_point(|column| column.end <= letters.start).min(columns.len() - 1);
        let reaches = |column: &Range<usize>| column.start < letters.end;
        if !reaches(&columns[column]) || columns.get(column + 1).is_some_and(reaches) {
            return None;
        }
        cells[column].get_or_insert(bytes.clone()).end = bytes.end;
    }
    Some(cells.into_iter().map(|bytes| &line[bytes.unwrap_or_default()]).collect())
}
