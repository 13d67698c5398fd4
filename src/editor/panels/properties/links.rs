//! Fields that refer to an entity or an asset. Another is dropped on them, from the tree or from the browser.

use std::path::{Path, PathBuf};

use egui::{Button, Response, Stroke, StrokeKind, Ui};
use scoria_engine::legion::Entity;
use scoria_engine::{Encoding, Handle, Links, Scene, Value};

use crate::editor::panels::FileKind;
use crate::editor::session::{self, Session};
use crate::editor::theme;

pub(super) fn is_link(value: &Value) -> bool {
    value.as_map().is_some_and(|it| matches!(&it[..], [(key, _)] if matches!(key.as_str(), Some("@" | "#"))))
}

/// A wide button, and what was dropped on it.
pub(super) fn slot<T: Clone + Send + Sync + 'static>(ui: &mut Ui, text: &str, help: &str) -> (Response, Option<T>) {
    let button = Button::new(text).truncate().fill(ui.visuals().extreme_bg_color);
    let response = ui.add_sized([ui.available_width(), 20.0], button).on_hover_text(help);
    let dropped = response.dnd_hover_payload::<T>().and_then(|_| {
        ui.painter().rect_stroke(response.rect, 3.0, Stroke::new(1.5, theme::ACCENT), StrokeKind::Inside);
        response.dnd_release_payload::<T>()
    });
    (response, dropped.as_deref().cloned())
}

pub(super) fn file_name(path: Option<&Path>) -> Option<String> {
    Some(path?.file_name()?.to_string_lossy().into_owned())
}

/// Another link, if one was chosen.
pub(super) fn show(
    ui: &mut Ui,
    key: &str,
    link: &Value,
    links: &mut Links,
    scene: &mut Scene,
    session: &mut Session,
) -> Option<Value> {
    if let Some(material) = links.material_in(link).cloned() {
        let help = "It may be shared, and then changes for all that use it. This gives the selection a copy of its own";
        let copies =
            ui.add_sized([ui.available_width(), 20.0], Button::new("Make unique")).on_hover_text(help).clicked();
        return copies.then(|| links.link(&Handle::new(material.read().clone())))?;
    }
    let Some((kind, path)) = links.asset_in(link) else {
        let entity = links.entity_in(link).filter(|&it| scene.world.contains(it));
        let text = entity.map_or("None".into(), |it| session::label(scene, it));
        let (response, dropped) = slot::<Entity>(ui, &text, "Drop an entity from the tree here. A click selects it");
        entity.filter(|_| response.clicked()).into_iter().for_each(|it| session.selection.replace([it]));
        return links.link(&dropped?);
    };
    let text =
        file_name(path.as_deref()).unwrap_or_else(|| format!("{} in the level", kind.replace("Custom", "An asset")));
    let dropped = slot::<PathBuf>(ui, &text, "Drop a file from the assets here").1?;
    let new = match (kind, FileKind::of(&dropped)) {
        ("Texture", Some(FileKind::Image)) if key == "density_map" => {
            links.link(&scene.assets().texture(&dropped, Encoding::Linear))
        }
        ("Scene", _) => links.link(&session.prefab(&dropped, scene)?),
        ("Model", Some(FileKind::Model)) => links.link_to_file(&dropped, &scene.assets()),
        ("Mesh" | "Model", _) | (_, Some(FileKind::Model | FileKind::Scene)) => None,
        _ => links.link_to_file(&dropped, &scene.assets()),
    };
    new.is_none().then(|| session.fail(format_args!("{} does not fit there", dropped.display())));
    new
}
