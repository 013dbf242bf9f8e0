//! Text with `{placeholders}`.

/// Splits `template` into pairs of literal text and the placeholder after it. The last pair has none.
fn pieces(template: &str) -> impl Iterator<Item = (&str, Option<&str>)> {
    let mut rest = Some(template);
    std::iter::from_fn(move || {
        let text = rest.take()?;
        let found = text.match_indices('{').find_map(|(open, _)| {
            let (name, after) = text[open + 1..].split_once('}')?;
            let is_name = !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'_');
            is_name.then_some((&text[..open], name, after))
        });
        let Some((literal, name, after)) = found else { return Some((text, None)) };
        rest = Some(after);
        Some((literal, Some(name)))
    })
}

pub(crate) fn placeholders(template: &str) -> impl Iterator<Item = &str> {
    pieces(template).filter_map(|(_, name)| name)
}

/// Fills in the placeholders in one pass, so a value that looks like one stays text.
pub(crate) fn fill(template: &str, values: &[(&str, &str)]) -> String {
    let value = |name| values.iter().find(|(known, _)| Some(*known) == name).map_or("", |(_, value)| value);
    pieces(template).flat_map(|(literal, name)| [literal, value(name)]).collect()
}

pub(crate) fn check(template: &str, known: &[&str], required: &[&str]) -> Result<(), String> {
    if let Some(unknown) = placeholders(template).find(|name| !known.contains(name)) {
        let choices = if known.is_empty() { "none".to_owned() } else { format!("{{{}}}", known.join("}, {")) };
        return Err(format!("unknown placeholder {{{unknown}}}; this text takes {choices}"));
    }
    match required.iter().find(|name| !placeholders(template).any(|used| used == **name)) {
        Some(missing) => Err(format!("this text must contain {{{missing}}}")),
        None => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_and_other_braces_stay_text() {
        assert_eq!(fill(r#"{"a":{id}} {name}{"#, &[("id", "{name}"), ("name", "Ada")]), r#"{"a":{name}} Ada{"#);
    }
}
