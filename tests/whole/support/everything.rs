//! A random world with every component in it, and a way to compare two worlds that owes nothing to serde.

use std::sync::LazyLock;

use fastrand::Rng;
use scoria::prelude::*;
use scoria::{ImpostorData, Source};
use serde_json::json;

use super::{edit, matte, renderer, set, stripes, within};

use crate::glb::Doc;

/// A cube with a `tip`, and the clips `turn` and `slide`.
pub(crate) fn toy() -> Doc {
    let mut doc = Doc::cube();
    let tip = doc.child(0, json!({"name": "tip", "translation": [0, 1, 0], "scale": [0.4, 0.4, 0.4], "mesh": 0}));
    doc.root(json!({"name": "still", "translation": [1.5, 0, 0], "scale": [0.5, 0.5, 0.5], "mesh": 0}));
    doc.clip("turn", 0, "rotation", "LINEAR", &[0.0, 2.0], &[Quat::IDENTITY, Quat::from_rotation_z(2.0)]);
    doc.clip("slide", tip, "translation", "LINEAR", &[0.0, 1.5], &[Vec3::Y, Vec3::X]);
    doc
}

pub(crate) fn graph() -> AnimationGraph {
    let states = AnimationGraph::builder().parameter("speed", 0.0).trigger("stop").state("idle", "turn");
    let states = states.state("busy", Play::blend_1d("speed", [(0.0, "turn"), (2.0, "slide")]).with_event(0.5, "step"));
    let start = Transition::new("idle", "busy").when_above("speed", 0.5).with_fade(1.0);
    states.transition(start).transition(Transition::from_any("idle").on("stop").with_fade(0.3)).build().unwrap()
}

static BAKE: LazyLock<Handle<ImpostorData>> = LazyLock::new(|| {
    let settings = ImpostorSettings::default().with(|it| (it.views, it.side, it.cache) = (2, 8, None));
    renderer().bake_impostor(MeshInstance::new(Mesh::sphere(0.2), matte()), &settings, |_| {}).unwrap()
});

static LIGHT: LazyLock<(scoria::Lightmap, ProbeVolume)> = LazyLock::new(|| {
    let (mut scene, mut renderer) = (Scene::new(), renderer());
    scene.environment().ambient = Vec3::X;
    let cube = scene.spawn((MeshInstance::new(Mesh::cuboid(Vec3::ONE), matte()),));
    let settings = LightmapSettings::default().with(|it| (it.density, it.tracing.samples) = (Some(1.0), 1));
    renderer.bake_lightmaps(&mut scene, &settings, |_| {}).unwrap();
    let settings =
        ProbeSettings::default().with(|it| (it.layout, it.tracing.samples) = (ProbeLayout::Points(vec![Vec3::Y]), 1));
    (
        edit(&mut scene, cube, |it: &mut scoria::Lightmap| it.clone()),
        renderer.bake_probes(&mut scene, &settings, |_| {}).unwrap(),
    )
});

const KINDS: u8 = 23;

/// One entity of each kind, and `more` at random.
pub(crate) fn everything(rng: &mut Rng, more: usize) -> App {
    let mut app = App::new("");
    let scene: &mut Scene = &mut app;
    scene.spawn((Transform::IDENTITY, Interpolated::default(), Tint::new([0.5, 1.0, 0.2]).with(|it| it.opacity = 0.5)));
    let material = Handle::new(matte().with_map(MapKind::BaseColor, stripes(&[[255, 9, 9], [9, 9, 255]])));
    let mesh = Handle::new(Mesh::cuboid(Vec3::ONE));
    let toy = scene.assets().model(Source::bytes("toy.glb", toy().glb())).wait().unwrap();
    let inner = br#"{"scoria": 1, "entities": [{"Light": {"kind": "Point"}}]}"#;
    let prefab = scene.assets().scene(Source::bytes("lamp.scene.json", inner.to_vec())).wait().unwrap();
    let path = Path::catmull_rom((0..4).map(|_| within(rng, Vec3::ONE)));
    let stroke = || Stroke::new(Section::polygon(4), &material);
    let mut all = vec![scene.spawn((Transform::at(0.0, 0.0, 9.0), Camera::default(), Name::new("eye")))];
    for index in 0..usize::from(KINDS) + more {
        let name = Name::new(format!("{index}: \"é\"\n\\"));
        let place = Transform::from_translation(within(rng, Vec3::splat(2.0))).looking_at(Vec3::Z * 9.0);
        let (it, other) = (scene.spawn((name, place)), all[rng.usize(..all.len())]);
        match u8::try_from(index).ok().filter(|&it| it < KINDS).unwrap_or_else(|| rng.u8(..KINDS)) {
            0 => set(scene, it, Light::point(3.0).with_range(20.0)),
            1 => set(scene, it, Light::sun(2.0).with_shadows()),
            2 => {
                set(scene, it, Light::spot(9.0, 0.3, 0.6));
                set(scene, it, Cookie::new(stripes(&[[255, 200, 99]]).texture));
                scene.spawn((
                    Name::new(format!("panel {index}")),
                    place,
                    Light::rectangle(2.0, 1.0, 0.5),
                    FogVolume::ellipsoid(0.1),
                ));
            }
            3 => set(scene, it, MeshInstance::new(&mesh, &material)),
            4 => {
                set(scene, it, Model::new(&toy).with_override(None, &material));
                set(scene, it, Animator::running(&graph()));
                scene.spawn((Name::new(format!("held {index}")), Parent(it), Socket::new("tip")));
            }
            5 => set(scene, it, Decal::new(&material)),
            6 => set(scene, it, Trail::default()),
            7 => {
                let looks =
                    [Look::Dashes(stroke(), [0.2, 0.1]), Look::Meshes(MeshInstance::new(&mesh, &material), 2.0)];
                set(scene, it, PathDisplay::new(path.clone(), looks.map(PathStyle::new)));
            }
            8 => set(scene, it, PathFollower::new(path.clone(), 2.0)),
            9 => set(scene, it, Emitter::default()),
            10 => set(scene, it, Sprite::new(&material, Vec2::ONE)),
            11 => set(scene, it, Outline::new(Vec3::X, 3.0)),
            12 => {
                set(scene, it, Camera::orthographic(7.0));
                edit(scene, it, |it: &mut Camera| it.shadow_distance = 77.0);
                set(scene, it, Viewport::new([0.0, 0.0], [0.3, 0.3]));
                set(scene, it, Effects::default());
            }
            13 => {
                let shader = Shader::default().with_code("p.glsl", "vec4 pass(Pixel at) { return vec4(0); }");
                let target = Texture::new([1, 1], Encoding::Linear, vec![0; 4]).unwrap();
                set(scene, it, Pass::new(Stage::Texture(target.into()), ShaderInstance::new(shader)));
            }
            14 => set(scene, it, Prefab(prefab.clone())),
            15 => {
                set(scene, it, Orbit::around(Vec3::X));
                set(scene, it, Fly::default());
            }
            16 => {
                set(scene, it, TopDown::default());
                set(scene, it, Shake::default());
            }
            17 => set(scene, it, Follow::new(other, Vec3::Y, Vec3::Z)),
            18 => set(scene, it, Mirror::new(other, Vec2::ONE)),
            19 => {
                let terrain = Terrain::new(HeightMap::from_fn([4, 3], |at| at.x * at.y).unwrap(), 0.5, 0.1);
                let terrain = terrain
                    .with(|it| it.layers = vec![TerrainLayer::new(matte(), 1.0), TerrainLayer::new(&material, 2.0)]);
                terrain.paint(Vec2::ZERO, 0.6, 1, 0.7);
                terrain.set_hole(vec2(0.5, 0.25), 0.1, true);
                set(scene, it, terrain);
                set(scene, it, Scatter::new(it, &toy, 2.0).with(|it| (it.scales, it.seed) = ([0.1, 0.2], rng.u64(..))));
                set(scene, it, Water::lake(Vec2::ONE));
            }
            20 => {
                set(scene, it, Grounded::new(0.5, 0.0));
                set(scene, it, Impostor::new(&*BAKE));
            }
            21 => {
                set(scene, it, MeshInstance::new(&mesh, &material));
                set(scene, it, LIGHT.0.clone());
                set(scene, it, LIGHT.1.clone());
                set(scene, it, ReflectionProbe::new(stripes(&[[9, 255, 9]]).texture, LIGHT.1.bounds));
            }
            _ => {
                set(scene, it, serde_json::from_value::<scoria::Extras>(json!({"a": [1, -2, "x", null]})).unwrap());
                set(scene, it, Layers(rng.u32(..)));
                set(scene, it, Visibility::Hidden);
                set(scene, it, Static);
            }
        }
        scene.set_parent(it, Some(other).filter(|_| index > 4 && rng.u8(..3) == 0)).unwrap();
        all.push(it);
    }
    let far = StreamedPrefab::new(std::env::current_dir().unwrap().join("far.scene"), 1.5);
    scene.spawn((Name::new("far part"), Transform::at(0.0, 900.0, 0.0), far));
    add_gameplay(scene, all[0]);
    scene.environment().ambient = Vec3::splat(0.25);
    scene.environment().fog = Some(Fog::new(Vec3::ONE, 0.01));
    app
}

/// Far from the rest, and at a standstill.
fn add_gameplay(scene: &mut Scene, eye: Entity) {
    let rise = Tween::new(TweenGoal::Offset(Vec3::Y), 2.0, Easing::Out(EasingCurve::Back)).repeating(Repeat::Loop);
    scene.spawn((Name::new("cameras"), FirstPerson::new(eye, 1.0), ThirdPerson::new(eye, 1.0, 2.0)));
    let thing = scene.spawn((Name::new("thing"), Transform::at(0.0, 500.0, 0.0), Timer::repeating(0.3)));
    scene.spawn((Name::new("tweened"), Parent(thing), Transform::IDENTITY, rise));
    #[cfg(feature = "text")]
    set(scene, thing, Text::default().with(|it| it.text = "é\n".into()));
    #[cfg(feature = "physics")]
    {
        scene.spawn((
            Name::new("door"),
            Parent(thing),
            RigidBody::dynamic(2.0),
            Collider::sphere(0.2),
            Joint::ball(Vec3::X),
        ));
        scene.spawn((Name::new("walker"), Parent(thing), CharacterController::default(), Ragdoll::default()));
    }
    #[cfg(feature = "navigation")]
    scene.spawn((
        Name::new("paths"),
        Parent(thing),
        Transform::IDENTITY,
        NavSurface::default(),
        NavLink::default(),
        NavAgent::default(),
    ));
    #[cfg(feature = "audio")]
    scene.spawn((Name::new("hum"), AudioSource::default(), AudioListener, AudioBus::new("é")));
}

/// Gives the first model and prefab an edit of each kind.
pub(crate) fn edit_members(scene: &mut Scene) {
    scene.settle();
    let [model, prefab] = [4, 14].map(|index| crate::serialize::saving::named(scene, &format!("{index}: \"é\"\n\\")));
    let [tip, still] = ["tip", "still"].map(|it| scene.find(model, it).unwrap());
    let lamp = scene.hierarchy().children(prefab).find(|&it| scene.get::<Name>(it).is_none()).unwrap();
    scene.despawn(still);
    set(scene, tip, Outline::new(Vec3::Y, 2.0));
    scene.remove_component::<MeshInstance>(tip);
    edit(scene, lamp, |it: &mut Light| it.range = 12.0);
    scene.spawn((Name::new("moth"), Parent(lamp)));
    edit(scene, model, |it: &mut Model| it.data.read().material("").unwrap().0.edit(|it| it.roughness = 0.25));
    scene.update();
}

/// The `Debug` form of all that each named entity has, with entities by name and no handle's number.
pub(crate) fn describe(scene: &mut Scene) -> Vec<String> {
    let mut all = vec![format!("{:?}", *scene.environment())];
    macro_rules! note {
        ($($component:ty)*) => {$(
            all.extend(<(&Name, &$component)>::query().iter(&scene.world).map(|it| format!("{it:?}")));
        )*};
    }
    note!(Transform Parent Socket Visibility Layers Static scoria::Extras Model Prefab MeshInstance Light Camera Viewport);
    note!(Effects Pass Decal Trail PathDisplay PathFollower Emitter Sprite Outline Orbit Fly TopDown Follow Shake Mirror);
    note!(Terrain Scatter Water Grounded Impostor scoria::Lightmap ProbeVolume ReflectionProbe StreamedPrefab);
    note!(Timer FirstPerson ThirdPerson);
    #[cfg(feature = "text")]
    note!(Text);
    #[cfg(feature = "physics")]
    note!(RigidBody Collider Joint CharacterController Ragdoll);
    #[cfg(feature = "navigation")]
    note!(NavSurface NavLink NavAgent);
    #[cfg(feature = "audio")]
    note!(AudioSource AudioListener AudioBus);
    for it in <&Terrain>::query().iter(&scene.world) {
        let points = (0..12).map(|index| {
            (
                it.height(vec2((index % 4) as f32, (index / 4) as f32) * 0.4 - 0.6),
                it.splat.read().layers(index % 4, index / 4).collect::<Vec<_>>(),
            )
        });
        all.push(format!("{:?}", points.collect::<Vec<_>>()));
    }
    let mut meshes = <&MeshInstance>::query();
    all.extend(meshes.iter(&scene.world).map(|it| format!("{:?} {:?}", *it.material.read(), *it.mesh.read())));
    for (entity, name) in <(Entity, &Name)>::query().iter(&scene.world) {
        all.iter_mut().for_each(|it| *it = it.replace(&format!("{entity:?}"), name.as_str()));
    }
    let numberless = |line: &String| {
        let rests = line.split("Handle").skip(1).map(|it| it.split_once(')').unwrap().1);
        line.split("Handle").take(1).chain(rests).collect::<String>()
    };
    let mut all: Vec<String> = all.iter().map(numberless).collect();
    all.sort();
    all
}
