//! Short ids: `id~3f9a1c07be` for a UUID on a page, and the UUID again in later arguments.

use std::collections::{BTreeSet, HashMap};

use regex::{Captures, Regex};
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::storage::Storage;
use crate::{Caller, Config, ToolCall, call::each_string, lazy_regex::regex};

/// An alias has two digits for each byte.
const ALIAS_BYTES: usize = 5;

/// Also matches an alias that was copied too short or too long, so that it is refused and not passed on.
fn any_alias() -> &'static Regex {
    regex!(r"(?i-u)\bid~[0-9a-f]{4,16}\b")
}

/// From a digest, since the UUIDs of one server often share their first digits.
fn alias_of(uuid: &str) -> String {
    Sha256::digest(uuid)[..ALIAS_BYTES].iter().fold("id~".to_owned(), |alias, byte| format!("{alias}{byte:02x}"))
}

/// The alias of each UUID that can have one. A UUID whose alias another has taken is shown in full.
pub(super) async fn issue(storage: &Storage, caller: &Caller, uuids: BTreeSet<String>) -> HashMap<String, String> {
    let aliases: Vec<_> = uuids.iter().map(|uuid| alias_of(uuid)).collect();
    let Ok(owners) = storage.recall(caller, &aliases).await else { return HashMap::new() };
    let mut issued = HashMap::new();
    for ((uuid, alias), owner) in uuids.into_iter().zip(aliases).zip(owners) {
        if owner.is_none_or(|owner| owner == uuid) {
            issued.entry(alias).or_insert(uuid);
        }
    }
    match storage.remember(caller, issued.clone().into_iter().collect()).await {
        Ok(()) => issued.into_iter().map(|(alias, uuid)| (uuid, alias)).collect(),
        Err(_) => HashMap::new(),
    }
}

/// The aliases in `text`, if any tool shows them.
pub(super) fn in_text<'a>(config: &Config, text: &'a str) -> impl Iterator<Item = &'a str> {
    let may_have = text.contains('~') && config.has_short_ids();
    may_have.then(|| any_alias().find_iter(text)).into_iter().flatten().map(|alias| alias.as_str())
}

/// The aliases in a call's arguments.
fn used(config: &Config, call: &ToolCall) -> Vec<String> {
    let mut found = BTreeSet::new();
    each_string(call.arguments(), &mut |text| found.extend(in_text(config, text).map(str::to_lowercase)));
    found.into_iter().collect()
}

/// Puts the UUIDs back. An error is for the model.
pub(super) async fn expand(config: &Config, storage: &Storage, call: &mut ToolCall) -> Result<(), String> {
    let aliases = &used(config, call);
    let uuids = storage.recall(call.caller(), aliases).await.map_err(|_| {
        r#"The tool was not run: short ids cannot be expanded right now. Try again, or use the full id, which "response_format":"detailed" shows."#
    })?;
    let mut known = HashMap::new();
    for (alias, uuid) in aliases.iter().zip(uuids) {
        let unknown = || {
            format!(
                "The tool was not run: the short id {alias} is unknown, incomplete or expired. Copy all ten digits from \
                 the result that showed it, or fetch that again; \"response_format\":\"detailed\" shows full ids."
            )
        };
        known.insert(alias.as_str(), uuid.ok_or_else(unknown)?);
    }
    if !known.is_empty() {
        let uuid = |alias: &Captures| known.get(&*alias[0].to_lowercase()).map_or(&alias[0], String::as_str).to_owned();
        rewrite(call.arguments_mut(), &|text| any_alias().replace_all(text, uuid).into_owned());
    }
    Ok(())
}

fn rewrite(value: &mut Value, expanded: &impl Fn(&str) -> String) {
    match value {
        Value::String(text) => *text = expanded(text),
        Value::Array(items) => items.iter_mut().for_each(|item| rewrite(item, expanded)),
        Value::Object(members) => {
            members.values_mut().for_each(|member| rewrite(member, expanded));
            *members = std::mem::take(members).into_iter().map(|(key, member)| (expanded(&key), member)).collect();
        }
        _ => {}
    }
}
