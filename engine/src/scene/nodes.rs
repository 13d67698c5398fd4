//! What a game has done to the entities of a model, so that a file holds that and not the whole model.

use legion::storage::Component;
use legion::world::EntryRef;
use legion::{Entity, EntityStore, World};

use super::placement::{ModelNode, Placement, RemovedNodes};
use crate::model::{Content, Node};
use crate::store::Kept;
use crate::{ModelData, Parent, Registry, Visibility};

/// One of a model's entities.
pub(super) struct Part {
    pub(super) node: ModelNode,
    /// The components that are as the model has them.
    pub(super) unchanged: Vec<&'static str>,
    /// Whether it has any other, or another parent.
    pub(super) is_edited: bool,
}

impl Placement {
    /// Also notes on its owner which of them are gone.
    pub(super) fn parts(&self, world: &mut World, registry: &Registry) -> Vec<(Entity, Part)> {
        let (data, mut removed) = (self.model.data.read(), Vec::new());
        let nodes = data.tree(self.model.scene).into_iter().flat_map(|it| &it.nodes).zip(&self.entities).enumerate();
        let part = |(index, (node, &entity)): (usize, (&Node, &Entity))| {
            let entry = world.entry_ref(entity).inspect_err(|_| removed.push(index)).ok()?;
            let (unchanged, layout) = (self.unchanged(&data, node, &entry), entry.archetype().layout());
            let mut changed = registry
                .0
                .iter()
                .filter(|it| layout.has_component_by_id(it.component) && !unchanged.contains(&it.name));
            let parent = Parent(node.parent.map_or(self.owner, |it| self.entities[it]));
            let is_edited =
                changed.any(|it| it.name != "Parent") || layout.has_component::<Kept>() || !has(&entry, Some(&parent));
            Some((entity, Part { node: ModelNode { of: self.owner, index }, unchanged, is_edited }))
        };
        let parts = nodes.filter_map(part).collect();
        if let Some(mut owner) = world.entry(self.owner).filter(|_| !removed.is_empty()) {
            owner.add_component(RemovedNodes(removed));
        }
        parts
    }

    fn unchanged(&self, data: &ModelData, node: &Node, entry: &EntryRef<'_>) -> Vec<&'static str> {
        let content = match &node.content {
            Some(Content::Light(light)) => ("Light", has(entry, Some(light))),
            Some(Content::Camera(camera)) => ("Camera", has(entry, Some(camera))),
            Some(Content::Primitive(index, _)) => {
                ("MeshInstance", has(entry, Some(&self.model.instance(data, *index, &self.materials))))
            }
            None => ("", false),
        };
        let all = [
            content,
            // What moves is part of the pose.
            ("Transform", node.row.is_some() || has(entry, Some(&node.transform))),
            ("Static", node.row.is_none()),
            ("Name", has(entry, Some(&node.name))),
            ("Socket", has(entry, node.socket.as_ref())),
            ("Extras", has(entry, node.extras.as_ref())),
            ("Visibility", has(entry, node.hidden.then_some(&Visibility::Hidden))),
        ];
        all.into_iter().filter(|it| it.1).map(|it| it.0).collect()
    }
}

fn has<T: Component + PartialEq>(entry: &EntryRef<'_>, wanted: Option<&T>) -> bool {
    entry.get_component::<T>().ok() == wanted
}
