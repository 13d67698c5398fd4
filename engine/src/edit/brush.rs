//! Brushes for terrains and scatters. A dab on a terrain remembers only the points that it reaches.

use glam::Vec2;
use legion::Entity;

use super::commands::Edit;
use super::refusal;
use super::swaps::{AssetSwap, Scope, Swap};
use crate::asset::Handle;
use crate::base::Result;
use crate::ecs::Scene;
use crate::graphics::{Encoding, Texture};
use crate::outdoors::{Area, Grid, Scatter, Terrain, brush};

/// The most texels along a side of a density map that a brush makes.
const DENSITY_SIDE: u32 = 512;

struct PatchSwap<G: Grid> {
    handle: Handle<G>,
    area: Area,
    points: Vec<G::Point>,
    is_edited: bool,
}

impl<G: Grid> Swap for PatchSwap<G> {
    fn run(&mut self, scene: &mut Scene) -> Result<()> {
        if let Some(successor) = scene.successor(self.handle.id()).and_then(|it| it.1.get::<Handle<G>>().cloned()) {
            self.handle = successor;
        }
        if !self.area.max.cmple(self.handle.read().points()).all() {
            return Err(refusal("the terrain's file has changed its size"));
        }
        let is_edited = std::mem::replace(&mut self.is_edited, self.handle.is_edited());
        self.handle.edit_in_place(|it| it.exchange(self.area, &mut self.points));
        (!is_edited).then(|| self.handle.mark_unedited());
        Ok(())
    }
}

impl Edit<'_> {
    /// As [`Terrain::sculpt`].
    pub fn sculpt(&mut self, terrain: &Terrain, centre: Vec2, radius: f32, change: impl FnMut(f32, f32) -> f32) {
        self.touch_patch(&terrain.heights, terrain.size(), centre, radius);
        terrain.sculpt(centre, radius, change);
    }

    /// Takes each point towards the mean of its neighbours, by `strength` from 0 to 1.
    pub fn smooth(&mut self, terrain: &Terrain, centre: Vec2, radius: f32, strength: f32) {
        self.touch_patch(&terrain.heights, terrain.size(), centre, radius);
        terrain.smooth(centre, radius, strength);
    }

    /// As [`Terrain::paint`].
    pub fn paint(&mut self, terrain: &Terrain, centre: Vec2, radius: f32, layer: u8, strength: f32) -> Result<()> {
        match terrain.splat.read().size() {
            [0, 0] => self.remember(Scope::Asset(terrain.splat.id()), |_| Ok(AssetSwap::new(&terrain.splat)))?,
            _ => self.touch_patch(&terrain.splat, terrain.size(), centre, radius),
        }
        terrain.paint(centre, radius, layer, strength);
        Ok(())
    }

    fn touch_patch<G: Grid>(&mut self, handle: &Handle<G>, extent: Vec2, centre: Vec2, radius: f32) {
        let grid = handle.read();
        let Some((area, _)) = brush(grid.points(), extent, centre, radius) else { return };
        let points = area.points().map(|it| grid.point(it)).collect();
        self.step.swaps.push(Box::new(PatchSwap {
            handle: handle.clone(),
            area,
            points,
            is_edited: handle.is_edited(),
        }));
    }

    /// Thickens a [`Scatter`] by `strength`, from 0 to 1, around a place on its terrain; or thins it, if that is negative.
    pub fn sow(&mut self, entity: Entity, centre: Vec2, radius: f32, strength: f32) -> Result<()> {
        let scatter = self.scene.get::<Scatter>(entity).cloned().ok_or_else(|| refusal("the entity has no Scatter"))?;
        let terrain = self.scene.get::<Terrain>(scatter.terrain).ok_or_else(|| refusal("its terrain is gone"))?;
        let (extent, points) = (terrain.size(), terrain.heights.read().size());
        let (size, mut texels) = match scatter.density_map.as_ref().map(Handle::settled) {
            Some(map) => (map.size(), map.to_rgba8()),
            None => {
                let size = points.map(|it| it.clamp(2, DENSITY_SIDE));
                (size, vec![u8::MAX; 4 * (size[0] * size[1]) as usize])
            }
        };
        let Some((area, weight)) = brush(size.into(), extent, centre, radius) else { return Ok(()) };
        for at in area.points() {
            let texel = &mut texels[4 * (at.y * size[0] + at.x) as usize..][..3];
            texel.fill((f32::from(texel[0]) + 255.0 * strength * weight(at.as_vec2())).round() as u8);
        }
        let painted = Texture::new(size, Encoding::Linear, texels)?;
        match &scatter.density_map {
            Some(map) => self.set_asset(map, painted),
            None => self.set([(entity, Scatter { density_map: Some(painted.into()), ..scatter })]),
        }
    }
}
