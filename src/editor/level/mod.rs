//! The level's file: whether it has all that was done, and whether another program has changed it.

mod draft;

use std::hash::BuildHasher;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use draft::Drafts;
use rustc_hash::FxBuildHasher;
use scoria_engine::legion::IntoQuery;
use scoria_engine::{Light, Result, Scene, Sky, UndoStack};

use super::session::Session;

const POLL: Duration = Duration::from_millis(500);

pub(super) struct Level {
    pub(super) path: PathBuf,
    /// The [state](UndoStack::state) that the file has. None if no undo or redo leads to that.
    saved: Option<u64>,
    /// Of the file as it was read or written; or none, if it never was.
    known: Option<Option<Stamp>>,
    /// A hash of what it held then. A tool may write it again as it was.
    contents: Option<u64>,
    polled: Instant,
    /// None until there is a reason to look for one.
    drafts: Option<Drafts>,
}

type Stamp = (SystemTime, u64);

fn stamp(path: &Path) -> Option<Stamp> {
    path.metadata().ok().and_then(|it| Some((it.modified().ok()?, it.len())))
}

fn contents(path: &Path) -> Option<u64> {
    std::fs::read(path).ok().map(|it| FxBuildHasher.hash_one(it))
}

impl Level {
    pub(super) fn unopened(path: PathBuf) -> Self {
        Self { path, saved: Some(0), known: None, contents: None, polled: Instant::now(), drafts: None }
    }

    /// Loads it, or starts it if there is no such file. If that fails, nothing has changed.
    pub(super) fn open(&mut self, path: &Path, scene: &mut Scene) -> Result<()> {
        let path = scene.assets().level_path(path);
        let (known, hash) = (stamp(&path), contents(&path));
        match known {
            Some(_) => scene.load(&path)?,
            None => super::presets::start_level(scene, &path)?,
        }
        // A prefab has no sky, and is lit by the level that places it.
        (scene.was_subtree() && <&Light>::query().iter(&scene.world).next().is_none())
            .then(|| scene.environment().sky = Sky::Studio);
        self.discard_draft();
        // Its own is let go first, as it may be the same.
        self.drafts = None;
        *self =
            Self { known: Some(known), contents: hash, drafts: Some(Drafts::of(&path, true)), ..Self::unopened(path) };
        Ok(())
    }

    pub(super) fn save(&mut self, path: &Path, scene: &mut Scene, undo: &mut UndoStack) -> Result<()> {
        let path = scene.assets().level_path(path);
        undo.commit(scene);
        scene.save(&path)?;
        self.discard_draft();
        (path != self.path).then(|| self.drafts = None);
        self.contents = contents(&path);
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
    pub(super) fn has_changed(&mut self) -> bool {
        let now = stamp(&self.path);
        let is_written = now.is_some() && self.known.is_some_and(|known| known != now);
        (is_written && contents(&self.path) == self.contents).then(|| self.known = Some(now)).is_none() && is_written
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
        (self.known, self.contents, self.saved) = (Some(stamp(&self.path)), contents(&self.path), None);
    }

    /// When the draft that an earlier run left was written, and whether the file was written after that.
    pub(super) fn left_draft(&self) -> Option<(SystemTime, bool)> {
        let (written, _) = stamp(self.drafts.as_ref()?.path()?)?;
        Some((written, self.known.flatten().is_some_and(|it| it.0 > written)))
    }

    pub(super) fn recover(&mut self, scene: &mut Scene) -> Result<()> {
        let Some(draft) = self.drafts.as_ref().and_then(Drafts::path).map(Path::to_owned) else { return Ok(()) };
        // One that fails stays for another try, as when a file that it needs is missing.
        scene.load_draft(&self.path, &draft).inspect_err(|_| self.drafts = None)?;
        self.saved = None;
        Ok(())
    }

    /// Writes one if it is due, or with `is_urgent` if anything has changed.
    pub(super) fn keep_draft(&mut self, scene: &mut Scene, session: &mut Session, is_urgent: bool) {
        if self.is_unsaved(&session.undo) {
            let (assets, path) = (scene.assets(), &self.path);
            let drafts = self.drafts.get_or_insert_with(|| Drafts::of(&assets.level_path(path), false));
            drafts.keep(session.undo.revision(), is_urgent, || scene.draft(&assets.level_path(path)));
            if let Some(why) = drafts.complaint.take() {
                session.fail(format_args!("no draft can be kept, so a crash would lose what is unsaved: {why}"));
            }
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
