//! What the words of a key suggest about its field. Nothing is hidden for its name alone: the values must agree.

use super::requested::digest;
use crate::view::words::Words;

pub(super) struct Meaning {
    pub(super) words: Words,
    /// By this, a call's [`Requested`](super::Requested) fields know the key.
    pub(super) digest: u32,
    pub(super) is_own_id: bool,
    pub(super) is_name: bool,
    /// Whether the key speaks of a picture, as `avatar_url` and `thumbnails` do.
    pub(super) is_picture: bool,
    pub(super) hint: Hint,
    pub(super) salience: Salience,
}

impl Meaning {
    pub(super) fn of(key: &str) -> Self {
        let words = Words::of(key);
        let is_own_id = matches!(
            words.as_str(),
            "id" | "id str" | "uid" | "uuid" | "guid" | "gid" | "oid" | "sha" | "key" | "number"
        );
        let ends_in_name =
            matches!(words.last(), "name" | "login" | "username" | "title" | "label" | "handle" | "nickname" | "email");
        let is_name = ends_in_name && words.iter().nth(2).is_none();
        let is_picture = words.iter().any(is_picture_word);
        Self {
            digest: digest(key),
            is_own_id,
            is_name,
            is_picture,
            hint: Hint::of(&words),
            salience: Salience::of(&words),
            words,
        }
    }
}

fn is_picture_word(word: &str) -> bool {
    matches!(
        word.strip_suffix('s').unwrap_or(word),
        "avatar"
            | "icon"
            | "image"
            | "img"
            | "logo"
            | "thumb"
            | "thumbnail"
            | "picture"
            | "photo"
            | "banner"
            | "badge"
            | "preview"
    )
}

/// The kind of field that a key suggests, where that bears on whether it is noise.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Hint {
    None,
    /// It says that a list goes on, or how to get the rest.
    Continuation,
    /// A server's notes on the record's own storage or shape.
    Bookkeeping,
    /// An etag, a checksum or a signature.
    Checksum,
    /// An id of the server's inner workings, such as `node_id`.
    InternalId,
    /// A universal id, which may stand beside a shorter one.
    Uuid,
    /// An id or a hash that may be a digest of content.
    Digest,
    /// The same text in another markup, such as `body_html`.
    Markup,
    /// The measures and the type of what a link leads to.
    LinkDetail,
    Colour,
    /// What something says about itself.
    Description,
    /// When something was made or changed.
    Stamp,
}

impl Hint {
    fn of(words: &Words) -> Self {
        const INTERNAL: &[&str] = &["node", "global", "internal", "client", "gravatar", "avatar", "graphql"];
        match words.as_str() {
            "resource version" | "expand" | "expandable" | "managed fields" | "typename" | "indices" => {
                return Self::Bookkeeping;
            }
            "client token" | "idempotency token" | "idempotency key" => return Self::Checksum,
            "uid" | "uuid" | "guid" => return Self::Uuid,
            "created" | "created at" | "created on" | "updated" | "updated at" | "updated on" => return Self::Stamp,
            "w" | "h" | "rel" | "method" | "type" | "resize" => return Self::LinkDetail,
            _ => {}
        }
        match words.last() {
            _ if words.has(&["next", "cursor", "continuation", "after"]) => Self::Continuation,
            "etag" | "checksum" | "signature" | "nonce" | "integrity" | "fingerprint" | "md5" => Self::Checksum,
            "id" | "uid" | "uuid" | "guid" | "hash" if words.has(INTERNAL) => Self::InternalId,
            "id" | "hash" | "sha" | "digest" => Self::Digest,
            "width" | "height" | "size" => Self::LinkDetail,
            "color" | "colour" => Self::Colour,
            _ if words.iter().any(is_markup_word) => Self::Markup,
            "description" | "bio" | "about" => Self::Description,
            _ => Self::None,
        }
    }
}

pub(super) fn is_markup_word(word: &str) -> bool {
    matches!(word, "html" | "normalized" | "rendered" | "markdown")
}

/// How soon a reader looks for a field. It orders columns, and hides none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Salience {
    /// Which thing it is.
    Identity,
    /// How the thing stands, or what it amounts to.
    State,
    Plain,
}

impl Salience {
    fn of(words: &Words) -> Self {
        match words.last() {
            "state" | "status" | "phase" | "result" | "outcome" | "conclusion" | "reason" | "error" | "summary"
            | "subject" | "amount" | "price" | "total" | "quantity" | "currency" => Self::State,
            _ => Self::Plain,
        }
    }
}
