//! Turns a file's bytes into text. The command includes this module too, so that every file is read in the same way.

use std::io::{self, BufRead, BufReader, Cursor, Read};

use encoding_rs::{Decoder, DecoderResult, UTF_8};

const CHUNK_BYTES: usize = 64 << 10;

/// All of a file, as [`Decoded`] reads it.
pub(crate) fn read_text(file: impl Read) -> io::Result<String> {
    io::read_to_string(Decoded::new(file))
}

/// Reads a file as UTF-8, without its byte order mark. The file is UTF-8 too, unless that mark says UTF-16.
pub(crate) struct Decoded<R> {
    file: BufReader<R>,
    /// `None` after the end of the file.
    decoder: Option<Decoder>,
    chunk: Cursor<Vec<u8>>,
    line: usize,
}

impl<R: Read> Decoded<R> {
    pub(crate) fn new(file: R) -> Self {
        let file = BufReader::with_capacity(CHUNK_BYTES, file);
        Self { file, decoder: Some(UTF_8.new_decoder()), chunk: Cursor::default(), line: 1 }
    }
}

impl<R: Read> BufRead for Decoded<R> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        while self.chunk.fill_buf()?.is_empty() {
            let Some(decoder) = &mut self.decoder else { break };
            let bytes = self.file.fill_buf()?;
            let is_last = bytes.is_empty();
            let text = self.chunk.get_mut();
            text.resize(CHUNK_BYTES, 0);
            let (outcome, read, written) = decoder.decode_to_utf8_without_replacement(bytes, text, is_last);
            text.truncate(written);
            self.line += memchr::memchr_iter(b'\n', text).count();
            self.file.consume(read);
            self.chunk.set_position(0);
            if let DecoderResult::Malformed(..) = outcome {
                let problem = format!("line {} is not {} text; save it as UTF-8", self.line, decoder.encoding().name());
                self.decoder = None;
                return Err(io::Error::new(io::ErrorKind::InvalidData, problem));
            }
            if is_last {
                self.decoder = None;
            }
        }
        self.chunk.fill_buf()
    }

    fn consume(&mut self, bytes: usize) {
        self.chunk.consume(bytes);
    }
}

impl<R: Read> Read for Decoded<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.fill_buf()?;
        self.chunk.read(buffer)
    }
}
