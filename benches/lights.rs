//! Many still lights over a floor: with cached shadows and without the cache, and lit at pixels and at vertices.

mod timing;

use scoria::prelude::*;
use timing::Result;

/// A square of spots, each over a cube, on a floor of tiles a metre wide.
fn lamps(side: u32, light: Light, vertex_lit: bool) -> App {
    let (mut app, material) = (App::new(""), Handle::new(Material::default().with(|it| it.vertex_lit = vertex_lit)));
    let square = |side: u32| {
        (0..side * side).map(move |it| {
            (vec3((it % side) as f32 + 0.5, 0.0, (it / side) as f32 + 0.5) / side as f32 - vec3(0.5, 0.0, 0.5)) * 48.0
        })
    };
    let [tile, cube] =
        [Mesh::plane(Vec2::ONE), Mesh::cuboid(Vec3::splat(0.3))].map(|it| MeshInstance::new(it, &material));
    app.world.extend(square(48).map(|at| (Transform::from_translation(at), tile.clone())));
    app.world.extend(square(16).map(|at| (Transform::from_translation(at + Vec3::Y), cube.clone())));
    app.world
        .extend(square(side).map(|at| (Transform::from_translation(at + vec3(0.5, 2.0, 0.0)).looking_at(at), light)));
    app.spawn((Transform::at(0.0, 4.0, 0.0).looking_at(Vec3::ZERO), Camera::orthographic(49.0)));
    app
}

fn main() -> Result {
    let shadowed = [true, false].map(|cached| {
        let mut app = lamps(16, Light::spot(8.0, 0.4, 0.5).with_range(3.0).with_shadows(), false);
        let mut settings = app.render_settings();
        settings.shadow_cache = cached;
        drop(settings);
        app
    });
    for (name, it) in ["cached", "uncached"].into_iter().zip(timing::compare(shadowed, [720, 720])?) {
        let (shadowed, redrawn) = (it.stats.lights_shadowed, it.stats.shadows_redrawn);
        println!(
            "{name}: {shadowed} lights shadowed, {redrawn} redrawn; frame {:.1} ms, host {:.2} ms",
            it.frame, it.host
        );
    }
    let crowded = [false, true].map(|vertex_lit| lamps(64, Light::point(1.0).with_range(4.0), vertex_lit));
    let [pixels, vertices] = timing::compare(crowded, [720, 720])?;
    println!("4,096 lights: {:.1} ms at pixels, {:.1} ms at vertices", pixels.frame, vertices.frame);
    Ok(())
}
