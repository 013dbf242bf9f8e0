//! A connection to one server or to a cluster, whichever the URL leads to.

use redis::{
    AsyncConnectionConfig, Client, Cmd, ConnectionAddr, Pipeline, RedisFuture, RedisResult, Value,
    aio::{ConnectionLike, MultiplexedConnection},
    cluster::ClusterClient,
    cluster_async::ClusterConnection,
};

use super::fair_cache::SCRIPT;

#[derive(Clone)]
pub(super) enum Connection {
    Server(MultiplexedConnection),
    Cluster(ClusterConnection),
}

impl Connection {
    /// It has no timeouts, since `Link` sets them by the size of each request.
    pub(super) async fn open(client: Client) -> RedisResult<Self> {
        let info = client.get_connection_info();
        if matches!(info.addr(), ConnectionAddr::TcpTls { .. }) {
            // rustls panics if a build has two providers and no default. One that the program has installed stays.
            #[allow(deprecated, reason = "ring builds with a C compiler alone")]
            drop(rustls::crypto::ring::default_provider().install_default());
        }
        let config = AsyncConnectionConfig::new().set_connection_timeout(None).set_response_timeout(None);
        let mut server = client.get_multiplexed_async_connection_with_config(&config).await?;
        // A server that is not part of a cluster refuses this command.
        let slots = redis::cmd("CLUSTER").arg("SLOTS").query_async::<Vec<Value>>(&mut server).await;
        let mut connection = match slots {
            Ok(_) => Self::Cluster(ClusterClient::new([info.clone()])?.get_async_connection().await?),
            Err(_) => Self::Server(server),
        };
        // This shows that Redis answers, and spares a large first request being sent again after the script.
        SCRIPT.load_async(&mut connection).await?;
        Ok(connection)
    }

    fn inner(&mut self) -> &mut dyn ConnectionLike {
        match self {
            Self::Server(server) => server,
            Self::Cluster(cluster) => cluster,
        }
    }
}

impl ConnectionLike for Connection {
    fn req_packed_command<'a>(&'a mut self, command: &'a Cmd) -> RedisFuture<'a, Value> {
        self.inner().req_packed_command(command)
    }

    fn req_packed_commands<'a>(
        &'a mut self,
        pipeline: &'a Pipeline,
        offset: usize,
        count: usize,
    ) -> RedisFuture<'a, Vec<Value>> {
        self.inner().req_packed_commands(pipeline, offset, count)
    }

    fn get_db(&self) -> i64 {
        match self {
            Self::Server(server) => server.get_db(),
            Self::Cluster(cluster) => cluster.get_db(),
        }
    }
}
