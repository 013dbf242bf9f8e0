//! Reading a configuration, and the files that it names.

use std::fs;

use insta::assert_snapshot;
use toolshape::{Client, Config, ToolConfig};

use crate::support::{Server, toml, value};

fn error(text: &str) -> String {
    Config::from_toml(text).unwrap_err().to_string()
}

#[test]
fn an_exact_name_wins_over_a_glob_key_by_key() {
    let config = toml(
        "\u{feff}[defaults]\r\nmax_tokens = 900\r\nmax_bytes = 9000\r\n\r\n[tools.'gh_*']\r\nmax_tokens = 800\r\nmax_bytes = 8000\r\n\
         [tools.'gh_list_*']\r\nmax_tokens = 700\r\n[tools.gh_list_issues]\r\nmax_bytes = 6000\r\nformat = 'Concise'\r\n",
    );
    let config = config.defaults(ToolConfig::new().max_tokens(500));
    let limits = |tool| (config.max_tokens_of(tool), config.max_bytes_of(tool));
    assert_eq!(["other", "gh_get", "gh_list_issues"].map(limits), [(500, 9_000), (800, 8_000), (700, 6_000)]);
}

#[test]
fn a_client_preset_fills_in_only_what_is_not_set() {
    let claude = toml("client = 'claude-code'");
    assert_eq!(claude.active_tokenizer().name(), "claude-estimate");
    assert!(claude.max_tokens_of("any") < 25_000 && claude.max_bytes_of("any") < 50_000);
    let code = toml("tokenizer = 'cl100k'\n[defaults]\nmax_tokens = 700").client(Client::VsCode);
    assert_eq!(
        (code.active_tokenizer().name(), code.max_tokens_of("any"), code.max_bytes_of("any")),
        ("cl100k", 700, 8_000)
    );
}

#[test]
fn a_mistake_is_reported_with_its_line_and_the_fix() {
    assert_snapshot!(error("\n[defaults]\nmax_token = 1"), @"line 3: unknown key `max_token`; did you mean `max_tokens`?");
    assert_snapshot!(error("[defaults]\nmax_tokens = 50"), @"line 2: a limit of 50 is too small; use 200 or more");
    assert_snapshot!(error("[defaults]\nmax_tokens = '4k'"), @r#"line 2: invalid type: string "4k", expected a whole number"#);
    assert_snapshot!(error("[tools.a]\nformat = 'consise'"), @"line 2: unknown value `consise`; did you mean `concise`?");
    assert_snapshot!(error("client = 'cursor'"), @"line 1: unknown value `cursor`, expected one of `claude-code`, `codex`, `gemini-cli`, `opencode`, `vscode`");
    assert_snapshot!(error("[tools.'a[']\nhint = ''"), @"line 1: error parsing glob 'a[': unclosed character class; missing ']'");
    assert_snapshot!(error("[wording]\nnext = 'More: {cursor}'"), @"line 2: unknown placeholder {cursor}; this text takes {call}");
    assert_snapshot!(error("[names.user]\nfrom = { map = {} }"), @"line 1: say where the ids are, with `at`, `keys_at` or `in_text`");
    assert_snapshot!(error("[names.user]\nat = ['$.a']\nfrom = { tool = 'users' }"), @r#"line 3: add `records` for a tool that lists them all, or put "{id}" in `arguments`"#);
    assert_snapshot!(error("[names.user]\nin_text = 'U'\ntemplate = '{name}'\nfrom = { map = {} }"), @"line 3: this text must contain {match} or {id}, since the next call needs the id");
    assert!(error("[tools.a]\n\nconcise.keep = ['items']").starts_with("line 3: "));
    assert!(error("[tools.a\n").starts_with("line 1: "));
}

#[tokio::test]
async fn name_tables_are_read_as_people_save_them() {
    let folder = tempfile::tempdir().unwrap();
    let load = |table: &str| {
        fs::write(folder.path().join("users"), table).unwrap();
        fs::write(folder.path().join("toolshape.toml"), "[names.user]\nat = ['$.user']\nfrom = { file = 'users' }")
            .unwrap();
        Config::from_file(folder.path().join("toolshape.toml"))
    };
    for table in [
        "id,name\n007,\"Bond, J\"\n",
        "\u{feff}Exported users\r\n\r\nTeam; Name ;ID\r\n;;\r\nMI6;Bond, J;007\r\n",
        "id\tname\n007\tBond, J",
        "\u{feff}[{\"id\": \"007\", \"name\": \"Bond, J\"}]",
        r#"{"007": "Bond, J"}"#,
    ] {
        assert_eq!(
            value(&Server::text(load(table).unwrap(), r#"{"user":"007"}"#).get("").await)["user"]["name"],
            "Bond, J"
        );
    }
    let failure = |table| load(table).unwrap_err().to_string();
    assert!(
        failure("login,email\na,b").contains("toolshape.toml:3: ")
            && failure("login,email\na,b").contains("`id` and `name`")
    );
    assert!(failure("[{\"id\":").contains("not JSON"));
    for table in ["id,name\n1,Ada\n2,\"Bond\n3,Grace\n", "id,name\r\n1,Ada\r\n2,\"Bond\r\n3,\"Hopper, G\"\r\n"] {
        assert!(failure(table).contains("line 3 opens a quote that it does not close"), "{}", failure(table));
    }
    assert!(load("id,name,note\n1,Ada,\"two \"\"long\"\"\nlines\"\n2,Bond,5\" tall\n").is_ok());
}

#[tokio::test]
async fn a_servers_table_is_laid_over_the_top_level() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let text = "[defaults]\nmax_tokens = 900\nmax_bytes = 9000\nredact.patterns = ['common']\n[tools.log]\nmax_tokens = 800\n\
                [servers.git.defaults]\nmax_tokens = 700\nredact.patterns = ['own']\n[servers.git.tools.log]\nmax_bytes = 6000\n";
    fs::write(&file, text).unwrap();
    let config = |server| Config::from_file_for_server(&file, server).unwrap();
    let limits = |server, tool| (config(server).max_tokens_of(tool), config(server).max_bytes_of(tool));
    assert_eq!([limits("git", "diff"), limits("git", "log")], [(700, 9_000), (800, 6_000)]);
    assert_eq!([limits("other", "diff"), limits("other", "log")], [(900, 9_000), (800, 9_000)]);
    let shown = Server::text(config("git"), "a common and own word").get("").await.texts().collect::<String>();
    assert!(shown.contains(" and ") && !shown.contains("common") && !shown.contains("own"), "{shown}");

    assert_snapshot!(error("[servers.git]\n\nprefx = 'g'"), @"line 3: unknown key `prefx`; did you mean `prefix`?");
    assert_snapshot!(error("[servers]\nprefix = 'g'"), @"line 2: a server takes a table with the keys of the top level");
    assert_snapshot!(error("[server.git]"), @"line 1: unknown key `server`; did you mean `servers`?");
}

#[test]
fn every_toml_block_in_the_manual_loads() {
    let root = std::path::Path::new(env!("CARGO_MANIFEST_DIR"));
    let pages =
        fs::read_dir(root.join("docs")).unwrap().map(|entry| entry.unwrap().path()).chain([root.join("README.md")]);
    let pages: Vec<_> = pages.filter(|path| path.is_file()).map(|path| fs::read_to_string(path).unwrap()).collect();
    let blocks =
        pages.iter().flat_map(|page| page.split("```toml\n").skip(1)).map(|rest| rest.split("```").next().unwrap());
    let needs_feature = |block: &str| {
        !cfg!(feature = "redis") && block.contains("redis =") || !cfg!(feature = "toon") && block.contains("= \"toon\"")
    };
    let is_other_file = |block: &str| block.contains("[dependencies]") || block.contains("[[task]]");
    let blocks: Vec<_> = blocks.filter(|block| !is_other_file(block) && !needs_feature(block)).collect();
    assert!(blocks.len() >= 5);
    for block in blocks {
        Config::from_toml(block).unwrap_or_else(|error| panic!("{error}\n{block}"));
    }
}
