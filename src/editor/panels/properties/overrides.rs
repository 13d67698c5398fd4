//! How the nodes of a model or a prefab differ from their source.

use egui::{Align, CollapsingHeader, Label, Layout, RichText, Ui};
use scoria_engine::legion::Entity;
use scoria_engine::{Model, Overridden, Prefab, Scene};

use crate::editor::session::{self, Session};
use crate::editor::theme;

const MOST_SHOWN: usize = 100;

#[derive(Default)]
pub(super) struct Overrides {
    all: Vec<Overridden>,
    /// The root, the state and the generation that those are of. Finding them places the whole model again.
    known: Option<(Entity, u64, u64)>,
}

impl Overrides {
    /// The fields of one component.
    pub(super) fn of(&self, entity: Entity, component: &str) -> Vec<String> {
        let paths = self.all.iter().filter(|it| it.entity == entity).map(|it| it.path.split('/'));
        paths
            .filter_map(|mut it| {
                it.next().filter(|it| it.split('@').next() == Some(component)).and(it.next()).map(String::from)
            })
            .collect()
    }

    /// Those of a node; or of all under a root. They lie below the fields, which would otherwise move under the pointer.
    pub(super) fn show(&mut self, ui: &mut Ui, entity: Entity, scene: &mut Scene, session: &mut Session) {
        let root = session.root_of(entity);
        let (is_prefab, key) =
            (scene.get::<Prefab>(root).is_some(), Some((root, session.undo.state(), session.generation)));
        if !is_prefab && scene.get::<Model>(root).is_none() {
            return *self = Self::default();
        } else if self.known != key && !session.undo.is_open() {
            (self.all, self.known) = (scene.overrides(root).unwrap_or_default(), key);
        }
        let own: Vec<&Overridden> = self.all.iter().filter(|it| entity == root || it.entity == entity).collect();
        if own.is_empty() {
            return;
        }
        let mut chosen: Option<(bool, Vec<Overridden>)> = None;
        let mut row = |ui: &mut Ui, text: String, which: &[&Overridden]| {
            ui.with_layout(Layout::right_to_left(Align::Min), |ui| {
                let applies =
                    is_prefab && ui.small_button("Apply").on_hover_text("Write it into the prefab's file").clicked();
                if applies | ui.small_button("Revert").on_hover_text("Make it as its source has it").clicked() {
                    chosen = Some((applies, which.iter().copied().cloned().collect()));
                }
                ui.with_layout(Layout::left_to_right(Align::Min), |ui| ui.add(Label::new(text).truncate()));
            });
        };
        let title =
            RichText::new(format!("{} different from {}", own.len(), session::label(scene, root))).color(theme::ACCENT);
        CollapsingHeader::new(title).id_salt("overrides").default_open(true).show(ui, |ui| {
            (own.len() > 1).then(|| row(ui, "All".into(), &own));
            for it in own.iter().take(MOST_SHOWN) {
                let node = it.node.trim_start_matches("the node ");
                let what = match (it.path.trim_start_matches("scoria."), scene.world.contains(it.entity)) {
                    ("", false) => format!("Deleted {node}"),
                    ("", true) => format!("Brought back {node}"),
                    (path, _) if entity == root => format!("{}: {path}", session::label(scene, it.entity)),
                    (path, _) => path.to_owned(),
                };
                row(ui, what, &[it]);
            }
        });
        match chosen {
            Some((true, _)) if !session.may_write() => {}
            Some((true, which)) => _ = session.command(scene, "Apply to the prefab", |edit| edit.apply(root, &which)),
            Some((false, which)) => _ = session.command(scene, "Revert", |edit| edit.revert(root, &which)),
            None => {}
        }
    }
}
