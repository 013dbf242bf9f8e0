//! Writes the counter's static tables.

use std::{env, fs, path::PathBuf};

use regex_syntax::hir::{Class, HirKind};

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR"));
    for (name, bpe) in [("o200k", tiktoken_rs::o200k_base()), ("cl100k", tiktoken_rs::cl100k_base())] {
        let bpe = bpe.expect("tiktoken-rs loads its own vocabulary");
        let mut tokens = Vec::new();
        for token in (0..).map_while(|rank| bpe.decode_bytes(&[rank]).ok()) {
            tokens.push(token.len() as u8);
            tokens.extend(token);
        }
        fs::write(out.join(name), tokens).unwrap();
    }
    let mut classes = vec![0u8; 0x11_0000];
    let patterns = [r"[\p{Lu}\p{Lt}]", r"\p{Ll}", r"[\p{Lm}\p{Lo}]", r"\p{M}", r"\p{N}", r"\s", r"[\r\n]"];
    for (pattern, class) in patterns.into_iter().zip(1..) {
        let HirKind::Class(Class::Unicode(set)) = regex_syntax::parse(pattern).unwrap().into_kind() else { panic!() };
        for range in set.ranges() {
            classes[range.start() as usize..=range.end() as usize].fill(class);
        }
    }
    fs::write(out.join("classes"), classes).unwrap();
}
