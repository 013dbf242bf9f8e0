use super::*;

#[test]
fn a_table_is_records_however_it_was_saved() {
    let clean = "zip,town,people\n00012,\"Oslo, north\",7\n00013,Rome,\n00014,\"a \"\"b\"\"\nc\",1.50\n";
    let expected = r#"[{"zip":"00012","town":"Oslo, north","people":7},{"zip":"00013","town":"Rome","people":null},{"zip":"00014","town":"a \"b\"\nc","people":1.50}]"#;
    let with = |separator: &str| clean.replace(',', separator).replace(&format!("Oslo{separator}"), "Oslo,");
    let windows = |text: String| text.replace('\n', "\r\n").replace("\r\nc", "\nc");
    for saved in [
        clean.to_owned(),
        clean.trim_end().to_owned(),
        format!("\u{feff}{}", windows(clean.into())),
        format!("\n{}\n,,\n", clean.replace("\n0", "\n\n0")),
        format!("sep=;\r\n{}", windows(with(";"))),
        format!("Towns, 2020\nExported today\n\n{clean}"),
        format!("```csv\n{clean}```\n"),
        with("\t"),
        with("|"),
    ] {
        assert_eq!(answer(&saved, json!({"select": "$[*]"})), expected, "{saved:?}");
        assert_eq!(answer(&saved, json!({"count_by": "people", "search": "oslo"})), r#"{"7":1}"#);
    }
}

#[test]
fn no_cell_is_lost_to_an_odd_header_or_row() {
    let rows = "1,2,3\n".repeat(20);
    let shown = answer(&format!("a,a,\n{rows}4,5,6,7\n8\n"), json!({"select": "$[-2:]"}));
    assert_eq!(shown, r#"[{"a":4,"a_2":5,"column_3":6,"column_4":7},{"a":8}]"#);
    assert_eq!(answer("a, b\n1, x\n2, x\n", json!({"count_by": "b"})), r#"{"x":2}"#);
    let unquoted = "size\tname\n1\t\"five inch\n2\tb\n3\tc\n";
    assert_eq!(answer(unquoted, json!({"fields": "size"})), r#"[{"size":1},{"size":2},{"size":3}]"#);
}

#[test]
fn one_late_cell_makes_all_of_its_column_text() {
    let table = format!("a,b\n{}n/a,3\n", "1,2\n,2\n".repeat(100));
    assert_eq!(answer(&table, json!({"select": "$[0,1,-1]"})), r#"[{"a":"1","b":2},{"a":"","b":2},{"a":"n/a","b":3}]"#);
}

#[test]
fn a_quote_that_would_swallow_rows_makes_it_no_table() {
    let rows = "1,x\n".repeat(80);
    assert_refused(&format!("a,b\n{rows}2,\"open\n{rows}"), json!({"count_by": "a"}), "is other text");
    assert_eq!(answer(&format!("a,b\n{rows}2,5\" pipe\n{rows}"), json!({"count_by": "a"})), r#"{"1":160,"2":1}"#);
}

#[test]
fn lines_that_merely_have_separators_are_no_table() {
    for line in
        ["2020-01-01 10:00:00,N INFO started", "step N built, then linked", "call(a, N);", "| a | N |", "a=N,b=2"]
    {
        let text: String = (1..30).map(|n| line.replace('N', &n.to_string()) + "\n").collect();
        assert_refused(&text, json!({"count_by": "a"}), "is other text");
    }
}

#[test]
fn json_in_a_string_is_read_in_its_place() {
    let original = json!({"ok": true, "result": tickets()}).to_string();
    assert_eq!(answer(&original, json!({"count_by": "state"})), r#"{"open":266,"closed":134}"#);
    assert_eq!(answer(&original, json!({"select": "$.result.items[7].id"})), "[7]");
    assert_notice(&original, json!({"search": "Ticket 377 "}), "1 of 400 records, at $.result.items[377]");
    let table = json!({"stdout": format!("a,b\n{}", "1,x\n".repeat(9))}).to_string();
    assert_eq!(answer(&table, json!({"count_by": "b"})), r#"{"x":9}"#);
}

#[test]
fn rows_can_be_asked_for_by_the_names_of_their_columns() {
    for columns in [json!(["id", "city"]), json!([{"name": "id"}, {"name": "city"}])] {
        let rows = list(30, |n| json!([n, if n < 20 { "Oslo" } else { "Rome" }]));
        let original = json!({"columns": columns, "rows": rows}).to_string();
        assert_eq!(answer(&original, json!({"count_by": "city"})), r#"{"Oslo":20,"Rome":10}"#);
        assert_eq!(
            answer(&original, json!({"select": "$.rows[:2]", "fields": "city"})),
            r#"[{"city":"Oslo"},{"city":"Oslo"}]"#
        );
        assert_eq!(answer(&original, json!({"select": "$.rows[?@.id==25].city"})), r#"["Rome"]"#);
        assert_eq!(answer(&original, json!({"select": "$.rows[25]"})), r#"[[25,"Rome"]]"#);
    }
}
