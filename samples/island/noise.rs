//! Perlin's gradient noise, which repeats so that textures can tile.

use std::f32::consts::TAU;

use scoria::prelude::*;

/// Within about ±0.7. It repeats after `period`.
pub(crate) fn noise(at: Vec2, period: i32) -> f32 {
    let (cell, within) = (at.floor(), at - at.floor());
    let corner = |step: Vec2| {
        let [x, y] = (cell + step).as_ivec2().to_array().map(|it| it.rem_euclid(period) as u32);
        let hash = (x.wrapping_mul(0x9e37_79b1) ^ y.wrapping_mul(0x85eb_ca77)).wrapping_add(period as u32);
        let hash = (hash ^ hash >> 15).wrapping_mul(0x2c1b_3c6d) >> 16;
        Vec2::from_angle(hash as f32 * TAU / 65536.0).dot(within - step)
    };
    let fade = within * within * within * (within * (within * 6.0 - 15.0) + 10.0);
    let row = |y: f32| corner(vec2(0.0, y)) * (1.0 - fade.x) + corner(vec2(1.0, y)) * fade.x;
    row(0.0) * (1.0 - fade.y) + row(1.0) * fade.y
}

/// Octaves of it over the unit square, from `cells` across. Each has `gain` times the strength of the last.
pub(crate) fn fractal(at: Vec2, cells: i32, octaves: i32, gain: f32) -> f32 {
    (0..octaves).map(|it| noise(at * (cells << it) as f32, cells << it) * gain.powi(it)).sum()
}

/// From 0 at `from` to 1 at `to`, smoothly.
pub(crate) fn ramp(from: f32, to: f32, value: f32) -> f32 {
    let share = ((value - from) / (to - from)).clamp(0.0, 1.0);
    share * share * (3.0 - 2.0 * share)
}
