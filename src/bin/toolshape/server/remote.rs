//! A remote server, with the user's own credentials.

use std::{convert::Infallible, env, sync::Arc};

use anyhow::{Context, anyhow};
use bytes::Bytes;
use http::{HeaderMap, HeaderName, HeaderValue, Request, header::USER_AGENT};
use tokio::{io::duplex, task::JoinHandle};
use toolshape::mcp::http::Remote;
use tower::service_fn;

use super::{Reader, Writer};
use crate::upstream::Upstream;

/// The room in each pipe between the relay and the HTTP client.
const PIPE_BYTES: usize = 64 << 10;

pub(super) fn connect(url: &str, mut headers: HeaderMap) -> anyhow::Result<(JoinHandle<()>, (Reader, Writer))> {
    let upstream = Arc::new(Upstream::new(url)?);
    // Some firewalls turn away a request without one.
    headers.entry(USER_AGENT).or_insert(HeaderValue::from_static(concat!("toolshape/", env!("CARGO_PKG_VERSION"))));
    let endpoint = service_fn(move |mut request: Request<Bytes>| {
        request.headers_mut().extend(headers.clone());
        let upstream = upstream.clone();
        async move { Ok::<_, Infallible>(upstream.send_own(request).await) }
    });
    // Each direction has a pipe of its own, so that dropping either end is seen at the other.
    let (to_server, requests) = duplex(PIPE_BYTES);
    let (replies, from_server) = duplex(PIPE_BYTES);
    // It fails only when our own ends of the pipes are gone.
    let task = tokio::spawn(async { _ = Remote::new(endpoint).run((requests, replies)).await });
    Ok((task, (Box::new(from_server), Box::new(to_server))))
}

/// The headers that the flags describe. No error repeats a value.
pub(super) fn headers(written: &[String], from_environment: &[String]) -> anyhow::Result<HeaderMap> {
    let written = written.iter().map(|flag| {
        let (name, value) = flag.split_once(':').context("--header takes a name, a colon and a value")?;
        header(name, &with_variables(value).context("--header")?)
    });
    let from_environment = from_environment.iter().map(|flag| {
        let (name, value) = flag.split_once('=').context("--header-env takes NAME=VARIABLE")?;
        // The variable is not named, in case its value was given by mistake.
        header(name, &env::var(value).map_err(|_| anyhow!("--header-env: the variable for {name} is not set"))?)
    });
    written.chain(from_environment).collect()
}

pub(crate) fn header(name: &str, value: &str) -> anyhow::Result<(HeaderName, HeaderValue)> {
    let name: HeaderName = name.trim().parse().context("a header's name takes only letters, digits and `-`")?;
    let value = HeaderValue::try_from(value.trim());
    let mut value = value.map_err(|_| anyhow!("the header {name} holds a line break or a control character"))?;
    value.set_sensitive(true);
    Ok((name, value))
}

/// `text` with each `${NAME}` replaced from the environment.
pub(crate) fn with_variables(mut text: &str) -> anyhow::Result<String> {
    let mut filled = String::new();
    while let Some((before, rest)) = text.split_once("${") {
        let (name, after) = rest.split_once('}').context("a `${` lacks its `}`")?;
        filled += before;
        filled += &env::var(name).map_err(|_| anyhow!("the environment variable {name} is not set"))?;
        text = after;
    }
    Ok(filled + text)
}
