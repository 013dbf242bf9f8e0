//! What the words of a key say about its field.

use crate::view::words::Words;

pub(super) struct Meaning {
    pub(super) words: Words,
    pub(super) is_own_id: bool,
    pub(super) is_name: bool,
    pub(super) salience: Salience,
}

impl Meaning {
    pub(super) fn of(key: &str) -> Self {
        let words = Words::of(key);
        let is_own_id = matches!(
            words.as_str(),
            "id" | "id str" | "uid" | "uuid" | "guid" | "gid" | "oid" | "sha" | "key" | "number"
        );
        let is_name =
            matches!(words.last(), "name" | "login" | "username" | "title" | "label" | "handle" | "nickname" | "email");
        Self { is_own_id, is_name: is_name && words.iter().nth(2).is_none(), salience: Salience::of(&words), words }
    }
}

/// How much a field matters to a reader.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Salience {
    /// The name says nothing, as `field_1042` does not.
    Numbered,
    Plain,
    /// Who, when or where.
    Circumstance,
    /// What the thing says, how it stands, or what it amounts to.
    Substance,
    /// Which thing it is.
    Identity,
}

impl Salience {
    fn of(words: &Words) -> Self {
        match words.last() {
            "state" | "status" | "phase" | "result" | "outcome" | "conclusion" | "reason" | "error" | "message"
            | "msg" | "summary" | "subject" | "text" | "body" | "content" | "description" | "value" | "amount"
            | "price" | "total" | "quantity" | "currency" => Self::Substance,
            "at" | "on" | "date" | "time" | "timestamp" | "ts" | "created" | "updated" | "user" | "author"
            | "owner" | "type" | "kind" | "priority" | "level" | "labels" | "tags" | "path" | "version" | "score" => {
                Self::Circumstance
            }
            word if word.len() > 2 && word.bytes().all(|byte| byte.is_ascii_digit()) => Self::Numbered,
            _ => Self::Plain,
        }
    }
}
