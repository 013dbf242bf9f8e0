//! Guesses what a misspelt name meant.

/// The candidate that `given` most resembles, ignoring letter case and separators, if any comes close.
pub(crate) fn nearest<'a>(given: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    const CLOSE: f64 = 0.8;
    let letters = |name: &str| -> String {
        name.chars().filter(|letter| letter.is_alphanumeric()).take(128).flat_map(char::to_lowercase).collect()
    };
    let given = letters(given);
    let scored = candidates.into_iter().map(|candidate| (strsim::jaro_winkler(&given, &letters(candidate)), candidate));
    scored.filter(|(score, _)| *score >= CLOSE).min_by(|a, b| b.0.total_cmp(&a.0)).map(|(_, candidate)| candidate)
}
