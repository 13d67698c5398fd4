//! Saving and restoring a game. Run with WASD and take the coins; F5 saves to `game.scene.json`, and F9 goes back to it.

use scoria::prelude::*;
use serde::{Deserialize, Serialize};

const FILE: &str = "game.scene.json";

#[derive(Default, Serialize, Deserialize)]
struct Player {
    coins: u32,
}

#[derive(Serialize, Deserialize)]
struct Coin {
    /// References are saved too.
    taker: Entity,
}

#[system(for_each)]
#[filter(component::<Player>())]
fn run(transform: &mut Transform, #[resource] input: &Input, #[resource] time: &Time) {
    let axis = |less: Key, more: Key| f32::from(input.held(more)) - f32::from(input.held(less));
    transform.translation += vec3(axis(Key::KeyA, Key::KeyD), 0.0, axis(Key::KeyW, Key::KeyS)) * 4.0 * time.delta;
}

fn collect(scene: &mut Scene) {
    let coins: Vec<(Entity, Entity, Vec3)> = <(Entity, &Coin, &Transform)>::query()
        .iter(&scene.world)
        .map(|it| (*it.0, it.1.taker, it.2.translation))
        .collect();
    for (coin, taker, place) in coins {
        if let Ok((player, at)) = <(&mut Player, &Transform)>::query().get_mut(&mut scene.world, taker)
            && at.translation.distance(place) < 0.8
        {
            player.coins += 1;
            scene.despawn(coin);
        }
    }
}

fn save_or_restore(scene: &mut Scene) {
    let input = scene.resources.get_or_default::<Input>().clone();
    let saved = input.pressed(Key::F5).then(|| scene.save(FILE));
    if let Some(Err(why)) = saved.or_else(|| input.pressed(Key::F9).then(|| scene.load(FILE))) {
        log::error!("{why}");
    }
    let coins: u32 = <&Player>::query().iter(&scene.world).map(|it| it.coins).sum();
    scene.resources.get_mut::<Window>().iter_mut().for_each(|it| it.title = format!("Coins: {coins}"));
}

fn main() -> scoria::Result {
    let mut app = App::new("Coins");
    app.registry().add::<Player>("Player").add::<Coin>("Coin");
    let body = MeshInstance::new(Mesh::capsule(0.3, 0.6), Material::new([0.8, 0.15, 0.1]));
    let taker = app.spawn((Transform::at(0.0, 0.6, 0.0), body, Player::default()));
    let coin = MeshInstance::new(
        Mesh::torus(0.25, 0.09),
        Material::new([1.0, 0.75, 0.2]).with_metallic(1.0).with_roughness(0.35),
    );
    for index in 0..12 {
        let turn = Quat::from_rotation_y(index as f32 * std::f32::consts::TAU / 12.0);
        let place = Transform::from_translation(turn * vec3(3.0, 0.5, 0.0)).with_rotation(Quat::from_rotation_x(1.2));
        app.spawn((place, coin.clone(), Coin { taker }));
    }
    app.spawn((
        Transform::IDENTITY,
        MeshInstance::new(Mesh::cylinder(4.5, 0.02), Material::new([0.12, 0.25, 0.1]).with_roughness(0.9)),
    ));
    app.spawn((Transform::at(2.0, 3.0, 1.5).looking_at(Vec3::ZERO), Light::sun(2.0).with_shadows()));
    app.spawn((Transform::at(0.0, 6.0, 7.5).looking_at(Vec3::ZERO), Camera::default(), Effects::default()));
    app.environment().sky = Sky::Studio;
    app.add_system(run_system()).add_exclusive_system(collect).add_exclusive_system(save_or_restore);
    app.run_from_args()
}
