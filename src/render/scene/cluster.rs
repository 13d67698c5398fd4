//! Boxes around runs of instances that stand still. See `shaders/cull/cluster.glsl`.

use std::sync::Arc;

use glam::UVec2;
use scoria_engine::{Feed, MeshInstance};
use scoria_vk::{BufferHandle, Device, Graph, Threads};

use super::SceneHandles;
use super::table::Table;
use crate::Result;
use crate::render::shaders::{CLUSTER_SLOTS, Cluster, CullBound};

pub(super) struct Clusters {
    table: Table<Cluster>,
    /// Those without a box because they have just changed, in order: in this frame, and in the one before.
    stirred: [Vec<u32>; 2],
}

impl Clusters {
    pub(super) fn new(device: &Arc<Device>) -> Result<Self> {
        Ok(Self { table: Table::new(device, "clusters")?, stirred: Default::default() })
    }

    /// Only those that entities fill count. Returns their table and number.
    pub(super) fn fit(&mut self, graph: &mut Graph, slots: usize) -> Result<(BufferHandle<Cluster>, u32)> {
        let count = slots as u32 / CLUSTER_SLOTS;
        Ok((self.table.fit(graph, count as usize)?, count))
    }

    /// A cluster gets its box in the first frame that leaves it alone, so those that always move cost nothing.
    /// `reshaped` says that some asset may have changed the shape of its instances.
    pub(super) fn update(
        &mut self,
        graph: &mut Graph,
        instances: &Feed<'_, MeshInstance>,
        reshaped: bool,
        scene: &SceneHandles,
    ) -> Result<()> {
        self.stirred.swap(0, 1);
        let [now, before] = &mut self.stirred;
        now.clear();
        before.retain(|&it| it < scene.bounded_clusters);
        match reshaped {
            true => now.extend(0..scene.bounded_clusters),
            false => now.extend(instances.stirred_runs(CLUSTER_SLOTS as usize).map(|it| it as u32)),
        }
        if now == before {
            return Ok(());
        }
        let changes = || {
            let [stirred, resting] = [(&*now, &*before), (before, now)]
                .map(|(these, others)| these.iter().filter(|it| others.binary_search(it).is_err()));
            stirred.map(|&it| UVec2::new(it, 0)).chain(resting.map(|&it| UVec2::new(it, 1)))
        };
        let changes = graph.upload("cluster changes", changes().count(), changes())?;
        let count = changes.capacity() as u32;
        let shader =
            CullBound { scene: scene.tables(), changes: &changes, clusters: &mut scene.clusters.alias(), count };
        graph.compute("bound clusters", Threads::Row(count), shader);
        Ok(())
    }
}
