//! What users call columns, and what they may have meant.

/// How a user refers to a column.
#[derive(Clone, Debug, PartialEq)]
pub enum Column {
    /// By its header. Digits that are no column's header are a position.
    Name(String),
    /// By its place, from 1.
    Position(usize),
}

impl Column {
    /// The column as the user referred to it.
    pub fn name(&self) -> String {
        match self {
            Self::Name(name) => name.clone(),
            Self::Position(position) => format!("column {position}"),
        }
    }
}

/// The candidate that `word` is most likely a misspelling of.
pub fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = word.to_lowercase();
    let likeness = |candidate: &str| {
        let candidate = candidate.to_lowercase();
        strsim::jaro_winkler(&word, &candidate) + strsim::normalized_damerau_levenshtein(&word, &candidate)
    };
    let scored = candidates.into_iter().map(|candidate| (likeness(candidate), candidate));
    scored
        .filter(|(score, _)| *score > 0.9)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, candidate)| candidate)
}

/// The end of a message about a word that is not among `known`.
pub fn suggestion(word: &str, known: &[&str]) -> String {
    match nearest(word, known.iter().copied()) {
        Some(near) => format!("Did you mean `{near}`?"),
        None if known.is_empty() => "None is possible here".into(),
        None => format!("The choices are `{}`", known.join("`, `")),
    }
}
