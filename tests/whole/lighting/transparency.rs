//! Surfaces that do not simply cover their pixels: masked, blended, glass, lines and points.

use scoria::prelude::*;
use scoria::{Filter, Topology};

use crate::support::*;

pub(super) fn pane(scene: &mut Scene, z: f32, material: Material) -> Entity {
    let place = Transform { translation: Vec3::Z * z, ..upright() };
    scene.spawn((place, MeshInstance::new(Mesh::plane(Vec2::splat(3.0)), material)))
}

pub(super) fn veil(color: Vec3, alpha: f32) -> Material {
    unlit(color).with(|it| (it.alpha, it.alpha_mode) = (alpha, AlphaMode::Blend))
}

pub(crate) fn glass(tint: Vec3) -> Material {
    Material::new(tint).with_roughness(0.0).with(|it| it.transmission = 1.0)
}

#[track_caller]
pub(super) fn assert_middle(renderer: &mut Renderer, scene: &mut Scene, wanted: Vec3) {
    let got = Vec3::from_slice(&renderer.capture_linear(scene, [33, 33]).unwrap().pixel(16, 16));
    assert!(got.abs_diff_eq(wanted, 0.01), "{got} is not {wanted}");
}

#[test]
fn a_mask_has_holes_that_hide_nothing() {
    let ((mut scene, _), mut renderer) = (stage(), renderer());
    let mut map = Map::new(Texture::new([2, 1], Encoding::Srgb, vec![255, 0, 0, 120, 255, 0, 0, 135]).unwrap());
    map.sampler.magnify = Filter::Nearest;
    let masked = unlit(Vec3::ONE).with_map(MapKind::BaseColor, map).with(|it| it.alpha_mode = AlphaMode::Mask(0.5));
    pane(&mut scene, 1.0, masked);
    scene.spawn((Transform::at(-0.8, 0.0, -1.0), MeshInstance::new(Mesh::sphere(0.3), unlit(Vec3::Y))));
    for _ in 0..3 {
        let picture = renderer.capture(&mut scene, SIZE).unwrap();
        assert_eq!([28, 39, 57].map(|x| picture.pixel(x, 32)), [[0, 0, 0, 255], [0, 255, 0, 255], [255, 0, 0, 255]]);
    }
}

#[test]
fn blended_surfaces_are_laid_on_from_the_back_in_any_order_of_spawning() {
    let (mut renderer, mut rng) = (renderer(), fastrand::Rng::with_seed(1));
    let mut layers: Vec<_> = (0..40).map(|i| (i as f32 * 0.1 - 2.0, within(&mut rng, Vec3::ONE).abs())).collect();
    // The first twenty are behind a wall.
    let wanted = layers[20..].iter().fold(Vec3::X, |under, (_, color)| under.lerp(*color, 0.2));
    for _ in 0..3 {
        let (mut scene, _) = stage();
        rng.shuffle(&mut layers);
        layers.iter().for_each(|&(z, color)| _ = pane(&mut scene, z, veil(color, 0.2)));
        pane(&mut scene, -0.05, unlit(Vec3::X));
        assert_middle(&mut renderer, &mut scene, wanted);
    }
}

#[test]
fn alpha_alone_fades_a_material_made_in_code_but_not_one_that_is_stored_as_opaque() {
    let ((mut scene, _), mut renderer) = (stage(), renderer());
    pane(&mut scene, 0.0, unlit(Vec3::Y));
    let near = pane(&mut scene, 1.0, unlit(Vec3::X));
    let material = scene.get::<MeshInstance>(near).unwrap().material.clone();
    for alpha in [1.0, 0.75, 0.0, 1.0] {
        material.edit(|it| it.alpha = alpha);
        assert_middle(&mut renderer, &mut scene, Vec3::Y.lerp(Vec3::X, alpha));
    }
    for (mode, wanted) in [("", 1.0), (r#", "alpha_mode": "Opaque""#, 1.0), (r#", "alpha_mode": "Auto""#, 0.25)] {
        let text = format!(r#"{{"base_color": [1, 0, 0], "unlit": true, "alpha": 0.25{mode}}}"#);
        material.edit(|it| *it = serde_json::from_str(&text).unwrap());
        assert_middle(&mut renderer, &mut scene, Vec3::Y.lerp(Vec3::X, wanted));
    }
}

#[test]
fn a_blended_surface_is_lit_as_an_opaque_one() {
    let (mut renderer, mut rng) = (renderer(), fastrand::Rng::with_seed(2));
    let (mut scene, _) = sunlit_stage();
    for at in (0..60).map(|_| within(&mut rng, Vec3::splat(2.0))) {
        scene.spawn((Transform::from_translation(at), Light::point(0.4).with_range(1.5)));
    }
    let material = Handle::new(Material::new([0.4, 0.2, 0.1]));
    scene.spawn((MeshInstance::new(Mesh::sphere(1.4), &material),));
    let wanted = renderer.capture(&mut scene, SIZE).unwrap();
    material.edit(|it| it.alpha_mode = AlphaMode::Blend);
    assert_alike(&renderer.capture(&mut scene, SIZE).unwrap(), &wanted, 1, 0);
}

#[test]
fn glass_tints_and_absorbs_what_is_behind_it_blended_or_not() {
    let ((mut scene, _), mut renderer) = (stage(), renderer());
    let glass = Material::new([1.0, 0.5, 1.0]).with_roughness(0.0).with(|it| {
        (it.transmission, it.thickness) = (1.0, 0.5);
        (it.attenuation_color, it.attenuation_distance) = (vec3(1.0, 1.0, 0.5), 0.25);
    });
    pane(&mut scene, 0.0, glass);
    pane(&mut scene, -2.0, unlit(Vec3::ONE));
    let passed = vec3(1.0, 0.5, 0.25) * 0.96;
    assert_middle(&mut renderer, &mut scene, passed);
    pane(&mut scene, -1.0, veil(Vec3::Y, 0.5));
    pane(&mut scene, 1.0, veil(Vec3::Z, 0.25));
    assert_middle(&mut renderer, &mut scene, (passed * vec3(0.5, 1.0, 0.5)).lerp(Vec3::Z, 0.25));
}

#[test]
fn lines_and_points_are_one_pixel_wide_at_any_distance() {
    let mut renderer = renderer();
    let mut count = |topology: Topology, points: Vec<Vec3>| {
        let mut scene = Scene::new();
        scene.spawn((Camera::perspective(std::f32::consts::FRAC_PI_2),));
        let mesh = Mesh::from_topology(topology, points.clone(), (0..points.len() as u32).collect()).unwrap();
        scene.spawn((MeshInstance::new(mesh, Material::default()),));
        lit_pixels(&renderer.capture(&mut scene, [64, 64]).unwrap())
    };
    for distance in [1.0, 900.0] {
        let points = vec![vec3(-0.5, 0.01, -1.0) * distance, vec3(0.5, 0.3, -1.0) * distance];
        assert_eq!((count(Topology::Lines, points.clone()), count(Topology::Points, points)), (32, 2));
    }
    // It leaves the picture at the bottom, on its way past the camera.
    assert_eq!(count(Topology::Lines, vec![vec3(0.02, -1.0, -2.0), vec3(0.02, -1.0, 9.0)]), 16);
}

#[test]
fn a_fade_pays_no_heed_to_the_alpha_of_a_map() {
    let (mut chart, red) = (Chart::new(), Texture::new([1, 1], Encoding::Srgb, vec![255, 0, 0, 0]).unwrap());
    let paint = Handle::new(unlit(Vec3::ONE).with_map(MapKind::BaseColor, Map::new(red)));
    chart.scene.spawn((upright(), MeshInstance::new(Mesh::plane(Vec2::splat(9.0)), &paint)));
    for alpha in [1.0, 0.99, 0.25] {
        paint.edit(|it| it.alpha = alpha);
        assert_near(chart.all()[0].1, Vec3::X * alpha, 2e-3);
    }
}

/// Sheets that all cross, in one mesh, with sprites among them, against sorting along each ray.
#[test]
fn crossing_triangles_and_sprites_are_in_order_at_every_pixel() {
    let (mut chart, mut rng) = (Chart::new(), fastrand::Rng::with_seed(5));
    // The slopes and height of a plane, and its colour. Three are exact whatever lies between; so is a fourth behind them.
    for (sheets, sprites) in [(4, 0), (3, 9)] {
        let layers: Vec<(Vec3, Vec4)> = (0..sheets + sprites)
            .map(|index| {
                (
                    within(&mut rng, Vec3::ONE) * if index < sheets { Vec3::ONE } else { Vec3::Z },
                    within(&mut rng, Vec3::ONE).abs().extend(0.2 + 0.6 * rng.f32()),
                )
            })
            .collect();
        let corners = [vec2(-3.0, -3.0), vec2(3.0, -3.0), vec2(-3.0, 3.0), vec2(3.0, 3.0)];
        let points =
            layers[..sheets].iter().flat_map(|it| corners.map(|at| at.extend(it.0.dot(at.extend(1.0))))).collect();
        let indices = (0..sheets as u32).flat_map(|sheet| [0, 1, 2, 2, 1, 3].map(|it| 4 * sheet + it)).collect();
        let mesh = Mesh::new(points, indices)
            .unwrap()
            .with_colors(layers[..sheets].iter().flat_map(|it| [it.1; 4]).collect())
            .unwrap();
        let mut all = vec![chart.scene.spawn((MeshInstance::new(mesh, veil(Vec3::ONE, 1.0)),))];
        for (plane, color) in &layers[sheets..] {
            all.push(chart.scene.spawn((
                Transform::at(0.0, 0.0, plane.z),
                Sprite::new(veil(color.truncate(), color.w), Vec2::splat(5.0)),
            )));
        }
        let is_wrong = |(at, got): &(Vec2, Vec3)| {
            let mut sorted = layers.clone();
            sorted.sort_by(|a, b| a.0.dot(at.extend(1.0)).total_cmp(&b.0.dot(at.extend(1.0))));
            got.distance(sorted.iter().fold(Vec3::ZERO, |under, it| under.lerp(it.1.truncate(), it.1.w))) > 0.01
        };
        let picture = chart.all();
        // Where two cross within rounding, the order of drawing decides.
        assert!(picture.iter().filter(|it| is_wrong(it)).count() < 100, "{sheets} sheets");
        assert!(picture == chart.all());
        all.into_iter().for_each(|it| _ = chart.scene.despawn(it));
    }
}

#[test]
fn blended_surfaces_in_one_plane_do_not_fight() {
    let ((mut scene, _), mut renderer) = (stage(), renderer());
    let tilted = Transform::IDENTITY.with_rotation(Quat::from_rotation_x(0.9) * Quat::from_rotation_z(0.3));
    for (side, color) in [(9.0, Vec3::X), (7.0, Vec3::Y)] {
        scene.spawn((tilted, MeshInstance::new(Mesh::plane(Vec2::splat(side)), veil(color, 0.5))));
    }
    let picture = renderer.capture_linear(&mut scene, [400, 400]).unwrap();
    let middle = (150..250).flat_map(|y| (150..250).map(move |x| (x, y)));
    middle.for_each(|(x, y)| assert_near(rgb(&picture, x, y), vec3(0.25, 0.5, 0.0), 0.01));
}

/// Any second map takes the long way.
#[test]
fn an_unlit_sprite_looks_the_same_by_the_short_path() {
    let (mut renderer, mut rng) = (renderer(), fastrand::Rng::with_seed(6));
    let mut map = Map::new(Texture::new([16, 16], Encoding::Srgb, (0..1024).map(|_| rng.u8(..)).collect()).unwrap());
    map.transform = scoria::glam::Affine2::from_scale_angle_translation(vec2(1.5, 0.7), 0.4, vec2(0.1, 0.3));
    let short = veil(vec3(1.0, 0.8, 0.6), 0.9).with_emissive(Vec3::Z * 0.1).with_map(MapKind::BaseColor, map);
    let [got, wanted] = [short.clone(), short.with_map(MapKind::Occlusion, stripes(&[[255; 3]]))].map(|material| {
        let (mut scene, _) = stage();
        scene.environment().fog = Some(Fog::new(Vec3::X, 0.1));
        let sprite = Sprite::new(material, vec2(4.0, 3.0))
            .with(|it| (it.angle, it.opacity, it.area) = (0.3, 0.8, [Vec2::splat(0.1), vec2(0.9, 0.6)]));
        scene.spawn((Transform::IDENTITY, sprite));
        renderer.capture(&mut scene, SIZE).unwrap()
    });
    assert_alike(&got, &wanted, 1, 0);
}

#[test]
fn any_number_of_panes_tint_in_turn_with_veils_between_them() {
    let (mut renderer, mut rng) = (renderer(), fastrand::Rng::with_seed(7));
    for count in [2, 3, 6] {
        let ((mut scene, _), mut wanted, mut layers) = (stage(), Vec3::ONE, Vec::new());
        for index in 0..count {
            let tint = within(&mut rng, Vec3::splat(0.25)) + 0.75;
            wanted *= tint * 0.96;
            layers.push((index as f32 * 0.4, glass(tint)));
            // Those in the tail are drawn before any veil.
            if index + 3 >= count {
                wanted = wanted.lerp(Vec3::AXES[index % 3], 0.3);
                layers.push((index as f32 * 0.4 + 0.2, veil(Vec3::AXES[index % 3], 0.3)));
            }
        }
        rng.shuffle(&mut layers);
        layers.into_iter().for_each(|(z, material)| _ = pane(&mut scene, z, material));
        pane(&mut scene, -1.0, unlit(Vec3::ONE));
        assert_middle(&mut renderer, &mut scene, wanted);
    }
}

#[test]
#[cfg(feature = "shaders")]
fn glass_behind_two_other_layers_keeps_its_users_shader() {
    let (mut renderer, paint) =
        (renderer(), "void surface(inout Surface it, Point at) { it.base_color.g = 0.25; it.emissive.b = 0.5; }");
    let shifted = format!("{paint} vec3 displace(Vertex at) {{ return vec3(-4, 0, 0); }}");
    for (code, x) in [(paint, 0.0), (&shifted, 4.0)] {
        let ((mut scene, _), shader) = (stage(), Shader::default().with_code("paint", code).with_displacement(x));
        let far = pane(&mut scene, 0.0, glass(Vec3::ONE).with(|it| it.custom = Some(ShaderInstance::new(shader))));
        set(&mut scene, far, Transform { translation: Vec3::X * x, ..upright() });
        [0.4, 0.8].into_iter().for_each(|z| _ = pane(&mut scene, z, glass(Vec3::ONE)));
        pane(&mut scene, -1.0, unlit(Vec3::splat(0.5)));
        assert_middle(&mut renderer, &mut scene, (vec3(0.5, 0.125, 0.5) * 0.96 + Vec3::Z * 0.5) * 0.96 * 0.96);
    }
}

#[test]
fn a_thin_ball_has_two_walls_and_a_volume_is_seen_through_once() {
    for (thickness, walls) in [(0.0, 2), (1.0, 1)] {
        let ((mut scene, _), tint) = (stage(), vec3(0.9, 0.6, 0.3));
        let ball = glass(tint).with(|it| (it.double_sided, it.thickness) = (true, thickness));
        scene.spawn((MeshInstance::new(Mesh::sphere(1.0), ball),));
        pane(&mut scene, -2.0, unlit(Vec3::ONE));
        assert_middle(&mut renderer(), &mut scene, (tint * 0.96).powf(walls as f32));
    }
}

#[test]
fn each_layer_is_fogged_once() {
    let ((mut scene, _), fog, tint) = (stage(), vec3(0.2, 0.5, 0.8), vec3(0.9, 0.3, 0.6));
    scene.environment().fog = Some(Fog::new(fog, 0.15));
    let through_a_metre = |light: Vec3| fog.lerp(light, (-0.15f32).exp());
    let mut wanted = Vec3::ONE;
    pane(&mut scene, -1.0, unlit(Vec3::ONE));
    for z in [0.0, 1.0, 2.0, 3.0] {
        pane(&mut scene, z, if z == 2.0 { veil(Vec3::X, 0.4) } else { glass(tint) });
        wanted =
            if z == 2.0 { through_a_metre(wanted).lerp(Vec3::X, 0.4) } else { through_a_metre(wanted) * tint * 0.96 };
        if z != 1.0 {
            let eye = (z as u32..5).fold(wanted, |light, _| through_a_metre(light));
            assert_middle(&mut renderer(), &mut scene, eye);
        }
    }
}

#[test]
#[cfg(feature = "shaders")]
fn sprites_of_different_users_shaders_are_in_exact_order() {
    let ((mut scene, _), mut wanted) = (stage(), Vec3::ZERO);
    let painted = |color: &str| {
        let code = format!("void surface(inout Surface it, Point at) {{ it.base_color = vec3({color}); }}");
        veil(Vec3::ONE, 0.3)
            .with(|it| it.custom = Some(ShaderInstance::new(Shader::default().with_code("paint", &code))))
    };
    let materials = [painted("1, 0, 0"), painted("0, 1, 0"), veil(Vec3::Z, 0.3)].map(Handle::new);
    for index in 0..300 {
        scene.spawn((Transform::at(0.0, 0.0, index as f32 * 0.01), Sprite::new(&materials[index % 3], Vec2::ONE)));
        wanted = wanted.lerp(Vec3::AXES[index % 3], 0.3);
    }
    assert_middle(&mut renderer(), &mut scene, wanted);
}
