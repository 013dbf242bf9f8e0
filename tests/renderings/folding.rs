use super::*;

/// Folding is used only where it saves more than its notice costs, so each text comes with codes that make it pay.
fn concise(text: &str) -> String {
    let stored = Stored::new(Config::default(), ToolResult::text("\x1b[0m".repeat(2_000) + text));
    data(&stored.call("get", json!({"response_format": "concise"}))).concat()
}

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|n| line(n) + "\n").collect()
}

#[test]
fn only_a_call_for_concise_folds() {
    let log = "\x1b[32mwaiting for the lock\x1b[0m\n".repeat(200);
    assert_eq!(data(&Stored::new(Config::default(), ToolResult::text(&*log)).call("get", json!({}))), [&log]);
}

#[test]
fn terminal_codes_go() {
    let log = "\x1b[1;31merror\x1b[0m\x1b(B: \x1b]8;;https://example.com\x1b\\E1\x1b]8;;\x07\r\n-\x08\\\x08done\n";
    assert_eq!(concise(log), "error: E1\r\ndone\n");
}

#[test]
fn the_last_drawing_stays_and_so_does_an_error() {
    for (log, expected) in [
        ("get 10%\rget 55%\rget 100%\r\nok\n", "get 100%\r\nok\n"),
        ("\r1/3\r2/3\r3/3\r   \r\n", "3/3\r\n"),
        ("resolving\x1b[2K\x1b[1Glinking\r\x1b[Kdone\n", "done\n"),
        ("1/3\r2/3 ERROR no space\r3/3\n", "2/3 ERROR no space\r3/3\n"),
        ("first message\rsecond message\n", "first message\rsecond message\n"),
    ] {
        assert_eq!(concise(log), expected);
    }
}

#[test]
fn repeats_give_way_to_a_count_and_their_line_numbers() {
    let log = format!("start\n{}end", "Waiting for the lock...\n".repeat(50));
    assert_eq!(concise(&log), "start\nWaiting for the lock...\n[lines 3-51: the line above, 49 more times]\nend");
    let pairs = "ping sent\r\npong received\r\n".repeat(10) + "ping sent\r\n";
    assert_eq!(
        concise(&pairs),
        "ping sent\r\npong received\r\n[lines 3-20: the 2 lines above, 9 more times]\nping sent\r\n"
    );
}

#[test]
fn lines_that_differ_in_time_or_counter_keep_their_first_and_last() {
    let forms: [fn(usize) -> String; 9] = [
        |n| format!("[{:3}%] still building", n * 3),
        |n| format!("{} still waiting", 1_760_000_000 + n * 5),
        |n| format!("2026-01-02T10:00:{n:02}.{n}Z GET /health 200"),
        |n| format!("web-1 | 2026-01-02 10:00:{n:02},123 | INFO | polled (0 jobs)"),
        |n| format!("Jan  2 10:00:{n:02} host cron[7]: nothing to do"),
        |n| format!(r#"10.0.0.1 - - [02/Jan/2026:10:00:{n:02} +0000] "GET / HTTP/1.1" 200 5"#),
        |n| format!("[{n:5}.000100] usb 1-1: reset device"),
        |n| format!("[{n}/30] still waiting"),
        |n| format!("{n}: still waiting"),
    ];
    for form in forms {
        let marker = "[lines 2-29: the line above, 28 more times, apart from the time or counter]";
        assert_eq!(concise(&lines(30, form)), format!("{}\n{marker}\n{}\n", form(0), form(29)));
    }
}

#[test]
fn numbers_that_do_not_count_up_are_no_counter() {
    let forms: [fn(usize) -> String; 7] = [
        |n| format!("[{}] order was refunded", 9_000 - n),
        |n| format!("[{}] order was refunded", 100 + n * n),
        |n| format!("({}) order was refunded", n * 37 % 31),
        |n| format!("[{}.50] was refunded", n * 3),
        |n| format!("{}/100 points were given", n * 3),
        |n| format!("{} order was refunded", 4_000_000_000 + n * 7),
        |n| format!("[1.{n}.0] was released"),
    ];
    for log in forms.map(|form| lines(30, form)) {
        assert_eq!(concise(&log), log);
    }
}

#[test]
fn an_error_keeps_each_of_its_times() {
    let log = lines(30, |n| format!("10:00:{n:02} ERROR connection refused"));
    assert_eq!(concise(&log), log);
    assert_eq!(
        concise(&"ERROR no space\n".repeat(30)),
        "ERROR no space\n[lines 2-30: the line above, 29 more times]\n"
    );
}

#[test]
fn code_prose_diffs_and_tables_are_left_alone() {
    let repeated = [
        "    advance the cursor",
        "print(\"hello there\")",
        "queue.push(item);",
        "total += step size",
        "// to be written",
        "+an added line",
        "-a removed line",
        "| ada | open |",
        "ada,open,3",
        "ada\topen",
        "web   Running   5m",
        "0 0 0 0",
        "",
        "<br> some markup",
        "A refrain of a song\n",
    ];
    let others = [
        "And miles to go before I sleep\n".repeat(4),
        format!("```\n{}```\n", "an example line\n".repeat(30)),
        "share,50%\r".repeat(30),
        lines(30, |n| format!("2026-01-02 10:00:{n:02},sensor,ok")),
        lines(30, |n| format!("2026-01-02 10:00:{n:02} 21.5")),
        lines(30, |n| format!("10:00:{n:02}   eth0   up   fine")),
        lines(30, |n| format!("{} units in stock", n * 7)),
        lines(30, |n| format!("{n}:import os")),
        lines(30, |n| format!("10:00:00 took {n} ms")),
        lines(30, |n| format!(r#"{{"time":"10:00:{n:02}" ,"message":"a record"}}"#)),
    ];
    for text in repeated.map(|line| format!("{line}\n").repeat(30)).iter().chain(&others) {
        assert_eq!(&concise(text), text);
    }
}
