use roxmltree::{Document, Node};

use super::*;

fn read(xml: &str) -> Value {
    element(Document::parse(xml).unwrap().root_element())
}

fn element(node: Node) -> Value {
    let text = node.text().unwrap_or_default();
    let children = node.children().filter(Node::is_element);
    match (node.attribute("type"), node.first_element_child()) {
        (Some("array"), _) => json!([]),
        (Some("object"), _) => json!({}),
        (Some("string"), _) => text.into(),
        (Some(_), _) => text.parse().unwrap(),
        (None, Some(first)) if first.has_tag_name("item") => children.map(element).collect(),
        (None, Some(_)) => {
            children.map(|child| (child.attribute("key").unwrap_or(child.tag_name().name()), element(child))).collect()
        }
        (None, None) => match text.parse() {
            Ok(literal @ (Value::Null | Value::Bool(_) | Value::Number(_))) => literal,
            _ => text.into(),
        },
    }
}

#[test]
fn values_stay_values() {
    assert_values_stay_values(Rendering::Xml, read);
}

#[test]
fn pages_fit_and_lose_nothing() {
    assert_pages_fit_and_lose_nothing(Rendering::Xml, read);
}

#[test]
fn spelling_duplicates_and_types_are_kept() {
    let page = render(Rendering::Xml, r#"{"n":1.10,"n":"1","a b":null,"u":"\ud83d"}"#);
    let expected = r#"<n>1.10</n><n type="string">1</n><entry key="a b">null</entry><u type="json">"\ud83d"</u>"#;
    assert_eq!(page, format!("<result>{expected}</result>"));
}

#[test]
fn each_cell_is_named_by_its_column() {
    let rows = json!([{"id": 1, "user.login": "ada"}, {"id": 2, "user.login": null}]);
    assert_eq!(read(&render(Rendering::Xml, TABLE)), json!({"common": {"state": "open"}, "rows": rows}));
}

#[test]
fn a_key_that_xml_cannot_hold_leaves_the_page_as_json() {
    assert_eq!(render(Rendering::Xml, r#"{"\u0000":1}"#), r#"{"\u0000":1}"#);
}
