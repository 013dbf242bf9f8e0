//! A tool's definition, taken apart for the rules.

use std::collections::BTreeSet;

use anyhow::Context;
use regex::regex;
use serde_json::Value;
use toolshape::{Tokenizer, Tool, measure::definition_tokens};

use crate::show;

const READING: &str = "browse count describe download export fetch find get inspect list lookup query read retrieve \
                       search show view";
const WRITING: &str = "add append approve archive assign cancel clear close commit create delete deploy drop edit exec \
                       execute forward insert kill mark merge move patch post publish purge push put remove rename reply \
                       reset run save send set share start stop submit update upload upsert write";
const FILLER: &str = "a all an and are as at be by can for from given if in into is it its of on or specified that the \
                      this to tool use with you";

pub(super) struct Definition {
    /// The server's own name, which the configuration uses.
    pub(super) own_name: String,
    pub(super) name: String,
    pub(super) name_words: Words,
    pub(super) description: String,
    /// What the description is about.
    pub(super) topics: BTreeSet<String>,
    pub(super) tokens: usize,
    json: Value,
}

/// An argument, or a member of one.
pub(super) struct Argument<'a> {
    pub(super) path: String,
    pub(super) name: Words,
    pub(super) schema: &'a Value,
}

/// The words of a name or a sentence, in lower case and without a plural's `s`.
#[derive(PartialEq)]
pub(super) struct Words(pub(super) Vec<String>);

impl Words {
    pub(super) fn of(text: &str) -> Self {
        let singular = |word: String| match word.strip_suffix('s').filter(|stem| stem.len() > 1) {
            Some(stem) if stem.ends_with("ie") => format!("{}y", &stem[..stem.len() - 2]),
            Some(stem) if stem.ends_with("che") || stem.ends_with("sse") => stem[..stem.len() - 1].to_owned(),
            Some(stem) if !stem.ends_with(['s', 'u', 'i']) => stem.to_owned(),
            _ => word,
        };
        Self(
            regex!(r"\p{Lu}{2,}s?|\p{Lu}?\p{Ll}+|\p{Lu}|\p{Lo}|[0-9]+")
                .find_iter(text)
                .map(|word| singular(word.as_str().to_lowercase()))
                .collect(),
        )
    }

    /// Whether any word is in `list`, which spaces separate.
    pub(super) fn has(&self, list: &str) -> bool {
        self.0.iter().any(|word| is_in(word, list))
    }

    pub(super) fn starts_with(&self, list: &str) -> bool {
        self.0.first().is_some_and(|word| is_in(word, list))
    }

    pub(super) fn starts_with_verb(&self) -> bool {
        self.starts_with(READING) || self.starts_with(WRITING) || self.starts_with("open")
    }
}

pub(super) fn is_in(word: &str, list: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

impl Definition {
    pub(super) fn new(own_name: &str, tool: &Tool, tokenizer: &Tokenizer) -> anyhow::Result<Self> {
        let json: Value = serde_json::from_str(tool.json()).with_context(|| show::name(own_name))?;
        let description = json["description"].as_str().unwrap_or_default().trim().to_owned();
        Ok(Self {
            own_name: own_name.to_owned(),
            name: tool.name().to_owned(),
            name_words: Words::of(tool.name()),
            topics: Words::of(&description).0.into_iter().filter(|word| !is_in(word, FILLER)).collect(),
            description,
            tokens: definition_tokens(tool, tokenizer),
            json,
        })
    }

    pub(super) fn hint(&self, name: &str) -> Option<bool> {
        self.json["annotations"][name].as_bool()
    }

    /// By its annotation, or else by the verb in its name. `None` if neither tells.
    pub(super) fn only_reads(&self) -> Option<bool> {
        let words = &self.name_words.0;
        let verb = words.iter().position(|word| is_in(word, READING) || is_in(word, WRITING));
        // The `commit` of `get_commit` is a noun, and the `create` of `get_or_create` a verb.
        let also_writes = words.windows(2).any(|pair| is_in(&pair[0], "and or") && is_in(&pair[1], WRITING));
        self.hint("readOnlyHint").or(verb.map(|verb| is_in(&words[verb], READING) && !also_writes))
    }

    /// The arguments, each followed by its own members.
    pub(super) fn arguments(&self) -> Vec<Argument<'_>> {
        let mut arguments = Vec::new();
        collect(&self.json["inputSchema"], "", &mut arguments);
        arguments
    }
}

fn collect<'a>(object: &'a Value, prefix: &str, arguments: &mut Vec<Argument<'a>>) {
    for (name, schema) in object["properties"].as_object().into_iter().flatten() {
        let path = format!("{prefix}{name}");
        arguments.push(Argument { path: path.clone(), name: Words::of(name), schema });
        collect(schema, &format!("{path}."), arguments);
        collect(&schema["items"], &format!("{path}[]."), arguments);
    }
}

impl Argument<'_> {
    pub(super) fn description(&self) -> &str {
        self.schema["description"].as_str().unwrap_or_default()
    }

    /// Whether it takes any value of one of these types, with nothing in the schema to say which.
    pub(super) fn is_free(&self, types: &str) -> bool {
        let choices = ["anyOf", "oneOf"].into_iter().flat_map(|keyword| self.schema[keyword].as_array()).flatten();
        let schemas: Vec<_> = choices.chain([self.schema]).collect();
        let narrows = |schema: &&Value| {
            ["enum", "const", "format", "pattern", "$ref", "allOf"].iter().any(|keyword| schema.get(keyword).is_some())
        };
        let declared = schemas.iter().flat_map(|schema| match &schema["type"] {
            Value::Array(several) => several.as_slice(),
            one => std::slice::from_ref(one),
        });
        let mut declared = declared.filter_map(Value::as_str).peekable();
        !schemas.iter().any(narrows) && (declared.peek().is_none() || declared.any(|kind| is_in(kind, types)))
    }
}
