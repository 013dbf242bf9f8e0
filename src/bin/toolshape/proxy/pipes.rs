//! This process's standard input and output.
//!
//! Tokio's own go through a thread, which doubles the time of a small call. Pipes and sockets need none.

use crate::server::{Reader, Writer};

#[cfg(not(unix))]
pub(super) fn open() -> ((Reader, Writer), impl Sized) {
    ((Box::new(tokio::io::stdin()), Box::new(tokio::io::stdout())), ())
}

/// The second value puts both back as they were when it is dropped.
#[cfg(unix)]
pub(super) fn open() -> ((Reader, Writer), impl Sized) {
    use tokio::net::unix::pipe::{Receiver, Sender};

    let (input, restore_input) = unix::polled(std::io::stdin(), Receiver::from_owned_fd_unchecked).unzip();
    let (output, restore_output) = unix::polled(std::io::stdout(), Sender::from_owned_fd_unchecked).unzip();
    let input = input.map_or_else(|| Box::new(tokio::io::stdin()) as Reader, |pipe| Box::new(pipe));
    let output = output.map_or_else(|| Box::new(tokio::io::stdout()) as Writer, |pipe| Box::new(pipe));
    // In reverse, since the two may be one socket.
    ((input, output), (restore_output, restore_input))
}

#[cfg(unix)]
mod unix {
    use std::{
        io,
        os::fd::{AsFd, OwnedFd},
    };

    use rustix::fs::{FileType, OFlags, fcntl_getfl, fcntl_setfl, fstat};

    /// Gives a stream back its flags, which other processes share.
    pub(super) struct Restore<S: AsFd>(S, OFlags);

    impl<S: AsFd> Drop for Restore<S> {
        fn drop(&mut self) {
            _ = fcntl_setfl(&self.0, self.1);
        }
    }

    pub(super) fn polled<S: AsFd, T>(stream: S, register: fn(OwnedFd) -> io::Result<T>) -> Option<(T, Restore<S>)> {
        let status = fstat(&stream).ok()?;
        let errors = fstat(io::stderr()).ok()?;
        // The server writes to standard error too, and expects that to block.
        let is_stderr = (status.st_dev, status.st_ino) == (errors.st_dev, errors.st_ino);
        if is_stderr || !matches!(FileType::from_raw_mode(status.st_mode), FileType::Fifo | FileType::Socket) {
            return None;
        }
        let polled = register(stream.as_fd().try_clone_to_owned().ok()?).ok()?;
        let flags = fcntl_getfl(&stream).ok()?;
        fcntl_setfl(&stream, flags | OFlags::NONBLOCK).ok()?;
        Some((polled, Restore(stream, flags)))
    }
}
