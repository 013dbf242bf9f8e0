//! Holds every backend, and every way to count, to `tiktoken-rs`.

use std::{any::type_name, thread};

use proptest::{
    prelude::*,
    sample::select,
    test_runner::{Config, RngSeed},
};
use tiktoken_rs::{CoreBPE, cl100k_base_singleton, o200k_base_singleton};

use super::{
    Counter, Tokenizer,
    arch::{Backend, FirstChoice, Portable, SecondChoice},
    class::Class,
    layout::JOINT_LEADS,
    long::LongPiece,
    masks::{HAN_LEADS, Masks, Window},
    model::{self, Model},
    scan,
    split::Grammar,
    window::Pieces,
};

/// One or more of every kind of character, and of everything that the patterns name.
#[rustfmt::skip]
const FRAGMENTS: &[&str] = &[
    "a", "e", "s", "ll", "re", "the", "ing", "A", "S", "T", "VE", "Hello", "0", "7", "123", " ", " ", " ", "  ", "\t",
    "\n", "\n", "\r\n", "\r", "\x0B", "\x1C", "\0", "/", "/", "'", "'", "'s", "'D", "'Ll", "'ſ", "\"", "\":\"", ",", ":", "-",
    "=", "_", "{", "<|endoftext|>", "é", "É", "ж", "Ж", " привет", "ǅ", "ʰ", "中", "文字", "的", "の", "です", "ー", "Ａ", "ｂ", "\u{3099}", "한", "ع", "कि", "ก็",
    "\u{301}", "\u{FE0F}", "\u{200D}", "😀", "𝒜", "𐐨", "，", "—", "’", "\u{FFFD}", "\u{A0}", "\u{85}", "\u{2028}",
    "\u{3000}", "٣", "½", "Ⅷ", "\u{10FFFF}",
];

/// Fragments, some repeated into runs that cross windows and sizes of key.
fn text(fragments: usize) -> impl Strategy<Value = String> {
    let fragment =
        prop_oneof![20 => select(FRAGMENTS).prop_map(String::from), 1 => any::<char>().prop_map(String::from)];
    let times = prop_oneof![40 => 1..2usize, 4 => 2..8usize, 1 => 8..150usize];
    prop::collection::vec((fragment, times), 0..fragments)
        .prop_map(|runs| runs.into_iter().map(|(fragment, times)| fragment.repeat(times)).collect())
}

/// A few fragments in long runs, which seldom have a cut.
fn runs() -> impl Strategy<Value = String> {
    let run =
        (select(FRAGMENTS), prop_oneof![1..3usize, 20..120usize]).prop_map(|(fragment, times)| fragment.repeat(times));
    prop::collection::vec(run, 1..8).prop_map(|runs| runs.concat())
}

fn references() -> [(&'static Model, &'static CoreBPE); 2] {
    [(&model::O200K, o200k_base_singleton()), (&model::CL100K, cl100k_base_singleton())]
}

fn built_in() -> [Tokenizer; 3] {
    [Tokenizer::o200k(), Tokenizer::cl100k(), Tokenizer::claude_estimate()]
}

fn streamed<'a>(mut counter: Counter, chunks: impl IntoIterator<Item = &'a [u8]>) -> usize {
    chunks.into_iter().for_each(|chunk| counter.push(chunk));
    counter.finish()
}

/// Counts with empty caches and then again, if this processor has the backend.
fn assert_backend<B: Backend>(model: &Model, text: &str, expected: usize) {
    let twice = || B::detect().map(|backend| [(); 2].map(|()| scan::count(backend, model, text)));
    if let Some(counts) = thread::scope(|scope| scope.spawn(twice).join().unwrap()) {
        assert_eq!(counts, [expected; 2], "{} of {text:?} with {}", model.name, type_name::<B>());
    }
}

fn assert_every_backend(model: &Model, text: &str, expected: usize) {
    assert_eq!(model.count(text), expected, "{} of {text:?}", model.name);
    assert_backend::<FirstChoice>(model, text, expected);
    assert_backend::<SecondChoice>(model, text, expected);
    assert_backend::<Portable>(model, text, expected);
}

/// Holds the starts that `window` finds in the first window of `text` to those of `split`.
fn assert_window(grammar: Grammar, text: &str) {
    let padded = [text.as_bytes(), &[0; size_of::<Window>()]].concat();
    // Only for an estimate do the pieces stay whole.
    let model = Model { grammar, ..model::CLAUDE_ESTIMATE };
    let mut masks = Masks::default();
    let mut pieces = Pieces::default();
    masks.set(Portable, &model, 0, padded.first_chunk().unwrap(), text.len());
    pieces.split(&model, &masks, 1);
    let starts = pieces.starts[0];
    let mut at = 0;
    let mut expected = 0u64;
    while at <= starts.ilog2() as usize {
        expected |= 1 << at;
        at += grammar.piece_len(&text[at..]);
    }
    assert_eq!(starts, expected, "{grammar:?} of {text:?}");
}

fn assert_exact(text: &str) {
    for (model, reference) in references() {
        assert_every_backend(model, text, reference.count_ordinary(text));
    }
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn counts_equal_the_reference(text in text(80)) {
        assert_exact(&text);
    }

    #[test]
    fn texts_of_many_parts_equal_the_reference(text in text(700)) {
        assert_exact(&text);
    }

    #[test]
    fn chinese_among_letters_of_both_cases_equals_the_reference(text in "[的一是不了人我在中文のですーＡｂaA，'s\u{3099} ]{0,120}") {
        assert_exact(&text);
    }

    #[test]
    fn windows_start_pieces_where_the_scalar_rules_do(text in text(40)) {
        for (from, _) in text.char_indices().step_by(5) {
            assert_window(Grammar::O200k, &text[from..]);
            assert_window(Grammar::Cl100k, &text[from..]);
        }
    }

    #[test]
    fn backends_find_the_bytes_in_a_range(bytes: [u8; 64], a in 0..0x80u8, b in 0..0x80u8, top in select(&[0, 0x80][..])) {
        for (low, high) in [(top | a.min(b), top | a.max(b)), (bytes[0], bytes[0]), (top, top | 0x7F)] {
            let expected = bytes.iter().rev().fold(0, |mask, byte| mask << 1 | u64::from((low..=high).contains(byte)));
            prop_assert_eq!(Portable.within(&bytes, low, high), expected);
            if let Some(backend) = SecondChoice::detect() {
                prop_assert_eq!(backend.within(&bytes, low, high), expected);
            }
            if let Some(backend) = FirstChoice::detect() {
                prop_assert_eq!(backend.within(&bytes, low, high), expected);
            }
        }
    }

    #[test]
    fn estimates_are_the_sum_of_their_pieces(text in text(80)) {
        let mut rest = text.as_str();
        let mut expected = 0;
        while !rest.is_empty() {
            let (piece, after) = rest.split_at(Grammar::O200k.piece_len(rest));
            let mut long = LongPiece::default();
            long.extend(&model::CLAUDE_ESTIMATE, piece.as_bytes());
            rest = after;
            expected += long.count(&model::CLAUDE_ESTIMATE);
        }
        assert_every_backend(&model::CLAUDE_ESTIMATE, &text, expected);
    }

    #[test]
    fn counts_add_up_at_a_cut_whatever_follows(head in text(12), tail in text(4)) {
        let text = format!("{head}{tail}");
        for tokenizer in built_in() {
            let (before, after) = text.split_at(tokenizer.last_cut(&head));
            prop_assert_eq!(tokenizer.count(before) + tokenizer.count(after), tokenizer.count(&text));
        }
    }

    #[test]
    fn streams_without_cuts_count_the_same(text in runs(), batch in 1..100usize) {
        for tokenizer in built_in() {
            let counter = Counter::with_batch(tokenizer.clone(), batch.max(16));
            prop_assert_eq!(streamed(counter, text.as_bytes().chunks(batch)), tokenizer.count(&text), "{:?}", tokenizer);
        }
    }

    #[test]
    fn invalid_bytes_count_as_replacement_characters(text in text(60), damage: Vec<(prop::sample::Index, u8)>, size in 1..40usize) {
        let mut bytes = text.into_bytes();
        for (at, byte) in damage.into_iter().take(20) {
            bytes.insert(at.index(bytes.len() + 1), byte | 0x80);
        }
        let counter = Counter::with_batch(Tokenizer::o200k(), 16);
        prop_assert_eq!(streamed(counter, bytes.chunks(size)), Tokenizer::o200k().count(&String::from_utf8_lossy(&bytes)));
    }

    #[test]
    fn long_pieces_merge_the_same_in_any_steps(word in "[a-e]{200,300}|[ \t]{200,300}|[-=*]{200,300}", step in 1..60usize) {
        for (model, reference) in references() {
            let mut piece = LongPiece::default();
            word.as_bytes().chunks(step).for_each(|part| piece.extend(model, part));
            prop_assert_eq!(piece.count(model), reference.count_ordinary(&word));
        }
    }

    #[test]
    fn limits_are_exact(text in text(120), share in 0.0..1.2f64, tokenizer in select(built_in().to_vec())) {
        let count = tokenizer.count(&text);
        let limit = (count as f64 * share) as usize;
        for limit in [limit, count, count.saturating_sub(1), usize::MAX] {
            prop_assert_eq!(tokenizer.count_up_to(&text, limit), (count <= limit).then_some(count));
        }
        prop_assert!(count == 0 || !tokenizer.surely_fits(text.len(), count - 1));

        let prefix = tokenizer.truncate(&text, limit);
        prop_assert!(text.starts_with(prefix) && tokenizer.count(prefix) <= limit);
        let longer = &text[..text.ceil_char_boundary(prefix.len() + 1)];
        prop_assert!(prefix == text || tokenizer.count(longer) > limit);
        prop_assert_eq!(tokenizer.truncate(&text, count), &text);
    }

    #[test]
    fn digits_cost_the_same_whatever_they_are(head in text(6), digits in "[0-9]{1,45}", tail in text(6)) {
        // Numbers of other scripts share pieces with ASCII digits, so a comma keeps them apart.
        let tokenizer = Tokenizer::claude_estimate();
        let count = |digits: &str| tokenizer.count(&format!("{head},{digits},{tail}"));
        prop_assert_eq!(count(&digits), count(&"0".repeat(digits.len())));
    }
}

#[test]
fn a_stream_may_be_split_anywhere() {
    let text = FRAGMENTS.concat() + "He'LL say:\n\n    \"naïve 中文ABC def\" 1234567 //\n/ \n";
    assert_exact(&text);
    for tokenizer in built_in() {
        let expected = tokenizer.count(&text);
        for at in 0..=text.len() {
            let (head, tail) = text.as_bytes().split_at(at);
            assert_eq!(streamed(Counter::with_batch(tokenizer.clone(), at.max(16)), [head, tail]), expected, "at {at}");
        }
    }
}

#[test]
fn tokens_and_their_neighbours_count_exactly_when_new_and_again() {
    for (_, reference) in references() {
        let tokens = (0..100_000).step_by(23).filter_map(|rank| reference.decode(&[rank]).ok());
        let text: String = tokens.collect();
        assert_exact(&text);
    }
}

#[test]
fn no_token_is_cut_between_two_chinese_characters() {
    let is_continuation = |byte: &u8| (0x80..0xC0).contains(byte);
    let has_joint = |token: &Vec<u8>| {
        token.windows(2).any(|two| is_continuation(&two[0]) && (JOINT_LEADS[0]..=JOINT_LEADS[1]).contains(&two[1]))
    };
    for (_, reference) in references() {
        let mut text = String::new();
        for token in (0..).map_while(|rank| reference.decode_bytes(&[rank]).ok()).filter(has_joint) {
            // A token that begins or ends inside a character is completed in every way that one more byte allows.
            let before = [&b""[..], b"\xE4", b"\xE5\xA4", b"\xE6\x95"];
            let after = (0x80..0xC0).map(|byte| vec![byte]).chain([vec![], vec![0x80, 0x81]]);
            match String::from_utf8(token.clone()) {
                Ok(whole) => text.extend([&whole, "\n"]),
                Err(_) => {
                    let completed =
                        after.flat_map(|after| before.map(|before| [before, &token, &after, b"\n"].concat()));
                    text.extend(completed.filter_map(|bytes| String::from_utf8(bytes).ok()));
                }
            }
        }
        assert!(text.lines().count() > 500);
        assert_exact(&text);
    }
}

#[test]
fn characters_classed_by_their_first_byte_are_caseless() {
    let is_han = |character: &char| (HAN_LEADS[0]..=HAN_LEADS[1]).contains(&character.to_string().as_bytes()[0]);
    let classes: Vec<Class> = ('\u{800}'..='\u{FFFF}').filter(is_han).map(Class::of).collect();
    assert_eq!(classes, [Class::Caseless; 0x5000]);
}

#[test]
fn a_window_full_of_short_pieces_is_counted() {
    let mut random = fastrand::Rng::with_seed(1);
    assert_exact(&(0..3000).flat_map(|_| [' ', random.alphabetic()]).collect::<String>());
}

#[test]
fn pieces_counted_without_a_lookup_are_one_token() {
    let symbols = ["", " ", "\"", ",", ":", "\n"];
    let punctuation = (0..216).map(|n| [n / 36, n / 6 % 6, n % 6].map(|index| symbols[index]).concat());
    let spaces = (0..70).map(|len| " ".repeat(len));
    let numbers = (0..1000).map(|number| format!("{number:03} {number:02} {number},")).collect();
    for piece in punctuation.chain(spaces).chain([numbers]) {
        assert_exact(&format!("a{piece}1 a"));
    }
}

#[test]
fn counts_survive_eviction_and_other_models() {
    // More distinct pieces than some caches hold, met again after each model has had a turn.
    let mut random = fastrand::Rng::with_seed(1);
    let mut word =
        |index: usize| (0..[3, 20, 40, 70][index % 4]).map(|_| random.lowercase()).chain([' ']).collect::<String>();
    let text: String = (0..2000).map(&mut word).collect();
    let first = built_in().map(|tokenizer| tokenizer.count(&text));
    assert_eq!(first[..2], references().map(|(_, reference)| reference.count_ordinary(&text)));
    assert_eq!(built_in().map(|tokenizer| tokenizer.count(&text)), first);
}

#[test]
fn later_text_can_join_two_long_pieces() {
    let spaces = " ".repeat(3000);
    let capitals = "A".repeat(3000);
    for (start, run) in [("a\n", &spaces), ("中", &capitals), ("a中", &capitals), ("\u{301}", &capitals)] {
        for end in ["", "\n", "x", "中", "."] {
            let text = format!("{start}{run}{end}");
            assert_exact(&text);
            for tokenizer in built_in() {
                let counter = Counter::with_batch(tokenizer.clone(), 1000);
                assert_eq!(streamed(counter, [text.as_bytes()]), tokenizer.count(&text), "{start:?} to {end:?}");
            }
        }
    }
}

#[test]
fn an_endless_run_is_counted_past_what_is_remembered() {
    // Eight of these make a token, so the reference can answer for a shorter run.
    let expected = o200k_base_singleton().count_ordinary(&"a".repeat(4000)) * 600;
    assert_eq!(streamed(Tokenizer::o200k().counter(), [[b'a'; 4000].as_slice(); 600]), expected);
}

#[test]
fn the_estimate_is_a_little_over_claudes_count() {
    // Counted by `ctok` 1.3.0 for Claude 4.8, less the message frame.
    #[rustfmt::skip]
    let samples = [
        (53, r#"{"id":48213,"title":"Export fails on large files","user":{"login":"mirela"},"created_at":"2024-03-09T11:20:05Z"}"#),
        (53, "{\n  \"InstanceType\": \"small\",\n  \"LaunchTime\": \"2023-01-17\",\n  \"PrivateAddress\": \"10.0.3.7\"\n}"),
        (47, "12:04:55 WARN [worker-3] retrying upload to /var/data/shard_07 after 250ms (attempt 2 of 5)"),
        (27, "The server keeps each result for half an hour, so a later page never runs the tool a second time."),
        (33, "Сервер хранит каждый результат полчаса, поэтому инструмент не запускается повторно."),
        (31, "服务器将每个结果保存半小时，因此读取下一页时不会再次运行工具。"),
    ];
    let estimate = |text| Tokenizer::claude_estimate().count(text) as f64;
    for (claude, text) in samples {
        assert!((0.9..1.5).contains(&(estimate(text) / f64::from(claude))), "{text}");
    }
    let ratio = samples.map(|(_, text)| estimate(text)).iter().sum::<f64>()
        / samples.map(|(claude, _)| f64::from(claude)).iter().sum::<f64>();
    assert!((1.0..1.25).contains(&ratio), "{ratio}");
}

#[test]
fn a_custom_counter_gets_whole_texts() {
    let tokenizer = Tokenizer::custom(|text: &str| text.chars().count() / 200);
    let text = "é, ".repeat(20_000);
    assert_eq!(streamed(tokenizer.counter(), text.as_bytes().chunks(7)), 300);
    assert_eq!((tokenizer.count_up_to(&text, 300), tokenizer.count_up_to(&text, 299)), (Some(300), None));
    assert_eq!(tokenizer.truncate(&text, 2).chars().count(), 599);
    assert!(!tokenizer.surely_fits(0, 100));
}

#[cfg(feature = "tiktoken-rs")]
#[test]
fn a_core_bpe_counts_special_tokens_as_text() {
    let tokenizer = Tokenizer::custom(cl100k_base_singleton().clone());
    assert_eq!(tokenizer.count("<|endoftext|>"), Tokenizer::cl100k().count("<|endoftext|>"));
}

#[test]
fn names_parse_in_any_case() {
    for (name, expected) in [("O200K", "o200k"), ("cl100k_base", "cl100k"), ("Claude-Estimate", "claude-estimate")] {
        assert_eq!(name.parse::<Tokenizer>().unwrap().name(), expected);
    }
    let error = "gpt2".parse::<Tokenizer>().unwrap_err().to_string();
    assert_eq!(error, "unknown tokenizer `gpt2`; expected `o200k`, `cl100k` or `claude-estimate`");
}
