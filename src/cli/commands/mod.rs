//! A module for each command.

pub(crate) mod bake;
pub(crate) mod convert;
pub(crate) mod cook;
pub(crate) mod doctor;
#[cfg(feature = "gui")]
pub(crate) mod edit;
pub(crate) mod headless;
pub(crate) mod info;
#[cfg(feature = "navigation")]
mod navigation;
pub(crate) mod new;
pub(crate) mod package;
pub(crate) mod viewer;
