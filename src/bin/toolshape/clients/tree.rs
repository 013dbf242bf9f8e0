//! A client's file, in JSON with comments or in TOML, as one kind of tree that knows where each part is spelled.

use std::{ops::Range, path::Path};

use anyhow::anyhow;
use jsonc_parser::{CollectOptions, ParseOptions, ast, common::Ranged};
use toml::{
    Spanned,
    de::{DeTable, DeValue},
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Syntax {
    Json,
    Toml,
}

pub(crate) struct Value {
    pub(crate) span: Range<usize>,
    content: Content,
}

enum Content {
    Text(String),
    Flag(bool),
    List(Vec<Value>),
    /// In the order of the file.
    Table(Vec<Member>),
    Other,
}

pub(crate) struct Member {
    pub(crate) name: String,
    pub(crate) key: Range<usize>,
    pub(crate) value: Value,
}

impl Syntax {
    /// Of the clients that we know, only Codex writes TOML.
    pub(crate) fn of(path: &Path) -> Self {
        let is_toml = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml"));
        if is_toml { Self::Toml } else { Self::Json }
    }

    /// An error gives the line's number and never its text, which may hold a secret.
    pub(crate) fn parse(self, text: &str) -> anyhow::Result<Value> {
        match self {
            Self::Json => {
                // No client reads a file that lacks a comma.
                let options = ParseOptions { allow_missing_commas: false, ..ParseOptions::default() };
                let parsed = jsonc_parser::parse_to_ast(text, &CollectOptions::default(), &options);
                let parsed = parsed.map_err(|error| anyhow!("line {}: {}", error.line_display(), error.kind()))?;
                Ok(parsed.value.map_or(Value { span: 0..0, content: Content::Other }, from_json))
            }
            Self::Toml => {
                let table = DeTable::parse(text).map_err(|error| {
                    let before = text.bytes().take(error.span().map_or(0, |span| span.start));
                    anyhow!("line {}: {}", before.filter(|byte| *byte == b'\n').count() + 1, error.message())
                })?;
                Ok(from_toml(Spanned::new(table.span(), DeValue::Table(table.into_inner()))))
            }
        }
    }
}

fn from_json(value: ast::Value<'_>) -> Value {
    let span = value.start()..value.end();
    let member = |property: ast::ObjectProp<'_>| Member {
        key: property.name.start()..property.name.end(),
        name: property.name.into_string(),
        value: from_json(property.value),
    };
    let content = match value {
        ast::Value::StringLit(text) => Content::Text(text.value.into_owned()),
        ast::Value::BooleanLit(flag) => Content::Flag(flag.value),
        ast::Value::Array(list) => Content::List(list.elements.into_iter().map(from_json).collect()),
        ast::Value::Object(table) => Content::Table(table.properties.into_iter().map(member).collect()),
        ast::Value::NumberLit(_) | ast::Value::NullKeyword(_) => Content::Other,
    };
    Value { span, content }
}

fn from_toml(value: Spanned<DeValue<'_>>) -> Value {
    let span = value.span();
    let content = match value.into_inner() {
        DeValue::String(text) => Content::Text(text.into_owned()),
        DeValue::Boolean(flag) => Content::Flag(flag),
        DeValue::Array(list) => Content::List(list.into_iter().map(from_toml).collect()),
        DeValue::Table(table) => {
            let members = table.into_iter().map(|(key, value)| Member {
                key: key.span(),
                name: key.into_inner().into_owned(),
                value: from_toml(value),
            });
            let mut members: Vec<_> = members.collect();
            members.sort_by_key(|member| member.key.start);
            Content::Table(members)
        }
        _ => Content::Other,
    };
    Value { span, content }
}

impl Value {
    pub(crate) fn text(&self) -> Option<&str> {
        if let Content::Text(text) = &self.content { Some(text) } else { None }
    }

    pub(crate) fn flag(&self) -> Option<bool> {
        if let Content::Flag(flag) = self.content { Some(flag) } else { None }
    }

    pub(crate) fn list(&self) -> Option<&[Self]> {
        if let Content::List(list) = &self.content { Some(list) } else { None }
    }

    /// Anything but a table has none.
    pub(crate) fn members(&self) -> &[Member] {
        if let Content::Table(members) = &self.content { members } else { &[] }
    }

    /// Among duplicates the last wins, as it does in the clients.
    pub(crate) fn member(&self, name: &str) -> Option<&Member> {
        self.members().iter().rfind(|member| member.name == name)
    }

    pub(crate) fn get(&self, name: &str) -> Option<&Self> {
        self.member(name).map(|member| &member.value)
    }
}
