//! The counter agrees with `tiktoken-rs`, however the text is cut into chunks.

#![no_main]

use toolshape::Tokenizer;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let [chunk, limit, bytes @ ..] = bytes else { return };
    let (text, limit) = (String::from_utf8_lossy(bytes), usize::from(*limit));
    let references = [
        (Tokenizer::o200k(), Some(tiktoken_rs::o200k_base_singleton())),
        (Tokenizer::cl100k(), Some(tiktoken_rs::cl100k_base_singleton())),
        (Tokenizer::claude_estimate(), None),
    ];
    for (tokenizer, reference) in references {
        let tokens = tokenizer.count(&text);
        assert!(reference.is_none_or(|reference| reference.count_ordinary(&text) == tokens));
        assert_eq!(tokenizer.count_up_to(&text, limit), (tokens <= limit).then_some(tokens));
        assert!(tokenizer.count(tokenizer.truncate(&text, limit)) <= limit);

        let mut counter = tokenizer.counter();
        bytes.chunks(usize::from(*chunk) + 1).for_each(|chunk| counter.push(chunk));
        assert_eq!(counter.finish(), tokens);
    }
});
