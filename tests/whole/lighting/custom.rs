//! Users' materials.

use scoria::prelude::*;
use scoria::{LoadState, Picture};

use crate::support::*;

fn shader(code: &str) -> Shader {
    Shader::default().with_code("my shader.glsl", code)
}

fn using(custom: ShaderInstance) -> Material {
    glowing(Vec3::ZERO).with(|it| it.custom = Some(custom))
}

fn ball(scene: &mut Scene, x: f32, material: Material) -> Entity {
    scene.spawn((Transform::at(x, 0.0, 0.0), MeshInstance::new(Mesh::sphere(0.4), material)))
}

/// The colours of balls from x = -2 to 2.
fn row(picture: &Picture<u8>) -> [[u8; 3]; 5] {
    [20, 34, 48, 62, 76].map(|x| *picture.pixel(x, 32).first_chunk().unwrap())
}

/// Invariant 10.
#[test]
fn materials_that_differ_in_shader_define_parameter_or_texture_stay_distinct() {
    let (mut scene, _) = stage();
    let pixel = |rgba: [u8; 4]| Map::new(Texture::new([1, 1], Encoding::Srgb, rgba.into()).unwrap());
    let code = "struct Tint { vec3 glow; }; const float ONE = 1.0;
        vec3 glow(Point at) { return sample_image(parameters.image, at).rgb * parameters.tint * ONE; }
        void surface(inout Surface it, Point at) { Tint t = Tint(glow(at)); it.emissive = t.glow * vec3(RED, 1, parameters.blue); }";
    let declare = |code: &str, red: i32| {
        let shader = shader(code).with_parameter("tint", Vec3::ONE)?.with_parameter("image", pixel([255; 4]))?;
        shader.with_parameter("blue", 1)?.with_define("RED", red).map(ShaderInstance::new)
    };
    let plain = declare(code, 1).unwrap();
    let (mut tinted, mut textured) = (plain.clone(), plain.clone());
    tinted.set("tint", Vec3::X).unwrap();
    textured.set("image", pixel([0, 0, 255, 255])).unwrap();
    assert!(tinted.set("tint", 1.0).unwrap_err().to_string().contains("is a vec3"));
    assert!(tinted.set("tnit", Vec3::X).unwrap_err().to_string().contains("tint"));
    let others = [declare(code, 0).unwrap(), declare(&code.replace("RED, 1", "RED, 0"), 1).unwrap()];
    for (x, custom) in (-2..).zip([plain, tinted, textured].into_iter().chain(others)) {
        ball(&mut scene, x as f32, using(custom));
    }
    let wanted = [[255, 255, 255], [255, 0, 0], [0, 0, 255], [0, 255, 255], [255, 0, 255]];
    assert_eq!(row(&renderer().capture(&mut scene, SIZE).unwrap()), wanted);
}

/// Invariant 13.
#[test]
fn every_kind_of_surface_draws_with_a_shader_as_without_under_each_environment() {
    let mut renderer = renderer();
    let custom = ShaderInstance::new(shader(
        "void surface(inout Surface it, Point at) { it.base_color = vec3(0.9, 0.4, 0.2); }",
    ));
    let kinds: [fn(&mut Material); 5] = [
        |_| {},
        |it| it.alpha_mode = AlphaMode::Mask(0.5),
        |it| (it.alpha_mode, it.alpha) = (AlphaMode::Blend, 0.6),
        |it| it.transmission = 0.5,
        |it| (it.clearcoat, it.iridescence, it.anisotropy, it.sheen_color) = (1.0, 1.0, 0.5, Vec3::ONE),
    ];
    for sky in [Sky::None, Sky::Studio] {
        let [got, wanted] =
            [Material::default().with(|it| it.custom = Some(custom.clone())), Material::new([0.9, 0.4, 0.2])].map(
                |base| {
                    let (mut scene, _) = sunlit_stage();
                    scene.environment().sky = sky.clone();
                    scene.environment().background = Background::Color(Vec3::ZERO);
                    (-2..).zip(kinds).for_each(|(x, kind)| _ = ball(&mut scene, x as f32, base.clone().with(kind)));
                    renderer.capture(&mut scene, SIZE).unwrap()
                },
            );
        assert_alike(&got, &wanted, 1, 0);
        assert!(row(&got).iter().all(|it| it[0] > 100), "{:?}", row(&got));
    }
}

#[test]
fn displaced_vertices_are_not_culled_and_stay_within_their_bound() {
    let mut renderer = renderer();
    let mut draw = |x: f32, material: Material| {
        let (mut scene, _) = sunlit_stage();
        ball(&mut scene, x, material);
        renderer.draw(&mut scene, SIZE).unwrap();
        renderer.capture(&mut scene, SIZE).unwrap()
    };
    let moved = shader("vec3 displace(Vertex at) { return vec3(-99, 0, 0); }").with_displacement(20.0);
    let got = draw(20.5, Material::default().with(|it| it.custom = Some(ShaderInstance::new(moved))));
    assert_alike(&got, &draw(0.5, Material::default()), 1, 2);
}

#[test]
fn an_edited_file_reloads_and_a_fault_keeps_the_last_good_shader() {
    let ((mut scene, _), mut renderer, folder) = (stage(), renderer(), tempfile::tempdir().unwrap());
    let path = folder.path().join("Glow é.glsl");
    let save = |color: &str| {
        let code =
            format!("\u{feff}// é\r\nvoid surface(inout Surface it, Point at) {{\r\n it.emissive = {color};\r\n}}");
        std::fs::write(&path, code).unwrap();
    };
    save("vec3(1, 0, 0)");
    scene.assets().reload_on_change(true);
    let shader = scene.assets().shader(&path, Shader::default());
    ball(&mut scene, 0.0, using(ShaderInstance::new(&shader)));
    let mut middle = || row(&renderer.capture(&mut scene, SIZE).unwrap())[2];
    assert_eq!(middle(), [255, 0, 0]);

    save("missing");
    let message = eventually("the error", || {
        assert_eq!(middle(), [255, 0, 0]);
        if let LoadState::Failed(why) = shader.state() { Some(why.to_string()) } else { None }
    });
    assert!(message.contains("Glow é.glsl:3: error: 'missing'"), "{message}");
    assert_eq!(middle(), [255, 0, 0]);

    save("vec3(0, 1, 0)");
    eventually("the new colour", || (middle() == [0, 255, 0]).then_some(()));
    assert!(matches!(shader.state(), LoadState::Ready));
}

#[test]
fn a_broken_shader_harms_no_other_and_names_stay_names() {
    let (mut scene, _) = stage();
    let shaders = [
        "void surface(inout Surface it, Point at) { it.emissive = vec3(1); }",
        "void surface() {}",
        "void surface(",
        "",
    ]
    .map(|code| Handle::new(shader(code)));
    (-2..).zip(&shaders).for_each(|(x, it)| _ = ball(&mut scene, x as f32, using(ShaderInstance::new(it))));
    scene.environment().ambient = Vec3::splat(2.0);
    let seen = row(&renderer().capture(&mut scene, SIZE).unwrap());
    assert!(seen[0] == [255; 3] && seen[1..4].iter().all(|it| it[0] == 255 && it[1] < 99), "{seen:?}");
    for broken in &shaders[1..] {
        assert!(broken.clone().wait().unwrap_err().to_string().starts_with("my shader.glsl:"));
    }
    assert!(shader("").with_define("A 1\n#define B", 1).is_err() && shader("").with_parameter("a; int b", 1).is_err());
}

/// Paints with a shader of its own, or does the same without one. The shader also moves the mesh back by `shift`.
fn painted(base: Material, color: Vec3, shift: f32, by_shader: bool) -> (Material, Vec3) {
    let code = format!(
        "void surface(inout Surface it, Point at) {{ it.base_color = vec3({}, {}, {}); }}
        vec3 displace(Vertex at) {{ return vec3(-9, 0, 0); }}",
        color.x, color.y, color.z
    );
    match by_shader {
        true => (
            base.with(|it| it.custom = Some(ShaderInstance::new(shader(&code).with_displacement(shift)))),
            Vec3::X * shift,
        ),
        false => (base.with(|it| it.base_color = color), Vec3::ZERO),
    }
}

#[test]
fn each_class_has_its_own_pixels_in_every_pass_and_they_share_those_on_an_edge() {
    type Change = fn(&mut Material);
    let kinds: [(Change, f32); 7] = [
        (|_| {}, 0.0),
        (|it| it.roughness = 0.1, 0.0),
        (|it| it.alpha_mode = AlphaMode::Mask(0.5), 0.0),
        (|it| it.double_sided = true, 2.0),
        (|it| it.vertex_lit = true, 1.0),
        (|it| it.transmission = 0.6, 1.0),
        (|it| (it.alpha_mode, it.alpha) = (AlphaMode::Blend, 0.7), 1.0),
    ];
    let [got, wanted] = [true, false].map(|by_shader| {
        let ((mut scene, camera), mut renderer) = (stage(), renderer());
        scene.environment().ambient = Vec3::splat(0.3);
        scene.spawn((Transform::at(0.5, 1.0, 0.6).looking_at(Vec3::ZERO), Light::sun(2.5).with_shadows()));
        let ground = Terrain::new(HeightMap::from_fn([9, 9], |at| at.x.sin()).unwrap(), 1.0, 0.2);
        scene.spawn((Transform::at(0.0, -0.6, 0.0), ground));
        let mut balls = Vec::new();
        for (index, (kind, shift)) in (0u8..).zip(kinds) {
            let color = (vec3(0.37, 0.61, 0.83) * f32::from(index + 1)).fract();
            let (material, offset) = painted(Material::default().with(kind), color, shift, by_shader);
            let place = Transform::from_translation(Vec3::X * (f32::from(index) * 0.75 - 2.25) + offset);
            balls.push(scene.spawn((
                place,
                MeshInstance::new(
                    Mesh::cuboid(vec3(0.8, 0.8 + f32::from(index) * 0.1, 0.5 + f32::from(index) * 0.1)),
                    material,
                ),
            )));
        }
        set(&mut scene, balls[3], Outline::default());
        let effects = Effects::NONE.with(|it| (it.occlusion_radius, it.reflections) = (0.5, true));
        let mut pictures = Vec::new();
        for anti_aliasing in [AntiAliasing::None, AntiAliasing::Msaa4] {
            set(&mut scene, camera, effects.clone().with(|it| it.anti_aliasing = anti_aliasing));
            pictures.push(renderer.capture(&mut scene, [192, 128]).unwrap());
        }

        set(&mut scene, camera, Effects::NONE);
        renderer.settings.debug_view = DebugView::Motion;
        renderer.draw(&mut scene, [192, 128]).unwrap();
        balls.iter().for_each(|&it| edit(&mut scene, it, |it: &mut Transform| it.translation.y += 0.1));
        let picks = [48.0, 96.0, 118.0, 165.0].map(|x| scene.picker().at(vec2(x, 60.0)));
        pictures.push(renderer.capture(&mut scene, [192, 128]).unwrap());
        let hits =
            picks.map(|it| it.hit().map(|hit| (balls.iter().position(|it| *it == hit.entity), hit.normal.round())));
        (pictures, hits)
    });
    got.0.iter().zip(&wanted.0).for_each(|(got, wanted)| assert_alike(got, wanted, 3, 40));
    assert!(got.1 == wanted.1 && got.1.iter().all(Option::is_some), "{:?} {:?}", got.1, wanted.1);
}

#[test]
fn blended_meshes_and_sprites_of_several_shaders_keep_their_order() {
    let (mut renderer, colors) = (renderer(), [Vec3::X, Vec3::Y, Vec3::Z]);
    let veil = unlit(Vec3::ONE).with(|it| (it.alpha_mode, it.alpha) = (AlphaMode::Blend, 0.15));
    let materials = [0, 1, 2].map(|it| Handle::new(painted(veil.clone(), colors[it], 0.0, it > 0).0));
    let ((mut scene, _), mut rng, mut wanted) = (stage(), fastrand::Rng::with_seed(4), Vec3::ZERO);
    for z in (0..24).map(|it| it as f32 * 0.1) {
        let (which, place) = (rng.usize(..3), Transform { translation: Vec3::Z * z, ..upright() });
        match rng.bool() {
            true => scene.spawn((place, MeshInstance::new(Mesh::plane(Vec2::ONE), &materials[which]))),
            false => scene.spawn((place, Sprite::new(&materials[which], Vec2::ONE))),
        };
        wanted = wanted.lerp(colors[which], 0.15);
    }
    assert_near(rgb(&renderer.capture_linear(&mut scene, [33, 33]).unwrap(), 16, 15), wanted, 0.005);
}
