//! A character among stairs, a lift and a crate. WASD or the left stick walks, Space jumps, and the right mouse button or
//! stick looks. V goes into its eyes and back, and R makes it go limp and get up. A hard landing rumbles.

mod support;

use scoria::prelude::*;
use support::figure::Figure;

#[system]
fn walk(
    world: &mut SubWorld,
    heroes: &mut Query<(&mut CharacterController, &mut Transform, &mut Animator)>,
    cameras: &mut Query<(Option<&ThirdPerson>, Option<&FirstPerson>, &Camera)>,
    #[state] fall: &mut f32,
    #[resource] input: &Input,
    #[resource] rumbles: &mut Events<Rumble>,
) {
    let gaze = cameras.iter(world).find_map(|it| it.0.map(|it| it.gaze).or(it.1.map(|it| it.gaze))).unwrap_or_default();
    let axis = |less: Key, more: Key| f32::from(input.held(more)) - f32::from(input.held(less));
    let stick = vec2(axis(Key::KeyA, Key::KeyD), axis(Key::KeyS, Key::KeyW)) + input.stick(0, Side::Left);
    for (hero, transform, animator) in heroes.iter_mut(world) {
        hero.velocity = hero.velocity.lerp(gaze.heading(stick.clamp_length_max(1.0)) * 3.5, 0.2);
        if hero.is_grounded() && *fall > 6.0 {
            rumbles.send(Rumble::new(0.8, 0.3, 0.2));
        }
        if hero.is_grounded() && (input.pressed(Key::Space) || input.pressed(Pad::South)) {
            hero.jump(4.5);
        }
        if hero.velocity.length() > 0.1 {
            transform.rotation = Quat::from_rotation_y(hero.velocity.x.atan2(hero.velocity.z));
        }
        *fall = -hero.moved().y;
        animator.set("speed", hero.moved().with_y(0.0).length()).expect("the blend space has it");
    }
}

fn main() -> scoria::Result {
    let mut app = App::new("Third person");
    support::add_floor(&mut app, 400.0)?;
    app.spawn((Transform::at(0.0, -0.5, 0.0), Collider::cuboid(vec3(400.0, 1.0, 400.0))));
    let mut block = |middle: Vec3, size: Vec3, color: [f32; 3]| {
        app.spawn((
            Transform::from_translation(middle),
            MeshInstance::new(Mesh::cuboid(size), Material::new(color).with_roughness(0.8)),
            Collider::cuboid(size),
        ))
    };
    for step in (1..=8).map(|it| it as f32) {
        block(vec3(-2.0, 0.1 * step, -2.0 - 0.3 * step), vec3(2.0, 0.2 * step, 0.3), [0.5, 0.45, 0.4]);
    }
    block(vec3(-1.0, 0.8, -6.05), vec3(4.0, 1.6, 3.0), [0.5, 0.45, 0.4]);
    let (lift, load) = (
        block(vec3(2.1, 0.05, -6.0), vec3(2.0, 0.1, 2.0), [0.1, 0.3, 0.7]),
        block(vec3(1.8, 0.4, -2.0), Vec3::splat(0.8), [0.6, 0.35, 0.1]),
    );
    app.add_component(load, RigidBody::dynamic(25.0));
    app.add_component(lift, RigidBody::kinematic());
    app.add_component(lift, Interpolated::default());
    app.add_component(
        lift,
        Tween::new(TweenGoal::Offset(Vec3::Y * 4.0), 4.0, Easing::InOut(EasingCurve::Sine)).repeating(Repeat::PingPong),
    );

    let mut animator = Animator::playing(Play::blend_1d("speed", [(0.0, "Idle"), (1.3, "Walk"), (3.5, "Run")]));
    animator.set_root_motion(Some(RootMotion::default().with(|it| it.applied = false)));
    let away = Transform::IDENTITY.with_rotation(Quat::from_rotation_y(std::f32::consts::PI));
    let hero = app.spawn((
        away,
        Model::new(Figure::default().load()?),
        animator,
        CharacterController::new(0.3, 1.7).with(|it| it.takes_root_motion = false),
    ));
    let behind = ThirdPerson::new(hero, 1.4, 4.0);
    let camera = app.spawn((Transform::IDENTITY, Camera::perspective(0.9), Effects::default(), behind));

    app.add_fixed_system(walk_system(0.0)).add_exclusive_system(move |scene| {
        let [switches, faints] =
            [Key::KeyV, Key::KeyR].map(|key| scene.resources.get::<Input>().is_some_and(|it| it.pressed(key)));
        if faints && !scene.remove_component::<Ragdoll>(hero) {
            scene.add_component(hero, Ragdoll::new(70.0));
        }
        if switches && scene.remove_component::<ThirdPerson>(camera) {
            scene.add_component(camera, FirstPerson::new(hero, 1.85));
        } else if switches && scene.remove_component::<FirstPerson>(camera) {
            scene.add_component(camera, behind);
        }
    });
    app.run_from_args()
}
