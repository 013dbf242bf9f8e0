//! Recognises the arguments that an error must not repeat. Errors are logged and shown where arguments are not.

use serde_json::Value;

use crate::lazy_regex::regex;

/// Whether a name such as `password`, `apiKey` or `auth.token` says that its value is secret.
pub(super) fn names_secret(name: &str) -> bool {
    let words = regex!(r"([a-z0-9])([A-Z])|[^A-Za-z0-9]+").replace_all(name, "$1 $2").to_lowercase();
    regex!(
        r"(?x-u)
          passw | passphrase | passcode | secret | credential | authorization | mnemonic | token\b
        | (?:api|access|private|license|signing|encryption|master|session|ssh) \x20? key
        | session\x20id | connection\x20string | card\x20number
        | \b (?:auth|bearer|cookies?|cv[cv]|dsn|jwt|t?otp|pass|pat|pin|pwd|ssn) \b"
    )
    .is_match(&words)
}

/// Whether a value shows a secret: by its own form, or by a key or a name inside it.
pub(super) fn holds_secret(value: &Value) -> bool {
    match value {
        Value::String(text) => looks_secret(text),
        // A list may pair a name with its value, as `["--password", "…"]` does.
        Value::Array(items) => items.iter().any(|item| holds_secret(item) || item.as_str().is_some_and(names_secret)),
        Value::Object(members) => {
            is_named_secret(value) || members.iter().any(|(key, value)| names_secret(key) || holds_secret(value))
        }
        Value::Null | Value::Bool(_) | Value::Number(_) => false,
    }
}

/// Whether an object gives a secret its name, as `{"name": "DB_PASSWORD", "value": "…"}` does.
pub(super) fn is_named_secret(object: &Value) -> bool {
    ["name", "key", "Name", "Key"].iter().any(|key| object[key].as_str().is_some_and(names_secret))
}

fn looks_secret(text: &str) -> bool {
    regex!(
        r"(?x-u)
          \b (?: [sr]k[-_] | gh[opsur]_ | github_pat_ | glpat- | xox[a-z]- | AKIA | AIza | eyJ ) [\w-]{8}  # well-known tokens
        | -----BEGIN | (?i: \b (?:bearer|basic) \x20 [\w+/=.-]{8} )
        | :// [\w.%-]* : [!-.0-?A-~]+ @                                                              # a password in a URL
        | (?i: passw(?:or)?d | pwd | secret | token | api[-_]?key ) \x20* [=:]                          # a setting"
    )
    .is_match(text)
}
