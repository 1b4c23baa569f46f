//! What the words of a header say about its column.

/// The name's words in lower case, without accents.
pub(crate) fn words(name: &str) -> Vec<String> {
    let plain = deunicode::deunicode(name).to_lowercase();
    plain
        .split(|mark: char| !mark.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .map(String::from)
        .collect()
}

pub(crate) fn without_unit(name: &str) -> &str {
    name.split(['(', '[']).next().unwrap_or(name)
}

pub(crate) fn names_a_date(name: &str) -> bool {
    let whole = words(name).concat();
    ["date", "datum", "day", "time", "ymd", "yyyy", "fecha", "week"].iter().any(|word| whole.contains(word))
}

pub(crate) fn names_an_error(name: &str, y: &str) -> bool {
    const WORDS: [&str; 11] = ["e", "s", "sd", "se", "sem", "std", "stdev", "stddev", "sig", "dy", "unc"];
    const PARTS: [&str; 5] = ["error", "sigma", "uncertaint", "standarddev", "stderr"];
    let parts = words(without_unit(name));
    let y = words(without_unit(y)).concat();
    let whole = parts.concat();
    name.contains(['σ', '±'])
        || parts.iter().any(|word| word.ends_with("err") || WORDS[2..].contains(&&**word))
        || PARTS.iter().any(|part| whole.contains(part))
        || ["d", "delta", "err"].iter().chain(&WORDS).any(|word| whole == format!("{word}{y}"))
}
