//! `toolshape install` and `uninstall`.

use std::fs;

use axum::{Json, response::IntoResponse};
use http::StatusCode;
use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::{
    files::utf16,
    messages::*,
    process::Upstream,
    site::endpoint,
    user::{Launched, TOOLSHAPE, User},
};

const CLAUDE: &str = r#"{
  "numStartups": 1.10,
  "mcpServers": {
    "files": {
      "type": "stdio",
      "command": "npx",
      "args": [
        "-y",
        "files",
        "--key=SECRET"
      ],
      "env": {"TOKEN": "SECRET"}
    },
    "bare": {
      "command": "C:\\Program Files\\git.exe" // It takes no arguments.
    },
    "empty": {"args": [], "command": "time"},
    "api": {"type": "http", "url": "https://api.example/SECRET", "headers": {"X-Api-Key": "${SECRET}"}}
  },
  "projects": {"/srv": {"mcpServers": {"own": {"command": "own"}}}}
}
"#;

const VS_CODE: &str = "{\n\t\"servers\": {\n\t\t\"a\": {\"command\": \"a\", \"args\": [8080,],},\n\t\t/* b */ \"b\": {\"command\": \"b\",},\n\t},\n}";

const GEMINI: &str =
    r#"{"mcp":{"allowed":["a"]},"mcpServers":{"a":{"httpUrl":"https://a.example/mcp?key=SECRET","trust":true}}}"#;

const OPENCODE: &str = r#"{"mcp": {
  "servers": {"type": "local", "command": ["bun", "x", "SECRET"], "environment": {"A": "b"}},
  "api": {"type": "remote", "url": "https://api.example/mcp", "oauth": false, "headers": {"Authorization": "{env:SECRET}"}}
}}"#;

const CODEX: &str = r#"model = "m"

[mcp_servers]
inline = { command = "inline" }
dotted.command = 'C:\dotted.exe'

[mcp_servers.files]
command = "npx" # Needs Node.
args = ["-y", "SECRET"]

[mcp_servers.api]
url = "https://api.example/mcp"
bearer_token_env_var = "API_TOKEN"

[mcp_servers.api.http_headers]
X-Team = "SECRET"
"#;

const FILES: [(&str, &str); 5] = [
    (".claude.json", CLAUDE),
    (".vscode/mcp.json", VS_CODE),
    (".gemini/settings.json", GEMINI),
    ("opencode.jsonc", OPENCODE),
    (".codex/config.toml", CODEX),
];

fn installed(name: &str, text: &str) -> String {
    let user = User::new();
    user.write(name, text);
    user.run(&["install", name, "--command", "toolshape"]);
    user.read(name)
}

#[test]
fn each_clients_file_is_wrapped_in_its_own_spelling() {
    assert_snapshot!(installed("a.json", CLAUDE), @r#"
    {
      "numStartups": 1.10,
      "mcpServers": {
        "files": {
          "type": "stdio",
          "command": "toolshape",
          "args": [
            "proxy", "--", "npx", "-y",
            "files",
            "--key=SECRET"
          ],
          "env": {"TOKEN": "SECRET"}
        },
        "bare": {
          "command": "toolshape",
          "args": ["proxy", "--", "C:\\Program Files\\git.exe"] // It takes no arguments.
        },
        "empty": {"args": ["proxy", "--", "time" ], "command": "toolshape"},
        "api": {"type": "stdio", "command": "toolshape", "args": ["proxy", "--upstream", "https://api.example/SECRET", "--header-env", "X-Api-Key=TOOLSHAPE_HEADER_X_API_KEY", "--restore-as", "url:http"], "env": {"TOOLSHAPE_HEADER_X_API_KEY": "${SECRET}"}}
      },
      "projects": {"/srv": {"mcpServers": {"own": {"command": "toolshape", "args": ["proxy", "--", "own"]}}}}
    }
    "#);
    assert_snapshot!(installed("a.json", VS_CODE).replace('\t', "  "), @r#"
    {
      "servers": {
        "a": {"command": "toolshape", "args": ["proxy", "--", "a", 8080,],},
        /* b */ "b": {"command": "toolshape", "args": ["proxy", "--", "b"],},
      },
    }
    "#);
    assert_snapshot!(installed("a.json", GEMINI), @r#"{"mcp":{"allowed":["a"]},"mcpServers":{"a":{"command":"toolshape", "args": ["proxy", "--upstream", "https://a.example/mcp?key=SECRET", "--restore-as", "httpUrl"],"trust":true}}}"#);
    assert_snapshot!(installed("a.json", OPENCODE), @r#"
    {"mcp": {
      "servers": {"type": "local", "command": ["toolshape", "proxy", "--", "bun", "x", "SECRET"], "environment": {"A": "b"}},
      "api": {"type": "local", "command": ["toolshape", "proxy", "--upstream", "https://api.example/mcp", "--header-env", "Authorization=TOOLSHAPE_HEADER_AUTHORIZATION", "--restore-as", "url:remote"], "oauth": false, "environment": {"TOOLSHAPE_HEADER_AUTHORIZATION": "{env:SECRET}"}}
    }}
    "#);
    assert_snapshot!(installed("a.toml", CODEX), @r#"
    model = "m"

    [mcp_servers]
    inline = { command = "toolshape", args = ["proxy", "--", "inline"] }
    dotted.command = "toolshape"
    dotted.args = ["proxy", "--", 'C:\dotted.exe']

    [mcp_servers.files]
    command = "toolshape" # Needs Node.
    args = ["proxy", "--", "npx", "-y", "SECRET"]

    [mcp_servers.api]
    command = "toolshape"
    args = ["proxy", "--upstream", "https://api.example/mcp", "--header-env", "X-Team=TOOLSHAPE_HEADER_X_TEAM", "--header", "Authorization: Bearer ${API_TOKEN}", "--restore-as", "url"]
    env_vars = ["API_TOKEN"]

    [mcp_servers.api.env]
    TOOLSHAPE_HEADER_X_TEAM = "SECRET"
    "#);
}

#[test]
fn install_is_done_once_prints_no_secret_and_is_undone_byte_for_byte() {
    let savings: [fn(&str) -> Vec<u8>; 3] = [
        |text| text.into(),
        |text| format!("\u{feff}{}", text.replace('\n', "\r\n")).into(),
        |text| utf16(text, u16::to_le_bytes),
    ];
    let user = User::new();
    user.write("c.toml", "");
    for (name, text) in FILES {
        for original in savings.map(|save| save(text)) {
            user.write(name, &original);
            let after = |arguments: &[&str]| {
                let printed = user.run(&[arguments, &[name]].concat());
                assert!(!printed.contains("SECRET") && !printed.contains("left alone"), "{printed}");
                fs::read(user.path(name)).unwrap()
            };
            assert_eq!(after(&["install", "--dry-run"]), original);
            let wrapped = after(&["install"]);
            assert!(wrapped != original && after(&["install"]) == wrapped);
            let configured = after(&["install", "--config", "c.toml"]);
            assert!(configured != wrapped && after(&["install", "--config", "c.toml"]) == configured);
            assert_eq!(after(&["uninstall"]), original, "{name}");
        }
    }
}

#[test]
fn the_diff_shows_each_server_and_why_one_is_left_alone() {
    let user = User::new();
    let servers = r#"{"mcpServers": {
        "db": {"command": "npx", "args": ["postgres://me:SECRET@db"]},
        "done": {"command": "toolshape", "args": ["proxy", "--max-tokens", "900", "--", "done"]},
        "line": {"command": "server --key SECRET"},
        "old": {"url": "https://a.example/sse", "headers": {"Authorization": "SECRET"}},
        "signed": {"url": "https://a.example/mcp", "oauth": {"clientId": "SECRET"}},
        "through": {"command": "uvx", "args": ["toolshape", "proxy", "--", "a"]}
    }}"#;
    user.write("mcp.json", servers);
    assert_snapshot!(user.run(&["install", "mcp.json", "--command", "toolshape", "--dry-run"]), @r#"
    mcp.json
      db
    -   npx …
    +   toolshape proxy -- npx …
      done: unchanged
      line: left alone, since its `command` holds arguments too; move them to `args`
      old: left alone, since it speaks the older HTTP+SSE transport, and the proxy only streamable HTTP
      signed: left alone, since it needs a sign-in, which only the client can do
      through: left alone, since it already runs toolshape, through another program
    Would change 1 server.
    "#);
}

#[test]
fn flags_are_set_on_a_wrapped_server_and_the_users_own_stay() {
    let user = User::new();
    let args = json!(["proxy", "--max-tokens", "900", "--record=old", "--", "git", "--config", "its own"]);
    user.write(
        "mcp.json",
        json!({"servers": {"../git": {"command": user.path("gone/toolshape"), "args": args}}}).to_string(),
    );
    user.write("c.toml", "");
    user.run(&["install", "mcp.json", "--config", "c.toml", "--record", "calls/"]);
    let file: Value = serde_json::from_str(&user.read("mcp.json")).unwrap();
    let record = format!("--record={}", user.path("calls").join("___git.jsonl").display());
    let args = json!([
        "proxy",
        "--config",
        user.path("c.toml"),
        "--server",
        "../git",
        "--max-tokens",
        "900",
        record,
        "--",
        "git",
        "--config",
        "its own"
    ]);
    assert_eq!(file["servers"]["../git"], json!({"command": TOOLSHAPE, "args": args}));
    assert!(user.path("calls").is_dir());
}

#[test]
fn uninstall_works_after_the_client_has_rewritten_its_file() {
    let servers = json!({"mcpServers": {
        "a": {"command": "a", "args": ["1"]},
        "b": {"type": "http", "url": "https://b.example/mcp", "headers": {"Authorization": "t"}},
    }});
    let mut wrapped: Value = serde_json::from_str(&installed("a.json", &servers.to_string())).unwrap();
    wrapped.sort_all_objects();
    let user = User::new();
    user.write("a.json", format!("{wrapped:#}"));
    user.run(&["uninstall", "a.json"]);
    assert_eq!(serde_json::from_str::<Value>(&user.read("a.json")).unwrap(), servers);
}

#[test]
fn a_mistake_leaves_the_file_untouched_and_is_named() {
    let user = User::new();
    for (name, text, message) in [
        (
            "a.json",
            "{\"mcpServers\": {\n\"a\": {\"command\": \"SECRET\"\n\n\"args\": []}}}",
            "a.json is left untouched: line 2",
        ),
        ("a.toml", "[mcp_servers.a]\n\ncommand = \"SECRET\n", "a.toml is left untouched: line 3"),
        ("b.json", "{\"name\": \"SECRET\"}", "b.json lists no server"),
    ] {
        user.write(name, text);
        let printed = user.fail(&["install", name]);
        assert!(printed.contains(message) && !printed.contains("SECRET") && user.read(name) == text, "{printed}");
    }
    user.write("mcp.json", VS_CODE);
    user.write("c.toml", "[servers.a.defaults]\nmax_token = 900");
    assert!(user.fail(&["install", "mcp.json", "--config", "c.toml"]).contains("c.toml:2: unknown key"));
    assert!(user.fail(&["install", "mcp.json", "--record", "c.toml"]).contains("cannot record to"));
    assert_eq!(user.read("mcp.json"), VS_CODE);
}

#[test]
fn without_a_file_it_finds_the_clients_and_asks_about_each() {
    let user = User::new();
    assert!(user.fail(&["install"]).contains("found no client's file"));
    FILES.iter().for_each(|(name, text)| user.write(name, text));
    let changed = || FILES.map(|(name, text)| user.read(name) != text);
    let printed = user.run(&["install"]);
    assert!(
        ["Claude Code", "VS Code", "Codex", "Gemini CLI", "opencode"].iter().all(|client| printed.contains(client))
    );
    assert_eq!(changed(), [false; 5]);
    user.answer(&["install"], "n\nY\n\nyes\n");
    assert_eq!(changed(), [false, true, true, false, false]);

    user.write(".cursor/mcp.json", "{");
    assert!(user.fail(&["install", "--yes"]).contains("mcp.json is left untouched: line 1"));
    assert_eq!(changed(), [true; 5]);
}

#[cfg(unix)]
#[test]
fn a_link_and_the_permissions_stay() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let user = User::new();
    user.write("dotfiles/mcp.json", VS_CODE);
    fs::set_permissions(user.path("dotfiles/mcp.json"), fs::Permissions::from_mode(0o640)).unwrap();
    symlink("dotfiles/mcp.json", user.path("mcp.json")).unwrap();
    user.run(&["install", "mcp.json"]);
    assert!(user.path("mcp.json").is_symlink() && user.read("dotfiles/mcp.json").contains("proxy"));
    assert_eq!(user.path("mcp.json").metadata().unwrap().permissions().mode() & 0o777, 0o640);
    assert_eq!(fs::read_dir(user.path("dotfiles")).unwrap().count(), 1);
}

#[tokio::test]
async fn a_server_without_credentials_is_wrapped_only_if_it_asks_for_none() {
    let (endpoint, seen) = endpoint(|head, _| match head.uri.path() {
        "/api/mcp" | "/api/mcp/lazy" => None,
        "/api/mcp/locked" => Some(StatusCode::UNAUTHORIZED.into_response()),
        "/.well-known/oauth-protected-resource/api/mcp/lazy" => Some(Json(json!({})).into_response()),
        _ => Some(StatusCode::NOT_FOUND.into_response()),
    });
    let upstream = Upstream::serve(endpoint).await;
    let user = User::new();
    let at = |path: &str| json!({"url": format!("{}{path}", upstream.url)});
    let servers = json!({"mcpServers": {"open": at(""), "locked": at("/locked"), "lazy": at("/lazy")}}).to_string();
    user.write(".mcp.json", &servers);
    for unagreed in [&["install", ".mcp.json", "--dry-run"][..], &["install", "--yes", "--dry-run"], &["install"]] {
        assert!(user.run(unagreed).contains("locked, unless it needs a sign-in"));
        assert!(seen.all().is_empty(), "{unagreed:?} contacted a server");
    }
    for agreed in [&["install", ".mcp.json"][..], &["install"]] {
        user.write(".mcp.json", &servers);
        let printed = user.answer(agreed, "y\n").printed;
        for line in [
            "locked: left alone, since it needs a sign-in",
            "lazy: left alone, since it needs a sign-in",
            "Changed 1 server",
        ] {
            assert!(printed.contains(line), "{printed}");
        }
        assert_eq!(user.read(".mcp.json").matches("--upstream").count(), 1);
    }
}

#[test]
fn the_file_is_changed_even_if_nobody_reads_the_diff() {
    let user = User::new();
    user.write("mcp.json", VS_CODE);
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    assert!(user.command(&["install", "mcp.json"]).into_std().stdout(writer).status().unwrap().success());
    assert!(user.read("mcp.json").contains("proxy"));
}

#[tokio::test]
async fn a_wrapped_remote_server_gets_its_headers_and_its_own_settings() {
    let (endpoint, seen) = endpoint(|_, _| None);
    let upstream = Upstream::serve(endpoint).await;
    let user = User::new();
    user.write("c.toml", "prefix = 'all_'\n[servers.api]\nprefix = 'api_'");
    user.write(
        "mcp.json",
        json!({"mcpServers": {"api": {"url": upstream.url, "headers": {"X-Api-Key": "k"}}}}).to_string(),
    );
    user.run(&["install", "mcp.json", "--config", "c.toml"]);

    let file: Value = serde_json::from_str(&user.read("mcp.json")).unwrap();
    let server = &file["mcpServers"]["api"];
    let args: Vec<_> = server["args"].as_array().unwrap().iter().map(|word| word.as_str().unwrap()).collect();
    let env = server["env"].as_object().unwrap().iter().map(|(name, value)| (name, value.as_str().unwrap()));
    let list = Launched::new(user.command(&args).envs(env)).ask(&request(1, "tools/list", json!({}))).await;
    assert_eq!(names(&list["result"])[0], "api_get");
    assert_eq!(seen.all()[0].0.headers["x-api-key"], "k");
}
