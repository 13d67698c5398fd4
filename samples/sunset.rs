//! Ridges under a physical sky, with mist in the valleys. The sun sets and rises again, and the arrows hurry it.

use scoria::prelude::*;

#[system(for_each)]
#[filter(component::<Light>())]
fn move_sun(place: &mut Transform, #[resource] input: &Input, #[resource] time: &Time) {
    let hurry = f32::from(input.held(Key::ArrowRight)) - f32::from(input.held(Key::ArrowLeft));
    place.rotation = Quat::from_axis_angle(vec3(-0.8, 0.6, 0.0), (0.01 + 0.3 * hurry) * time.delta) * place.rotation;
}

fn height(at: Vec2) -> f32 {
    let ridge = |octave: i32| {
        let turned = Vec2::from_angle(1.9 * octave as f32).rotate(at) * 0.018 * 1.9f32.powi(octave);
        (1.0 - (turned.x + 1.3 * (0.7 * turned.y).sin()).sin().abs()) * 0.47f32.powi(octave)
    };
    (0..6).map(ridge).sum::<f32>() * 520.0
}

fn main() -> scoria::Result {
    let mut app = App::new("Sunset");
    app.environment().sky = Sky::Atmosphere(Atmosphere::default());
    app.environment().fog = Some(Fog::volumetric(0.0004).with_height(250.0, 0.012));
    app.spawn((Transform::at(-0.3, 0.1, -1.0).looking_at(Vec3::ZERO), Light::sun(5.0).with_shadows()));
    let ground = TerrainLayer::new(Material::new([0.12, 0.14, 0.08]).with_roughness(0.9), 10.0);
    let terrain = Terrain::new(HeightMap::from_fn([1025; 2], height)?, 30.0, 1.0).with(|it| it.layers = vec![ground]);
    app.spawn((Transform::at(0.0, 0.0, -13_000.0), terrain));
    let eye = Transform::at(0.0, 1050.0, 0.0).looking_at(vec3(0.0, 1000.0, -4000.0));
    app.spawn((eye, Camera::default(), Effects::default().with(|it| it.bloom = 0.03), Fly::default()));
    app.add_system(move_sun_system());
    app.run_from_args()
}
