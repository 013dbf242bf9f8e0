mod clues;
mod language;
mod limits;
mod manual;
mod messages;

use std::sync::Arc;

use super::run;
use crate::json::Document;

const MOST_BYTES: usize = 16 << 20;

fn document(json: &str) -> Arc<Document> {
    Arc::new(Document::parse(json).expect("the input is JSON"))
}

/// The outputs with spaces between them, or the failure's message.
fn attempt(program: &str, json: &str) -> Result<String, String> {
    let document = document(json);
    match run(program, &document, document.root(), MOST_BYTES) {
        Ok(outputs) => {
            assert_eq!(outputs.count, outputs.text.lines().count());
            Ok(outputs.text.lines().collect::<Vec<_>>().join(" "))
        }
        Err(failure) => Err(failure.message),
    }
}

/// Each case is a program and its outputs.
#[track_caller]
fn assert_outputs(json: &str, cases: &[(&str, &str)]) {
    let wrong = cases.iter().filter_map(|(program, expected)| {
        let actual = attempt(program, json);
        (actual.as_deref() != Ok(*expected)).then(|| format!("{program}\n  gave {actual:?}\n  not {expected}\n"))
    });
    let wrong: String = wrong.collect();
    assert!(wrong.is_empty(), "{wrong}");
}

/// Each case is a program and a part of the message that it fails with.
#[track_caller]
fn assert_failures(json: &str, cases: &[(&str, &str)]) {
    let wrong = cases.iter().filter_map(|(program, expected)| {
        let actual = attempt(program, json);
        let is_right = actual.as_ref().is_err_and(|message| {
            message.contains(expected)
                && message.ends_with(['.', '?'])
                && crate::Tokenizer::default().count(message) < 80
        });
        (!is_right).then(|| format!("{program:.200}\n  gave {:.400}\n  not {expected}\n", format!("{actual:?}")))
    });
    let wrong: String = wrong.collect();
    assert!(wrong.is_empty(), "{wrong}");
}
