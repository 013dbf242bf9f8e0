//! The stored form of a part, without its text. Its index is not stored, but made again.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{
    Text,
    json::Document,
    view::{Mark, Marker, Part, Role, Side, SideFields, Size, Slot},
};

#[derive(Serialize, Deserialize)]
pub(super) struct StoredPart {
    slot: StoredSlot,
    is_file: bool,
    marks: Vec<StoredMark>,
    /// Present if the part is paged as JSON.
    sides: Option<Vec<StoredSide>>,
}

impl From<&Part> for StoredPart {
    fn from(part: &Part) -> Self {
        let side = |&Side { at, is_last, size }: &Side| StoredSide { at, is_last, size: size.into() };
        Self {
            slot: part.slot.clone().into(),
            is_file: part.is_file,
            marks: part.marks.iter().map(|&Mark { at, role }| StoredMark { at, role: role.into() }).collect(),
            sides: part.sides.as_ref().map(|sides| sides.0.iter().map(side).collect()),
        }
    }
}

impl StoredPart {
    /// `None` if the part is paged as JSON and `text` is not JSON.
    pub(super) fn into_part(self, text: Text) -> Option<Part> {
        let side = |StoredSide { at, is_last, size }| Side { at, is_last, size: size.into() };
        let mut part = Part::text(text, self.slot.into());
        part.is_file = self.is_file;
        part.marks = self.marks.into_iter().map(|StoredMark { at, role }| Mark { at, role: role.into() }).collect();
        if let Some(sides) = self.sides {
            part.sides = Some(SideFields(sides.into_iter().map(side).collect()));
            part.document = Some(Arc::new(Document::parse(part.text.clone())?));
        }
        Some(part)
    }
}

#[derive(Serialize, Deserialize)]
enum StoredSlot {
    Text { frame: Option<Text> },
    Resource { frame: Text },
}

impl From<Slot> for StoredSlot {
    fn from(slot: Slot) -> Self {
        match slot {
            Slot::Text { frame } => Self::Text { frame },
            Slot::Resource { frame } => Self::Resource { frame },
        }
    }
}

impl From<StoredSlot> for Slot {
    fn from(slot: StoredSlot) -> Self {
        match slot {
            StoredSlot::Text { frame } => Self::Text { frame },
            StoredSlot::Resource { frame } => Self::Resource { frame },
        }
    }
}

#[derive(Serialize, Deserialize)]
struct StoredMark {
    at: usize,
    role: StoredRole,
}

#[derive(Serialize, Deserialize)]
enum StoredRole {
    Id(u32),
    Table,
    Clipped(StoredMarker),
}

impl From<Role> for StoredRole {
    fn from(role: Role) -> Self {
        match role {
            Role::Id(kind) => Self::Id(kind),
            Role::Table => Self::Table,
            Role::Clipped(marker) => Self::Clipped(marker.into()),
        }
    }
}

impl From<StoredRole> for Role {
    fn from(role: StoredRole) -> Self {
        match role {
            StoredRole::Id(kind) => Self::Id(kind),
            StoredRole::Table => Self::Table,
            StoredRole::Clipped(marker) => Self::Clipped(marker.into()),
        }
    }
}

#[derive(Serialize, Deserialize)]
struct StoredMarker {
    source: u32,
    left_out: u32,
    tag: u32,
    is_list: bool,
}

mirrors!(StoredMarker, Marker { source, left_out, tag, is_list });

#[derive(Serialize, Deserialize)]
struct StoredSide {
    at: usize,
    is_last: bool,
    size: StoredSize,
}

#[derive(Serialize, Deserialize)]
pub(super) struct StoredSize {
    tokens: usize,
    bytes: usize,
}

mirrors!(StoredSize, Size { tokens, bytes });
