//! Paths: a railway with a train that follows it, a route in moving dashes, and a cable that draws itself.

mod support;

use scoria::prelude::*;
use support::figure::Figure;

struct Growing;

#[system(for_each)]
#[filter(component::<Growing>())]
fn grow(display: &mut PathDisplay, #[resource] time: &Time) {
    display.styles[0].part[1] = (0.45 * time.elapsed % 1.5) as f32;
}

fn main() -> scoria::Result {
    let mut app = App::new("Paths");
    support::add_floor(&mut app, 400.0)?;

    let bends = [
        [-7.0, 0.2, 2.0],
        [-3.0, 0.2, 4.5],
        [3.0, 0.2, 4.0],
        [7.5, 0.6, 1.0],
        [5.0, 1.6, -4.0],
        [0.0, 1.2, -3.0],
        [-6.0, 0.4, -4.0],
    ];
    let track = Path::catmull_rom(bends.map(Vec3::from)).closed().upright();
    let half = [[0.5, -0.5], [0.5, -0.35], [0.1, -0.25], [0.1, 0.2], [0.3, 0.25], [0.3, 0.5]].map(Vec2::from);
    let beam = Section::Tube(half.into_iter().chain(half.into_iter().rev().map(|it| it * vec2(-1.0, 1.0))).collect());
    let rail =
        Stroke::new(beam, Material::new([0.6, 0.6, 0.65]).with_metallic(1.0).with_roughness(0.35)).with_width(0.14);
    let rails =
        [-0.35, 0.35].map(|side| PathStyle::new(Look::Line(rail.clone())).with(|it| it.offset = vec3(side, 0.11, 0.0)));
    let sleeper = MeshInstance::new(Mesh::cuboid(vec3(1.1, 0.08, 0.18)), Material::new([0.25, 0.12, 0.05]));
    app.spawn((PathDisplay::new(
        track.clone(),
        rails.into_iter().chain([PathStyle::new(Look::Meshes(sleeper, 0.45))]),
    ),));
    for (car, color) in
        [[0.7, 0.05, 0.03], [0.9, 0.6, 0.05], [0.05, 0.4, 0.15], [0.05, 0.2, 0.6]].into_iter().enumerate()
    {
        let follower = PathFollower::new(track.clone(), 2.5).with(|it| it.distance = 9.0 - 1.45 * car as f64);
        let car = app.spawn((Transform::IDENTITY, follower));
        app.spawn((
            Parent(car),
            Transform::at(0.0, 0.52, 0.0),
            MeshInstance::new(Mesh::cuboid(vec3(0.8, 0.62, 1.3)), Material::new(color)),
        ));
    }

    let route = Path::polyline(
        [[-4.5, 1.5], [-2.5, 1.5], [-2.5, -1.0], [0.5, -1.0], [0.5, 2.0], [3.5, 1.0]].map(|[x, z]| vec3(x, 0.01, z)),
    );
    let paint = |color: [f32; 3], width: f32| {
        Stroke::new(Section::Fixed(Vec3::X), Material::new(color).with_roughness(0.9)).with_width(width)
    };
    let dashes = PathStyle::new(Look::Dashes(paint([1.0, 0.8, 0.1], 0.1), [0.35, 0.25]))
        .with(|it| (it.offset.y, it.speed) = (0.01, 1.0));
    app.spawn(
        (PathDisplay::new(route.clone(), [PathStyle::new(Look::Line(paint([0.04, 0.045, 0.06], 0.7))), dashes]),),
    );
    let walker =
        app.spawn((Transform::IDENTITY, PathFollower::new(route, 1.4).with(|it| it.repeat = Repeat::PingPong)));
    let mut on_the_spot = RootMotion::default();
    on_the_spot.applied = false;
    let about = Transform::IDENTITY.with_rotation(Quat::from_rotation_y(std::f32::consts::PI));
    app.spawn((
        Parent(walker),
        about,
        Model::new(Figure::default().load()?),
        Animator::playing("Walk").with(|it| it.set_root_motion(Some(on_the_spot))),
    ));

    let curve = Path::bezier(
        [
            [-4.0, 0.0, -2.0],
            [-4.0, 6.0, -2.0],
            [5.0, 4.0, 1.0],
            [1.0, 2.5, 0.0],
            [-3.0, 1.0, -1.0],
            [4.5, 6.0, -1.0],
            [4.5, 0.0, -1.0],
        ]
        .map(Vec3::from),
    );
    let cable = Stroke::tube(Material::new(Vec3::ONE).with_roughness(0.3))
        .with_width(0.16)
        .with_color([vec3(0.05, 0.3, 1.0), vec3(1.0, 0.1, 0.4)]);
    let beads = PathStyle::new(Look::Meshes(MeshInstance::new(Mesh::sphere(0.05), Material::new(Vec3::ONE)), 0.4))
        .with(|it| it.speed = 0.5);
    app.spawn((PathDisplay::new(curve, [PathStyle::new(Look::Line(cable)), beads]), Growing));

    app.spawn((
        Transform::at(0.0, 8.0, 13.0).looking_at(Vec3::Y * 0.5),
        Camera::perspective(0.66),
        Effects::default(),
        Orbit::around(Vec3::Y * 0.5),
    ));
    app.add_system(grow_system());
    app.run_from_args()
}
