//! The level's file: whether it has all that was done, and whether another program has changed it.

mod draft;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use draft::Drafts;
use scoria_engine::{Result, Scene, UndoStack};

const POLL: Duration = Duration::from_millis(500);

pub(super) struct Level {
    pub(super) path: PathBuf,
    /// The [state](UndoStack::state) that the file has. None if no undo or redo leads to that.
    saved: Option<u64>,
    /// Of the file as it was read or written; or none, if it never was.
    known: Option<Option<Stamp>>,
    polled: Instant,
    /// None until there is a reason to look for one.
    drafts: Option<Drafts>,
}

type Stamp = (SystemTime, u64);

fn stamp(path: &Path) -> Option<Stamp> {
    path.metadata().ok().and_then(|it| Some((it.modified().ok()?, it.len())))
}

impl Level {
    pub(super) fn unopened(path: PathBuf) -> Self {
        Self { path, saved: Some(0), known: None, polled: Instant::now(), drafts: None }
    }

    /// Loads it, or starts it if there is no such file. If that fails, nothing has changed.
    pub(super) fn open(&mut self, path: &Path, scene: &mut Scene) -> Result<()> {
        let path = scene.assets().level_path(path);
        let known = stamp(&path);
        match known {
            Some(_) => scene.load(&path)?,
            None => super::presets::start_level(scene, &path)?,
        }
        self.discard_draft();
        // Its own is let go first, as it may be the same.
        self.drafts = None;
        *self = Self { known: Some(known), drafts: Some(Drafts::of(&path)), ..Self::unopened(path) };
        Ok(())
    }

    pub(super) fn save(&mut self, path: &Path, scene: &mut Scene, undo: &mut UndoStack) -> Result<()> {
        let path = scene.assets().level_path(path);
        undo.commit(scene);
        scene.save(&path)?;
        self.discard_draft();
        (path != self.path).then(|| self.drafts = None);
        (self.saved, self.known, self.path) = (Some(undo.state()), Some(stamp(&path)), path);
        Ok(())
    }

    pub(super) fn is_unsaved(&self, undo: &UndoStack) -> bool {
        self.saved != Some(undo.state())
    }

    pub(super) fn name(&self) -> String {
        self.path.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    pub(super) fn title(&self, is_unsaved: bool) -> String {
        format!("{}{} - Scoria", self.name(), if is_unsaved { "*" } else { "" })
    }

    /// Whether a save would replace what another program has written.
    pub(super) fn has_changed(&self) -> bool {
        self.known.is_some_and(|known| stamp(&self.path).is_some_and(|now| Some(now) != known))
    }

    /// The same, for every frame. A file that is gone leaves the level unsaved.
    pub(super) fn has_changed_lately(&mut self) -> bool {
        if self.polled.elapsed() < POLL {
            return false;
        }
        self.polled = Instant::now();
        (self.known.flatten().is_some() && !self.path.exists()).then(|| self.ignore_change());
        self.has_changed()
    }

    /// The next save replaces what the file has now.
    pub(super) fn ignore_change(&mut self) {
        (self.known, self.saved) = (Some(stamp(&self.path)), None);
    }

    /// When the draft that an earlier run left was written, and whether the file was written after that.
    pub(super) fn left_draft(&self) -> Option<(SystemTime, bool)> {
        let (written, _) = stamp(self.drafts.as_ref()?.path()?)?;
        Some((written, self.known.flatten().is_some_and(|it| it.0 > written)))
    }

    pub(super) fn recover(&mut self, scene: &mut Scene) -> Result<()> {
        let Some(draft) = self.drafts.as_ref().and_then(Drafts::path) else { return Ok(()) };
        scene.load_draft(&self.path, draft)?;
        self.saved = None;
        Ok(())
    }

    /// Writes one if it is due, or with `is_urgent` if anything has changed.
    pub(super) fn keep_draft(&mut self, scene: &mut Scene, undo: &UndoStack, is_urgent: bool) {
        if self.is_unsaved(undo) {
            let path = scene.assets().level_path(&self.path);
            self.drafts
                .get_or_insert_with(|| Drafts::of(&path))
                .keep(undo.revision(), is_urgent, || scene.draft(&path));
        } else if self.drafts.as_ref().is_some_and(Drafts::has_written) {
            self.discard_draft();
        }
    }

    pub(super) fn discard_draft(&mut self) {
        self.drafts.iter_mut().for_each(Drafts::discard);
    }

    /// The user has agreed to lose what is unsaved.
    pub(super) fn give_up(&mut self, undo: &UndoStack) {
        self.saved = Some(undo.state());
        self.discard_draft();
    }
}
