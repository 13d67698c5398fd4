//! What the Add menu makes, what a file becomes when it is placed, and what a new level has.

use std::path::Path;

use egui::{RichText, Ui};
use glam::{Vec2, Vec3};
use scoria_engine::legion::Entity;
use scoria_engine::prelude::*;
use scoria_engine::{
    Bundle, Camera, Edit, Effects, Encoding, Light, Map, MapKind, Material, Mesh, MeshInstance, Model, Name, Prefab,
    Result, Scene, Sky, Source, Transform,
};
#[cfg(feature = "physics")]
use scoria_physics::{CharacterController, Collider, RigidBody};

use super::actions::Action;
use super::panels::FileKind;
use super::session::Session;
use super::{menus, theme};

/// Its menu, its name, the component whose icon it has, and how high over the ground it goes.
struct Preset(&'static str, &'static str, &'static str, f32, fn(&mut Edit<'_>) -> Result<Entity>);

const PRESETS: &[Preset] = &[
    Preset("", "Empty", "", 0.0, |edit| of(edit, (Transform::IDENTITY,))),
    Preset("", "Camera", "Camera", 1.7, |edit| of(edit, (Camera::default(), Effects::default()))),
    Preset("Shape", "Cube", "MeshInstance", 0.5, |edit| solid(edit, grey(Mesh::cuboid(Vec3::ONE)))),
    Preset("Shape", "Sphere", "MeshInstance", 0.5, |edit| solid(edit, grey(Mesh::sphere(0.5)))),
    Preset("Shape", "Cylinder", "MeshInstance", 0.5, |edit| solid(edit, grey(Mesh::cylinder(0.5, 1.0)))),
    Preset("Shape", "Cone", "MeshInstance", 0.5, |edit| solid(edit, grey(Mesh::cone(0.5, 1.0)))),
    Preset("Shape", "Capsule", "MeshInstance", 0.9, |edit| solid(edit, grey(Mesh::capsule(0.3, 1.2)))),
    Preset("Shape", "Plane", "MeshInstance", 0.01, |edit| solid(edit, grey(Mesh::plane(Vec2::splat(4.0))))),
    Preset("Light", "Point light", "Light", 2.0, |edit| of(edit, Light::point(20.0).with_shadows())),
    Preset("Light", "Spot light", "Light", 3.0, |edit| {
        of(edit, (downwards(), Light::spot(60.0, 0.4, 0.6).with_shadows()))
    }),
    Preset("Light", "Area light", "Light", 2.5, |edit| {
        of(edit, (downwards(), Light::rectangle(30.0, 1.0, 1.0).with_shadows()))
    }),
    Preset("Light", "Sun", "Light", 3.0, |edit| of(edit, sun())),
    Preset("Outdoors", "Terrain", "Terrain", 0.02, |edit| solid(edit, terrain())),
    Preset("Outdoors", "Water", "Water", 0.3, |edit| of(edit, Water::lake(Vec2::splat(20.0)))),
    Preset("Outdoors", "Fog volume", "FogVolume", 0.5, |edit| of(edit, FogVolume::cuboid(0.5))),
    #[cfg(feature = "physics")]
    Preset("Physics", "Crate", "RigidBody", 0.5, |edit| {
        of(edit, (grey(Mesh::cuboid(Vec3::ONE)), Collider::cuboid(Vec3::ONE), RigidBody::dynamic(20.0)))
    }),
    #[cfg(feature = "physics")]
    Preset("Physics", "Invisible wall", "Collider", 1.0, |edit| of(edit, Collider::cuboid(Vec3::new(4.0, 2.0, 0.2)))),
    #[cfg(feature = "physics")]
    Preset("Physics", "Sensor", "Collider", 1.0, |edit| of(edit, Collider::cuboid(Vec3::splat(2.0)).sensor())),
    #[cfg(feature = "physics")]
    Preset("Physics", "Character", "CharacterController", 0.0, |edit| of(edit, CharacterController::default())),
];

fn of(edit: &mut Edit<'_>, components: impl Bundle) -> Result<Entity> {
    Ok(edit.spawn(components))
}

fn grey(mesh: Mesh) -> MeshInstance {
    MeshInstance::new(mesh, Material::new([0.6; 3]).with_roughness(0.6))
}

/// Where there is physics.
fn solid(edit: &mut Edit<'_>, shape: impl Bundle) -> Result<Entity> {
    let entity = edit.spawn(shape);
    #[cfg(feature = "physics")]
    edit.set([(entity, Collider::triangles())])?;
    Ok(entity)
}

fn downwards() -> Transform {
    Transform::IDENTITY.with_rotation(glam::Quat::from_rotation_x(-std::f32::consts::FRAC_PI_2))
}

fn sun() -> (Transform, Light) {
    (Transform::at(3.0, 4.0, 2.0).looking_at(Vec3::ZERO), Light::sun(3.0).with_shadows())
}

fn terrain() -> Terrain {
    let colors = [[0.12, 0.22, 0.06], [0.22, 0.15, 0.09], [0.3, 0.29, 0.28], [0.6, 0.5, 0.32]];
    let layers = colors.map(|it| TerrainLayer::new(Material::new(it).with_roughness(0.95), 4.0));
    Terrain::new(HeightMap::from_fn([257; 2], |_| 0.0).unwrap_or_default(), 0.5, 1.0)
        .with_layers(layers, SplatMap::default())
}

pub(super) fn menu(ui: &mut Ui, session: &mut Session) {
    let all: Vec<(usize, &Preset)> = PRESETS.iter().enumerate().collect();
    for group in all.chunk_by(|a, b| a.1.0 == b.1.0) {
        let mut items = |ui: &mut Ui| {
            for (index, Preset(_, name, kind, ..)) in group {
                menus::item(
                    ui,
                    session,
                    RichText::new(format!("{}  {name}", theme::icon(kind).0)),
                    Action::Add(*index),
                );
            }
        };
        if group[0].1.0.is_empty() { items(ui) } else { _ = ui.menu_button(group[0].1.0, items) }
    }
}

pub(super) fn add(preset: usize, at: Vec3, scene: &mut Scene, session: &mut Session) {
    let Preset(_, name, _, height, make) = PRESETS[preset];
    spawn(name, at + Vec3::Y * height, scene, session, make);
}

pub(super) fn place(path: &Path, at: Vec3, scene: &mut Scene, session: &mut Session) {
    let (assets, name) = (scene.assets(), path.file_name().unwrap_or_default().to_string_lossy());
    let name = name.split('.').next().unwrap_or_default();
    match FileKind::of(path) {
        Some(FileKind::Model) => spawn(name, at, scene, session, |edit| of(edit, Model::new(assets.model(path)))),
        Some(FileKind::Scene) => {
            session
                .prefab(path, scene)
                .into_iter()
                .for_each(|it| spawn(name, at, scene, session, |edit| of(edit, Prefab(it))));
        }
        Some(FileKind::Sky) => {
            let environment = scene.environment().clone();
            let sky = Sky::Image(assets.texture(path, Encoding::Linear));
            session.command(scene, "Set the sky", |edit| {
                edit.set_environment(scoria_engine::With::with(environment, |it| it.sky = sky))
            });
        }
        Some(FileKind::Image) => {
            let material =
                Material::new([1.0; 3]).with_map(MapKind::BaseColor, Map::new(assets.texture(path, Encoding::Srgb)));
            spawn(name, at, scene, session, |edit| of(edit, (downwards(), Decal::new(material))));
        }
        #[cfg(feature = "audio")]
        Some(FileKind::Sound) => spawn(name, at + Vec3::Y, scene, session, |edit| {
            of(edit, scoria_audio::AudioSource::looping(assets.load(path)))
        }),
        #[cfg(feature = "text")]
        Some(FileKind::Font) => {
            spawn(name, at + Vec3::Y, scene, session, |edit| of(edit, Text::new("Text", assets.load(path), 0.4)))
        }
        _ => session.fail(format_args!("{}: this program cannot place such a file", path.display())),
    }
}

/// Fills a terrain with a model.
pub(super) fn scatter(path: &Path, terrain: Entity, scene: &mut Scene, session: &mut Session) {
    let scatter = Scatter::new(terrain, &scene.assets().model(path), 0.02);
    let name = Name::new(path.file_stem().unwrap_or_default().to_string_lossy());
    let added = session.command(scene, "Scatter", |edit| of(edit, (name, scoria_engine::Parent(terrain), scatter)));
    added.into_iter().for_each(|it| session.selection.replace([it]));
}

fn spawn(
    name: &str,
    at: Vec3,
    scene: &mut Scene,
    session: &mut Session,
    make: impl FnOnce(&mut Edit<'_>) -> Result<Entity>,
) {
    let added = session.command(scene, &format!("Add {name}"), |edit| {
        let entity = make(edit)?;
        let own = edit.scene.get::<Transform>(entity).copied().unwrap_or_default();
        edit.set([(entity, Transform { translation: at, ..own })])?;
        edit.set([(entity, Name::new(name))]).map(|()| entity)
    });
    added.into_iter().for_each(|it| session.selection.replace([it]));
}

/// Replaces the world with a ground, a sun and a camera.
pub(super) fn start_level(scene: &mut Scene, path: &Path) -> Result<()> {
    // It fails on a name that could not be saved.
    Scene::new().encode(path, None)?;
    scene.load(Source::bytes(path, r#"{"scoria": 2, "environment": {"sky": "Daylight"}}"#))?;
    let size = Vec3::new(40.0, 0.2, 40.0);
    let ground = MeshInstance::new(Mesh::cuboid(size), Material::new([0.2, 0.21, 0.22]).with_roughness(0.9));
    scene.spawn((
        Name::new("Ground"),
        Transform::at(0.0, -0.1, 0.0),
        ground,
        #[cfg(feature = "physics")]
        Collider::cuboid(size),
    ));
    scene.spawn((Name::new("Sun"), sun().0, sun().1));
    let eye = Transform::at(4.0, 4.0, 7.0).looking_at(Vec3::Y * 0.5);
    scene.spawn((Name::new("Camera"), eye, Camera::default(), Effects::default()));
    Ok(())
}
