//! Starts a stdio server, and leaves none of its processes behind.

use std::{ffi::OsString, io, process::Stdio, time::Duration};

use tokio::process::{Child, Command};

/// How long the server has to exit by itself, and then again after it is asked to. Clients kill us after two seconds.
pub(crate) const GRACE: Duration = Duration::from_secs(1);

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
        if tokio::time::timeout(GRACE, gone).await.is_err() {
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
