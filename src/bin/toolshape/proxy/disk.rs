//! Lets a stdio proxy's results outlive its process, since some clients start one for each call.

use std::{collections::BTreeMap, env};

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use sha2::{Digest, Sha256};
use toolshape::{Caller, Config, store::DiskStore};

use crate::{input, server::Target, settings};

/// Shells change these from one start to the next.
const UNSTEADY_VARIABLES: [&str; 3] = ["_", "SHLVL", "OLDPWD"];

/// `None` if the configuration chooses another store, or the user's cache cannot be used.
pub(super) fn store(config: &Config) -> Option<DiskStore> {
    let settings = Some(config.store_config()).filter(|settings| settings.uses_disk())?;
    DiskStore::in_user_cache(settings)
        .inspect_err(|error| tracing::warn!("{error}; cursors end with this process"))
        .ok()
}

/// The same caller for every proxy of the same server, folder, environment and configuration.
///
/// The environment holds the server's credentials. The configuration counts so that a new rule of redaction does not
/// leave older results within reach.
pub(super) fn caller(target: &Target, settings: &settings::Args) -> anyhow::Result<Caller> {
    let mut digest = Sha256::new();
    // Each part comes with its length, so that different parts never give the same bytes.
    let mut add = |part: &[u8]| {
        digest.update(part.len().to_le_bytes());
        digest.update(part);
    };
    // A pipe cannot be read a second time, and a named one would wait for a writer.
    let config = settings.config.as_deref().filter(|path| path.is_file()).map(input::read).transpose()?;
    add(config.unwrap_or_default().as_bytes());
    add(settings.server_name.as_deref().unwrap_or_default().as_bytes());
    add(env::current_dir().unwrap_or_default().as_os_str().as_encoded_bytes());
    match target {
        Target::Command { words, .. } => words.iter().for_each(|word| add(word.as_encoded_bytes())),
        Target::Remote { url, headers } => {
            add(url.as_bytes());
            headers.iter().for_each(|(name, value)| add(&[name.as_str().as_bytes(), b":", value.as_bytes()].concat()));
        }
    }
    let variables: BTreeMap<_, _> = env::vars_os().collect();
    for (name, value) in
        variables.iter().filter(|(name, _)| !UNSTEADY_VARIABLES.iter().any(|unsteady| name == unsteady))
    {
        add(name.as_encoded_bytes());
        add(value.as_encoded_bytes());
    }
    Ok(Caller::new(BASE64_URL_SAFE_NO_PAD.encode(digest.finalize())))
}
