//! The engine's own components, as files and the inspector know them.

use super::placement::{ModelNode, RemovedNodes};
use crate::animation::SavedPose;
use crate::store::Kind;
use crate::*;

impl Default for Registry {
    fn default() -> Self {
        macro_rules! kinds {
            ($make:ident: $($component:ident)*) => { [$(Kind::$make::<$component>(stringify!($component))),*] };
        }
        let plentiful =
            kinds!(plentiful: Name Transform Parent Visibility Layers Static Model MeshInstance Light Decal Sprite);
        let rare = kinds!(rare:
            Socket Extras Prefab Camera Viewport Effects Pass Trail PathDisplay PathFollower Emitter Outline Terrain Grounded
            Water Scatter Impostor ReflectionProbe
        );
        macro_rules! hidden {
            ($($component:ident)*) => { [$(Kind::hidden::<$component, $component>(stringify!($component))),*] };
        }
        // A pose is read as what will be laid over it, once its model has loaded.
        let poses = [Kind::hidden::<SavedPose, SavedPose>("Pose"), Kind::hidden::<Pose, SavedPose>("Pose")];
        let hidden = hidden!(Animator ModelNode RemovedNodes Lightmap ProbeVolume);
        Self(plentiful.into_iter().chain(rare).chain(hidden).chain(poses).collect())
    }
}
