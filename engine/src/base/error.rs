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
    /// A [`ReflectedValue`](crate::ReflectedValue) or one of its fields does not fit a type.
    #[error("{0}")]
    Value(String),
    /// A user's shader does not compile. The message gives the file and the line.
    #[error("{0}")]
    Shader(String),
    /// There is no clip, joint, morph target, state, parameter, component or field of this name.
    #[error("there is no {kind} {name:?}; {}", list(nearest))]
    #[non_exhaustive]
    Unknown {
        /// What was looked for.
        kind: &'static str,
        /// The name that was given.
        name: String,
        /// Those that are most like it, the best first.
        nearest: Vec<String>,
    },
    /// An animation graph, a blend space or a request to a pose makes no sense.
    #[error("{0}")]
    Animation(String),
    /// A system is about to run without a resource that it names.
    #[error("the system `{system}` needs the resource `{resource}`, which is missing. Add it with `resources.insert`")]
    #[non_exhaustive]
    MissingResource {
        /// The name of its function.
        system: String,
        /// The type, with its path.
        resource: &'static str,
    },
    /// The rules of `before` and `after` contradict each other. It has the systems that cannot be put in order.
    #[error("these systems are each to run after another of them: {}", .0.join(", "))]
    SystemCycle(Vec<String>),
    /// An entity would have become its own ancestor.
    #[error("an entity cannot be parented to itself or to one of its descendants")]
    Cycle,
    /// The entity has been despawned.
    #[error("the entity does not exist")]
    NoEntity,
}

fn list(nearest: &[String]) -> String {
    let quoted: Vec<String> = nearest.iter().map(|name| format!("{name:?}")).collect();
    if quoted.is_empty() { "there are none at all".into() } else { format!("the nearest are {}", quoted.join(", ")) }
}
