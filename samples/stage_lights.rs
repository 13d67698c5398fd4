//! A stage in volumetric fog, with the three shapes of area light, a spot with a cookie, and downlights with an IES profile.

use scoria::prelude::*;

/// As a maker's file would have it: a bright core, and a ring around that.
const DOWNLIGHT: &str = "IESNA:LM-63-2002
TILT=NONE
1 -1 1 10 1 1 2 0 0 0
1 1 9
0 8 16 22 28 34 40 44 50 90
0
900 800 420 260 300 520 330 60 10 0";

#[system(for_each)]
fn turn_gobo(place: &mut Transform, _: &Cookie, light: &Light, #[resource] time: &Time) {
    if light.casts_shadows {
        place.rotation *= Quat::from_rotation_z(0.2 * time.delta);
    }
}

/// Rings of coloured dots.
fn gobo() -> scoria::Result<Texture> {
    let texel = |index: usize| {
        let at = vec2((index % 256) as f32, (index / 256) as f32) / 128.0 - 1.0;
        let cell = vec2(at.length() * 2.2, at.to_angle() * 9.0 / std::f32::consts::TAU);
        let open = ((0.3 - (cell.fract_gl() - 0.5).length()) * 20.0).clamp(0.0, 1.0);
        (open * if cell.x < 1.0 { vec3(1.0, 0.8, 0.5) } else { vec3(0.5, 0.75, 1.0) }).extend(1.0)
    };
    Ok(Texture::from_linear([256; 2], &(0..256 * 256).map(texel).collect::<Vec<_>>())?)
}

fn main() -> scoria::Result {
    let mut app = App::new("Stage lights");
    let ground = Material::new(Vec3::splat(0.25)).with_roughness(0.25);
    app.spawn((Transform::IDENTITY, MeshInstance::new(Mesh::plane(Vec2::splat(40.0)), ground)));
    let wall =
        MeshInstance::new(Mesh::cuboid(vec3(40.0, 12.0, 0.2)), Material::new(Vec3::splat(0.4)).with_roughness(0.9));
    app.spawn((Transform::at(0.0, 6.0, -4.0), wall));
    for (x, roughness) in [(-3.0, 0.1), (-1.0, 0.3), (1.0, 0.6), (3.0, 0.2)] {
        let finish = Material::new([0.9, 0.8, 0.7]).with_metallic(f32::from(x < 0.0)).with_roughness(roughness);
        app.spawn((Transform::at(x, 0.6, 0.0), MeshInstance::new(Mesh::sphere(0.6), finish)));
    }

    // A light does not show itself, so each gets a glowing mesh of its shape.
    let lamps = [
        (vec3(-4.5, 1.3, -1.5), Light::rectangle(14.0, 1.2, 2.0), Mesh::cuboid(vec3(1.2, 2.0, 0.0)), [1.0, 0.45, 0.2]),
        (vec3(0.0, 1.9, -2.0), Light::tube(5.0, 2.5, 0.03), Mesh::cuboid(vec3(2.5, 0.05, 0.05)), [0.3, 1.0, 0.8]),
        (vec3(4.4, 1.6, -1.0), Light::sphere(7.0, 0.3), Mesh::sphere(0.3), [1.0, 0.4, 0.9]),
    ];
    for (place, light, mesh, color) in lamps {
        let body = MeshInstance::new(mesh, Material::glow(Vec3::from(color) * 4.0)).with(|it| it.casts_shadows = false);
        let place = Transform::from_translation(place).looking_at(vec3(0.0, place.y, 2.0));
        app.spawn((place, light.with_color(color).with_shadows(), body));
    }
    let profile = Handle::new(Texture::decode(DOWNLIGHT.as_bytes(), Encoding::Linear)?);
    for x in [-4.0, 0.0, 4.0] {
        let place = Transform::at(x, 4.6, -3.6).with_rotation(Quat::from_rotation_x(-1.57));
        app.spawn((place, Light::point(30.0).with_range(9.0), Cookie::new(&profile)));
    }
    let place = Transform::at(3.5, 6.0, -1.5).looking_at(vec3(-0.5, 0.0, 1.0));
    app.spawn((place, Light::spot(900.0, 0.3, 0.35).with_shadows(), Cookie::new(gobo()?)));

    app.environment().fog = Some(Fog::volumetric(0.03));
    app.spawn((Transform::at(2.5, 0.0, -1.0).with_scale(vec3(7.0, 1.2, 5.0)), FogVolume::ellipsoid(0.5)));
    let eye = Transform::at(0.0, 2.2, 8.0).looking_at(Vec3::Y * 1.6);
    app.spawn((eye, Camera::default(), Effects::default().with(|it| it.bloom = 0.04), Orbit::around(Vec3::Y * 1.6)));
    app.add_system(turn_gobo_system());
    app.run_from_args()
}
