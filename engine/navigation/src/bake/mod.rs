//! Keeps each surface's tiles in step with the level.

mod recast;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, TryRecvError, channel};

use glam::{IVec2, Vec3, Vec3Swizzles};
use rayon::prelude::*;
use scoria_engine::legion::{Entity, IntoQuery};
use scoria_engine::{Aabb, Scene, UpdatePhase, in_background};
use scoria_physics::{Level, Solid};
use serde::{Deserialize, Serialize};

use crate::components::{NavLink, NavSurface};
use crate::mesh::{Graph, NavMesh, PlacedLink, Tile};
use crate::navigation::Navigation;

/// At the default radius, that is 2.4 km square.
const MOST_TILES: usize = 1 << 16;
/// The tiles that are handed to the background at once.
const BATCH: usize = 128;

type Tiles = BTreeMap<[i32; 2], Arc<Tile>>;

/// What a save holds, on the surface's entity.
#[derive(Clone, Serialize, Deserialize)]
struct NavBake {
    surface: NavSurface,
    tiles: Vec<Arc<Tile>>,
}

/// What a batch comes to: all tiles, why any failed, and their graph if that was due.
struct Baked {
    tiles: Tiles,
    fault: Option<String>,
    is_changed: bool,
    graph: Option<Graph>,
}

struct Surface {
    entity: Entity,
    settings: NavSurface,
    tiles: Tiles,
    /// None until it has been told of the whole level.
    dirty: Option<BTreeSet<[i32; 2]>>,
    /// Whether the tiles are newer than the mesh.
    is_ahead: bool,
    job: Option<Receiver<Baked>>,
    mesh: Option<NavMesh>,
    fault: Option<String>,
}

#[derive(Default)]
struct Surfaces {
    all: Vec<Surface>,
    links: Vec<PlacedLink>,
}

pub(crate) fn add(scene: &mut Scene) {
    scene.registry().add::<NavBake>("scoria.NavBake").unlisted();
    scene.add_state(Surfaces::default());
    scene.add_update_step(UpdatePhase::Cleared, start_afresh);
    scene.add_update_step(UpdatePhase::FrameEnd, follow);
}

/// Forgets all but the saved bakes.
pub(crate) fn start_afresh(scene: &mut Scene) {
    scene.add_state(Surfaces::default());
    scene.resources.insert(Navigation::default());
}

/// None if nothing is baking.
pub(crate) fn tiles_left(scene: &mut Scene) -> Option<usize> {
    let left = |it: &Surface| it.dirty.as_ref().map_or(0, BTreeSet::len) + usize::from(it.job.is_some()) * BATCH;
    scene.with_state(|surfaces: &mut Surfaces, _| {
        surfaces.all.iter().filter(|it| it.is_baking()).map(left).reduce(usize::saturating_add)
    })
}

/// Takes up what the background has done, and gives it more.
pub(crate) fn follow(scene: &mut Scene) {
    if scene.may_have::<NavSurface>() {
        scene.with_state(|surfaces: &mut Surfaces, scene| surfaces.follow(scene, false));
    }
}

pub(crate) fn now(scene: &mut Scene) {
    scene.settle();
    Level::settle(scene);
    scene.with_state(|surfaces: &mut Surfaces, scene| surfaces.follow(scene, true));
}

impl Surfaces {
    fn follow(&mut self, scene: &mut Scene, waits: bool) {
        let wanted: Vec<(Entity, NavSurface)> =
            <(Entity, &NavSurface)>::query().iter(&scene.world).map(|it| (*it.0, *it.1)).collect();
        let mut earlier = std::mem::take(&mut self.all);
        for (entity, settings) in wanted {
            // A field that is not a number differs from itself.
            let is_same = |it: &Surface| {
                it.entity == entity && (it.settings == settings || (it.fault.is_some() && settings.check().is_err()))
            };
            let known = earlier.iter().position(is_same).map(|it| earlier.swap_remove(it));
            self.all.push(known.unwrap_or_else(|| Surface::new(entity, settings, scene)));
        }
        for gone in earlier {
            scene.get::<NavSurface>(gone.entity).is_none().then(|| scene.remove_component::<NavBake>(gone.entity));
        }
        let (changes, links) = (Level::with(scene, |it| it.take_changes()), placed_links(scene));
        let has_other_links = std::mem::replace(&mut self.links, links) != self.links;
        for surface in self.all.iter_mut().filter(|it| it.settings.check().is_ok()) {
            surface.mark(&changes, scene);
            surface.bake(scene, waits);
            if let Some(mesh) = surface.mesh.as_mut().filter(|it| has_other_links || !it.has_links()) {
                mesh.set_links(&self.links);
            }
        }
        let mut meshes: Vec<NavMesh> = self.all.iter().filter_map(|it| it.mesh.clone()).collect();
        meshes.sort_by(|a, b| a.radius().total_cmp(&b.radius()));
        scene.resources.insert(Navigation { meshes, is_baking: self.all.iter().any(Surface::is_baking) });
    }
}

fn placed_links(scene: &Scene) -> Vec<PlacedLink> {
    let placed = |(&entity, &link): (&Entity, &NavLink)| {
        let placed = scene.hierarchy().world_transform(entity).unwrap_or_default();
        let ends = [Vec3::ZERO, link.end].map(|it| placed.transform_point3(it));
        (ends[0] + ends[1]).is_finite().then_some(PlacedLink {
            entity,
            ends,
            link: NavLink { cost: link.cost.max(1.0), ..link },
        })
    };
    <(Entity, &NavLink)>::query().iter(&scene.world).filter_map(placed).collect()
}

impl Surface {
    /// With the saved bake, if that was made with these settings.
    fn new(entity: Entity, settings: NavSurface, scene: &Scene) -> Self {
        let saved = scene.get::<NavBake>(entity).filter(|it| it.surface == settings && settings.check().is_ok());
        let tiles: Tiles = saved.iter().flat_map(|it| &it.tiles).map(|it| (it.at, it.clone())).collect();
        let mesh = saved.map(|_| NavMesh::new(Graph::new(tiles.values(), &settings)));
        let mut this =
            Self { entity, settings, tiles, dirty: None, is_ahead: mesh.is_none(), job: None, mesh, fault: None };
        settings.check().err().into_iter().for_each(|why| this.fail(why, scene));
        this
    }

    fn is_baking(&self) -> bool {
        self.settings.check().is_ok() && (self.job.is_some() || self.dirty.as_ref().is_none_or(|it| !it.is_empty()))
    }

    fn fail(&mut self, why: String, scene: &Scene) {
        if self.fault.is_none() {
            scene.report_error(self.entity, &format!("its NavSurface cannot be baked: {why}"));
            self.fault = Some(why);
        }
    }

    /// Notes the tiles that changes touch. Nothing is baked before the level has first arrived.
    fn mark(&mut self, changes: &[Aabb], scene: &mut Scene) {
        let whole: Vec<Aabb>;
        let changes = match self.dirty {
            Some(_) => changes,
            None if Level::is_arriving(scene) => return,
            None => {
                whole = Level::with(scene, |it| it.bounds(self.settings.layers));
                &whole
            }
        };
        let dirty = self.dirty.get_or_insert_with(|| self.tiles.keys().copied().collect());
        let (size, margin) = (recast::tile_size(&self.settings), recast::margin(&self.settings));
        let clipped = changes.iter().map(|it| {
            self.settings.bounds.map_or(*it, |own| Aabb { min: own.min.max(it.min), max: own.max.min(it.max) })
        });
        for bounds in clipped.filter(|it| it.min.cmple(it.max).all()) {
            let [low, high] = [bounds.min.xz() - margin, bounds.max.xz() + margin].map(|it| (it / size).floor());
            if (high - low + 1.0).element_product() > MOST_TILES as f32
                || dirty.len() > MOST_TILES
                || low.abs().max(high.abs()).max_element() > 1e6
            {
                dirty.clear();
                return self.fail(
                    format!("the level is past the limit of {MOST_TILES} tiles of {size} m. Give it bounds"),
                    scene,
                );
            }
            let [low, high] = [low, high].map(|it| it.as_ivec2());
            dirty.extend((low.y..=high.y).flat_map(|z| (low.x..=high.x).map(move |x| [x, z])));
        }
    }

    fn bake(&mut self, scene: &mut Scene, waits: bool) {
        loop {
            match self
                .job
                .as_ref()
                .map(|it| if waits { it.recv().or(Err(TryRecvError::Disconnected)) } else { it.try_recv() })
            {
                Some(Err(TryRecvError::Empty)) => return,
                Some(Ok(baked)) => self.take(baked, scene),
                Some(Err(TryRecvError::Disconnected)) | None => {}
            }
            self.job = None;
            let Some(dirty) = self.dirty.as_mut().filter(|it| !it.is_empty() || self.is_ahead) else { return };
            let (settings, due): (NavSurface, Vec<[i32; 2]>) =
                (self.settings, std::iter::from_fn(|| dirty.pop_first()).take(BATCH).collect());
            let gather = |level: &mut Level<'_>, at: [i32; 2]| {
                (at, level.solids(recast::bounds(&settings, at.into()), settings.layers))
            };
            let due: Vec<([i32; 2], Vec<Solid>)> =
                Level::with(scene, |level| due.into_iter().map(|at| gather(level, at)).collect());
            let (tiles, is_ahead, is_last, (sender, receiver)) =
                (std::mem::take(&mut self.tiles), self.is_ahead, dirty.is_empty(), channel());
            in_background(move || _ = sender.send(bake_batch(tiles, &due, &settings, is_ahead, is_last)));
            (self.job, self.is_ahead) = (Some(receiver), false);
        }
    }

    fn take(&mut self, Baked { tiles, fault, is_changed, graph }: Baked, scene: &mut Scene) {
        (self.tiles, self.is_ahead) = (tiles, is_changed && graph.is_none());
        fault.into_iter().for_each(|why| self.fail(why, scene));
        if let Some(graph) = graph {
            self.mesh = Some(NavMesh::new(graph));
            scene.add_component(
                self.entity,
                NavBake { surface: self.settings, tiles: self.tiles.values().cloned().collect() },
            );
        }
    }
}

fn bake_batch(
    mut tiles: Tiles,
    due: &[([i32; 2], Vec<Solid>)],
    settings: &NavSurface,
    mut is_changed: bool,
    is_last: bool,
) -> Baked {
    let bake = |(at, solids): &([i32; 2], Vec<Solid>)| recast::bake(IVec2::from(*at), solids, settings, tiles.get(at));
    let (baked, mut fault): (Vec<recast::Outcome>, Option<String>) = (due.par_iter().map(bake).collect(), None);
    for ((at, _), new) in due.iter().zip(baked) {
        let new = new
            .map_err(|why| {
                fault = Some(format!("near {}, {why}", recast::bounds(settings, IVec2::from(*at)).centre().xz()))
            })
            .unwrap_or_default();
        is_changed |= tiles.get(at).map(Arc::as_ptr) != new.as_ref().map(Arc::as_ptr);
        match new {
            Some(new) => tiles.insert(*at, new),
            None => tiles.remove(at),
        };
    }
    let graph = (is_changed && is_last).then(|| Graph::new(tiles.values(), settings));
    Baked { tiles, fault, is_changed, graph }
}
