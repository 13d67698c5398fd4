//! The light BVH, down which lights are sampled, after Conty and Kulla, 2018. See `shaders/gi/path_tracer/lights.glsl`.

use glam::{UVec3, Vec3};

use crate::render::gi::bvh::{Plan, placed, triangles};
use crate::render::gpu_scene::radius_of;
use crate::render::shaders::{LEAF, Light, LightNode, NONE, SOURCE_EMITTERS, SOURCE_LAMPS, SOURCE_SUNS, Triangle};

/// Instances past this many glowing triangles give their light only to paths that meet them.
const MOST_EMITTERS: usize = 1 << 21;
/// Its square is still finite.
const UNBOUNDED: f32 = 1e18;

/// See `World`.
#[derive(Clone, Copy)]
pub(crate) struct Sources {
    pub(crate) roots: UVec3,
    pub(super) present: u32,
    pub(super) emitter_power: f32,
    pub(super) first_unsampled: u32,
}

/// Returns the nodes and the emitters too.
pub(crate) fn build(
    lights: &[Light],
    plan: &Plan,
    corners: &[[Vec3; 3]],
    origin: Vec3,
) -> (Vec<LightNode>, Vec<Triangle>, Sources) {
    let mut leaves: [Vec<LightNode>; 3] = Default::default();
    for (slot, light) in (0..).zip(lights).filter(|it| it.1.range > 0.0) {
        let (centre, power) = (light.position - origin * light.w, light.intensity.abs().max_element());
        let source = if light.w == 0.0 { SOURCE_SUNS } else { SOURCE_LAMPS };
        leaves[source as usize].push(LightNode { centre, radius: radius_of(light), power, range: light.range, child: LEAF + slot });
    }
    let (mut emitters, glowing) = (Vec::new(), &mut leaves[SOURCE_EMITTERS as usize]);
    let mut sources = Sources { roots: UVec3::ZERO, present: 0, emitter_power: 0.0, first_unsampled: NONE };
    for (slot, piece, own) in plan.pieces(corners).filter(|it| it.1.glow > 0.0 && it.1.glow < UNBOUNDED) {
        if emitters.len() + own.len() > MOST_EMITTERS {
            sources.first_unsampled = slot;
            break;
        }
        for it in triangles(own, placed(piece, origin), slot) {
            let middle = (it.edge_1 + it.edge_2) / 3.0;
            let radius =
                [Vec3::ZERO, it.edge_1, it.edge_2].map(|it| it.distance(middle)).into_iter().fold(0.0, f32::max);
            let (power, child) = (0.5 * it.edge_1.cross(it.edge_2).length() * piece.glow, LEAF + emitters.len() as u32);
            glowing.push(LightNode { centre: it.corner + middle, radius, power, range: UNBOUNDED, child });
            emitters.push(it);
        }
    }
    sources.emitter_power = glowing.iter().map(|it| f64::from(it.power)).sum::<f64>() as f32;

    let mut nodes = Vec::new();
    for (source, leaves) in leaves.iter_mut().enumerate().filter(|it| !it.1.is_empty()) {
        let root = join(leaves, &mut nodes);
        sources.roots[source] = nodes.len() as u32;
        sources.present |= 1 << source;
        nodes.push(root);
    }
    (nodes, emitters, sources)
}

/// The node over these, halved along their longest axis. Those below it are added to `nodes`.
fn join(leaves: &mut [LightNode], nodes: &mut Vec<LightNode>) -> LightNode {
    if let [only] = leaves {
        return *only;
    }
    let (min, max) =
        leaves.iter().fold((Vec3::MAX, Vec3::MIN), |(min, max), it| (min.min(it.centre), max.max(it.centre)));
    let (axis, centre, half) = ((max - min).max_position(), min.midpoint(max), leaves.len() / 2);
    let reach = |beyond: fn(&LightNode) -> f32| {
        leaves.iter().map(|it| it.centre.distance(centre) + beyond(it)).fold(0.0, f32::max)
    };
    let (radius, range) = (reach(|it| it.radius), reach(|it| it.range).min(UNBOUNDED));
    leaves.select_nth_unstable_by(half, |a, b| a.centre[axis].total_cmp(&b.centre[axis]));
    let (first, second) = leaves.split_at_mut(half);
    let children = [join(first, nodes), join(second, nodes)];
    nodes.extend(children);
    LightNode { centre, radius, power: children[0].power + children[1].power, range, child: nodes.len() as u32 - 2 }
}
