//! `audit` and `proxy --record`, with a shell script for a server.

use std::{
    fs,
    io::{BufRead, BufReader, Write},
    process::Stdio,
};

use serde_json::json;

use super::{Folder, Output, tool};

/// Logs each line that it gets, and lists its tools on two pages. With an argument, it knows no handshake.
const SERVER: &str = r#"
echo 'Starting up...'
while read -r line; do
  printf '%s\n' "$line" >> heard
  id=$(printf '%s' "$line" | sed -nE 's/.*"id":("[^"]*"|[0-9]+).*/\1/p')
  case "$#$line" in
    1*'"initialize"'*) answer='"error":{"code":-32601,"message":"Unknown method"}' ;;
    *'"initialize"'*) answer='"result":{"serverInfo":{"name":"notes-server"}}' ;;
    *'"cursor"'*) answer='"result":{"tools":[{"name":"delete"}]}' ;;
    *'"tools/list"'*) answer='"result":{"tools":[{"name":"get"}],"nextCursor":""}' ;;
    *'"tools/call"'*) answer='"result":{"content":[{"type":"text","text":"a note"}]}' ;;
    *) continue ;;
  esac
  printf '{"jsonrpc":"2.0","id":%s,%s}\n' "$id" "$answer"
done
"#;

/// Makes the requests through a recording proxy, and leaves only when all are answered.
fn proxy(folder: &Folder, recording: &str, methods: &[&str]) -> Output {
    let mut command = folder.write("server.sh", SERVER).command(&format!("proxy --record {recording} -- sh server.sh"));
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    for (id, method) in methods.iter().enumerate() {
        let request = json!({"jsonrpc": "2.0", "id": id, "method": method, "params": {"name": "get"}});
        writeln!(child.stdin.as_mut().unwrap(), "{request}").unwrap();
    }
    let lines = BufReader::new(child.stdout.as_mut().unwrap()).lines().map(Result::unwrap);
    let stdout = lines.filter(|line| line.starts_with('{')).take(methods.len()).collect();
    Output { stdout, ..child.wait_with_output().unwrap().into() }
}

#[test]
fn audit_reads_every_page_and_calls_no_tool() {
    for (server, sign) in [("sh server.sh", "notifications/initialized"), ("sh server.sh new", "2026-07-28")] {
        let folder = Folder::new();
        let text = folder.write("server.sh", SERVER).stdout(&format!("audit -- {server}"));
        assert!(text.starts_with("The definitions of 2 tools"), "{text}");
        let heard = fs::read_to_string(folder.path("heard")).unwrap();
        assert!(heard.contains(sign) && !heard.contains("tools/call"));
    }
}

#[test]
fn audit_says_why_a_server_gave_no_list() {
    let folder = Folder::new();
    assert!(folder.error("audit -- ./absent").contains("cannot start `./absent`"));
    assert!(folder.error("audit -- true").contains("it exited before it answered initialize"));
    assert!(folder.error("audit --timeout 1 -- sleep 60").contains("no answer in 1s"));
}

#[test]
fn the_proxy_records_across_restarts() {
    let folder = Folder::new();
    for _ in 0..2 {
        assert_eq!(proxy(&folder, "calls", &["tools/call"; 3]).code, 0);
    }
    assert_eq!(tool(&folder.json("report calls"), "get")["calls"], 6);
}

#[test]
fn a_run_with_no_calls_records_the_definitions() {
    let folder = Folder::new();
    assert_eq!(proxy(&folder, "calls", &["tools/list"]).code, 0);
    assert_eq!(folder.json("report calls")["tools"][0]["name"], "get");
}

#[test]
fn the_servers_of_a_client_are_judged_together() {
    let folder = Folder::new();
    let listing = |tools: &[&str]| {
        let tools = serde_json::Value::from_iter(tools.iter().map(|name| json!({"name": name})));
        SERVER.replace(r#"[{"name":"get"}]"#, &tools.to_string())
    };
    folder.write("files.sh", listing(&["read_file"])).write("chat.sh", listing(&["get_reviews", "post_reply"]));
    let sh = |script| json!({"command": "sh", "args": [script], "env": {"TOKEN": "made-up-secret"}});
    let servers = json!({"files": sh("files.sh"), "chat": sh("chat.sh"), "gone": {"command": "./absent"}});
    folder.write("mcp.json", json!({"mcpServers": servers}).to_string());

    let text = folder.stdout("audit mcp.json");
    let risk = "private data (files/read_file), take in untrusted content (chat/get_reviews) and send data out (chat/post_reply)";
    assert!(
        text.contains(risk) && text.contains("/delete: ") && text.contains("has a tool of the same name"),
        "{text}"
    );
    assert!(text.contains("Left out gone: cannot start") && !text.contains("made-up-secret"));
    assert!(
        ["files", "chat"].iter().all(|one| !folder.stdout(&format!("audit -- sh {one}.sh")).contains("exfiltration"))
    );

    let fixes = folder.stdout("audit mcp.json --toml").replace("# hidden", "hidden").replace("# prefix", "prefix");
    let after = folder.write("fixes.toml", fixes).stdout("audit mcp.json --config fixes.toml");
    assert!(!after.contains("exfiltration") && !after.contains("clashing"), "{after}");
}

#[test]
fn a_prefix_is_made_of_what_the_server_calls_itself() {
    assert!(
        Folder::new()
            .write("server.sh", SERVER)
            .stdout("audit --toml -- sh server.sh")
            .starts_with("prefix = \"notes_\"\n")
    );
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_reported_once() {
    let output = proxy(&Folder::new(), "/dev/full", &["tools/call"; 3]);
    assert_eq!((output.code, output.stdout.matches("a note").count()), (0, 3));
    assert_eq!(output.stderr.matches("No space left").count(), 1);
    assert!(output.stderr.contains("calls are missing from the recording calls=3"), "{}", output.stderr);
}
