//! What trails, particles and gizmos cost the host.

mod timing;

use scoria::prelude::*;
use timing::Result;

const SIZE: [u32; 2] = [480, 270];

struct Circling(Vec3, f32);

#[system(for_each)]
fn circle(it: &Circling, transform: &mut Transform, #[resource] time: &Time) {
    transform.translation = it.0 + Vec2::from_angle(it.1 + 3.0 * time.elapsed as f32).extend(0.0) * 0.6;
}

#[system]
fn scribble(#[state] count: &u32, #[resource] gizmos: &Gizmos) {
    let at = |index: u32| vec3((index % 400) as f32 - 200.0, (index / 400) as f32 - 125.0, 0.0) * 0.3;
    (0..*count).for_each(|it| gizmos.line(at(it), at(it) + 0.2, Vec3::ONE));
}

fn stage() -> App {
    let mut app = App::new("");
    app.spawn((Transform::at(0.0, 0.0, 100.0), Camera::default()));
    app
}

fn movers(count: u32, trail: Option<&Trail>) -> App {
    let (mut app, mut rng) = (stage(), fastrand::Rng::with_seed(1));
    let all = (0..count)
        .map(|_| Circling((vec3(rng.f32(), rng.f32(), rng.f32()) - 0.5) * vec3(140.0, 80.0, 20.0), 9.0 * rng.f32()));
    match trail {
        Some(trail) => app.world.extend(all.map(|it| (Transform::IDENTITY, it, trail.clone()))),
        None => app.world.extend(all.map(|it| (Transform::IDENTITY, it))),
    };
    app.add_system(circle_system());
    app
}

fn fountain(count: u32) -> App {
    let mut app = stage();
    app.spawn((Emitter::new(Material::glow([0.1; 3]), count).with(|it| {
        (it.rate, it.lifetime, it.origin, it.gravity) =
            (9.99 * count as f32, [0.1; 2], Origin::Ball([0.0, 45.0]), Vec3::NEG_Y);
    }),));
    app
}

fn main() -> Result {
    // Short enough for the warm-up to fill its 64 points.
    let trail = Trail::new(Stroke::default().with_width([0.2, 0.0]), 0.15).with(|it| it.spacing = 0.0);
    let [alone, few, many] =
        timing::compare([movers(10_000, None), movers(100, Some(&trail)), movers(10_000, Some(&trail))], SIZE)?;
    println!(
        "10,000 movers: host {:.2} ms alone, {:.2} ms with trails: {:.2} times; frame {:.0} ms",
        alone.host,
        many.host,
        many.host / alone.host,
        many.frame
    );
    println!(
        "draw calls: {} for 100 trails, {} for 10,000 ({} drawn)",
        few.stats.draw_calls, many.stats.draw_calls, many.stats.instances_drawn
    );

    let [few, many] = timing::compare([fountain(1000), fountain(1_000_000)], SIZE)?;
    let ([fewer, more], ratio) = ([&few, &many].map(|it| it.stats.particles), many.host / few.host);
    println!(
        "particles: host {:.2} ms for {fewer}, {:.2} ms for {more}: {ratio:.2} times; frame {:.0} ms",
        few.host, many.host, many.frame
    );

    let [none, lines] = timing::compare(
        [0, 100_000].map(|count| {
            let mut app = stage();
            app.add_system(scribble_system(count));
            app
        }),
        SIZE,
    )?;
    let passes = lines.stats.passes.iter().filter(|it| it.name == "gizmos").count();
    // The picture also goes through a sheet, which takes one draw.
    println!(
        "100,000 lines: {passes} pass, {} more draw calls with the sheet's; host {:.2} ms",
        lines.stats.draw_calls - none.stats.draw_calls,
        lines.host
    );
    Ok(())
}
