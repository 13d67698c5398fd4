//! Material classification, after Karis and others, "A Deep Dive into Nanite Virtualized Geometry", 2021: a pass over a
//! visibility buffer runs once for each class of surface, on the tiles that show it.
//! See `shaders/gpu_scene/material_class.glsl`.

use glam::UVec2;
use scoria_vk::{BufferHandle, ComputePass, Dispatch, Graph, ImageHandle, Shader, Variant};

use crate::render::gpu_scene::{ClassVariant, GpuSceneHandles, roles_of};
use crate::render::shaders::{
    ANISOTROPIC, CLASS_MESH, CLASS_TERRAIN, CLEARCOAT, ClassTiles, DIFFUSE_TRANSMISSION, HAS_CLASSES, HAS_MSAA,
    IMPOSTOR, IRIDESCENT, IS_TERRAIN_CLASS, MaterialClassClassify, NONE, ROLE_OPAQUE, SHEEN, TERRAIN, TILE_SIZE,
    WORK_LIST_HEADER,
};

/// The tiles of one visibility buffer, by class.
pub(crate) struct MaterialTiles<'a> {
    gpu_scene: &'a GpuSceneHandles,
    /// A stand-in if there is only one class.
    lists: BufferHandle<u32>,
    classes: u32,
    /// That of all the surfaces in it.
    role: u32,
    size: UVec2,
}

/// One dispatch of a pass.
pub(crate) struct ClassDispatch<'a> {
    pub(crate) tiles: ClassTiles<'a>,
    pub(crate) variant: Variant,
    size: UVec2,
}

impl<'a> MaterialTiles<'a> {
    /// For the passes that run `S`, and any others on the same surfaces.
    pub(crate) fn classify<S: Shader>(
        graph: &mut Graph,
        gpu_scene: &'a GpuSceneHandles,
        visibility: &ImageHandle,
    ) -> Self {
        let (role, size) = (roles_of(S::program()), UVec2::from(visibility.size()));
        let classes = 1 + classes_of::<S>(gpu_scene, role).last().map_or(0, |it| it.material_class);
        let mut this = Self { gpu_scene, lists: gpu_scene.geometry().alias(), classes, role, size };
        if classes > 1 {
            let (first, room) = (this.first_item(0), this.room());
            this.lists = graph.buffer("material tiles", this.first_item(classes) as usize);
            graph.transfer("reset material tiles").clear(&mut this.lists, 0..first as usize);
            let (scene, lists) = (gpu_scene.buffers(), &mut this.lists);
            let shader = MaterialClassClassify { scene, lists, visibility, size, roles: role, first, room };
            // Glass has one sample in any view.
            let constant = if role == ROLE_OPAQUE { gpu_scene.flags & HAS_MSAA } else { 0 };
            graph.compute(
                "classify materials",
                Dispatch::Grid(size.into()),
                (shader, Variant { constant, code: None }),
            );
        }
        this
    }

    fn room(&self) -> u32 {
        self.size.map(|it| it.div_ceil(TILE_SIZE)).element_product()
    }

    fn first_item(&self, material_class: u32) -> u32 {
        self.classes * WORK_LIST_HEADER + material_class * self.room()
    }

    /// Those of a pass that runs `S`, in the order of their classes.
    pub(crate) fn dispatches<S: Shader>(&self) -> impl Iterator<Item = ClassDispatch<'_>> {
        let switch = if classes_of::<S>(self.gpu_scene, self.role).nth(1).is_some() { HAS_CLASSES } else { 0 };
        // A pass for other roles leaves more to the engine's own program than the first list has.
        let takes_rest = switch == 0 || roles_of(S::program()) != self.role;
        classes_of::<S>(self.gpu_scene, self.role).map(move |ClassVariant { material_class, variant, .. }| {
            let first = if material_class == CLASS_MESH && takes_rest { NONE } else { self.first_item(material_class) };
            let tiles = ClassTiles { lists: &self.lists, material_class, first };
            ClassDispatch {
                tiles,
                variant: Variant { constant: variant.constant | switch, ..variant },
                size: self.size,
            }
        })
    }
}

impl ClassDispatch<'_> {
    pub(crate) fn run(self, pass: &mut ComputePass<'_>, shader: impl Shader) {
        let ClassTiles { lists, material_class, first } = self.tiles;
        match first {
            NONE => pass.dispatch(Dispatch::Grid(self.size.into()), (shader, self.variant)),
            _ => pass.dispatch_indirect((lists, (material_class * WORK_LIST_HEADER) as usize), (shader, self.variant)),
        }
    }
}

/// Those that `S` tells apart among the surfaces of one role.
fn classes_of<S: Shader>(gpu_scene: &GpuSceneHandles, role: u32) -> impl Iterator<Item = ClassVariant> {
    let own = |material_class: u32, constant: u64| ClassVariant {
        material_class,
        draw_class: 0,
        variant: Variant { constant, code: None },
    };
    let (flags, has_terrain) = (gpu_scene.flags, gpu_scene.uses(TERRAIN) && roles_of(S::program()) & ROLE_OPAQUE != 0);
    let meshes = own(CLASS_MESH, if has_terrain { flags & !u64::from(TERRAIN) } else { flags });
    let terrain = flags & !u64::from(IMPOSTOR | CLEARCOAT | SHEEN | DIFFUSE_TRANSMISSION | IRIDESCENT | ANISOTROPIC)
        | IS_TERRAIN_CLASS;
    [meshes]
        .into_iter()
        .chain(has_terrain.then(|| own(CLASS_TERRAIN, terrain)))
        .chain(gpu_scene.users_variants::<S>(role))
}
