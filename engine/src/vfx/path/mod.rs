//! Curves that are measured by their length.
//!
//! A path is flattened once into a table of stations, each with its distance and a frame that is carried along without
//! twist (Bishop, 1975). A corner is several stations at one distance, which turn on the spot.

mod copies;
mod display;
mod follower;

use std::f32::consts::FRAC_PI_4;
use std::ops::Range;
use std::sync::Arc;

use copies::{Copied, Routes};
pub use display::{Knot, Look, PathDisplay, PathStyle};
pub use follower::PathFollower;
use glam::{Quat, Vec3};
use serde::{Deserialize, Serialize};

use crate::ecs::{Scene, Transform, UpdatePhase, register_plugin};
use crate::reflect::Trust;

/// A curve is halved until its pieces turn less than this, in radians, or there are 256 of them between two points.
const FLAT: f32 = 0.04;
const HALVINGS: u32 = 8;
/// A station that turns more is a corner.
const CORNER: f32 = 0.3;

/// A curve through or along points. Clones share everything. Points that are not finite, or repeat, are passed over.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(from = "Definition", into = "Definition")]
#[doc(alias = "spline")]
pub struct Path(Arc<(Definition, Vec<Station>)>);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Definition {
    kind: Kind,
    points: Vec<Vec3>,
    closed: bool,
    upright: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
enum Kind {
    #[default]
    Polyline,
    CatmullRom,
    Bezier,
}

#[derive(Clone, Copy, Debug)]
struct Station {
    distance: f32,
    position: Vec3,
    rotation: Quat,
}

impl Path {
    /// Straight lines from point to point.
    pub fn polyline(points: impl IntoIterator<Item = Vec3>) -> Self {
        Self::new(Kind::Polyline, points)
    }

    /// A smooth curve through the points. It is centripetal, so it makes no loops or cusps of its own.
    pub fn catmull_rom(points: impl IntoIterator<Item = Vec3>) -> Self {
        Self::new(Kind::CatmullRom, points)
    }

    /// Cubic pieces: a start, and then two handles and an end for each. Points left over are joined by straight lines.
    pub fn bezier(points: impl IntoIterator<Item = Vec3>) -> Self {
        Self::new(Kind::Bezier, points)
    }

    /// Returning to its first point, which for a Bézier curve ends the last piece.
    pub fn closed(self) -> Self {
        Definition { closed: true, ..self.into() }.into()
    }

    /// With frames that keep +X level, as a road's do. Otherwise they start so, and then never twist.
    pub fn upright(self) -> Self {
        Definition { upright: true, ..self.into() }.into()
    }

    /// Those that it was made from.
    pub fn points(&self) -> &[Vec3] {
        &self.0.0.points
    }

    /// Whether it returns to its start.
    pub fn is_closed(&self) -> bool {
        self.0.0.closed
    }

    /// In its own units.
    pub fn length(&self) -> f32 {
        self.0.1.last().map_or(0.0, |it| it.distance)
    }

    /// The point this far along it, turned so that -Z looks ahead. A closed path wraps round, and an open one ends.
    /// None if it has no point.
    pub fn at(&self, distance: f32) -> Option<Transform> {
        let distance = if self.is_closed() { distance.rem_euclid(self.length()) } else { distance };
        let it = self.station(distance.max(0.0), true)?;
        Some(Transform::from_translation(it.position).with_rotation(it.rotation))
    }

    fn new(kind: Kind, points: impl IntoIterator<Item = Vec3>) -> Self {
        Definition { kind, points: points.into_iter().collect(), ..Definition::default() }.into()
    }

    /// Right on a corner, it has `turned` or not.
    fn station(&self, distance: f32, turned: bool) -> Option<Station> {
        let stations = &self.0.1;
        let next = stations.partition_point(|it| it.distance < distance || (turned && it.distance == distance));
        let (from, to) = (stations.get(next.max(1) - 1)?, stations.get(next).or(stations.last())?);
        let share =
            if to.distance > from.distance { (distance - from.distance) / (to.distance - from.distance) } else { 0.0 };
        Some(Station {
            distance,
            position: from.position.lerp(to.position, share),
            rotation: from.rotation.lerp(to.rotation, share),
        })
    }

    /// From one distance to a greater.
    fn stations(&self, span: Range<f32>) -> impl Iterator<Item = Station> {
        let rest = &self.0.1[self.0.1.partition_point(|it| it.distance <= span.start)..];
        let between = rest.iter().copied().take_while(move |it| it.distance < span.end);
        self.station(span.start, true).into_iter().chain(between).chain(self.station(span.end, false))
    }
}

impl PartialEq for Path {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || self.0.0 == other.0.0
    }
}

impl From<Path> for Definition {
    fn from(path: Path) -> Self {
        path.0.0.clone()
    }
}

impl From<Definition> for Path {
    fn from(definition: Definition) -> Self {
        let stations = definition.frame(&definition.flatten());
        Self(Arc::new((definition, stations)))
    }
}

impl Definition {
    /// No two neighbours are equal.
    fn flatten(&self) -> Vec<Vec3> {
        let mut points: Vec<Vec3> =
            self.points.iter().copied().filter(|it| it.abs().cmplt(Vec3::splat(1e15)).all()).collect();
        points.extend(points.first().copied().filter(|_| self.closed));
        let mut line: Vec<Vec3> = points.first().copied().into_iter().collect();
        match self.kind {
            Kind::Polyline => line = points,
            Kind::Bezier => {
                let (pieces, rest) = points.get(1..).unwrap_or_default().as_chunks();
                pieces.iter().for_each(|&[b, c, d]| halve([line[line.len() - 1], b, c, d], HALVINGS, &mut line));
                line.extend(rest);
            }
            Kind::CatmullRom => {
                points.dedup();
                let last = points.len().max(1) - 1;
                for piece in 0..last {
                    let (from, to) = (points[piece], points[piece + 1]);
                    let before = piece
                        .checked_sub(1)
                        .or(self.closed.then_some(last - 1))
                        .map_or(2.0 * from - to, |it| points[it]);
                    let after =
                        points.get(piece + 2).or(self.closed.then_some(&points[1])).copied().unwrap_or(2.0 * to - from);
                    halve([from, handle(before, from, to), handle(after, to, from), to], HALVINGS, &mut line);
                }
            }
        }
        line.dedup_by(|a, b| (*a - *b).try_normalize().is_none());
        line
    }

    fn frame(&self, line: &[Vec3]) -> Vec<Station> {
        let ways: Vec<Vec3> = line.array_windows().map(|&[from, to]| (to - from).normalize()).collect();
        let (Some(&first), Some(&last)) = (ways.first(), ways.last()) else {
            return line
                .iter()
                .map(|&position| Station { distance: 0.0, position, rotation: Quat::IDENTITY })
                .collect();
        };
        let level = |way: Vec3| Transform::IDENTITY.looking_at(way).rotation;
        let (mut stations, mut distance, mut rotation) =
            (Vec::new(), 0.0, level(if self.closed { last } else { first }));
        for (index, &position) in line.iter().enumerate() {
            distance += f64::from(position.distance(line[index.max(1) - 1]));
            let way = ways.get(index).copied().unwrap_or(if self.closed { first } else { last });
            let next = match self.upright && way.y.abs() < 0.999 {
                true => level(way),
                false => (Quat::from_rotation_arc((rotation * Vec3::NEG_Z).normalize(), way) * rotation).normalize(),
            };
            let mut add = |share: f32| {
                stations.push(Station { distance: distance as f32, position, rotation: rotation.slerp(next, share) })
            };
            let angle = rotation.angle_between(next);
            let steps = (angle / FRAC_PI_4).ceil();
            match angle > CORNER {
                true => (0..=steps as u8).for_each(|step| add(f32::from(step) / steps)),
                false => add(0.5),
            }
            rotation = next;
        }
        // What a closed path has twisted by its end is taken back evenly.
        let start = stations[stations.partition_point(|it| it.distance == 0.0).max(1) - 1].rotation;
        let across = stations[stations.len() - 1].rotation.inverse() * start * Vec3::X;
        let twist = if self.closed { across.y.atan2(across.x) / distance as f32 } else { 0.0 };
        stations.iter_mut().for_each(|it| it.rotation *= Quat::from_rotation_z(twist * it.distance));
        stations
    }
}

/// The Bézier handle at `from` of a centripetal Catmull-Rom piece (Yuksel, Schaefer and Keyser, 2011).
fn handle(before: Vec3, from: Vec3, to: Vec3) -> Vec3 {
    let [behind, ahead] = [before, to].map(|it| it.distance(from).sqrt());
    let offset = ((to - from) * behind * behind + (from - before) * ahead * ahead) / (3.0 * behind * (behind + ahead));
    from + if offset.is_finite() { offset } else { Vec3::ZERO }
}

/// Adds a cubic piece, but for its start, by de Casteljau's construction.
fn halve([a, b, c, d]: [Vec3; 4], halvings: u32, line: &mut Vec<Vec3>) {
    let chord = d - a;
    let follows = |leg: Vec3| {
        leg.dot(chord) >= 0.0
            && leg.cross(chord).length() <= 0.5 * FLAT * leg.length().max(0.1 * chord.length()) * chord.length()
    };
    if halvings == 0 || (chord != Vec3::ZERO && [b - a, c - b, d - c].into_iter().all(follows)) {
        return line.push(d);
    }
    let (ab, bc, cd) = (a.midpoint(b), b.midpoint(c), c.midpoint(d));
    let (left, right) = (ab.midpoint(bc), bc.midpoint(cd));
    halve([a, ab, left, left.midpoint(right)], halvings - 1, line);
    halve([left.midpoint(right), right, cd, d], halvings - 1, line);
}

register_plugin!(plugin);

fn plugin(scene: &mut Scene) {
    scene
        .registry()
        .add_own::<PathDisplay>("PathDisplay", Trust::Validated)
        .places_members()
        .add_own::<PathFollower>("PathFollower", Trust::Validated)
        .derived::<Copied>();
    scene.feed.track_in_order::<PathDisplay>("PathDisplay");
    scene.add_spawner::<Routes>();
    scene.add_update_step(UpdatePhase::Motion, |scene| {
        scene.features.get_mut::<Routes>().advance(&mut scene.world, scene.update.elapsed)
    });
}
