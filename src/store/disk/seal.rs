//! Encryption under a secret that is not on the disk: an entry's id, or a note's key.

use ring::{
    aead::{AES_256_GCM, Aad, LessSafeKey, NONCE_LEN, Nonce, UnboundKey},
    hkdf::{HKDF_SHA256, Prk, Salt},
};

use crate::{Caller, store::EntryId};

/// Names what a [`Secret`] seals, and tells nothing about the secret.
pub(super) type Label = [u8; 32];

/// What one entry or note is named and encrypted with. It differs for each caller.
pub(super) struct Secret(Prk);

impl Secret {
    pub(super) fn of_entry(caller: &Caller, id: EntryId) -> Self {
        Self::new("entry", caller, id.to_string().as_bytes())
    }

    pub(super) fn of_note(caller: &Caller, key: &str) -> Self {
        Self::new("note", caller, key.as_bytes())
    }

    /// Its label names the caller's folders.
    pub(super) fn of_caller(caller: &Caller) -> Self {
        Self::new("caller", caller, &[])
    }

    fn new(kind: &str, caller: &Caller, secret: &[u8]) -> Self {
        let salt = match caller.id() {
            Some(id) => format!("toolshape {kind} of {id}\n"),
            None => format!("toolshape {kind}\n"),
        };
        Self(Salt::new(HKDF_SHA256, salt.as_bytes()).extract(secret))
    }

    pub(super) fn label(&self) -> Label {
        let mut label = Label::default();
        self.0
            .expand(&[b"label"], HKDF_SHA256)
            .and_then(|bytes| bytes.fill(&mut label))
            .expect("a label is one digest");
        label
    }

    /// Half of the label in hexadecimal digits, which keeps paths short enough for Windows.
    pub(super) fn file_name(&self) -> String {
        self.label()[..16].iter().map(|byte| format!("{byte:02x}")).collect()
    }

    fn key(&self) -> LessSafeKey {
        LessSafeKey::new(UnboundKey::from(self.0.expand(&[b"key"], &AES_256_GCM).expect("a key is one digest")))
    }

    /// Encrypts `bytes` in place, and appends the tag and the nonce. `None` if the system has no randomness to give.
    pub(super) fn seal(&self, mut bytes: Vec<u8>) -> Option<Vec<u8>> {
        let mut nonce = [0; NONCE_LEN];
        getrandom::fill(&mut nonce).ok()?;
        bytes.reserve_exact(AES_256_GCM.tag_len() + NONCE_LEN);
        self.key().seal_in_place_append_tag(Nonce::assume_unique_for_key(nonce), Aad::empty(), &mut bytes).ok()?;
        bytes.extend(nonce);
        Some(bytes)
    }

    /// `None` unless `sealed` is all that [`seal`](Self::seal) gave for this secret, unchanged.
    pub(super) fn open(&self, mut sealed: Vec<u8>) -> Option<Vec<u8>> {
        let (bytes, nonce) = sealed.split_last_chunk_mut()?;
        let length = self.key().open_in_place(Nonce::assume_unique_for_key(*nonce), Aad::empty(), bytes).ok()?.len();
        sealed.truncate(length);
        Some(sealed)
    }
}
