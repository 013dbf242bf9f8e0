//! Whether a remote server will work through the proxy, which cannot sign in.

use std::time::Duration;

use bytes::Bytes;
use http::{Request, StatusCode, header};
use tokio::{runtime::Builder, time::timeout};

use crate::{clients::RemoteServer, upstream::Upstream};

/// A host that starts on demand takes several seconds over its first request.
const DEADLINE: Duration = Duration::from_secs(15);

/// A header or a query parameter whose name has one of these is taken for a credential.
const CREDENTIAL_WORDS: [&str; 6] = ["auth", "key", "token", "secret", "password", "cookie"];

const SIGN_IN: &str = "it needs a sign-in, which only the client can do";
const SILENT: &str = "it has no credentials and did not answer, so it may need a sign-in";

/// Whether only the server can tell. One with credentials of its own passes, and an error says why another cannot.
pub(super) fn is_needed(remote: &RemoteServer<'_>) -> Result<bool, &'static str> {
    if remote.url.split('/').nth(2).is_some_and(|host| host.contains('@')) {
        return Err("its URL holds a user or password, which the proxy takes only in a header");
    }
    let query = remote.url.split_once('?').map_or("", |(_, query)| query);
    let parameters = query.split('&').filter_map(|parameter| parameter.split('=').next());
    let mut names = remote.headers.iter().map(|header| header.name.as_str()).chain(parameters);
    let is_credential = |name: &str| CREDENTIAL_WORDS.iter().any(|word| name.to_lowercase().contains(word));
    if remote.token_variable.is_some() || names.any(is_credential) {
        return Ok(false);
    }
    if remote.url.contains(['$', '{']) {
        return Err("it has no credentials and a variable in its URL, so it may need a sign-in");
    }
    Ok(true)
}

/// Asks the server, which is sent nothing from the file but its URL.
pub(super) fn run(url: &str) -> Result<(), &'static str> {
    let runtime = Builder::new_current_thread().enable_all().build().map_err(|_| SILENT)?;
    let outcome = runtime.block_on(async { timeout(DEADLINE, ask(url)).await });
    // A name that is still being looked up would hold up the command.
    runtime.shutdown_background();
    outcome.map_err(|_| SILENT)?
}

async fn ask(url: &str) -> Result<(), &'static str> {
    let upstream = Upstream::new(url).map_err(|_| "the proxy cannot connect to its URL")?;
    let ping = Request::post("/")
        .header(header::CONTENT_TYPE, "application/json")
        .header(header::ACCEPT, "application/json, text/event-stream")
        .body(Bytes::from_static(br#"{"jsonrpc":"2.0","id":1,"method":"ping"}"#));
    match upstream.send_own(ping.map_err(|_| SILENT)?).await.status() {
        StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => return Err(SIGN_IN),
        // A server with sessions refuses a request outside one, but only after it has checked credentials.
        StatusCode::OK | StatusCode::BAD_REQUEST | StatusCode::UNPROCESSABLE_ENTITY => {}
        status if status.is_server_error() => return Err(SILENT),
        _ => return Err("it did not answer as a streamable HTTP server"),
    }
    // Some servers ask for a sign-in only when a tool needs one.
    for resource in [upstream.path(), ""] {
        let path = format!("/.well-known/oauth-protected-resource{resource}");
        let response = upstream.send_to(&path, Request::new(Bytes::new().into())).await;
        let kind = response.headers().get(header::CONTENT_TYPE).and_then(|kind| kind.to_str().ok());
        if response.status().is_success() && kind.is_some_and(|kind| kind.contains("json")) {
            return Err(SIGN_IN);
        }
    }
    Ok(())
}
