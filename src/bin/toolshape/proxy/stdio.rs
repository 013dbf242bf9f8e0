//! Serves a client on standard input and output.

use std::{
    io,
    pin::pin,
    process::{ExitCode, ExitStatus},
    time::Duration,
};

use anyhow::Context;
use tokio::{task::JoinHandle, time::timeout};
use toolshape::mcp::stdio::Relay;

use super::pipes;
use crate::{
    server::{Connection, GRACE, Target},
    signals,
};

/// How long the output of a server that has exited is still relayed, if a process outside its group keeps it open.
const LAST_OUTPUT: Duration = Duration::from_secs(10);

/// Exits as the server did, or with success if it is remote or had to be stopped after the client left.
pub(super) async fn relay(relay: Relay, target: &Target) -> anyhow::Result<ExitCode> {
    let signal = pin!(signals::stop()?);
    let (mut connection, server) = target.connect()?;
    let (client, _restore) = pipes::open();
    let mut relay = tokio::spawn(relay.run(client, server));
    let code = tokio::select! {
        code = until_either_ends(&mut relay, &mut connection) => code,
        code = signal => Ok(code),
    };
    relay.abort();
    connection.stop().await;
    code.map(ExitCode::from)
}

async fn until_either_ends(relay: &mut JoinHandle<io::Result<()>>, connection: &mut Connection) -> anyhow::Result<u8> {
    const CLIENT_IS_GONE: &str = "cannot write to the client";
    let Connection::Process(server) = connection else {
        return relay.await?.context(CLIENT_IS_GONE).map(|()| 0);
    };
    tokio::select! {
        relayed = &mut *relay => {
            let status = timeout(GRACE, server.child.wait()).await.ok();
            relayed?.context(CLIENT_IS_GONE)?;
            Ok(status.transpose()?.map_or(0, exit_code))
        }
        status = server.child.wait() => {
            server.stop().await;
            if let Ok(relayed) = timeout(LAST_OUTPUT, relay).await {
                relayed?.context(CLIENT_IS_GONE)?;
            }
            Ok(exit_code(status?))
        }
    }
}

fn exit_code(status: ExitStatus) -> u8 {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return signals::SIGNAL_STATUS + signal as u8;
    }
    status.code().and_then(|code| code.try_into().ok()).unwrap_or(1)
}
