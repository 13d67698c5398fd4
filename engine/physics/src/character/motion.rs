//! One character's move in one step: collide and slide, with steps and ground.

use glam::Vec3;

use super::CharacterController;
use super::surroundings::{Surroundings, Touch};

/// The most surfaces that one move slides along.
const SLIDES: usize = 5;
/// The least depth of a step's tread, so that no wall is climbed by its mouldings.
const TREAD: f32 = 0.1;

pub(super) struct Motion<'a> {
    pub(super) around: Surroundings,
    pub(super) character: &'a mut CharacterController,
    /// From where the step began.
    pub(super) foot: Vec3,
    pub(super) ground: Option<Touch>,
    /// What stood in the way of its walk.
    pub(super) walls: Vec<Touch>,
}

/// Where a slide ended, and all that it met.
struct Slid {
    foot: Vec3,
    met: Vec<Touch>,
}

impl Motion<'_> {
    /// Leaves what it has come to be inside of, without passing through anything else.
    pub(super) fn get_clear(&mut self) {
        for _ in 0..4 {
            let Some(way) = self.around.way_out(self.foot) else { break };
            self.shift(way);
        }
    }

    /// Moves freely in all directions.
    pub(super) fn shift(&mut self, way: Vec3) {
        self.foot = self.slide(way, false).foot;
    }

    /// Moves level, and up slopes and steps. `ground_height` is that of the point that it stands on.
    pub(super) fn walk(&mut self, way: Vec3, ground_height: f32, is_pushable: impl Fn(&Touch) -> bool) {
        let level = self.stride(self.foot, way);
        self.walls = level.met.iter().filter(|it| !self.is_walkable(it.normal)).copied().collect();
        let may_climb = self.character.is_grounded && !self.walls.is_empty() && !self.walls.iter().any(is_pushable);
        let climbed = may_climb.then(|| self.climb(way, ground_height, &level)).flatten();
        (self.foot, self.ground) = climbed.map_or((level.foot, None), |(foot, ground)| (foot, Some(ground)));
    }

    /// Up, ahead and down again, if that gets further and ends on ground that is not too high.
    fn climb(&self, way: Vec3, ground_height: f32, level: &Slid) -> Option<(Vec3, Touch)> {
        let (most, heading) = (self.character.step_height, way.try_normalize()?);
        let rise = self.around.cast(self.foot, Vec3::Y, most).map_or(most, |it| it.distance);
        let ahead = self.stride(self.foot + Vec3::Y * rise, way).foot;
        let landing = self.around.cast(ahead, Vec3::NEG_Y, ahead.y - self.foot.y + most)?;
        let slope = (level.foot.y - self.foot.y).max(0.0);
        let is_further = (ahead - level.foot).dot(heading) > 1e-3 * way.length();
        let is_low = landing.point.y - ground_height <= most + slope + 1e-3;
        let onward = -landing.normal.with_y(0.0).normalize_or_zero();
        let has_tread = || {
            self.around.cast(ahead, onward, TREAD.min(self.character.radius)).is_none_or(|it| self.is_walkable(it.face))
        };
        let is_ground = self.is_walkable(landing.normal)
            || (self.is_walkable(landing.face) && landing.normal.y > 0.0 && has_tread());
        (is_further && is_low && is_ground).then_some((ahead - Vec3::Y * landing.distance, landing))
    }

    /// Stays on ground that falls away by no more than a step or a slope.
    pub(super) fn keep_to_ground(&mut self, walked: f32) {
        let most = self.character.step_height;
        let Some(touch) =
            self.around.cast(self.foot, Vec3::NEG_Y, most + walked * self.character.max_slope.min(1.4).tan() + 0.01)
        else {
            return;
        };
        let foot = self.foot - Vec3::Y * touch.distance;
        // An edge bears it as on stairs, but not over a drop.
        let is_on_stairs =
            || self.is_walkable(touch.face) && self.around.has_floor(foot.with_y(touch.point.y), most + 0.01);
        if self.is_walkable(touch.normal) || (touch.normal.y > 0.0 && is_on_stairs()) {
            (self.foot, self.ground) = (foot, Some(touch));
        }
    }

    /// Follows its momentum through the air, and down what is too steep.
    pub(super) fn fall(&mut self, gravity: f32, seconds: f32) {
        let way = (self.character.momentum + Vec3::Y * gravity * seconds / 2.0) * seconds;
        let Slid { foot, met } = self.slide(way, true);
        let normals: Vec<Vec3> = met.iter().map(|it| it.normal).collect();
        let momentum = clip(self.character.momentum + Vec3::Y * gravity * seconds, &normals);
        // Between steep sides, it stands in the crease if that is flat enough.
        let crease = clip(Vec3::NEG_Y, &normals);
        let is_wedged = way.y < 0.0 && met.len() > 1 && crease.length() < self.character.max_slope.sin();
        let ground = met
            .iter()
            .filter(|it| is_wedged || self.is_walkable(it.normal))
            .max_by(|a, b| a.normal.y.total_cmp(&b.normal.y));
        (self.foot, self.ground, self.character.momentum) = (foot, ground.copied(), momentum);
    }

    fn is_walkable(&self, normal: Vec3) -> bool {
        normal.y >= self.character.max_slope.cos().max(0.05) - 1e-4
    }

    fn slide(&self, mut way: Vec3, stops_on_ground: bool) -> Slid {
        let (mut foot, mut met, mut normals, mut wish) = (self.foot, Vec::new(), Vec::new(), way);
        for _ in 0..SLIDES {
            let Some((touch, left)) = self.advance(&mut foot, way) else { break };
            met.push(touch);
            normals.push(touch.normal);
            if stops_on_ground && self.is_walkable(touch.normal) {
                break;
            }
            wish *= left;
            way = clip(wish, &normals);
        }
        Slid { foot, met }
    }

    /// A slide that keeps its level speed up slopes, and takes all that is steeper for an upright wall.
    fn stride(&self, mut foot: Vec3, mut wish: Vec3) -> Slid {
        let (mut met, mut walls, mut floor) = (Vec::new(), Vec::new(), Vec3::Y);
        for _ in 0..SLIDES {
            let level = clip(wish, &walls);
            let Some((touch, left)) = self.advance(&mut foot, level.with_y((-level.dot(floor) / floor.y).max(0.0)))
            else {
                break;
            };
            met.push(touch);
            wish *= left;
            match self.is_walkable(touch.normal) {
                true => floor = touch.normal,
                // Under a ceiling, the slope that leads into it is the wall.
                false if touch.normal.y < 0.0 && floor != Vec3::Y => {
                    walls.extend([touch.normal, floor].iter().filter_map(|it| it.with_y(0.0).try_normalize()))
                }
                false => walls.extend(touch.normal.with_y(0.0).try_normalize()),
            }
        }
        Slid { foot, met }
    }

    /// Goes as far as it can. If it meets something, that comes with the share of the way that is left.
    fn advance(&self, foot: &mut Vec3, way: Vec3) -> Option<(Touch, f32)> {
        let (direction, length) = Some(way.normalize_and_length()).filter(|it| it.1 > 1e-7)?;
        let touch = self.around.cast(*foot, direction, length);
        *foot += touch.map_or(way, |it| direction * it.distance);
        touch.map(|it| (it, 1.0 - it.distance / length))
    }
}

/// The nearest way to `wish` that enters none of some planes.
fn clip(wish: Vec3, normals: &[Vec3]) -> Vec3 {
    let is_free = |way: &Vec3| normals.iter().all(|it| way.dot(*it) >= -1e-4 * way.length());
    let along = normals.iter().filter(|it| wish.dot(**it) < 0.0).map(|&it| wish.reject_from_normalized(it));
    let pairs = normals.iter().enumerate().flat_map(|(index, a)| normals[..index].iter().map(move |b| a.cross(*b)));
    let creases = pairs.filter(|it| it.length_squared() > 1e-8).map(|it| wish.project_onto(it));
    std::iter::once(wish)
        .chain(along)
        .chain(creases)
        .filter(is_free)
        .max_by(|a, b| a.length_squared().total_cmp(&b.length_squared()))
        .unwrap_or_default()
}
