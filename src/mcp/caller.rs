//! Who is behind a request.

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use http::{HeaderMap, HeaderName, header};
use sha2::{Digest, Sha256};

use crate::{Caller, store::EntryId};

/// The caller whose id is a digest of the request's credentials, or the anonymous one if it has none.
///
/// The credentials are the `Authorization` header and the usual API key headers, or else the cookies.
pub fn from_credentials(headers: &HeaderMap) -> Caller {
    static KEYS: [HeaderName; 4] = [
        header::AUTHORIZATION,
        HeaderName::from_static("x-api-key"),
        HeaderName::from_static("api-key"),
        HeaderName::from_static("x-auth-token"),
    ];
    digest(headers, &KEYS).or_else(|| digest(headers, &[header::COOKIE])).map(Caller::new).unwrap_or_default()
}

/// `None` if there is no header of these names.
fn digest(headers: &HeaderMap, names: &[HeaderName]) -> Option<String> {
    let mut hasher = None;
    for name in names {
        for value in headers.get_all(name) {
            // Neither a name nor a value can hold a line end, so different headers never give the same bytes.
            for bytes in [name.as_str().as_bytes(), b"\n", value.as_bytes(), b"\n"] {
                hasher.get_or_insert_with(Sha256::new).update(bytes);
            }
        }
    }
    hasher.map(|hasher| BASE64_URL_SAFE_NO_PAD.encode(hasher.finalize()))
}

/// A caller for one connection. The id is random, since other processes may share the store. Without randomness nothing
/// is stored anyway.
pub(super) fn of_connection() -> Caller {
    EntryId::random().map(|id| Caller::new(format!("connection-{id}"))).unwrap_or_default()
}
