//! Chooses, among an object's links, the few that a person would follow.

use super::{
    columns::Column,
    entities::{is_name, is_own_id},
};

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
    let host = &rest[..rest.find(['/', '\\', '?']).unwrap_or(rest.len())];
    (matches!(&url[..scheme], "http" | "https" | "git" | "ssh") && !url.as_bytes().contains(&b' ')).then_some(host)
}

impl<'a> Link<'a> {
    fn of(position: usize, column: &Column<'a>) -> Option<Self> {
        let (url, words) = (column.values.first()?.unquoted(), &column.words);
        let is_self = matches!(words.as_str(), "self" | "self link" | "self url" | "resource path" | "resource uri");
        let is_path = |text: &str| text.starts_with('/') && (is_self || matches!(words.last(), "url" | "href"));
        if !column.all_text(|text| host(text).is_some() || is_path(text) && !text.contains(' ')) {
            return None;
        }
        let host = host(url).unwrap_or_default();
        let is_api_part = |part: &str| {
            let is_version = part.strip_prefix('v').is_some_and(|number| number.parse::<u8>().is_ok());
            is_version || matches!(part.trim_end_matches('\\'), "api" | "apis" | "rest" | "graphql" | "googleapis")
        };
        let pictures =
            ["avatar", "icon", "image", "img", "logo", "thumb", "thumbnail", "picture", "photo", "banner", "badge"];
        let is_picture_file =
            || [".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp"].iter().any(|ending| url.ends_with(ending));
        let kind = if url.contains('{') {
            LinkKind::Template
        } else if words.has(&pictures) || host.contains("avatar") || url.contains("/avatar") || is_picture_file() {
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
}

/// Marks the links to hide in `hidden`, and says what the objects further in can rely on.
pub(super) fn hide<'a>(
    columns: &[Column<'a>],
    is_record: bool,
    mut outer: Linked<'a>,
    hidden: &mut [bool],
) -> Linked<'a> {
    let mut links: Vec<_> = columns.iter().enumerate().filter_map(|(at, column)| Link::of(at, column)).collect();
    let ids = || columns.iter().filter(|column| is_own_id(column));
    let has_id = ids().next().is_some();
    outer.has_id |= has_id;
    links.sort_by_key(|link| link.kind);
    let is_entity = !is_record && (has_id || columns.iter().any(is_name));
    for (rank, link) in links.iter().enumerate() {
        // A lone `url` that does not spell out the object's id is what the object is about, as in a log of requests.
        let is_subject = links.len() == 1 && columns[link.position].words.as_str() == "url" && {
            let names_it = |id: &Column<'_>| link.url.contains(id.values[0].unquoted());
            is_record && !ids().any(names_it)
                || !is_entity && columns.iter().any(|other| other.words.last() == "method")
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
