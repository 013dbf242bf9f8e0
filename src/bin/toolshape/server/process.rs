//! Starts a stdio server, and leaves none of its processes behind.

use std::{ffi::OsString, io, path::Path, process::Stdio, time::Duration};

use tokio::process::{Child, Command};

/// How long the server has to exit by itself, and then again after it is asked to. Clients kill us after two seconds.
pub(crate) const GRACE: Duration = Duration::from_secs(1);

/// The server with all that it starts: `npx` and `uvx` run the real one as a grandchild.
pub(crate) struct ServerProcess {
    pub(crate) child: Child,
    /// `None` once they are stopped, since the system may then give their numbers to others.
    processes: Option<platform::Processes>,
}

impl ServerProcess {
    pub(super) fn start(words: &[OsString], env: &[(String, String)], folder: Option<&Path>) -> io::Result<Self> {
        // On Windows, `Command` finds only `.exe` files, and `npx` is `npx.cmd`.
        let program =
            if cfg!(windows) { which::which(&words[0]).map_err(io::Error::other)? } else { (&words[0]).into() };
        let mut command = Command::new(program);
        command.args(&words[1..]).envs(env.iter().cloned());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).kill_on_drop(true);
        if let Some(folder) = folder {
            command.current_dir(folder);
        }
        let (child, processes) = platform::spawn(command)?;
        Ok(Self { child, processes: Some(processes) })
    }

    pub(crate) async fn stop(&mut self) {
        if let Some(processes) = &self.processes {
            processes.stop(&mut self.child).await;
        }
        self.processes = None;
    }
}

#[cfg(unix)]
mod platform {
    use std::{fs::File, io};

    use rustix::{
        process::{Pid, Signal, getpgrp, kill_process, kill_process_group, test_kill_process, test_kill_process_group},
        termios::tcgetpgrp,
    };
    use tokio::{
        process::{Child, Command},
        time::{sleep, timeout},
    };

    use super::GRACE;

    /// How the server's processes are found.
    pub(super) enum Processes {
        /// They have a process group of their own.
        Group(Pid),
        /// They are in ours. A terminal stops any group but its foreground one that asks on it, as `ssh` and `sudo` do.
        Descendants,
    }

    pub(super) fn spawn(mut command: Command) -> io::Result<(Child, Processes)> {
        if File::open("/dev/tty").is_ok_and(|terminal| tcgetpgrp(terminal) == Ok(getpgrp())) {
            return Ok((command.spawn()?, Processes::Descendants));
        }
        let child = command.process_group(0).spawn()?;
        let group = pid(&child).ok_or(io::ErrorKind::NotFound)?;
        Ok((child, Processes::Group(group)))
    }

    fn pid(child: &Child) -> Option<Pid> {
        Pid::from_raw(child.id()?.try_into().ok()?)
    }

    impl Processes {
        pub(super) async fn stop(&self, child: &mut Child) {
            match *self {
                Self::Group(group) => {
                    let is_left = || test_kill_process_group(group).is_ok();
                    terminate(child, |signal| _ = kill_process_group(group, signal), is_left).await;
                }
                Self::Descendants => {
                    let Some(root) = pid(child) else { return };
                    let all = with_descendants(root).await;
                    let is_left = || all.iter().any(|process| test_kill_process(*process).is_ok());
                    let send = |signal| all.iter().for_each(|process| _ = kill_process(*process, signal));
                    terminate(child, send, is_left).await;
                }
            }
        }
    }

    async fn terminate(child: &mut Child, send: impl Fn(Signal), is_left: impl Fn() -> bool) {
        const POLL: std::time::Duration = std::time::Duration::from_millis(10);
        send(Signal::TERM);
        let gone = async {
            _ = child.wait().await;
            while is_left() {
                sleep(POLL).await;
            }
        };
        if timeout(GRACE, gone).await.is_err() {
            send(Signal::KILL);
        }
    }

    /// `ps` is the one way to list processes that every Unix has.
    async fn with_descendants(root: Pid) -> Vec<Pid> {
        let listing = Command::new("ps").args(["-A", "-o", "pid=", "-o", "ppid="]).output().await;
        let listing = listing.map(|listing| listing.stdout).unwrap_or_default();
        let numbers = String::from_utf8_lossy(&listing);
        let numbers: Vec<_> = numbers.split_whitespace().map(|number| Pid::from_raw(number.parse().ok()?)).collect();
        let mut found = vec![root];
        let mut visited = 0;
        while let Some(&parent) = found.get(visited) {
            found.extend(numbers.chunks_exact(2).filter(|row| row[1] == Some(parent)).filter_map(|row| row[0]));
            visited += 1;
        }
        found
    }
}

#[cfg(windows)]
mod platform {
    use std::io;

    use tokio::process::{Child, Command};

    pub(super) struct Processes;

    pub(super) fn spawn(mut command: Command) -> io::Result<(Child, Processes)> {
        Ok((command.spawn()?, Processes))
    }

    impl Processes {
        pub(super) async fn stop(&self, child: &mut Child) {
            if let Some(id) = child.id() {
                _ = Command::new("taskkill").args(["/T", "/F", "/PID", &id.to_string()]).output().await;
            }
        }
    }
}
