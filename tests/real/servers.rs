use std::{fs, path::Path, process::Stdio};

use serde_json::{Value, json};
use tokio::{
    io::{AsyncBufReadExt, BufReader},
    process::Command,
};

use crate::{
    clients::{self, Official, part},
    messages::*,
    process::{self, Proxy},
};

async fn through_proxy(client: &[String], server: &[&str]) -> Official {
    Official::connect(client, &[&[env!("CARGO_BIN_EXE_toolshape"), "proxy", "--"], server].concat()).await
}

async fn run(folder: &Path, command: &str) {
    let output = Command::new("sh").args(["-ec", command]).current_dir(folder).output().await.unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

fn records(pages: &[String], key: &str) -> Vec<Value> {
    pages.iter().filter_map(|page| page.parse::<Value>().unwrap()[key].as_array().cloned()).flatten().collect()
}

#[tokio::test]
#[ignore = "needs .ci/real-parts"]
async fn a_megabyte_comes_back_exactly_from_the_filesystem_server() {
    let folder = tempfile::tempdir().unwrap();
    let content: String = (1..=24_000).map(|line| format!("{line}\t\"naïve\" 日本語 👩‍👧 \\ text\r\n")).collect();
    let large = folder.path().join("large.txt");
    let small = folder.path().join("small.txt");
    fs::write(&large, &content).and(fs::write(&small, "small")).unwrap();
    assert!(content.len() > 1_000_000);
    for client in clients::all() {
        let server = [&part("node_modules/.bin/mcp-server-filesystem"), folder.path().to_str().unwrap()];
        let mut client = through_proxy(&client, &server).await;
        let first = client.call("read_text_file", detailed(json!({"path": large}))).await;
        assert_eq!(first["structuredContent"]["parts"][0], first_text(&first));
        assert!(client.query(&first, "lines", "20000-20000").await.starts_with("20000\t"));
        assert!(client.pages(first).await.concat() == content);
        let whole = client.call("read_text_file", json!({"path": small, "response_format": "concise"})).await;
        assert_eq!(whole["structuredContent"], json!({"content": "small"}));
        assert_eq!(client.call("read_text_file", json!({"file": small})).await["isError"], true);
        client.close().await;
    }
}

#[tokio::test]
#[ignore = "needs .ci/real-parts"]
async fn the_memory_servers_graph_is_paged_and_queried() {
    let entity = |number| json!({"name": format!("e{number}"), "entityType": "thing", "observations": [format!("seen {number} times")]});
    let entities: Vec<_> = (0..1_500).map(entity).collect();
    for client in clients::all() {
        let folder = tempfile::tempdir().unwrap();
        let file = format!("MEMORY_FILE_PATH={}/graph.jsonl", folder.path().display());
        let mut client = through_proxy(&client, &["env", &file, &part("node_modules/.bin/mcp-server-memory")]).await;
        assert!(next_cursor(&client.call("create_entities", json!({"entities": entities})).await).is_some());
        let first = client.call("read_graph", json!({"response_format": "detailed"})).await;
        assert_eq!(client.query(&first, "select", "$.entities[-1].name").await, r#"["e1499"]"#);
        assert_eq!(records(&client.pages(first).await, "entities"), entities);
        client.close().await;
    }
}

#[tokio::test]
#[ignore = "needs .ci/real-parts"]
async fn the_git_servers_diff_is_paged_and_searched() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("log"), log("added")).unwrap();
    run(
        folder.path(),
        "git init -q; git -c user.name=t -c user.email=t@example.com commit -qm t --allow-empty; git add log",
    )
    .await;
    for client in clients::all() {
        let mut client = through_proxy(&client, &[&part("venv/bin/mcp-server-git")]).await;
        let first = client.call("git_diff_staged", detailed(json!({"repo_path": folder.path()}))).await;
        assert!(client.query(&first, "search", "LINE 3998").await.contains("+added line 3998"));
        assert!(client.pages(first).await.concat().ends_with(log("+added").trim_end()));
        client.close().await;
    }
}

#[tokio::test]
#[ignore = "needs .ci/real-parts and openssl"]
async fn a_python_server_is_reached_over_tls_only_with_a_trusted_certificate() {
    let folder = tempfile::tempdir().unwrap();
    let certify = "for name in ours other; do openssl req -x509 -newkey rsa:2048 -nodes -keyout $name.key -out $name.pem \
                   -subj /CN=$name -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE; done";
    run(folder.path(), certify).await;
    let python = clients::python("server.py");
    let mut server = Command::new(&python[0]);
    server.args([&python[1], "ours.pem", "ours.key"]).current_dir(&folder).stdout(Stdio::piped()).kill_on_drop(true);
    let mut server = server.spawn().unwrap();
    let port = BufReader::new(server.stdout.take().unwrap()).lines().next_line().await.unwrap().unwrap();
    let trusting = async |name| {
        let mut command = process::command(&format!("https://127.0.0.1:{port}/mcp"));
        Proxy::start(command.env("SSL_CERT_FILE", folder.path().join(name))).await
    };

    let refused = trusting("other.pem").await.client().post(request(1, "ping", json!({}))).await;
    assert!(refused.status == 502 && refused.text.contains("certificate"), "{}", refused.text);
    let proxy = trusting("ours.pem").await;
    for client in clients::all() {
        let mut client = Official::connect(&client, &[&proxy.url]).await;
        let first = client.call("tickets", json!({"count": 3_000, "response_format": "detailed"})).await;
        let counts: Value = client.query(&first, "count_by", "state").await.parse().unwrap();
        assert_eq!(counts, json!({"open": 2_000, "closed": 1_000}));
        assert_eq!(records(&client.pages(first).await, "items").len(), 3_000);
        assert_eq!(client.call("tickets", json!({"count": "many"})).await["isError"], true);
        client.close().await;
    }
}
