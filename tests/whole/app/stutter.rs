//! No frame of a running game waits for the driver's compiler.

use scoria::prelude::*;
use scoria::{Picture, Precompile};

use crate::figure::Figure;
use crate::outdoors::impostors::quick_bake;
use crate::support::*;

/// What `draw` has put into a canvas. A capture of the scene itself would wait for specialised pipelines.
fn read_back(renderer: &mut Renderer, canvas: &Handle<Texture>) -> Picture<u8> {
    let mut scene = Scene::new();
    scene.spawn((Transform::at(0.0, 0.0, 5.0), Camera::orthographic(2.0).with_tone_map(ToneMap::None)));
    let screen = unlit(Vec3::ONE).with_map(MapKind::BaseColor, Map::new(canvas));
    scene.spawn((upright(), MeshInstance::new(Mesh::plane(vec2(3.0, 2.0)), screen)));
    renderer.capture(&mut scene, SIZE).unwrap()
}

#[test]
fn no_frame_waits_for_a_pipeline_as_features_come_on_and_each_is_right() {
    let (mut scene, camera) = sunlit_stage();
    let canvas = Handle::new(Texture::canvas(SIZE).unwrap());
    set(&mut scene, camera, Viewport::onto(&canvas));
    let paint = Handle::new(Material::new(vec3(0.8, 0.4, 0.2)));
    scene.spawn((MeshInstance::new(Mesh::sphere(1.0), &paint),));
    let wall = Transform { translation: vec3(0.0, 0.0, -1.5), ..upright() };
    scene.spawn((wall, MeshInstance::new(Mesh::plane(Vec2::splat(9.0)), matte())));

    let ball = MeshInstance::new(Mesh::sphere(0.1), matte());
    let impostor = Impostor::new(quick_bake(ball.clone()));
    let prop = |scene: &mut Scene, x: f32, material: Material| {
        scene.spawn((Transform::at(x, 1.2, 0.5), MeshInstance::new(Mesh::sphere(0.4), material)));
    };
    let effects = |scene: &mut Scene, change: fn(&mut Effects)| edit(scene, camera, change);
    type Change<'a> = &'a dyn Fn(&mut Scene);
    let changes: [(&str, Change); 26] = [
        ("a map", &|_| paint.edit(|it| _ = it.maps.insert(MapKind::BaseColor, stripes(&[[255, 99, 9], [9, 99, 255]])))),
        ("specular", &|_| paint.edit(|it| it.ior = 2.0)),
        ("clearcoat", &|_| paint.edit(|it| it.clearcoat = 1.0)),
        ("sheen", &|_| paint.edit(|it| it.sheen_color = Vec3::splat(0.3))),
        ("iridescence", &|_| paint.edit(|it| it.iridescence = 1.0)),
        ("anisotropy", &|_| paint.edit(|it| it.anisotropy = 0.8)),
        ("a mask", &|it| prop(it, -2.0, matte().with(|it| it.alpha_mode = AlphaMode::Mask(0.5)))),
        ("blending", &|it| prop(it, -1.0, matte().with(|it| it.alpha = 0.5))),
        ("glass", &|it| prop(it, 1.0, Material::default().with(|it| it.transmission = 1.0))),
        ("vertex light", &|it| prop(it, 2.0, matte().with(|it| it.vertex_lit = true))),
        ("a sky", &|it| it.environment().sky = Sky::Studio),
        ("fog", &|it| it.environment().fog = Some(Fog::new(Vec3::ONE, 0.03))),
        ("shadows", &|it| {
            it.spawn((Transform::at(2.0, 2.0, 3.0).looking_at(Vec3::ZERO), Light::spot(9.0, 0.5, 0.9).with_shadows()));
        }),
        ("binned lights", &|it| {
            (0..6u8).for_each(|x| _ = it.spawn((Transform::at(x.into(), 0.0, -1.0), Light::point(0.3))))
        }),
        ("a decal", &|it| _ = it.spawn((Transform::at(-2.0, 0.0, -1.5), Decal::new(unlit(Vec3::Y))))),
        ("a sprite", &|it| _ = it.spawn((Transform::at(2.0, 0.0, 0.0), Sprite::default()))),
        ("a skin", &|it| {
            it.spawn((
                Transform::at(-1.5, -1.5, 0.0),
                Model::new(Figure::default().load().unwrap()),
                Outline::default(),
            ));
        }),
        ("a path", &|it| _ = it.spawn(PathDisplay::new(Path::polyline([Vec3::ONE, -Vec3::X]), [PathStyle::default()]))),
        ("terrain", &|it| {
            let heights = HeightMap::from_fn([9, 9], |at| (at.x * at.y).sin()).unwrap();
            it.spawn((Transform::at(1.0, -1.4, 0.0), Terrain::new(heights, 0.2, 0.1)));
        }),
        ("water", &|it| _ = it.spawn((Transform::at(0.0, -1.7, 0.0), Water::lake(Vec2::splat(3.0))))),
        ("an impostor", &|it| _ = it.spawn((Transform::at(0.0, 1.5, 0.0), ball.clone(), impostor.clone()))),
        ("effects", &|it| set(it, camera, Effects::NONE.with(|it| it.occlusion_radius = 0.5))),
        ("reflections", &|it| effects(it, |it| it.reflections = true)),
        ("bloom", &|it| effects(it, |it| it.bloom = 0.2)),
        ("exposure", &|it| effects(it, |it| it.auto_exposure = Some(0.0))),
        ("MSAA", &|it| effects(it, |it| it.anti_aliasing = AntiAliasing::Msaa4)),
    ];

    let [mut game, mut plain] = [Precompile::Wait, Precompile::Off].map(|when| {
        let mut renderer = renderer();
        renderer.settings.precompile = when;
        renderer
    });
    let stalls = |renderer: &Renderer| renderer.stats().unwrap().pipeline_stalls;
    for (index, (what, change)) in changes.into_iter().enumerate() {
        let before = if index == 0 { 0 } else { stalls(&game) };
        change(&mut scene);
        game.draw(&mut scene, [1, 1]).unwrap();
        assert!(stalls(&game) == before && game.pipeline_progress().is_done(), "{what}");
        // Each comparison compiles much, and has all the features so far.
        if index % 6 == 1 {
            plain.draw(&mut scene, [1, 1]).unwrap();
            let [got, wanted] = [&mut game, &mut plain].map(|it| read_back(it, &canvas));
            assert!(differing(got.pixels(), wanted.pixels(), 2) <= 3 && lit_pixels(&wanted) > 500, "{what}");
        }
    }
    assert!(stalls(&plain) > 4, "without precompiling, frames do wait");
    game.close().unwrap();
}
