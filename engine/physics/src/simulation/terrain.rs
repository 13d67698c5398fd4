//! Terrains, as tiles of height fields that follow sculpting.

use glam::{Affine3A, Quat, UVec2, Vec3};
use rapier3d::parry::shape::{HeightField, HeightFieldCellStatus, HeightFieldFlags};
use rapier3d::parry::utils::Array2;
use rapier3d::prelude::{ColliderHandle, Pose, QueryFilter, Ray, RigidBodyHandle, SharedShape, Vector};
use rayon::prelude::*;
use scoria_engine::legion::Entity;
use scoria_engine::{Area, HeightMap, LoadState, Scene, Terrain};

use super::bodies::Bodies;
use super::colliders::Recipe;
use super::faults::Faults;
use crate::place::{Across, check_size, pose};
use crate::space::Space;

/// The cells along a tile's side.
const TILE: u32 = 128;

struct Ground {
    entity: Entity,
    terrain: Terrain,
    recipe: Recipe,
    pose: Pose,
    /// The state of the heights that the tiles have. Zero at first.
    state: u64,
    /// Row by row.
    tiles: Vec<Option<ColliderHandle>>,
}

#[derive(Default)]
pub(super) struct Terrains(Vec<Ground>);

impl Terrains {
    pub(super) fn loading(&self) -> impl Iterator<Item = Entity> {
        self.0.iter().filter(|it| matches!(it.terrain.heights.state(), LoadState::Loading(_))).map(|it| it.entity)
    }

    pub(super) fn set(&mut self, entity: Entity, found: Option<(Recipe, Pose)>, scene: &Scene, space: &mut Space) {
        let wanted = found.and_then(|it| Some((it, scene.get::<Terrain>(entity)?)));
        if let Some(index) = self.0.iter().position(|it| it.entity == entity) {
            let old = &self.0[index];
            let relief = |it: &Terrain| (it.heights.id(), it.spacing, it.height_scale);
            if wanted.is_some_and(|(found, terrain)| {
                found == (old.recipe, old.pose) && relief(terrain) == relief(&old.terrain)
            }) {
                return;
            }
            self.0.remove(index).tiles.into_iter().flatten().for_each(|it| space.remove(it));
        }
        if let Some(((recipe, pose), terrain)) = wanted {
            self.0.push(Ground { entity, terrain: terrain.clone(), recipe, pose, state: 0, tiles: Vec::new() });
        }
    }

    pub(super) fn follow_edits(&mut self, scene: &Scene, space: &mut Space, bodies: &mut Bodies, faults: &mut Faults) {
        for ground in &mut self.0 {
            if ground.terrain.heights.read().edits().state() != ground.state {
                let outcome = ground.rebuild(space, bodies);
                faults.note(scene, (ground.entity, "Collider"), outcome);
            }
        }
    }
}

impl Ground {
    fn rebuild(&mut self, space: &mut Space, bodies: &mut Bodies) -> Result<(), String> {
        let map = self.terrain.heights.snapshot();
        let cells = UVec2::from(map.size()).saturating_sub(UVec2::ONE);
        let (size, state) = ((cells + TILE - 1) / TILE, std::mem::replace(&mut self.state, map.edits().state()));
        let edited = map.edits().since(state).map(|areas| {
            let touched = |it: Area| Area {
                min: it.min.saturating_sub(UVec2::ONE) / TILE,
                max: ((it.max + TILE - 1) / TILE).min(size),
            };
            let mut tiles: Vec<UVec2> = areas.flat_map(|it| touched(it).points()).collect();
            tiles.sort_unstable_by_key(|it| (it.y, it.x));
            tiles.dedup();
            tiles
        });
        if edited.is_none() {
            self.tiles.drain(..).flatten().for_each(|it| space.remove(it));
            self.tiles.resize(size.element_product() as usize, None);
        }
        let grid = Affine3A::from_mat3(self.recipe.stretch.matrix()) * self.terrain.grid(map.size());
        if !(grid.is_finite() && self.terrain.spacing > 0.0) {
            return Err(format!(
                "its Terrain has a spacing of {} and a height_scale of {}",
                self.terrain.spacing, self.terrain.height_scale
            ));
        }
        let is_sculpted = edited.is_some();
        let due = edited.unwrap_or_else(|| Area::whole(size).points().collect());
        let built: Vec<(HeightField, Pose)> = due
            .par_iter()
            .map(|&it| tile(&map, it * TILE, (cells - it * TILE).min(UVec2::splat(TILE)), &grid))
            .collect();
        for (at, (field, offset)) in due.into_iter().zip(built) {
            check_size(field.root_aabb())?;
            let handle =
                space.add(SharedShape::new(field).into(), self.pose * offset, &self.recipe.collider, self.recipe.owner);
            space.publish(handle);
            if let Some(old) = self.tiles[(at.y * size.x + at.x) as usize].replace(handle) {
                is_sculpted.then(|| lift(space, bodies, [old, handle]));
                space.remove(old);
            }
        }
        Ok(())
    }
}

/// `grid` only scales and moves.
fn tile(map: &HeightMap, first: UVec2, cells: UVec2, grid: &Affine3A) -> (HeightField, Pose) {
    let scale = Vec3::new(grid.x_axis.x, grid.y_axis.y, grid.z_axis.z);
    // Under a mirror, all three axes are negative.
    let flip = |at: UVec2, last: UVec2| if scale.x < 0.0 { last - at } else { at };
    let index = |at: UVec2| ((first.y + at.y) * map.size()[0] + first.x + at.x) as usize;
    let height =
        |row: usize, column: usize| map.heights()[index(flip(UVec2::new(column as u32, row as u32), cells))] * scale.y;
    let heights = Array2::from_fn(cells.y as usize + 1, cells.x as usize + 1, height);
    let extent = Vector::new(cells.x as f32 * scale.x.abs(), 1.0, cells.y as f32 * scale.z.abs());
    let mut field = HeightField::with_flags(heights, extent, HeightFieldFlags::FIX_INTERNAL_EDGES);
    for cell in Area::whole(cells).points() {
        let bit = index(flip(cell, cells - 1));
        let is_hole = map.hole_words().get(bit / 32).is_some_and(|it| it >> (bit % 32) & 1 == 1);
        let status =
            if is_hole { HeightFieldCellStatus::CELL_REMOVED } else { HeightFieldCellStatus::ZIGZAG_SUBDIVISION };
        field.set_cell_status(cell.y as usize, cell.x as usize, status);
    }
    let middle = first.as_vec2() + cells.as_vec2() / 2.0;
    (field, pose(grid.transform_point3(Vec3::new(middle.x, 0.0, middle.y)), Quat::IDENTITY))
}

/// Raises what the ground has risen into, since a height field has no inside that would push it out.
fn lift(space: &mut Space, bodies: &mut Bodies, tiles: [ColliderHandle; 2]) {
    let [old, new] = tiles.map(|it| &space.rapier.colliders[it]);
    let (mut bounds, below) = (new.compute_aabb(), old.compute_aabb());
    (bounds.mins.y, bounds.maxs.y) = (bounds.mins.y.min(below.mins.y), bounds.maxs.y.max(below.maxs.y));
    let mut lifted: Vec<(RigidBodyHandle, f32)> = Vec::new();
    for (handle, collider) in space.rapier.intersect_aabb_conservative(bounds, QueryFilter::exclude_fixed()) {
        let Some(body) = space.owner(handle).body.and_then(|it| bodies.get(it.0)) else { continue };
        let own = collider.compute_aabb();
        let ray = Ray::new(own.center().with_y(bounds.maxs.y + 1.0), Vector::NEG_Y);
        let [was, is] =
            [old, new].map(|it| it.shape().cast_ray(it.position(), &ray, f32::MAX, true).map(|it| ray.origin.y - it));
        if let (Some(was), Some(is)) = (was, is)
            && own.center().y >= was
            && is > own.mins.y.max(was)
            && (body.is_character || space.rapier.bodies[body.handle].is_dynamic())
        {
            lifted.push((body.handle, is - own.mins.y.max(was)));
        }
    }
    lifted.sort_by(|a, b| a.0.into_raw_parts().cmp(&b.0.into_raw_parts()).then(b.1.total_cmp(&a.1)));
    lifted.dedup_by_key(|it| it.0);
    for (body, rise) in lifted {
        space.teleport(body, space.rapier.bodies[body].position().append_translation((Vec3::Y * rise).across()));
        bodies.list(body);
    }
}
