//! 2,000 characters that share one graph. Each walks or runs at a pace of its own, and turns back at the square's edge.

mod support;

use std::f32::consts::TAU;

use scoria::prelude::*;
use support::figure::Figure;

const COUNT: u32 = 2000;
const RADIUS: f32 = 45.0;

#[system(for_each)]
#[filter(component::<Animator>())]
fn turn_back(transform: &mut Transform, #[resource] time: &Time) {
    if transform.translation.length() > RADIUS
        && (transform.rotation * Vec3::Z).dot(transform.translation) > -0.5 * RADIUS
    {
        transform.rotation *= Quat::from_rotation_y(2.0 * time.delta);
    }
}

fn main() -> scoria::Result {
    let (mut app, mut rng) = (App::new("Crowd"), fastrand::Rng::with_seed(1));
    support::add_floor(&mut app, 2000.0)?;
    let graph = AnimationGraph::builder()
        .parameter("pace", 0.0)
        .state("moving", Play::blend_1d("pace", [(0.0, "Walk"), (1.0, "Run")]))
        .build()?;
    let hue = |index: u8| {
        vec3(0.0, 2.1, 4.2).map(|shift| (0.5 + 0.45 * (f32::from(index) * TAU / 7.0 + shift).cos()).powi(2))
    };
    let figures: Vec<_> =
        (0..7).map(|it| Figure { color: hue(it), ..Figure::default() }.load()).collect::<Result<_, _>>()?;
    for (_, figure) in (0..COUNT).zip(figures.iter().cycle()) {
        let mut animator = Animator::running(&graph);
        animator.set("pace", rng.f32().powi(3))?;
        animator.set_root_motion(Some(RootMotion::default()));
        animator.seek(rng.f64());
        let place = Transform::from_translation((Vec3::X * RADIUS * rng.f32().sqrt()).rotate_y(rng.f32() * TAU));
        app.spawn((place.with_rotation(Quat::from_rotation_y(rng.f32() * TAU)), Model::new(figure), animator));
    }
    app.spawn((
        Transform::at(0.0, 6.0, 42.0),
        Camera::perspective(0.7),
        Effects::default(),
        Orbit::around(vec3(0.0, 0.0, 20.0)),
    ));
    app.add_system(turn_back_system());
    app.run_from_args()
}
