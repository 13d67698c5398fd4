//! The island's shape and its four kinds of ground. A game would load them from files.

use scoria::glam::vec4;
use scoria::prelude::*;

use crate::noise::{fractal, noise, ramp};

const POINTS: u32 = 1025;
const SIDE: f32 = 2048.0;

/// In metres above the sea, at a place from 0 to 1.
fn height(at: Vec2) -> f32 {
    let bent = at + vec2(fractal(at, 3, 4, 0.5), fractal(at + 0.37, 3, 4, 0.5)) * 0.13;
    let inland = 0.34 - bent.distance(Vec2::splat(0.5));
    // Each octave of ridges grows on the crests of the one before.
    let (mut ridges, mut weight) = (0.0, 1.0);
    for octave in 0..7 {
        let cells = 6 << octave;
        let crest = (1.0 - 1.5 * noise((at + 0.2 * (bent - at)) * cells as f32, cells).hypot(0.03)).max(0.0).powi(2);
        ridges += crest * weight * 0.47f32.powi(octave);
        weight = (crest * weight * 1.9).min(1.0);
    }
    let shelf = if inland < 0.0 { 130.0 * inland - 3000.0 * inland * inland } else { 130.0 * inland };
    let hills = (fractal(at, 12, 5, 0.45) + 0.35) * 34.0 * ramp(0.012, 0.1, inland);
    let mountains = ridges * 185.0 * ramp(0.01, 0.36, inland).powf(1.2);
    shelf.max(-70.0) + fractal(at, 24, 3, 0.5) * 1.3 + hills + mountains
}

/// From 0 in the open to 1 in the woods.
fn woods(at: Vec2) -> f32 {
    ramp(-0.16, 0.02, fractal(at + 0.21, 9, 4, 0.55))
}

/// `surface` gives the sRGB colour and the height, from 0 to 1, at a place of the tile.
fn layer(
    tile: f32,
    relief: f32,
    roughness: f32,
    surface: impl Fn(Vec2) -> (Vec3, f32),
) -> scoria::Result<TerrainLayer> {
    const SIDE: usize = 256;
    let all: Vec<(Vec3, f32)> =
        (0..SIDE * SIDE).map(|it| surface(vec2((it % SIDE) as f32, (it / SIDE) as f32) / SIDE as f32)).collect();
    let normal = |index: usize| {
        let beside = |x: usize, y: usize| all[(index / SIDE + y) % SIDE * SIDE + (index + x) % SIDE].1;
        let slope = vec2(beside(SIDE - 1, 0) - beside(1, 0), beside(0, 1) - beside(0, SIDE - 1)) * relief;
        (slope.extend(1.0).normalize() * 0.5 + 0.5).extend(1.0)
    };
    let colors = picture(SIDE, Encoding::Srgb, |it| all[it].0.extend(all[it].1))?;
    let material = Material::new(Vec3::ONE).with_roughness(roughness).with_map(MapKind::BaseColor, Map::new(colors));
    Ok(TerrainLayer::new(material.with_map(MapKind::Normal, Map::new(picture(SIDE, Encoding::Linear, normal)?)), tile))
}

/// `texel` takes an index, and gives codes from 0 to 1.
pub(crate) fn picture(side: usize, encoding: Encoding, texel: impl Fn(usize) -> Vec4) -> scoria::Result<Texture> {
    let codes = (0..side * side).flat_map(|it| texel(it).to_array().map(|it| (it * 255.0).round() as u8));
    Ok(Texture::new([side as u32; 2], encoding, codes.collect())?)
}

fn over_all(side: usize, texel: impl Fn(Vec2) -> Vec4) -> scoria::Result<Texture> {
    picture(side, Encoding::Srgb, |it| texel((vec2((it % side) as f32, (it / side) as f32) + 0.5) / side as f32))
}

/// `change` takes a place in metres, and the share of trees that grow there.
pub(crate) fn forest_map(change: impl Fn(Vec2, f32) -> f32) -> scoria::Result<Texture> {
    over_all(512, |at| Vec4::splat(change((at - 0.5) * SIDE, 0.02 + 0.98 * woods(at))))
}

pub(crate) fn terrain() -> scoria::Result<Terrain> {
    let last = (POINTS - 1) as f32;
    let terrain = Terrain::new(HeightMap::from_fn([POINTS; 2], |it| height(it / last))?, SIDE / last, 1.0);
    let sand = layer(7.0, 1.6, 0.85, |at| {
        let ripples = ((at.x * 9.0 + at.y * 14.0 + 2.5 * fractal(at, 4, 2, 0.5)) * std::f32::consts::TAU).sin();
        let grains = fractal(at, 32, 3, 0.9);
        (vec3(0.83, 0.76, 0.61) * (1.0 + 0.05 * grains), 0.4 + 0.06 * ripples + 0.08 * grains)
    })?;
    let grass = layer(3.5, 1.0, 0.95, |at| {
        let (tufts, dry) = (fractal(at, 24, 3, 0.9), ramp(-0.5, 0.7, fractal(at, 5, 3, 0.7)));
        (vec3(0.3, 0.42, 0.15).lerp(vec3(0.39, 0.46, 0.19), dry) * (1.0 + 0.3 * tufts), 0.5 + 0.5 * tufts)
    })?;
    let litter = layer(5.0, 3.0, 0.95, |at| {
        let (leaves, moss) = (fractal(at, 32, 2, 0.8), ramp(-0.3, 0.3, fractal(at, 6, 3, 0.7)));
        (vec3(0.29, 0.25, 0.15).lerp(vec3(0.22, 0.31, 0.12), moss) * (1.0 + 0.4 * leaves), 0.45 + 0.5 * leaves)
    })?;
    let rock = layer(46.0, 26.0, 0.8, |at| {
        let blocks: f32 =
            (0..5).map(|it| noise(at * vec2(1.0, 2.0) * (3 << it) as f32, 3 << it).abs() * 0.55f32.powi(it)).sum();
        let color = vec3(0.47, 0.45, 0.43).lerp(vec3(0.54, 0.49, 0.42), ramp(-0.4, 0.4, fractal(at, 3, 4, 0.6)));
        (color * (0.78 + 0.5 * blocks + 0.1 * fractal(at, 64, 2, 0.8)), 0.2 + 0.7 * blocks)
    })?;
    let splat = SplatMap::from_fn([POINTS; 2], |point| {
        let (at, place) = (point / last, (point / last - 0.5) * SIDE);
        let (height, normal) = terrain.height(place).zip(terrain.normal(place)).unwrap_or_default();
        let mottle = fractal(at, 48, 4, 0.7);
        let stony = ramp(0.82, 0.72, normal.y + 0.06 * mottle - 0.2 * ramp(130.0, 300.0, height));
        let green = ramp(2.2, 4.2, height + 1.5 * mottle) * (1.0 - stony);
        let shaded = woods(at) * ramp(4.0, 8.0, height) * ramp(210.0, 170.0, height);
        [(0, 1.0 - green - stony), (1, green * (1.0 - shaded)), (2, green * shaded), (3, stony)]
    })?;
    // Dry patches hide that the layers repeat.
    let patches = over_all(512, |at| vec4(0.62, 0.58, 0.36, ramp(-0.2, 0.9, fractal(at, 20, 5, 0.7)) * 0.35))?;
    Ok(terrain.with_layers([sand, grass, litter, rock], splat).with(|it| it.overlay = Some(Map::new(patches))))
}
