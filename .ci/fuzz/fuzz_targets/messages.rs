//! Whatever a client and a server write, the relay ends, and each line that it makes itself is JSON.

#![no_main]

use std::{collections::HashSet, time::Duration};

use serde_json::value::RawValue;
use tokio::io::{AsyncReadExt, AsyncWriteExt, duplex, split};
use toolshape::{Config, ShapeLayer, ToolConfig, mcp::stdio::Relay};

/// A line starts with `>` if the client writes it. `@` stands for the latest cursor, and `~` for a long text.
async fn converse(script: &[u8]) {
    let layer = ShapeLayer::new(Config::default().defaults(ToolConfig::new().max_tokens(200)));
    let ((client, from_client), (server, from_server)) = (duplex(1 << 24), duplex(1 << 24));
    let relay = tokio::spawn(Relay::new(layer).run(split(from_client), split(from_server)));
    let ((mut to_client, mut client), (mut to_server, mut server)) = (split(client), split(server));
    let (mut written, mut heard) = (HashSet::new(), Vec::new());
    for line in script.split(|byte| *byte == b'\n') {
        let cursor = heard.windows(15).rposition(|window| window == br#""next_cursor":""#).map(|at| &heard[at + 15..]);
        let cursor = cursor.and_then(|rest: &[u8]| rest.split(|byte| *byte == b'"').next()).unwrap_or_default();
        let (side, line) = line.strip_prefix(b">").map_or((&mut server, line), |line| (&mut client, line));
        let expand = |byte: &u8| match byte {
            b'@' => cursor.to_vec(),
            b'~' => b"a word ".repeat(150),
            _ => vec![*byte],
        };
        let line: Vec<u8> = line.iter().flat_map(expand).chain(*b"\n").collect();
        side.write_all(&line).await.unwrap();
        written.insert(line);
        while let Ok(Ok(1..)) = tokio::time::timeout(Duration::from_millis(1), to_client.read_buf(&mut heard)).await {}
    }
    client.shutdown().await.unwrap();
    server.shutdown().await.unwrap();
    tokio::time::timeout(Duration::from_secs(60), relay).await.expect("the relay hangs").unwrap().unwrap();
    to_client.read_to_end(&mut heard).await.unwrap();
    to_server.read_to_end(&mut heard).await.unwrap();
    for line in heard.split_inclusive(|byte| *byte == b'\n').filter(|line| !written.contains(*line)) {
        let text = String::from_utf8_lossy(line);
        serde_json::from_str::<&RawValue>(&text).unwrap_or_else(|error| panic!("{error}: {text}"));
    }
}

libfuzzer_sys::fuzz_target!(|script: &[u8]| {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build().unwrap();
    runtime.block_on(converse(script));
});
