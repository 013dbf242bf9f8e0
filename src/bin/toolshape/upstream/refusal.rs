//! The answer to a request that the proxy does not pass on.

use bytes::Bytes;
use http::{HeaderValue, Response, StatusCode, header};
use toolshape::mcp::http::Body;

/// A JSON-RPC error that belongs to no request, for a client that shows the body of a failure.
pub(crate) fn refusal(status: StatusCode, reason: &str) -> Response<Body> {
    let error = serde_json::json!({"code": -32603, "message": format!("toolshape: {reason}")});
    let json = serde_json::json!({"jsonrpc": "2.0", "id": null, "error": error});
    let mut response = Response::new(Bytes::from(json.to_string()).into());
    *response.status_mut() = status;
    response.headers_mut().insert(header::CONTENT_TYPE, HeaderValue::from_static("application/json"));
    response
}
