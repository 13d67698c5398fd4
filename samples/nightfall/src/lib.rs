//! Nightfall: keep the beacon alight for five minutes, from afternoon into the night.
//!
//! The rules run in fixed steps, so one build gives the same game for the same input at any frame rate.

mod art;
mod autopilot;
mod bolt;
mod controls;
mod crates;
mod daylight;
mod field;
mod foe;
mod hero;
mod hud;
mod intent;
mod level;
mod masonry;
mod menu;
mod round;
mod screens;
mod sounds;

#[path = "../../support/figure.rs"]
mod figure;
#[path = "../../support/glb.rs"]
#[expect(dead_code, reason = "the other samples use the rest")]
mod glb;
#[path = "../../island/land.rs"]
mod land;
#[path = "../../island/noise.rs"]
mod noise;
#[path = "../../island/trees.rs"]
mod trees;

use std::path::Path;

pub use intent::{Pilot, Recording};
pub use round::{Outcome, Round};
use scoria::prelude::*;
use screens::Screen;

/// With any error.
pub type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// The metres above the ground at which bolts fly.
const CHEST: f32 = 1.2;
/// The layers of foes and of the hero. What stops bolts is on the first.
const FOES: Layers = Layers(2);
const HEROES: Layers = Layers(4);

/// The game at its title screen, or in a round if the player is not the pilot. It keeps its level, its save and its bindings in
/// `folder`.
pub fn game(pilot: Pilot, folder: &Path) -> Result<App> {
    let (mut app, folder) = (App::new("Nightfall"), &std::path::absolute(folder)?);
    app.assets().set_root(folder);
    register(&mut app.registry());
    app.render_settings().quality = Some(Quality::Auto);
    app.resources.insert(art::Art::new()?);
    app.resources.insert(sounds::Sounds::new()?);
    app.resources.insert(controls::load(folder));
    app.resources.insert(menu::Menu::new(folder, !pilot.is_player()));
    app.resources.insert(pilot);
    app.resources.insert(intent::Intent::default());
    app.resources.insert(field::Field::default());

    let level = folder.join("level.scene");
    if !level.exists() {
        std::fs::create_dir_all(folder).map_err(|why| format!("{}: {why}", folder.display()))?;
        level::make(&mut app, &level)?;
    }
    app.load(&level)?;
    Navigation::bake(&mut app);
    app.add_editor(false, &level);

    screens::add(&mut app);
    let contacts = app.events().reader();
    app.add_exclusive_system(menu::carry_out)
        .add_fixed_system(field::muster_system())
        .add_fixed_system(intent::decide_system().run_in(Screen::Playing))
        .add_fixed_system(hero::act_system())
        .add_fixed_system(foe::act_system())
        .add_fixed_system(bolt::fly_system())
        .add_fixed_system(crates::fly_system())
        .add_fixed_system(foe::settle_system())
        .add_fixed_system(round::advance_system())
        .add_fixed_system(art::expire_system())
        .add_fixed_system(hero::carry_camera_system())
        .add_system(crates::clatter_system(contacts))
        .add_system(sounds::choose_music_system())
        .add_system(daylight::turn_system())
        .add_system(hud::show_system())
        .add_system(hud::show_title_system().run_in(Screen::Title))
        .add_system(menu::show_system());
    Ok(app)
}

/// The components that a level or a saved round has.
fn register(registry: &mut scoria::Registry) {
    registry.add::<level::Marker>("Marker").starts_as(level::Marker::default);
    registry.add::<daylight::Sun>("Sun").add::<daylight::Flame>("Flame").add::<hero::Tripod>("Tripod");
    registry.add::<Round>("Round").add::<hero::Hero>("Hero").add::<foe::Foe>("Foe").add::<bolt::Bolt>("Bolt");
    registry.add::<crates::Crate>("Crate").transient::<art::Fleeting>();
}

/// How the game stands, once a round has begun.
pub fn round(scene: &Scene) -> Option<Round> {
    <&Round>::query().iter(&scene.world).next().copied()
}

/// A place on the ground's plane.
fn flat(transform: &Transform) -> Vec2 {
    vec2(transform.translation.x, transform.translation.z)
}

fn raised(place: Vec2, height: f32) -> Vec3 {
    vec3(place.x, height, place.y)
}

fn standing_at(place: Vec2) -> Transform {
    Transform::from_translation(raised(place, 0.0))
}

/// Whether a bolt would get from one who stands at the first place to one at the second.
fn is_in_sight(spatial: &Spatial, from: Vec3, to: Vec3) -> bool {
    spatial.ray(from + Vec3::Y * CHEST, to - from, from.distance(to), Layers::DEFAULT.colliders()).is_none()
}

/// Turns a figure a little towards a direction.
fn face(transform: &mut Transform, way: Vec2) {
    if way != Vec2::ZERO {
        transform.rotation = transform.rotation.slerp(Quat::from_rotation_y(way.x.atan2(way.y)), 0.2);
    }
}
