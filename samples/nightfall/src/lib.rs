//! Nightfall: keep the beacon alight for five minutes, from afternoon into the night.
//!
//! The rules run in fixed steps on the ground's plane. They use only arithmetic and square roots, which every machine
//! rounds alike, and never depend on the order of entities. So the same input always gives the same game.

mod art;
mod autopilot;
mod bolt;
mod controls;
mod daylight;
mod foe;
mod hero;
mod hud;
mod intent;
mod island;
mod menu;
mod round;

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

/// With any error.
pub type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// The game at its start. It keeps its save and its bindings in `folder`.
pub fn game(pilot: Pilot, folder: &Path) -> Result<App> {
    let mut app = App::new("Nightfall");
    app.registry().add::<Round>("Round").add::<hero::Hero>("Hero").add::<foe::Foe>("Foe").add::<bolt::Bolt>("Bolt");
    app.resources.insert(art::Art::new()?);
    app.resources.insert(controls::load(folder));
    app.resources.insert(pilot);
    app.resources.insert(intent::Intent::default());
    app.resources.insert(foe::Field::default());
    app.resources.insert(menu::Menu::new(folder));
    island::build(&mut app)?;
    round::start(&mut app);

    app.add_exclusive_system(menu::carry_out)
        .add_fixed_system(foe::muster_system())
        .add_fixed_system(intent::decide_system())
        .add_fixed_system(hero::act_system())
        .add_fixed_system(foe::act_system())
        .add_fixed_system(bolt::fly_system())
        .add_fixed_system(foe::settle_system())
        .add_fixed_system(round::advance_system())
        .add_fixed_system(art::expire_system())
        .add_fixed_system(hero::carry_camera_system())
        .add_system(daylight::turn_system())
        .add_system(hud::show_system())
        .add_system(menu::show_system());
    Ok(app)
}

/// How the game stands.
pub fn round(scene: &Scene) -> Round {
    *<&Round>::query().iter(&scene.world).next().expect("there always is one")
}

/// A place on the ground's plane.
fn flat(transform: &Transform) -> Vec2 {
    vec2(transform.translation.x, transform.translation.z)
}

fn standing_at(place: Vec2) -> Transform {
    Transform::at(place.x, 0.0, place.y)
}

/// Moves a figure, and turns it a little towards a direction.
fn walk(transform: &mut Transform, to: Vec2, facing: Vec2) {
    (transform.translation.x, transform.translation.z) = to.into();
    if facing != Vec2::ZERO {
        transform.rotation = transform.rotation.slerp(Quat::from_rotation_y(facing.x.atan2(facing.y)), 0.2);
    }
}
