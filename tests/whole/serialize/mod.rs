//! Scene files.

mod exporting;
mod old_files;
pub(crate) mod overrides;
mod saved_values;
pub(crate) mod saving;
mod scene_input;
mod streamed;
