//! Parents, children and world transforms.
//!
//! Nodes keep their index for life and are linked to their children, so reparenting moves nothing. An update walks
//! down from the nodes that changed, without recursion, and touches nothing else.

use glam::Affine3A;
use legion::{Entity, World};
use rustc_hash::{FxHashMap, FxHashSet};

use super::components::Layers;
use super::transform::Transform;

#[doc(hidden)]
pub type NodeId = u32;

const NONE: NodeId = NodeId::MAX;

/// A part that a node may play for its subtree. Each node knows the nearest at or above it that does.
#[derive(Clone, Copy)]
pub(crate) enum Scope {
    /// It may be drawn in place of the subtree, as an impostor is.
    StandIn,
    /// It colours and fades the subtree.
    Tint,
}

const SCOPES: usize = Scope::Tint as usize + 1;

struct Node {
    entity: Entity,
    /// What its `Parent` component says. `parent` is none while that cannot be followed.
    wanted_parent: Option<Entity>,
    parent: NodeId,
    first_child: NodeId,
    last_child: NodeId,
    next: NodeId,
    previous: NodeId,
    /// As of the last update. It only orders the work.
    depth: u32,
    hides_itself: bool,
    hidden: bool,
    own_layers: Option<Layers>,
    layers: Layers,
    /// Whether what lies under it may be anchored to it, as to a model; and the nearest ancestor that is so.
    is_owner: bool,
    owner: NodeId,
    /// For each [`Scope`]: whether it opens one, and the nearest node at or above it that does.
    opens: [bool; SCOPES],
    scopes: [NodeId; SCOPES],
    dirty: bool,
    /// Whether it is in `unlinked`.
    waiting: bool,
    warned: bool,
}

/// What a node takes from its parent.
struct Heritage {
    world: Option<Affine3A>,
    depth: u32,
    hidden: bool,
    layers: Layers,
    owner: NodeId,
    scopes: [NodeId; SCOPES],
}

/// How entities are nested and where that puts them, as of the last [`Scene::update`](crate::Scene::update).
///
/// It knows every entity that has a transform, a parent, a child, a visibility, layers or something to draw or draw with.
#[derive(Default)]
pub struct Hierarchy {
    by_entity: FxHashMap<Entity, NodeId>,
    nodes: Vec<Node>,
    locals: Vec<Transform>,
    worlds: Vec<Affine3A>,
    free: Vec<NodeId>,
    dirty: Vec<NodeId>,
    /// Nodes that may want a parent they are not linked to.
    unlinked: Vec<NodeId>,
    /// The entities that are nodes only because they were given children.
    groups: FxHashSet<Entity>,
    /// How many nodes have layers of their own.
    layered: usize,
    /// Nodes that the last update placed anew; and those of them whose visibility, layers or scopes it changed.
    pub(crate) moved: Vec<NodeId>,
    pub(super) toggled: Vec<NodeId>,
}

impl Hierarchy {
    /// From an entity's space to the world's.
    pub fn world_transform(&self, entity: Entity) -> Option<Affine3A> {
        self.by_entity.get(&entity).map(|&node| self.worlds[node as usize])
    }

    /// Whether neither the entity nor any of its ancestors is hidden.
    pub fn is_visible(&self, entity: Entity) -> bool {
        self.by_entity.get(&entity).is_some_and(|&node| !self.node(node).hidden)
    }

    /// An entity's children.
    pub fn children(&self, entity: Entity) -> impl Iterator<Item = Entity> {
        let first = self.by_entity.get(&entity).and_then(|&node| some(self.node(node).first_child));
        std::iter::successors(first, |&child| some(self.node(child).next)).map(|child| self.entity(child))
    }

    /// All that is under an entity, parents before their children.
    pub fn descendants(&self, entity: Entity) -> impl Iterator<Item = Entity> {
        self.nodes_from(entity).skip(1).map(|node| self.entity(node))
    }

    /// An entity's parent, then that one's, and so on.
    pub fn ancestors(&self, entity: Entity) -> impl Iterator<Item = Entity> {
        self.node_of(entity).into_iter().flat_map(|node| self.ancestry(node).skip(1)).map(|node| self.entity(node))
    }

    #[doc(hidden)]
    pub fn node_of(&self, entity: Entity) -> Option<NodeId> {
        self.by_entity.get(&entity).copied()
    }

    /// A node and then its descendants, without those that are `left_out` or lie under one.
    pub(crate) fn subtree_except(
        &self,
        top: NodeId,
        left_out: impl Fn(NodeId) -> bool,
    ) -> impl Iterator<Item = NodeId> {
        std::iter::successors(Some(top), move |&node| {
            std::iter::successors(self.after(node, top), |&it| self.past(it, top)).find(|&it| !left_out(it))
        })
    }

    /// An entity's node, and then those of its descendants.
    pub(crate) fn nodes_from(&self, entity: Entity) -> impl Iterator<Item = NodeId> {
        self.by_entity.get(&entity).into_iter().flat_map(|&node| self.subtree(node))
    }

    pub(crate) fn entity(&self, node: NodeId) -> Entity {
        self.node(node).entity
    }

    pub(crate) fn parent(&self, node: NodeId) -> Option<NodeId> {
        some(self.node(node).parent)
    }

    /// Each node's id is less.
    pub(crate) fn node_slots(&self) -> usize {
        self.nodes.len()
    }

    /// Its world transform, unless it is hidden.
    pub(crate) fn shown(&self, node: NodeId) -> Option<&Affine3A> {
        (!self.node(node).hidden).then(|| self.world(node))
    }

    #[doc(hidden)]
    pub fn layers(&self, node: NodeId) -> Layers {
        self.node(node).layers
    }

    /// Whether it or an ancestor has the component.
    pub(crate) fn names_layers(&self, node: NodeId) -> bool {
        self.layered > 0 && self.ancestry(node).any(|it| self.node(it).own_layers.is_some())
    }

    pub(super) fn set_layers(&mut self, node: NodeId, layers: Option<Layers>) {
        let old = std::mem::replace(&mut self.node_mut(node).own_layers, layers);
        if old != layers {
            self.layered = self.layered + usize::from(layers.is_some()) - usize::from(old.is_some());
            self.touch(node);
        }
    }

    pub(crate) fn set_owner(&mut self, node: NodeId, is_owner: bool) {
        if std::mem::replace(&mut self.node_mut(node).is_owner, is_owner) != is_owner {
            self.touch(node);
        }
    }

    pub(crate) fn set_scope(&mut self, node: NodeId, scope: Scope, opens: bool) {
        if std::mem::replace(&mut self.node_mut(node).opens[scope as usize], opens) != opens {
            self.touch(node);
        }
    }

    pub(crate) fn scope(&self, node: NodeId, scope: Scope) -> Option<NodeId> {
        some(self.node(node).scopes[scope as usize])
    }

    /// The nearest ancestor that is one.
    pub(crate) fn owner(&self, node: NodeId) -> Option<NodeId> {
        some(self.node(node).owner)
    }

    #[doc(hidden)]
    pub fn world(&self, node: NodeId) -> &Affine3A {
        &self.worlds[node as usize]
    }

    pub(crate) fn reserve(&mut self, nodes: usize) {
        self.by_entity.reserve(nodes);
        let more = nodes.saturating_sub(self.free.len());
        self.nodes.reserve(more);
        self.locals.reserve(more);
        self.worlds.reserve(more);
    }

    pub(super) fn find_or_add(&mut self, entity: Entity) -> NodeId {
        self.groups.remove(&entity);
        *self.by_entity.entry(entity).or_insert_with(|| {
            let node = Node {
                entity,
                wanted_parent: None,
                parent: NONE,
                first_child: NONE,
                last_child: NONE,
                next: NONE,
                previous: NONE,
                depth: 0,
                hides_itself: false,
                hidden: false,
                own_layers: None,
                layers: Layers::DEFAULT,
                is_owner: false,
                owner: NONE,
                opens: [false; SCOPES],
                scopes: [NONE; SCOPES],
                dirty: true,
                waiting: false,
                warned: false,
            };
            let id = self.free.pop().unwrap_or(self.nodes.len() as NodeId);
            match self.nodes.get_mut(id as usize) {
                Some(old) => *old = Node { waiting: old.waiting, ..node },
                None => {
                    self.nodes.push(node);
                    self.locals.push(Transform::IDENTITY);
                    self.worlds.push(Affine3A::IDENTITY);
                }
            }
            self.dirty.push(id);
            id
        })
    }

    /// Its components must have been unset. Its children wait for `link` to find them orphaned.
    pub(crate) fn remove(&mut self, node: NodeId) {
        while let Some(child) = some(self.node(node).first_child) {
            self.unlink(child);
        }
        self.node_mut(node).dirty = false;
        self.by_entity.remove(&self.nodes[node as usize].entity);
        self.free.push(node);
    }

    pub(super) fn set_local(&mut self, node: NodeId, local: &Transform) {
        if self.locals[node as usize] != *local {
            self.locals[node as usize] = *local;
            self.touch(node);
        }
    }

    pub(super) fn set_hidden(&mut self, node: NodeId, hidden: bool) {
        if std::mem::replace(&mut self.node_mut(node).hides_itself, hidden) != hidden {
            self.touch(node);
        }
    }

    /// Only cuts the old link, so that swapping a parent with its child never passes through a cycle.
    pub(super) fn set_parent(&mut self, node: NodeId, parent: Option<Entity>) {
        if std::mem::replace(&mut self.node_mut(node).wanted_parent, parent) != parent {
            self.node_mut(node).warned = false;
            self.unlink(node);
        }
    }

    /// Links nodes to the parents that they want. Returns the entities under parents that no longer exist.
    pub(crate) fn link(&mut self, world: &World) -> Vec<Entity> {
        let gone: Vec<Entity> = self.groups.extract_if(|&it| !world.contains(it)).collect();
        gone.iter().for_each(|it| self.remove(self.by_entity[it]));
        let (mut unlinked, mut orphans) = (std::mem::take(&mut self.unlinked), Vec::new());
        unlinked.retain(|&node| {
            let wanted = self.node(node).wanted_parent;
            let waits = wanted.is_some_and(|wanted| match self.by_entity.get(&wanted) {
                Some(&parent) => !self.attach(node, parent),
                None if world.contains(wanted) => {
                    let group = self.find_or_add(wanted);
                    self.groups.insert(wanted);
                    !self.attach(node, group)
                }
                None => {
                    orphans.push(node);
                    false
                }
            });
            self.node_mut(node).waiting = waits;
            waits
        });
        self.unlinked = unlinked;
        orphans.into_iter().flat_map(|node| self.subtree(node)).map(|node| self.entity(node)).collect()
    }

    /// Recomputes the world transform and the visibility of each changed node, and of all under it.
    ///
    /// `anchor` is asked about a node and its owner. It may give a place in the owner's space to stand in for the parent.
    pub(crate) fn propagate(&mut self, anchor: impl Fn(NodeId, NodeId) -> Option<Affine3A>) {
        self.moved.clear();
        self.toggled.clear();
        let mut dirty = std::mem::take(&mut self.dirty);
        // Shallow nodes go first, and their walk cleans the deeper ones.
        dirty.sort_unstable_by_key(|&node| self.node(node).depth);
        for start in dirty.drain(..) {
            let changed = self.ancestry(start).take_while(|&node| self.node(node).dirty);
            let Some(top) = changed.last() else { continue };
            let mut next = Some(top);
            while let Some(mut node) = next {
                // Siblings without children follow one another, and inherit the same.
                let above = self.heritage(self.node(node).parent);
                loop {
                    let stands_on = some(above.owner).and_then(|owner| Some(*self.world(owner) * anchor(node, owner)?));
                    let Node { first_child, next, .. } =
                        *self.place(node, &above, stands_on.as_ref().or(above.world.as_ref()));
                    if first_child != NONE || next == NONE || node == top {
                        break;
                    }
                    node = next;
                }
                next = self.after(node, top);
            }
        }
        self.dirty = dirty;
    }

    fn heritage(&self, parent: NodeId) -> Heritage {
        let Some(it) = some(parent).map(|it| self.node(it)) else {
            return Heritage {
                world: None,
                depth: 0,
                hidden: false,
                layers: Layers::DEFAULT,
                owner: NONE,
                scopes: [NONE; SCOPES],
            };
        };
        let (world, owner) = (Some(*self.world(parent)), if it.is_owner { parent } else { it.owner });
        Heritage { world, depth: it.depth + 1, hidden: it.hidden, layers: it.layers, owner, scopes: it.scopes }
    }

    #[inline(always)]
    fn place(&mut self, id: NodeId, above: &Heritage, space: Option<&Affine3A>) -> &Node {
        let local = self.locals[id as usize].to_affine();
        self.worlds[id as usize] = space.map_or(local, |it| *it * local);
        self.moved.push(id);
        let node = &mut self.nodes[id as usize];
        let (hidden, layers) = (above.hidden || node.hides_itself, node.own_layers.unwrap_or(above.layers));
        let scopes = std::array::from_fn(|it| if node.opens[it] { id } else { above.scopes[it] });
        if (node.hidden, node.layers, node.scopes) != (hidden, layers, scopes) {
            (node.hidden, node.layers, node.scopes) = (hidden, layers, scopes);
            self.toggled.push(id);
        }
        (node.depth, node.owner, node.dirty) = (above.depth, above.owner, false);
        node
    }

    /// False if that would close a cycle.
    fn attach(&mut self, node: NodeId, parent: NodeId) -> bool {
        // If `parent` lies n levels under `node`, the subtree has more than n nodes. So the shorter walk is enough.
        if self.ancestry(parent).zip(self.subtree(node)).any(|(ancestor, _)| ancestor == node) {
            if !std::mem::replace(&mut self.node_mut(node).warned, true) {
                log::warn!("the parent of {:?} is ignored: it would be its own ancestor", self.entity(node));
            }
            return false;
        }
        self.append(node, parent);
        true
    }

    /// Puts an entity after its siblings.
    pub(crate) fn move_last(&mut self, entity: Entity) {
        let Some(node) = self.node_of(entity).filter(|&it| self.node(it).next != NONE) else { return };
        let parent = self.node(node).parent;
        self.detach(node);
        self.append(node, parent);
    }

    /// Each entity that has more than one child.
    pub(crate) fn families(&self) -> impl Iterator<Item = Entity> {
        self.nodes.iter().filter(|it| it.first_child != it.last_child).map(|it| it.entity)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.by_entity.is_empty()
    }

    fn append(&mut self, node: NodeId, parent: NodeId) {
        let previous = std::mem::replace(&mut self.node_mut(parent).last_child, node);
        match some(previous) {
            Some(previous) => self.node_mut(previous).next = node,
            None => self.node_mut(parent).first_child = node,
        }
        let linked = self.node_mut(node);
        (linked.parent, linked.previous) = (parent, previous);
        self.touch(node);
    }

    fn unlink(&mut self, id: NodeId) {
        if !std::mem::replace(&mut self.node_mut(id).waiting, true) {
            self.unlinked.push(id);
        }
        self.detach(id);
    }

    fn detach(&mut self, id: NodeId) {
        let node = self.node_mut(id);
        let [parent, previous, next] =
            [&mut node.parent, &mut node.previous, &mut node.next].map(|it| std::mem::replace(it, NONE));
        if parent == NONE {
            return;
        }
        match some(previous) {
            Some(previous) => self.node_mut(previous).next = next,
            None => self.node_mut(parent).first_child = next,
        }
        match some(next) {
            Some(next) => self.node_mut(next).previous = previous,
            None => self.node_mut(parent).last_child = previous,
        }
        self.touch(id);
    }

    pub(crate) fn touch(&mut self, node: NodeId) {
        if !std::mem::replace(&mut self.node_mut(node).dirty, true) {
            self.dirty.push(node);
        }
    }

    /// A node and then its ancestors.
    fn ancestry(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        std::iter::successors(Some(node), |&node| some(self.node(node).parent))
    }

    /// A node and then its descendants.
    fn subtree(&self, top: NodeId) -> impl Iterator<Item = NodeId> {
        std::iter::successors(Some(top), move |&node| self.after(node, top))
    }

    /// The next node in a depth-first walk under `top`.
    fn after(&self, node: NodeId, top: NodeId) -> Option<NodeId> {
        some(self.node(node).first_child).or_else(|| self.past(node, top))
    }

    /// The same, passing over the node's descendants.
    fn past(&self, node: NodeId, top: NodeId) -> Option<NodeId> {
        self.ancestry(node).take_while(|&it| it != top).find_map(|it| some(self.node(it).next))
    }

    fn node(&self, node: NodeId) -> &Node {
        &self.nodes[node as usize]
    }

    fn node_mut(&mut self, node: NodeId) -> &mut Node {
        &mut self.nodes[node as usize]
    }
}

fn some(node: NodeId) -> Option<NodeId> {
    (node != NONE).then_some(node)
}

crate::impl_debug!(Hierarchy);
