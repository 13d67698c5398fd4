//! A siren that drives past, over music. Space rings a bell, M cross-fades the music, U goes under water, and P pauses.
//! A game would load its sounds: `app.assets().load::<Sound>("bell.ogg")`.

#[expect(dead_code, reason = "it needs no figure")]
mod support;

use std::f32::consts::TAU;

use scoria::prelude::*;

/// Four notes, so many semitones above 220 Hz.
fn tune(notes: [f32; 4]) -> scoria::Result<Handle<Sound>> {
    let pluck = |time: f32| {
        0.1 * (-6.0 * (time % 0.5)).exp()
            * (TAU * 220.0 * (notes[(2.0 * time) as usize % 4] / 12.0).exp2() * (time % 0.5)).sin()
    };
    Ok(Handle::new(Sound::from_fn(2.0, pluck)?))
}

#[system(for_each)]
fn change_tune(source: &mut AudioSource, #[state] other: &mut Handle<Sound>, #[resource] input: &Input) {
    if source.bus == "music" && input.pressed(Key::KeyM) {
        std::mem::swap(&mut source.sound, other);
    }
}

#[system(for_each)]
fn dive(bus: &mut AudioBus, #[resource] input: &Input) {
    (bus.low_pass, bus.reverb) = if input.held(Key::KeyU) { (Some(400.0), 0.4) } else { (None, 0.0) };
}

#[system]
fn ring(
    commands: &mut CommandBuffer,
    #[state] bell: &Handle<Sound>,
    #[resource] input: &Input,
    #[resource] time: &mut Time,
) {
    time.paused ^= input.pressed(Key::KeyP);
    if input.pressed(Key::Space) {
        commands.push((Transform::at(fastrand::f32() * 6.0 - 3.0, 1.0, 6.0), AudioSource::once(bell)));
    }
}

fn main() -> scoria::Result {
    let mut app = App::new("Sound");
    support::add_floor(&mut app, 400.0)?;
    let siren = Sound::from_fn(1.0, |time| 0.4 * (TAU * time * if time < 0.5 { 600.0 } else { 450.0 }).sin())?;
    let bell = Sound::from_fn(2.0, |time| {
        0.4 * (-3.0 * time).exp() * ((TAU * 880.0 * time).sin() + 0.4 * (TAU * 2430.0 * time).sin())
    })?;

    let car = MeshInstance::new(Mesh::cuboid(vec3(1.2, 0.8, 2.4)), Material::new([0.8, 0.1, 0.05]));
    let road = Path::catmull_rom([
        vec3(-4.0, 0.4, 0.0),
        vec3(30.0, 0.4, 0.0),
        vec3(30.0, 0.4, -30.0),
        vec3(-30.0, 0.4, -30.0),
        vec3(-30.0, 0.4, 0.0),
        vec3(-4.0, 0.4, 0.0),
    ]);
    app.spawn((
        Transform::IDENTITY,
        car,
        PathFollower::new(road, 20.0),
        AudioSource::looping(siren).with(|it| it.near = 3.0),
    ));
    app.spawn((AudioSource::music(tune([0.0, 3.0, 7.0, 12.0])?),));
    app.spawn((AudioBus::new(""),));
    app.spawn((Transform::at(0.0, 2.0, 9.0).looking_at(Vec3::Y), Camera::perspective(0.9), Effects::default()));
    app.debug_draw().set("sounds", true)?;

    app.add_system(change_tune_system(tune([5.0, 9.0, 12.0, 9.0])?))
        .add_system(dive_system())
        .add_system(ring_system(Handle::new(bell)));
    app.run_from_args()
}
