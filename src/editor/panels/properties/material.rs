//! Edits a material: what most have first, then its maps, then all the rest.

use std::path::PathBuf;

use egui::{CollapsingHeader, Ui};
use scoria_engine::{Encoding, Handle, Map, MapKind, Material, ReflectedValue, Scene, Value};

use super::fields::{Fields, line};
use super::links::{file_name, slot};
use crate::editor::session::Session;

const USUAL: [&str; 7] = ["base_color", "metallic", "roughness", "emissive", "alpha", "alpha_mode", "double_sided"];
const MAPS: [(MapKind, &str, Encoding); 5] = [
    (MapKind::BaseColor, "Color map", Encoding::Srgb),
    (MapKind::Normal, "Normal map", Encoding::Linear),
    (MapKind::MetallicRoughness, "Rough map", Encoding::Linear),
    (MapKind::Occlusion, "AO map", Encoding::Linear),
    (MapKind::Emissive, "Glow map", Encoding::Srgb),
];

pub(super) fn show(ui: &mut Ui, material: &Handle<Material>, scene: &mut Scene, session: &mut Session) {
    let Ok(mut reflected) = ReflectedValue::of(&*material.read()) else { return };
    let ReflectedValue { value, links, hints, .. } = &mut reflected;
    let Value::Map(entries) = &mut **value else { return };
    let described =
        ["metallic", "roughness", "alpha", "transmission", "clearcoat"].map(scoria_engine::FieldInfo::share);
    let mut fields = Fields { links, hints, described: &described, overridden: &[], scene, session };
    let mut rows = |ui: &mut Ui, fields: &mut Fields<'_>, are_usual: bool| {
        let named = entries.iter_mut().filter_map(|(key, value)| Some((key.as_str()?, value)));
        named
            .filter(|it| USUAL.contains(&it.0) == are_usual)
            .fold(false, |changed, (key, value)| changed | fields.row(ui, key, value))
    };
    let mut changed = rows(ui, &mut fields, true);
    let remapped = maps(ui, material, &mut fields);
    changed |= CollapsingHeader::new("More").show(ui, |ui| rows(ui, &mut fields, false)).body_returned == Some(true);
    if let Some(new) = remapped {
        session.command(scene, "Change a map", |edit| edit.set_asset(material, new));
    } else if changed {
        session.edit(scene, "Change a material", |edit| {
            reflected.fill_blanks().and_then(|()| edit.set_asset(material, reflected.read()?))
        });
    }
}

/// The material, if a map was dropped on it or taken off.
fn maps(ui: &mut Ui, material: &Handle<Material>, fields: &mut Fields<'_>) -> Option<Material> {
    let (old, mut new) = (material.read(), None);
    for (kind, name, encoding) in MAPS {
        let file = old.maps.get(&kind).map(|it| {
            fields.links.link(&it.texture).and_then(|it| file_name(fields.links.asset_in(&it)?.1.as_deref()))
        });
        let label = |ui: &mut Ui| {
            ui.add_space(ui.spacing().indent);
            ui.add(egui::Label::new(name).truncate());
        };
        line(ui, label, |ui| {
            if file.is_some() && ui.small_button("✖").on_hover_text("Remove").clicked() {
                new.insert(old.clone()).maps.remove(&kind);
            }
            let text = file.map_or("None".into(), |it| it.unwrap_or("Embedded".into()));
            if let Some(path) = slot::<PathBuf>(ui, &text, "Drop an image from the assets here").1 {
                new.insert(old.clone()).maps.insert(kind, Map::new(fields.scene.assets().texture(path, encoding)));
            }
        });
    }
    new
}
