//! How much a field matters to a reader, judging by the words in its name.

use super::{
    columns::Column,
    entities::{is_name, is_own_id},
};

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
    pub(super) fn of(column: &Column<'_>) -> Self {
        match column.words.last() {
            _ if is_own_id(column) || is_name(column) => Self::Identity,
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
