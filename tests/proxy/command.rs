//! What the command adds to the relay: the server's process.

use std::{
    fs::File,
    io::{BufRead, BufReader, Read, Write},
    os::{fd::OwnedFd, unix::net::UnixStream},
    process::{Child, Command, Stdio},
};

const PING: &str = "{\"jsonrpc\":\"2.0\",\"method\":\"hello\"}\n";

fn proxy(script: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_toolshape"));
    command.args(["proxy", "--", "sh", "-c", script]);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

/// A server with a grandchild, neither of which heeds the end of its input or a request to stop.
fn stubborn(then: &str) -> Child {
    let mut child = proxy(&format!("trap '' TERM; sleep 60 & echo ready; {then}")).spawn().unwrap();
    child.stdout.as_mut().unwrap().read_exact(&mut [0; 6]).unwrap();
    child
}

/// Every process of the server holds standard error open, so its end shows that none is left.
fn exit_code_with_none_left(mut child: Child) -> Option<i32> {
    let (mut errors, (ended, end)) = (child.stderr.take().unwrap(), std::sync::mpsc::channel());
    std::thread::spawn(move || ended.send(errors.read_to_end(&mut Vec::new())));
    end.recv_timeout(std::time::Duration::from_secs(40)).expect("a process is left").unwrap();
    child.wait().unwrap().code()
}

#[test]
fn the_servers_stderr_and_exit_status_are_ours() {
    let output = proxy("echo out; echo oops >&2; exit 7").output().unwrap();
    assert_eq!((output.status.code(), &*output.stdout, &*output.stderr), (Some(7), &b"out\n"[..], &b"oops\n"[..]));
    assert_eq!(proxy("kill -KILL $$").output().unwrap().status.code(), Some(137));
}

#[test]
fn a_missing_server_is_named() {
    let output =
        Command::new(env!("CARGO_BIN_EXE_toolshape")).args(["proxy", "--", "./no-such-server"]).output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&output.stderr).contains("cannot start `./no-such-server`"));
}

#[test]
fn no_process_is_left_when_the_input_ends() {
    let mut child = stubborn("wait");
    drop(child.stdin.take());
    assert_eq!(exit_code_with_none_left(child), Some(0));
}

#[test]
fn no_process_is_left_when_the_server_exits() {
    assert_eq!(exit_code_with_none_left(stubborn("exit 3")), Some(3));
}

#[test]
fn no_process_is_left_after_a_signal() {
    let child = stubborn("wait");
    rustix::process::kill_process(rustix::process::Pid::from_child(&child), rustix::process::Signal::TERM).unwrap();
    assert_eq!(exit_code_with_none_left(child), Some(143));
}

#[test]
fn files_serve_as_input_and_output() {
    let (input, output) = (tempfile::NamedTempFile::new().unwrap(), tempfile::NamedTempFile::new().unwrap());
    std::fs::write(&input, PING).unwrap();
    let status = proxy("cat").stdin(File::open(&input).unwrap()).stdout(output.reopen().unwrap()).status().unwrap();
    assert!(status.success());
    assert_eq!(std::fs::read_to_string(output).unwrap(), PING);
}

/// Node gives its children sockets.
#[test]
fn a_socket_serves_and_is_left_blocking() {
    let (mut ours, theirs) = UnixStream::pair().unwrap();
    let end = || OwnedFd::from(theirs.try_clone().unwrap());
    let mut child = proxy("head -n 1").stdin(end()).stdout(end()).spawn().unwrap();
    ours.write_all(PING.as_bytes()).unwrap();
    assert_eq!(BufReader::new(&ours).lines().next().unwrap().unwrap(), PING.trim_end());
    assert!(child.wait().unwrap().success());
    assert!(!rustix::fs::fcntl_getfl(&theirs).unwrap().contains(rustix::fs::OFlags::NONBLOCK));
}
