//! From clips to poses.
//!
//! An [`Animator`] has [`layer`]s of fading [`active_clip`]s, started by code or a [`graph`], and [`mix`]es them into
//! the model's [`Pose`]. Clips of other skeletons ([`retarget`]) and clips that move the entity ([`root`]) are baked
//! once into ordinary clips, so playing them costs no more.

mod animator;
mod events;
mod graph;
mod ik;
mod play;
mod playback;
mod retarget;
mod root_motion;
mod stored;

pub use animator::Animator;
pub use events::{AnimationEvent, AnimatorEvent, Audience};
pub use graph::{AnimationGraph, GraphBuilder, Transition};
pub use play::{ClipChoice, Play, Repeat};
pub use playback::AnimationLayer;
use playback::Playback;
pub use root_motion::RootMotion;

use crate::ecs::{Scene, UpdatePhase};
use crate::reflect::Trust;

pub(crate) fn plugin(scene: &mut Scene) {
    scene.registry().add_hidden::<Animator, Animator>("Animator", Trust::Validated);
    scene.events::<AnimatorEvent>();
    scene.features.init::<Playback>();
    scene.add_update_step(UpdatePhase::Animation, playback::play);
    scene.add_update_step(UpdatePhase::Transformed, playback::place_poses);
}
