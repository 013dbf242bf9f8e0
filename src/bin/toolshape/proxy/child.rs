//! Runs a stdio server behind the relay, and leaves none of its processes behind.

use std::{
    ffi::OsString,
    io,
    pin::pin,
    process::{ExitCode, ExitStatus, Stdio},
    time::Duration,
};

use anyhow::Context;
use tokio::{
    process::{Child, Command},
    time::timeout,
};
use toolshape::{ShapeLayer, mcp::stdio::Relay};

use super::{pipes, signals};

/// How long the server has to exit by itself, and then again after it is asked to. Clients kill us after two seconds.
const GRACE: Duration = Duration::from_secs(1);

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

/// The server with all that it starts: `npx` and `uvx` run the real one as a grandchild.
pub(crate) struct Server {
    pub(crate) child: Child,
    /// `None` once it is stopped, since the system may then give the number to another.
    id: Option<u32>,
}

impl Server {
    pub(crate) fn start(words: &[OsString]) -> io::Result<Self> {
        let mut command = Command::new(&words[0]);
        command.args(&words[1..]).stdin(Stdio::piped()).stdout(Stdio::piped()).kill_on_drop(true);
        #[cfg(unix)]
        command.process_group(0);
        command.spawn().map(|child| Self { id: child.id(), child })
    }

    #[cfg(unix)]
    pub(crate) async fn stop(&mut self) {
        use rustix::process::{Pid, Signal, kill_process_group, test_kill_process_group};

        let Some(group) = self.id.and_then(|id| Pid::from_raw(id.try_into().ok()?)) else { return };
        _ = kill_process_group(group, Signal::TERM);
        let gone = async {
            _ = self.child.wait().await;
            while test_kill_process_group(group).is_ok() {
                tokio::time::sleep(GRACE / 100).await;
            }
        };
        if timeout(GRACE, gone).await.is_err() {
            _ = kill_process_group(group, Signal::KILL);
        }
        self.id = None;
    }

    #[cfg(windows)]
    pub(crate) async fn stop(&mut self) {
        if let Some(id) = self.id.take().and(self.child.id()) {
            _ = Command::new("taskkill").args(["/T", "/F", "/PID", &id.to_string()]).output().await;
        }
    }
}
