//! WASD or the left stick walks, Space jumps, and the right mouse button or stick looks around. F1 opens the editor.

use scoria::prelude::*;
use serde::{Deserialize, Serialize};

const LEVEL: &str = "assets/level.scene.json";

/// A component of the game's own. The level has it, and the editor shows its fields.
#[derive(Serialize, Deserialize)]
struct Player {
    speed: f32,
    jump_speed: f32,
}

#[system]
fn walk(
    world: &mut SubWorld,
    players: &mut Query<(&Player, &mut CharacterController, &mut Transform)>,
    cameras: &mut Query<&ThirdPerson>,
    #[resource] input: &Input,
) {
    let gaze = cameras.iter(world).next().map(|it| it.gaze).unwrap_or_default();
    let axis = |less: Key, more: Key| input.value(more) - input.value(less);
    let stick = vec2(axis(Key::KeyA, Key::KeyD), axis(Key::KeyS, Key::KeyW)) + input.stick(0, Side::Left);
    for (player, body, transform) in players.iter_mut(world) {
        body.velocity = body.velocity.lerp(gaze.heading(stick.clamp_length_max(1.0)) * player.speed, 0.2);
        if body.is_grounded() && (input.pressed(Key::Space) || input.pressed(Pad::South)) {
            body.jump(player.jump_speed);
        }
        if body.velocity.length() > 0.1 {
            transform.rotation = Quat::from_rotation_y(body.velocity.x.atan2(body.velocity.z));
        }
        // Whoever falls off the level starts again.
        if transform.translation.y < -20.0 {
            transform.translation = Vec3::Y;
        }
    }
}

fn main() -> scoria::Result {
    let mut app = App::new("New game");
    app.registry().add::<Player>("Player").starts_as(|| Player { speed: 4.0, jump_speed: 5.0 });
    app.load(LEVEL)?;
    app.add_fixed_system(walk_system());
    if cfg!(debug_assertions) {
        app.add_editor(false, LEVEL);
    }
    app.run_from_args()
}
