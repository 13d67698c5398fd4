//! Whether the ids in a file mean what they meant in an earlier version of it.

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3Default;

use super::{Document, Table};
use crate::spawn::OVERRIDE;

/// A file keeps it while it is loaded, edited and saved under its own name. One that is written anew has another.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub(crate) struct Lineage {
    /// Of the entities that it first had.
    pub(crate) hash: u64,
    /// The highest that it has ever had, which is never given to another entity.
    pub(crate) last_id: u64,
}

impl Document {
    /// Those whose rows are no overrides.
    fn own_tables(&self) -> impl Iterator<Item = &Table> {
        self.tables.iter().filter(|it| it.column(OVERRIDE).is_none())
    }

    pub(crate) fn own_ids(&self) -> impl Iterator<Item = u64> {
        self.own_tables().flat_map(|it| &it.ids).copied()
    }

    /// One that states none starts its own.
    pub(crate) fn lineage(&self) -> Lineage {
        let first = || {
            let mut hash = Xxh3Default::new();
            for table in self.own_tables() {
                hash.update(bytemuck::cast_slice(&table.ids));
                table.columns.iter().for_each(|it| hash.update(&it.values));
            }
            Lineage { hash: hash.digest() >> 16, last_id: 0 }
        };
        let known = self.lineage.unwrap_or_else(first);
        Lineage { last_id: self.own_ids().fold(known.last_id, u64::max), ..known }
    }

    /// Makes it a later version of a file, unless all its entities are newer than that.
    pub(crate) fn descend_from(&mut self, earlier: Option<Lineage>) {
        self.lineage = earlier.filter(|it| self.own_ids().any(|id| id <= it.last_id));
        self.lineage = Some(self.lineage());
    }
}

impl From<Lineage> for String {
    fn from(lineage: Lineage) -> Self {
        format!("{:x} to {}", lineage.hash, lineage.last_id)
    }
}

impl TryFrom<String> for Lineage {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let read = |(hash, last_id): (&str, &str)| {
            let last_id = last_id.parse().ok().filter(|&it| it <= super::MOST_ID)?;
            Some(Self { hash: u64::from_str_radix(hash, 16).ok()?, last_id })
        };
        text.split_once(" to ").and_then(read).ok_or("expected a hash and an id, such as \"3fa9 to 12\"")
    }
}
