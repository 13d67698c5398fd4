//! Keeps agents apart. Each veers from those that it is about to meet, by their time to collision (Karamouzas, Skinner and
//! Guy, 2014), and what overlap remains is pushed out (Weiss and others, 2017). Whoever has less far to go has the right
//! of way, so a queue always moves at its head and does not crush that.

use glam::{IVec3, Vec2, Vec3, Vec3Swizzles};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::Walker;
use crate::components::{AgentStatus, NavAgent};

const NEIGHBOURS: usize = 10;
/// The most that are looked at, so that a heap of agents on one spot costs no more than a crowd.
const MOST_SEEN: usize = 24;
/// How far an agent looks, in its radii; and in seconds.
const SIGHT: f32 = 6.0;
const HORIZON: f32 = 1.5;
/// Those further apart in height are on other floors.
const FLOOR: f32 = 1.5;
const ROUNDS: usize = 3;
/// The share of the ground that a standing crowd covers.
const PACKING: f32 = 0.7;

type Neighbours = Vec<u32>;
/// For each destination, the sum of the squared radii of those who have arrived there.
type Gathered = FxHashMap<IVec3, f32>;

/// Sets each one's next place, without regard to walls.
pub(super) fn settle(walkers: &mut [Walker], seconds: f32) {
    let (near, mut gathered) = (neighbours(walkers), Gathered::default());
    for agent in walkers.iter().map(|it| &it.agent).filter(|it| it.status() == AgentStatus::Arrived) {
        *gathered.entry(meeting_place(agent)).or_default() += agent.radius * agent.radius;
    }
    let indices = || (0..walkers.len()).into_par_iter().with_min_len(64);
    let mut places: Vec<Vec2> = indices()
        .map(|it| walkers[it].at.xz() + velocity(it, walkers, &near[it], &gathered, seconds) * seconds)
        .collect();
    for _ in 0..ROUNDS {
        places = indices().map(|it| places[it] + way_out(it, walkers, &near[it], &places)).collect();
    }
    let have_arrived: Vec<bool> =
        indices().map(|it| has_joined_others(&walkers[it], walkers, &near[it], &gathered)).collect();
    for ((walker, place), has_arrived) in
        walkers.iter_mut().zip(places).zip(have_arrived).filter(|it| it.0.0.agent.crossing.is_none())
    {
        let way = (place - walker.at.xz()).clamp_length_max(1.25 * walker.agent.speed * seconds);
        walker.next = walker.at + Vec3::new(way.x, 0.0, way.y);
        has_arrived.then(|| walker.agent.status.0 = AgentStatus::Arrived);
    }
}

/// The nearest few of each.
fn neighbours(walkers: &[Walker]) -> Vec<Neighbours> {
    let mut radii: Vec<f32> = walkers.iter().map(|it| it.agent.radius).collect();
    radii.sort_by(f32::total_cmp);
    // The grid suits most, and one who is larger is entered in all the cells that it covers.
    let side = (SIGHT * radii.get(radii.len() / 2).unwrap_or(&0.0)).max(radii.last().unwrap_or(&0.0) / 4.0).max(0.1);
    let cell = |at: Vec3| (at / Vec3::new(side, 2.0 * FLOOR, side)).floor().as_ivec3();
    let cells = |at: Vec3, half: Vec3| {
        let (low, high) = (cell(at - half), cell(at + half));
        (low.y..=high.y)
            .flat_map(move |y| (low.z..=high.z).flat_map(move |z| (low.x..=high.x).map(move |x| IVec3::new(x, y, z))))
    };
    let mut grid: FxHashMap<IVec3, Vec<u32>> = FxHashMap::default();
    for (index, walker) in
        walkers.iter().enumerate().filter(|it| it.1.agent.crossing.is_none() && it.1.agent.radius > 0.0)
    {
        cells(walker.at, Vec3::new(1.0, 0.0, 1.0) * (walker.agent.radius - side / SIGHT).max(0.0))
            .for_each(|it| grid.entry(it).or_default().push(index as u32));
    }
    let around = |(index, own): (usize, &Walker)| {
        let reach = side + (own.agent.radius - side / SIGHT).max(0.0);
        let lists = cells(own.at, Vec3::new(reach, FLOOR, reach)).filter_map(|it| grid.get(&it));
        let seen = lists.flat_map(|all| {
            all.iter()
                .cycle()
                .skip(if all.len() > MOST_SEEN { index % all.len() } else { 0 })
                .take(all.len().min(MOST_SEEN))
        });
        let gap = |&other: &u32| {
            let way = walkers[other as usize].at - own.at;
            let gap = way.xz().length() - walkers[other as usize].agent.radius;
            (other as usize != index && way.y.abs() < FLOOR && gap < reach && own.agent.radius > 0.0)
                .then_some((gap, other))
        };
        let mut found: Vec<(f32, u32)> = seen.filter_map(gap).collect();
        found.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        found.dedup();
        found.into_iter().take(NEIGHBOURS).map(|it| it.1).collect()
    };
    walkers.par_iter().enumerate().with_min_len(64).map(around).collect()
}

fn yields(walkers: &[Walker], own: usize, other: usize) -> bool {
    (walkers[own].left, own) > (walkers[other].left, other)
}

fn velocity(index: usize, walkers: &[Walker], near: &Neighbours, gathered: &Gathered, seconds: f32) -> Vec2 {
    let own = &walkers[index];
    let (wish, mut veer) = (own.wish.xz(), Vec2::ZERO);
    let (ahead, speed) = wish.try_normalize().map_or((Vec2::ZERO, 0.0), |it| (it, wish.length()));
    for other in near.iter().map(|&it| &walkers[it as usize]).filter(|_| speed > 0.0) {
        let (way, closing, reach) = (
            other.at.xz() - own.at.xz(),
            wish - other.agent.velocity.xz(),
            1.1 * (own.agent.radius + other.agent.radius),
        );
        let (pace, along) = (closing.length_squared(), way.dot(closing));
        let root = along * along - pace * (way.length_squared() - reach * reach);
        // One who is held up on the same way is queued behind, and not walked round.
        let is_queue =
            other.wish.xz().dot(wish) > 0.0 && other.agent.velocity.dot(other.wish) < 0.8 * other.wish.length_squared();
        if !is_queue && along > 0.0 && root > 0.0 && way.dot(ahead) > 0.0 && way.length() < own.left {
            let time = ((along - root.sqrt()) / pace).max(0.0);
            // Two who meet head on both keep right.
            let side = if closing.perp_dot(way) > 0.05 * pace.sqrt() * reach { -1.0 } else { 1.0 };
            veer += closing.perp() * side * (1.0 - time / HORIZON).max(0.0) * 0.5;
        }
    }
    // A stream that runs into those who have arrived fans out around them.
    if own.route.is_on_last_stretch() && gathered.contains_key(&meeting_place(&own.agent)) {
        let away = near
            .iter()
            .map(|&it| own.at.xz() - walkers[it as usize].at.xz())
            .filter(|it| it.length() < 3.0 * own.agent.radius);
        veer += away.map(Vec2::normalize_or_zero).sum::<Vec2>() * (speed - own.agent.velocity.xz().dot(ahead)).max(0.0);
    }
    let sideways = ahead.perp() * veer.dot(ahead.perp()).clamp(-0.8 * speed, 0.8 * speed);
    let before = own.agent.velocity.xz();
    let mut velocity = before.move_towards((wish + sideways).clamp_length_max(speed), own.agent.acceleration * seconds);
    // It does not walk into one who has the right of way.
    for other in
        near.iter().filter(|&&it| yields(walkers, index, it as usize) && speed > 0.0).map(|&it| &walkers[it as usize])
    {
        let (toward, distance) = (other.at.xz() - own.at.xz()).normalize_and_length();
        let room = (distance - own.agent.radius - other.agent.radius).max(0.0) / 0.1
            + other.agent.velocity.xz().dot(toward).max(0.0);
        velocity -= toward * (velocity.dot(toward) - room).max(0.0);
    }
    velocity
}

fn way_out(index: usize, walkers: &[Walker], near: &Neighbours, places: &[Vec2]) -> Vec2 {
    let pushes = near.iter().map(|&it| it as usize).filter_map(|other| {
        let away = places[index] - places[other];
        let depth =
            Some(walkers[index].agent.radius + walkers[other].agent.radius - away.length()).filter(|&it| it > 1e-3)?;
        // Two on one spot part in a direction of their own.
        let direction = away
            .try_normalize()
            .unwrap_or_else(|| Vec2::from_angle((index + other) as f32 * 2.4) * if index < other { 1.0 } else { -1.0 });
        let share =
            match (walkers[index].left.is_finite() || walkers[other].left.is_finite(), yields(walkers, index, other)) {
                (false, _) => 0.5,
                (true, true) => 0.8,
                (true, false) => 0.2,
            };
        Some(direction * depth * share)
    });
    pushes.sum::<Vec2>() * 0.6
}

fn meeting_place(agent: &NavAgent) -> IVec3 {
    agent.destination.unwrap_or_default().round().as_ivec3()
}

/// Whether it touches one who has arrived at the same place, and is either within the disc that all those would fill or
/// gets no further.
fn has_joined_others(own: &Walker, walkers: &[Walker], near: &Neighbours, gathered: &Gathered) -> bool {
    let Some(goal) = own.agent.destination.filter(|_| own.route.is_on_last_stretch()) else { return false };
    let disc =
        gathered.get(&meeting_place(&own.agent)).map_or(0.0, |it| (it / PACKING).sqrt()) + 2.0 * own.agent.radius;
    (own.left < disc || own.route.is_stalled())
        && near.iter().map(|&it| &walkers[it as usize]).any(|other| {
            let reach = own.agent.radius + other.agent.radius;
            other.agent.status() == AgentStatus::Arrived
                && other.agent.destination.is_some_and(|it| it.distance(goal) < reach / 2.0)
                && own.at.distance(other.at) < 1.1 * reach
                && other.at.distance(goal) < own.at.distance(goal)
        })
}
