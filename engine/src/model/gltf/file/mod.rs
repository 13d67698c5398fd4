//! A glTF file's container, JSON, buffers and compression.

pub(crate) mod accessor;
pub(crate) mod buffer;
pub(crate) mod container;
pub(crate) mod document;
pub(crate) mod draco;
mod meshopt;
mod parse;
pub(crate) mod uri;

pub(crate) use document::{Animation, Document, Paint, Scene, Target, extension, find, known, nth};
pub(crate) use parse::from_value;
