//! Runs a stdio server behind the relay.

use std::{
    ffi::OsString,
    pin::pin,
    process::{ExitCode, ExitStatus},
    time::Duration,
};

use anyhow::Context;
use tokio::time::timeout;
use toolshape::{ShapeLayer, mcp::stdio::Relay};

use super::pipes;
use crate::{
    server::{GRACE, Server},
    signals,
};

/// How long the output of a server that has exited is still relayed, if a process outside its group keeps it open.
const LAST_OUTPUT: Duration = Duration::from_secs(10);

/// Exits as the server did, or with success if it had to be stopped after the client left.
pub(super) async fn relay(layer: ShapeLayer, command: &[OsString]) -> anyhow::Result<ExitCode> {
    let mut signal = pin!(signals::stop()?);
    let mut server = Server::start(command).with_context(|| format!("cannot start `{}`", command[0].display()))?;
    let pipes = server.child.stdout.take().zip(server.child.stdin.take()).context("the server has no pipes")?;
    let (client, _restore) = pipes::open();
    let mut relay = tokio::spawn(Relay::new(layer).run(client, pipes));

    let served = async {
        let (relayed, status) = tokio::select! {
            relayed = &mut relay => (Some(relayed), timeout(GRACE, server.child.wait()).await.ok()),
            status = server.child.wait() => {
                server.stop().await;
                (timeout(LAST_OUTPUT, &mut relay).await.ok(), Some(status))
            }
        };
        relayed.transpose()?.transpose().context("cannot write to the client")?;
        anyhow::Ok(status.transpose()?.map_or(0, exit_code))
    };
    let code = tokio::select! {
        code = served => code,
        code = &mut signal => Ok(code),
    };
    relay.abort();
    server.stop().await;
    code.map(ExitCode::from)
}

fn exit_code(status: ExitStatus) -> u8 {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return 128 + signal as u8;
    }
    status.code().and_then(|code| code.try_into().ok()).unwrap_or(1)
}
