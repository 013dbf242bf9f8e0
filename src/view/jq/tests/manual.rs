//! The examples of jq's manual, which its repository keeps as `tests/man.test` and `tests/manonig.test`.

use std::{fs, path::Path};

use super::{MOST_BYTES, document, run};

/// A part of each example that gives something else here. `docs/queries.md` says why.
const DIFFERENT: [&str; 4] = ["$ENV.PAGER", "env.PAGER", " ?// ", "[1.00,true]"];

#[test]
#[ignore = "needs jq's man.test and manonig.test in ../shared/suites/jq-manual"]
fn the_examples_of_the_manual_give_their_outputs() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/suites/jq-manual");
    let files = ["man.test", "manonig.test"].map(|name| fs::read_to_string(folder.join(name)).unwrap()).join("\n\n");
    let mut alike = 0;
    let mut surprises = String::new();
    for example in files.split("\n\n").map(str::trim).filter(|example| !example.is_empty()) {
        let [program, input, expected @ ..] = &example.lines().collect::<Vec<_>>()[..] else { panic!("{example}") };
        let input = document(input);
        let actual = run(program, &input, input.root(), MOST_BYTES).map(|outputs| outputs.text);
        let is_alike = actual.as_ref().is_ok_and(|text| {
            let same =
                |(actual, expected): (&str, &&str)| document(actual).root().same_value(document(expected).root());
            text.lines().count() == expected.len() && text.lines().zip(expected).all(same)
        });
        alike += usize::from(is_alike);
        if is_alike == DIFFERENT.iter().any(|part| program.contains(part)) {
            surprises += &format!("{example}\n  gave {actual:?}\n");
        }
    }
    println!("{alike} examples give the manual's outputs");
    assert!(alike > 200 && surprises.is_empty(), "{surprises}");
}
