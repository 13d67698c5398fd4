//! Animators: clocks, events, fades, layers, blend spaces and graphs.

mod posing;
mod retargeting;
pub(crate) mod skinning;

use scoria::prelude::*;
use scoria::{LoadState, Name, Source};
use serde_json::json;

use crate::figure::Figure;
use crate::glb::Doc;
use crate::support::*;

/// Joint `b` hangs from `a`. `x` and `y` take both along that axis, from 0 to 1, in one and two seconds. `z` is a pose.
fn sliders() -> Doc {
    let mut doc = Doc::cube();
    let a = doc.root(json!({"name": "a"}));
    let b = doc.child(a, json!({"name": "b"}));
    doc.add("skins", json!({"joints": [a, b]}));
    for (name, seconds, to) in [("x", 1.0, Vec3::X), ("y", 2.0, Vec3::Y)] {
        [a, b]
            .into_iter()
            .for_each(|it| doc.clip(name, it, "translation", "LINEAR", &[0.0, seconds], &[Vec3::ZERO, to]));
    }
    [a, b].into_iter().for_each(|it| doc.clip("z", it, "translation", "LINEAR", &[0.0], &[Vec3::Z]));
    doc
}

struct Player(Scene, Entity);

impl Player {
    fn new(animator: Animator) -> Self {
        let mut scene = Scene::new();
        let entity = scene.spawn((Model::new(sliders().load().unwrap()), animator));
        scene.update();
        Self(scene, entity)
    }

    fn ask<R>(&mut self, change: impl FnOnce(&mut Animator) -> R) -> R {
        let result = edit(&mut self.0, self.1, change);
        self.0.update();
        result
    }

    fn local(&mut self, joint: &str) -> Vec3 {
        edit(&mut self.0, self.1, |it: &mut Pose| it.local(joint).unwrap().translation)
    }

    #[track_caller]
    fn expect(&mut self, seconds: f64, wanted: [f32; 3]) {
        pass(&mut self.0, seconds);
        assert_near(self.local("a"), wanted.into(), 1e-5);
    }

    fn events(&mut self, seconds: f64) -> String {
        pass(&mut self.0, seconds);
        let word = |event: &AnimationEvent| match event {
            AnimationEvent::Reached(name) => name.as_str().to_owned(),
            AnimationEvent::Finished(name) => format!("/{} ", name.as_str()),
            AnimationEvent::Entered(name) => format!(">{} ", name.as_str()),
            _ => unreachable!(),
        };
        self.ask(|it| it.events().iter().map(word).collect())
    }
}

#[test]
fn clips_repeat_reverse_and_seek() {
    let cases = [
        (Repeat::Loop, 1.0, [0.25, 0.5, 0.75]),
        (Repeat::Once, 1.0, [0.25, 1.0, 1.0]),
        (Repeat::PingPong, 1.0, [0.25, 0.5, 0.75]),
        (Repeat::PingPong, 0.5, [0.125, 0.75, 0.625]),
        (Repeat::Loop, -1.0, [0.75, 0.5, 0.25]),
        (Repeat::Once, -0.5, [0.875, 0.25, 0.0]),
    ];
    for (repeat, speed, wanted) in cases {
        let mut player = Player::new(Animator::playing(Play::clip("x").with_repeat(repeat).with_speed(speed)));
        [0.25, 1.25, 1.25].into_iter().zip(wanted).for_each(|(seconds, x)| player.expect(seconds, [x, 0.0, 0.0]));
    }
    let mut player = Player::new(Animator::playing("y"));
    player.ask(|it| _ = it.seek(1.5));
    player.expect(0.0, [0.0, 0.75, 0.0]);
    player.ask(|it| it.speed = -2.0);
    player.expect(0.5, [0.0, 0.25, 0.0]);
    player.ask(|it| _ = it.play("z"));
    player.expect(9.0, [0.0, 0.0, 1.0]);
}

#[test]
fn events_fire_once_each_however_time_is_cut_up() {
    let mut rng = fastrand::Rng::with_seed(2);
    let marked = Play::clip("x").with_event(0.0, "s").with_event(0.5, "m").with_event(1.0, "e");
    let cases = [
        (Repeat::Loop, 1.0, "smesmesmes"),
        (Repeat::Once, 1.0, "sme/x "),
        (Repeat::Once, -1.0, "ems/x "),
        (Repeat::PingPong, 1.0, "smemsme"),
        (Repeat::Loop, -1.0, "emsemsemse"),
    ];
    for ((repeat, speed, wanted), longest) in cases.into_iter().flat_map(|it| [1, 3, 26].map(|longest| (it, longest))) {
        let mut player = Player::new(Animator::playing(marked.clone().with_repeat(repeat).with_speed(speed)));
        let (mut heard, mut left) = (player.events(0.0), 26);
        while left > 0 {
            let eighths = if longest == 26 { left } else { rng.u8(1..=longest).min(left) };
            left -= eighths;
            heard += &player.events(f64::from(eighths) / 8.0);
        }
        assert_eq!(heard, wanted, "{repeat:?} at {speed}, in steps of up to {longest}");
    }
}

#[test]
fn an_interrupted_fade_goes_on_from_where_it_was() {
    let mut player = Player::new(Animator::playing("z"));
    player.ask(|it| _ = it.cross_fade("x", 1.0));
    player.expect(0.5, [0.25, 0.0, 0.5]);
    player.ask(|it| _ = it.cross_fade("y", 0.5));
    player.expect(0.0, [0.25, 0.0, 0.5]);
    player.expect(0.25, [0.5 * 0.75 * 0.75, 0.5 * 0.125, 0.5 * 0.25]);
    // Asking for what plays already does not start it over.
    player.ask(|it| _ = it.cross_fade("y", 0.5));
    player.expect(0.25, [0.0, 0.25, 0.0]);
    player.ask(|it| _ = it.stop(1.0));
    player.expect(0.5, [0.0, 0.25, 0.0]);
    player.expect(0.5, [0.0; 3]);
}

#[test]
fn layers_replace_or_add_within_their_masks() {
    let mut player = Player::new(Animator::playing("z").with(|it| _ = it.layer("top").mask(&["b"], &[]).play("x")));
    player.expect(0.5, [0.0, 0.0, 1.0]);
    assert_near(player.local("b"), vec3(0.5, 0.0, 0.0), 1e-6);
    player.ask(|it| it.layer("top").mask(&["a"], &["b"]).weight = 0.5);
    player.expect(0.0, [0.25, 0.0, 0.5]);
    assert_near(player.local("b"), Vec3::Z, 1e-6);
    player.ask(|it| _ = it.layer("top").set_additive(true));
    player.expect(0.0, [0.25, 0.0, 1.0]);
}

#[test]
fn blend_spaces_mix_their_clips_in_phase() {
    let mut player = Player::new(Animator::playing(Play::blend_1d("p", [(1.0, "x"), (3.0, "y")])));
    player.expect(0.25, [0.25, 0.0, 0.0]);
    // Half of each, so a cycle takes a second and a half.
    player.ask(|it| it.set("p", 2.0f32)).unwrap();
    player.expect(0.375, [0.25, 0.25, 0.0]);
    player.ask(|it| it.set("p", 9.0f32)).unwrap();
    player.expect(0.5, [0.0, 0.75, 0.0]);

    player.ask(|it| _ = it.play(Play::blend_2d(["u", "v"], [([1.0, 0.0], "x"), ([0.0, 1.0], "y"), ([0.0, 0.0], "z")])));
    player.expect(0.0, [0.0, 0.0, 1.0]);
    player.ask(|it| it.set("u", 1.0f32)).unwrap();
    player.expect(0.5, [0.5, 0.0, 0.0]);
    player.ask(|it| it.set("v", 1.0f32)).unwrap();
    player.expect(0.0, [0.25, 0.25, 0.0]);
}

fn graph() -> scoria::GraphBuilder {
    AnimationGraph::builder()
        .parameter("speed", 0.0)
        .trigger("hit")
        .state("idle", "z")
        .state("walk", "y")
        .state("hurt", Play::clip("x").with_repeat(Repeat::Once))
        .transition(Transition::new("idle", "walk").when_above("speed", 0.5).with_fade(0.0))
        .transition(Transition::new("walk", "idle").when_below("speed", 0.5).after(1.0).with_fade(0.0))
        .transition(Transition::from_any("hurt").on("hit").with_fade(0.5))
        .transition(Transition::new("hurt", "walk").after(1.0).with_fade(0.0))
}

#[test]
fn a_graph_follows_parameters_triggers_and_exit_times() {
    let graph = graph().build().unwrap();
    let animator = Animator::running(&graph);
    let [mut player, mut other] = [animator.clone(), animator].map(Player::new);
    assert_eq!(player.events(0.0), ">idle ");
    player.ask(|it| it.set("speed", true)).unwrap();
    player.expect(0.5, [0.0, 0.25, 0.0]);
    other.expect(0.5, [0.0, 0.0, 1.0]);
    player.ask(|it| it.set("speed", false)).unwrap();
    assert_eq!([player.events(1.0), player.events(1.0)], ["", ">idle "]);
    player.ask(|it| it.trigger("hit")).unwrap();
    player.expect(0.25, [0.125, 0.0, 0.5]);
    // One long frame keeps the exit time.
    assert_eq!(player.events(1.25), "/hurt >walk ");
    player.expect(0.0, [0.0, 0.25, 0.0]);
    assert_eq!(player.ask(|it| it.state().map(Name::new)), Some(Name::new("walk")));
}

#[test]
fn a_trigger_lapses_unless_a_transition_only_waits_for_its_turn_or_its_exit_time() {
    let graph = graph()
        .trigger("jump")
        .trigger("combo")
        .state("air", "z")
        .transition(Transition::new("walk", "air").on("jump"))
        .transition(Transition::new("hurt", "air").on("combo").after(0.75));
    let graph = graph.build().unwrap();
    let state_after = |pulls: &[&[&str]]| {
        let mut player = Player::new(Animator::running(&graph).with(|it| it.set("speed", true).unwrap()));
        for frame in 0..12 {
            let pulled = pulls.get(frame).copied().unwrap_or_default();
            edit(&mut player.0, player.1, |it: &mut Animator| pulled.iter().for_each(|name| it.trigger(name).unwrap()));
            pass(&mut player.0, 0.125);
        }
        player.ask(|it| it.state().unwrap().to_owned())
    };
    assert_eq!(state_after(&[&["jump"]]), "air");
    assert_eq!(state_after(&[&["hit"], &["jump"]]), "walk");
    assert_eq!(state_after(&[&["combo"], &["hit"]]), "walk");
    assert_eq!(state_after(&[&["hit"], &["combo"]]), "air");
    assert_eq!(state_after(&[&["hit", "combo"]]), "air");
}

#[test]
fn a_layer_without_weight_fires_nothing_and_does_not_catch_up() {
    let steps = Play::clip("x").with_event(0.0, "a").with_event(0.5, "b");
    let mut player = Player::new(Animator::playing("z").with(|it| it.layer("legs").play(steps).weight = 0.0));
    assert_eq!([player.events(0.0), player.events(2.25)], ["", ""]);
    player.ask(|it| it.layer("legs").weight = 0.1);
    assert_eq!(player.events(1.0), "ba");
}

#[test]
fn a_paused_scene_does_not_repeat_its_last_events() {
    let mut player = Player::new(Animator::playing(Play::clip("x").with_event(0.5, "a")));
    assert_eq!(player.events(0.6), "a");
    player.0.time().paused = true;
    assert_eq!(player.events(0.1), "");
}

/// By each kind of system, the last of which is exclusive.
#[derive(Default)]
struct Heard([Vec<AnimationEvent>; 4]);

#[system(for_each)]
fn listen(animator: &Animator, heard: &mut Heard, #[state] kind: &usize) {
    heard.0[*kind].extend_from_slice(animator.events());
}

#[test]
fn each_kind_of_system_hears_each_event_once_whatever_the_frames_and_pauses() {
    let (mut rng, model) = (fastrand::Rng::with_seed(4), sliders().load().unwrap());
    let steps = Play::clip("x").with_event(0.25, "left").with_event(0.75, "right");
    for (longest, has_late) in [0.004, 0.03, 0.25].into_iter().flat_map(|it| [(it, false), (it, true)]) {
        let mut app = App::new("");
        let hero = app.spawn((Model::new(&model), Animator::playing(steps.clone()), Heard::default()));
        app.add_fixed_system(listen_system(0)).add_system(listen_system(1)).add_exclusive_system(move |scene| {
            let events = scene.get::<Animator>(hero).unwrap().events().to_vec();
            scene.get_mut::<Heard>(hero).unwrap().0[3].extend(events);
        });
        has_late.then(|| app.add_late_system(listen_system(2)));
        while app.time().elapsed < 5.0 {
            app.time().paused = rng.f32() < 0.3;
            app.step(longest * rng.f64());
            // A frame may be drawn twice, or not at all.
            (0..rng.u8(..3)).for_each(|_| app.update());
        }
        app.update();
        edit(&mut app, hero, |it: &mut Animator| it.speed = 0.0);
        app.step(0.1);
        let wanted: Vec<_> =
            ["left", "right"].repeat(5).into_iter().map(Name::new).map(AnimationEvent::Reached).collect();
        for (kind, heard) in app.get::<Heard>(hero).unwrap().0.iter().enumerate().filter(|it| has_late || it.0 != 2) {
            assert_eq!(*heard, wanted, "kind {kind}, in frames of up to {longest} s");
        }
    }
}

#[test]
fn mistakes_are_errors_that_list_the_nearest_names() {
    let faulty = [
        (graph().transition(Transition::new("wlak", "idle").after(1.0)), "\"walk\""),
        (graph().transition(Transition::new("walk", "idle").when_above("Speed", 1.0)), "\"speed\""),
        (graph().transition(Transition::new("walk", "idle")), "no condition"),
        (graph().state("lost", "x"), "\"lost\""),
        (graph().state("idle", "x"), "twice"),
        (graph().state("both", Play::blend_1d("speed", [(1.0, "x"), (1.0, "y")])), "a point of its own"),
    ];
    for (graph, words) in faulty {
        let message = graph.build().unwrap_err().to_string();
        assert!(message.contains(words), "{message}");
    }
    let mut scene = Scene::new();
    let figure = scene.spawn((Model::new(Figure::default().load().unwrap()), Animator::playing("walk")));
    let cube = scene.spawn((Model::new(Doc::cube().load().unwrap()), Animator::playing("Spin")));
    scene.update();
    let nearest = |error: &scoria::SceneError| match error {
        scoria::SceneError::Unknown { nearest, .. } => nearest.first().cloned().unwrap_or_default(),
        other => panic!("{other}"),
    };
    assert_eq!(
        [figure, cube].map(|it| edit(&mut scene, it, |it: &mut Animator| nearest(it.error().unwrap()))),
        ["Walk", ""]
    );
    assert_eq!(edit(&mut scene, figure, |it: &mut Pose| nearest(&it.local("left_hand").unwrap_err())), "LeftHand");
    assert_eq!(nearest(&Animator::running(&graph().build().unwrap()).set("sped", true).unwrap_err()), "speed");
}

#[test]
fn pointers_move_materials_lights_cameras_and_nodes_of_each_model_apart() {
    let mut doc = Doc::cube();
    doc.add("cameras", json!({"type": "perspective", "perspective": {"yfov": 1, "znear": 0.1}}));
    doc.json["extensions"] = json!({"KHR_lights_punctual": {"lights": [{"type": "point"}]}});
    doc.json["extensionsRequired"] = json!(["KHR_animation_pointer"]);
    doc.root(json!({"camera": 0, "extensions": {"KHR_lights_punctual": {"light": 0}}}));
    let target =
        |pointer: &str| json!({"path": "pointer", "extensions": {"KHR_animation_pointer": {"pointer": pointer}}});
    let times = [0.0, 2.0];
    doc.channel(
        "",
        target("/materials/0/pbrMetallicRoughness/baseColorFactor"),
        "LINEAR",
        &times,
        &[Vec4::W, Vec4::ONE],
    );
    doc.channel("", target("/materials/0/emissiveFactor"), "LINEAR", &times, &[Vec3::ZERO, Vec3::Y]);
    doc.channel("", target("/extensions/KHR_lights_punctual/lights/0/intensity"), "LINEAR", &times, &[2f32, 6.0]);
    doc.channel("", target("/cameras/0/perspective/yfov"), "LINEAR", &times, &[1f32, 2.0]);
    doc.channel("", target("/nodes/0/translation"), "LINEAR", &times, &[Vec3::ZERO, Vec3::X]);
    doc.channel("", target("/nodes/0/extensions/KHR_node_visibility/visible"), "STEP", &[0.0, 0.5], &[1f32, 0.0]);
    let (mut scene, data) = (Scene::new(), doc.load().unwrap());
    let models = [scene.spawn((Model::new(&data), Animator::playing(0))), scene.spawn((Model::new(&data),))];
    scene.update();
    pass(&mut scene, 1.0);
    let state = |scene: &mut Scene, model: Entity| {
        let [cube, camera, light] = [0, 1, 2].map(|node| scene.model_node(model, node).unwrap());
        let material = edit(scene, cube, |it: &mut MeshInstance| it.material.read().clone());
        let Projection::Perspective { fov_y, .. } = edit(scene, camera, |it: &mut Camera| it.projection) else {
            panic!()
        };
        let (x, shown) =
            (scene.hierarchy().world_transform(cube).unwrap().translation.x, scene.hierarchy().is_visible(cube));
        [
            material.base_color.x,
            material.emissive.y,
            edit(scene, light, |it: &mut Light| it.intensity),
            fov_y,
            x,
            shown.into(),
        ]
    };
    let rest = [0.8, 0.0, 1.0, 1.0, 0.0, 1.0];
    assert_eq!(models.map(|it| state(&mut scene, it)), [[0.5, 0.5, 4.0, 1.5, 0.5, 0.0], rest]);
    scene.world.entry(models[0]).unwrap().remove_component::<Animator>();
    scene.update();
    assert_eq!(state(&mut scene, models[0]), rest);
}

#[test]
fn characters_animate_while_another_loads_and_one_that_is_loading_may_be_despawned() {
    let (mut scene, ready) = (Scene::new(), sliders().load().unwrap());
    let assets = scene.assets();
    for late in std::iter::repeat_with(|| assets.model(Source::bytes("late.glb", sliders().glb()))) {
        // A load cannot end while its asset is being edited.
        let spawned = late.edit(|_| {
            matches!(late.state(), LoadState::Loading(_)).then(|| {
                let all =
                    [&ready, &ready, &late, &late].map(|data| scene.spawn((Model::new(data), Animator::playing("x"))));
                scene.update();
                pass(&mut scene, 0.25);
                all[..2].iter().for_each(|&it| assert_near(joint_place(&mut scene, it, "a"), Vec3::X * 0.25, 1e-6));
                assert!(scene.model_node(all[2], 0).is_none() && scene.despawn(all[3]));
                scene.update();
                all
            })
        });
        let Some(all) = spawned else { continue };
        assets.wait();
        scene.update();
        pass(&mut scene, 0.5);
        assert_near(joint_place(&mut scene, all[2], "a"), Vec3::X * 0.5, 1e-6);
        assert_eq!(scene.world.len(), 3 * 2);
        all.into_iter().for_each(|it| _ = scene.despawn(it));
        assert!(scene.update_within(usize::MAX).is_empty() && scene.world.is_empty());
        let watch = scoria_engine::Watcher::default().watch(&late);
        drop(late);
        return eventually("the file to be freed", || watch.upgrade().is_none().then_some(()));
    }
}

#[test]
fn a_frame_of_animation_allocates_nothing_for_a_character() {
    let allocations = |count: usize| {
        let (mut scene, data) = (Scene::new(), Figure::default().load().unwrap());
        let blend = Play::blend_1d("p", [(-1.0, "Walk"), (1.0, "Run")]).with_event(0.5, "step");
        for _ in 0..count {
            let mut animator = Animator::playing(blend.clone());
            animator.set_root_motion(Some(RootMotion::default()));
            animator.layer("arm").mask(&["LeftArm"], &[]).play("Wave");
            let figure = scene.spawn((Transform::IDENTITY, Model::new(&data), animator));
            scene.spawn((Parent(figure), Socket::new("Head")));
        }
        (0..20).for_each(|_| pass(&mut scene, 0.1));
        allocation_counter::measure(|| (0..20).for_each(|_| pass(&mut scene, 0.1))).count_total
    };
    assert_eq!([allocations(1), allocations(50)], [0, 0]);
}

#[test]
fn a_crowd_that_is_shared_among_threads_moves_as_each_would_alone() {
    let (mut scene, data) = (Scene::new(), Figure::default().load().unwrap());
    let playing = |index: u32| Animator::playing("Run").with(|it| _ = it.seek(f64::from(index % 7) * 0.1));
    let crowd: Vec<Entity> = (0..3000).map(|it| scene.spawn((Model::new(&data), playing(it)))).collect();
    let alone: Vec<Entity> = (0..7).map(|it| scene.spawn((Model::new(&data), playing(it), Static))).collect();
    (0..3).for_each(|_| pass(&mut scene, 0.1));
    for (&one, &other) in crowd.iter().zip(alone.iter().cycle()) {
        assert_eq!(joint_place(&mut scene, one, "LeftFoot"), joint_place(&mut scene, other, "LeftFoot"));
    }
}

#[system(for_each)]
fn pull_in_turn(animator: &mut Animator, #[state] triggers: &mut Vec<&'static str>) {
    triggers.pop().filter(|it| !it.is_empty()).into_iter().for_each(|it| animator.trigger(it).unwrap());
}

#[test]
fn triggers_from_fixed_steps_count_in_their_order_at_any_frame_rate() {
    let states = AnimationGraph::builder().trigger("stun").trigger("jump").trigger("recover");
    let states = ["idle", "stunned", "aloft"].into_iter().fold(states, |all, it| all.state(it, "turn"));
    let edges = [("idle", "aloft", "jump"), ("idle", "stunned", "stun"), ("stunned", "idle", "recover")];
    let graph = edges.into_iter().fold(states, |all, it| all.transition(Transition::new(it.0, it.1).on(it.2)));
    let (graph, data) = (graph.build().unwrap(), crate::support::everything::toy().load().unwrap());
    for (rate, delay) in [12, 20, 30, 60, 144].into_iter().flat_map(|rate| (0..3).map(move |it| (rate, it))) {
        let mut app = App::new("");
        let hero = app.spawn((Model::new(&data), Animator::running(&graph)));
        app.add_fixed_system(pull_in_turn_system([vec!["recover", "jump", "stun"], vec![""; delay]].concat()));
        let mut entered = Vec::new();
        for _ in 0..rate {
            app.step(1.0 / f64::from(rate));
            app.update();
            entered.extend_from_slice(app.get::<Animator>(hero).unwrap().events());
        }
        let wanted = ["stunned", "idle"].map(|it| AnimationEvent::Entered(Name::new(it)));
        assert!(entered.ends_with(&wanted) && entered.len() <= 3, "{entered:?} at {rate} after {delay}");
    }
}
