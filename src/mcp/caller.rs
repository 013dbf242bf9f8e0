//! Who is behind an HTTP request.

use http::{HeaderMap, header};
use sha2::{Digest, Sha256};

use crate::Caller;

/// The caller whose id is a digest of the request's credentials, or the anonymous one if it has none.
///
/// The credentials are the `Authorization` header and the usual API key headers, or else the cookies.
pub fn from_credentials(headers: &HeaderMap) -> Caller {
    let digest = |names: &[&str]| {
        let values = names.iter().flat_map(|name| headers.get_all(*name).into_iter().map(move |value| (name, value)));
        // Neither a name nor a value can hold a line end, so different headers never give the same bytes.
        let lines: Vec<_> =
            values.flat_map(|(name, value)| [name.as_bytes(), b"\n", value.as_bytes(), b"\n"]).collect();
        (!lines.is_empty())
            .then(|| Sha256::digest(lines.concat()).iter().map(|byte| format!("{byte:02x}")).collect::<String>())
    };
    let explicit = digest(&[header::AUTHORIZATION.as_str(), "x-api-key", "api-key", "x-auth-token"]);
    explicit.or_else(|| digest(&[header::COOKIE.as_str()])).map(Caller::new).unwrap_or_default()
}
