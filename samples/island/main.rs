//! An island of 2 km with its forests, in a sea. Fly with the mouse and WASD. R raises the ground ahead, F lowers it, and
//! G makes it sand.

mod land;
mod noise;
mod trees;

use scoria::prelude::*;

struct Floats;

#[system(for_each)]
fn float(_: &Floats, transform: &mut Transform, #[resource] sea: &Water, #[resource] time: &Time) {
    let height =
        |x: f32, z: f32| sea.height(vec2(transform.translation.x + x, transform.translation.z + z), time.elapsed);
    let (level, up) =
        (height(0.0, 0.0), vec3(height(-1.0, 0.0) - height(1.0, 0.0), 2.0, height(0.0, -1.0) - height(0.0, 1.0)));
    (transform.translation.y, transform.rotation) = (level, Quat::from_rotation_arc(Vec3::Y, up.normalize()));
}

#[system(for_each)]
fn shape(
    _: &Camera,
    eye: &Transform,
    #[resource] land: &Terrain,
    #[resource] spatial: &Spatial,
    #[resource] input: &Input,
    #[resource] time: &Time,
) {
    let Some(hit) = spatial.ray(eye.translation, eye.forward(), 5000.0, Layers::ALL) else { return };
    let (at, rate) = (vec2(hit.point.x, hit.point.z), time.delta);
    for (_, speed) in [(Key::KeyR, 20.0), (Key::KeyF, -20.0)].into_iter().filter(|it| input.held(it.0)) {
        land.sculpt(at, 30.0, |height, weight| height + weight * speed * rate);
    }
    if input.held(Key::KeyG) {
        land.paint(at, 15.0, 0, 6.0 * rate);
    }
}

fn main() -> scoria::Result {
    let mut app = App::new("Island");
    let (land, sea) = (land::terrain()?, Water::default().with(|it| (it.wave_height, it.heading) = (0.6, -1.9)));
    let ground = app.spawn((land.clone(),));
    app.spawn((sea.clone(),));

    for wood in trees::woods(ground, land::forest_map(|_, share| share)?)? {
        app.spawn((wood,));
    }
    let buoy = MeshInstance::new(Mesh::cone(0.9, 3.0), Material::new([0.8, 0.1, 0.03]));
    app.spawn((Transform::at(375.0, 0.0, 745.0), buoy, Floats));

    app.spawn((Transform::at(-1.0, 0.62, 0.55).looking_at(Vec3::ZERO), Light::sun(4.0).with_shadows()));
    let eye = Transform::at(440.0, 62.0, 900.0).looking_at(vec3(40.0, 52.0, 150.0));
    app.spawn((eye, Camera::perspective(0.75), Effects::default(), Fly::default().with(|it| it.speed = 40.0)));
    app.environment().sky = Sky::Daylight;
    app.environment().fog = Some(Fog::new([0.5, 0.62, 0.78], 0.00018).with_height(0.0, 0.004));
    app.resources.insert(land);
    app.resources.insert(sea);
    app.add_system(float_system()).add_system(shape_system());
    app.run_from_args()
}
