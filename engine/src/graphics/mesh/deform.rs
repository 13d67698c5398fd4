//! What lets a mesh bend and morph: the joints that move each vertex, and morph targets.

use std::sync::OnceLock;

use glam::{Affine3A, Vec2, Vec3, Vec3A, Vec4};

use super::Mesh;
use crate::base::{Aabb, Error, Result};

/// The parts of a mesh that a pose acts on. Both are empty for a rigid mesh.
#[derive(Clone, Debug, Default)]
pub struct Deformable {
    /// As many for each vertex, the strongest first: a place in `joints`, and a weight. Weights sum to `u16::MAX`.
    pub influences: Vec<[u16; 2]>,
    /// The joints of its skin that move some vertex.
    pub joints: Vec<u16>,
    /// Its morph targets.
    pub morphs: Vec<Morph>,
    /// None, or for each of those what it adds to the first two UV sets and to the colour: `[u₀ v₀ u₁] [v₁ r g] [b a 0]`.
    pub paints: Vec<Morph>,
    reach: OnceLock<Reach>,
}

/// A morph target: the vertices that it changes, in order, with what it adds to position, normal and tangent.
type Morph = Vec<(u32, [Vec3; 3])>;

#[derive(Clone, Debug)]
struct Reach {
    /// For each of `joints`, the middle and half size of the vertices that it moves.
    joints: Vec<[Vec3A; 2]>,
    /// Likewise of each target's offsets, zero included.
    morphs: Vec<[Vec3A; 2]>,
}

impl Deformable {
    /// Whether no pose changes the mesh.
    pub fn is_rigid(&self) -> bool {
        self.joints.is_empty() && self.morphs.is_empty()
    }

    /// That of the vertices `order`, out of `count`.
    pub(super) fn gather(&self, order: &[u32], count: usize) -> Self {
        let width = self.influences.len() / count.max(1);
        let influences = order.iter().flat_map(|&vertex| &self.influences[vertex as usize * width..][..width]);
        let mut copies: Vec<(u32, u32)> =
            order.iter().copied().zip(0..).take_while(|_| !self.morphs.is_empty()).collect();
        copies.sort_unstable();
        let copies_of = |vertex: u32| {
            let rest = &copies[copies.partition_point(|it| it.0 < vertex)..];
            rest.iter().take_while(move |it| it.0 == vertex).map(|it| it.1)
        };
        let morph = |old: &Morph| {
            let mut new: Morph =
                old.iter().flat_map(|&(vertex, offsets)| copies_of(vertex).map(move |copy| (copy, offsets))).collect();
            new.sort_unstable_by_key(|it| it.0);
            new
        };
        Self {
            influences: influences.copied().collect(),
            joints: self.joints.clone(),
            morphs: self.morphs.iter().map(morph).collect(),
            paints: self.paints.iter().map(morph).collect(),
            reach: OnceLock::new(),
        }
    }
}

impl Mesh {
    /// What a pose acts on.
    #[doc(hidden)]
    pub fn deformable(&self) -> &Deformable {
        &self.deformable
    }

    /// Takes sets of four joints and four weights for each vertex. Weights are normalised; a vertex that has none
    /// follows its first joint.
    pub(crate) fn with_influences(mut self, sets: Vec<[Vec<[f32; 4]>; 2]>) -> Result<Self> {
        let check = |[joints, weights]: [Vec<[f32; 4]>; 2]| {
            Ok([self.per_vertex("joints", joints)?, self.per_vertex("weights", weights)?])
        };
        let sets: Vec<[Vec<[f32; 4]>; 2]> = sets.into_iter().map(check).collect::<Result<_>>()?;
        let pulls = |vertex: usize| {
            let all = sets.iter().flat_map(move |[joints, weights]| joints[vertex].into_iter().zip(weights[vertex]));
            all.filter(|&(_, weight)| weight > 0.0 && weight.is_finite())
        };
        let vertices = 0..if sets.is_empty() { 0 } else { self.positions.len() };
        let width = vertices.clone().map(|vertex| pulls(vertex).count()).max().unwrap_or(0).max(1);

        let (mut places, mut own) = (rustc_hash::FxHashMap::default(), Vec::new());
        let Deformable { influences, joints, .. } = &mut self.deformable;
        for vertex in vertices {
            own.clear();
            own.extend(pulls(vertex));
            own.extend(own.is_empty().then_some((sets[0][0][vertex][0], 1.0)));
            own.sort_by(|a, b| b.1.total_cmp(&a.1));
            let (total, first) = (own.iter().map(|it| f64::from(it.1)).sum::<f64>(), influences.len());
            for &(joint, weight) in &own {
                if f32::from(joint as u16) != joint {
                    return Err(Error::Asset(format!(
                        "vertex {vertex} names the joint {joint}, which is out of range"
                    )));
                }
                let place = *places.entry(joint as u16).or_insert_with(|| {
                    joints.push(joint as u16);
                    (joints.len() - 1) as u16
                });
                influences.push([place, (f64::from(weight) / total * f64::from(u16::MAX)) as u16]);
            }
            influences[first][1] += u16::MAX - influences[first..].iter().map(|it| it[1]).sum::<u16>();
            influences.resize(first + width, [0, 0]);
        }
        Ok(self)
    }

    /// With one more morph target, from the offsets of every vertex's position, normal and tangent.
    pub(crate) fn with_morph(mut self, offsets: [Option<Vec<Vec3>>; 3]) -> Result<Self> {
        let [positions, normals, tangents] =
            offsets.map(|it| it.map(|it| self.per_vertex("morph offsets", it)).transpose());
        let parts = [positions?, normals?, tangents?];
        let at = |vertex: usize| {
            parts
                .each_ref()
                .map(|part| part.as_ref().map(|it| it[vertex]).filter(|it| it.is_finite()).unwrap_or_default())
        };
        let count = parts.iter().flatten().next().map_or(0, Vec::len);
        let morph = (0..count).map(|vertex| (vertex as u32, at(vertex))).filter(|it| it.1 != [Vec3::ZERO; 3]);
        self.deformable.morphs.push(morph.collect());
        Ok(self)
    }

    /// With what the next of its morph targets adds to every vertex's first two UV sets and to its colour.
    pub(crate) fn with_paint(mut self, uvs: [Option<Vec<Vec2>>; 2], colors: Option<Vec<Vec4>>) -> Result<Self> {
        let [first, second] = uvs.map(|it| it.map(|it| self.per_vertex("morph offsets", it)).transpose());
        let (uvs, colors) = ([first?, second?], colors.map(|it| self.per_vertex("morph offsets", it)).transpose()?);
        let at = |vertex: usize| {
            let [first, second] = uvs.each_ref().map(|it| it.as_ref().map_or(Vec2::ZERO, |it| it[vertex]));
            let color = colors.as_ref().map_or(Vec4::ZERO, |it| it[vertex]);
            [first.extend(second.x), Vec3::new(second.y, color.x, color.y), Vec3::new(color.z, color.w, 0.0)]
        };
        let offsets = (0..self.positions.len()).map(|vertex| (vertex as u32, at(vertex)));
        self.deformable
            .paints
            .push(offsets.filter(|it| it.1 != [Vec3::ZERO; 3] && it.1.iter().all(|it| it.is_finite())).collect());
        Ok(self)
    }

    /// A box around the mesh under these morph weights and then, unless there are none, one matrix for each of its
    /// [`Deformable::joints`]. A vertex is a mean of its places under its joints, so it lies within their boxes.
    pub(crate) fn posed_bounds(
        &self,
        palette: &[Affine3A],
        weights: impl Iterator<Item = (usize, f32)>,
    ) -> Option<Aabb> {
        let (reach, rest) = (self.reach(), self.bounds?);
        let (mut shift, mut growth) = (Vec3A::ZERO, Vec3A::ZERO);
        for (morph, weight) in weights {
            shift += reach.morphs[morph][0] * weight;
            growth += reach.morphs[morph][1] * weight.abs();
        }
        let posed = |(matrix, [centre, half]): (&Affine3A, &[Vec3A; 2])| {
            let (centre, half) = (matrix.transform_point3a(centre + shift), matrix.matrix3.abs() * (half + growth));
            (centre - half, centre + half)
        };
        let joints = palette.iter().zip(&reach.joints).map(posed).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
        let (min, max) = joints.unwrap_or_else(|| posed((&Affine3A::IDENTITY, &extent(Some(rest)))));
        Some(Aabb { min: min.into(), max: max.into() })
    }

    /// For each joint, the box of the vertices that it moves, at rest.
    pub(crate) fn joint_bounds(&self) -> impl Iterator<Item = Aabb> {
        self.reach()
            .joints
            .iter()
            .map(|[centre, half]| Aabb { min: (centre - half).into(), max: (centre + half).into() })
    }

    /// The vertices themselves under the same. Joints and targets that the mesh lacks are passed over.
    pub(crate) fn posed(&self, palette: &[Affine3A], weights: &[(usize, f32)]) -> Vec<Vec3> {
        let mut morphed = self.positions.to_vec();
        for (morph, weight) in weights.iter().filter_map(|it| Some((self.deformable.morphs.get(it.0)?, it.1))) {
            morph.iter().for_each(|(vertex, offsets)| morphed[*vertex as usize] += offsets[0] * weight);
        }
        if palette.is_empty() || palette.len() != self.deformable.joints.len() {
            return morphed;
        }
        let mut skinned = vec![Vec3::ZERO; morphed.len()];
        self.pulls().for_each(|(vertex, joint, weight)| {
            skinned[vertex] += palette[joint].transform_point3(morphed[vertex]) * weight
        });
        skinned
    }

    /// How far each vertex moves in a made-up pose that turns every joint and applies every target. A simpler level
    /// that keeps these offsets keeps the vertices at which the mesh bends.
    pub(super) fn trial_offsets(&self) -> Vec<Vec3> {
        const TURN: f32 = 1.0;
        let mut offsets = vec![Vec3::ZERO; if self.deformable.is_rigid() { 0 } else { self.positions.len() }];
        // Successive multiples of these are spread evenly (Roberts, 2018).
        let spread =
            |index: usize| (Vec3::new(0.819_172_5, 0.671_043_6, 0.549_700_5) * (index + 1) as f32).fract() - 0.5;
        for (vertex, joint, weight) in self.pulls() {
            let arm = self.positions[vertex] - Vec3::from(self.reach().joints[joint][0]);
            offsets[vertex] += spread(joint).normalize().cross(arm) * weight * TURN;
        }
        for (index, morph) in self.deformable.morphs.iter().enumerate() {
            morph.iter().for_each(|(vertex, it)| offsets[*vertex as usize] += it[0] * spread(index).x.signum());
        }
        offsets
    }

    /// For each vertex, the furthest that morph targets with weights of up to one can move it.
    pub(super) fn morph_reaches(&self) -> Vec<f32> {
        let mut reaches = vec![0.0; self.positions.len()];
        self.deformable.morphs.iter().flatten().for_each(|(vertex, it)| reaches[*vertex as usize] += it[0].length());
        reaches
    }

    /// The places in [`Deformable::joints`] of those that move a vertex.
    pub(super) fn joints_of(&self, vertex: usize) -> impl Iterator<Item = u16> {
        let width = self.deformable.influences.len() / self.positions.len();
        self.deformable.influences[vertex * width..][..width].iter().filter(|it| it[1] > 0).map(|it| it[0])
    }

    /// That of a place in [`Deformable::joints`] on a vertex.
    pub(crate) fn weight(&self, vertex: usize, joint: u16) -> f32 {
        let width = self.deformable.influences.len() / self.positions.len();
        let own = self.deformable.influences[vertex * width..][..width].iter().filter(|it| it[0] == joint);
        own.map(|it| f32::from(it[1]) / f32::from(u16::MAX)).sum()
    }

    /// Every vertex with each joint that moves it, and the weight.
    fn pulls(&self) -> impl Iterator<Item = (usize, usize, f32)> {
        let width = self.deformable.influences.len() / self.positions.len().max(1);
        let pulls = self.deformable.influences.iter().enumerate().filter(|(_, it)| it[1] > 0);
        pulls.map(move |(at, &[joint, weight])| (at / width, joint.into(), f32::from(weight) / f32::from(u16::MAX)))
    }

    fn reach(&self) -> &Reach {
        self.deformable.reach.get_or_init(|| {
            let mut boxes: Vec<Option<Aabb>> = vec![None; self.deformable.joints.len()];
            for (vertex, joint, _) in self.pulls() {
                boxes[joint] =
                    boxes[joint].into_iter().chain(Aabb::around([self.positions[vertex]])).reduce(Aabb::union);
            }
            let offsets = |morph: &Morph| Aabb::around(morph.iter().map(|it| it.1[0]).chain([Vec3::ZERO]));
            Reach {
                joints: boxes.into_iter().map(extent).collect(),
                morphs: self.deformable.morphs.iter().map(offsets).map(extent).collect(),
            }
        })
    }
}

fn extent(bounds: Option<Aabb>) -> [Vec3A; 2] {
    bounds.map_or([Vec3A::ZERO; 2], |it| [it.centre().into(), it.half_size().into()])
}
