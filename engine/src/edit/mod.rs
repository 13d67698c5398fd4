//! Editing a level, with undo and redo. It has no user interface: the editor is a client of it.
//!
//! There is one mechanism. Before anything changes, an [`Edit`] puts its old state in a *swap*, and a step of the
//! [`UndoStack`] is a list of those. To run a swap is to exchange that state with the scene's, so undo runs a step's swaps
//! backwards and redo runs them forwards. Entities come back as the same `Entity`, and a file keeps its
//! [order](crate::serialize), so undoing every step gives the first file byte for byte.

mod brush;
mod checkpoint;
mod commands;
mod linked;
mod prefab;
mod snapshot;
mod swaps;
mod undo;

pub use checkpoint::Checkpoint;
pub use commands::{Clipboard, Edit};
pub use prefab::Overridden;
pub use snapshot::Snapshot;
pub use undo::UndoStack;

use crate::base::Error;
use crate::ecs::{Scene, register_plugin};

register_plugin!(plugin);

fn plugin(scene: &mut Scene) {
    scene.registry().transient::<undo::Touched>();
}

impl Scene {
    /// Makes the hierarchy current, with every model placed that has loaded.
    fn place_all(&mut self) {
        self.update_to(None, usize::MAX);
    }
}

fn refusal(cause: impl Into<String>) -> Error {
    Error::Value(cause.into())
}
