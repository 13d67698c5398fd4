//! The light BVH, down which lights are sampled, after Conty and Kulla, 2018. See `shaders/gi/path_tracer/lights.glsl`.

use glam::{UVec3, Vec3};

use crate::render::gi::bvh::{Plan, placed, triangles};
use crate::render::gpu_scene::radius_of;
use crate::render::shaders::{LEAF, Light, LightNode, NONE, SOURCE_EMITTERS, SOURCE_LAMPS, SOURCE_SUNS, Triangle};

/// Instances past this many glowing triangles give their light only to paths that meet them.
const MOST_EMITTERS: usize = 1 << 21;
/// For suns, lamps and glowing triangles.
const CUT_SIZES: [usize; 3] = [8, 96, 32];
/// Its square is still finite.
const UNBOUNDED: f32 = 1e18;

/// See `World`.
#[derive(Clone, Copy)]
pub(crate) struct Sources {
    pub(super) cuts: UVec3,
    pub(super) cut_sizes: UVec3,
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
        leaves[source as usize].push(LightNode {
            centre,
            radius: radius_of(light),
            power,
            range: light.range,
            child: LEAF + slot,
            spare: 0,
        });
    }
    let (mut emitters, glowing) = (Vec::new(), &mut leaves[SOURCE_EMITTERS as usize]);
    let mut sources =
        Sources { cuts: UVec3::ZERO, cut_sizes: UVec3::ZERO, present: 0, emitter_power: 0.0, first_unsampled: NONE };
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
            glowing.push(LightNode { centre: it.corner + middle, radius, power, range: UNBOUNDED, child, spare: 0 });
            emitters.push(it);
        }
    }
    sources.emitter_power = glowing.iter().map(|it| f64::from(it.power)).sum::<f64>() as f32;

    let mut nodes = Vec::new();
    for (source, leaves) in leaves.iter_mut().enumerate().filter(|it| !it.1.is_empty()) {
        let cut = cut_across(join(leaves, &mut nodes), &nodes, CUT_SIZES[source]);
        (sources.cuts[source], sources.cut_sizes[source]) = (nodes.len() as u32, cut.len() as u32);
        sources.present |= 1 << source;
        nodes.extend(cut);
    }
    (nodes, emitters, sources)
}

/// At most so many nodes that hold all of a tree. Those that are brightest and widest are opened first.
fn cut_across(root: LightNode, nodes: &[LightNode], most: usize) -> Vec<LightNode> {
    let (mut cut, vagueness) = (vec![root], |it: &LightNode| it.power * it.radius);
    while cut.len() < most {
        let inner = cut.iter().enumerate().filter(|it| it.1.child < LEAF);
        let Some((place, node)) = inner.max_by(|a, b| vagueness(a.1).total_cmp(&vagueness(b.1))) else { break };
        let children = &nodes[node.child as usize..][..2];
        cut.splice(place..=place, children.iter().copied());
    }
    cut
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
    LightNode {
        centre,
        radius,
        power: children[0].power + children[1].power,
        range,
        child: nodes.len() as u32 - 2,
        spare: 0,
    }
}
