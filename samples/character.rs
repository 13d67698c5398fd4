//! A character in a blend space, moved by its own steps, with a torch in its hand. W walks, with Shift it runs, A and D
//! turn, and Space waves. Until a key is pressed it strolls in a circle. It keeps looking at the camera if it can.

mod support;

use scoria::prelude::*;
use support::figure::Figure;

#[derive(Default)]
struct Steering {
    speed: f32,
    taken_over: bool,
}

#[system(for_each)]
fn steer(
    steering: &mut Steering,
    animator: &mut Animator,
    transform: &mut Transform,
    #[resource] input: &Input,
    #[resource] time: &Time,
) {
    steering.taken_over |= [Key::KeyW, Key::KeyA, Key::KeyD].iter().any(|&key| input.held(key));
    let held = |key: Key| f32::from(input.held(key));
    let (wanted, turn) = match steering.taken_over {
        true => (held(Key::KeyW) * (1.0 + held(Key::ShiftLeft)), 2.5 * (held(Key::KeyA) - held(Key::KeyD))),
        false => (1.0, 0.6),
    };
    steering.speed += (wanted - steering.speed) * (5.0 * time.delta).min(1.0);
    transform.rotation *= Quat::from_rotation_y(turn * time.delta);
    animator.set("speed", steering.speed).expect("the blend space has it");
    if input.pressed(Key::Space) {
        animator.trigger("wave").expect("the graph has it");
    }
}

/// After animation, so that it sees where the character has stepped to, and has the last word on its head.
#[system]
fn watch(world: &mut SubWorld, poses: &mut Query<&mut Pose>, cameras: &mut Query<(&Camera, &mut Transform)>) {
    let Some(hips) = poses.iter_mut(world).find_map(|pose| pose.world("Hips").ok()) else { return };
    let middle = Vec3::from(hips.translation).with_y(1.0);
    let eye = middle + vec3(-1.2, 0.6, 3.2);
    cameras.for_each_mut(world, |(_, place)| *place = Transform::from_translation(eye).looking_at(middle));
    poses.for_each_mut(world, |pose| pose.look_at("Head", Vec3::Z, eye, 0.8, 1.0).expect("it has a head"));
}

fn main() -> scoria::Result {
    let mut app = App::new("Character");
    support::add_floor(&mut app, 400.0)?;

    let arm = AnimationGraph::builder()
        .trigger("wave")
        .state("free", Play::nothing())
        .state("waving", "Wave")
        .transition(Transition::new("free", "waving").on("wave"))
        .transition(Transition::new("waving", "free").after(2.0))
        .build()?;
    let mut animator = Animator::playing(Play::blend_1d("speed", [(0.0, "Idle"), (1.0, "Walk"), (2.0, "Run")]));
    animator.set_root_motion(Some(RootMotion::default()));
    animator.layer("arm").mask(&["LeftArm"], &[]).run(&arm);
    let hero = app.spawn((Transform::IDENTITY, Model::new(Figure::default().load()?), animator, Steering::default()));

    let grip = Transform::at(0.0, -0.06, 0.12).with_rotation(Quat::from_rotation_x(std::f32::consts::FRAC_PI_2));
    let stick = MeshInstance::new(Mesh::cylinder(0.018, 0.5), Material::new([0.2, 0.09, 0.03]));
    let torch = app.spawn((Parent(hero), Socket::new("RightHand"), grip, stick));
    let flame = MeshInstance::new(Mesh::sphere(0.05), Material::new(Vec3::ZERO).with_emissive([3.0, 1.2, 0.2]));
    app.spawn((Parent(torch), Transform::at(0.0, 0.28, 0.0), flame, Light::point(0.6).with_color([1.0, 0.5, 0.15])));

    app.spawn((Transform::IDENTITY, Camera::perspective(0.7), Effects::default()));
    app.add_system(steer_system()).add_late_system(watch_system());
    app.run_from_args()
}
