//! Faults on demand. D loses the device and S the surface, at a later point of the frame each time. M fails an
//! allocation, which the game answers by drawing less. P panics in a system.

use scoria::Faults;
use scoria::prelude::*;

#[system]
fn sabotage(
    #[state] faults: &Faults,
    #[state] presses: &mut u32,
    #[resource] input: &Input,
    #[resource] window: &mut Window,
    #[resource] picker: &Picker,
) {
    assert!(!input.pressed(Key::KeyP), "P was pressed");
    if input.pressed(Key::KeyD) {
        faults.lose_device(*presses);
    } else if input.pressed(Key::KeyS) {
        faults.lose_surface(*presses);
    } else if input.pressed(Key::KeyM) {
        // A pick needs memory.
        picker.at(Vec2::ZERO);
        faults.fail_allocation(0);
    } else if input.pressed(Key::Escape) {
        window.close();
    }
    *presses += u32::from(!input.text().is_empty());
    if !faults.is_pending() {
        window.title = format!("Faults: {presses} survived");
    }
}

fn main() -> scoria::Result {
    let mut app = App::new("Faults");
    app.spawn((Transform::IDENTITY, MeshInstance::new(Mesh::torus(1.0, 0.3), Material::new([0.9, 0.4, 0.1]))));
    let luxury = app.spawn((Transform::IDENTITY, MeshInstance::new(Mesh::sphere(0.6), Material::new([0.1, 0.4, 0.9]))));
    // With no effect that has a history, the picture after a fault is the very same.
    let plain = Effects::NONE.with(|it| it.ignores_quality = true);
    app.spawn((Transform::at(0.0, 2.0, 3.0).looking_at(Vec3::ZERO), Camera::default(), plain));
    app.environment().sky = Sky::Studio;
    app.on_render_error(
        move |scene, why| if why.is_out_of_memory() && scene.despawn(luxury) { Ok(()) } else { Err(why) },
    );
    let faults = app.device.faults.clone();
    app.add_system(sabotage_system(faults, 0));
    app.run_from_args()
}
