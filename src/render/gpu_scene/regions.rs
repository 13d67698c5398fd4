//! The instances that no `MeshInstance` stands for: impostors, the chunks of terrains, and scattered copies.
//!
//! Their slots come after those of entities and reserved instances, and a gap, so that they seldom have to move:
//!
//! ```text
//! entities | reserved | gap | impostors | each terrain's chunks | each scatter's copies, part by part
//! ```

use std::ops::Range;

use bytemuck::Zeroable;
use scoria_engine::legion::Entity;
use scoria_engine::{Impostor, Scatter, SceneChanges, SceneReader, Terrain};
use scoria_vk::Graph;

use super::GpuSceneHandles;
use super::feature::Shared;
use super::instance_group::InstanceGroups;
use super::texture::Textures;
use crate::error::{Error, Result};
use crate::render::common::{Room, scatter};
use crate::render::outdoors::{Impostors, Scatters, Terrains};
use crate::render::shaders::{Instance, NONE};

const MOST_SLOTS: usize = 1 << 25;

pub(crate) struct ProceduralInstances {
    pub(crate) impostors: Impostors,
    pub(crate) terrains: Terrains,
    scatters: Scatters,
    /// For entities and reserved instances, and how many slots those had a frame ago.
    before: Room,
    used: usize,
    layout: Layout,
    /// Slots of the gap that may hold an instance.
    stale: Range<usize>,
}

/// Where each kind starts, and where all end.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Layout {
    pub(crate) impostors: usize,
    /// From here on, nothing has an earlier transform.
    pub(crate) terrains: usize,
    pub(crate) scatters: usize,
    pub(crate) end: usize,
}

impl ProceduralInstances {
    pub(crate) fn new(reader: &mut SceneReader) -> Self {
        reader.watch::<Impostor>();
        reader.watch::<Terrain>();
        reader.watch::<Scatter>();
        let (terrains, scatters, before, used, layout, stale) = Default::default();
        Self { impostors: Impostors::new(), terrains, scatters, before, used, layout, stale }
    }

    /// Takes what changed, and asks for the assets. Entities and reserved instances have `used` slots.
    pub(crate) fn gather(
        &mut self,
        changes: SceneChanges<'_>,
        shared: &mut Shared<'_>,
        textures: &mut Textures,
        used: usize,
    ) -> Result<Layout> {
        self.terrains.gather(&changes.of::<Terrain>(), shared)?;
        self.scatters.gather(changes, &mut self.impostors)?;
        self.impostors.gather(&changes.of::<Impostor>(), shared, textures)?;
        self.scatters.name_assets(&mut self.impostors, shared);

        let lengths = [self.impostors.room(), self.terrains.chunks(), self.scatters.slots()];
        let impostors = if lengths == [0; 3] { used } else { self.before.fit(used) };
        let [terrains, scatters, end] = [1, 2, 3].map(|it| impostors + lengths[..it].iter().sum::<usize>());
        if end - impostors > MOST_SLOTS {
            return Err(Error::Limit(
                "terrains and scatters are past the limit of 33 million chunks and copies of meshes".into(),
            ));
        }
        self.stale = used..if impostors == self.layout.impostors { self.used.max(used) } else { impostors };
        self.stale.end = self.stale.end.min(impostors);
        (self.used, self.layout) = (used, Layout { impostors, terrains, scatters, end });
        Ok(self.layout)
    }

    /// Writes the records that are not as they should be.
    pub(crate) fn write(
        &mut self,
        graph: &mut Graph,
        changes: SceneChanges<'_>,
        scene: &GpuSceneHandles,
        instance_groups: &mut InstanceGroups,
    ) -> Result<()> {
        let empty = Instance { mesh: NONE, ..Instance::zeroed() };
        scatter(graph, &scene.instances, self.stale.len(), self.stale.clone().map(|it| (it, empty)))?;
        self.impostors.write(graph, &changes.of::<Impostor>(), scene)?;
        self.terrains.write(graph, scene, self.layout.terrains)?;
        self.scatters.write(graph, scene, self.layout.scatters, instance_groups)
    }

    /// How many show something, at most.
    pub(crate) fn count(&self, changes: SceneChanges<'_>) -> usize {
        changes.of::<Impostor>().count() + self.terrains.chunks() + self.scatters.count()
    }

    /// The first slot of each run that one entity has, in order.
    pub(crate) fn owners(&self) -> impl Iterator<Item = (usize, Option<Entity>)> {
        let impostors = self.impostors.owners.iter().map(|&it| (1, it));
        let runs = impostors.chain(self.terrains.owners()).chain(self.scatters.owners());
        runs.scan(self.layout.impostors, |next, (len, owner)| Some((std::mem::replace(next, *next + len), owner)))
    }
}
