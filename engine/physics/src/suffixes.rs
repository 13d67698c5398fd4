//! Colliders that artists mark by the names of a model's nodes, with Godot's suffixes.

use scoria_engine::legion::{Entity, World};
use scoria_engine::{Static, Visibility};

use crate::components::{Collider, RigidBody};

pub(crate) fn mark(name: &str, world: &mut World, entity: Entity) {
    // Blender numbers copies, as in `Wall-col.001`.
    let stem = name.trim_end_matches(|it: char| it.is_ascii_digit() || " ._".contains(it));
    let Some(suffix) = stem.rsplit_once(['-', '_', '$']).map(|it| it.1.to_ascii_lowercase()) else { return };
    let collider = match suffix.as_str() {
        "col" | "colonly" => Collider::triangles(),
        "convcol" | "convcolonly" | "rigid" => Collider::hull(),
        _ => return,
    };
    let Some(mut node) = world.entry(entity) else { return };
    node.add_component(collider);
    if suffix.ends_with("only") {
        node.add_component(Visibility::Hidden);
    } else if suffix == "rigid" {
        node.add_component(RigidBody::default());
        node.remove_component::<Static>();
    }
}
