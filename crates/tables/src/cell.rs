//! What the text of one cell means.

/// The mark between a number's whole part and its fraction. The other mark may group thousands.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Decimal {
    /// 1,234.5
    Point,
    /// 1.234,5
    Comma,
}

/// Longer text is a note, and is not worth taking apart.
pub(crate) const LONGEST_VALUE: usize = 100;

const MISSING: [&str; 12] =
    ["", "na", "nan", "-nan", "n/a", "#n/a", "<na>", "nat", "null", "none", "-", "--"];

pub(crate) fn is_missing(cell: &str) -> bool {
    MISSING.iter().any(|word| word.eq_ignore_ascii_case(cell)) || cell.bytes().all(|byte| byte == b'*')
}

/// A finite number written with this mark.
pub(crate) fn number(cell: &str, decimal: Decimal) -> Option<f64> {
    let plain =
        (decimal == Decimal::Point || !cell.contains('.')).then(|| cell.parse::<f64>().ok()).flatten();
    plain.or_else(|| typeset_number(cell, decimal)).filter(|value| value.is_finite())
}

/// A number with grouped thousands, a decimal comma, a true minus sign or a Fortran exponent.
fn typeset_number(cell: &str, decimal: Decimal) -> Option<f64> {
    if cell.len() > LONGEST_VALUE {
        return None;
    }
    let (mark, grouping) = if decimal == Decimal::Point { ('.', ',') } else { (',', '.') };
    let cell = cell.replace('\u{2212}', "-").replace(['D', 'd'], "e");
    let (whole, fraction) = cell.split_once(mark).unwrap_or((&cell, ""));
    let groups: Vec<&str> = whole.split([grouping, ' ', '\'', '\u{2019}', '\u{a0}', '\u{202f}']).collect();
    let is_digits = |group: &str| group.bytes().all(|byte| byte.is_ascii_digit());
    let first = groups[0].trim_start_matches(['-', '+']);
    let well_grouped = groups.len() == 1
        || ((1..=3).contains(&first.len())
            && !first.starts_with('0')
            && groups[1..].iter().all(|group| group.len() == 3 && is_digits(group)));
    let point = if fraction.is_empty() { "" } else { "." };
    (well_grouped && !cell.ends_with(mark))
        .then(|| [&groups.concat(), point, fraction].concat().parse().ok())?
}

pub(crate) fn is_number(cell: &str) -> bool {
    number(cell, Decimal::Point).or_else(|| number(cell, Decimal::Comma)).is_some()
}

/// What a spreadsheet shows for a failed formula, in any language: `#DIV/0!`, `#WERT!`, `#N/D` or `Err:502`.
pub(crate) fn is_error(cell: &str) -> bool {
    const UNMARKED: [&str; 3] = ["NV", "YOK", "GETTING_DATA"];
    let is_name = |name: &str| {
        let is_marked = name.ends_with(['!', '?']) || name.chars().count() == 3 && name.contains('/');
        (is_marked || UNMARKED.contains(&name))
            && name.contains(char::is_alphabetic)
            && !name.contains(|letter: char| letter.is_lowercase() || letter.is_whitespace())
    };
    cell.strip_prefix('#').map_or_else(|| cell.starts_with("Err:"), is_name)
}

/// What a spreadsheet shows in a column that is too narrow. Comments may start in the same way.
pub(crate) fn is_overflow(cell: &str) -> bool {
    cell.starts_with("###") && cell.bytes().all(|byte| byte == b'#')
}

/// Whether text that is no value was probably meant as one: `1.2x`, `<0.6` or `#REF!`, but not `600nm` or `A1`.
pub(crate) fn is_spoilt_value(cell: &str) -> bool {
    const DIGITS_TO_A_LETTER: usize = 3;
    let digits = cell.bytes().filter(u8::is_ascii_digit).count();
    let letters = cell.chars().filter(|letter| letter.is_alphabetic()).count();
    let is_mostly_digits = digits > 0 && letters <= (digits / DIGITS_TO_A_LETTER).max(1);
    is_mostly_digits && !cell.starts_with(char::is_alphabetic) || is_error(cell) || is_overflow(cell)
}

/// The one mark with which the cell is a number.
pub(crate) fn implied_decimal(cell: &str) -> Option<Decimal> {
    match (number(cell, Decimal::Point), number(cell, Decimal::Comma)) {
        (Some(_), None) => Some(Decimal::Point),
        (None, Some(_)) => Some(Decimal::Comma),
        _ => None,
    }
}
