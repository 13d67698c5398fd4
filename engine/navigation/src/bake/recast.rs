//! One tile, by Recast's steps (Mononen, 2009): voxels, regions, contours, polygons, and triangles for their heights.

use std::error::Error;
use std::hash::BuildHasher;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use glam::{IVec2, UVec2, Vec3, Vec3Swizzles};
use rerecast::{
    Aabb3d, AreaType, BuildContoursFlags, CompactHeightfield, DetailNavmesh, HeightfieldBuilder, PolygonNavmesh,
};
use rustc_hash::FxBuildHasher;
use scoria_engine::{Aabb, Area, Packed};
use scoria_physics::Solid;

use crate::components::NavSurface;
use crate::mesh::{CELLS_IN_RADIUS, MOST_CORNERS, NO_CORNER, TILE_CELLS, Tile};

/// The cells around a tile that are voxelised with it, so that its rim agrees with its neighbours'.
const BORDER: u16 = CELLS_IN_RADIUS + 3;
/// In cells: how far a contour may stray, and the side of the squares that regions are kept within. A contour that touches
/// itself cannot be cut into polygons, and closer or smaller ones do not.
const ATTEMPTS: [(f32, usize); 5] = [(1.1, usize::MAX), (0.7, usize::MAX), (0.7, 24), (0.3, 9), (0.0, 3)];
/// In cells: the area of an island that is dropped, and of a region that joins another.
const LEAST_ISLAND: u16 = 16;
const LEAST_REGION: u16 = 400;

fn cell(settings: &NavSurface) -> f32 {
    settings.radius / f32::from(CELLS_IN_RADIUS)
}

pub(super) fn tile_size(settings: &NavSurface) -> f32 {
    cell(settings) * f32::from(TILE_CELLS)
}

pub(super) fn margin(settings: &NavSurface) -> f32 {
    cell(settings) * f32::from(BORDER)
}

/// Of all that a tile depends on.
pub(super) fn bounds(settings: &NavSurface, at: IVec2) -> Aabb {
    let (low, high) = (
        at.as_vec2() * tile_size(settings) - margin(settings),
        (at + 1).as_vec2() * tile_size(settings) + margin(settings),
    );
    let own = Aabb { min: Vec3::new(low.x, -1e7, low.y), max: Vec3::new(high.x, 1e7, high.y) };
    settings
        .bounds
        .map_or(own, |it| Aabb { min: own.min.with_y(it.min.y.max(-1e7)), max: own.max.with_y(it.max.y.min(1e7)) })
}

/// None where there are no triangles.
pub(super) type Outcome = Result<Option<Arc<Tile>>, String>;

/// The earlier tile, if its triangles are the same.
pub(super) fn bake(at: IVec2, solids: &[Solid], settings: &NavSurface, earlier: Option<&Arc<Tile>>) -> Outcome {
    let (bounds, mut triangles) = (bounds(settings, at), Vec::new());
    let origin = bounds.min.with_y(0.0);
    solids.iter().for_each(|it| it.triangles(bounds, &mut |corners| triangles.push(corners.map(|it| it - origin))));
    let hash =
        |it: &[Vec3; 3]| FxBuildHasher.hash_one(it.map(|it| (it * 8.0 / cell(settings)).round().as_ivec3().to_array()));
    let fingerprint =
        triangles.iter().map(hash).fold(0, |sum: u64, it| sum.wrapping_add(it ^ it.wrapping_mul(it >> 32 | 1)));
    if triangles.is_empty() || earlier.is_some_and(|it| it.fingerprint == fingerprint) {
        return Ok(earlier.filter(|_| !triangles.is_empty()).cloned());
    }
    // Where spans merge, the order counts.
    triangles.sort_by_cached_key(hash);
    Ok(Some(Arc::new(Tile { at: at.into(), fingerprint, ..guarded(|| build(&triangles, solids, bounds, settings))? })))
}

/// rerecast asserts on some degenerate input.
fn guarded<T>(work: impl FnOnce() -> Result<T, Box<dyn Error>>) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(|| work().map_err(|why| why.to_string())))
        .unwrap_or(Err("its geometry is degenerate".into()))
}

/// The triangles are measured from the corner of `bounds`.
fn build(
    triangles: &[[Vec3; 3]],
    solids: &[Solid],
    bounds: Aabb,
    settings: &NavSurface,
) -> Result<Tile, Box<dyn Error>> {
    let (cell, side) = (cell(settings), cell(settings) * f32::from(TILE_CELLS + 2 * BORDER));
    let (low, high) =
        triangles.iter().flatten().fold((f32::MAX, f32::MIN), |(low, high), it| (low.min(it.y), high.max(it.y)));
    let (low, high) = (low.max(bounds.min.y), high.min(bounds.max.y) + settings.height);
    let rise = (cell / 4.0).max((high - low) / 60_000.0);
    // Half a voxel off the round heights that floors have.
    let floor = ((low / rise).floor() - 1.5) * rise;
    let aabb = Aabb3d { min: [0.0, floor, 0.0].into(), max: [side, high.max(floor + rise), side].into() };
    let mut field = HeightfieldBuilder { aabb, cell_size: cell, cell_height: rise }.build()?;
    let (headroom, climb) = (
        (settings.height / rise).ceil() as u16,
        (settings.step_height.max(2.1 * cell * settings.max_slope.tan()) / rise).round() as u16,
    );
    for &corners @ [a, b, c] in triangles {
        let is_walkable = (b - a).cross(c - a).normalize_or_zero().y.abs() >= settings.max_slope.cos() - 1e-4;
        let area = if is_walkable { AreaType::DEFAULT_WALKABLE } else { AreaType::NOT_WALKABLE };
        field.rasterize_triangle(corners.map(|it| it.to_array().into()), area, climb)?;
    }
    field.filter_low_hanging_walkable_obstacles(climb);
    field.filter_ledge_spans(headroom, climb);
    field.filter_walkable_low_height_spans(headroom);
    let mut field = field.into_compact(headroom, climb)?;
    let corner = bounds.min.with_y(floor + settings.height / 2.0);
    if let Some(own) = settings.bounds {
        block(&mut field, corner, bounds, |it| it.clamp(own.min, own.max).xz() != it.xz());
    }
    // Voxels hold only the surface of a solid, so the floor within it would be walkable.
    for (solid, volume) in solids.iter().filter_map(|it| Some((it, it.volume()?))) {
        block(&mut field, corner, volume, |it| (volume.min.y..volume.max.y).contains(&it.y) && solid.contains(it));
    }
    field.erode_walkable_area(CELLS_IN_RADIUS);
    let mut attempts = ATTEMPTS.into_iter().map(|it| guarded(|| polygons(field.clone(), it)));
    let first = attempts.next().expect("there are several");
    let (mesh, detail) = first.or_else(|why| attempts.flatten().next().ok_or(why))?;

    let corners =
        mesh.vertices.iter().map(|it| [f32::from(it.x), floor + (f32::from(it.y) - 0.5) * rise, f32::from(it.z)]);
    let padded = |corners: Vec<u16>| std::array::from_fn(|it| corners.get(it).copied().unwrap_or(NO_CORNER));
    let (mut heights, mut counts) = (Vec::new(), Vec::new());
    for part in &detail.meshes {
        let corner = |index: u8| {
            let it = detail.vertices[part.base_vertex_index as usize + usize::from(index)];
            [it.x / cell - f32::from(BORDER), it.y - 1.5 * rise, it.z / cell - f32::from(BORDER)]
        };
        let own = &detail.triangles[part.base_triangle_index as usize..][..part.triangle_count as usize];
        heights.extend(own.iter().map(|it| it.map(corner)));
        counts.push(part.triangle_count);
    }
    let polygons = mesh.polygons().map(|it| padded(it.collect())).collect();
    Ok(Tile {
        at: [0; 2],
        fingerprint: 0,
        corners: Packed(corners.collect()),
        polygons: Packed(polygons),
        triangle_counts: Packed(counts),
        triangles: Packed(heights),
    })
}

/// Takes out the spans under some bounds whose middles are blocked. `corner` is where the first voxel lies for that test.
fn block(field: &mut CompactHeightfield, corner: Vec3, within: Aabb, is_blocked: impl Fn(Vec3) -> bool) {
    let size = UVec2::new(field.width.into(), field.height.into());
    let [min, max] = [within.min, within.max + field.cell_size]
        .map(|it| ((it - corner).xz() / field.cell_size).as_uvec2().min(size));
    for at in (Area { min, max }).points() {
        let (column, middle) = (&field.cells[(at.y * size.x + at.x) as usize], (at.as_vec2() + 0.5) * field.cell_size);
        for span in (column.index() as usize..).take(column.count().into()) {
            if is_blocked(corner + Vec3::new(middle.x, f32::from(field.spans[span].y) * field.cell_height, middle.y)) {
                field.areas[span] = AreaType::NOT_WALKABLE;
            }
        }
    }
}

fn polygons(
    mut field: CompactHeightfield,
    (error, square): (f32, usize),
) -> Result<(PolygonNavmesh, DetailNavmesh), Box<dyn Error>> {
    let width = usize::from(field.width);
    for (index, column) in field.cells.iter().enumerate() {
        // No region holds two kinds of area.
        let kind = AreaType(1 + (index % width / square % 2 + index / width / square % 2 * 2) as u8);
        let areas = field.areas[column.index() as usize..][..column.count().into()].iter_mut();
        areas.filter(|it| **it != AreaType::NOT_WALKABLE).for_each(|it| *it = kind);
    }
    field.build_distance_field();
    field.build_regions(BORDER, LEAST_ISLAND, LEAST_REGION)?;
    let mesh = field.build_contours(error, 0, BuildContoursFlags::empty()).into_polygon_mesh(MOST_CORNERS as u16)?;
    let detail = DetailNavmesh::new(&mesh, &field, 6.0 * field.cell_size, field.cell_size / 2.0)?;
    Ok((mesh, detail))
}
