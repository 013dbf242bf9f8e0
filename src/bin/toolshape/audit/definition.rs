//! A tool's definition, taken apart for the rules.

use std::collections::BTreeSet;

use anyhow::Context;
use serde_json::Value;
use toolshape::{
    Config, ShapeLayer, Tokenizer, Tool,
    layer::OverrideLayer,
    measure::{definition_tokens, prunable_tokens},
};

use super::{
    list::List,
    words::{Words, is_in},
};
use crate::{replay::offline, show};

const READING: &str = "browse count describe download export fetch find get inspect list lookup query read retrieve \
                       search show view";
const WRITING: &str = "add append approve archive assign cancel clear close commit create delete deploy drop edit exec \
                       execute forward insert kill mark merge move patch post publish purge push put remove rename reply \
                       reset run save send set share start stop submit tweet update upload upsert write";
const FILLER: &str = "a all an and are as at be by can for from given if in into is it its of on or specified that the \
                      this to tool use with you";

/// The subject of `get_issue_for_user` or `get_issue_details` is an issue.
const PREPOSITIONS: &str = "about at by for from in of on to with";
const ASPECTS: &str = "body content data detail history info markdown text";

/// One server's tools as its configuration shows them.
pub(super) struct Server {
    /// Its key in a configuration.
    pub(super) name: Option<String>,
    /// What it calls itself, or nothing.
    pub(super) own_name: String,
    pub(super) tools: Vec<Definition>,
    /// The whole list through the layers.
    pub(super) shaped_tokens: usize,
}

pub(super) struct Definition {
    pub(super) server: Option<String>,
    /// The server's own name, which the configuration uses.
    pub(super) own_name: String,
    pub(super) name: String,
    pub(super) name_words: Words,
    pub(super) description: String,
    /// What the description is about.
    pub(super) topics: BTreeSet<String>,
    pub(super) tokens: usize,
    pub(super) prunable_tokens: usize,
    json: Value,
}

/// An argument, or a member of one.
pub(super) struct Argument<'a> {
    pub(super) path: String,
    pub(super) name: Words,
    pub(super) schema: &'a Value,
}

/// `server/tool`
pub(super) fn qualified(server: Option<&str>, tool: &str) -> String {
    server.map_or(tool.to_owned(), |server| format!("{server}/{tool}"))
}

impl Server {
    pub(super) fn new(config: &Config, list: List, tokenizer: &Tokenizer) -> anyhow::Result<Self> {
        let overrides = OverrideLayer::new(config.clone());
        let shown = list.tools.iter().filter_map(|own| Some((own.name(), overrides.advertise(own.clone())?)));
        let tools = shown.map(|(own_name, tool)| Definition::new(list.server.clone(), own_name, &tool, tokenizer));
        let tools = tools.collect::<anyhow::Result<_>>()?;
        let shaped = ShapeLayer::new(offline(config)).advertise(list.tools);
        let shaped_tokens = shaped.iter().map(|tool| definition_tokens(tool, tokenizer)).sum();
        Ok(Self { name: list.server, own_name: list.own_name, tools, shaped_tokens })
    }
}

impl Definition {
    fn new(server: Option<String>, own_name: &str, tool: &Tool, tokenizer: &Tokenizer) -> anyhow::Result<Self> {
        let json: Value = serde_json::from_str(tool.json()).with_context(|| show::name(own_name))?;
        let description = json["description"].as_str().unwrap_or_default().trim().to_owned();
        Ok(Self {
            server,
            own_name: own_name.to_owned(),
            name: tool.name().to_owned(),
            name_words: Words::of(tool.name()),
            topics: Words::of(&description).0.into_iter().filter(|word| !is_in(word, FILLER)).collect(),
            description,
            tokens: definition_tokens(tool, tokenizer),
            prunable_tokens: prunable_tokens(tool, tokenizer),
            json,
        })
    }

    pub(super) fn hint(&self, name: &str) -> Option<bool> {
        self.json["annotations"][name].as_bool()
    }

    /// Where the verb stands in the name. The `commit` of `get_commit` is a noun.
    pub(super) fn verb_index(&self) -> Option<usize> {
        let words = &self.name_words.0;
        let index = words.iter().position(|word| is_in(word, READING) || is_in(word, WRITING))?;
        // Names that are made from an API start with the HTTP method, as in `post_search`.
        let is_method = words[index] == "post" && words.get(index + 1).is_some_and(|next| is_in(next, READING));
        Some(index + usize::from(is_method))
    }

    pub(super) fn has_verb(&self, list: &str) -> bool {
        self.verb_index().is_some_and(|index| is_in(&self.name_words.0[index], list))
    }

    pub(super) fn starts_with_verb(&self) -> bool {
        self.verb_index() == Some(0) || self.name_words.0.first().is_some_and(|word| word == "open")
    }

    /// Whether the last noun of the name is in `list`. `list_issue_types` is about types, not issues.
    pub(super) fn is_about(&self, list: &str) -> bool {
        let verb = self.verb_index();
        let is_verb = |index: usize, word: &str| Some(index) == verb || Some(index + 1) == verb && word == "post";
        let words =
            self.name_words.0.iter().enumerate().filter(|(index, word)| !is_verb(*index, word)).map(|(_, word)| word);
        let nouns = words.take_while(|word| !is_in(word, PREPOSITIONS)).filter(|word| !is_in(word, ASPECTS));
        nouns.last().is_some_and(|noun| is_in(noun, list))
    }

    /// By its annotation, or else by the verb in its name. `None` if neither tells.
    pub(super) fn only_reads(&self) -> Option<bool> {
        // The `create` of `get_or_create` is a second verb.
        let also_writes =
            self.name_words.0.windows(2).any(|pair| is_in(&pair[0], "and or") && is_in(&pair[1], WRITING));
        self.hint("readOnlyHint").or(self.verb_index().map(|_| self.has_verb(READING) && !also_writes))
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
