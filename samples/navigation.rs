//! A crowd that goes to and fro. Space shuts the door, and they take the bridge, or jump off it. N hides the mesh.

#[expect(dead_code, reason = "it needs no figure")]
mod support;

use scoria::prelude::*;

#[system(for_each)]
fn turn_back(agent: &mut NavAgent) {
    if agent.status() == AgentStatus::Arrived {
        agent.destination = agent.destination.map(|it| it.with_x(-it.x));
    }
}

fn main() -> scoria::Result {
    let mut app = App::new("Navigation");
    support::add_floor(&mut app, 400.0)?;
    app.spawn((Transform::at(0.0, -0.25, 0.0), Collider::cuboid(vec3(24.0, 0.5, 16.0))));
    let mut block = |place: Transform, size: Vec3| {
        app.spawn((
            place,
            MeshInstance::new(Mesh::cuboid(size), Material::new([0.5, 0.45, 0.4]).with_roughness(0.8)),
            Collider::cuboid(size),
        ))
    };
    block(Transform::at(0.0, 0.75, -3.5), vec3(0.4, 1.5, 9.0));
    block(Transform::at(0.0, 0.75, 5.5), vec3(0.4, 1.5, 5.0));
    block(Transform::at(0.0, 1.6, -5.0), vec3(3.0, 0.2, 2.5));
    for side in [-1.0, 1.0] {
        block(
            Transform::at(3.5 * side, 0.75, -5.0).with_rotation(Quat::from_rotation_z(-0.4 * side)),
            vec3(4.45, 0.2, 2.5),
        );
    }
    let door = block(Transform::at(0.0, -1.0, 2.0), vec3(0.3, 1.5, 2.0));
    app.spawn((Transform::at(1.0, 1.7, -4.3), NavLink::jump(vec3(0.5, -1.7, 2.0)).one_way()));
    app.spawn((NavSurface::new(0.3, 1.2),));
    // Left alone, it would be baked in the background.
    Navigation::bake(&mut app);

    let body = Handle::new(Mesh::capsule(0.28, 0.5));
    for index in 0..40 {
        let (side, color) = if index % 2 == 0 { (-1.0, [0.8, 0.15, 0.05]) } else { (1.0, [0.05, 0.3, 0.8]) };
        let start = vec3(side * (4.0 + (index / 10) as f32), 0.0, (index % 10 / 2) as f32 * 1.6 - 1.5);
        let agent =
            app.spawn((Transform::from_translation(start), NavAgent::new(2.5).to(start.with_x(-1.4 * start.x))));
        app.spawn((Parent(agent), Transform::at(0.0, 0.53, 0.0), MeshInstance::new(&body, Material::new(color))));
    }
    app.spawn((Transform::at(3.0, 11.0, 15.0).looking_at(Vec3::ZERO), Camera::perspective(0.75), Effects::default()));
    app.debug_draw().set("navigation", true)?;

    app.add_fixed_system(turn_back_system()).add_exclusive_system(move |scene| {
        let [shuts, hides] =
            [Key::Space, Key::KeyN].map(|key| scene.resources.get::<Input>().is_some_and(|it| it.pressed(key)));
        scene
            .get_mut::<Transform>(door)
            .filter(|_| shuts)
            .into_iter()
            .for_each(|it| it.translation.y = -0.25 - it.translation.y);
        scene.debug_draw().switches().filter(|it| hides && it.0 == "navigation").for_each(|it| *it.1 ^= true);
    });
    app.run_from_args()
}
