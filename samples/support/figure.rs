//! Makes a skinned humanoid of any build, with the clips `Idle`, `Walk`, `Run` and `Wave`. It faces +Z.

use std::f32::consts::{PI, TAU};

use scoria::glam::Mat4;
use scoria::prelude::*;
use serde_json::json;

use super::glb::Doc;

pub(crate) struct Figure {
    /// The trunk's five joints, then the six of the limbs, in which `*` is one of the two sides.
    pub(crate) names: [&'static str; 11],
    pub(crate) sides: [&'static str; 2],
    /// In metres.
    pub(crate) leg: f32,
    pub(crate) arm: f32,
    pub(crate) trunk: f32,
    /// Multiplies every thickness.
    pub(crate) girth: f32,
    /// How far the arms are raised at rest, in radians.
    pub(crate) spread: f32,
    /// Unless it is zero, every bone has axes of its own.
    pub(crate) twist: f32,
    pub(crate) color: Vec3,
    pub(crate) has_clips: bool,
}

impl Default for Figure {
    fn default() -> Self {
        Self {
            names: ["Hips", "Spine", "Chest", "Neck", "Head", "*Arm", "*ForeArm", "*Hand", "*UpLeg", "*Leg", "*Foot"],
            sides: ["Left", "Right"],
            leg: 0.84,
            arm: 0.56,
            trunk: 0.52,
            girth: 1.0,
            spread: PI / 2.0,
            twist: 0.0,
            color: vec3(0.75, 0.2, 0.06),
            has_clips: true,
        }
    }
}

/// With its arms hanging, and all axes those of the model.
struct Joint {
    name: String,
    parent: Option<usize>,
    offset: Vec3,
    /// The flesh on it: where that ends, and its radius at both ends.
    end: Vec3,
    radii: [f32; 2],
}

/// The first joint of each side. It is the upper arm, and the upper leg comes three later.
const SIDES: [(usize, f32); 2] = [(5, 1.0), (11, -1.0)];
const ANKLE: f32 = 0.06;

/// The turn of each joint in its parent.
pub(crate) type Turns = [Quat; 17];

impl Figure {
    pub(crate) fn load(&self) -> Result<Handle<ModelData>, scoria::SceneError> {
        self.document().load()
    }

    /// Node n is joint n.
    pub(crate) fn document(&self) -> Doc {
        let (mut doc, joints, mut turns) = (Doc::new(), self.joints(), [Quat::IDENTITY; 17]);
        SIDES.iter().for_each(|&(arm, side)| turns[arm] = Quat::from_rotation_z(side * self.spread));
        for (index, joint) in joints.iter().enumerate() {
            let (translation, rotation) = self.local(joint, index, turns[index]);
            let node =
                json!({"name": joint.name, "translation": translation.to_array(), "rotation": rotation.to_array()});
            _ = joint.parent.map(|parent| doc.child(parent, node.clone())).unwrap_or_else(|| doc.root(node));
        }
        let rest = place(&joints, &turns);
        let unbind = |index: usize| (rest[index] * Mat4::from_quat(self.axes(index))).inverse();
        let matrices = doc.floats(&(0..17).map(unbind).collect::<Vec<_>>());
        doc.add("skins", json!({"joints": (0..17).collect::<Vec<_>>(), "inverseBindMatrices": matrices}));
        self.add_body(&mut doc, &joints, &rest);
        if self.has_clips {
            self.add_clip(&mut doc, "Idle", 2.4, 0.0, |phase| gait(phase, 0.0));
            self.add_clip(&mut doc, "Walk", 1.05, 4.0 * self.leg * 0.42, |phase| gait(phase, 0.42));
            self.add_clip(&mut doc, "Run", 0.7, 4.6 * self.leg * 0.75, |phase| gait(phase, 0.75));
            self.add_clip(&mut doc, "Wave", 0.7, 0.0, wave);
        }
        doc
    }

    fn joints(&self) -> Vec<Joint> {
        let Self { leg, arm, trunk, girth, .. } = *self;
        let (up, down) = (Vec3::Y, Vec3::NEG_Y);
        let joint = |name: String, parent: Option<usize>, offset: Vec3, end: Vec3, radii: [f32; 2]| Joint {
            name,
            parent,
            offset,
            end,
            radii: radii.map(|it| it * girth),
        };
        let mut joints = vec![
            joint(self.names[0].into(), None, up * (leg + ANKLE + 0.04), up * trunk * 0.2, [0.135, 0.12]),
            joint(self.names[1].into(), Some(0), up * trunk * 0.25, up * trunk * 0.3, [0.118, 0.135]),
            joint(self.names[2].into(), Some(1), up * trunk * 0.35, up * trunk * 0.16, [0.14, 0.15]),
            joint(self.names[3].into(), Some(2), up * (trunk * 0.16 + 0.12 * girth), up * 0.08, [0.05, 0.045]),
            joint(self.names[4].into(), Some(3), up * 0.14, up * 0.04, [0.095, 0.1]),
        ];
        for ((first, side), word) in SIDES.into_iter().zip(self.sides) {
            let name = |part: usize| self.names[part].replace('*', word);
            let shoulder = vec3(side * 0.19 * girth, trunk * 0.16 + 0.05, 0.0);
            joints.extend([
                joint(name(5), Some(2), shoulder, down * arm / 2.0, [0.058, 0.044]),
                joint(name(6), Some(first), down * arm / 2.0, down * arm / 2.0, [0.044, 0.032]),
                joint(name(7), Some(first + 1), down * arm / 2.0, down * 0.07, [0.036, 0.042]),
                joint(name(8), Some(0), vec3(side * 0.085 * girth, -0.04, 0.0), down * leg / 2.0, [0.082, 0.058]),
                joint(name(9), Some(first + 3), down * leg / 2.0, down * leg / 2.0, [0.058, 0.04]),
                joint(name(10), Some(first + 4), down * leg / 2.0, vec3(0.0, -0.02, 0.13), [0.05, 0.04]),
            ]);
        }
        joints
    }

    fn axes(&self, joint: usize) -> Quat {
        Quat::from_scaled_axis((vec3(1.7, 2.9, 4.3) * (joint + 1) as f32).sin() * self.twist)
    }

    fn local(&self, joint: &Joint, index: usize, turn: Quat) -> (Vec3, Quat) {
        let into_parent = joint.parent.map_or(Quat::IDENTITY, |parent| self.axes(parent).inverse());
        (into_parent * joint.offset, into_parent * turn * self.axes(index))
    }

    /// A capsule for each joint, whose near end follows the parent in part; and a visor.
    fn add_body(&self, doc: &mut Doc, joints: &[Joint], rest: &[Mat4]) {
        const AROUND: u32 = 10;
        let (mut positions, mut normals, mut colors, mut owners, mut weights, mut indices) =
            (vec![], vec![], vec![], vec![], vec![], vec![]);
        let visor =
            (4, vec3(-0.035, 0.03, 0.065) * self.girth, vec3(0.07 * self.girth, 0.0, 0.0), [0.042 * self.girth; 2]);
        let parts = joints.iter().enumerate().map(|(index, it)| (index, Vec3::ZERO, it.end, it.radii)).chain([visor]);
        for (part, (joint, start, end, radii)) in parts.enumerate() {
            let along = Quat::from_rotation_arc(Vec3::Y, end.normalize());
            let (first, parent) = (positions.len() as u32, joints[joint].parent.unwrap_or(joint));
            for (ring, step) in (0..8).flat_map(|ring| (0..AROUND).map(move |step| (ring, step))) {
                let (far, latitude) = (ring / 4, (ring - ring / 4 - 3) as f32 * PI / 6.0);
                let normal = along * Vec3::X.rotate_z(latitude).rotate_y(step as f32 * TAU / AROUND as f32);
                positions.push(rest[joint].transform_point3(start + end * far as f32 + normal * radii[far as usize]));
                normals.push(rest[joint].transform_vector3(normal));
                colors.push(match part {
                    17 => Vec3::splat(0.01),
                    3 | 4 | 7 | 13 => vec3(0.8, 0.75, 0.68),
                    0 | 8..=10 | 14.. => self.color * 0.12 + 0.03,
                    _ => self.color,
                });
                let share = if far == 0 && part < 17 && part != 4 { 0.25 } else { 0.0 };
                owners.push([joint as u8, parent as u8, 0, 0]);
                weights.push([1.0f32 - share, share, 0.0, 0.0]);
                let [here, next] = [step, (step + 1) % AROUND].map(|step| first + ring as u32 * AROUND + step);
                indices.extend([here, next, here + AROUND].into_iter().filter(|_| (1..7).contains(&ring)));
                indices.extend([next, next + AROUND, here + AROUND].into_iter().filter(|_| ring < 6));
            }
        }
        let attributes = json!({
            "POSITION": doc.floats(&positions),
            "NORMAL": doc.floats(&normals),
            "COLOR_0": doc.floats(&colors),
            "JOINTS_0": doc.accessor(&owners, "VEC4", 5121),
            "WEIGHTS_0": doc.floats(&weights),
        });
        let indices = doc.accessor(&indices, "SCALAR", 5125);
        doc.add("materials", json!({"pbrMetallicRoughness": {"metallicFactor": 0, "roughnessFactor": 0.5}}));
        doc.add("meshes", json!({"primitives": [{"attributes": attributes, "indices": indices, "material": 0}]}));
        doc.root(json!({"name": "Body", "mesh": 0, "skin": 0}));
    }

    /// The hips go `travel` metres forward in a cycle, and sink until a foot is on the ground.
    pub(crate) fn add_clip(&self, doc: &mut Doc, name: &str, seconds: f32, travel: f32, pose: impl Fn(f32) -> Turns) {
        let joints = &self.joints();
        let shares: Vec<f32> = (0..=24).map(|key| key as f32 / 24.0).collect();
        let (times, poses): (Vec<f32>, Vec<Turns>) = shares.iter().map(|it| (it * seconds, pose(it * TAU))).unzip();
        for (index, joint) in joints.iter().enumerate() {
            let keys: Vec<Quat> = poses.iter().map(|turns| self.local(joint, index, turns[index]).1).collect();
            doc.clip(name, index, "rotation", "LINEAR", &times, &keys);
        }
        let hips = |(share, turns): (&f32, &Turns)| {
            let placed = place(joints, turns);
            joints[0].offset + vec3(0.0, ANKLE - placed[10].w_axis.y.min(placed[16].w_axis.y), share * travel)
        };
        doc.clip(name, 0, "translation", "LINEAR", &times, &shares.iter().zip(&poses).map(hips).collect::<Vec<_>>());
    }
}

fn place(joints: &[Joint], turns: &Turns) -> Vec<Mat4> {
    let mut placed: Vec<Mat4> = Vec::new();
    for (joint, &turn) in joints.iter().zip(turns) {
        placed.push(
            joint.parent.map_or(Mat4::IDENTITY, |it| placed[it]) * Mat4::from_rotation_translation(turn, joint.offset),
        );
    }
    placed
}

/// The thighs go `swing` radians each way. With none, it only breathes.
pub(crate) fn gait(phase: f32, swing: f32) -> Turns {
    let (mut turns, pitch) = ([Quat::IDENTITY; 17], Quat::from_rotation_x);
    turns[1] = pitch(0.35 * swing * swing + 0.02 * phase.sin()) * Quat::from_rotation_y(0.25 * swing * phase.sin());
    turns[4] = turns[1].inverse();
    for (first, side) in SIDES {
        let (ahead, lifted) = (side * phase.sin(), (side * (phase + 0.5).cos()).max(0.0));
        let (thigh, knee) = (-swing * (ahead + 0.25), swing * (0.35 + 2.0 * lifted * lifted));
        turns[first] = pitch(0.9 * swing * ahead) * Quat::from_rotation_z(side * 0.12);
        turns[first + 1] = pitch(-0.2 - 2.0 * swing * swing);
        (turns[first + 3], turns[first + 4], turns[first + 5]) =
            (pitch(thigh), pitch(knee), pitch(-0.6 * (thigh + knee)));
    }
    turns
}

fn wave(phase: f32) -> Turns {
    let mut turns = gait(0.0, 0.0);
    (turns[5], turns[6]) = (Quat::from_rotation_z(1.9), Quat::from_rotation_z(0.9 + 0.45 * phase.sin()));
    turns
}
