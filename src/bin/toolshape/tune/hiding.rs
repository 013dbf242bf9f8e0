//! The fields that are worth offering for `concise.hide`.

use toolshape::{
    ToolConfig,
    measure::{FieldCost, FieldCosts},
};

use crate::replay::Spending;

/// A field is offered if it takes a twentieth of its tool's results, until half of them is on offer.
const COSTLY_SHARE: f64 = 0.05;
const OFFERED_SHARE: f64 = 0.5;

/// A field that is more than half of the results is what the tool is called for.
const MAIN_SHARE: f64 = 0.5;

/// The model needs these to tell records apart, whatever they cost.
const NEEDED_FIELDS: [&str; 6] = [".id", ".key", ".login", ".name", ".number", ".title"];

pub(super) fn costly_fields(fields: &FieldCosts, spending: Spending) -> Vec<FieldCost> {
    if spending.tokens < ToolConfig::MIN_TOKENS * spending.calls {
        return Vec::new();
    }
    let is_needed = |field: &FieldCost| {
        field.holds_records || field.share > MAIN_SHARE || NEEDED_FIELDS.iter().any(|name| field.path.ends_with(name))
    };
    let mut offered = 0.0;
    let has_room = |field: &FieldCost| {
        let had_room = offered < OFFERED_SHARE;
        offered += field.share;
        had_room
    };
    let costly = fields.ranked().into_iter().filter(|field| field.share >= COSTLY_SHARE && !is_needed(field));
    costly.take_while(has_room).collect()
}
