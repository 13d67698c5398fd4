//! Shadows, their cache and their budget.

use scoria::Picture;
use scoria::prelude::*;

use super::transparency::glass;
use crate::figure::Figure;
use crate::support::*;

/// The share of light that shadows leave at each pixel.
fn lit_share(renderer: &mut Renderer, scene: &mut Scene, size: [u32; 2]) -> Vec<f32> {
    let [with, without] = [true, false].map(|shadows| {
        renderer.settings.shadows = shadows;
        renderer.capture_linear(scene, size).unwrap()
    });
    with.pixels().iter().zip(without.pixels()).map(|(a, b)| if b[0] > 1e-3 { a[0] / b[0] } else { f32::NAN }).collect()
}

/// Invariant 19, too: each picture is the light's first.
#[test]
fn a_box_shades_the_floor_where_rays_say_at_any_scale() {
    let mut renderer = renderer();
    for (scale, kind) in [0.01, 1.0, 1000.0].into_iter().flat_map(|scale| (0..3).map(move |kind| (scale, kind))) {
        let (mut scene, from) = (Scene::new(), vec3(2.4, 2.2, 1.0));
        let (place, mut camera) = overhead(Vec3::Y * 3.0 * scale, 4.0 * scale);
        camera.projection = Projection::Orthographic { height: 4.0 * scale, near: 0.0, far: 9.0 * scale };
        scene.spawn((place, camera));
        floor(&mut scene, 20.0 * scale);
        scene.spawn((
            Transform::at(0.0, 0.4 * scale, 0.0),
            MeshInstance::new(Mesh::cuboid(Vec3::splat(0.8 * scale)), matte()),
        ));
        let light =
            [Light::sun(2.0), Light::spot(30.0 * scale * scale, 0.8, 0.9), Light::point(30.0 * scale * scale)][kind];
        scene.spawn((Transform::from_translation(from * scale).looking_at(Vec3::ZERO), light.with_shadows()));

        let is_lit = |at: Vec2| {
            let point = vec3(at.x, if at.abs().max_element() < 0.4 { 0.801 } else { 0.0 }, at.y);
            let way = if kind == 0 { from } else { from - point };
            let [a, b] = [vec3(-0.4, 0.0, -0.4), vec3(0.4, 0.8, 0.4)].map(|corner| (corner - point) / way);
            a.min(b).max_element().max(0.0) > a.max(b).min_element()
        };
        let mut dark = 0;
        for (pixel, share) in (0..).zip(lit_share(&mut renderer, &mut scene, [256, 256])).filter(|it| !it.1.is_nan()) {
            let at = (vec2((pixel % 256) as f32, (pixel / 256) as f32) + 0.5) / 64.0 - 2.0;
            // Near the box the edge is sharp, and the shadow starts right at its foot.
            let blur = 0.03 + 0.05 * at.length() * at.length();
            let around = (0..9).map(|it| at + vec2((it % 3 - 1) as f32, (it / 3 - 1) as f32) * blur);
            let on_box = |at: Vec2| at.abs().max_element() < 0.4;
            if around.filter(|&it| on_box(it) == on_box(at)).all(|it| is_lit(it) == is_lit(at)) {
                let at_foot = (at.abs().max_element() - 0.4).abs() < 0.03;
                assert!(
                    at_foot || (share - f32::from(is_lit(at))).abs() < 0.03,
                    "{share} at {at}, light {kind}, scale {scale}"
                );
                dark += usize::from(!is_lit(at));
            }
        }
        assert!(dark > 2000);
    }
}

#[test]
fn no_light_leaks_where_walls_without_thickness_meet() {
    let (mut renderer, mut rng, mut leaks) = (renderer(), fastrand::Rng::with_seed(5), Vec::new());
    for case in 0..12 {
        let (mut scene, turn) = (Scene::new(), Quat::from_rotation_y(rng.f32() * 6.3));
        // No wall is edge on to the light, which would leave it no texels.
        let signs = vec3(if rng.bool() { 1.0 } else { -1.0 }, 1.0, if rng.bool() { 1.0 } else { -1.0 });
        let from = turn * (signs * (within(&mut rng, Vec3::splat(0.3)) + 0.7)).normalize() * 12.0;
        let room = MeshInstance::new(Mesh::cuboid(vec3(6.0, 3.0, 5.0)), matte().with(|it| it.double_sided = true));
        scene.spawn((Transform { rotation: turn, ..Transform::at(0.0, 1.4, 0.0) }, room));
        // It passes through the walls, and is lit outside.
        floor(&mut scene, 30.0);
        let light = if case % 3 == 0 { Light::spot(144.0, 0.5, 0.6) } else { Light::sun(1.0) };
        scene.spawn((Transform::from_translation(from).looking_at(Vec3::ZERO), light.with_shadows()));
        let target = Vec3::Y * 1.4 + within(&mut rng, vec3(1.0, 0.1, 1.0));
        scene.spawn((Transform::at(0.0, 1.4, 0.0).looking_at(target), Camera::perspective(1.8)));
        let shares = lit_share(&mut renderer, &mut scene, [320, 240]);
        assert!(shares.iter().filter(|it| !it.is_nan()).count() > 5_000, "case {case}");
        leaks.extend(shares.into_iter().enumerate().filter(|it| it.1 > 0.02).map(|it| (case, it)));
    }
    assert!(leaks.is_empty(), "{leaks:?}");
}

#[test]
fn a_curved_surface_has_no_acne() {
    for light in [Light::sun(2.0), Light::point(50.0)] {
        let (mut scene, camera) = stage();
        edit(&mut scene, camera, |it: &mut Camera| it.shadow_distance = 20.0);
        scene.spawn((Transform::at(3.0, 2.0, 3.0).looking_at(Vec3::ZERO), light.with_shadows()));
        scene.spawn((MeshInstance::new(Mesh::sphere(1.5).optimized(), matte()),));
        let mut renderer = renderer();
        let shadowed = renderer.capture(&mut scene, [300, 300]).unwrap();
        renderer.settings.shadows = false;

        assert_alike(&shadowed, &renderer.capture(&mut scene, [300, 300]).unwrap(), 12, 30);
    }
}

/// Invariant 20.
#[test]
fn sun_shadows_stay_put_as_the_camera_slides_and_turns() {
    let (mut scene, mut renderer, middle) = (Scene::new(), renderer(), vec3(-37.0, 0.0, -51.0));
    floor(&mut scene, 400.0);
    let mut ring = MeshInstance::new(Mesh::torus(1.0, 0.2), matte());
    ring.receives_shadows = false;
    scene.spawn((Transform::from_translation(middle + Vec3::Y * 20.0), ring));
    scene.spawn((Transform::at(0.01, 1.0, 0.02).looking_at(Vec3::ZERO), Light::sun(2.0).with_shadows()));
    let camera = scene.spawn(overhead(middle + Vec3::Y * 5.0, 8.0));
    let first = renderer.capture(&mut scene, [128, 128]).unwrap();
    assert!(first.pixels().iter().filter(|it| it[0] == 0).count() > 300);
    for (step, turned) in (-20..20).step_by(3).zip([false, true].into_iter().cycle()) {
        let place = overhead(middle + vec3(step as f32 / 16.0, 5.0, step as f32 / 16.0), 8.0).0;
        set(
            &mut scene,
            camera,
            place.with_rotation(Quat::from_rotation_y(f32::from(turned) * std::f32::consts::PI) * place.rotation),
        );
        let picture = renderer.capture(&mut scene, [128, 128]).unwrap();
        for (x, y) in (24..104).flat_map(|x| (24..104).map(move |y| (x, y))) {
            let [u, v] = [x, y].map(|it: i32| if turned { 127 - (it - step) } else { it - step } as u32);
            assert!(
                picture.pixel(u, v)[0].abs_diff(first.pixel(x as u32, y as u32)[0]) <= 2,
                "{x}, {y} at step {step}"
            );
        }
    }
}

fn holed() -> Material {
    let mut map = Map::new(Texture::new([2, 1], Encoding::Srgb, vec![255, 255, 255, 255, 255, 255, 255, 0]).unwrap());
    map.sampler.magnify = scoria::Filter::Nearest;
    matte().with_map(MapKind::BaseColor, map).with(|it| it.alpha_mode = AlphaMode::Mask(0.5))
}

/// The casters hang above the camera, which sees only their shadows. Invariant 18, too: ambient light reaches them.
#[test]
fn casters_cast_their_true_shape_and_obey_their_flags() {
    let (mut scene, mut renderer) = (Scene::new(), renderer());
    let ground = floor(&mut scene, 40.0);
    scene.environment().ambient = Vec3::splat(0.1);
    scene.spawn(overhead(Vec3::Y * 3.0, 8.0));
    scene.spawn((overhead(Vec3::Y, 1.0).0, Light::sun(2.0).with_shadows()));
    let mut dark_at = |scene: &mut Scene, places: [f32; 2]| {
        let picture = renderer.capture_linear(scene, [64, 64]).unwrap();
        places.map(|x| (picture.pixel((32.0 + 8.0 * x) as u32, 32)[0] - 0.08).abs() < 0.002)
    };
    let material = Handle::new(holed());
    let pane = scene.spawn((Transform::at(0.0, 5.0, 0.0), MeshInstance::new(Mesh::plane(Vec2::splat(4.0)), &material)));
    assert_eq!(dark_at(&mut scene, [-1.0, 1.0]), [true, false]);
    material.edit(|it| it.alpha_mode = AlphaMode::Opaque);
    assert_eq!(dark_at(&mut scene, [-1.0, 1.0]), [true, true]);
    edit(&mut scene, ground, |it: &mut MeshInstance| it.receives_shadows = false);
    assert_eq!(dark_at(&mut scene, [-1.0, 1.0]), [false, false]);
    edit(&mut scene, ground, |it: &mut MeshInstance| it.receives_shadows = true);
    edit(&mut scene, pane, |it: &mut MeshInstance| it.casts_shadows = false);
    assert_eq!(dark_at(&mut scene, [-1.0, 1.0]), [false, false]);

    let sideways = Transform::at(0.0, 6.0, 0.0).with_rotation(Quat::from_rotation_z(-std::f32::consts::FRAC_PI_2));
    let cube = scene.spawn((sideways, Model::new(crate::animation::skinning::jointed_cube().load().unwrap())));
    assert_eq!(dark_at(&mut scene, [0.0, 2.0]), [true, false]);
    edit(&mut scene, cube, |it: &mut Pose| it.set_morph("shift", 2.0)).unwrap();
    assert_eq!(dark_at(&mut scene, [0.0, 2.0]), [false, true]);
    edit(&mut scene, cube, |it: &mut Pose| it.set_local("joint", Transform::at(0.0, -5.0, 0.0))).unwrap();
    assert_eq!(dark_at(&mut scene, [-3.0, 2.0]), [true, false]);
    scene.despawn(cube);

    #[cfg(feature = "shaders")]
    {
        let code = "vec3 displace(Vertex at) { return vec3(at.time, 0, 0); }";
        let custom = ShaderInstance::new(Shader::default().with_code("slide", code).with_displacement(3.0));
        scene.spawn((
            Transform::at(0.0, 6.0, 0.0),
            MeshInstance::new(Mesh::sphere(0.5), matte().with(|it| it.custom = Some(custom))),
        ));
        assert_eq!(dark_at(&mut scene, [0.0, 2.0]), [true, false]);
        scene.time().advance(2.0);
        assert_eq!(dark_at(&mut scene, [0.0, 2.0]), [false, true]);
    }
}

/// A scene that edits itself at random, the same way for the same seed.
struct Restless {
    scene: Scene,
    rng: fastrand::Rng,
    camera: Entity,
    lights: Vec<Entity>,
    things: Vec<Entity>,
    meshes: [Handle<Mesh>; 2],
    materials: [Handle<Material>; 4],
}

impl Restless {
    fn new() -> Self {
        let mut scene = Scene::new();
        floor(&mut scene, 200.0);
        let mut lens = Camera::default().with_tone_map(ToneMap::None);
        lens.shadow_distance = 40.0;
        let camera = scene.spawn((Transform::at(0.0, 6.0, 10.0).looking_at(Vec3::ZERO), lens));
        let lights =
            [Light::sun(1.5), Light::spot(60.0, 0.5, 0.8).with_range(20.0), Light::point(20.0).with_range(12.0)];
        let place = |x: f32| Transform::at(x, 5.0, 2.0).looking_at(Vec3::ZERO);
        let lights = lights
            .into_iter()
            .zip([4.0, -3.0, 1.0])
            .map(|(it, x)| scene.spawn((place(x), it.with_shadows())))
            .collect();
        scene.spawn((
            Transform::IDENTITY,
            Model::new(Figure::default().load().unwrap()),
            Animator::playing(Play::clip("Walk").with_repeat(Repeat::Once)),
        ));
        let meshes = [Mesh::cuboid(Vec3::ONE), Mesh::torus(0.8, 0.2).optimized()].map(Handle::new);
        let materials =
            [matte(), holed(), glass(vec3(0.9, 0.4, 0.2)), holed().with(|it| it.alpha_mode = AlphaMode::Blend)]
                .map(Handle::new);
        let mut it =
            Self { scene, rng: fastrand::Rng::with_seed(5), camera, lights, things: Vec::new(), meshes, materials };
        (0..25).for_each(|_| it.add());
        it
    }

    fn add(&mut self) {
        let place = Transform::from_translation(within(&mut self.rng, vec3(9.0, 1.0, 9.0)) + Vec3::Y * 1.5);
        let thing = MeshInstance::new(&self.meshes[self.rng.usize(..2)], &self.materials[self.rng.usize(..4)]);
        self.things.push(self.scene.spawn((place, thing.with_draw_distance(10.0 + 20.0 * self.rng.f32()))));
    }

    fn step(&mut self, frame: u32) {
        let Self { scene, rng, camera, lights, things, meshes, materials } = self;
        let (thing, light, nudge) =
            (things[rng.usize(..things.len())], lights[rng.usize(..3)], within(rng, vec3(1.0, 0.2, 1.0)));
        scene.time().advance(0.02);
        if frame % 50 < 25 {
            let way = vec3(0.25, 0.0, 0.15) * if frame % 100 < 50 { -1.0 } else { 1.0 };
            edit(scene, *camera, |it: &mut Transform| {
                *it = Transform::from_translation(it.translation + way).looking_at(Vec3::ZERO)
            });
        }
        // For a while only a few things move, and the cache looks at those alone.
        match if (70..100).contains(&(frame % 100)) { [0, 5, 9, 10, 15, 23][rng.usize(..6)] } else { rng.u8(..24) } {
            0..5 => edit(scene, thing, |it: &mut Transform| it.translation += nudge),
            5..7 => edit(scene, thing, |it: &mut Transform| it.rotation *= Quat::from_scaled_axis(nudge)),
            7 => edit(scene, light, |it: &mut Transform| {
                *it = Transform::from_translation(it.translation + nudge).looking_at(Vec3::ZERO)
            }),
            8 => edit(scene, light, |it: &mut Light| {
                (it.casts_shadows, it.range) = (rng.u8(..4) > 0, 8.0 + 20.0 * rng.f32())
            }),
            9 => edit(scene, thing, |it: &mut MeshInstance| it.casts_shadows ^= true),
            10 => set(scene, thing, if rng.bool() { Visibility::Hidden } else { Visibility::Visible }),
            11 => meshes[0].edit(|it| *it = Mesh::cuboid(nudge + 1.3)),
            12 => materials[1].edit(|it| it.maps.values_mut().for_each(|map| map.transform.translation.x += 0.3)),
            13 => _ = scene.despawn(things.swap_remove(rng.usize(..things.len()))),
            14 => _ = scene.despawn(things.pop().unwrap()),
            15..17 => self.add(),
            17 => set(scene, thing, Tint::faded(rng.f32() * 1.5)),
            _ => {}
        }
    }
}

#[test]
fn the_cache_changes_no_picture_under_random_edits() {
    let mut both = [true, false].map(|cached| {
        let mut renderer = renderer();
        (renderer.settings.shadow_cache, renderer.settings.shadow_size) = (cached, 512);
        (Restless::new(), renderer, 0)
    });
    for frame in 0..200 {
        let [cached, plain]: [Picture<u8>; 2] = both.each_mut().map(|(it, renderer, redrawn)| {
            it.step(frame);
            let picture = renderer.capture(&mut it.scene, [160, 100]).unwrap();
            *redrawn += renderer.stats().unwrap().shadows_redrawn;
            picture
        });
        assert!(differing(cached.pixels(), plain.pixels(), 1) <= 16, "frame {frame}");
    }
    assert!(both[0].2 < both[1].2);
}

/// Spots in a grid, each over a cube.
fn lamps(side: u32) -> (Scene, Entity, Entity) {
    let (mut scene, cube) = (Scene::new(), MeshInstance::new(Mesh::cuboid(Vec3::splat(0.3)), matte()));
    floor(&mut scene, 200.0);
    let mut last = None;
    for at in (0..side * side)
        .map(|it| vec3((it % side) as f32, 0.0, (it / side) as f32) * 3.0 - vec3(1.5, 0.0, 1.5) * (side - 1) as f32)
    {
        scene.spawn((
            Transform::from_translation(at + vec3(0.5, 2.0, 0.0)).looking_at(at),
            Light::spot(8.0, 0.4, 0.5).with_range(3.0).with_shadows(),
        ));
        last = Some(scene.spawn((Transform::from_translation(at + Vec3::Y), cube.clone())));
    }
    let camera = scene.spawn(overhead(Vec3::Y * 4.0, 3.0 * side as f32));
    (scene, camera, last.unwrap())
}

#[test]
fn still_lights_over_a_still_scene_redraw_nothing_and_a_mover_redraws_its_own() {
    let ((mut scene, _, cube), mut renderer) = (lamps(16), renderer());
    let mut counts = |scene: &mut Scene| {
        let stats = renderer.draw(scene, [256, 256]).and_then(|_| renderer.stats()).unwrap();
        [stats.lights_shadowed, stats.lights_past_budget, stats.shadows_redrawn]
    };
    assert_eq!([counts(&mut scene), counts(&mut scene)], [[256, 0, 256], [256, 0, 0]]);
    edit(&mut scene, cube, |it: &mut Transform| it.translation.y += 0.1);
    assert_eq!(counts(&mut scene), [256, 0, 1]);
    assert_eq!((0..10).map(|_| counts(&mut scene)).last(), Some([256, 0, 0]));
}

#[test]
fn past_the_budget_shadows_fade_without_popping() {
    let ((mut scene, camera, _), mut renderer) = (lamps(3), renderer());
    renderer.settings.shadow_budget = 2;
    let (mut before, mut range) = (None::<[f32; 3]>, [1f32, 0.0]);
    for step in 0..60 {
        // The camera moves by whole pixels.
        set(&mut scene, camera, overhead(vec3(step as f32 / 10.0 - 3.0, 1.5, 0.0), 9.0).0);
        let picture = renderer.capture_linear(&mut scene, [180, 90]).unwrap();
        let under = [0, 30, 60].map(|x| picture.pixel(85 + x - step, 45)[0]);
        assert!(
            before.replace(under).is_none_or(|it| (0..3).all(|at| (it[at] - under[at]).abs() < 0.15)),
            "step {step}"
        );
        range = [range[0].min(under[0]), range[1].max(under[0])];
    }
    assert!(range[0] < 0.01 && range[1] > 0.25, "{range:?}");
    assert_eq!(renderer.stats().map(|it| [it.lights_shadowed, it.lights_past_budget]).unwrap(), [2, 7]);
}

#[test]
fn one_mover_among_many_costs_few_passes() {
    let ((mut scene, _, cube), mut renderer) = (lamps(16), renderer());
    // So many casters and maps take several batches.
    let speck = MeshInstance::new(Mesh::cuboid(Vec3::ONE), matte());
    scene.world.extend((0..40_000).map(|it| (Transform::at(it as f32, -50.0, 0.0), speck.clone())));
    let mut culls = |scene: &mut Scene| {
        edit(scene, cube, |it: &mut Transform| it.translation.x += 0.01);
        renderer.draw(scene, [64, 64]).unwrap();
        renderer.stats().unwrap().passes.iter().filter(|it| it.name == "shadows: cull").count()
    };
    let all: Vec<usize> = (0..16).map(|_| culls(&mut scene)).collect();
    assert!(all[0] >= 8 && all[2..] == [1; 14], "{all:?}");
}

/// The share of a sun that reaches the middle of a floor, from straight above.
fn sunlight(change: impl Fn(&mut Scene)) -> Vec3 {
    let mut scene = Scene::new();
    floor(&mut scene, 40.0);
    scene.spawn(overhead(Vec3::Y * 3.0, 2.0));
    scene.spawn((overhead(Vec3::Y, 1.0).0, Light::sun(std::f32::consts::PI / 0.8).with_shadows()));
    change(&mut scene);
    let mut renderer = renderer();
    renderer.capture(&mut scene, [8, 8]).unwrap();
    scene.time().advance(0.1);
    rgb(&renderer.capture_linear(&mut scene, [33, 33]).unwrap(), 16, 16)
}

#[test]
fn glass_veils_fades_and_particles_cast_tinted_and_partial_shadows_on_what_is_behind_them_alone() {
    let sheet = |scene: &mut Scene, height: f32, material: Material| {
        scene.spawn((Transform::at(0.0, height, 0.0), MeshInstance::new(Mesh::plane(Vec2::splat(4.0)), material)))
    };
    let (tint, veil) = (vec3(0.9, 0.4, 0.1), matte().with(|it| it.alpha = 0.4));
    assert_near(sunlight(|it| _ = sheet(it, 5.0, glass(tint))), tint * 0.96, 0.015);
    assert_near(
        sunlight(|it| _ = [sheet(it, 5.0, glass(tint)), sheet(it, 6.0, veil.clone())]),
        tint * 0.96 * 0.6,
        0.015,
    );
    // One in the cellar takes nothing, with another above or without.
    assert_near(sunlight(|it| _ = sheet(it, -1.0, glass(tint))), Vec3::ONE, 0.005);
    assert_near(
        sunlight(|it| _ = [sheet(it, -1.0, glass(tint)), sheet(it, 6.0, veil.clone())]),
        Vec3::splat(0.6),
        0.015,
    );
    // Nor does a veil shade itself.
    assert_near(sunlight(|it| _ = sheet(it, 1.0, veil.clone())), Vec3::splat(0.4 + 0.6 * 0.6), 0.015);
    // Under glass it takes the glass's shadow, and still not its own.
    let under_glass = sunlight(|it| _ = [sheet(it, 5.0, glass(tint)), sheet(it, 1.0, veil.clone())]);
    assert_near(under_glass, tint * 0.96 * (0.4 + 0.6 * 0.6), 0.015);
    // Of three, the middle one is shaded by one and the lowest by two.
    let stack = sunlight(|it| _ = [1.0, 2.5, 4.0].map(|height| sheet(it, height, veil.clone())));
    assert_near(stack, Vec3::splat(0.4 * 0.6 + 0.6 * (0.4 * 0.6 * 0.6 + 0.6 * 0.6f32.powi(3))), 0.015);
    // And so on down a deep stack.
    let deep = sunlight(|it| {
        (0..8).for_each(|index| _ = sheet(it, 1.25 + 0.5 * index as f32, veil.clone().with(|it| it.alpha = 0.2)))
    });
    let seen = (4..8).rev().fold(0.8f32.powi(8), |under, above| 0.8 * under + 0.2 * 0.8f32.powi(above));
    assert_near(deep, Vec3::splat(seen), 0.015);
    // What begins to fade keeps its light under a clear pane, and glass below a surface does not tint it.
    let slab = |scene: &mut Scene, opacity: f32, casts_shadows: bool| {
        let mesh =
            MeshInstance::new(Mesh::cuboid(vec3(3.0, 0.1, 3.0)), matte()).with(|it| it.casts_shadows = casts_shadows);
        for height in [1.0, 1.2] {
            scene.spawn((Transform::at(0.0, height, 0.0), mesh.clone(), Tint::faded(opacity)));
        }
        sheet(scene, 6.0, glass(Vec3::ONE));
        sheet(scene, 0.2, glass(tint));
    };
    assert_near(sunlight(|it| slab(it, 0.99, true)), Vec3::splat(0.95), 0.03);
    assert_near(sunlight(|it| slab(it, 1.0, false)), Vec3::splat(0.96), 0.05);
    // Holes that are smaller than the filter pass their share.
    let grille = |scene: &mut Scene, opacity: f32| {
        let bar = MeshInstance::new(Mesh::plane(vec2(0.02, 4.0)), matte().with(|it| it.double_sided = true));
        for index in -20..20 {
            scene.spawn((Transform::at(index as f32 * 0.04 + 0.01, 6.0, 0.0), bar.clone(), Tint::faded(opacity)));
        }
    };
    assert_near(sunlight(|it| grille(it, 0.99)), Vec3::splat(0.5), 0.15);
    let ghost = (Transform::at(0.0, 6.0, 0.0), MeshInstance::new(Mesh::sphere(1.0), matte()), Tint::faded(0.7));
    assert_near(sunlight(|it| _ = it.spawn(ghost.clone())), Vec3::splat(0.3), 0.015);
    for (casts_shadows, wanted) in [(true, 0.6 * 0.6), (false, 1.0)] {
        let smoke = Emitter::new(veil.clone(), 8).with(|it| {
            (it.rate, it.speed, it.size, it.opacity) = (0.0, [0.0; 2], 2.0.into(), 1.0.into());
            (it.bursts, it.casts_shadows) = (vec![Burst::new(2)], casts_shadows);
        });
        assert_near(
            sunlight(|it| _ = it.spawn((Transform::at(0.0, 6.0, 0.0), smoke.clone()))),
            Vec3::splat(wanted),
            0.015,
        );
    }
}

#[test]
fn a_suns_shadows_reach_as_far_as_the_camera_sees_and_stay_sharp_near_it() {
    let mut near = None;
    for distance in [20.0, 300.0, 2000.0, 30_000.0] {
        let (mut scene, camera) = stage();
        set(&mut scene, camera, Transform::IDENTITY);
        scene.spawn((Transform::at(-2.0, 0.0, 1.0).looking_at(Vec3::ZERO), Light::sun(3.0).with_shadows()));
        // A wall in each half of the picture, and beside the view a roof that shades its middle.
        for (distance, side) in [(distance, 1.0), (3.0, -1.0)] {
            let middle = vec3(0.0, 0.25 * side, -1.0) * distance;
            for (at, size) in [(middle, vec2(2.0, 0.4)), (middle + vec3(-1.0, 0.0, 0.5) * distance, vec2(0.3, 0.4))] {
                scene.spawn((
                    Transform { translation: at, ..upright() },
                    MeshInstance::new(Mesh::plane(size * distance), matte()),
                ));
            }
        }
        let shares = lit_share(&mut renderer(), &mut scene, [300, 200]);
        assert!(shares[46 * 300 + 150] < 0.02 && shares[46 * 300 + 240] > 0.98, "at {distance} m");
        let row = &shares[154 * 300..155 * 300];
        assert!(row[150] < 0.02 && row.iter().filter(|it| (0.05..0.95).contains(*it)).count() < 12);
        assert_eq!(*near.get_or_insert_with(|| row.to_vec()), row);
    }
}

#[test]
fn a_glowing_mesh_around_a_lamp_is_its_bulb_but_a_glowing_house_is_not() {
    let (mut renderer, even) = (renderer(), matte().with_emissive([1e-3; 3]));
    let windows = even.clone().with_map(MapKind::Emissive, stripes(&[[255; 3], [0; 3]]));
    let [bright, dark] = [255, 0].map(|it| even.clone().with_map(MapKind::Emissive, stripes(&[[it; 3]])));
    let ball = |radius: f32| Mesh::sphere(radius);
    let indices = ball(2.0).indices().chunks(3).flat_map(|it| [it[0], it[2], it[1]]).collect();
    let room = Mesh::new(ball(2.0).positions().to_vec(), indices).unwrap();
    let cases = [
        (ball(0.2), &windows, 1.0, 1.0),
        (ball(0.5), &dark, 1.0, 1.0),
        (ball(0.9), &bright, 1.0, 1.0),
        (ball(0.9), &dark, 1.0, 0.0),
        (ball(2.0), &even, 1.0, 1.0),
        (ball(2.0), &even, -1.0, 1.0),
        (ball(2.0), &windows, 1.0, 0.0),
        (room, &even, 1.0, 0.0),
    ];
    for (case, (mesh, material, mirror, wanted)) in cases.into_iter().enumerate() {
        let mut scene = Scene::new();
        floor(&mut scene, 40.0);
        let camera = scene.spawn(overhead(Vec3::Y, 0.5));
        let place = Transform::at(0.0, 4.0, 0.0);
        scene.spawn((place, Light::point(16.0 * std::f32::consts::PI / 0.8).with_shadows()));
        scene.spawn((Transform { scale: vec3(mirror, 1.0, 1.0), ..place }, MeshInstance::new(mesh, material.clone())));
        let drawn = renderer.capture_linear(&mut scene, [8, 8]).unwrap();
        for picture in [drawn, traced(&mut renderer, (&mut scene, camera), [8, 8], 4)] {
            assert!((mean_luminance(&picture) - wanted).abs() < 0.1, "case {case}: {}", mean_luminance(&picture));
        }
    }
}

#[test]
fn an_inverted_hull_outlines_its_model_and_leaves_it_lit_but_a_room_does_not() {
    let (mut renderer, ball) = (renderer(), Mesh::sphere(1.0));
    let mut look = |shell: Option<(f32, f32)>| {
        let (mut doc, (mut scene, camera)) = (crate::glb::Doc::new(), stage());
        let [white, black] = [0.8, shell.map_or(0.0, |it| it.1)].map(|it| {
            let factors = serde_json::json!({"baseColorFactor": [it, it, it, 1], "metallicFactor": 0});
            doc.add("materials", serde_json::json!({"pbrMetallicRoughness": factors}))
        });
        let inside_out = shell.map(|(radius, _)| {
            let indices = ball.indices().chunks(3).flat_map(|it| [it[0], it[2], it[1]]).collect();
            let mesh = Mesh::new(ball.positions().iter().map(|it| it * radius).collect(), indices).unwrap();
            let mesh = mesh.with_normals(ball.normals().iter().map(|it| -it).collect()).unwrap();
            (mesh.with_uvs(ball.uv_sets().next().unwrap().to_vec()).unwrap(), black)
        });
        for (mesh, material) in inside_out.into_iter().chain([(ball.clone(), white)]) {
            let mesh = doc.mesh(&mesh, material);
            doc.root(serde_json::json!({"mesh": mesh}));
        }
        scene.spawn((Model::new(doc.load().unwrap()),));
        scene.spawn((Transform::IDENTITY, Light::sun(2.0).with_shadows()));
        scene.environment().sky =
            Sky::Image(Texture::from_linear([2, 1], &[[0.5, 0.5, 0.5, 1.0].into(); 2]).unwrap().into());
        set(&mut scene, camera, Transform::at(0.0, 0.0, 2.5));
        let drawn = renderer.capture_linear(&mut scene, [128, 128]).unwrap();
        let middle = |it: &Picture<f32>| (60..68).map(|x| luminance(&it.pixel(x, 64))).sum::<f32>() / 8.0;
        let outline = drawn.pixels().iter().filter(|it| luminance(it) < 0.1).count();
        ([middle(&drawn), middle(&traced(&mut renderer, (&mut scene, camera), [128, 128], 16))], outline)
    };
    let ((bare, none), (outlined, outline)) = (look(None), look(Some((1.08, 0.0))));
    assert!((0..2).all(|it| (outlined[it] / bare[it] - 1.0).abs() < 0.06), "{outlined:?} and {bare:?}");
    assert!(outline > none + 500, "{outline} dark pixels, and {none} without it");
    for (enclosed, _) in [(1.5, 0.0), (1.08, 0.5)].map(|it| look(Some(it))) {
        assert!(enclosed[0] < 0.6 * bare[0] && enclosed[1] < 0.1 * bare[1], "{enclosed:?} and {bare:?}");
    }
}

#[test]
fn cascades_reach_as_far_as_poses_do_and_no_further() {
    let look = |is_posed: bool, distance: f32| {
        let (mut renderer, (mut scene, camera)) = (renderer(), stage());
        set(&mut scene, camera, Transform::IDENTITY);
        let aslant = Transform::IDENTITY.with_rotation(Quat::from_rotation_y(0.5));
        scene.spawn((aslant, Light::sun(3.0).with_shadows()));
        for (depth, size) in [(1.0, 0.5), (0.5, 0.1)] {
            let (mut doc, place) = (crate::animation::skinning::jointed_cube(), vec3(0.1 * (1.0 - depth), 0.0, -depth));
            let transform = Transform::from_translation(place * distance).with_scale(Vec3::splat(size * distance));
            if is_posed {
                doc.json["scenes"][0]["nodes"] = serde_json::json!([0]);
                doc.root(serde_json::json!({"name": "armature", "children": [1]}));
                let figure = scene.spawn((Transform::IDENTITY, Model::new(doc.load().unwrap())));
                renderer.capture(&mut scene, [256, 256]).unwrap();
                let armature = scene.find(figure, "armature").unwrap();
                set(&mut scene, armature, transform);
            } else {
                doc.json["nodes"][0] = serde_json::json!({"mesh": 0});
                doc.json["meshes"][0]["primitives"][0].as_object_mut().unwrap().remove("targets");
                scene.spawn((transform, Model::new(doc.load().unwrap())));
            }
        }
        let picture = renderer.capture(&mut scene, [256, 256]).unwrap();
        (0..16).for_each(|_| _ = renderer.draw(&mut scene, [256, 256]).unwrap());
        let bytes = renderer.stats().unwrap().gpu_memory_bytes;
        renderer.settings.shadows = false;
        assert!(differing(picture.pixels(), renderer.capture(&mut scene, [256, 256]).unwrap().pixels(), 30) > 200);
        (picture, bytes)
    };
    for distance in [3.0, 400.0] {
        let [(rigid, least), (posed, bytes)] = [false, true].map(|it| look(it, distance));
        assert_alike(&posed, &rigid, 8, 50);
        // The atlas keeps the room that it needed before the far pose.
        assert!(distance > 3.0 || bytes < least + (1 << 20), "{bytes} bytes, and {least} without poses");
    }
}

#[test]
fn a_coarse_level_is_not_shadowed_by_the_finer_one_in_the_map() {
    let (mut renderer, (mut scene, camera)) = (renderer(), stage());
    scene.spawn((Transform::IDENTITY, MeshInstance::new(Mesh::sphere(1.0).optimized(), matte())));
    scene.spawn((Transform::IDENTITY, Light::sun(3.0).with_shadows()));
    for distance in [3.0, 4.5, 6.0] {
        set(&mut scene, camera, Transform::at(0.0, 0.0, distance));
        let [plain, shadowed] = [false, true].map(|shadows| {
            renderer.settings.shadows = shadows;
            renderer.capture(&mut scene, [48, 48]).unwrap()
        });
        assert!(lit_pixels(&plain) > 100);
        assert_alike(&shadowed, &plain, 24, 0);
    }
}
