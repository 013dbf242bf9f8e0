//! This process's own standard input and output, with a [`Relay`] between them and the server.

use std::{
    io::{self, Read, Write},
    pin::{Pin, pin},
    sync::{Arc, mpsc},
    task::{Context, Poll, Wake, Waker},
    thread::{self, Thread},
    time::Duration,
};

use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, DuplexStream, ReadBuf, duplex},
    runtime,
    task::unconstrained,
};

use super::Relay;
use crate::ShapeLayer;

/// How much may wait between the relay and the server, in each direction.
const PIPE_BYTES: usize = 64 << 10;

/// How long a server that ends waits for its last replies to be shaped and written.
const LAST_WRITE: Duration = Duration::from_secs(5);

impl ShapeLayer {
    /// Shapes a server that is written with any SDK, or with none. Serve on these in place of the process's own
    /// standard input and output.
    ///
    /// They are both tokio's streams and the standard library's, and need no runtime of yours.
    ///
    /// ```no_run
    /// use std::io::{BufRead, BufReader, Write};
    /// # fn answer(request: &str) -> String { request.to_owned() }
    ///
    /// let (stdin, mut stdout) = toolshape::ShapeLayer::default().stdio()?;
    /// for request in BufReader::new(stdin).lines() {
    ///     writeln!(stdout, "{}", answer(&request?))?;
    /// }
    /// # Ok::<(), std::io::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the relay's thread cannot be started.
    pub fn stdio(&self) -> io::Result<(Stdin, Stdout)> {
        Relay::new(self.clone()).spawn((tokio::io::stdin(), tokio::io::stdout()))
    }
}

impl Relay {
    /// Runs the relay on a thread of its own, and returns the streams for a server in this process.
    ///
    /// `client` is what the client writes, and where it reads. See [`ShapeLayer::stdio`] for the usual case.
    ///
    /// # Errors
    ///
    /// If the thread cannot be started.
    pub fn spawn(
        self,
        client: (impl AsyncRead + Send + Unpin + 'static, impl AsyncWrite + Send + Unpin + 'static),
    ) -> io::Result<(Stdin, Stdout)> {
        let (stdin, to_server) = duplex(PIPE_BYTES);
        let (stdout, from_server) = duplex(PIPE_BYTES);
        let (report_start, started) = mpsc::channel();
        let (running, ended) = mpsc::channel();
        // The runtime is made on its own thread, since it could not be dropped inside one of the server's.
        thread::Builder::new().name("toolshape".to_owned()).spawn(move || {
            let runtime = match runtime::Builder::new_current_thread().enable_all().build() {
                Ok(runtime) => runtime,
                Err(error) => return drop(report_start.send(Err(error))),
            };
            _ = report_start.send(Ok(()));
            if let Err(error) = runtime.block_on(self.run(client, (from_server, to_server))) {
                tracing::debug!(%error, "the client is gone");
            }
            drop(running);
            // A read of standard input cannot be cancelled, so it is not waited for.
            runtime.shutdown_background();
        })?;
        started.recv().map_err(io::Error::other)??;
        Ok((Stdin(stdin), Stdout { stream: stdout, relay_ended: ended.into() }))
    }
}

/// What the server reads: the client's messages, and requests of the relay's own. See [`ShapeLayer::stdio`].
#[derive(Debug)]
pub struct Stdin(DuplexStream);

/// Where the server writes. Dropping it waits, for up to five seconds, until all of that has reached the client.
#[derive(Debug)]
pub struct Stdout {
    stream: DuplexStream,
    /// Nothing is sent on it: it is closed when the relay ends. The lock only makes it `Sync`.
    relay_ended: parking_lot::Mutex<mpsc::Receiver<()>>,
}

impl Drop for Stdout {
    fn drop(&mut self) {
        _ = block_on(self.stream.shutdown());
        _ = self.relay_ended.get_mut().recv_timeout(LAST_WRITE);
    }
}

impl AsyncRead for Stdin {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        Pin::new(&mut self.0).poll_read(context, buffer)
    }
}

impl AsyncWrite for Stdout {
    fn poll_write(mut self: Pin<&mut Self>, context: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.stream).poll_write(context, bytes)
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(context)
    }
}

impl Read for Stdin {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        block_on(self.0.read(buffer))
    }
}

impl Write for Stdout {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        block_on(self.stream.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Tokio's own would panic in a server that does blocking I/O inside an async `main`, as many small ones do.
fn block_on<T>(future: impl Future<Output = T>) -> T {
    struct Unpark(Thread);

    impl Wake for Unpark {
        fn wake(self: Arc<Self>) {
            self.0.unpark();
        }
    }

    let waker = Waker::from(Arc::new(Unpark(thread::current())));
    // Inside a task, tokio would otherwise wait for that task to yield, which it cannot do here.
    let mut future = pin!(unconstrained(future));
    loop {
        match future.as_mut().poll(&mut Context::from_waker(&waker)) {
            Poll::Ready(output) => return output,
            Poll::Pending => thread::park(),
        }
    }
}
