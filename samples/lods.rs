//! 2,500 rocks of 18,000 triangles each, drawn at the detail that their distance needs. Hold L for full detail.

use std::f32::consts::{PI, TAU};

use scoria::prelude::*;

#[system]
fn keys(#[resource] input: &Input, #[resource] settings: &mut RenderSettings) {
    settings.lod_error = if input.held(Key::KeyL) { 0.0 } else { 1.0 };
}

fn rock() -> scoria::Result<Mesh> {
    const SIDE: u32 = 96;
    let surface = |direction: Vec3| {
        let wave = |pitch: f32| {
            (direction * pitch + vec3(direction.y, direction.z, direction.x) * 0.7 * pitch + pitch).sin().element_sum()
                / pitch
        };
        direction * (1.0 + 0.16 * wave(2.3) + 0.12 * wave(5.9) + 0.07 * wave(13.0))
    };
    let directions = (0..SIDE * (SIDE + 1)).map(|index| {
        Quat::from_rotation_y((index % SIDE) as f32 * TAU / SIDE as f32)
            * Quat::from_rotation_x((index / SIDE) as f32 * PI / SIDE as f32)
            * Vec3::Y
    });
    let normal = |direction: Vec3| {
        let (a, b) = direction.any_orthonormal_pair();
        let [a, b] = [a, b].map(|step| surface((direction + step * 0.01).normalize()) - surface(direction));
        a.cross(b).normalize()
    };
    let indices = (0..SIDE * SIDE).flat_map(|here| {
        let next = here - here % SIDE + (here + 1) % SIDE;
        [here, here + SIDE, next, next, here + SIDE, next + SIDE]
    });
    let mesh = Mesh::new(directions.clone().map(surface).collect(), indices.collect())?;
    // Meshes from files get their levels unasked.
    Ok(mesh.with_normals(directions.map(normal).collect())?.optimized())
}

fn main() -> scoria::Result {
    let mut app = App::new("Levels of detail");
    let rock = MeshInstance::new(rock()?, Material::new([0.4, 0.34, 0.3]).with_roughness(0.7));
    let mut rng = fastrand::Rng::with_seed(2);
    app.world.extend((0..2500).map(|index| {
        let at = vec3((index % 50) as f32 - 25.0 + rng.f32(), 0.03, 1.0 - (index / 50) as f32 - rng.f32()) * 6.0;
        let turn = Quat::from_scaled_axis(vec3(rng.f32(), rng.f32(), rng.f32()) * 9.0);
        (
            Transform::from_translation(at).with_rotation(turn).with_scale(Vec3::splat(0.5 + rng.f32())),
            rock.clone(),
            Static,
        )
    }));
    app.spawn((
        Transform::IDENTITY,
        MeshInstance::new(Mesh::plane(Vec2::splat(9000.0)), Material::new([0.5, 0.36, 0.2]).with_roughness(1.0)),
    ));
    app.spawn((Transform::at(-1.0, 0.7, 0.5).looking_at(Vec3::ZERO), Light::sun(4.0)));
    app.spawn((Transform::at(0.0, 4.5, 12.0), Camera::default(), Orbit::around(vec3(0.0, 1.0, -8.0))));
    app.environment().sky = Sky::Daylight;
    app.add_system(keys_system());
    app.run_from_args()
}
