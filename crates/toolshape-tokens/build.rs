//! Writes the counter's static tables, from the vocabularies in `tiktoken-rs`. `src/vocabulary.rs` reads them.
//!
//! Cargo builds this script without optimisation, so its inner loops are plain.

#[path = "src/layout.rs"]
mod layout;

use std::{cmp::Reverse, env, error::Error, fs, ops::RangeInclusive, path::Path, thread};

use layout::*;
use regex_syntax::hir::{Class, HirKind};
use tiktoken_rs::CoreBPE;

type Result<T = ()> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

/// The sizes of the vocabularies, without their special tokens.
const O200K_TOKENS: u32 = 199_998;
const CL100K_TOKENS: u32 = 100_256;

/// A vocabulary begins with a token for each byte.
const BYTE_TOKENS: usize = 256;

fn main() -> Result {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rerun-if-changed=src/layout.rs");
    thread::scope(|scope| {
        let cl100k = scope.spawn(|| write_vocabulary("cl100k", &tiktoken_rs::cl100k_base()?, CL100K_TOKENS));
        write_vocabulary("o200k", &tiktoken_rs::o200k_base()?, O200K_TOKENS)?;
        write_classes()?;
        cl100k.join().expect("the other vocabulary is written")
    })
}

fn write(name: &str, bytes: &[u8]) -> Result {
    Ok(fs::write(Path::new(&env::var_os("OUT_DIR").ok_or("OUT_DIR is not set")?).join(name), bytes)?)
}

/// Writes each character's `Class`, by the Unicode data of the regex engine that `tiktoken-rs` splits with. The table
/// leaves out the symbols at its end.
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
    write("classes", &classes[..=classes.iter().rposition(|&class| class != 0).unwrap_or(0)])
}

fn write_vocabulary(name: &str, bpe: &CoreBPE, size: u32) -> Result {
    let tokens: Vec<Vec<u8>> = bpe._decode_native_and_split((0..size).collect()).collect();
    assert!(tokens.len() < NO_MERGE as usize && tokens.iter().map(Vec::len).sum::<usize>() <= VOCABULARY_BYTES);
    assert!(tokens.iter().enumerate().all(|(rank, token)| (token.len() == 1) == (rank < BYTE_TOKENS)));
    assert!(tokens.iter().all(|token| token.len() <= LONGEST_TOKEN));
    let tokens = tokens.iter().zip(0..).skip(BYTE_TOKENS).filter(|(token, _)| !token.contains(&PAD));
    let tokens: Vec<(&[u8], u32)> = tokens.map(|(token, rank)| (&token[..], rank)).collect();

    let mut byte_pairs = vec![NO_MERGE.to_le_bytes(); 1 << 16];
    for &(token, rank) in &tokens {
        if let &[left, right] = token {
            byte_pairs[usize::from(u16::from_le_bytes([left, right]))] = rank.to_le_bytes();
        }
    }
    let (buckets, merges) = perfect_hash(&merges(&tokens));
    write(&format!("{name}.byte_pairs"), byte_pairs.as_flattened())?;
    write(&format!("{name}.buckets"), buckets.as_flattened())?;
    write(&format!("{name}.merges"), merges.as_flattened())?;
    write(&format!("{name}.joints"), &joints(&tokens))?;
    write(&format!("{name}.words"), words(&tokens, tokens.len().next_power_of_two() / 2).as_flattened())
}

/// A filter of the joints that some token spans.
fn joints(tokens: &[(&[u8], u32)]) -> Vec<u8> {
    const CONTINUATIONS: RangeInclusive<u8> = 0x80..=0xBF;
    let mut filter = vec![0; JOINT_BITS / 8];
    for &(token, _) in tokens.iter().filter(|(token, _)| !token.is_ascii()) {
        for at in 1..token.len() {
            if token[at] < JOINT_LEADS[0] || token[at] > JOINT_LEADS[1] || !CONTINUATIONS.contains(&token[at - 1]) {
                continue;
            }
            // A token can begin or end inside a character. It then spans a joint whatever the missing bytes are.
            let mut arounds = vec![[0; 8]];
            for index in 0..Joint::BYTES {
                match (at + index).checked_sub(Joint::BYTES_BEFORE).and_then(|at| token.get(at)) {
                    Some(&byte) => arounds.iter_mut().for_each(|around| around[index] = byte),
                    None => {
                        let with = |mut around: [u8; 8], byte| {
                            around[index] = byte;
                            around
                        };
                        let each_way = |&around| CONTINUATIONS.map(move |byte| with(around, byte));
                        arounds = arounds.iter().flat_map(each_way).collect();
                    }
                }
            }
            for around in arounds {
                let bit = Joint::new(around).bit();
                filter[bit / 8] |= 1 << (bit % 8);
            }
        }
    }
    filter
}

/// Short tokens by their bytes, each with its count of 1 as the last byte. A full set drops its rarer tokens, which
/// merging finds anyway.
fn words(tokens: &[(&[u8], u32)], slots: usize) -> Vec<[u8; SHORT]> {
    let mut table = vec![[PAD; SHORT]; slots];
    let mut filled = vec![0; slots / WAYS];
    for &(token, _) in tokens.iter().filter(|(token, _)| token.len() < SHORT) {
        let mut key = [PAD; SHORT];
        key[..token.len()].copy_from_slice(token);
        let bits = u128::from_le_bytes(key);
        let set = reduce(hash(0, bits as u64, (bits >> 64) as u64), slots / WAYS);
        if filled[set] < WAYS {
            key[SHORT - 1] = 1;
            table[set * WAYS + filled[set]] = key;
            filled[set] += 1;
        }
    }
    table
}

/// The one merge that makes each token, found by encoding the token with the merges of lower rank.
fn merges(tokens: &[(&[u8], u32)]) -> Vec<(Pair, u32)> {
    // Open addressing by hand, since an unoptimised `HashMap` would take seconds.
    let mut table = vec![(Pair(0), NO_MERGE); 2 * MERGE_SLOTS];
    let slot = |table: &[(Pair, u32)], pair: Pair| {
        let mut slot = 2 * pair.slot(0);
        while table[slot].1 != NO_MERGE && table[slot].0.0 != pair.0 {
            slot = (slot + 1) % table.len();
        }
        slot
    };
    let rank_of = |table: &[(Pair, u32)], ids: &[u32], at: usize| table[slot(table, Pair::new(ids[at], ids[at + 1]))].1;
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
        let pair = Pair::new(ids[0], ids[1]);
        let free = slot(&table, pair);
        table[free] = (pair, rank);
    }
    table.retain(|&(_, rank)| rank != NO_MERGE);
    table
}

/// Hash and displace: the fullest buckets choose first a pilot that sends their pairs to free slots.
fn perfect_hash(merges: &[(Pair, u32)]) -> (Vec<[u8; 2]>, Vec<[u8; 8]>) {
    const FREE: u64 = u64::MAX;
    let mut buckets = vec![[0; 2]; BUCKETS];
    let mut table = vec![FREE; MERGE_SLOTS];
    let mut groups = vec![Vec::new(); BUCKETS];
    for &(pair, rank) in merges {
        groups[pair.bucket()].push((pair, rank));
    }
    groups.sort_by_key(|group| Reverse(group.len()));
    for group in groups.iter().filter(|group| !group.is_empty()) {
        let place = |&pilot: &u8| {
            for (placed, &(pair, rank)) in group.iter().enumerate() {
                if table[pair.slot(pilot)] != FREE {
                    group[..placed].iter().for_each(|(pair, _)| table[pair.slot(pilot)] = FREE);
                    return false;
                }
                table[pair.slot(pilot)] = pair.0 ^ u64::from(rank);
            }
            true
        };
        let pilot = (0..=u8::MAX).find(place).expect("some pilot places the bucket");
        buckets[group[0].0.bucket()] = [pilot, group.iter().fold(0, |filter, (pair, _)| filter | pair.filter_bit())];
    }
    (buckets, table.into_iter().map(u64::to_le_bytes).collect())
}
