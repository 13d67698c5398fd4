//! The one error type.

/// A result whose error is Scoria's.
pub type Result<T = ()> = std::result::Result<T, Error>;

/// A failure. Its message names the cause and, where there is one, the file and the remedy.
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file, an asset or an edit of the scene was refused.
    #[error(transparent)]
    Scene(#[from] scoria_engine::Error),
    /// The GPU or its driver is missing, refused something, or failed.
    #[error(transparent)]
    Gpu(#[from] scoria_vk::Error),
    /// There is no display on which to open a window.
    #[error("no window can be opened: {0}. Run on a desktop, or write a picture without a window")]
    NoDisplay(String),
    /// The window system failed.
    #[error("the window failed: {0}")]
    Window(String),
    /// A picture could not be put into the format of its file.
    #[error("the picture cannot be encoded: {0}")]
    Encoding(String),
    /// The scene is past one of the engine's limits.
    #[error("{0}")]
    Limit(String),
    /// The editor has cancelled a bake.
    #[doc(hidden)]
    #[error("it was cancelled")]
    Cancelled,
}

impl Error {
    /// Whether the GPU has run out of memory. A smaller scene or picture may then work.
    pub fn is_out_of_memory(&self) -> bool {
        matches!(self, Self::Gpu(why) if why.is_out_of_memory())
    }

    pub(crate) fn is_loss(&self) -> bool {
        matches!(self, Self::Gpu(why) if why.is_loss())
    }
}

/// The message, since that is what a `main` that returns an error prints. For the same reason it goes to a packaged game's log.
impl std::fmt::Debug for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        crate::logging::to_file(format_args!("error: {self}"));
        std::fmt::Display::fmt(self, f)
    }
}
