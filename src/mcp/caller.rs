//! Who is behind an HTTP request.
//!
//! A caller is a digest of the request's credentials. Every service has names of its own for those, so a header or a
//! query parameter counts by the words in its name. What changes from one request to the next must not count, or a
//! cursor would be dead on the next call.

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use http::{HeaderMap, header::COOKIE, request::Parts};
use sha2::{Digest, Sha256};

use crate::Caller;

/// A name is a credential's if one of its words ends with one of these, as in `Private-Token` and `exaApiKey`.
#[rustfmt::skip]
const CREDENTIAL_ENDINGS: &[&str] = &[
    "account", "auth", "authentication", "authorization", "bearer", "credential", "credentials", "email", "identity",
    "jwt", "key", "passwd", "password", "principal", "secret", "tenant", "token", "user", "userid", "username",
];
const SESSION_ENDINGS: &[&str] = &["sess", "sessid", "session", "sessionid", "sid"];

/// These are too short to be taken for the end of a longer word.
const CREDENTIAL_WORDS: &[&str] = &["code", "pat", "sig", "uid"];

/// A name with one of these words is that of a value for a single request, whatever other words it has.
const PER_REQUEST_WORDS: &[&str] =
    &["correlation", "csrf", "csrftoken", "idempotency", "nonce", "signature", "timestamp", "trace", "xsrf"];

/// Headers that say nothing of the caller. The first two have a credential's word, and the rest are in every request.
#[rustfmt::skip]
const PLAIN_HEADERS: &[&str] = &[
    "mcp-session-id", "user-agent",
    "accept", "accept-encoding", "content-length", "content-type", "host", "mcp-method", "mcp-name", "mcp-protocol-version",
];

/// A header of this kind repeats an argument of the call.
const ARGUMENT_HEADER: &str = "mcp-param-";

/// How the cookies of load balancers, firewalls and analytics begin. Many are renewed with every response.
#[rustfmt::skip]
const INFRASTRUCTURE_COOKIES: &[&str] = &[
    "__cf", "_abck", "_cf", "_ga=", "_ga_", "_gid=", "ak_bmsc", "applicationgatewayaffinity", "arraffinity", "aslbsa",
    "awsalb", "awselb=", "awselbcors", "bigipserver", "bm_s", "cf_clearance", "do-lb", "gaesa", "gcilb", "gclb",
    "heroku-session-affinity", "incap_ses", "ingresscookie", "nsc_", "route=", "routeid", "serverid", "srv_id", "ts01",
    "visid_incap",
];

/// The caller whose id is a digest of the credentials in the request's headers, query and cookies, or the anonymous one
/// if it has none.
pub fn from_request(request: &Parts) -> Caller {
    caller(&request.headers, request.uri.query().unwrap_or_default())
}

/// As [`from_request`], without the query.
pub fn from_credentials(headers: &HeaderMap) -> Caller {
    caller(headers, "")
}

fn caller(headers: &HeaderMap, query: &str) -> Caller {
    let is_credential_header =
        |name: &str| !PLAIN_HEADERS.contains(&name) && !name.starts_with(ARGUMENT_HEADER) && is_credential(name);
    let in_headers = headers.iter().map(|(name, value)| (name.as_str(), value.as_bytes()));
    let in_query = query.split('&').filter(|parameter| is_credential(name_of(parameter)));
    let mut credentials: Vec<_> = in_headers.filter(|(name, _)| is_credential_header(name)).collect();
    credentials.extend(in_query.map(|parameter| ("?", parameter.as_bytes())));
    credentials.extend(credential_cookies(headers).into_iter().map(|cookie| ("cookie", cookie)));
    if credentials.is_empty() {
        return Caller::default();
    }
    credentials.sort_unstable();
    // Neither a name nor a value can hold a line end, so different credentials never give the same bytes.
    let lines = credentials.into_iter().flat_map(|(name, value)| [name.as_bytes(), b"\n", value, b"\n"]);
    Caller::new(BASE64_URL_SAFE_NO_PAD.encode(lines.fold(Sha256::new(), Sha256::chain_update).finalize()))
}

/// Any cookie of the site's own may be its credential. Beside a session's cookie, only those with such a name count.
fn credential_cookies(headers: &HeaderMap) -> Vec<&[u8]> {
    let is_named = |cookie: &[u8], test: fn(&str) -> bool| test(name_of(&String::from_utf8_lossy(cookie)));
    let is_infrastructure = |cookie: &[u8]| {
        let cookie = cookie.to_ascii_lowercase();
        INFRASTRUCTURE_COOKIES.iter().any(|start| cookie.starts_with(start.as_bytes()))
    };
    let all = headers.get_all(COOKIE).iter().flat_map(|line| line.as_bytes().split(|byte| *byte == b';'));
    let mut cookies: Vec<_> = all.map(<[u8]>::trim_ascii).collect();
    cookies.retain(|cookie| !cookie.is_empty() && !is_infrastructure(cookie) && !is_named(cookie, is_per_request));
    if cookies.iter().any(|cookie| is_named(cookie, is_session)) {
        cookies.retain(|cookie| is_named(cookie, is_credential));
    }
    cookies
}

fn name_of(pair: &str) -> &str {
    pair.split_once('=').map_or(pair, |(name, _)| name)
}

fn words(name: &str) -> impl Iterator<Item = &str> {
    name.split(|character: char| !character.is_ascii_alphabetic())
}

fn is_one_of(list: &[&str], word: &str) -> bool {
    list.iter().any(|listed| listed.eq_ignore_ascii_case(word))
}

fn has_ending(name: &str, endings: &[&str]) -> bool {
    let ends_with = |word: &str, ending: &str| {
        word.len().checked_sub(ending.len()).is_some_and(|start| word[start..].eq_ignore_ascii_case(ending))
    };
    words(name).any(|word| endings.iter().any(|ending| ends_with(word, ending)))
}

fn is_session(name: &str) -> bool {
    has_ending(name, SESSION_ENDINGS)
}

fn is_credential(name: &str) -> bool {
    let has_word = words(name).any(|word| is_one_of(CREDENTIAL_WORDS, word));
    (has_word || has_ending(name, CREDENTIAL_ENDINGS) || is_session(name)) && !is_per_request(name)
}

fn is_per_request(name: &str) -> bool {
    words(name).any(|word| is_one_of(PER_REQUEST_WORDS, word))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The caller of a request with these lines, each a header or a query.
    fn of(lines: &[&str]) -> Caller {
        let request = lines.iter().fold(http::Request::builder(), |request, line| match line.split_once(": ") {
            Some((name, value)) => request.header(name, value),
            None => request.uri(format!("/mcp{line}")),
        });
        from_request(&request.body(()).unwrap().into_parts().0)
    }

    #[test]
    fn each_kind_of_credential_tells_callers_apart_even_beside_a_shared_key() {
        let credentials = [
            "Authorization: Bearer ",
            "Private-Token: ",
            "X-Goog-Api-Key: ",
            "Ocp-Apim-Subscription-Key: ",
            "apikey: ",
            "X-Figma-Token: ",
            "CF-Access-Client-Secret: ",
            "X-Forwarded-User: ",
            "X-Auth-Request-Email: ",
            "X-Session-Id: ",
            "?api_key=",
            "?v=1&access_token=",
            "?exaApiKey=",
            "?code=",
            "Cookie: session=",
            "Cookie: theme=dark; _myapp=",
            "Cookie: PHPSESSID=",
            "Cookie: theme=dark; AWSELBAuthSessionCookie-0=",
            "Cookie: csrftoken=1; shop=",
            "Cookie: tenant=shared; member=",
        ];
        for credential in credentials {
            let [ada, grace] = ["ada", "grace"].map(|user| format!("{credential}{user}"));
            assert_ne!(of(&[&ada]), of(&[&grace]), "{credential}");
            assert_ne!(of(&["X-Api-Key: shared", &ada]), of(&["X-Api-Key: shared", &grace]), "{credential}");
        }
    }

    #[test]
    fn what_changes_between_one_callers_requests_does_not_count() {
        let passing = [
            "Idempotency-Key: ",
            "X-Request-Id: ",
            "traceparent: ",
            "X-CSRF-Token: ",
            "Mcp-Session-Id: ",
            "User-Agent: ",
            "Mcp-Param-Key: ",
            "DPoP: ",
            "X-Amzn-Trace-Id: ",
            "?_=",
            "Cookie: AWSALB=",
            "Cookie: AWSALBCORS=",
            "Cookie: AWSELB=",
            "Cookie: __cf_bm=",
            "Cookie: ARRAffinity=",
            "Cookie: incap_ses_1=",
            "Cookie: XSRF-TOKEN=",
        ];
        for start in passing {
            let line = format!("{start}1");
            assert_eq!(of(&[&line]), Caller::default(), "{start}");
            assert_eq!(of(&["Cookie: shop=ada", &line]), of(&["Cookie: shop=ada"]), "{start}");
        }
        assert_eq!(of(&["Cookie: a=1; b=2", "X-Key: 3"]), of(&["X-Key: 3", "Cookie: b=2", "Cookie: a=1"]));
        assert_eq!(of(&["Cookie: session=ada; unheard_of_balancer=1"]), of(&["Cookie: session=ada"]));
    }

    /// Entries in Redis are filed under this id, and outlive an upgrade.
    #[test]
    fn the_id_of_a_single_header_is_the_digest_of_its_name_and_value() {
        let digest = BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest("authorization\nBearer ada\n"));
        assert_eq!(of(&["Authorization: Bearer ada"]).id(), Some(&*digest));
    }
}
