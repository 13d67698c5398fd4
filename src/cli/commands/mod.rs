//! A module for each command.

pub(crate) mod bake;
pub(crate) mod convert;
pub(crate) mod cook;
pub(crate) mod doctor;
pub(crate) mod headless;
pub(crate) mod info;
#[cfg(feature = "navigation")]
mod navigation;
pub(crate) mod viewer;
