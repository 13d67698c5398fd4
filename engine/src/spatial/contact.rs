//! Where a capsule meets a triangle. Each function gives a distance, the point on the triangle, and the normal there.

use glam::Vec3;

type Contact = (f32, Vec3, Vec3);

/// The gap between two convex shapes is convex in time, so Newton's steps never pass the first touch.
pub fn sweep(ends: [Vec3; 2], radius: f32, way: Vec3, triangle: [Vec3; 3]) -> Option<Contact> {
    if radius == 0.0 && ends[0] == ends[1] {
        let (distance, normal) = pierce(ends[0], way, triangle)?;
        return Some((distance, ends[0] + way * distance, normal));
    }
    let mut travelled = 0.0;
    for _ in 0..32 {
        let (gap, point, normal) = nearest(ends.map(|it| it + way * travelled), triangle);
        let closing = -way.dot(normal);
        let touches = gap - radius <= 1e-5 * (radius + travelled + ends[0].length());
        if closing <= 1e-5 && (travelled == 0.0 || !touches) {
            return None;
        }
        if touches {
            return Some((travelled, point, normal));
        }
        // It stops just short, where the normal is still known.
        travelled += (gap - radius) * 0.999_99 / closing;
    }
    None
}

/// From a line between two ends.
pub fn nearest([from, to]: [Vec3; 2], triangle @ [a, b, c]: [Vec3; 3]) -> Contact {
    let face = (b - a).cross(c - a).normalize_or_zero();
    let facing = if face == Vec3::ZERO { Vec3::Y } else { face * (from.midpoint(to) - a).dot(face).signum() };
    if let Some((share, _)) = pierce(from, to - from, triangle).filter(|it| it.0 <= 1.0) {
        return (0.0, from.lerp(to, share), facing);
    }
    let sides = [(a, b), (b, c), (c, a)];
    let over = |point: &Vec3| {
        face != Vec3::ZERO && sides.iter().all(|&(start, end)| (end - start).cross(point - start).dot(face) >= 0.0)
    };
    let dropped = [from, to].into_iter().filter(over).map(|it| (it, it - face * (it - a).dot(face)));
    let pairs = dropped.chain(sides.map(|(start, end)| closest([from, to], [start, end])));
    let (own, point) = pairs
        .min_by(|x, y| x.0.distance_squared(x.1).total_cmp(&y.0.distance_squared(y.1)))
        .expect("there are three sides");
    (own.distance(point), point, (own - point).normalize_or(facing))
}

/// In lengths of `way`, with the normal on the ray's side (Möller and Trumbore, 1997). The slack closes shared edges.
fn pierce(start: Vec3, way: Vec3, [a, b, c]: [Vec3; 3]) -> Option<(f32, Vec3)> {
    const SLACK: f32 = 1e-5;
    let (face, turn) = ((b - a).cross(c - a), (start - a).cross(way));
    let [u, v, distance] = [(a - c).dot(turn), (b - a).dot(turn), (a - start).dot(face)].map(|it| it / way.dot(face));
    let inside = u >= -SLACK && v >= -SLACK && u + v <= 1.0 + SLACK;
    (inside && distance >= 0.0 && distance.is_finite())
        .then(|| (distance, face.normalize_or(Vec3::Y) * -way.dot(face).signum()))
}

/// The nearest points of two lines between ends (Ericson, "Real-Time Collision Detection", 2004).
fn closest([a, b]: [Vec3; 2], [c, d]: [Vec3; 2]) -> (Vec3, Vec3) {
    let (first, second) = (b - a, d - c);
    let share = |part: f32, whole: f32| if whole > 0.0 { (part / whole).clamp(0.0, 1.0) } else { 0.0 };
    let onto =
        |point: Vec3, start: Vec3, span: Vec3| start + span * share((point - start).dot(span), span.length_squared());
    let across = first.cross(second);
    let theirs = onto(a + first * share((c - a).cross(second).dot(across), across.length_squared()), c, second);
    (onto(theirs, a, first), theirs)
}
