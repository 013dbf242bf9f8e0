//! What the command adds to the relay: the server's process.

use std::{
    fs::File,
    io::{BufRead, BufReader, Read, Write},
    os::{
        fd::OwnedFd,
        unix::{net::UnixStream, process::CommandExt},
    },
    process::{Child, Command, Output, Stdio},
    thread,
    time::Duration,
};

const PING: &str = "{\"jsonrpc\":\"2.0\",\"method\":\"hello\"}\n";

const TOOLSHAPE: &str = env!("CARGO_BIN_EXE_toolshape");

/// In a group of its own, it is not in the foreground of a terminal that the tests may run in.
fn piped(program: &str) -> Command {
    let mut command = Command::new(program);
    command.env("XDG_CACHE_HOME", env!("CARGO_TARGET_TMPDIR")).process_group(0);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

fn proxy(script: &str) -> Command {
    let mut command = piped(TOOLSHAPE);
    command.args(["proxy", "--", "sh", "-c", script]);
    command
}

/// Once the input ends, a server has only seconds left, which a busy machine could use up.
fn output_with_input_open(command: &mut Command) -> Output {
    let mut child = command.spawn().unwrap();
    let _input = child.stdin.take();
    child.wait_with_output().unwrap()
}

/// A server with a grandchild, neither of which heeds the end of its input or a request to stop.
fn stubborn(then: &str) -> Child {
    let mut child = proxy(&format!("trap '' TERM; sleep 60 & echo ready; {then}")).spawn().unwrap();
    child.stdout.as_mut().unwrap().read_exact(&mut [0; 6]).unwrap();
    child
}

/// Every process of the server holds standard error open, so its end shows that none is left.
fn exit_code_with_none_left(mut child: Child) -> Option<i32> {
    let mut errors = child.stderr.take().unwrap();
    let (ended, end) = std::sync::mpsc::channel();
    thread::spawn(move || ended.send(errors.read_to_end(&mut Vec::new())));
    end.recv_timeout(Duration::from_secs(40)).expect("a process is left").unwrap();
    child.wait().unwrap().code()
}

#[test]
fn the_servers_stderr_and_exit_status_are_ours() {
    let output = output_with_input_open(&mut proxy("echo out; echo oops >&2; exit 7"));
    assert_eq!((output.status.code(), &*output.stdout, &*output.stderr), (Some(7), &b"out\n"[..], &b"oops\n"[..]));
    assert_eq!(output_with_input_open(&mut proxy("kill -KILL $$")).status.code(), Some(137));
}

#[test]
fn a_missing_server_is_named() {
    let output = piped(TOOLSHAPE).args(["proxy", "--", "./no-such-server"]).output().unwrap();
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
fn a_hang_up_that_nohup_ignores_stops_neither_us_nor_the_server() {
    let server = "kill -HUP $PPID $$; echo ready; cat";
    let mut child = piped("nohup").args([TOOLSHAPE, "proxy", "--", "sh", "-c", server]).spawn().unwrap();
    child.stdout.as_mut().unwrap().read_exact(&mut [0; 6]).unwrap();
    child.stdin.as_mut().unwrap().write_all(PING.as_bytes()).unwrap();
    let mut echoed = [0; PING.len()];
    child.stdout.as_mut().unwrap().read_exact(&mut echoed).unwrap();
    assert_eq!(echoed, PING.as_bytes());
    assert_eq!(child.wait_with_output().unwrap().status.code(), Some(0));
}

#[test]
#[ignore = "needs util-linux's script, and ps"]
fn a_server_can_ask_on_the_terminal_and_is_still_stopped_with_its_children() {
    let server = r#"read word </dev/tty; trap "" TERM HUP; sleep 60 & echo "got $word $!" >/dev/tty; kill $PPID; wait"#;
    // The proxy's input is a named pipe that never ends, so only the signal stops it.
    let line = format!("mkfifo input; timeout --foreground 40 '{TOOLSHAPE}' proxy -- sh -c '{server}' <>input");
    let folder = tempfile::tempdir().unwrap();
    let mut child = piped("script").args(["-qec", &line, "/dev/null"]).current_dir(&folder).spawn().unwrap();
    let mut keyboard = child.stdin.take().unwrap();
    keyboard.write_all(b"password\n").unwrap();
    let screen = String::from_utf8(child.wait_with_output().unwrap().stdout).unwrap();
    let grandchild = screen.split("got password ").nth(1).expect(&screen).trim();
    // A process that has been killed ends only when it next runs.
    let has_ended = |_| {
        thread::sleep(Duration::from_millis(100));
        let state = Command::new("ps").args(["-o", "stat=", "-p", grandchild]).output().unwrap().stdout;
        matches!(state.first(), None | Some(b'Z'))
    };
    assert!((0..100).any(has_ended), "it is still running");
}

#[test]
fn files_serve_as_input_and_output() {
    let input = tempfile::NamedTempFile::new().unwrap();
    let output = tempfile::NamedTempFile::new().unwrap();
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
