//! The meshes, as a resource.

use scoria_engine::Scene;

use crate::mesh::NavMesh;

/// A resource with the mesh of each [`NavSurface`](crate::NavSurface) that has been baked.
#[derive(Clone, Debug, Default)]
#[doc(alias = "pathfinding")]
pub struct Navigation {
    /// The narrowest first.
    pub(crate) meshes: Vec<NavMesh>,
    pub(crate) is_baking: bool,
}

impl Navigation {
    /// Waits for the scene's files, and bakes what is missing or stale now, on all cores.
    pub fn bake(scene: &mut Scene) -> Self {
        crate::bake::now(scene);
        scene.resources.get_or_default::<Self>().clone()
    }

    /// For an editor, which runs no frames: has [`bake_some`](Self::bake_some) start from the saved bakes.
    #[doc(hidden)]
    pub fn restart(scene: &mut Scene) {
        crate::bake::start_afresh(scene);
    }

    /// Goes on in the background. Returns about how many tiles are left, or none when it is done.
    #[doc(hidden)]
    pub fn bake_some(scene: &mut Scene) -> Option<usize> {
        crate::bake::follow(scene);
        crate::bake::tiles_left(scene)
    }

    /// That of the narrowest surface.
    pub fn mesh(&self) -> Option<&NavMesh> {
        self.meshes.first()
    }

    /// That which an agent of this radius uses.
    pub fn mesh_for(&self, radius: f32) -> Option<&NavMesh> {
        self.meshes.iter().find(|it| it.radius() >= radius).or(self.meshes.last())
    }

    /// Whether any tile is still to be baked or checked. Meanwhile the meshes stay as they were.
    pub fn is_baking(&self) -> bool {
        self.is_baking
    }
}
