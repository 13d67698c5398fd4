//! The inspector: the world's entities and the frame's figures on the left, and the chosen entity on the right.

mod animation;
mod frame;
mod properties;
mod tree;

use egui::{Panel, ScrollArea, Ui};
use glam::{Affine3A, Vec2, Vec3};
use scoria_engine::legion::{Entity, EntityStore, IntoQuery};
use scoria_engine::{Model, Pen, Pick, Pose, Registry, Scene};

use crate::app::{App, Input, Key, MouseButton, Tool};
use crate::gui::Gui;
use crate::render::{RenderSettings, Renderer};

/// A press that moves further, in pixels, is a drag.
const CLICK_REACH: f32 = 4.0;

#[derive(Default)]
struct Inspector {
    open: bool,
    tab: Tab,
    chosen: Option<Entity>,
    pressed_at: Option<Vec2>,
    pick: Option<Pick>,
    /// Why the last edit was refused.
    refusal: Option<String>,
    /// Where the scene is saved, and how that last went.
    file: String,
    saved: Option<String>,
    tree: tree::Tree,
    history: frame::History,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Tab {
    #[default]
    Entities,
    Frame,
    View,
    File,
}

impl App {
    /// Adds the inspector, which F1 opens and closes. It offers to save the scene to `file`.
    pub fn add_inspector(&mut self, open: bool, file: &str) -> &mut Self {
        self.scene.resources.get_or_default::<Gui>();
        self.tool = Some(Box::new(Inspector { open, file: file.to_owned(), ..Inspector::default() }));
        self
    }
}

impl Tool for Inspector {
    fn observe(&mut self, renderer: &mut Renderer) {
        renderer.settings.time_passes |= self.open;
        self.history.add(self.open.then(|| renderer.recent_stats().ok()).flatten());
    }

    fn show(&mut self, scene: &mut Scene) {
        let input = scene.resources.get_or_default::<Input>().clone();
        let context = (**scene.resources.get_or_default::<Gui>()).clone();
        self.open ^= input.pressed(Key::F1);
        if !self.open {
            return;
        }
        self.follow_clicks(scene, &input);
        self.chosen.take_if(|it| !scene.world.contains(*it));
        context.root_ui(|ui| {
            Panel::left("inspector").default_size(230.0).show(ui, |ui| self.overview(ui, scene));
            if let Some(entity) = self.chosen {
                Panel::right("entity")
                    .default_size(300.0)
                    .show(ui, |ui| ScrollArea::both().auto_shrink(false).show(ui, |ui| self.entity(ui, scene, entity)));
                mark(scene, entity);
            }
        });
    }
}

impl Inspector {
    /// A click on a model chooses the model, and another the node.
    fn follow_clicks(&mut self, scene: &mut Scene, input: &Input) {
        if input.pressed(MouseButton::Left) {
            self.pressed_at = input.cursor();
        }
        if let Some((from, to)) = self.pressed_at.take_if(|_| input.released(MouseButton::Left)).zip(input.cursor()) {
            self.pick = (from.distance(to) <= CLICK_REACH).then(|| scene.picker().at(to));
        }
        if let Some(pick) = self.pick.take_if(|it| it.is_ready()) {
            let (node, hierarchy) = (pick.hit().map(|it| it.entity), scene.hierarchy());
            let model =
                node.and_then(|it| hierarchy.ancestors(it).find(|&it| <&Model>::query().get(&scene.world, it).is_ok()));
            self.chosen = model.filter(|&it| self.chosen != Some(it)).or(node);
            self.tree.reveal(self.chosen.into_iter().flat_map(|it| hierarchy.ancestors(it)));
        }
    }

    fn overview(&mut self, ui: &mut Ui, scene: &mut Scene) {
        ui.add_space(4.0);
        ui.horizontal(|ui| {
            for (tab, name) in
                [(Tab::Entities, "Entities"), (Tab::Frame, "Frame"), (Tab::View, "View"), (Tab::File, "File")]
            {
                ui.selectable_value(&mut self.tab, tab, name);
            }
        });
        ui.separator();
        match self.tab {
            Tab::Entities => self.tree.show(ui, scene, &mut self.chosen),
            Tab::Frame => _ = ScrollArea::vertical().auto_shrink(false).show(ui, |ui| self.history.show(ui)),
            Tab::View => {
                frame::settings(ui, &mut scene.resources.get_mut_or_default::<RenderSettings>());
                scene.debug_draw().switches().for_each(|(name, is_on)| _ = ui.checkbox(is_on, format!("Draw {name}")));
            }
            Tab::File => {
                ui.text_edit_singleline(&mut self.file);
                let whole = ui.button("Save the scene").clicked().then(|| scene.save(&self.file));
                let part = self
                    .chosen
                    .filter(|_| ui.button("Save the chosen entity").clicked())
                    .map(|it| scene.save_subtree(it, &self.file));
                self.saved = whole
                    .or(part)
                    .map(|it| it.map_or_else(|why| why.to_string(), |()| "Saved.".into()))
                    .or(self.saved.take());
                self.saved.iter().for_each(|it| _ = ui.label(it));
            }
        }
    }

    fn entity(&mut self, ui: &mut Ui, scene: &mut Scene, entity: Entity) {
        ui.heading(tree::label(scene, entity));
        let registry = scene.resources.get_or_default::<Registry>();
        for name in registry.components(&scene.world, entity) {
            match registry.get(&scene.world, entity, name) {
                Ok(mut fields) => {
                    if properties::component(ui, name.trim_start_matches("scoria."), &mut fields) {
                        self.refusal =
                            registry.set(&mut scene.world, entity, name, &mut fields).err().map(|it| it.to_string());
                    }
                }
                Err(why) => _ = ui.label(format!("{name}: {why}")),
            }
        }
        drop(registry);
        animation::controls(ui, scene, entity);
        self.refusal.iter().for_each(|why| _ = ui.colored_label(ui.visuals().error_fg_color, why));
    }
}

/// Draws an entity's box, its axes and its skeleton.
fn mark(scene: &mut Scene, entity: Entity) {
    scene.animate();
    let (bounds, placed) = (scene.bounds(entity), scene.hierarchy().world_transform(entity));
    let (mut pen, eye) =
        (Pen::new([1.0, 0.5, 0.05]), scene.active_camera().map_or(Vec3::ZERO, |it| it.1.translation.into()));
    pen.hidden = 0.25;
    let gizmos = scene.resources.get_or_default::<scoria_engine::Gizmos>();
    bounds.into_iter().for_each(|it| gizmos.cuboid(it, &Affine3A::IDENTITY, pen));
    if let Some(placed) = placed {
        let origin = Vec3::from(placed.translation);
        let tip =
            |axis: Vec3| origin + placed.transform_vector3(axis).normalize_or_zero() * 0.08 * origin.distance(eye);
        Vec3::AXES.into_iter().for_each(|axis| gizmos.arrow(origin, tip(axis), Pen::new(axis + 0.03).on_top()));
    }
    if let Some(pose) = scene.world.entry_ref(entity).ok().and_then(|it| it.into_component::<Pose>().ok()) {
        gizmos.skeleton(pose, Pen::new(Vec3::ONE).on_top());
    }
}
