//! The figures, the findings and the baseline.

use serde_json::json;

use crate::{
    model::{Reply, Request, answer, diligent},
    setup::Setup,
};

#[test]
fn each_arm_has_its_figures_and_is_held_against_another() {
    let setup = Setup::new(diligent);
    let evaluation =
        setup.write("exact.toml", "defaults.format = 'detailed'").json("--config exact.toml --repeat 3 --jobs 4");
    let figures = |index: usize| {
        json!(["name", "tasks", "runs", "right", "tool_calls"].map(|key| &evaluation["arms"][index][key]))
    };
    assert_eq!([figures(0), figures(1)], [json!(["direct", 2, 6, 3, 6]), json!(["shaped", 2, 6, 3, 12])]);

    let [shaped, exact] = &evaluation["differences"].as_array().unwrap()[..] else { panic!("{evaluation}") };
    assert_eq!(
        [&shaped["arm"], &shaped["against"], &exact["arm"], &exact["against"]],
        ["shaped", "direct", "exact", "shaped"]
    );
    assert!(shaped["tokens_percent"].as_f64().unwrap() < -80.0 && exact["tokens_percent"].as_f64().unwrap() > 100.0);
    assert_eq!([&shaped["accuracy_within_noise"], &shaped["tokens_within_noise"]], [true, false]);
}

#[test]
fn the_table_shows_misses_and_feedback_as_text() {
    let text = Setup::new(|_| Reply::Say("<feedback>Odd\u{1b}[2J\nnames</feedback><response>1000</response>".into()))
        .run("")
        .stdout;
    for expected in [
        "shaped against direct, over 2 pairs: accuracy +0 points (within noise: too few runs)",
        "How many tickets are there? (wrong): \"1000\" for \"1500\"",
        r"feedback: Odd\u{1b}[2J names",
        "1/2",
        "9-91%",
    ] {
        assert!(text.contains(expected), "{text}");
    }
}

#[test]
fn wrong_tools_bad_arguments_and_repeats_are_pointed_at() {
    let setup = Setup::new(|request| match request.results().len() {
        0 => Reply::Call("get_ticket", json!({"id": "seven"})),
        1 | 2 => Reply::Call("get_ticket", json!({"id": 9_999})),
        3 => Reply::Call("count_tickets", json!({})),
        _ => answer("NOT_FOUND"),
    });
    setup.write("tasks.toml", "[[task]]\nprompt = 'Count.'\nanswer = 1500\ntools = ['list_tickets']");
    for arm in setup.json("")["arms"].as_array().unwrap() {
        let findings =
            arm["findings"].as_array().unwrap().iter().map(|each| json!([each["kind"], each["tool"], each["times"]]));
        let expected = [
            json!(["wrong_tool", "get_ticket", 3]),
            json!(["tool_error", "get_ticket", 2]),
            json!(["unknown_tool", "count_tickets", 1]),
            json!(["missed_tool", "list_tickets", 1]),
            json!(["bad_arguments", "get_ticket", 1]),
            json!(["repeated_call", "get_ticket", 1]),
        ];
        assert_eq!(findings.collect::<Vec<_>>(), expected);
        assert_eq!([&arm["tool_calls"], &arm["tool_errors"]], [4, 4]);
    }
}

#[test]
fn a_judge_grades_what_cannot_be_compared() {
    let setup = Setup::new(|request| match request.body["model"].as_str().unwrap() {
        "strict" if request.prompt().contains("cold") => Reply::Say("They agree. <verdict>Right</verdict>".into()),
        "strict" if request.prompt().contains("wet") => Reply::Say("<verdict>wrong</verdict>".into()),
        "strict" => Reply::Say("Who knows.".into()),
        _ => answer("it froze"),
    });
    let task = |answer| format!("[[task]]\nname = '{answer}'\nprompt = 'Why?'\nanswer = '{answer}'\njudge = true\n");
    let output =
        setup.write("tasks.toml", ["cold", "wet", "odd"].map(task).concat()).run("--json --arm direct --judge strict");
    output.assert_error("1 run failed");
    let evaluation = output.json();
    assert_eq!(
        [&evaluation["arms"][0]["runs"], &evaluation["arms"][0]["right"], &evaluation["missing_runs"]],
        [2, 1, 1]
    );
    assert!(evaluation["judge_tokens"].as_u64().unwrap() > 0 && setup.requests()[1].prompt().contains("it froze"));
}

#[test]
fn the_baseline_fails_on_fewer_right_answers_or_more_tokens() {
    let baseline = Setup::new(diligent).json("--arm shaped").to_string();
    let check = |script: fn(&Request) -> Reply, flags: &str| {
        Setup::new(script).write("base.json", &baseline).run(&format!("--baseline base.json {flags}"))
    };
    let wasteful: fn(&Request) -> Reply = |request| match request.results().len() {
        ..8 => Reply::Call("get_ticket", json!({"id": 1})),
        _ => answer("1000"),
    };
    assert_eq!(check(diligent, "").code, Some(0));
    assert_eq!(check(|_| answer("7"), "--tolerance 50").code, Some(0));
    for (output, how) in [(check(|_| answer("7"), ""), "accuracy -50 points"), (check(wasteful, ""), "tokens +")] {
        assert!(
            output.code == Some(1) && output.stderr.contains(&format!("shaped against the baseline: {how}")),
            "{}",
            output.stderr
        );
    }
    check(diligent, "--arm direct").assert_error("has none of these tasks in these arms");
    check(diligent, "--model other").assert_error("is of the model scripted");
}

#[test]
fn tasks_are_read_however_they_were_saved() {
    let setup = Setup::new(|request| answer(if request.prompt() == "Où?\nIci?" { "Liège" } else { "misread" }));
    let toml = "\u{feff}\r\n[[task]]\r\nprompt = '''\r\nOù?\r\nIci?'''\r\nanswer = 'LIÈGE'\r\n\r\n";
    let xml = "\u{feff}<evaluation>\r\n<qa_pair><question>Où?\r\nIci?</question><answer>Liège</answer></qa_pair></evaluation>";
    for text in [toml, xml] {
        for bytes in [text.as_bytes().to_vec(), text.encode_utf16().flat_map(u16::to_le_bytes).collect()] {
            assert_eq!(setup.write("tasks.toml", bytes).json("--arm direct")["arms"][0]["right"], 1);
        }
    }
}
