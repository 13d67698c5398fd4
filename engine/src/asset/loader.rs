//! Loaders for a game's own kinds of file.

use std::path::Path;

use super::file::{Context, locate};
use super::handle::Handle;
use super::{Assets, Source};

/// A game's own kind of asset. [`Assets::load`] reads its files on a worker thread, and again when they change.
///
/// It is the default until its file has been read. A scene file keeps a `Handle` of one by its path.
///
/// ```
/// # use scoria_engine::{Asset, AssetFile, Assets, LoadError, Source};
/// #[derive(Default)]
/// struct Dialogue(Vec<String>);
///
/// impl Asset for Dialogue {
///     const NAME: &str = "Dialogue";
///
///     fn load(file: &AssetFile<'_>) -> Result<Self, LoadError> {
///         Ok(Self(file.text()?.lines().map(String::from).collect()))
///     }
/// }
///
/// let lines = Assets::default().load::<Dialogue>(Source::bytes("guard.txt", "Halt!\nWho goes there?")).wait()?;
/// assert_eq!(lines.read().0[1], "Who goes there?");
/// # scoria_engine::Result::Ok(())
/// ```
#[doc(alias("AssetLoader", "Loader", "ResourceFormatLoader", "importer"))]
pub trait Asset: Default + Send + Sync + 'static {
    /// Its kind, in scene files.
    const NAME: &str;

    /// Makes one of a file. An error, or a panic, becomes the handle's [`LoadState::Failed`](crate::LoadState::Failed),
    /// which names the file.
    fn load(file: &AssetFile<'_>) -> Result<Self, LoadError>;

    /// A file that would load as this. A scene file holds that for one that was made or edited in code. Without it, such
    /// a save fails.
    fn to_file(&self) -> Option<Vec<u8>> {
        None
    }
}

/// Any error, or a message.
pub type LoadError = Box<dyn std::error::Error + Send + Sync>;

/// The file that an [`Asset`] is made of.
pub struct AssetFile<'a> {
    context: &'a Context<'a>,
    bytes: &'a [u8],
}

impl AssetFile<'_> {
    /// Where it lies.
    pub fn path(&self) -> &Path {
        self.context.path
    }

    /// All of it.
    pub fn bytes(&self) -> &[u8] {
        self.bytes
    }

    /// All of it as UTF-8, without a byte order mark.
    pub fn text(&self) -> Result<&str, LoadError> {
        Ok(str::from_utf8(self.bytes).map_err(|why| format!("it is not UTF-8: {why}"))?.trim_start_matches('\u{feff}'))
    }

    /// Reads a file that this one names, from its folder. A change to that reloads the asset too.
    pub fn read(&self, relative: &str) -> Result<Vec<u8>, LoadError> {
        let (folder, relative) = (self.path().parent().unwrap_or(Path::new("")), relative.replace('\\', "/"));
        let path = locate(folder, &relative)?.unwrap_or_else(|| folder.join(&relative));
        Ok(self.context.read(&path).map_err(|why| format!("{relative}: {why}"))?)
    }

    /// Says how much is done, from 0 to 1.
    pub fn report(&self, share: f32) {
        (self.context.report)(share);
    }
}

impl Assets {
    /// A file of a game's own kind.
    pub fn load<T: Asset>(&self, source: impl Into<Source>) -> Handle<T> {
        self.load_by(source.into(), |context, bytes| {
            T::load(&AssetFile { context, bytes }).map_err(|why| why.to_string())
        })
    }
}

crate::impl_debug!(AssetFile<'_>);
