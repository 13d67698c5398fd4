//! What can be wrong with a file, an asset or an edit.

use std::path::PathBuf;

/// A result whose error is this crate's.
pub type Result<T> = std::result::Result<T, Error>;

/// A failure, with its cause.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file is missing, broken or past a limit.
    #[error("{}: {cause}", path.display())]
    #[non_exhaustive]
    File {
        /// The file that was asked for.
        path: PathBuf,
        /// What is wrong with it, or with a file that it names.
        cause: String,
    },
    /// The parts of a mesh or a texture do not fit together.
    #[error("{0}")]
    Asset(String),
    /// A user's shader does not compile. The message gives the file and the line.
    #[error("{0}")]
    Shader(String),
    /// An entity would have become its own ancestor.
    #[error("an entity cannot be parented to itself or to one of its descendants")]
    Cycle,
    /// The entity has been despawned.
    #[error("the entity does not exist")]
    NoEntity,
}
