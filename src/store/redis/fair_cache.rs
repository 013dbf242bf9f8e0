//! Calls `fair_cache.lua`.

use std::{sync::LazyLock, time::Duration};

use redis::{FromRedisValue, Script, ScriptInvocation};
use sha2::{Digest, Sha256};
use tower::BoxError;

use super::link::Link;
use crate::{Caller, store::LONGEST_EXPIRY};

pub(super) static SCRIPT: LazyLock<Script> = LazyLock::new(|| Script::new(include_str!("fair_cache.lua")));

/// The script's first keys, in its order.
const INDEX: [&str; 5] = ["records", "uses", "expiries", "holders", "callers"];

/// The most items in one call. Redis serves nobody else during a script, and managed services limit its arguments.
pub(super) const ITEMS_A_CALL: usize = 1_000;

/// One of the two spaces that the script manages.
#[derive(Debug)]
pub(super) struct FairCache {
    /// Starts every key. Its braces put all the keys in one slot of a cluster, as a script needs.
    pub(super) prefix: &'static str,
    pub(super) capacity: usize,
    pub(super) idle: Duration,
    pub(super) lifetime: Duration,
}

impl FairCache {
    pub(super) fn item_key(&self, caller: &Caller, name: &str) -> String {
        format!("{}item:{}:{name}", self.prefix, owner(caller))
    }

    /// A call of the script, which still lacks its items' keys and the operation's own arguments.
    pub(super) fn call(&self, operation: &str, caller: &Caller) -> ScriptInvocation<'static> {
        let micros = |time: Duration| time.min(LONGEST_EXPIRY).as_micros() as u64;
        let mut call = SCRIPT.prepare_invoke();
        for key in INDEX {
            call.key([self.prefix, key].concat());
        }
        call.arg(operation).arg(owner(caller)).arg(self.capacity).arg(micros(self.idle)).arg(micros(self.lifetime));
        call
    }

    /// Runs a `call` that carries about so many `bytes`, and then frees the values of what it evicted.
    pub(super) async fn run<T: FromRedisValue>(
        &self,
        link: &Link,
        bytes: usize,
        call: &ScriptInvocation<'_>,
    ) -> Result<T, BoxError> {
        let (result, evicted) = invoke(link, bytes, call).await?;
        for ids in evicted.chunks(ITEMS_A_CALL) {
            let mut unlink = self.call("unlink", &Caller::default());
            for id in ids {
                unlink.key(format!("{}item:{id}", self.prefix));
            }
            invoke::<bool>(link, 0, &unlink).await?;
        }
        Ok(result)
    }
}

/// The operation's result, and the ids of the items that it evicted.
async fn invoke<T: FromRedisValue>(
    link: &Link,
    bytes: usize,
    call: &ScriptInvocation<'_>,
) -> Result<(T, Vec<String>), BoxError> {
    link.run(bytes, |mut connection| async move { call.invoke_async(&mut connection).await }).await
}

/// Text from outside enters a key only as a digest, so no id can spell its way into another caller's keys.
pub(super) fn digest(text: &str) -> String {
    Sha256::digest(text)[..16].iter().map(|byte| format!("{byte:02x}")).collect()
}

pub(super) fn owner(caller: &Caller) -> String {
    caller.id().map_or_else(|| "anonymous".to_owned(), digest)
}
