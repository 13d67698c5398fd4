//! What is saved comes back.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::time::Duration;

use fastrand::Rng;
use scoria::Source;
use scoria::prelude::*;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::support::everything::*;
use crate::support::*;

pub(crate) const FORMS: [&str; 2] = ["a.scene.json", "a.scene"];

pub(crate) fn opened(name: &str, bytes: impl Into<Vec<u8>>) -> App {
    let mut app = App::new("");
    app.load(Source::bytes(name, bytes.into())).unwrap();
    app
}

fn copy(scene: &mut Scene, form: &str) -> App {
    opened(form, scene.encode(form, None).unwrap())
}

pub(crate) fn text(scene: &mut Scene) -> String {
    String::from_utf8(scene.encode(FORMS[0], None).unwrap()).unwrap()
}

pub(crate) fn named(scene: &Scene, name: &str) -> Entity {
    *<(Entity, &Name)>::query().iter(&scene.world).find(|it| it.1.as_str() == name).unwrap().0
}

/// Gives every number that is not whole, and every flag, a value of its own.
fn scramble(rng: &mut Rng, value: &mut Value) {
    match value {
        Value::Bool(flag) => *flag = rng.bool(),
        Value::Number(it) if it.is_f64() => {
            *value = (it.as_f64().unwrap() * (1.0 - 0.03 * rng.f64()) + 1e-3 * rng.f64()).into()
        }
        Value::Array(items) => items.iter_mut().for_each(|it| scramble(rng, it)),
        Value::Object(fields) => fields
            .iter_mut()
            .filter(|it| !["rotation", "sway", "trigger"].contains(&it.0.as_str()))
            .for_each(|it| scramble(rng, it.1)),
        _ => {}
    }
}

#[track_caller]
pub(crate) fn assert_holds(got: &Value, wanted: &Value, at: &str) {
    match wanted {
        Value::Object(fields) => {
            fields.iter().for_each(|(key, it)| assert_holds(&got[key], it, &format!("{at}.{key}")))
        }
        Value::Array(items) => items.iter().enumerate().for_each(|(index, it)| assert_holds(&got[index], it, at)),
        Value::Number(it) => assert_eq!(got.as_f64().map(|it| it as f32), it.as_f64().map(|it| it as f32), "{at}"),
        _ => assert_eq!(got, wanted, "{at}"),
    }
}

#[test]
fn every_field_of_random_worlds_survives_both_forms_and_they_agree() {
    for seed in 0..24 {
        let mut rng = Rng::with_seed(seed);
        let mut world = everything(&mut rng, seed as usize);
        if seed % 4 > 0 {
            let mut json: Value = serde_json::from_str(&text(&mut world)).unwrap();
            scramble(&mut rng, &mut json);
            json.as_object_mut().unwrap().remove("lineage");
            world = opened(FORMS[0], json.to_string());
            assert_holds(&serde_json::from_str(&text(&mut world)).unwrap(), &json, "");
        }
        let (wanted, files) = (describe(&mut world), FORMS.map(|it| world.encode(it, None).unwrap()));
        for (form, file) in FORMS.iter().zip(&files) {
            let mut loaded = opened(form, file.clone());
            describe(&mut loaded).iter().zip(&wanted).for_each(|(got, wanted)| assert_eq!(got, wanted));
            assert!(FORMS.map(|it| loaded.encode(it, None).unwrap()) == files, "seed {seed}, from {form}");
        }
        // And once models are placed and edited, and clips play.
        edit_members(&mut world);
        pass(&mut world, 0.3);
        for form in FORMS {
            let mut loaded = copy(&mut world, form);
            assert_eq!(text(&mut loaded), text(&mut world));
            loaded.settle();
            let [got, wanted] = [&mut loaded, &mut world].map(|it| text(it));
            got.lines().zip(wanted.lines()).for_each(|(got, wanted)| assert_eq!(got, wanted, "seed {seed}"));
            assert_eq!(got.len(), wanted.len());
        }
    }
}

/// No public type escapes a decision, so a new component cannot be forgotten.
#[test]
fn every_public_type_is_saved_or_known_to_be_no_component() {
    const NO_COMPONENTS: &str = "Aabb Actions AdapterInfo AlphaMode AnimationEvent AnimationGraph AnimationLayer AntiAliasing App \
        Assets Background Blend Bone BoneMap Burst Button Capsule Clip ClipChoice CommandBuffer \
        Contents Cursor Curve DebugView DepthOfField DeviceOptions Encoding Entity EntityStore Environment \
        Error Faults Filter Finger Fog Gizmos GpuError GraphBuilder Gui Handle Hierarchy \
        Hit Input IntoQuery Key LightKind LoadState Look Map MapKind Material Mesh ModelData \
        MouseButton Origin Pad Parameter PassStats Path PathStyle Pen Pick Picker Picture Plane \
        Play Projection Quat Query Registry RenderSettings Renderer Repeat Result RootMotion \
        Sampler Scene SceneData SceneError Section Shader ShaderInstance Shape Side \
        Size Sky Source Spatial Stage Stats Stroke SubWorld Texture Time ToneMap \
        Topology Transition Unknown Vec2 Vec3 Vec4 Window Wrap \
        HeightMap ImpostorData ImpostorForm ImpostorSettings SplatMap Subject TerrainLayer \
        LightmapSettings ProbeLayout ProbeSettings Tracing With Bundle Needs SpatialFilter LoadStatus \
        FieldInfo ReflectedValue AnimatorEvent Argument Asset AssetEvent AssetFile Change ChangeFeed ChangeReader EventReader Events GpuBuffer GpuFrame \
        GpuPass GpuPasses GpuView IntoSystemConfig LoadError State StateScoped SystemConfig SystemStage UpdatePhase WindowEvent \
        CompileRecord CookCache PipelineProgress Precompile Atmosphere Quality DebugDraw EntityError Gaze Rumble TextLayout \
        PackageInfo UndoStack";
    let mut app = everything(&mut Rng::with_seed(0), 0);
    let saved: Vec<&str> = app.registry().names().collect();
    let exports = include_str!("../../../src/lib.rs").split("pub use ").skip(1).map(|it| it.split(';').next().unwrap());
    let types = exports
        .flat_map(|it| it.split(|it: char| !it.is_alphanumeric()))
        .filter(|it| it.starts_with(char::is_uppercase));
    let forgotten: Vec<&str> = types
        .filter(|name| {
            !saved.iter().any(|it| it.trim_start_matches("scoria.") == *name)
                && !NO_COMPONENTS.split(' ').any(|it| it == *name)
        })
        .collect();
    assert!(forgotten.is_empty(), "register these, or list them as no components: {forgotten:?}");
    app.settle();
    let text = text(&mut app);
    // Those that the plugins make themselves are saved in their own tests.
    let made = ["scoria.RagdollLimb", "scoria.NavBake"];
    let untried: Vec<&str> =
        saved.into_iter().filter(|it| !made.contains(it) && !text.contains(&format!("\"{it}\": "))).collect();
    assert!(untried.is_empty(), "the random worlds must have these: {untried:?}");
}

#[test]
fn moving_one_entity_changes_one_line_and_ids_outlast_their_neighbours() {
    let (folder, mut app) = (tempfile::tempdir().unwrap(), everything(&mut Rng::with_seed(1), 9));
    let path = folder.path().join(FORMS[0]);
    let saved = |app: &mut App| (app.save(&path).unwrap(), std::fs::read_to_string(&path).unwrap()).1;
    let before = saved(&mut app);
    app.load(&path).unwrap();
    let eye = named(&app, "eye");
    edit(&mut app, eye, |it: &mut Transform| it.translation.x = 1.0);
    let after = saved(&mut app);
    assert_eq!(before.lines().zip(after.lines()).filter(|(a, b)| a != b).count(), 1);

    let (held, gone) = (named(&app, "held 4"), named(&app, "0: \"é\"\n\\"));
    let id = app.id(held).unwrap();
    app.despawn(gone);
    set(&mut app, held, Static);
    app.spawn((Name::new("new"),));
    let loaded = copy(&mut app, FORMS[1]);
    assert_eq!(loaded.id(named(&loaded, "held 4")), Some(id));
}

#[test]
fn clips_fades_and_graphs_go_on_as_if_nothing_had_happened() {
    let folder = tempfile::tempdir().unwrap();
    let model = toy().save(&folder);
    for (form, moment) in FORMS.into_iter().flat_map(|form| [0, 3, 9, 14].map(|it| (form, it))) {
        let mut scene = Scene::new();
        let data = scene.assets().model(&model).wait().unwrap();
        let a = scene.spawn((Name::new("a"), Model::new(&data), Animator::running(&graph())));
        let b = scene.spawn((Name::new("b"), Model::new(&data), Animator::playing("turn")));
        scene.update();
        edit(&mut scene, a, |it: &mut Animator| it.set("speed", 1.0f32)).unwrap();
        edit(&mut scene, b, |it: &mut Animator| _ = it.cross_fade("slide", 1.2));
        (0..moment).for_each(|_| pass(&mut scene, 0.1));
        if moment == 14 {
            edit(&mut scene, a, |it: &mut Animator| it.trigger("stop")).unwrap();
        }
        let (path, mut loaded) = (folder.path().join(form), Scene::new());
        scene.save(&path).unwrap();
        loaded.load(&path).unwrap();
        [&mut scene, &mut loaded].into_iter().for_each(Scene::settle);
        for name in ["a", "b"].repeat(8) {
            let [wanted, got] = [&mut scene, &mut loaded].map(|it| {
                pass(it, 0.07);
                let entity = named(it, name);
                (
                    it.bounds(entity).unwrap().centre(),
                    edit(it, entity, |it: &mut Animator| it.state().map(String::from)),
                )
            });
            assert_near(got.0, wanted.0, 1e-5);
            assert_eq!(got.1, wanted.1);
        }
    }
}

#[test]
fn a_folder_can_move_and_what_was_done_to_a_models_nodes_is_kept() {
    for form in FORMS {
        let (folder, elsewhere) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let (mut scene, _) = sunlit_stage();
        std::fs::write(folder.path().join("my tóy.glb"), toy().glb()).unwrap();
        let data = scene.assets().model(folder.path().join("my tóy.glb")).wait().unwrap();
        for x in [-2.0, 1.0] {
            scene.spawn((Transform::at(x, -0.5, 0.0), Model::new(&data)));
            scene.update();
            let still = named(&scene, "still");
            if x < 0.0 {
                scene.despawn(still);
            } else {
                edit(&mut scene, still, |it: &mut Transform| it.translation = vec3(-1.3, 1.5, 0.0));
                scene.spawn((
                    Transform::at(0.0, 1.0, 0.0),
                    Parent(still),
                    MeshInstance::new(Mesh::sphere(0.5), matte()),
                ));
            }
        }
        let wanted = renderer().capture(&mut scene, SIZE).unwrap();
        std::fs::create_dir(folder.path().join("levels")).unwrap();
        scene.save(folder.path().join("levels").join(form)).unwrap();
        std::fs::rename(folder.path(), elsewhere.path().join("game")).unwrap();

        let (path, mut loaded) = (elsewhere.path().join("game/levels").join(form), Scene::new());
        loaded.load(&path).unwrap();
        loaded.settle();
        assert_alike(&renderer().capture(&mut loaded, SIZE).unwrap(), &wanted, 0, 0);
        assert!(loaded.encode(&path, None).unwrap() == std::fs::read(&path).unwrap());
    }
}

#[test]
fn a_subtree_is_spawned_and_included_many_times() {
    let folder = tempfile::tempdir().unwrap();
    let [post, row] = ["post.scene", "row.scene.json"].map(|it| folder.path().join(it));
    let build = |scene: &mut Scene, parent: Entity| {
        let root = scene.spawn((Parent(parent), MeshInstance::new(Mesh::cuboid(Vec3::splat(0.5)), matte())));
        scene.spawn((
            Parent(root),
            Transform::at(0.0, 0.5, 0.0),
            MeshInstance::new(Mesh::sphere(0.2), glowing(Vec3::X)),
        ));
        root
    };
    let (mut direct, _) = sunlit_stage();
    for (x, y) in [(-1.0, 1.0), (1.0, 1.0), (-1.0, -1.0), (1.0, -1.0), (0.0, 0.0)] {
        let parent = direct.spawn((Transform::at(x, y, 0.0),));
        let root = build(&mut direct, parent);
        direct.save_subtree(root, &post).unwrap();
    }
    let entry = |x: i32| format!(r#"{{"Transform": {{"translation": [{x}, 0, 0]}}, "Prefab": "post.scene"}}"#);
    std::fs::write(&row, format!(r#"{{"scoria": 1, "entities": [{}, {}]}}"#, entry(-1), entry(1))).unwrap();

    let (mut scene, _) = sunlit_stage();
    let [post, row] = [post, row].map(|it| scene.assets().scene(it));
    let rows = [1.0, -1.0].map(|y| scene.spawn((Transform::at(0.0, y, 0.0), Prefab(row.clone()))));
    assert_eq!(scene.spawn_scene(&post, None).unwrap().len(), 2);
    scene.settle();
    let wanted = renderer().capture(&mut direct, SIZE).unwrap();
    assert_alike(&renderer().capture(&mut scene, SIZE).unwrap(), &wanted, 0, 0);
    assert_eq!(text(&mut scene).matches("\"id\"").count(), 6);
    rows.into_iter().for_each(|it| _ = scene.despawn(it));
    scene.update();
    assert_eq!(scene.world.len(), 4);
}

#[test]
fn a_games_components_migrate_and_outlive_a_program_that_does_not_know_them() {
    #[derive(Serialize, Deserialize)]
    struct First {
        percent: u8,
        foe: Entity,
        skin: Handle<Material>,
    }
    #[derive(Serialize, Deserialize)]
    struct Second(f32, Entity, Handle<Material>);
    #[derive(Serialize, Deserialize)]
    struct Third(String, Second);

    for form in FORMS {
        let mut old = Scene::new();
        old.registry().add::<First>("Health");
        old.spawn((Name::new("gone"), MeshInstance::new(Mesh::cuboid(Vec3::ONE), matte())));
        let foe = old.spawn((Name::new("foe"),));
        old.spawn((First { percent: 50, foe, skin: glowing(Vec3::Y).into() },));
        let mut stranger = Scene::new();
        stranger.load(Source::bytes(form, old.encode(form, None).unwrap())).unwrap();
        assert_eq!(text(&mut stranger), text(&mut old));
        // The assets get other numbers.
        let gone = named(&stranger, "gone");
        stranger.despawn(gone);

        let mut new = Scene::new();
        new.registry()
            .add::<Third>("Health")
            .migrate(|it: First| Second(f32::from(it.percent) / 100.0, it.foe, it.skin))
            .migrate(|it: Second| Third("old".into(), it));
        let mut file = stranger.encode(form, None).unwrap();
        for _ in 0..2 {
            new.load(Source::bytes(form, file)).unwrap();
            let Third(tag, Second(share, foe, skin)) = <&Third>::query().iter(&new.world).next().unwrap();
            assert_eq!((tag.as_str(), *share, *foe, skin.read().emissive), ("old", 0.5, named(&new, "foe"), Vec3::Y));
            file = new.encode(form, None).unwrap();
        }
        let refusal = old.load(Source::bytes(form, file)).unwrap_err().to_string();
        assert!(refusal.contains("Health: its version, 3,"), "{refusal}");
    }
}

fn heavy(shade: u8) -> Scene {
    let mut scene = Scene::new();
    let texture =
        Texture::new([512, 256 + u32::from(shade)], Encoding::Srgb, vec![shade; 2048 * (256 + usize::from(shade))]);
    scene.environment().sky = Sky::Image(texture.unwrap().into());
    scene
}

/// It runs itself as the process that saves.
#[test]
fn a_save_that_is_killed_leaves_the_old_file_or_the_new() {
    let mut scenes = [1, 2].map(heavy);
    if let Some(path) = std::env::var_os("SAVE_FOR_EVER_TO") {
        eprintln!("saving");
        (0..2).cycle().take(100_000).for_each(|it| scenes[it].save(&path).unwrap());
    }
    let (folder, mut rng, mut found) = (tempfile::tempdir().unwrap(), Rng::with_seed(1), [0; 2]);
    let (path, whole) = (folder.path().join(FORMS[1]), scenes.each_mut().map(|it| it.encode(FORMS[1], None).unwrap()));
    scenes[0].save(&path).unwrap();
    for _ in 0..200 {
        let mut command = Command::new(std::env::current_exe().unwrap());
        command.args(["a_save_that_is_killed", "--nocapture"]).env("SAVE_FOR_EVER_TO", &path);
        let mut saver = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
        assert_eq!(BufReader::new(saver.stderr.take().unwrap()).lines().next().unwrap().unwrap(), "saving");
        std::thread::sleep(Duration::from_micros(rng.u64(..30_000)));
        saver.kill().and_then(|()| saver.wait()).unwrap();
        let file = std::fs::read(&path).unwrap();
        found[whole.iter().position(|it| *it == file).expect("the file is whole")] += 1;
    }
    println!("found {found:?}, and {} files", folder.path().read_dir().unwrap().count());
    assert!(found.iter().all(|&it| it > 0));
}

#[cfg(unix)]
#[test]
fn a_save_that_runs_out_of_room_says_so_and_leaves_the_old_file() {
    let folder = tempfile::tempdir().unwrap();
    let [input, output] = FORMS.map(|it| folder.path().join(it));
    heavy(1).save(&input).unwrap();
    std::fs::write(&output, "old").unwrap();
    let mut command = Command::new("sh");
    command.args(["-c", "trap '' XFSZ; ulimit -f 8; exec \"$@\"", "sh", env!("CARGO_BIN_EXE_scoria"), "convert"]);
    let run = command.arg(&input).arg(&output).output().unwrap();
    assert!(!run.status.success() && String::from_utf8_lossy(&run.stderr).contains("a.scene: cannot be written"));
    assert_eq!(std::fs::read(&output).unwrap(), b"old");
    assert_eq!(folder.path().read_dir().unwrap().count(), 2);
}
