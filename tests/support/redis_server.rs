//! A `redis-server` for one test, on a free loopback port.
#![allow(dead_code, reason = "each test program uses some")]

use std::{
    io::{BufRead, BufReader},
    net::TcpListener,
    process::{Child, Command, Stdio},
};

use tempfile::TempDir;

pub(crate) struct Redis {
    pub(crate) port: u16,
    process: Child,
    folder: TempDir,
}

impl Redis {
    /// `PORT` among the `options` stands for the port, and `FREE_PORT` for another.
    pub(crate) fn start(options: &[&str]) -> Self {
        // Another test may take the port between our finding it free and the server's binding it.
        let attempt = |_| {
            let port = free_port();
            let folder = TempDir::new().ok()?;
            Some(Self { port, process: spawn(port, &folder, options)?, folder })
        };
        (0..5).find_map(attempt).expect("redis-server starts")
    }

    pub(crate) fn kill(&mut self) {
        drop((self.process.kill(), self.process.wait()));
    }

    /// Sends a signal, such as `STOP`.
    pub(crate) fn signal(&self, name: &str) {
        let kill = format!("kill -{name} {}", self.process.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    }

    /// Starts again on the same port, with what `SAVE` wrote.
    pub(crate) fn restart(&mut self) {
        self.kill();
        self.process = spawn(self.port, &self.folder, &[]).expect("redis-server starts again");
    }

    pub(crate) fn url(&self) -> String {
        format!("redis://127.0.0.1:{}", self.port)
    }

    pub(crate) fn connect(&self) -> redis::Connection {
        redis::Client::open(self.url()).unwrap().get_connection().unwrap()
    }

    pub(crate) fn ask<T: redis::FromRedisValue>(&self, command: &[&str]) -> T {
        redis::Cmd::new().arg(command).query(&mut self.connect()).unwrap()
    }

    pub(crate) fn statistic(&self, name: &str) -> usize {
        self.ask::<redis::InfoDict>(&["INFO"]).get(name).unwrap()
    }
}

fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

#[allow(clippy::zombie_processes, reason = "`Redis::kill` waits for it")]
fn spawn(port: u16, folder: &TempDir, options: &[&str]) -> Option<Child> {
    let port = port.to_string();
    let mut process = Command::new("redis-server")
        .args(["--bind", "127.0.0.1", "--port", &port, "--save", ""])
        .args(options.iter().map(|option| match *option {
            "PORT" => port.clone(),
            "FREE_PORT" => free_port().to_string(),
            other => other.to_owned(),
        }))
        .current_dir(folder)
        .stdout(Stdio::piped())
        .spawn()
        .expect("redis-server is installed");
    let mut log = BufReader::new(process.stdout.as_mut()?).lines().map_while(Result::ok);
    if log.any(|line| line.contains("Ready to accept connections")) {
        return Some(process);
    }
    drop(process.wait());
    None
}

impl Drop for Redis {
    fn drop(&mut self) {
        self.kill();
    }
}
