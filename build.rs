//! Writes the counter's static tables, from the vocabularies in `tiktoken-rs`. `docs/counter.md` describes them.
//!
//! Cargo builds this script without optimisation, so its inner loops are plain.

#[path = "src/tokens/layout.rs"]
mod layout;

use std::{cmp::Reverse, env, error::Error, fs, path::Path, thread};

use layout::*;
use regex_syntax::hir::{Class, HirKind};
use tiktoken_rs::CoreBPE;

type Result<T = ()> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

fn main() -> Result {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rerun-if-changed=src/tokens/layout.rs");
    thread::scope(|scope| {
        let cl100k = scope.spawn(|| write_vocabulary("cl100k", &tiktoken_rs::cl100k_base()?));
        write_vocabulary("o200k", &tiktoken_rs::o200k_base()?)?;
        write_classes()?;
        cl100k.join().expect("the other vocabulary is written")
    })
}

fn write(name: &str, bytes: &[u8]) -> Result {
    Ok(fs::write(Path::new(&env::var_os("OUT_DIR").ok_or("OUT_DIR is not set")?).join(name), bytes)?)
}

/// A two-level table from each character to its `Class`, by the Unicode data that the reference's regex engine uses.
fn write_classes() -> Result {
    let mut classes = vec![0u8; char::MAX as usize + 1];
    let patterns = [r"[\p{Lu}\p{Lt}]", r"\p{Ll}", r"[\p{Lm}\p{Lo}]", r"\p{M}", r"\p{N}", r"\s", r"[\r\n]"];
    for (pattern, class) in patterns.into_iter().zip(1..) {
        let HirKind::Class(Class::Unicode(set)) = regex_syntax::parse(pattern)?.into_kind() else {
            return Err(format!("{pattern} is not a character class").into());
        };
        for range in set.ranges() {
            classes[range.start() as usize..=range.end() as usize].fill(class);
        }
    }
    let (mut index, mut blocks) = (Vec::new(), Vec::new());
    for block in classes.chunks(CLASS_BLOCK) {
        let known = blocks.iter().position(|&known| known == block);
        index.push(u8::try_from(known.unwrap_or(blocks.len()))?);
        blocks.extend(known.is_none().then_some(block));
    }
    write("classes.index", &index)?;
    write("classes.blocks", &blocks.concat())
}

fn write_vocabulary(name: &str, bpe: &CoreBPE) -> Result {
    let tokens: Vec<Vec<u8>> = (0..).map_while(|rank| bpe.decode_bytes(&[rank]).ok()).collect();
    assert!(tokens.len() < NO_MERGE as usize && tokens.iter().map(Vec::len).sum::<usize>() <= VOCABULARY_BYTES);
    assert!(tokens.iter().enumerate().all(|(rank, token)| (token.len() == 1) == (rank < 256)));
    assert!(tokens.iter().all(|token| token.len() <= LONGEST_TOKEN));
    let tokens = tokens.iter().zip(0..).skip(256).filter(|(token, _)| !token.contains(&PAD));
    let tokens: Vec<(&[u8], u32)> = tokens.map(|(token, rank)| (&token[..], rank)).collect();

    let mut byte_pairs = vec![NO_MERGE.to_le_bytes(); 1 << 16];
    for &(token, rank) in &tokens {
        if let &[left, right] = token {
            byte_pairs[usize::from(u16::from_le_bytes([left, right]))] = rank.to_le_bytes();
        }
    }
    let slots = tokens.len().next_power_of_two();
    let (pilots, merges) = perfect_hash(&merges(&tokens), slots);
    write(&format!("{name}.byte_pairs"), byte_pairs.as_flattened())?;
    write(&format!("{name}.pilots"), &pilots)?;
    write(&format!("{name}.merges"), merges.as_flattened())?;
    write(&format!("{name}.words"), words(&tokens, slots / 2).as_flattened())
}

/// Short tokens by their bytes. A full set drops its rarer tokens, which merging finds anyway.
fn words(tokens: &[(&[u8], u32)], slots: usize) -> Vec<[u8; 16]> {
    let (mut table, mut filled) = (vec![[PAD; 16]; slots], vec![0; slots / WAYS]);
    for &(token, rank) in tokens.iter().filter(|(token, _)| token.len() < 16) {
        let mut key = [PAD; 16];
        key[..token.len()].copy_from_slice(token);
        let bits = u128::from_le_bytes(key);
        let set = word_set(hash(0, bits as u64, (bits >> 64) as u64), slots / WAYS);
        if filled[set] < WAYS {
            key[15] ^= (rank / RANK_STEP) as u8;
            table[set * WAYS + filled[set]] = key;
            filled[set] += 1;
        }
    }
    table
}

/// The one merge that makes each token, found by encoding the token with the merges of lower rank.
fn merges(tokens: &[(&[u8], u32)]) -> Vec<u64> {
    const BITS: u32 = ID_BITS + 1;
    let mut table = vec![0u64; 1 << BITS];
    let slot = |table: &[u64], key: u64| {
        let mut slot = pair_bucket(key, BITS);
        while table[slot] != 0 && table[slot] ^ key > NO_MERGE as u64 {
            slot = (slot + 1) % (1 << BITS);
        }
        slot
    };
    let rank_of = |table: &[u64], ids: &[u32], at: usize| match table[slot(table, pair_key(ids[at], ids[at + 1]))] {
        0 => NO_MERGE,
        entry => entry as u32 & NO_MERGE,
    };
    for &(token, rank) in tokens {
        let mut ids: Vec<u32> = token.iter().map(|&byte| byte.into()).collect();
        let mut ranks: Vec<u32> = (0..ids.len() - 1).map(|at| rank_of(&table, &ids, at)).collect();
        while ids.len() > 2 {
            let at = (1..ranks.len()).fold(0, |best, at| if ranks[at] < ranks[best] { at } else { best });
            // The counter relies on this: merges happen in order of rank, and reach every token.
            assert!(ranks[at] < rank, "token {rank} is not made of earlier tokens");
            ids.remove(at);
            ids[at] = ranks.remove(at);
            for at in at.saturating_sub(1)..ranks.len().min(at + 1) {
                ranks[at] = rank_of(&table, &ids, at);
            }
        }
        let key = pair_key(ids[0], ids[1]);
        let free = slot(&table, key);
        table[free] = key | u64::from(rank);
    }
    table.retain(|&entry| entry != 0);
    table
}

/// Hash and displace: the fullest buckets choose first a pilot that sends their pairs to free slots.
fn perfect_hash(entries: &[u64], slots: usize) -> (Vec<u8>, Vec<[u8; 8]>) {
    const FREE: u64 = u64::MAX;
    let (mut pilots, mut table) = (vec![0; slots / 4], vec![FREE; slots]);
    let mut buckets: Vec<(usize, Vec<u64>)> = (0..pilots.len()).map(|bucket| (bucket, Vec::new())).collect();
    for &entry in entries {
        buckets[pair_bucket(entry, pilots.len().ilog2())].1.push(entry);
    }
    buckets.sort_by_key(|(_, entries)| Reverse(entries.len()));
    let bits = slots.ilog2();
    for (bucket, entries) in buckets {
        let place = |&pilot: &u8| {
            for (placed, &entry) in entries.iter().enumerate() {
                let slot = pair_slot(entry, pilot, bits);
                if table[slot] != FREE {
                    entries[..placed].iter().for_each(|&entry| table[pair_slot(entry, pilot, bits)] = FREE);
                    return false;
                }
                table[slot] = entry;
            }
            true
        };
        pilots[bucket] = (0..=u8::MAX).find(place).expect("some pilot places the bucket");
    }
    (pilots, table.into_iter().map(u64::to_le_bytes).collect())
}
