//! Rigid bodies: a wrecking ball on a rope, a paddle with a motor, and a sensor that gilds what enters it. A click shoves
//! what is under the cursor, and C draws the colliders.

#[expect(dead_code, reason = "it needs no figure")]
mod support;

use scoria::prelude::*;

#[system]
fn gild(#[state] contacts: &mut EventReader<Contact>, #[state] sensor: &Entity, commands: &mut CommandBuffer) {
    for entered in contacts.read().filter(|it| it.has_begun).filter_map(|it| it.other(*sensor)) {
        commands.add_component(entered, Tint::new([1.0, 0.7, 0.05]));
    }
}

fn shove(scene: &mut Scene) {
    let Some(input) = scene
        .resources
        .get::<Input>()
        .map(|it| (it.cursor().filter(|_| it.pressed(MouseButton::Left)), it.pressed(Key::KeyC)))
    else {
        return;
    };
    scene.debug_draw().switches().filter(|it| input.1 && it.0 == "colliders").for_each(|(_, is_on)| *is_on ^= true);
    let size = scene.resources.get::<Window>().map_or([1, 1], |it| it.size);
    let Some((cursor, (camera, placed, _))) = input.0.zip(scene.active_camera()) else { return };
    let (start, way) = camera.screen_to_ray(&placed, size, cursor);
    let Some(hit) = scene.spatial().ray(start, way, 100.0, Layers::ALL.colliders()) else { return };
    scene
        .get_mut::<RigidBody>(hit.entity)
        .into_iter()
        .for_each(|it| it.apply_impulse_at(way * it.mass * 6.0, hit.point));
}

fn main() -> scoria::Result {
    let mut app = App::new("Physics");
    support::add_floor(&mut app, 400.0)?;
    app.spawn((Transform::at(0.0, -0.5, 0.0), Collider::cuboid(vec3(400.0, 1.0, 400.0))));

    let size = vec3(0.4, 0.4, 0.8);
    let brick = MeshInstance::new(Mesh::cuboid(size), Material::new([0.7, 0.35, 0.25]).with_roughness(0.8));
    for (row, column) in
        (0..8).flat_map(|row| (0..6 - row % 2).map(move |it| (row as f32, it as f32 + (row % 2) as f32 / 2.0)))
    {
        app.spawn((
            Transform::at(0.0, 0.2 + 0.4 * row, 0.82 * column - 2.05),
            brick.clone(),
            RigidBody::dynamic(10.0),
            Collider::cuboid(size),
        ));
    }
    let iron = Material::new([0.4, 0.42, 0.45]).with_metallic(1.0).with_roughness(0.35);
    let ball = app.spawn((
        Transform::at(-4.5, 4.0, 0.0),
        MeshInstance::new(Mesh::sphere(0.7), iron.clone()),
        RigidBody::dynamic(600.0),
        Collider::sphere(0.7),
    ));
    app.add_component(ball, Joint::rope(vec3(-0.5, 7.0, 0.0), 5.0));
    let turning = Joint::hinge(Vec3::ZERO, Vec3::Y).with_motor(Motor::Speed { speed: 2.0, force: 2000.0 });
    app.spawn((
        Transform::at(4.0, 0.25, 0.0),
        MeshInstance::new(Mesh::cuboid(vec3(3.0, 0.4, 0.15)), iron),
        RigidBody::dynamic(50.0),
        Collider::hull(),
        turning,
    ));
    let sensor = app.spawn((Transform::at(4.0, 1.5, 0.0), Collider::cuboid(vec3(4.0, 2.0, 6.0)).sensor()));

    app.spawn((
        Transform::at(2.0, 3.5, 10.0).looking_at(vec3(1.0, 1.5, 0.0)),
        Camera::perspective(0.7),
        Effects::default(),
    ));
    app.debug_draw().set("joints", true)?;
    let contacts = app.events().reader();
    app.add_system(gild_system(contacts, sensor)).add_exclusive_system(shove);
    app.run_from_args()
}
