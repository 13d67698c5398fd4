//! Failures of the device, made to order, and of what lies around it.

use scoria::prelude::*;

use crate::figure::Figure;
use crate::support::*;

/// A little of everything that takes memory.
fn small() -> Scene {
    let (mut scene, camera) = stage();
    set(&mut scene, camera, Effects::default());
    scene.spawn((Transform::at(1.0, 1.0, 2.0).looking_at(Vec3::ZERO), Light::spot(20.0, 0.5, 0.9).with_shadows()));
    let striped = matte().with_map(MapKind::BaseColor, stripes(&[[255, 0, 0], [0, 255, 0]]));
    scene.spawn((
        Transform { translation: Vec3::NEG_Z, ..upright() },
        MeshInstance::new(Mesh::plane(Vec2::splat(6.0)), striped),
    ));
    scene.spawn((
        Transform::at(0.0, -1.0, 0.0),
        Model::new(Figure::default().load().unwrap()),
        Animator::playing("Wave"),
        Outline::default(),
    ));
    scene.spawn((Sprite::default(), PathDisplay::new(Path::polyline([Vec3::X, Vec3::Y]), [PathStyle::default()])));
    scene
}

fn capture(renderer: &mut Renderer, scene: &mut Scene) -> scoria::Result<scoria::Picture<u8>> {
    scene.gizmos().line(Vec3::NEG_ONE, Vec3::ONE, Vec3::Z);
    renderer.capture(scene, SIZE)
}

#[test]
fn each_allocation_may_fail_without_a_leak_and_the_next_frame_is_right() {
    let (mut scene, options) = (small(), options());
    let wanted = capture(&mut renderer(), &mut scene).unwrap();
    for after in 0.. {
        options.faults.fail_allocation(after);
        let mut renderer = open_renderer(&options);
        let first = renderer.as_mut().ok().map(|it| capture(it, &mut scene));
        if options.faults.is_pending() {
            println!("{after} allocations failed in turn");
            return assert!(after > 40 && first.unwrap().unwrap() == wanted);
        }
        let why = first.as_ref().map_or(renderer.as_ref().err(), |it| it.as_ref().err()).unwrap();
        assert!(why.is_out_of_memory() && why.to_string().starts_with("no GPU memory for"), "{why}");
        assert_eq!(options.faults.allocations(), 0);
        if let Some(mut renderer) = renderer.ok().filter(|_| after % 12 == 0) {
            assert!(capture(&mut renderer, &mut scene).unwrap() == wanted);
            renderer.close().unwrap();
        }
    }
}

#[test]
fn a_device_that_is_lost_at_any_point_of_a_frame_is_replaced_within_it() {
    let (mut scene, options) = (small(), options());
    let (wanted, mut renderer) = (capture(&mut renderer(), &mut scene).unwrap(), open_renderer(&options).unwrap());
    // In a steady frame: at the picture's allocation, the wait before it, the submission, and the wait after it. Then
    // amid the uploads of a first frame.
    for (steady, after) in [(true, 0), (true, 1), (true, 2), (true, 3), (false, 4), (false, 15)] {
        match steady {
            true => (0..3).for_each(|_| _ = capture(&mut renderer, &mut scene).unwrap()),
            false => renderer = open_renderer(&options).unwrap(),
        }
        options.faults.lose_device(after);
        assert!(capture(&mut renderer, &mut scene).unwrap() == wanted && !options.faults.is_pending(), "{after}");
    }
    renderer.close().unwrap();
    assert_eq!(options.faults.allocations(), 0);
}

#[test]
fn whatever_grows_is_drawn_whole_up_to_the_limit_and_then_refused() {
    let (cube, glow) =
        (MeshInstance::new(Mesh::cuboid(Vec3::splat(0.01)), matte()), Handle::new(Material::glow(Vec3::ONE)));
    type Kind<'a> = (&'a dyn Fn(&mut Scene, usize), fn(&scoria::Stats) -> usize);
    let kinds: [Kind<'_>; 5] = [
        (&|scene, count| _ = scene.world.extend(vec![(cube.clone(),); count]), |it| it.instances_drawn),
        (&|scene, count| _ = scene.world.extend(vec![(Light::point(1.0).with_range(0.01),); count]), |it| {
            it.lights_visible
        }),
        (
            &|scene, count| {
                _ = scene
                    .world
                    .extend(vec![(Transform::IDENTITY.with_scale(Vec3::splat(0.01)), Decal::new(&glow)); count])
            },
            |it| it.decals_visible,
        ),
        (
            &|scene, count| _ = scene.spawn((Emitter::new(&glow, count as u32).with(|it| it.burst(count as u32)),)),
            |it| it.particles,
        ),
        (
            &|scene, count| {
                _ = scene
                    .spawn((MeshInstance::new(Mesh::new(Vec3::AXES.into(), [0, 1, 2].repeat(count)).unwrap(), &glow),))
            },
            |it| it.triangles_drawn as usize,
        ),
    ];
    for (grow, drawn) in kinds {
        let ((mut scene, _), options, mut total) = (stage(), options(), 0);
        options.faults.limit_allocations(2 << 20);
        let mut renderer = open_renderer(&options).unwrap();
        renderer.settings.occlusion_culling = false;
        let why = loop {
            grow(&mut scene, total + 2000);
            total = 2 * total + 2000;
            match renderer.draw(&mut scene, [2, 2]).and_then(|_| renderer.stats()) {
                Ok(stats) => assert_eq!(drawn(&stats), total),
                Err(why) => break why.to_string(),
            }
        };
        assert!(total > 6000 && why.contains("past the device's limit of 2 MiB"), "{why}");
    }
}

#[test]
fn a_damaged_pipeline_cache_is_rewritten_and_a_home_that_cannot_be_written_does_no_harm() {
    let folder = tempfile::tempdir().unwrap();
    let (model, out) = (crate::glb::Doc::cube().save(&folder), folder.path().join("out.png"));
    let render = |home: &std::path::Path| {
        let mut command = scoria();
        command.arg("render").arg(&model).arg("-o").arg(&out).args([
            "--size",
            "32x32",
            "--aa",
            "none",
            "--env",
            "none",
            "--ambient",
            "1",
        ]);
        let result = command
            .env("HOME", home)
            .env_remove("XDG_CACHE_HOME")
            .env("MESA_SHADER_CACHE_DISABLE", "true")
            .output()
            .unwrap();
        assert!(result.status.success() && result.stderr.is_empty(), "{}", String::from_utf8_lossy(&result.stderr));
        read_png(&out)
    };
    let wanted = render(folder.path());
    let cache = std::fs::read_dir(folder.path().join(".cache/scoria")).unwrap().next().unwrap().unwrap().path();
    let damaged: Vec<u8> =
        std::fs::read(&cache).unwrap().iter().enumerate().map(|(at, byte)| byte ^ u8::from(at == 20)).collect();
    std::fs::write(&cache, &damaged).unwrap();
    assert!(render(folder.path()) == wanted && std::fs::read(&cache).unwrap() != damaged);
    // Nothing can be made under a file, even by root.
    assert!(render(&model) == wanted);
}

#[test]
fn a_full_device_uses_system_memory_and_one_that_is_resetting_is_waited_for() {
    let (mut scene, options) = (small(), options());
    options.faults.fill_device_memory();
    let (wanted, mut renderer) = (capture(&mut renderer(), &mut scene).unwrap(), open_renderer(&options).unwrap());
    assert!(capture(&mut renderer, &mut scene).unwrap() == wanted);
    options.faults.lose_device(0);
    options.faults.fail_opening(4);
    assert!(capture(&mut renderer, &mut scene).unwrap() == wanted && !options.faults.is_pending());
    options.faults.fail_opening(1);
    assert!(open_renderer(&options).is_err(), "a first opening is not tried again");
}
