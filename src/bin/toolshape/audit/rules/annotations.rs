//! Annotations, by which clients decide when to ask the user.

use crate::audit::{
    definition::Definition,
    finding::{Finding, Rule, Setting},
};

static MISSING: Rule = Rule {
    name: "missing-annotations",
    is_heuristic: false,
    fix: "State them in the server, or under `annotations`. The values offered are guesses from the names.",
};

pub(super) fn missing(tool: &Definition) -> Option<Finding> {
    let may_write = tool.hint("readOnlyHint") != Some(true);
    let only_reads = tool.only_reads() == Some(true);
    let only_adds = tool.name_words.has("add append create insert post send");
    // Each hint: whether it matters, what its absence implies, and a guess. The default of `idempotentHint` is harmless.
    let hints = [
        ("readOnlyHint", true, "change things", Some(only_reads)),
        ("destructiveHint", may_write, "destroy data", (!only_reads).then_some(!only_adds)),
        ("openWorldHint", true, "reach outside systems", Some(true)),
    ];
    let missing: Vec<_> =
        hints.into_iter().filter(|(name, matters, ..)| *matters && tool.hint(name).is_none()).collect();
    let (names, implied): (Vec<_>, Vec<_>) = missing.iter().map(|(name, _, implied, _)| (*name, *implied)).unzip();
    let message = format!("no {}, so clients assume that it may {}", names.join(", "), implied.join(" and "));
    let settings = missing.iter().filter_map(|(name, .., guess)| {
        // A wrong guess could spare a dangerous call its approval.
        Some(Setting::of_tool(tool, &format!("annotations.{name}"), (*guess)?).provided("check it"))
    });
    (!missing.is_empty()).then(|| settings.fold(MISSING.on(tool, message), Finding::with))
}
