//! A model that never stops is stopped.

use serde_json::json;

use crate::{
    model::{Reply, Request},
    setup::Setup,
};

fn endless(_: &Request) -> Reply {
    Reply::Call("get_ticket", json!({"id": 1}))
}

#[test]
fn a_run_ends_at_its_turns_or_tokens() {
    for (flag, ending, requests) in [("--max-turns 3", "turn_limit", 3), ("--max-run-tokens 1", "token_limit", 1)] {
        let setup = Setup::new(endless);
        assert_eq!(setup.json(&format!("--arm direct {flag}"))["arms"][0]["endings"], json!({ending: 2}));
        assert_eq!([setup.requests().len(), setup.calls().len()], [2 * requests, 2 * (requests - 1)]);
    }
}

#[test]
fn a_run_ends_at_its_time() {
    let setup = Setup::new(|_| Reply::Never);
    assert_eq!(setup.json("--arm direct --jobs 2 --timeout 1")["arms"][0]["endings"], json!({"time_limit": 2}));
}

#[test]
fn no_request_is_sent_past_the_total() {
    let setup = Setup::new(endless);
    setup.run("--max-total-tokens 2000 --max-reply-tokens 77").assert_error("which reaches --max-total-tokens");
    let requests = setup.requests();
    assert!(requests[..requests.len() - 1].iter().map(Request::input_tokens).sum::<usize>() < 2_000);
    assert_eq!(requests[0].body["max_tokens"], 77);
}
