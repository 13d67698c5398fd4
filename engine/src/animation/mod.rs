//! From clips to poses.
//!
//! A file's joints and all else that moves are slots of one array ([`rig`]), to which its [`clip`]s are bound when it
//! loads. An [`Animator`] has [`layer`]s of fading [`voice`]s, started by code or a [`graph`], and [`mix`]es them into
//! the model's [`Pose`]. Clips of other skeletons ([`retarget`]) and clips that move the entity ([`root`]) are baked
//! once into ordinary clips, so playing them costs no more.

mod animator;
mod bones;
mod clip;
mod clock;
mod graph;
mod humanoid;
mod ik;
mod layer;
mod mix;
mod names;
mod play;
mod pose;
mod property;
mod retarget;
mod rig;
mod root;
mod stored;
mod voice;

pub use animator::{AnimationEvent, Animator};
pub use bones::{Bone, BoneMap, Finger, Side};
pub use clip::Clip;
pub(crate) use clip::{Interpolation, Track};
pub use graph::{AnimationGraph, GraphBuilder, Transition};
pub use layer::AnimationLayer;
pub(crate) use mix::WORTH_A_THREAD;
pub(crate) use names::unknown;
pub use play::{ClipChoice, Play, Repeat};
pub use pose::Pose;
pub(crate) use property::{Field, Property, Setter};
pub(crate) use rig::{Rig, Row, Skin, local, to_slots};
pub use root::RootMotion;
pub(crate) use stored::SavedPose;
