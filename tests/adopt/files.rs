//! Files as people save them.

use crate::user::User;

pub(crate) fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(bytes).collect()
}

#[test]
fn utf16_and_a_byte_order_mark_read_like_utf8() {
    // The list is longer than a chunk of the decoder, so some character lies across two.
    let list = format!("[{}]", vec![r#"{"user":"U1","title":"Café 🎨"}"#; 5_000].join(","));
    let config = "[names.user]\r\nat = ['$[*].user']\r\nfrom = { file = 'users.csv' }\r\n";
    let printed = |encode: fn(&str) -> Vec<u8>| {
        let user = User::new();
        for (name, text) in [("list.json", &*list), ("c.toml", config), ("users.csv", "id,name\r\nU1,Zoë\r\n")] {
            user.write(name, encode(text));
        }
        let page = user.run(&["shape", "list.json", "--config", "c.toml", "--select", "$[4999]"]);
        assert!(page.contains("Café 🎨"), "{page}");
        user.run(&["count", "list.json"])
    };
    let plain = printed(|text| text.into());
    assert_eq!(printed(|text| format!("\u{feff}{text}").into()), plain);
    assert_eq!(printed(|text| utf16(text, u16::to_le_bytes)), plain);
    assert_eq!(printed(|text| utf16(text, u16::to_be_bytes)), plain);
}

#[test]
fn other_bytes_are_named_with_their_file_and_line() {
    let user = User::new();
    user.write("latin.txt", b"# one\n# Caf\xe9\n");
    for arguments in [&["count", "latin.txt"][..], &["shape", "latin.txt"], &["shape", "--config", "latin.txt"]] {
        assert_eq!(user.fail(arguments), "toolshape: latin.txt: line 2 is not UTF-8 text; save it as UTF-8\n");
    }
}

#[test]
fn a_configuration_of_the_first_release_opens_whole() {
    let user = User::new();
    user.write("c.toml", include_str!("first-release.toml"));
    user.write("list.json", format!("[{}]", vec![r#"{"user":"U1","etag":"e"}"#; 2_000].join(",")));
    let page = user.run(&["shape", "list.json", "--config", "c.toml", "--tool", "list_all"]);
    for shown in ["Ada", "Auszug: ", "Weiter mit x_more", "(cl100k)"] {
        assert!(page.contains(shown), "no {shown:?} in {page}");
    }
}

#[test]
fn a_query_may_start_with_a_hyphen() {
    let user = User::new();
    user.write("build.log", "one\n--force\nthree\n");
    user.write("sum.json", r#"{"a":1}"#);
    assert!(user.run(&["shape", "build.log", "--lines", "-1"]).starts_with("three\n"));
    assert!(user.run(&["shape", "build.log", "--search", "--force"]).contains("2:--force\n"));
    assert!(user.run(&["shape", "sum.json", "--jq", "-.a"]).starts_with("-1\n"));
}
