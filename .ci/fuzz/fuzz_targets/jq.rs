//! Any jq program on any result gives an answer or a tool error, and the next call works.

#![no_main]

#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../../../tests/queries/stored.rs"]
mod stored;

use serde_json::json;
use stored::{Stored, data};
use toolshape::{Config, ToolResult};

const SAMPLE: &str =
    r#"{"a":[3,1.10,"é\n",null,[2047948614742839297007,{"b":true}]],"b":{"a":"2024-02-13T12:00:00Z"}}"#;

/// Random bytes seldom parse, so in half of the inputs each byte picks a term, whose `_` the next bytes fill in.
const TERMS: &str = r#". .a .b .[] .[]? .[0] .[-1] .. 0 1 -1 2.5 1e300 nan "a" "," "(a|é)*" "%Y" null true [] {} $x f
    length keys add sort unique reverse flatten to_entries from_entries tostring tojson fromjson tonumber empty error
    paths tostream explode implode transpose combinations floor todate fromdate gmtime mktime trim @csv @sh @uri @base64d
    (_|_) (_|_) (_|_) (_,_) (_+_) (_-_) (_*_) (_/_) (_%_) (_==_) (_<_) (_//_) (_|=_) (_=_) (_+=_) (_)? [_] {a:_} {(_):_}
    .[_] .[_:_] "\(_)" map(_) select(_) sort_by(_) group_by(_) max_by(_) has(_) contains(_) indices(_) del(_) path(_)
    getpath(_) setpath(_;_) delpaths(_) pick(_) walk(_) limit(_;_) first(_) range(_) join(_) split(_) ltrimstr(_) IN(_)
    INDEX(_) match(_;"g") scan(_) splits(_) gsub(_;_) strftime(_) strptime(_) fromstream(_) limit(9;recurse(_))
    (_~as~$x|_) (_~as~[$x]|_) (if~_~then~_~else~_~end) (try~_~catch~_) (reduce~_~as~$x(_;_)) (foreach~_~as~$x(_;_;_))
    (def~f:_;_) (label~$out|_,break~$out)"#;

fn generated(choices: &[u8]) -> String {
    let terms: Vec<_> = TERMS.split_whitespace().collect();
    let mut program = "_".to_owned();
    // An underscore inside a name, such as `sort_by`, is followed by a letter.
    let next_gap = |program: &str| {
        let mut gaps = program.match_indices('_').map(|(at, _)| at);
        gaps.find(|at| !program[at + 1..].starts_with(char::is_alphabetic))
    };
    let mut choices = choices.iter();
    while let Some(gap) = next_gap(&program) {
        let term = choices.next().map_or(".", |choice| terms[usize::from(*choice) % terms.len()]);
        program.replace_range(gap..=gap, &format!("({term})"));
    }
    format!("def f: .; . as $x | {}", program.replace('~', " "))
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let [mode, bytes @ ..] = bytes else { return };
    // What follows a NUL is the result.
    let mut halves = bytes.splitn(2, |byte| *byte == 0);
    let program = halves.next().unwrap_or_default();
    let program = if mode & 1 == 0 { generated(program) } else { String::from_utf8_lossy(program).into_owned() };
    let text = halves.next().map_or(SAMPLE.into(), String::from_utf8_lossy);

    let stored = Stored::new(Config::default(), ToolResult::text(text.as_ref()));
    let cursor = stored.cursor();
    let answer = stored.read(&cursor, json!({"jq": program}));
    assert!(answer.texts().any(|text| !text.is_empty()));
    if text == SAMPLE {
        let next = stored.read(&cursor, json!({"jq": ".a[1]"}));
        assert_eq!(data(&next).concat().trim(), "1.10");
    }
});
