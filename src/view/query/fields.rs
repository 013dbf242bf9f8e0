//! `fields`: each record with only the values that some dotted names lead to.

use super::{Answer, dotted, records::Records, remark};
use crate::{
    json::{Kind, Node},
    view::{Draft, Mark},
};

pub(super) fn keep(records: &Records<'_>, names: &[&str]) -> Result<Answer, String> {
    let (open, close) = if records.are_keyed() { ('{', '}') } else { ('[', ']') };
    let open_names = names.iter().copied().enumerate().collect();
    let mut writer = Writer { out: open.to_string().into(), open_names, is_found: vec![false; names.len()] };
    let mut has_any = false;
    let pass = records.visit(|source, record| {
        writer.out.begin(record.key.filter(|_| open == '{'), &source.marks);
        let start = writer.out.text.len();
        if writer.write(record.value, 0, &source.marks) {
            has_any = true;
        } else {
            writer.out.rewind(start);
            writer.out.text.push_str("{}");
        }
        records.limit.check(writer.out.text.len())
    })?;
    writer.out.text.push(close);

    let missing: Vec<_> =
        names.iter().zip(&writer.is_found).filter(|(_, found)| !**found).map(|(name, _)| *name).collect();
    Ok(match missing.len() {
        _ if pass.visited == 0 => Answer::empty("[]", records.why_none(&pass)),
        0 => Answer::json(writer.out, format!("From {}.", pass.extent)),
        _ if has_any => Answer::json(writer.out, remark::no_field(&missing, &pass)),
        _ => Answer::empty("[]", remark::no_field(&missing, &pass)),
    })
}

struct Writer<'n> {
    out: Draft,
    /// A stack. For each value that is being written, it has the position and the rest of each name that leads there.
    open_names: Vec<(usize, &'n str)>,
    is_found: Vec<bool>,
}

impl Writer<'_> {
    /// Writes what the open names from `first` on lead to. If that is nothing, the caller takes back what was written.
    fn write(&mut self, node: Node<'_>, first: usize, marks: &[Mark]) -> bool {
        let end = self.open_names.len();
        if self.open_names[first..].iter().any(|(_, rest)| rest.is_empty()) {
            for &(name, rest) in &self.open_names[first..] {
                if !self.is_found[name] {
                    dotted::visit(node, rest, &mut |_| self.is_found[name] = true);
                }
            }
            self.out.copy(node, marks);
            return true;
        }
        // `assignee: null` is an answer to `assignee.login`, and so is `labels: []` to `labels.name`.
        if node.is_blank() && matches!(node.kind(), Kind::Null | Kind::Array) {
            self.out.copy(node, marks);
            return true;
        }
        let Some((open, close)) = node.brackets() else { return false };
        let mut has_any = false;
        self.out.text.push(open);
        for (position, entry) in node.entries().enumerate() {
            let key = entry.key.and_then(Node::as_str);
            for index in first..end {
                let (name, rest) = self.open_names[index];
                let rest =
                    key.as_ref().map_or_else(|| dotted::in_element(rest, position), |key| dotted::in_member(rest, key));
                self.open_names.extend(rest.map(|rest| (name, rest)));
            }
            if self.open_names.len() > end {
                let start = self.out.text.len();
                self.out.begin(entry.key, marks);
                if self.write(entry.value, end, marks) {
                    has_any = true
                } else {
                    self.out.rewind(start)
                }
                self.open_names.truncate(end);
            }
        }
        self.out.text.push(close);
        has_any
    }
}
