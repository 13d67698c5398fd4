//! The ways a pass can use a resource, and what each means to Vulkan.

use ash::vk::{
    AccessFlags2 as Access, ImageLayout as Layout, ImageUsageFlags as Ability, PipelineStageFlags2 as Stage,
};

bitflags::bitflags! {
    /// Ways to use a buffer or an image.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Usage: u32 {
        /// As indirect commands or their count.
        const INDIRECT = 1 << 0;
        /// As vertex indices.
        const INDEX = 1 << 1;
        /// A buffer read by a vertex shader.
        const VERTEX_READ = 1 << 2;
        /// A buffer read by a fragment shader.
        const FRAGMENT_READ = 1 << 3;
        /// A buffer read by a compute shader.
        const COMPUTE_READ = 1 << 4;
        /// A buffer or image written by a compute shader.
        const COMPUTE_WRITE = 1 << 5;
        /// An image sampled by a vertex shader.
        const VERTEX_SAMPLE = 1 << 6;
        /// An image sampled by a fragment shader.
        const FRAGMENT_SAMPLE = 1 << 7;
        /// An image sampled by a compute shader.
        const COMPUTE_SAMPLE = 1 << 8;
        /// Drawn to as colour.
        const COLOR = 1 << 9;
        /// A colour target whose earlier contents are kept.
        const COLOR_LOAD = 1 << 10;
        /// Tested against and drawn to as depth.
        const DEPTH = 1 << 11;
        /// A depth target whose earlier contents are kept.
        const DEPTH_LOAD = 1 << 12;
        /// Copied from.
        const COPY_READ = 1 << 13;
        /// Copied to, or filled.
        const COPY_WRITE = 1 << 14;
        /// Read by the host after the frame.
        const HOST_READ = 1 << 15;
        /// Shown in a window.
        const PRESENT = 1 << 16;
        /// A buffer or image written by a fragment shader.
        const FRAGMENT_WRITE = 1 << 17;

        /// A buffer that a compute shader changes by atomics alone, so that such passes need no order among them.
        const COMPUTE_ATOMIC = 1 << 18;
        /// What an acceleration structure is built of.
        const BUILD_READ = 1 << 19;
        /// An acceleration structure that is built, or the scratch of that.
        const BUILD_WRITE = 1 << 20;
        /// An acceleration structure that a compute shader casts rays into.
        const TRACE = 1 << 21;
        /// An image sampled by any shader.
        const SAMPLE = Self::VERTEX_SAMPLE.bits() | Self::FRAGMENT_SAMPLE.bits() | Self::COMPUTE_SAMPLE.bits();
    }
}

/// One side of a barrier.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Scope {
    pub(crate) stages: Stage,
    pub(crate) access: Access,
}

impl Scope {
    pub(crate) fn union(self, other: Scope) -> Scope {
        Scope { stages: self.stages | other.stages, access: self.access | other.access }
    }

    pub(crate) fn without_access(self) -> Scope {
        Scope { access: Access::NONE, ..self }
    }

    pub(crate) fn writes_only(self) -> Scope {
        let attachments = Access::COLOR_ATTACHMENT_WRITE | Access::DEPTH_STENCIL_ATTACHMENT_WRITE;
        let others = Access::SHADER_STORAGE_WRITE | Access::TRANSFER_WRITE | Access::ACCELERATION_STRUCTURE_WRITE_KHR;
        Scope { access: self.access & (attachments | others), ..self }
    }
}

impl Usage {
    const WRITES: Usage = Usage::COMPUTE_WRITE
        .union(Usage::FRAGMENT_WRITE)
        .union(Usage::BUILD_WRITE)
        .union(Usage::COLOR)
        .union(Usage::DEPTH)
        .union(Usage::COPY_WRITE);

    pub(crate) fn writes(self) -> bool {
        self.intersects(Usage::WRITES | Usage::COMPUTE_ATOMIC)
    }

    /// Whether the pass depends on what the resource held before.
    pub(crate) fn reads(self) -> bool {
        !Usage::WRITES.contains(self)
    }

    pub(crate) fn scope(self) -> Scope {
        self.meanings().fold(Scope::default(), |scope, (stages, access, ..)| scope.union(Scope { stages, access }))
    }

    /// The layout that serves all these uses of an image, if one does.
    pub(crate) fn layout(self) -> Option<Layout> {
        let mut layouts = self.meanings().map(|(_, _, layout, _)| layout);
        layouts.next().filter(|&first| layouts.all(|layout| layout == first))
    }

    pub(crate) fn image_usage(self) -> Ability {
        self.meanings().fold(Ability::empty(), |all, (.., ability)| all | ability)
    }

    fn meanings(self) -> impl Iterator<Item = (Stage, Access, Layout, Ability)> {
        let buffer = |stage: Stage, access: Access| (stage, access, Layout::UNDEFINED, Ability::empty());
        let build = move |access: Access| {
            buffer(Stage::ACCELERATION_STRUCTURE_BUILD_KHR, access | Access::ACCELERATION_STRUCTURE_READ_KHR)
        };
        // A pass may load from an image that it stores to.
        let both = Access::SHADER_STORAGE_READ | Access::SHADER_STORAGE_WRITE;
        let store = move |stage: Stage| (stage, both, Layout::GENERAL, Ability::STORAGE);
        let sample =
            |stage: Stage| (stage, Access::SHADER_SAMPLED_READ, Layout::SHADER_READ_ONLY_OPTIMAL, Ability::SAMPLED);
        let color = |access: Access| {
            (Stage::COLOR_ATTACHMENT_OUTPUT, access, Layout::COLOR_ATTACHMENT_OPTIMAL, Ability::COLOR_ATTACHMENT)
        };
        let depth = |access: Access| {
            let (tests, access) = (
                Stage::EARLY_FRAGMENT_TESTS | Stage::LATE_FRAGMENT_TESTS,
                access | Access::DEPTH_STENCIL_ATTACHMENT_READ,
            );
            (tests, access, Layout::DEPTH_STENCIL_ATTACHMENT_OPTIMAL, Ability::DEPTH_STENCIL_ATTACHMENT)
        };
        self.iter().map(move |usage| match usage {
            Usage::INDIRECT => buffer(Stage::DRAW_INDIRECT, Access::INDIRECT_COMMAND_READ),
            Usage::INDEX => buffer(Stage::INDEX_INPUT, Access::INDEX_READ),
            Usage::VERTEX_READ => buffer(Stage::VERTEX_SHADER, Access::SHADER_STORAGE_READ),
            Usage::FRAGMENT_READ => buffer(Stage::FRAGMENT_SHADER, Access::SHADER_STORAGE_READ),
            Usage::COMPUTE_READ => buffer(Stage::COMPUTE_SHADER, Access::SHADER_STORAGE_READ),
            Usage::COMPUTE_ATOMIC => buffer(Stage::COMPUTE_SHADER, both),
            Usage::BUILD_READ => build(Access::SHADER_READ),
            Usage::BUILD_WRITE => build(Access::ACCELERATION_STRUCTURE_WRITE_KHR),
            Usage::TRACE => buffer(Stage::COMPUTE_SHADER, Access::ACCELERATION_STRUCTURE_READ_KHR),
            Usage::HOST_READ => buffer(Stage::HOST, Access::HOST_READ),
            Usage::COMPUTE_WRITE => store(Stage::COMPUTE_SHADER),
            Usage::FRAGMENT_WRITE => store(Stage::FRAGMENT_SHADER),
            Usage::VERTEX_SAMPLE => sample(Stage::VERTEX_SHADER),
            Usage::FRAGMENT_SAMPLE => sample(Stage::FRAGMENT_SHADER),
            Usage::COMPUTE_SAMPLE => sample(Stage::COMPUTE_SHADER),
            Usage::COLOR => color(Access::COLOR_ATTACHMENT_WRITE),
            Usage::COLOR_LOAD => color(Access::COLOR_ATTACHMENT_READ),
            Usage::DEPTH => depth(Access::DEPTH_STENCIL_ATTACHMENT_WRITE),
            Usage::DEPTH_LOAD => depth(Access::NONE),
            Usage::COPY_READ => {
                (Stage::ALL_TRANSFER, Access::TRANSFER_READ, Layout::TRANSFER_SRC_OPTIMAL, Ability::TRANSFER_SRC)
            }
            Usage::COPY_WRITE => {
                (Stage::ALL_TRANSFER, Access::TRANSFER_WRITE, Layout::TRANSFER_DST_OPTIMAL, Ability::TRANSFER_DST)
            }
            // The frame's semaphores are signalled at this stage, which orders presentation after the transition.
            Usage::PRESENT => (Stage::ALL_COMMANDS, Access::NONE, Layout::PRESENT_SRC_KHR, Ability::empty()),
            _ => unreachable!("`iter` yields single flags, as they are declared before their unions"),
        })
    }
}
