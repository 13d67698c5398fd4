//! A drive through a city of 90,000 objects, nearly all of them behind a building.
//! O turns occlusion culling off, and holding P shows the depth pyramid that it tests against.

use scoria::prelude::*;

const BLOCKS: i32 = 12;
const PITCH: f32 = 40.0;

#[system(for_each)]
#[filter(component::<Camera>())]
fn drive(transform: &mut Transform, #[resource] time: &Time) {
    let seconds = time.elapsed as f32;
    let eye = vec3(PITCH / 2.0, 2.5, 200.0 * (0.04 * seconds).cos());
    *transform = Transform::from_translation(eye).looking_at(eye + vec3(0.3 * (0.3 * seconds + 1.0).sin(), 0.15, -1.0));
}

#[system]
fn keys(#[resource] input: &Input, #[resource] settings: &mut RenderSettings, #[resource] window: &mut Window) {
    settings.occlusion_culling ^= input.pressed(Key::KeyO);
    settings.debug_view = if input.held(Key::KeyP) { DebugView::DepthPyramid(2) } else { DebugView::Off };
    window.title = format!("City: occlusion culling {}", if settings.occlusion_culling { "on" } else { "off" });
}

fn main() -> scoria::Result {
    let mut app = App::new("City");
    let cube = Handle::new(Mesh::cuboid(Vec3::ONE));
    let paint = |color: [f32; 3]| MeshInstance::new(&cube, Material::new(color).with_roughness(0.8));
    let walls = [[0.75, 0.62, 0.48], [0.55, 0.27, 0.2], [0.7, 0.7, 0.68], [0.4, 0.47, 0.52]].map(paint);
    let (pavement, trunk) = (paint([0.42; 3]), paint([0.2, 0.12, 0.07]));
    let glass = MeshInstance::new(&cube, Material::new([0.04, 0.08, 0.13]).with_roughness(0.2));
    let crown = MeshInstance::new(Mesh::cone(1.3, 4.0), Material::new([0.1, 0.3, 0.1]).with_roughness(0.9));
    app.spawn((
        Transform::IDENTITY,
        MeshInstance::new(Mesh::plane(Vec2::splat(4000.0)), Material::new([0.1; 3]).with_roughness(0.9)),
    ));

    let mut rng = fastrand::Rng::with_seed(3);
    let mut parts: Vec<(Transform, MeshInstance, Static)> = Vec::new();
    for block in (-BLOCKS..=BLOCKS).flat_map(|x| (-BLOCKS..=BLOCKS).map(move |z| vec3(x as f32, 0.0, z as f32) * PITCH))
    {
        let mut add = |turn: Quat, at: Vec3, size: Vec3, look: &MeshInstance| {
            let place = Transform::from_translation(block + turn * at).with_rotation(turn).with_scale(size);
            parts.push((place, look.clone(), Static));
        };
        let floors = rng.u32(3..10);
        let height = floors as f32 * 3.5 + 1.5;
        add(Quat::IDENTITY, Vec3::ZERO, vec3(31.0, 0.3, 31.0), &pavement);
        add(Quat::IDENTITY, Vec3::Y * height / 2.0, vec3(24.0, height, 24.0), &walls[rng.usize(..walls.len())]);
        for side in (0..4).map(|side| Quat::from_rotation_y(side as f32 * std::f32::consts::FRAC_PI_2)) {
            for (floor, bay) in (0..floors).flat_map(|floor| (-2..=2).map(move |bay| (floor as f32, bay as f32))) {
                add(side, vec3(bay * 4.4, floor * 3.5 + 2.4, 12.0), vec3(2.6, 1.9, 0.15), &glass);
            }
            for along in [-9.0, 0.0, 9.0] {
                add(side, vec3(along, 0.8, 14.2), vec3(0.3, 1.6, 0.3), &trunk);
                add(side, vec3(along, 3.4, 14.2), Vec3::ONE, &crown);
            }
        }
    }
    app.world.extend(parts);

    app.spawn((Transform::at(-0.7, 1.0, 0.8).looking_at(Vec3::ZERO), Light::sun(3.0).with_color([1.0, 0.93, 0.8])));
    app.spawn((Transform::IDENTITY, Camera::perspective(1.0)));
    app.environment().ambient = vec3(0.3, 0.36, 0.48);
    app.environment().background = Background::Color(vec3(0.35, 0.55, 0.9));
    app.add_system(drive_system()).add_system(keys_system());
    app.run_from_args()
}
