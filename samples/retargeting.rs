//! One figure's clips on three others, which have no clips, and other names, proportions, bone axes and rest poses.
//! Space goes to the next clip.

mod support;

use scoria::prelude::*;
use support::figure::Figure;

const CLIPS: [&str; 4] = ["Walk", "Run", "Wave", "Idle"];

#[system]
fn next_clip(
    world: &mut SubWorld,
    animators: &mut Query<&mut Animator>,
    #[state] source: &Handle<ModelData>,
    #[state] clip: &mut usize,
    #[resource] input: &Input,
) {
    if input.pressed(Key::Space) {
        *clip = (*clip + 1) % CLIPS.len();
        animators.for_each_mut(world, |it| _ = it.cross_fade((source, CLIPS[*clip]), 0.3));
    }
}

fn main() -> scoria::Result {
    let mut app = App::new("Retargeting");
    support::add_floor(&mut app, 400.0)?;
    let source = Figure::default().load()?;

    let unreal = [
        "pelvis",
        "spine_01",
        "spine_02",
        "neck_01",
        "head",
        "upperarm_*",
        "lowerarm_*",
        "hand_*",
        "thigh_*",
        "calf_*",
        "foot_*",
    ];
    let blender =
        ["hips", "spine", "chest", "neck", "head", "upper_arm.*", "forearm.*", "hand.*", "thigh.*", "shin.*", "foot.*"];
    let bare = || Figure { has_clips: false, twist: 2.0, spread: 0.7, ..Figure::default() };
    let others = [
        Figure {
            names: unreal,
            sides: ["l", "r"],
            leg: 1.2,
            arm: 0.8,
            girth: 0.8,
            color: vec3(0.05, 0.3, 0.7),
            ..bare()
        },
        Figure {
            names: blender,
            sides: ["L", "R"],
            leg: 0.45,
            arm: 0.42,
            trunk: 0.4,
            girth: 1.3,
            color: vec3(0.1, 0.5, 0.1),
            ..bare()
        },
        Figure { arm: 0.85, trunk: 0.8, girth: 1.5, spread: 0.2, color: vec3(0.45, 0.1, 0.55), ..bare() },
    ];
    let mut on_the_spot = RootMotion::default();
    on_the_spot.applied = false;
    let models = [Ok(source.clone())].into_iter().chain(others.iter().map(Figure::load));
    for (index, model) in (0u8..).zip(models) {
        let animator = Animator::playing((&source, CLIPS[0])).with(|it| it.set_root_motion(Some(on_the_spot.clone())));
        let place = Transform::at(1.2 * f32::from(index) - 1.8, 0.0, 0.0).with_rotation(Quat::from_rotation_y(0.8));
        app.spawn((place, Model::new(model?), animator));
    }
    app.spawn((Transform::at(0.0, 1.6, 5.0), Camera::perspective(0.65), Effects::default(), Orbit::around(Vec3::Y)));
    app.add_system(next_clip_system(source, 0));
    app.run_from_args()
}
