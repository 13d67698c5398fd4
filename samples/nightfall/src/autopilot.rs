//! A script that plays as a person on a keyboard might.

use scoria::prelude::*;

use crate::field::Field;
use crate::hero::REACH;
use crate::intent::Intent;

/// Steps from one decision to the next.
const REACTION: u32 = 12;
/// It goes no further from the beacon.
const GUARD: f32 = 9.0;

/// None while it keeps to its last decision.
pub(crate) fn decide(field: &Field) -> Option<Intent> {
    field.step.is_multiple_of(REACTION).then_some(())?;
    let (at, ahead) = (field.hero_at - field.beacon_at, field.hero.ahead);
    let places = || field.foes.iter().map(|it| it.at - field.beacon_at);
    let urgency = |it: &Vec2| it.length() + 0.7 * it.distance(at);
    let threat = places().min_by(|a, b| urgency(a).total_cmp(&urgency(b))).unwrap_or(Vec2::NEG_Y * 30.0);
    let own = |way: Vec2| vec2(way.dot(ahead.perp()), way.dot(ahead));
    let (bearing, way) = (own((threat - at).normalize_or(ahead)), threat.clamp_length_max(GUARD) - at);
    let turn = if bearing.y < 0.0 { bearing.x.signum() } else { bearing.x };
    let walk = if way.length() > 1.5 { (own(way.normalize()) * 1.3).round() } else { Vec2::ZERO };
    let spins = places().any(|it| it.distance(at) < REACH - 0.3);
    let casts = field.target.is_some();
    Some(Intent::new(walk, (turn * 3.0).round() * 0.015, spins, casts))
}
