//! Chooses, among an object's links, the few that a person would follow.

use super::{
    columns::{Column, few_of},
    noise::Noise,
    surroundings::Surroundings,
};
use crate::json::{Kind, same_bytes};

/// A field that holds nothing but links.
pub(super) struct Links<'a> {
    pub(super) position: usize,
    kind: LinkKind,
    /// The host of the first link. It is empty for a path.
    host: &'a str,
    /// How many of the links lead to another host than the first does.
    elsewhere: usize,
}

/// What all links of a field are, from the most to the least useful.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum LinkKind {
    ForPeople,
    Plain,
    Api,
    Picture,
    Template,
}

/// A link, cut before and after its host.
#[derive(Clone, Copy)]
struct Parts<'a> {
    /// The scheme and the host.
    origin: &'a str,
    host: &'a str,
    path: &'a str,
}

impl<'a> Parts<'a> {
    fn of(url: &'a str) -> Option<Self> {
        let rest = ["https", "http", "git", "ssh"].into_iter().find_map(|scheme| url.strip_prefix(scheme))?;
        let rest = rest.strip_prefix("://").or_else(|| rest.strip_prefix(r":\/\/"))?;
        let (host, path) = rest.split_at(rest.bytes().position(ends_host).unwrap_or(rest.len()));
        Some(Self { origin: &url[..url.len() - path.len()], host, path })
    }

    fn of_path(path: &'a str) -> Option<Self> {
        path.trim_start_matches('\\').starts_with('/').then_some(Self { origin: "", host: "", path })
    }

    /// The length of the link up to the word that shows it to be an API's, such as `api` or `v2`.
    fn api_length(self) -> Option<usize> {
        const TELLING_SEGMENTS: usize = 4;
        let is_api_word = |word: &str| {
            let is_version = word.strip_prefix('v').is_some_and(|number| number.parse::<u8>().is_ok());
            is_version || matches!(word, "api" | "apis" | "rest" | "graphql" | "googleapis")
        };
        if self.host.split('.').any(is_api_word) {
            return Some(self.origin.len());
        }
        let mut length = self.origin.len();
        self.path.split_inclusive('/').take(TELLING_SEGMENTS).find_map(|segment| {
            length += segment.len();
            is_api_word(segment.trim_end_matches(['/', '\\'])).then_some(length)
        })
    }

    fn is_picture(self) -> bool {
        let file = self.path.split('?').next().unwrap_or_default();
        [".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp"].iter().any(|ending| file.ends_with(ending))
            || self.host.contains("avatar")
    }
}

fn ends_host(byte: u8) -> bool {
    matches!(byte, b'/' | b'\\' | b'?')
}

pub(super) fn is_link(text: &str) -> bool {
    Parts::of(text).is_some() && !text.contains(' ')
}

impl<'a> Links<'a> {
    fn of(position: usize, column: &Column<'a>, surroundings: Surroundings<'_>) -> Option<Self> {
        column.all_are(Kind::String).then_some(())?;
        let url = column.texts().next().filter(|text| text.starts_with(['h', 'g', 's', '/', '\\']))?;
        let words = &column.meaning.words;
        let is_self = matches!(words.as_str(), "self" | "self link" | "self url" | "resource path" | "resource uri");
        let may_be_path = is_self || matches!(words.last(), "url" | "href" | "template");
        let parts = |url| Parts::of(url).or_else(|| Parts::of_path(url).filter(|_| may_be_path));
        let first = parts(url)?;

        let mut elsewhere = 0;
        let are_links = column.all_text(|url| {
            let rest = url.as_bytes().split_at_checked(first.origin.len());
            let is_on_host = rest.is_some_and(|(origin, rest)| {
                same_bytes(origin, first.origin.as_bytes()) && rest.first().copied().is_none_or(ends_host)
            });
            elsewhere += usize::from(!is_on_host);
            (is_on_host || parts(url).is_some()) && memchr::memchr(b' ', url.as_bytes()).is_none()
        });
        let are_api_links = || {
            first.api_length().is_some_and(|length| {
                let start = &url[..length];
                column.texts().all(|url| url.starts_with(start) || parts(url).and_then(Parts::api_length).is_some())
            })
        };
        let kind = if !are_links {
            return None;
        } else if column.texts().all(|url| memchr::memchr(b'{', url.as_bytes()).is_some()) {
            LinkKind::Template
        } else if column.meaning.is_picture || surroundings.is_in_picture {
            LinkKind::Picture
        } else if words.has(&["html", "web", "permalink", "browser", "browse", "share", "public"]) {
            LinkKind::ForPeople
        } else if is_self || are_api_links() {
            LinkKind::Api
        } else if column.texts().all(|url| parts(url).is_some_and(Parts::is_picture)) {
            LinkKind::Picture
        } else {
            LinkKind::Plain
        };
        Some(Self { position, kind, host: first.host, elsewhere })
    }

    /// Whether nearly all of the links lead to one host, and a few do not.
    fn has_strays(&self, count: usize) -> bool {
        self.elsewhere > 0 && few_of(count).is_some_and(|few| self.elsewhere.min(count - self.elsewhere) <= few)
    }
}

/// Marks the links to hide in `noise`, and returns the host of the first that stays.
pub(super) fn find_noise<'a>(
    columns: &[Column<'a>],
    objects: usize,
    surroundings: Surroundings<'a>,
    noise: &mut [Option<Noise>],
) -> Option<&'a str> {
    let fields = columns.iter().enumerate();
    let mut all: Vec<_> = fields.filter_map(|(position, column)| Links::of(position, column, surroundings)).collect();
    all.first()?;
    all.sort_by_key(|links| links.kind);
    let has_id = columns.iter().any(Column::is_own_id);
    let are_controls = are_controls(columns, surroundings);
    let mut kept_host = None;
    for (rank, links) in all.iter().enumerate() {
        let column = &columns[links.position];
        let is_new_site =
            || surroundings.host != Some(links.host) && all[..rank].iter().all(|better| better.host != links.host);
        let stays = match links.kind {
            LinkKind::Template => false,
            _ if surroundings.is_mention() => links.kind < LinkKind::Picture && links.has_strays(column.len()),
            _ if all.len() == 1 && is_what_objects_are_about(column, columns, surroundings) => true,
            // A record without an id has nothing else to be found by.
            _ if rank == 0 && surroundings.is_record() && !surroundings.has_id && !has_id => true,
            LinkKind::Picture => false,
            _ if are_controls => links.has_strays(column.len()),
            _ if links.elsewhere > 0 || column.sets_some_apart(objects) => true,
            LinkKind::Api => false,
            LinkKind::ForPeople | LinkKind::Plain => {
                is_new_site() && (surroundings.is_record() || rank == 0 && !has_id)
            }
        };
        if stays {
            kept_host = kept_host.or(Some(links.host));
        } else {
            noise[links.position] = Some(if links.kind < LinkKind::Api { Noise::Link } else { Noise::MachineLink });
        }
    }
    kept_host
}

/// Whether the objects are links with a `rel`, which are a program's ways to a record that has its id.
pub(super) fn are_controls(columns: &[Column<'_>], surroundings: Surroundings<'_>) -> bool {
    surroundings.has_id && columns.iter().any(|column| column.meaning.words.as_str() == "rel")
}

/// A lone `url` that does not spell out the object's id is what the object is about, as in a log of requests.
fn is_what_objects_are_about(url: &Column<'_>, columns: &[Column<'_>], surroundings: Surroundings<'_>) -> bool {
    let spells_out = |id: &Column<'_>| url.texts().zip(id.texts()).all(|(url, id)| url.contains(id));
    let is_own_address = || columns.iter().filter(|column| column.is_own_id()).any(spells_out);
    let is_request = || columns.iter().any(|column| column.meaning.words.last() == "method");
    url.meaning.words.as_str() == "url"
        && (surroundings.is_record() && !surroundings.has_id && !is_own_address() || is_request())
}
