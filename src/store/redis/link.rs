//! A connection that is made when needed, made again when lost, and never waited for twice.

use std::{future::Future, sync::Arc, time::Duration};

use futures_util::{
    FutureExt,
    future::{BoxFuture, Shared},
};
use parking_lot::Mutex;
use redis::{Client, RedisError, RedisResult};
use tokio::{
    sync::Semaphore,
    time::{Instant, timeout, timeout_at},
};
use tower::BoxError;

use super::connection::Connection;

/// For connecting, and for a request, which gets a second more for each `BYTES_A_SECOND` that it carries.
const TIMEOUT: Duration = Duration::from_secs(2);
const BYTES_A_SECOND: usize = 4 << 20;

/// Once Redis is known to be down, calls wait only this long after an attempt starts. The attempt goes on without them.
const PATIENCE_WHILE_DOWN: Duration = Duration::from_millis(100);

/// A larger transfer gets a connection of its own, or small requests would time out behind it.
const BULK_BYTES: usize = 1 << 20;
const BULK_TRANSFERS: usize = 4;

pub(super) struct Link {
    client: Client,
    latest: Mutex<Option<Attempt>>,
    bulk: Semaphore,
}

/// One attempt to connect, which all calls share.
#[derive(Clone)]
struct Attempt {
    outcome: Shared<BoxFuture<'static, Result<Connection, Arc<RedisError>>>>,
    /// Calls wait for the outcome until then.
    deadline: Instant,
}

impl Link {
    pub(super) fn new(client: Client) -> Self {
        Self { client, latest: Mutex::default(), bulk: Semaphore::new(BULK_TRANSFERS) }
    }

    /// Runs a `request` that carries about so many `bytes` either way. It may run twice.
    pub(super) async fn run<T, F: Future<Output = RedisResult<T>>>(
        &self,
        bytes: usize,
        request: impl Fn(Connection) -> F,
    ) -> Result<T, BoxError> {
        let _turn = if bytes > BULK_BYTES { Some(self.bulk.acquire().await?) } else { None };
        let time = TIMEOUT + Duration::from_secs((bytes / BYTES_A_SECOND) as u64);
        let mut may_retry = true;
        loop {
            let attempt = self.attempt();
            let shared = timeout_at(attempt.deadline, attempt.outcome.clone()).await.map_err(|_| "Redis is down")??;
            let answer = timeout(time, async {
                request(if bytes > BULK_BYTES { connect(self.client.clone()).await? } else { shared }).await
            });
            match answer.await {
                Ok(Ok(value)) => return Ok(value),
                // The connection may have died while idle, or lead to a primary that has since been demoted.
                Ok(Err(error)) if may_retry && is_stale(&error) => self.replace(&attempt, TIMEOUT),
                Ok(Err(error)) => return Err(error.into()),
                Err(_) => {
                    self.replace(&attempt, Duration::ZERO);
                    return Err("Redis did not answer in time".into());
                }
            }
            may_retry = false;
        }
    }

    fn attempt(&self) -> Attempt {
        let mut latest = self.latest.lock();
        let attempt = latest.get_or_insert_with(|| self.start(TIMEOUT));
        if attempt.outcome.peek().is_some_and(Result::is_err) {
            *attempt = self.start(PATIENCE_WHILE_DOWN);
        }
        attempt.clone()
    }

    /// Connects anew, unless another call has already given up on `failed`.
    fn replace(&self, failed: &Attempt, patience: Duration) {
        if let Some(latest) = self.latest.lock().as_mut().filter(|latest| latest.outcome.ptr_eq(&failed.outcome)) {
            *latest = self.start(patience);
        }
    }

    fn start(&self, patience: Duration) -> Attempt {
        let outcome = connect(self.client.clone()).map(|outcome| outcome.map_err(Arc::new)).boxed().shared();
        tokio::spawn(outcome.clone());
        Attempt { outcome, deadline: Instant::now() + patience }
    }
}

fn is_stale(error: &RedisError) -> bool {
    error.is_unrecoverable_error() || error.is_connection_dropped() || error.code() == Some("READONLY")
}

async fn connect(client: Client) -> RedisResult<Connection> {
    timeout(TIMEOUT, Connection::open(client)).await.map_err(std::io::Error::from)?
}
