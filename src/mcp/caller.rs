//! Who is behind a request.

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use http::{HeaderMap, header};
use sha2::{Digest, Sha256};

use crate::{Caller, store::EntryId};

/// The caller whose id is a digest of the request's credentials, or the anonymous one if it has none.
///
/// The credentials are the `Authorization` header and the usual API key headers, or else the cookies.
pub fn from_credentials(headers: &HeaderMap) -> Caller {
    let digest = |names: &[&str]| {
        let mut hasher = None;
        for (name, value) in
            names.iter().flat_map(|name| headers.get_all(*name).into_iter().map(move |value| (name, value)))
        {
            // Neither a name nor a value can hold a line end, so different headers never give the same bytes.
            let lines = [name.as_bytes(), b"\n", value.as_bytes(), b"\n"];
            lines.iter().for_each(|line| hasher.get_or_insert_with(Sha256::new).update(line));
        }
        hasher.map(|hasher| BASE64_URL_SAFE_NO_PAD.encode(hasher.finalize()))
    };
    let explicit = digest(&[header::AUTHORIZATION.as_str(), "x-api-key", "api-key", "x-auth-token"]);
    explicit.or_else(|| digest(&[header::COOKIE.as_str()])).map(Caller::new).unwrap_or_default()
}

/// A caller for one connection. The id is random, since other processes may share the store. Without randomness nothing
/// is stored anyway.
pub(super) fn of_connection() -> Caller {
    EntryId::random().map(|id| Caller::new(format!("connection-{id}"))).unwrap_or_default()
}
