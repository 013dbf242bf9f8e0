use std::iter::Peekable;

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use super::*;

type Events<'a> = Peekable<std::vec::IntoIter<Event<'a>>>;

fn read(markdown: &str) -> Value {
    let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
    let is_paragraph = |event: &Event| matches!(event, Event::Start(Tag::Paragraph) | Event::End(TagEnd::Paragraph));
    let events: Vec<_> = Parser::new_ext(markdown, options).filter(|event| !is_paragraph(event)).collect();
    let mut events = events.into_iter().peekable();
    let value = block(&mut events);
    assert_eq!(events.next(), None, "{markdown}");
    value
}

fn text(events: &mut Events) -> String {
    let next = || events.next_if(|event| matches!(event, Event::Text(_)));
    std::iter::from_fn(next)
        .map(|event| if let Event::Text(text) = event { text.to_string() } else { String::new() })
        .collect()
}

fn code(events: &mut Events) -> Option<Value> {
    let Event::Code(json) = events.next_if(|event| matches!(event, Event::Code(_)))? else { return None };
    Some(json.parse().unwrap())
}

fn bare(text: &str) -> Value {
    text.parse().unwrap_or_else(|_| text.into())
}

/// Reads the children of the element that is open, and its end.
fn children<T>(events: &mut Events, mut child: impl FnMut(&mut Events) -> T) -> Vec<T> {
    let mut all = Vec::new();
    while let Some(Event::Start(_)) = events.next() {
        all.push(child(events));
    }
    all
}

fn closed<T>(value: T, events: &mut Events) -> T {
    assert!(matches!(events.next(), Some(Event::End(_))));
    value
}

fn member(events: &mut Events) -> (String, Value) {
    let coded = code(events);
    let line = text(events);
    let (key, rest) = line.split_once(':').unwrap();
    let value = if rest.trim().is_empty() { block(events) } else { bare(&rest[1..]) };
    (coded.map_or(key.into(), |key| key.as_str().unwrap().into()), value)
}

fn block(events: &mut Events) -> Value {
    match events.next_if(|event| matches!(event, Event::Start(_))) {
        None => code(events).unwrap_or_else(|| bare(&text(events))),
        Some(Event::Start(Tag::List(Some(_)))) => children(events, |item| closed(block(item), item)).into(),
        Some(Event::Start(Tag::List(None))) => {
            children(events, |item| closed(member(item), item)).into_iter().collect()
        }
        Some(Event::Start(Tag::Table(_))) => {
            let rows = children(events, |row| children(row, |cell| closed(block(cell), cell)));
            let names = rows[0].iter().map(|name| name.as_str().unwrap());
            rows[1..].iter().map(|row| names.clone().zip(row.iter().cloned()).collect::<Value>()).collect()
        }
        other => panic!("a value became markup: {other:?}"),
    }
}

#[test]
fn values_stay_values() {
    assert_values_stay_values(Rendering::Markdown, read);
}

#[test]
fn pages_fit_and_lose_nothing() {
    assert_pages_fit_and_lose_nothing(Rendering::Markdown, read);
}

#[test]
fn spelling_duplicates_and_types_are_kept() {
    let page = render(Rendering::Markdown, r#"{"n":1.10,"n":"1","z":null,"s":"null","t":"caf\u00e9","u":"\ud83d"}"#);
    assert_eq!(page, "- n: 1.10\n- n: `\"1\"`\n- z: null\n- s: `\"null\"`\n- t: café\n- u: `\"\\ud83d\"`\n");
}

#[test]
fn columns_and_rows_are_a_table() {
    let expected = "- common:\n  - state: open\n- rows:\n\n  |id|user.login|\n  |-|-|\n  |1|ada|\n  |2|null|\n";
    assert_eq!(render(Rendering::Markdown, TABLE), expected);
}

#[test]
fn lookalikes_of_a_table_lose_nothing() {
    for value in [
        json!({"columns": ["a"], "rows": [[1], [2, 3]]}),
        json!({"columns": [1], "rows": [[1]]}),
        json!({"columns": ["a"], "rows": []}),
    ] {
        assert_eq!(read(&render(Rendering::Markdown, &value.to_string())), value);
    }
}
