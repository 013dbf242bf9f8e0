use super::*;

#[test]
fn a_record_is_found_with_its_path() {
    let query = json!({"search": "TICKET 377 "});
    assert_eq!(
        answer(&tickets(), query.clone()),
        r#"[{"id":377,"title":"Ticket 377 stalls","state":"open","user":{"login":"u1"}}]"#
    );
    assert_notice(&tickets(), query, "1 of 400 records, at $.items[377]");
}

#[test]
fn text_is_literal_and_found_however_json_spells_it() {
    let records =
        [r#""a.c""#, r#""\u00c9cole""#, r#""x\/y \"q\"""#, r#""one\ntwo""#, r#""\ud83d\ude00""#, "12345", r#""abc""#];
    let original = format!("[{}]", records.join(","));
    for (text, record) in ["A.C", "école", "x/y \"Q", "one\ntwo", "😀", "234"].into_iter().zip(records) {
        assert_eq!(answer(&original, json!({"search": text})), format!("[{record}]"));
    }
    for spelling in ["ntwo", "u00c9", "\",\""] {
        assert_eq!(answer(&original, json!({"search": spelling})), "[]");
    }
}

#[test]
fn keys_and_syntax_count_only_if_no_value_matches() {
    let original = r#"[{"error": null}, {"error": "Error 5"}, {"retry": 3}]"#;
    assert_eq!(answer(original, json!({"search": "error"})), r#"[{"error":"Error 5"}]"#);
    assert_eq!(answer(original, json!({"search": "retry"})), r#"[{"retry":3}]"#);
    assert_eq!(answer(original, json!({"search": r#""error":null"#})), r#"[{"error":null}]"#);
}

#[test]
fn matches_outside_the_main_list_come_by_path() {
    let original = r#"{"note":"pump","users":[{"id":1,"job":"pump"}],"items":["the first pump","a second item, which is long enough to be most of it"]}"#;
    let page = ask(original, json!({"search": "pump"}));
    assert_eq!(data(&page), [r#"["the first pump"]"#, r#"{"$.note":"pump","$.users[0]":{"id":1,"job":"pump"}}"#]);
}

#[test]
fn a_tree_gives_the_branch_and_a_map_the_member() {
    let leaves: Vec<_> = (0..2_000).map(|n| json!({"name": format!("leaf {n}.")})).collect();
    let tree = json!({"children": [{"children": leaves}]}).to_string();
    assert_eq!(answer(&tree, json!({"search": "leaf 77."})), r#"{"$.children[0].children[77]":{"name":"leaf 77."}}"#);
    let map: Value = (0..100).map(|n| (format!("lib/{n}"), json!({"v": n}))).collect();
    assert_eq!(answer(&map.to_string(), json!({"search": "LIB/77"})), r#"{"$['lib/77']":{"v":77}}"#);
}

#[test]
fn a_long_string_is_searched_and_read_by_its_lines() {
    let log: String = (1..=900).map(|n| format!("step {n}.\n")).collect();
    let command = json!({"code": 0, "stdout": log}).to_string();
    let found = "== $.stdout\n898-step 898.\n899-step 899.\n900:step 900.\n";
    assert_eq!(answer(&command, json!({"search": "900"})), found);
    assert_eq!(answer(&command, json!({"select": "$..stdout", "search": "900"})), found);
    assert_eq!(answer(&command, json!({"lines": "7-8"})), "step 7.\nstep 8.\n");
    let jobs = json!([{"log": "a\nb"}, {"log": log}]).to_string();
    assert_eq!(answer(&jobs, json!({"select": "$[0].log", "lines": 2})), "b");
    assert_refused(&jobs, json!({"select": "$[*].log", "lines": 2}), "must lead to one string");
}
