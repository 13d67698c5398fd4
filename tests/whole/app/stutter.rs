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

/// A camera that draws into the canvas.
pub(crate) fn canvas_stage() -> (Scene, Entity, Handle<Texture>) {
    let ((mut scene, camera), canvas) = (sunlit_stage(), Handle::new(Texture::canvas(SIZE).unwrap()));
    set(&mut scene, camera, Viewport::onto(&canvas));
    (scene, camera, canvas)
}

/// Turns on each feature and material layer in turn, and calls `frame` with its name. An impostor needs a device that `draws`.
pub(crate) fn turn_features_on(
    scene: &mut Scene,
    camera: Entity,
    draws: bool,
    mut frame: impl FnMut(&mut Scene, &str),
) {
    let paint = Handle::new(Material::new(vec3(0.8, 0.4, 0.2)));
    scene.spawn((MeshInstance::new(Mesh::sphere(1.0), &paint),));
    let wall = Transform { translation: vec3(0.0, 0.0, -1.5), ..upright() };
    scene.spawn((wall, MeshInstance::new(Mesh::plane(Vec2::splat(9.0)), matte())));

    let ball = MeshInstance::new(Mesh::sphere(0.1), matte());
    let impostor = draws.then(|| Impostor::new(quick_bake(ball.clone())));
    let prop = |scene: &mut Scene, x: f32, material: Material| {
        scene.spawn((Transform::at(x, 1.2, 0.5), MeshInstance::new(Mesh::sphere(0.4), material)));
    };
    let effects = |scene: &mut Scene, change: fn(&mut Effects)| edit(scene, camera, change);
    type Change<'a> = &'a dyn Fn(&mut Scene);
    let changes: [(&str, Change); 37] = [
        ("a map", &|_| paint.edit(|it| _ = it.maps.insert(MapKind::BaseColor, stripes(&[[255, 99, 9], [9, 99, 255]])))),
        ("specular", &|_| paint.edit(|it| it.ior = 2.0)),
        ("clearcoat", &|_| paint.edit(|it| it.clearcoat = 1.0)),
        ("sheen", &|_| paint.edit(|it| it.sheen_color = Vec3::splat(0.3))),
        ("iridescence", &|_| paint.edit(|it| it.iridescence = 1.0)),
        ("anisotropy", &|_| paint.edit(|it| it.anisotropy = 0.8)),
        ("a mask", &|it| prop(it, -2.0, matte().with(|it| it.alpha_mode = AlphaMode::Mask(0.5)))),
        ("blending", &|it| prop(it, -1.0, matte().with(|it| it.alpha = 0.5))),
        ("glass", &|it| prop(it, 1.0, Material::default().with(|it| it.transmission = 1.0))),
        ("a leaf", &|it| prop(it, 0.0, matte().with(|it| it.diffuse_transmission = 0.5))),
        ("a fade", &|it| _ = it.spawn((Transform::at(1.0, 0.0, 1.5), ball.clone(), Tint::faded(0.5)))),
        ("vertex light", &|it| prop(it, 2.0, matte().with(|it| it.vertex_lit = true))),
        ("a sky", &|it| it.environment().sky = Sky::Studio),
        ("fog", &|it| it.environment().fog = Some(Fog::new(Vec3::ONE, 0.03))),
        ("shadows", &|it| {
            it.spawn((Transform::at(2.0, 2.0, 3.0).looking_at(Vec3::ZERO), Light::spot(9.0, 0.5, 0.9).with_shadows()));
        }),
        ("an area light", &|it| {
            _ = it.spawn((Transform::at(-1.0, 0.5, 2.0), Light::tube(2.0, 1.0, 0.1).with_shadows()))
        }),
        ("a cookie", &|it| {
            it.spawn((
                Transform::at(0.0, 0.0, 3.0),
                Light::spot(5.0, 0.3, 0.6),
                Cookie::new(stripes(&[[255, 9, 9], [9, 9, 255]]).texture),
            ));
        }),
        ("lit fog", &|it| it.environment().fog = Some(Fog::volumetric(0.03))),
        ("a fog volume", &|it| _ = it.spawn((Transform::at(1.0, -1.0, 1.0), FogVolume::ellipsoid(2.0)))),
        ("an atmosphere", &|it| it.environment().sky = Sky::Atmosphere(Atmosphere::default())),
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
        ("an impostor", &|scene| {
            impostor.iter().for_each(|it| _ = scene.spawn((Transform::at(0.0, 1.5, 0.0), ball.clone(), it.clone())))
        }),
        ("effects", &|it| set(it, camera, Effects::NONE.with(|it| it.occlusion_radius = 0.5))),
        ("reflections", &|it| effects(it, |it| it.reflections = true)),
        ("bloom", &|it| effects(it, |it| it.bloom = 0.2)),
        ("live GI", &|it| effects(it, |it| it.live_gi = true)),
        ("no live GI", &|it| effects(it, |it| it.live_gi = false)),
        ("motion blur", &|it| effects(it, |it| it.motion_blur = 0.5)),
        ("depth of field", &|it| effects(it, |it| it.depth_of_field = Some(DepthOfField::new(1.0, 0.2)))),
        ("exposure", &|it| effects(it, |it| it.auto_exposure = Some(0.0))),
        ("MSAA", &|it| effects(it, |it| it.anti_aliasing = AntiAliasing::Msaa4)),
    ];

    for (what, change) in changes {
        change(scene);
        frame(scene, what);
    }
}

/// A shader with a colour of its own, on a material whose kind follows from its number too.
pub(crate) fn numbered_material(number: u32) -> Material {
    let code = format!(
        "void surface(inout Surface it, Point at) {{ it.base_color = fract(vec3(0.37, 0.61, 0.83) * {number}.5); it.alpha = at.uv.x + 0.2; }}
        vec3 displace(Vertex at) {{ return at.normal * 0.1 * at.uv.y; }}"
    );
    let shader =
        Shader::default().with_code("numbered.glsl", &code).with_displacement(if number % 5 == 3 { 0.1 } else { 0.0 });
    matte().with(|it| {
        it.custom = Some(ShaderInstance::new(shader));
        match number % 5 {
            1 => it.alpha_mode = AlphaMode::Mask(0.5),
            2 => it.alpha_mode = AlphaMode::Blend,
            4 => it.transmission = 0.5,
            _ => {}
        }
    })
}

/// Loads ten users' shaders on hidden balls, until `frame` says that they are ready, and then shows them one by one.
pub(crate) fn bring_shaders_in(scene: &mut Scene, mut frame: impl FnMut(&mut Scene, &str) -> bool) {
    let ball = |number: u32| {
        let place = Transform::at(number as f32 * 0.5 - 2.25, -0.5, 1.5);
        scene.spawn((place, MeshInstance::new(Mesh::sphere(0.3), numbered_material(number)), Visibility::Hidden))
    };
    let balls: Vec<Entity> = (0..10).map(ball).collect();
    assert!(!frame(scene, "ten shaders"), "they take some time");
    eventually("the shaders", || frame(scene, "compiling").then_some(()));
    for (number, ball) in balls.into_iter().enumerate() {
        scene.remove_component::<Visibility>(ball);
        assert!(frame(scene, if number == 9 { "all shaders" } else { "a shader" }));
    }
}

fn game_renderer(options: &DeviceOptions) -> Renderer {
    let mut renderer = open_renderer(options).unwrap();
    renderer.settings.precompile = Precompile::Wait;
    renderer
}

/// Draws a frame, which must not wait, and says whether all pipelines are ready.
#[track_caller]
pub(crate) fn draw_smoothly(renderer: &mut Renderer, scene: &mut Scene, what: &str) -> bool {
    let before = renderer.stats().unwrap().pipeline_stalls;
    renderer.draw(scene, [1, 1]).unwrap();
    assert_eq!(renderer.stats().unwrap().pipeline_stalls, before, "{what}");
    renderer.pipeline_progress().is_done()
}

/// With `EVERY_FRAME` set, it compares every frame, and takes some minutes.
#[test]
#[cfg(feature = "shaders")]
fn no_frame_waits_for_a_pipeline_as_features_and_shaders_come_on_and_each_is_right() {
    let ((mut scene, camera, canvas), mut game, mut plain) = (canvas_stage(), game_renderer(&options()), renderer());
    let compared = ["specular", "blending", "shadows", "terrain", "MSAA", "all shaders"];
    let mut frame = |scene: &mut Scene, what: &str| {
        let is_done = draw_smoothly(&mut game, scene, what);
        // Each comparison compiles much, and has all the features so far. A capture would finish the shaders.
        if what != "ten shaders"
            && what != "compiling"
            && (compared.contains(&what) || std::env::var_os("EVERY_FRAME").is_some())
        {
            plain.draw(scene, [1, 1]).unwrap();
            let [got, wanted] = [&mut game, &mut plain].map(|it| read_back(it, &canvas));
            assert!(differing(got.pixels(), wanted.pixels(), 2) <= 3 && lit_pixels(&wanted) > 500, "{what}");
        }
        is_done
    };
    turn_features_on(&mut scene, camera, true, |scene, what| assert!(frame(scene, what), "{what}"));
    bring_shaders_in(&mut scene, &mut frame);
    assert!(plain.stats().unwrap().pipeline_stalls > 4, "without precompiling, frames do wait");
    game.close().unwrap();
}

#[test]
#[cfg(feature = "shaders")]
fn whatever_is_hidden_has_its_shader_ready_when_it_shows() {
    let ((mut scene, ..), mut game) = (canvas_stage(), game_renderer(&options()));
    draw_smoothly(&mut game, &mut scene, "the first frame");
    let line = PathStyle::new(Look::Line(Stroke::tube(numbered_material(10))));
    let pass = Shader::default().with_code("p", "vec4 pass(Pixel at) { return color_at(at.uv).brga; }");
    type Spawn<'a> = &'a dyn Fn(&mut Scene) -> Entity;
    let spawns: [(&str, Spawn); 4] = [
        ("a sprite", &|it| it.spawn((Transform::IDENTITY, Sprite::new(numbered_material(0), Vec2::ONE)))),
        ("an emitter", &|it| it.spawn((Transform::IDENTITY, Emitter::new(numbered_material(5), 10)))),
        ("a path", &|it| it.spawn(PathDisplay::new(Path::polyline([Vec3::ONE, Vec3::X]), [line.clone()]))),
        ("a pass", &|it| it.spawn((Pass::new(Stage::Display, ShaderInstance::new(pass.clone())),))),
    ];
    for (what, spawn) in spawns {
        let entity = spawn(&mut scene);
        scene.add_component(entity, Visibility::Hidden);
        assert!(!draw_smoothly(&mut game, &mut scene, what), "{what} takes some time");
        eventually(what, || draw_smoothly(&mut game, &mut scene, what).then_some(()));
        scene.remove_component::<Visibility>(entity);
        assert!(draw_smoothly(&mut game, &mut scene, what), "{what}");
    }
    scene.spawn((Transform::IDENTITY, Decal::new(numbered_material(15))));
    assert!(draw_smoothly(&mut game, &mut scene, "a decal"), "a decal has no use for one");
}

#[test]
#[cfg(feature = "shaders")]
fn a_faded_copy_of_a_material_keeps_its_shader_and_one_whose_file_is_missing_is_magenta() {
    let red = Shader::default().with_code("s", "void surface(inout Surface it, Point at) { it.base_color.gb *= 0; }");
    let paint = unlit(Vec3::ONE).with(|it| it.custom = Some(ShaderInstance::new(red)));
    let ((mut scene, _, canvas), mut game) = (canvas_stage(), game_renderer(&options()));
    let ball = scene.spawn((MeshInstance::new(Mesh::sphere(1.0), paint.clone()),));
    draw_smoothly(&mut game, &mut scene, "the first frame");

    set(&mut scene, ball, MeshInstance::new(Mesh::sphere(1.0), paint.with(|it| it.alpha = 0.9)));
    assert!(!draw_smoothly(&mut game, &mut scene, "the copy"));
    assert!(matches!(read_back(&mut game, &canvas).pixel(48, 32), [100..=255, 0, 0, _]));

    let missing = scene.assets().shader("missing.glsl", Shader::default());
    assert!(missing.clone().wait().is_err());
    let paint = unlit(Vec3::ONE).with(|it| it.custom = Some(ShaderInstance::new(missing)));
    set(&mut scene, ball, MeshInstance::new(Mesh::sphere(1.0), paint));
    draw_smoothly(&mut game, &mut scene, "the missing file");
    assert!(matches!(read_back(&mut game, &canvas).pixel(48, 32), [100..=255, 0..=60, 100..=255, _]));
}

#[test]
#[cfg(feature = "shaders")]
fn an_edit_of_a_shader_or_a_new_role_shows_the_old_look_until_it_is_ready() {
    let code = |color: &str| {
        Shader::default()
            .with_code("s", &format!("void surface(inout Surface it, Point at) {{ it.base_color = {color}; }}"))
    };
    let shader = Handle::new(code("vec3(1, 0, 0)"));
    let paint = Handle::new(unlit(Vec3::ONE).with(|it| it.custom = Some(ShaderInstance::new(&shader))));
    let ((mut scene, _, canvas), mut game) = (canvas_stage(), game_renderer(&options()));
    scene.spawn((MeshInstance::new(Mesh::sphere(1.0), &paint),));
    // Whether all is ready, and whether anything is blended.
    let frame = |game: &mut Renderer, scene: &mut Scene| {
        let is_done = draw_smoothly(game, scene, "a frame");
        (is_done, game.stats().unwrap().passes.iter().any(|it| it.name == "blend"))
    };
    assert_eq!(frame(&mut game, &mut scene), (true, false), "the first frame has all");

    paint.edit(|it| it.alpha = 0.5);
    assert_eq!(frame(&mut game, &mut scene), (false, false), "it stays opaque, with its shader");
    assert!(eventually("the fade", || Some(frame(&mut game, &mut scene)).filter(|it| it.0)).1);
    assert_eq!(read_back(&mut game, &canvas).pixel(48, 32)[1..3], [0, 0]);

    shader.set(code("vec3(0, 1, 0)"));
    assert!(!frame(&mut game, &mut scene).0);
    assert_eq!(read_back(&mut game, &canvas).pixel(48, 32)[1..3], [0, 0], "it is still red");
    frame(&mut game, &mut scene);
    assert!(matches!(read_back(&mut game, &canvas).pixel(48, 32), [0, 100..=255, 0, _]));
}

#[test]
#[cfg(feature = "shaders")]
fn a_shader_is_loading_until_its_pipelines_are_ready_and_nothing_is_drawn_plain_meanwhile() {
    let red = Shader::default().with_code("s", "void surface(inout Surface it, Point at) { it.base_color.gb *= 0; }");
    let ((mut scene, _, canvas), mut game, red) = (canvas_stage(), game_renderer(&options()), Handle::new(red));
    let paint = Handle::new(unlit(Vec3::ONE).with(|it| it.custom = Some(ShaderInstance::new(&red))));
    let swapped = scene.spawn((Transform::at(-2.0, 0.0, 0.0), MeshInstance::new(Mesh::sphere(0.5), unlit(Vec3::Y))));
    draw_smoothly(&mut game, &mut scene, "the first frame");

    edit(&mut scene, swapped, |it: &mut MeshInstance| it.material = paint.clone());
    scene.spawn((MeshInstance::new(Mesh::sphere(0.5), &paint),));
    scene.spawn((Transform::at(2.0, 0.0, 0.0), Sprite::new(&paint, Vec2::ONE)));
    assert!(
        !draw_smoothly(&mut game, &mut scene, "the shader") && matches!(red.state(), scoria::LoadState::Loading(_))
    );
    let shown = |game: &mut Renderer| {
        let picture = read_back(game, &canvas);
        [21, 48, 75].map(|x| picture.pixel(x, 32))
    };
    assert_eq!(shown(&mut game), [[0, 255, 0, 255], [0, 0, 0, 255], [0, 0, 0, 255]]);
    eventually("the shader", || draw_smoothly(&mut game, &mut scene, "compiling").then_some(()));
    assert!(matches!(red.state(), scoria::LoadState::Ready));
    assert_eq!(shown(&mut game), [[255, 0, 0, 255]; 3]);
}

#[test]
#[cfg(feature = "shaders")]
fn a_gpu_pass_starts_once_its_shaders_are_ready_and_the_tracer_once_its_own_are_and_no_frame_waits() {
    use std::sync::Arc;
    use std::sync::atomic::{AtomicU32, Ordering};

    use scoria::{Argument, GpuBuffer, GpuFrame, GpuPass, GpuPasses, GpuView};

    struct Fill(Arc<AtomicU32>, GpuBuffer<u32>, [Handle<Shader>; 2]);
    impl GpuPass for Fill {
        fn shaders(&self) -> &[Handle<Shader>] {
            &self.2
        }

        fn compute(&mut self, frame: &mut GpuFrame<'_>) -> scoria::Result {
            self.1.resize(1);
            match self.0.fetch_add(1, Ordering::Relaxed) {
                0 => frame.dispatch("start", &self.2[0], [1; 3], [Argument::buffer("it", &mut self.1)]),
                _ => Ok(()),
            }
        }

        fn draw(&mut self, view: &mut GpuView<'_>) -> scoria::Result {
            view.draw("fill", &self.2[1], 3, Blend::Add, [Argument::buffer("it", &mut self.1)])
        }
    }
    let start = "layout(local_size_x = 1) in; PARAMS { OUT(uint) it; } params; void main() { params.it.at[0] = 1; }";
    let fill = "PARAMS { IN(uint) it; } params;
        #ifdef VERTEX
        void main() { gl_Position = vec4(vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1) * 4.0 - 1.0, 1.0, 1.0); }
        #else
        layout(location = 0) out vec4 color;
        void main() { color = vec4(0, params.it.at[0], 0, 0); }
        #endif";
    let ((mut scene, camera, canvas), mut game, calls) =
        (canvas_stage(), game_renderer(&options()), Arc::<AtomicU32>::default());
    draw_smoothly(&mut game, &mut scene, "the first frame");
    let (shaders, own) = ([start, fill].map(|it| Handle::new(Shader::default().with_code("own", it))), calls.clone());
    scene
        .resources
        .get_mut_or_default::<GpuPasses>()
        .add(move |_| Fill(own.clone(), GpuBuffer::default(), shaders.clone()));
    assert!(!draw_smoothly(&mut game, &mut scene, "the pass") && calls.load(Ordering::Relaxed) == 0);
    eventually("the pass", || draw_smoothly(&mut game, &mut scene, "the pass").then_some(()));
    assert_eq!(read_back(&mut game, &canvas).pixel(48, 32), [0, 255, 0, 255]);

    scene.resources.remove::<GpuPasses>();
    scene.spawn((MeshInstance::new(Mesh::sphere(1.0), numbered_material(0)),));
    set(&mut scene, camera, Effects::NONE.with(|it| it.tracing = Some(Tracing::new(1))));
    eventually("the tracer", || {
        draw_smoothly(&mut game, &mut scene, "the tracer");
        game.stats().unwrap().passes.iter().any(|it| it.name == "path tracer: resolve").then_some(())
    });
}
