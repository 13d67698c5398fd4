//! A frame with 2,000 decals in view: alone, and among a million. Each figure is the median of five runs.

mod timing;

use scoria::prelude::*;
use timing::Result;

fn scene(count: u32) -> Result<App> {
    let (mut scene, mut rng) = (App::new(""), fastrand::Rng::with_seed(1));
    let down = Transform::at(0.0, 30.0, 0.0).looking_at(Vec3::ZERO);
    scene.spawn((down, Camera::perspective(0.8)));
    scene.spawn((down, Light::sun(2.0)));
    scene.spawn((MeshInstance::new(Mesh::plane(Vec2::splat(2000.0)), Material::default()),));
    let speckles = Map::new(Texture::new([32, 32], Encoding::Srgb, (0..4096).map(|_| rng.u8(..)).collect())?);
    let decal = Decal::new(Material::default().with_map(MapKind::BaseColor, speckles));
    scene.world.extend((0..count).map(|index| {
        let at = match index % (count / 2000) {
            0 => vec3(44.0 * rng.f32() - 22.0, 0.0, 24.0 * rng.f32() - 12.0),
            _ => (Vec3::X * (40.0 + 900.0 * rng.f32().sqrt())).rotate_y(rng.f32() * std::f32::consts::TAU),
        };
        (Transform::from_translation(at).with_rotation(down.rotation), decal.clone())
    }));
    Ok(scene)
}

fn main() -> Result {
    let [few, many] = timing::compare([scene(2000)?, scene(1_000_000)?], [960, 540])?;
    for (name, few, many) in [("host", few.host, many.host), ("frame", few.frame, many.frame)] {
        println!("{name}: {few:.2} ms alone, {many:.2} ms among a million: {:.2} times", many / few);
    }
    Ok(())
}
