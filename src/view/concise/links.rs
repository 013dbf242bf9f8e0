//! Chooses, among an object's links, the few that a person would follow.

use std::fmt;

use super::columns::Column;
use crate::json::{Kind, Node, push_plainly};

pub(super) const PICTURES: &[&str] = &[
    "avatar",
    "avatars",
    "icon",
    "icons",
    "image",
    "images",
    "img",
    "logo",
    "thumb",
    "thumbnail",
    "thumbnails",
    "picture",
    "pictures",
    "photo",
    "photos",
    "banner",
    "badge",
    "preview",
];

/// A field that holds nothing but URLs.
struct Link<'a> {
    position: usize,
    url: &'a str,
    host: &'a str,
    kind: LinkKind,
}

/// From the most to the least useful.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum LinkKind {
    ForPeople,
    Plain,
    Api,
    Picture,
    Template,
}

fn host(url: &str) -> Option<&str> {
    let scheme = url.bytes().take(8).take_while(u8::is_ascii_lowercase).count();
    let rest = url[scheme..].strip_prefix("://").or_else(|| url[scheme..].strip_prefix(r":\/\/"))?;
    let host = &rest[..rest.bytes().position(|byte| matches!(byte, b'/' | b'\\' | b'?')).unwrap_or(rest.len())];
    (matches!(&url[..scheme], "http" | "https" | "git" | "ssh") && memchr::memchr(b' ', url.as_bytes()).is_none())
        .then_some(host)
}

impl<'a> Link<'a> {
    fn of(position: usize, column: &Column<'a>) -> Option<Self> {
        let url = column.values.first().filter(|value| value.kind() == Kind::String)?.unquoted();
        let words = matches!(url.as_bytes().first(), Some(b'h' | b'g' | b's' | b'/')).then(|| column.words())?;
        let is_self = matches!(words.as_str(), "self" | "self link" | "self url" | "resource path" | "resource uri");
        let is_path =
            |text: &str| text.starts_with('/') && (is_self || matches!(words.last(), "url" | "href" | "template"));
        if !column.all_text(|text| host(text).is_some() || is_path(text) && !text.contains(' ')) {
            return None;
        }
        let host = host(url).unwrap_or_default();
        let is_api_part = |part: &str| {
            let is_version = part.strip_prefix('v').is_some_and(|number| number.parse::<u8>().is_ok());
            is_version || matches!(part.trim_end_matches('\\'), "api" | "apis" | "rest" | "graphql" | "googleapis")
        };
        let is_picture_file = || {
            [".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp"]
                .iter()
                .any(|ending| url.split('?').next().is_some_and(|path| path.ends_with(ending)))
        };
        let kind = if url.contains('{') {
            LinkKind::Template
        } else if words.has(PICTURES) || host.contains("avatar") || url.contains("/avatar") || is_picture_file() {
            LinkKind::Picture
        } else if words.has(&["html", "web", "permalink", "browser", "browse", "share", "public"]) {
            LinkKind::ForPeople
        } else if is_self || url.split(['/', '.']).take(8).any(is_api_part) {
            LinkKind::Api
        } else {
            LinkKind::Plain
        };
        Some(Self { position, url, host, kind })
    }
}

/// Where an object stands, as far as its links are concerned.
#[derive(Clone, Copy, Default)]
pub(super) struct Linked<'a> {
    /// The host of the link that the record already has.
    host: Option<&'a str>,
    /// Whether the record has an id, so that no link is needed to name it.
    has_id: bool,
    /// Whether that id stands further out.
    has_outer_id: bool,
    /// Whether the object is, or lies in, something that the record only mentions.
    is_mention: bool,
}

impl Linked<'_> {
    pub(super) fn has_outer_id(self) -> bool {
        self.has_outer_id
    }
}

/// Marks the links to hide in `hidden`, and says what the objects further in can rely on.
pub(super) fn hide<'a>(
    columns: &[Column<'a>],
    is_record: bool,
    mut outer: Linked<'a>,
    hidden: &mut [bool],
) -> Linked<'a> {
    let mut links: Vec<_> = columns.iter().enumerate().filter_map(|(at, column)| Link::of(at, column)).collect();
    let ids = || columns.iter().filter(|column| column.is_own_id());
    let has_id = ids().next().is_some();
    (outer.has_outer_id, outer.has_id) = (outer.has_id, outer.has_id || has_id);
    links.sort_by_key(|link| link.kind);
    outer.is_mention |= !is_record && (has_id || columns.iter().any(Column::is_name));
    let is_entity = outer.is_mention;
    for (rank, link) in links.iter().enumerate() {
        // A lone `url` that does not spell out the object's id is what the object is about, as in a log of requests.
        let is_subject = links.len() == 1 && columns[link.position].words().as_str() == "url" && {
            let names_it = |id: &Column<'_>| link.url.contains(id.sample());
            is_record && !outer.has_outer_id && !ids().any(names_it)
                || !is_entity && columns.iter().any(|other| other.words().last() == "method")
        };
        let stays = match link.kind {
            LinkKind::Template => false,
            _ if is_subject || is_record && rank == 0 && !outer.has_id && outer.host.is_none() => true,
            LinkKind::Picture | LinkKind::Api => false,
            LinkKind::ForPeople | LinkKind::Plain => {
                let is_new_site =
                    outer.host != Some(link.host) && links[..rank].iter().all(|better| better.host != link.host);
                is_new_site && !is_entity && (is_record || rank == 0)
            }
        };
        hidden[link.position] |= !stays;
        if stays && is_record {
            outer.host = outer.host.or(Some(link.host));
        }
    }
    outer
}

/// A link that is the same for all records but for an id, shown as `https://example.com/tickets/{number}`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Pattern<'a> {
    before: &'a str,
    id: &'a str,
    after: &'a str,
}

impl fmt::Display for Pattern<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut json = String::new();
        push_plainly(&mut json, &format!(r#""{}{{{}}}{}""#, self.before, self.id, self.after));
        formatter.write_str(&json)
    }
}

/// The pattern of a column of links, one for each record, given the records' `ids`.
pub(super) fn pattern<'a>(links: &Column<'a>, ids: &[Column<'a>]) -> Option<Pattern<'a>> {
    let url = links.values.first()?.unquoted();
    host(url).filter(|_| !url.contains('{'))?;
    let is_only_one = |id: &&Column<'_>| ids.iter().filter(|other| other.key.raw() == id.key.raw()).count() == 1;
    ids.iter().filter(|id| id.values.len() == links.values.len()).filter(is_only_one).find_map(|id| {
        let (before, after) =
            url.rsplit_once(id.sample()).filter(|(before, _)| before.ends_with(['/', '=', '-', '#']))?;
        let follows = |(link, id): (Node<'_>, Node<'_>)| {
            link.unquoted().strip_prefix(before).and_then(|rest| rest.strip_suffix(after)) == Some(id.unquoted())
        };
        links.values.iter().zip(id.values.iter()).all(follows).then_some(Pattern {
            before,
            id: id.key.unquoted(),
            after,
        })
    })
}
