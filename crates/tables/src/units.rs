//! Rows under a header that describe the columns, and do not name them.

/// Without `t` and `y`, which are far more often names.
const SYMBOLS: [&str; 28] = [
    "m", "s", "g", "l", "L", "M", "mol", "V", "A", "W", "J", "N", "K", "C", "F", "S", "Hz", "Pa", "bar",
    "eV", "Jy", "pc", "rad", "Ohm", "Ω", "yr", "Bq", "Gy",
];
const PREFIXES: [char; 12] = ['p', 'n', 'u', 'µ', 'μ', 'm', 'c', 'd', 'h', 'k', 'M', 'G'];
const WORDS: [&str; 39] = [
    "h", "hr", "hour", "min", "minute", "sec", "second", "d", "day", "year", "deg", "degc", "degree",
    "celsius", "kelvin", "volt", "meter", "metre", "mag", "ppm", "ppb", "psu", "psi", "rpm", "db", "au",
    "a.u", "count", "ft", "cfs", "percent", "utc", "yyyy", "arcsec", "å", "none", "unitless", "unit", "od",
];

fn is_simple_unit(word: &str) -> bool {
    let lower = word.to_lowercase();
    SYMBOLS.contains(&word)
        || word.strip_prefix(PREFIXES).is_some_and(|rest| SYMBOLS.contains(&rest))
        || WORDS.contains(&lower.strip_suffix('s').unwrap_or(&lower))
        || WORDS.contains(&&*lower)
}

/// `mV`, `mg/L`, `m s-1`, `%` or `°C`.
fn is_unit(cell: &str) -> bool {
    let mut words =
        cell.split(|mark: char| !mark.is_alphabetic() && mark != '.').filter(|word| !word.is_empty());
    is_bracketed(cell) || words.all(|word| is_simple_unit(word.trim_end_matches('.')))
}

fn is_bracketed(cell: &str) -> bool {
    cell.starts_with(['(', '['])
}

/// A width and a type, such as `14n`, as in the RDB files of water agencies.
fn is_format(cell: &str) -> bool {
    cell.strip_suffix(['s', 'd', 'n', 'S', 'D', 'N']).is_some_and(|width| width.parse::<u16>().is_ok())
}

/// Whether the cells cannot be names.
pub(crate) fn are_notes(cells: &[String]) -> bool {
    cells.iter().all(|cell| cell.is_empty() || is_bracketed(cell)) || cells.iter().all(|cell| is_format(cell))
}

/// Whether most of the cells are units. They could still be names, as `day` and `count` often are.
pub(crate) fn are_units(cells: &[String]) -> bool {
    let filled = cells.iter().filter(|cell| !cell.is_empty());
    2 * filled.clone().filter(|cell| is_unit(cell)).count() > filled.count()
}

/// Whether there is a unit such as `1/s`, which starts like a number.
pub(crate) fn have_a_ratio(cells: &[String]) -> bool {
    cells.iter().any(|cell| cell.strip_prefix("1/").is_some_and(is_simple_unit))
}
