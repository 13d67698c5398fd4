//! Trails: the arcs of two swords on sockets, comets with ribbons, and tubes that cast shadows. Space clears them.

mod support;

use scoria::prelude::*;
use support::figure::Figure;

/// Where an entity is at each time.
struct Flight(fn(f32) -> Vec3, f32);

#[system(for_each)]
fn fly(
    flight: &Flight,
    transform: &mut Transform,
    trail: &mut Trail,
    #[resource] time: &Time,
    #[resource] input: &Input,
) {
    transform.translation = flight.0(time.elapsed as f32 + flight.1);
    if input.pressed(Key::Space) {
        trail.clear();
    }
}

#[system(for_each)]
fn whirl(pose: &mut Pose, #[resource] time: &Time) {
    let (turn, lift) = (7.0 * time.elapsed as f32, 0.75 * (7.0 * time.elapsed as f32 + 1.0).cos());
    for (joint, rotation) in [
        ("Hips", Quat::from_rotation_y(turn)),
        ("LeftArm", Quat::from_rotation_z(1.7 + lift)),
        ("RightArm", Quat::from_rotation_z(lift - 1.7)),
    ] {
        pose.local(joint).and_then(|it| pose.set_local(joint, it.with_rotation(rotation))).expect("the figure has it");
    }
}

fn main() -> scoria::Result {
    let mut app = App::new("Trails");
    support::add_floor(&mut app, 400.0)?;
    <&mut Light>::query().for_each_mut(&mut app.world, |sun| (sun.intensity, sun.color) = (0.7, vec3(0.6, 0.7, 1.0)));
    let shade = |across: fn(f32) -> f32| {
        Texture::new(
            [1, 64],
            Encoding::Srgb,
            (0..64u8).flat_map(|v| [255, 255, 255, (255.0 * across((f32::from(v) + 0.5) / 64.0)) as u8]).collect(),
        )
        .map(|texture| {
            let mut map = Map::new(texture);
            map.sampler.wrap[1] = scoria::Wrap::Clamp;
            map
        })
    };

    let dancer = app.spawn((Model::new(Figure::default().load()?), Animator::playing("Idle")));
    let edge = Handle::new(
        Material::glow(Vec3::splat(2.5))
            .with_map(MapKind::BaseColor, shade(|v| v.powi(3) * (40.0 - 40.0 * v).min(1.0))?),
    );
    for (hand, color) in [("LeftHand", vec3(0.2, 0.6, 1.0)), ("RightHand", vec3(1.0, 0.35, 0.1))] {
        let arc =
            Stroke::new(Section::Fixed(Vec3::Y), &edge).with_width(0.9).with_color(color).with_opacity([1.0, 0.3, 0.0]);
        let blade =
            MeshInstance::new(Mesh::cuboid(vec3(0.015, 0.9, 0.06)), Material::new([0.9; 3]).with_emissive(color));
        app.spawn((Parent(dancer), Socket::new(hand), Transform::at(0.0, -0.55, 0.0), blade, Trail::new(arc, 0.45)));
    }

    let soft = Handle::new(
        Material::glow(Vec3::splat(4.0)).with_map(MapKind::BaseColor, shade(|v| (4.0 * v * (1.0 - v)).powi(4))?),
    );
    for (lead, color) in [(0.0, vec3(1.0, 0.4, 0.08)), (1.3, vec3(0.9, 0.1, 0.6)), (2.6, vec3(0.1, 0.8, 1.0))] {
        let tail = Stroke::ribbon(&soft)
            .with_width(Curve::keyed([(0.0, 0.14), (0.06, 0.3), (1.0, 0.0)]))
            .with_color([color + 0.4, color, color * color])
            .with_opacity([1.0, 0.0]);
        let flight = Flight(
            |time| vec3(3.4 * (1.6 * time).cos(), 3.0 + 0.4 * (3.2 * time).sin(), 1.6 * (1.6 * time).sin() - 1.0),
            lead,
        );
        let head = MeshInstance::new(Mesh::sphere(0.06), Material::new(Vec3::ZERO).with_emissive(6.0 * color + 3.0));
        app.spawn((Transform::IDENTITY, flight, head, Light::point(5.0).with_color(color), Trail::new(tail, 1.2)));
    }

    let glossy = Handle::new(Material::new(Vec3::ONE).with_roughness(0.3));
    let round =
        Stroke::tube(&glossy).with_width([0.2, 0.2, 0.0]).with_color([vec3(1.0, 0.8, 0.1), vec3(0.9, 0.1, 0.05)]);
    let coil = Flight(
        |time| vec3(0.55 * (7.0 * time).cos() - 3.0, 0.95 - 0.8 * (1.4 * time).cos(), 0.55 * (7.0 * time).sin()),
        0.0,
    );
    app.spawn((Transform::IDENTITY, coil, Trail::new(round, 2.0).with(|it| it.points = 160)));
    let star = (0..10u8)
        .map(|it| Vec2::from_angle(f32::from(it) * std::f32::consts::TAU / 10.0) * [0.5, 0.22][usize::from(it % 2)]);
    let ridged = Stroke::new(Section::Tube(star.collect()), &glossy)
        .with_width(0.36)
        .with_color([vec3(0.2, 0.9, 0.5), vec3(0.1, 0.3, 1.0)]);
    let knot = Flight(
        |time| vec3(3.0 + 0.8 * (3.0 * time).sin(), 1.0 + 0.7 * (4.5 * time).sin(), 0.7 * (3.0 * time).cos()),
        0.0,
    );
    app.spawn((Transform::IDENTITY, knot, Trail::new(ridged, 1.8).with(|it| it.points = 128)));

    let (middle, effects) = (Vec3::Y * 1.4, Effects::default().with(|it| it.bloom = 0.08));
    app.spawn((
        Transform::at(0.0, 3.4, 7.0).looking_at(middle),
        Camera::perspective(0.68),
        effects,
        Orbit::around(middle),
    ));
    app.add_system(fly_system()).add_late_system(whirl_system());
    app.run_from_args()
}
