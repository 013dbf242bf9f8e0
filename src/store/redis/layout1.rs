//! Reads and purges what was stored under the first layout of the keys, until it expires.
//!
//! An item was the field `value` of the hash `toolshape:1:SPACE:item:CALLER:NAME`. The sorted set
//! `toolshape:1:SPACE:shelf:CALLER` listed a caller's items as `CALLER:NAME:BYTES`. No cluster ever held these keys.

use redis::{AsyncCommands, RedisResult};

use super::{connection::Connection, fair_cache::owner};
use crate::{Caller, store::EntryId};

const ENTRIES: &str = "toolshape:1:entries:";
const NOTES: &str = "toolshape:1:notes:";

/// The field of an item's hash that holds its value.
pub(super) const VALUE: &str = "value";

pub(super) fn entry_key(caller: &Caller, id: EntryId) -> String {
    format!("{ENTRIES}item:{}:{id}", owner(caller))
}

pub(super) async fn notes(
    connection: Connection,
    caller: &Caller,
    names: &[String],
) -> RedisResult<Vec<Option<String>>> {
    let Connection::Server(mut server) = connection else { return Ok(vec![None; names.len()]) };
    let owner = owner(caller);
    let mut reads = redis::pipe();
    for name in names {
        reads.hget(format!("{NOTES}item:{owner}:{name}"), VALUE);
    }
    reads.query_async(&mut server).await
}

pub(super) async fn purge(connection: Connection, caller: &Caller) -> RedisResult<()> {
    let Connection::Server(mut server) = connection else { return Ok(()) };
    for space in [ENTRIES, NOTES] {
        let list = format!("{space}shelf:{}", owner(caller));
        let items: Vec<String> = server.zrange(&list, 0, -1).await?;
        let mut removals = redis::pipe();
        for (id, _bytes) in items.iter().filter_map(|item| item.rsplit_once(':')) {
            removals.unlink(format!("{space}item:{id}"));
        }
        removals.unlink(&list).exec_async(&mut server).await?;
    }
    Ok(())
}
