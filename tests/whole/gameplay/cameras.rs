use super::*;
use crate::support::*;

#[test]
fn a_third_person_camera_keeps_out_of_walls_at_once_and_backs_out_gently() {
    let mut app = App::new("");
    let hero = app.spawn((Transform::IDENTITY, MeshInstance::new(Mesh::capsule(0.4, 3.0), matte())));
    let camera = app.spawn((
        Transform::IDENTITY,
        Camera::default(),
        ThirdPerson::new(hero, 1.5, 4.0).with(|it| it.gaze.pitch = 0.0),
    ));
    run(&mut app, 0.1, 60);
    assert_near(at(&app, camera), vec3(0.0, 1.5, 4.0), 1e-4);
    let wall = app.spawn((Transform::at(0.0, 0.0, 2.5), MeshInstance::new(Mesh::cuboid(vec3(9.0, 9.0, 1.0)), matte())));
    app.step(0.01);
    assert_near(at(&app, camera), vec3(0.0, 1.5, 1.8), 1e-3);
    app.despawn(wall);
    run(&mut app, 0.25, 60);
    assert_near(at(&app, camera), vec3(0.0, 1.5, 4.0 - 2.2 / std::f32::consts::E), 1e-2);
}

#[test]
fn a_first_person_camera_is_at_the_eyes_of_this_frame_and_turns_within_its_limits() {
    let mut app = App::new("");
    let hero = app.spawn((Transform::IDENTITY, Tween::new(TweenGoal::Offset(Vec3::X * 9.0), 9.0, Easing::Linear)));
    let camera = app.spawn((Transform::IDENTITY, Camera::default(), FirstPerson::new(hero, 1.7)));
    app.step(0.0);
    app.resources.get_mut::<Input>().unwrap().connect(0, true);
    app.resources.get_mut::<Input>().unwrap().set_stick(0, Side::Right, Vec2::X);
    run(&mut app, 0.5, 30);
    assert_near(at(&app, camera), vec3(0.5, 1.7, 0.0), 1e-4);
    let gaze = app.get::<FirstPerson>(camera).unwrap().gaze;
    assert_near(app.get::<Transform>(camera).unwrap().forward(), Vec3::NEG_Z.rotate_y(-1.5), 1e-3);
    assert_near(gaze.heading(Vec2::Y), Vec3::NEG_Z.rotate_y(-1.5), 1e-3);
    app.resources.get_mut::<Input>().unwrap().set_stick(0, Side::Right, Vec2::Y);
    run(&mut app, 2.0, 30);
    assert!((app.get::<Transform>(camera).unwrap().forward().y - 1.5f32.sin()).abs() < 1e-4);
}
