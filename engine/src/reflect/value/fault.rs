//! Why a value could not be written or read, and where in it.

use std::fmt;

use super::blank::Wanted;
use crate::base::unknown;

/// It is boxed, since every result of every reader has room for it.
#[derive(Debug, thiserror::Error)]
pub(crate) struct Fault(Box<Details>);

#[derive(Debug)]
struct Details {
    /// The fields that lead to it, innermost first.
    path: Vec<String>,
    cause: String,
    unknown_variant: bool,
    wanted: Option<Wanted>,
}

impl Fault {
    #[cold]
    #[inline(never)]
    pub(super) fn new(cause: impl fmt::Display) -> Self {
        Self(Box::new(Details { path: Vec::new(), cause: cause.to_string(), unknown_variant: false, wanted: None }))
    }

    /// Whether the whole value is such.
    pub(crate) fn is_unknown_variant(&self) -> bool {
        self.0.unknown_variant && self.0.path.is_empty()
    }

    pub(super) fn wanted(&self) -> Option<Wanted> {
        self.0.wanted
    }

    #[cold]
    pub(super) fn wanting(mut self, wanted: Wanted) -> Self {
        self.0.wanted = Some(wanted);
        self
    }

    #[cold]
    pub(super) fn under(mut self, key: &[u8]) -> Self {
        self.0.path.extend((!key.is_empty()).then(|| String::from_utf8_lossy(key).escape_debug().to_string()));
        self
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let path: Vec<&str> = self.0.path.iter().rev().take(16).map(String::as_str).collect();
        if path.is_empty() { f.write_str(&self.0.cause) } else { write!(f, "in {}: {}", path.join("."), self.0.cause) }
    }
}

impl serde::ser::Error for Fault {
    fn custom<T: fmt::Display>(cause: T) -> Self {
        Self::new(cause)
    }
}

impl serde::de::Error for Fault {
    fn custom<T: fmt::Display>(cause: T) -> Self {
        Self::new(cause)
    }

    fn unknown_variant(variant: &str, expected: &'static [&'static str]) -> Self {
        let mut fault = Self::new(unknown("kind", variant, expected.iter().copied()));
        fault.0.unknown_variant = true;
        fault
    }
}
