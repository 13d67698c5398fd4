//! Tints and fades.

use scoria::prelude::*;

use super::transparency::{assert_middle, glass, pane, veil};
use crate::support::*;

#[test]
fn descendants_inherit_tints_which_multiply_and_follow_a_new_parent() {
    let ((mut scene, _), mut renderer) = (stage(), renderer());
    let [red, green] = [vec3(1.0, 0.5, 0.5), vec3(0.2, 1.0, 0.2)].map(|it| scene.spawn((Tint::new(it),)));
    let (middle, sheet) = (scene.spawn((Parent(red),)), pane(&mut scene, 0.0, unlit(Vec3::ONE)));
    assert_middle(&mut renderer, &mut scene, Vec3::ONE);
    set(&mut scene, sheet, Parent(middle));
    assert_middle(&mut renderer, &mut scene, vec3(1.0, 0.5, 0.5));
    set(&mut scene, middle, Tint::new([0.5, 1.0, 1.0]));
    assert_middle(&mut renderer, &mut scene, Vec3::splat(0.5));
    set(&mut scene, middle, Parent(green));
    assert_middle(&mut renderer, &mut scene, vec3(0.1, 1.0, 0.2));
    edit(&mut scene, green, |it: &mut Tint| it.color = Vec3::X);
    assert_middle(&mut renderer, &mut scene, Vec3::X * 0.5);
    scene.remove_component::<Tint>(green);
    assert_middle(&mut renderer, &mut scene, vec3(0.5, 1.0, 1.0));
    scene.remove_component::<Tint>(middle);
    assert_middle(&mut renderer, &mut scene, Vec3::ONE);
}

#[test]
fn what_fades_shows_no_insides_but_does_show_others_that_fade() {
    let ((mut scene, _), mut renderer) = (stage(), renderer());
    pane(&mut scene, -2.0, unlit(Vec3::Z));
    let [far, near] = [(-1.0, Vec3::Y), (1.0, Vec3::X)].map(|(z, color)| {
        let figure = scene.spawn((Transform::at(0.0, 0.0, z), Tint::default()));
        let insides = [(0.3, unlit(Vec3::ONE)), (0.4, veil(Vec3::ONE, 0.5))];
        for (radius, material) in insides.into_iter().chain([(0.5, unlit(color).with(|it| it.double_sided = true))]) {
            scene.spawn((Parent(figure), MeshInstance::new(Mesh::sphere(radius), material)));
        }
        figure
    });
    for (back, front) in [(1.0, 1.0), (1.0, 0.7), (0.5, 0.25), (0.5, 0.0), (0.0, 0.0), (1.0, 0.0)] {
        [(far, back), (near, front)].into_iter().for_each(|(it, opacity)| set(&mut scene, it, Tint::faded(opacity)));
        assert_middle(&mut renderer, &mut scene, Vec3::Z.lerp(Vec3::Y, back).lerp(Vec3::X, front));
    }
}

#[test]
fn every_kind_of_thing_is_tinted_and_fades() {
    let white = unlit(Vec3::ONE);
    let sheet = |material: Material| MeshInstance::new(Mesh::plane(Vec2::splat(9.0)), material);
    let ground = Terrain::new(HeightMap::from_fn([3, 3], |_| 0.0).unwrap(), 5.0, 1.0)
        .with_layers([TerrainLayer::new(glowing(Vec3::ONE), 1.0)], SplatMap::default());
    let line = PathStyle::new(Look::Line(Stroke::ribbon(white.clone()).with_width(9.0)));
    type Spawn<'a> = &'a dyn Fn(&mut Scene) -> Entity;
    let kinds: &[(&str, Spawn)] = &[
        ("a mask", &|it| it.spawn((upright(), sheet(white.clone().with(|it| it.alpha_mode = AlphaMode::Mask(0.9)))))),
        ("a veil", &|it| it.spawn((upright(), sheet(veil(Vec3::ONE, 1.0))))),
        ("glass", &|it| it.spawn((upright(), sheet(glass(Vec3::ZERO).with_emissive(Vec3::ONE))))),
        ("a sprite", &|it| it.spawn((Transform::IDENTITY, Sprite::new(white.clone(), Vec2::splat(9.0))))),
        ("a terrain", &|it| it.spawn((upright(), ground.clone()))),
        ("a path", &|it| it.spawn(PathDisplay::new(Path::polyline([Vec3::X * -9.0, Vec3::X * 9.0]), [line.clone()]))),
        #[cfg(feature = "shaders")]
        ("a shader", &|it| {
            let code = "void surface(inout Surface it, Point at) { it.base_color = vec3(1.0); }";
            let custom = Some(ShaderInstance::new(Shader::default().with_code("white", code)));
            it.spawn((upright(), sheet(unlit(Vec3::ZERO).with(|it| it.custom = custom))))
        }),
    ];
    let mut chart = Chart::new();
    for (what, spawn) in kinds {
        let entity = spawn(&mut chart.scene);
        for opacity in [1.0, 0.4] {
            set(&mut chart.scene, entity, Tint::new([1.0, 0.5, 0.0]).with(|it| it.opacity = opacity));
            let mean = chart.all().iter().map(|it| it.1).sum::<Vec3>() / (160.0 * 160.0);
            assert!(mean.distance(vec3(1.0, 0.5, 0.0) * opacity) < 0.01, "{what}: {mean}");
        }
        chart.scene.despawn(entity);
    }
}

#[test]
fn water_is_tinted_and_fades() {
    let (mut scene, mut renderer) = (Scene::new(), renderer());
    scene.spawn(overhead(Vec3::Y * 5.0, 2.0));
    scene.environment().ambient = Vec3::ONE;
    let sea = scene.spawn((Transform::IDENTITY, Water::default().with(|it| it.color = Vec3::splat(0.5))));
    let [whole, half, none, red] =
        [Tint::default(), Tint::faded(0.5), Tint::faded(0.0), Tint::new(Vec3::X)].map(|tint| {
            set(&mut scene, sea, tint);
            rgb(&renderer.capture_linear(&mut scene, [33, 33]).unwrap(), 16, 16)
        });
    assert_near(half, whole / 2.0, 0.005);
    assert!(whole.x > 0.3 && none == Vec3::ZERO && (red.x - whole.x).abs() < 0.01 && red.y < 0.05, "{whole} {red}");
}

#[test]
fn a_head_that_begins_to_fade_stays_under_all_its_hair() {
    let ((mut scene, _), mut renderer) = (stage(), renderer());
    let head = scene.spawn((Transform::at(0.0, 0.0, 0.2), MeshInstance::new(Mesh::sphere(1.0), unlit(Vec3::Z))));
    // Two more than the k-buffer holds are nearest the head, in a mesh whose centre lies behind the head's.
    let depths = [-1.9, 1.1, 1.2, 1.3, 1.4, 1.5];
    let corners = depths.iter().flat_map(|&z| [vec3(-2.0, -1.0, z), vec3(2.0, -1.0, z), vec3(0.0, 2.0, z)]);
    let hair = MeshInstance::new(Mesh::new(corners.collect(), (0..18).collect()).unwrap(), veil(Vec3::X, 0.2));
    scene.spawn((Transform::IDENTITY, Parent(head), hair));
    set(&mut scene, head, Tint::faded(0.999));
    assert_middle(&mut renderer, &mut scene, Vec3::X.lerp(Vec3::Z, 0.8f32.powi(5)));
}
