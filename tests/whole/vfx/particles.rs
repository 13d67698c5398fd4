//! Particles and sprites.

use scoria::prelude::*;

use crate::support::*;

fn middle(lit: &[Vec2]) -> Vec2 {
    assert!(!lit.is_empty());
    lit.iter().sum::<Vec2>() / lit.len() as f32
}

fn one(material: Material, change: impl FnOnce(&mut Emitter)) -> Emitter {
    Emitter::new(material, 1)
        .with(|it| (it.speed, it.lifetime, it.size) = ([0.0; 2], [2.0; 2], 1.0.into()))
        .with(|it| it.burst(1))
        .with(change)
}

fn veil(color: Vec3) -> Material {
    unlit(color).with(|it| (it.alpha, it.alpha_mode) = (0.5, AlphaMode::Blend))
}

#[test]
fn particles_follow_the_closed_form_of_a_throw_at_any_frame_rate() {
    for (rate, drag) in [(5.0, 0.0), (120.0, 0.0), (5.0, 1.5), (120.0, 1.5)] {
        let (mut chart, start, velocity, gravity, wind) =
            (Chart::new(), vec2(-1.5, -1.0), vec2(3.0, 6.0), vec2(0.0, -9.8), Vec2::X);
        let emitter = Emitter::new(unlit(Vec3::ONE), 16).with(|it| {
            (it.rate, it.lifetime, it.direction, it.speed) =
                (7.5, [0.95; 2], velocity.extend(0.0), [velocity.length(); 2]);
            (it.gravity, it.drag, it.wind, it.size) = (gravity.extend(0.0), drag, wind.extend(0.0), 0.15.into());
        });
        let entity = chart.scene.spawn((emitter,));
        chart.drive(entity, 1.4, rate, |_| Transform::from_translation(start.extend(0.0)));
        let place = |age: f32| match drag {
            0.0 => start + velocity * age + 0.5 * gravity * age * age,
            _ => {
                start
                    + (wind + gravity / drag) * age
                    + (velocity - wind - gravity / drag) * (1.0 - (-drag * age).exp()) / drag
            }
        };
        let ages = (1..=10u8).map(|it| 1.4 - f32::from(it) / 7.5).filter(|&it| it < 0.95);
        chart.assert_shape(0.004, |at| {
            ages.clone().map(|age| 0.075 - (at - place(age)).abs().max_element()).fold(-9.0, f32::max)
        });
    }
}

#[test]
fn particles_follow_an_editors_clock_and_start_afresh_without_it() {
    let [mut played, mut edited] = [(); 2].map(|()| Chart::new());
    let emitter = Emitter::new(unlit(Vec3::ONE), 64)
        .with(|it| (it.rate, it.spread, it.lifetime, it.size) = (20.0, 1.0, [3.0; 2], 0.1.into()))
        .with(|it| it.bursts.push(Burst::new(5)));
    let [first, second] = [&mut played, &mut edited].map(|it| it.scene.spawn((upright(), emitter.clone())));
    played.drive(first, 0.5, 4.0, |_| upright());
    for seconds in [7.0, 7.25, 7.5] {
        edited.scene.editor_view().preview_time = Some(seconds);
        edited.step(0.0);
    }
    assert!(played.lit().len() > 100 && edited.all() == played.all());
    edited.scene.editor_view().preview_time = None;
    edited.drive(second, 0.5, 4.0, |_| upright());
    assert!(edited.all() == played.all());
}

#[test]
fn a_seed_gives_one_picture_and_origins_fill_their_shapes() {
    let picture = |seed: u32, origin: Origin, turbulence: f32| {
        let mut chart = Chart::new();
        let emitter = Emitter::new(veil(Vec3::ONE), 30_000).with(|it| {
            (it.seed, it.origin, it.speed, it.size, it.turbulence) =
                (seed, origin, [0.0; 2], 0.07.into(), [turbulence, 1.0]);
            (it.rate, it.color) = (140_000.0, [Vec3::X, Vec3::Y, Vec3::Z].into());
        });
        let entity = chart.scene.spawn((emitter,));
        chart.drive(entity, 0.2, 10.0, |_| upright());
        chart
    };
    let [first, again, other] = [1, 1, 2].map(|seed| picture(seed, Origin::Ball([0.0, 1.5]), 9.0).all());
    assert!(first == again && first != other);
    picture(1, Origin::Box(vec3(3.0, 1.0, 2.0)), 0.0)
        .assert_shape(0.04, |at| in_rectangle(at, [-1.5, -1.0], [1.5, 1.0]));
    picture(1, Origin::Disc([0.8, 1.5]), 0.0).assert_shape(0.05, |at| 0.35 - (at.length() - 1.15).abs());
    picture(1, Origin::Ball([1.2, 1.2]), 0.0).assert_shape(0.05, |at| 1.2 - at.length());
}

#[test]
fn bursts_come_once_and_an_emitter_past_its_capacity_says_so() {
    let mut chart = Chart::new();
    let bursts = vec![Burst::new(30).with(|it| (it.after, it.every) = (0.25, Some(1.0)))];
    let entity =
        chart.scene.spawn((Emitter::new(veil(Vec3::ONE), 100).with(|it| (it.bursts, it.lingers) = (bursts, true)),));
    let counts = |chart: &mut Chart, seconds: f64| {
        chart.step(seconds);
        chart.renderer.stats().map(|it| [it.particles, it.particles_lost]).unwrap()
    };
    assert_eq!([0.0, 0.2, 0.1, 0.5, 0.5].map(|it| counts(&mut chart, it)), [[0, 0], [0, 0], [30, 0], [30, 0], [30, 0]]);
    edit(&mut chart.scene, entity, |it: &mut Emitter| it.burst(250));
    assert_eq!([0.1, 0.1].map(|it| counts(&mut chart, it)), [[100, 180], [100, 0]]);
    chart.scene.despawn(entity);
    assert_eq!([0.5, 0.45].map(|it| counts(&mut chart, it)), [[100, 0], [0, 0]]);
}

#[test]
fn local_particles_go_with_their_entity_and_others_stay_or_inherit() {
    for (local, inherited, wanted) in [(true, 0.0, 1.0), (false, 0.0, 0.2), (false, 0.5, 0.6)] {
        let mut chart = Chart::new();
        let entity = chart.scene.spawn((one(unlit(Vec3::ONE), |it| {
            (it.local, it.inherited, it.capacity, it.lifetime) = (local, inherited, 9, [0.9; 2])
        }),));
        edit(&mut chart.scene, entity, |it: &mut Emitter| it.bursts = vec![Burst::new(1).with(|it| it.after = 0.2)]);
        chart.drive(entity, 1.0, 8.0, |time| Transform::at(time, 0.0, 0.0));
        assert!((middle(&chart.lit()).x - wanted).abs() < 0.02);
    }
}

#[test]
fn attraction_is_a_spring_and_swirl_turns() {
    let mut chart = Chart::new();
    let spring = one(unlit(Vec3::ONE), |it| {
        (it.direction, it.speed, it.attraction, it.size) = (Vec3::X, [3.0; 2], 4.0, 0.2.into())
    });
    let entity = chart.scene.spawn((spring.clone(),));
    chart.drive(entity, 1.2, 30.0, |_| upright());
    assert!(middle(&chart.lit()).distance(Vec2::X * 1.5 * 2.4f32.sin()) < 0.03);
    chart.scene.despawn(entity);
    let entity = chart.scene.spawn((spring.with(|it| (it.attraction, it.swirl) = (0.0, 4.0)),));
    chart.drive(entity, 0.4, 30.0, |_| upright());
    assert!(middle(&chart.lit()).distance(vec2(1.2, 4.0 * 3.0 * 0.064 / 6.0)) < 0.03);
}

#[test]
fn curves_flip_books_soft_edges_and_light_shape_a_particle() {
    let book = stripes(&[[255, 0, 0], [0, 255, 0], [0, 0, 255], [255, 255, 255]]);
    let (mut chart, material) = (Chart::new(), Material::glow(Vec3::ONE).with_map(MapKind::BaseColor, book));
    chart.scene.spawn((one(material, |it| {
        (it.frames, it.size, it.opacity, it.softness) = ([4, 1].into(), [1.0, 3.0].into(), [1.0, 0.0].into(), 2.0)
    }),));
    chart.scene.spawn((
        Transform { translation: vec3(2.0, 0.0, -0.5), ..upright() },
        MeshInstance::new(Mesh::plane(Vec2::splat(4.0)), unlit(Vec3::ZERO)),
    ));
    chart.step(0.0);
    for (life, frame) in [(0.3, Vec3::Y), (0.6, Vec3::Z)] {
        chart.step(0.6);
        chart.assert_shape(0.005, |at| 0.5 + life - at.abs().max_element());
        chart
            .all()
            .iter()
            .filter(|it| it.1 != Vec3::ZERO)
            .for_each(|it| assert_near(it.1, frame * (1.0 - life) * if it.0.x > 0.0 { 0.25 } else { 1.0 }, 0.01));
    }

    let mut chart = Chart::new();
    chart.scene.spawn((one(matte(), |_| {}),));
    chart.scene.spawn((Transform::at(0.0, 0.0, 2.0), Light::point(4.0)));
    assert_near(chart.all()[80 * 160 + 80].1, Vec3::splat(0.8 / std::f32::consts::PI), 0.01);
}

#[test]
fn particles_sprites_trails_and_meshes_are_ordered_by_depth_together() {
    let (mut chart, mut rng, mut layers) = (Chart::new(), fastrand::Rng::with_seed(1), Vec::new());
    let mover = chart.scene.spawn((Transform::IDENTITY,));
    for index in 0..24 {
        let (depth, color) = (rng.f32() * 8.0, within(&mut rng, Vec3::splat(0.5)) + 0.5);
        let (material, place) = (
            veil(color).with(|it| (it.alpha, it.double_sided) = (0.2, index % 8 == 3)),
            Transform::at(0.0, 0.0, depth),
        );
        match index % 4 {
            0 => chart.scene.spawn((place, one(material, |_| {}))),
            1 => chart.scene.spawn((place, Sprite::new(material, Vec2::ONE))),
            2 => chart.scene.spawn((place, Parent(mover), Trail::new(Stroke::ribbon(material), 9.0))),
            _ => chart
                .scene
                .spawn((place.with_rotation(upright().rotation), MeshInstance::new(Mesh::plane(Vec2::ONE), material))),
        };
        layers.push((depth, color));
    }
    chart.drive(mover, 0.2, 10.0, |time| Transform::at(10.0 * time - 1.0, 0.0, 0.0));
    layers.sort_by(|a, b| a.0.total_cmp(&b.0));
    assert_near(chart.all()[80 * 160 + 80].1, layers.iter().fold(Vec3::ZERO, |under, it| under.lerp(it.1, 0.2)), 0.006);

    // Within one emitter, the oldest has come nearest.
    let mut chart = Chart::new();
    let entity = chart.scene.spawn((Emitter::new(unlit(Vec3::ONE), 9000)
        .with(|it| (it.rate, it.direction, it.color) = (8000.0, Vec3::Z, [Vec3::X, Vec3::Y].into())),));
    chart.drive(entity, 1.5, 10.0, |_| Transform::IDENTITY);
    assert_near(chart.all()[80 * 160 + 80].1, Vec3::Y, 0.01);
}

#[test]
fn a_sprite_shows_its_cell_at_its_size_in_metres_or_pixels() {
    let ((mut scene, _), mut renderer) = (stage(), renderer());
    let atlas = unlit(Vec3::ONE).with_map(MapKind::BaseColor, stripes(&[[255, 0, 0], [0, 255, 0], [0, 0, 255]]));
    let sprite = Sprite::new(atlas, vec2(20.0, 10.0))
        .with_cell([3, 1], 1)
        .with(|it| (it.in_pixels, it.anchor) = (true, Vec2::ZERO));
    let entity = scene.spawn((sprite,));
    let mut green = |scene: &mut Scene| {
        let picture = renderer.capture(scene, [100, 100]).unwrap();
        assert!(picture.pixels().iter().all(|it| it[0] == 0 && it[2] == 0));
        (picture.pixels().iter().position(|it| it[1] == 255), lit_pixels(&picture))
    };
    for depth in [0.0, -70.0] {
        set(&mut scene, entity, Transform::at(0.0, 0.0, depth));
        assert_eq!(green(&mut scene), (Some(50 * 100 + 50), 200));
    }
    let pixel = 75.0 * 25f32.to_radians().tan() / 50.0;
    edit(&mut scene, entity, |it: &mut Sprite| {
        (it.in_pixels, it.size, it.angle) = (false, vec2(30.0, 10.0) * pixel, std::f32::consts::FRAC_PI_2)
    });
    assert_eq!(green(&mut scene), (Some(20 * 100 + 50), 300));
    set(&mut scene, entity, Transform::at(0.0, 0.0, 9.0));
    assert_eq!(green(&mut scene), (None, 0));
}

#[test]
fn a_fast_spark_keeps_its_light_under_temporal_anti_aliasing() {
    let [plain, temporal] = [Effects::NONE, Effects::default()].map(|effects| {
        let mut chart = Chart::new();
        set(&mut chart.scene, chart.camera, effects);
        chart.scene.spawn((
            Transform::at(-1.9, 0.0, 0.0),
            one(Material::glow(Vec3::ONE), |it| (it.direction, it.speed, it.size) = (Vec3::X, [2.0; 2], 0.05.into())),
        ));
        let frames = (0..16).map(|_| {
            chart.scene.time().advance(0.1);
            chart.all().iter().map(|it| it.1.x).sum::<f32>()
        });
        frames.skip(8).sum::<f32>()
    });
    assert!((temporal / plain - 1.0).abs() < 0.2, "{temporal} of {plain}");
}

#[test]
fn bad_emitters_draw_nothing_wrong_and_all_is_freed() {
    let mut chart = Chart::new();
    let empty = memory_when_settled(&mut chart.renderer, &mut chart.scene);
    let spoilt: [fn(&mut Emitter); 7] = [
        |it| it.lifetime = [0.0; 2],
        |it| it.lifetime = [f32::NAN, -1.0],
        |it| it.size = 0.0.into(),
        |it| it.gravity = Vec3::NAN,
        |it| it.speed = [f32::INFINITY; 2],
        |it| (it.capacity, it.rate, it.frames, it.opacity) = (0, f32::INFINITY, [0, 0].into(), 0.0.into()),
        |it| {
            (it.rate, it.scale, it.bursts) = (
                f32::NAN,
                [f32::NAN; 2],
                vec![Burst::new(u32::MAX).with(|it| (it.after, it.every) = (f32::NAN, Some(0.0)))],
            )
        },
    ];
    let mut all: Vec<Entity> =
        spoilt.map(|change| chart.scene.spawn((one(unlit(Vec3::ONE), |it| it.rate = 50.0).with(change),))).into();
    all.push(chart.scene.spawn((
        Transform::from_translation(Vec3::NAN),
        one(unlit(Vec3::ONE), |_| {}),
        Sprite::default(),
    )));
    [0.0, 0.1, 1e6, -5.0, 0.1].into_iter().for_each(|it| chart.step(it));
    assert_eq!(chart.lit(), []);
    all.into_iter().for_each(|it| _ = chart.scene.despawn(it));
    assert_eq!(memory_when_settled(&mut chart.renderer, &mut chart.scene), empty);
}
