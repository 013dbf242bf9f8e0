//! Keeps web pages from reaching the upstream through a user's browser.

use std::net::IpAddr;

use http::{Request, Uri, header, uri::Authority};

#[derive(Clone)]
pub(super) struct Gate {
    origins: Vec<String>,
    /// `None` unless we listen on loopback: only then do we know the names that lead here.
    hosts: Option<Vec<String>>,
}

/// An origin as browsers send it.
pub(super) fn origin(text: &str) -> Result<String, &'static str> {
    let url = text.parse::<Uri>().ok().filter(|url| url.path() == "/");
    let origin = url.and_then(|url| Some(format!("{}://{}", url.scheme()?, url.authority()?)));
    origin.ok_or("use a scheme and a host, such as https://app.example.com")
}

fn is_loopback(host: &str) -> bool {
    host.eq_ignore_ascii_case("localhost")
        || host.trim_matches(['[', ']']).parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
}

fn lists(allowed: &[String], text: &str) -> bool {
    allowed.iter().any(|allowed| allowed.eq_ignore_ascii_case(text))
}

impl Gate {
    pub(super) fn new(bound: IpAddr, origins: Vec<String>, hosts: Vec<String>) -> Self {
        Self { origins, hosts: bound.is_loopback().then_some(hosts) }
    }

    pub(super) fn admits<B>(&self, request: &Request<B>) -> Result<(), &'static str> {
        let is_local = |origin: &str| origin.parse::<Uri>().is_ok_and(|url| url.host().is_some_and(is_loopback));
        let mut origins = request.headers().get_all(header::ORIGIN).iter().map(|origin| origin.to_str());
        if !origins.all(|origin| origin.is_ok_and(|origin| is_local(origin) || lists(&self.origins, origin))) {
            return Err("this Origin is not allowed; --allow-origin admits it");
        }
        // A page whose name was rebound to loopback sends no Origin with a GET, and the upstream never sees this Host.
        let Some(hosts) = &self.hosts else { return Ok(()) };
        let host = request.headers().get(header::HOST).and_then(|host| Authority::try_from(host.as_bytes()).ok());
        let is_ours =
            |host: &Authority| is_loopback(host.host()) || lists(hosts, host.host()) || lists(hosts, host.as_str());
        let is_admitted = request.uri().authority().or(host.as_ref()).is_some_and(is_ours);
        if is_admitted { Ok(()) } else { Err("this Host is not allowed; --allow-host admits it") }
    }
}
