//! Passes that run shaders.

use std::ops::Range;

use ash::vk;
use smallvec::SmallVec;

use super::Graph;
use super::handle::{BufferHandle, ImageHandle};
use super::params::Shader;
use super::record::{Attachment, Command};
use crate::device::{BlendDepthState, Code, MOST_COLOR_TARGETS, Targets};
use crate::resource::Usage;

/// The work groups along one axis that every device can dispatch.
pub const MOST_GROUPS: u32 = 65_535;

/// How many threads a compute pass needs at least.
#[derive(Clone, Copy)]
pub enum Dispatch {
    /// A row, whose threads find their place with `thread_index()`. A long one is folded into several.
    Row(u32),
    /// Across and down.
    Grid([u32; 2]),
    /// Across, down and deep.
    Volume([u32; 3]),
}

/// What becomes of a target's earlier contents.
#[derive(Clone, Copy, PartialEq)]
pub enum Load {
    /// They are drawn over.
    Keep,
    /// Every bit becomes zero, which for depth is the far plane.
    Clear,
    /// They are undefined, as the pass covers every pixel.
    Discard,
}

/// Which triangles are drawn, by the order of their corners on screen.
#[derive(Clone, Copy)]
pub enum Faces {
    /// The fronts of ordinary meshes.
    CounterClockwise,
    /// The fronts of mirrored meshes.
    Clockwise,
    /// All.
    Both,
}

/// Indexed draws that the GPU has written, each laid out as `VkDrawIndexedIndirectCommand`.
pub struct Indirect<'a, T> {
    /// 32-bit vertex indices.
    pub indices: &'a BufferHandle<u32>,
    /// The commands. Unless the count is always all of `range`, they come from [`Graph::draw_commands`].
    pub commands: &'a BufferHandle<T>,
    /// Those of `commands` that may be drawn.
    pub range: Range<u32>,
    /// Holds, at `count_index`, how many from the start of `range` are.
    pub counts: &'a BufferHandle<u32>,
    /// See `counts`.
    pub count_index: u32,
    /// The faces to draw.
    pub faces: Faces,
}

/// A pass that draws. It ends when dropped.
pub struct Raster<'a> {
    graph: &'a mut Graph,
    targets: Targets,
}

/// A pass of dispatches. They run in no order, so none may touch what another writes.
pub struct ComputePass<'a> {
    graph: &'a mut Graph,
    name: &'static str,
}

impl ComputePass<'_> {
    /// Runs a compute shader.
    pub fn dispatch<S: Shader>(&mut self, threads: Dispatch, shader: S) {
        let Code::Compute { group_size, .. } = S::program().code else {
            panic!("`{}` needs a compute shader", self.name)
        };
        let group_size = shader.variant().code.and_then(|it| it.group_size).unwrap_or(group_size);
        let groups_of = |size: [u32; 3]| [0, 1, 2].map(|axis| size[axis].div_ceil(group_size[axis]));
        let groups = match threads {
            Dispatch::Grid([across, down]) => groups_of([across, down, 1]),
            Dispatch::Volume(size) => groups_of(size),
            Dispatch::Row(count) => {
                let groups = count.div_ceil(group_size[0]);
                let rows = groups.div_ceil(MOST_GROUPS).max(1);
                [groups.div_ceil(rows), rows, 1]
            }
        };
        self.graph.bind(shader, Targets::COMPUTE);
        self.graph.commands.push(Command::Dispatch(groups));
    }

    /// Likewise, with as many work groups as the GPU has written: a `VkDispatchIndirectCommand` from word `first` on.
    pub fn dispatch_indirect<S: Shader>(&mut self, (groups, first): (&BufferHandle<u32>, usize), shader: S) {
        assert!(first + 3 <= groups.capacity(), "the command lies outside the buffer");
        self.graph.bind(shader, Targets::COMPUTE);
        let groups = self.graph.use_buffer(groups, Usage::INDIRECT);
        self.graph.commands.push(Command::DispatchIndirect((groups, 4 * first as u64)));
    }

    /// Starts another pass of this name, so that the dispatches that follow see what those so far wrote.
    pub fn split(&mut self) {
        self.graph.plan.add_pass(self.name, self.graph.commands.len());
    }
}

impl Graph {
    /// Adds a pass that runs several compute shaders.
    pub fn compute_pass(&mut self, name: &'static str) -> ComputePass<'_> {
        self.plan.add_pass(name, self.commands.len());
        ComputePass { graph: self, name }
    }

    /// Adds a pass of one [dispatch](ComputePass::dispatch).
    pub fn compute<S: Shader>(&mut self, name: &'static str, threads: Dispatch, shader: S) {
        self.compute_pass(name).dispatch(threads, shader);
    }

    /// Adds a pass of one [indirect dispatch](ComputePass::dispatch_indirect).
    pub fn compute_indirect<S: Shader>(&mut self, name: &'static str, groups: (&BufferHandle<u32>, usize), shader: S) {
        self.compute_pass(name).dispatch_indirect(groups, shader);
    }

    /// Adds a pass that draws to no target, since its fragment shaders write to their arguments.
    pub fn raster_without_targets(&mut self, name: &'static str, size: [u32; 2]) -> Raster<'_> {
        self.plan.add_pass(name, self.commands.len());
        self.commands.push(Command::BeginRendering { colors: SmallVec::new(), depth: None, size });
        Raster { graph: self, targets: Targets::new(&[], vk::Format::UNDEFINED, 1, BlendDepthState::Nearest) }
    }

    /// Adds a pass that draws to whole targets of one size: up to four of colour, which blend alike. Clip space has +Y down, and nearer depth is greater.
    pub fn raster<'i>(
        &mut self,
        name: &'static str,
        colors: impl IntoIterator<Item = (&'i mut ImageHandle, Load)>,
        depth: Option<(&mut ImageHandle, Load)>,
    ) -> Raster<'_> {
        self.plan.add_pass(name, self.commands.len());
        let colors: SmallVec<[_; MOST_COLOR_TARGETS]> = colors.into_iter().collect();
        assert!(colors.len() <= MOST_COLOR_TARGETS, "`{name}` has more colour targets than every device allows");
        let first =
            colors.first().map(|it| &*it.0).or(depth.as_ref().map(|it| &*it.0)).expect("a raster pass has a target");
        let (size, samples) = (first.size(), first.desc.samples());
        let formats = std::array::from_fn(|index| colors.get(index).map(|it| it.0.desc.format).unwrap_or_default());
        let targets = Targets {
            colors: formats,
            depth: depth.as_ref().map(|it| it.0.desc.format).unwrap_or_default(),
            samples,
            mode: BlendDepthState::Nearest,
        };
        let mut attach = |(image, load): (&mut ImageHandle, Load), usage: Usage, kept: Usage| {
            let usage = if load == Load::Keep { usage | kept } else { usage };
            Attachment { resource: self.use_image(image, usage), level: image.level, usage, load }
        };
        let colors = colors.into_iter().map(|target| attach(target, Usage::COLOR, Usage::COLOR_LOAD)).collect();
        let depth = depth.map(|target| attach(target, Usage::DEPTH, Usage::DEPTH_LOAD));
        self.commands.push(Command::BeginRendering { colors, depth, size });
        Raster { graph: self, targets }
    }
}

impl Raster<'_> {
    /// Applies to the shaders that follow.
    pub fn mode(&mut self, mode: BlendDepthState) -> &mut Self {
        self.targets.mode = mode;
        self
    }

    /// Limits the draws that follow to a rectangle within the targets.
    pub fn scissor(&mut self, corner: [u32; 2], [width, height]: [u32; 2]) -> &mut Self {
        let offset = vk::Offset2D { x: corner[0] as i32, y: corner[1] as i32 };
        self.graph.commands.push(Command::Scissor(vk::Rect2D { offset, extent: vk::Extent2D { width, height } }));
        self
    }

    /// Sets the shader for the draws that follow.
    pub fn shader<S: Shader>(&mut self, shader: S) -> &mut Self {
        let Code::Draw { targets, .. } = S::program().code else { panic!("a raster pass needs a draw shader") };
        debug_assert!(
            targets.is_empty() || targets.iter().any(|it| it.on_screen(self.targets.colors[0]) == self.targets),
            "`{}` draws to a target that it does not declare",
            S::program().name
        );
        self.graph.bind(shader, self.targets);
        self
    }

    /// Draws one triangle, which the vertex shader stretches over the target.
    pub fn fullscreen(&mut self) {
        self.triangles(0..3);
    }

    /// Draws both faces of the triangles of these vertices, three to each.
    pub fn triangles(&mut self, vertices: Range<u32>) {
        self.graph.commands.extend([Command::Cull(vk::CullModeFlags::NONE), Command::Triangles(vertices)]);
    }

    /// Draws what the GPU has listed.
    pub fn indirect<T>(&mut self, draws: Indirect<'_, T>) {
        assert!(draws.range.end as usize <= draws.commands.capacity(), "the range lies outside the commands");
        let graph = &mut *self.graph;
        let stride = size_of::<T>() as u32;
        let draw = Command::Indirect {
            indices: graph.use_buffer(draws.indices, Usage::INDEX),
            commands: (
                graph.use_buffer(draws.commands, Usage::INDIRECT),
                u64::from(draws.range.start) * u64::from(stride),
            ),
            count: (graph.use_buffer(draws.counts, Usage::INDIRECT), u64::from(draws.count_index) * 4),
            most: draws.range.len() as u32,
            stride,
        };
        let cull = match draws.faces {
            Faces::CounterClockwise => vk::CullModeFlags::BACK,
            Faces::Clockwise => vk::CullModeFlags::FRONT,
            Faces::Both => vk::CullModeFlags::NONE,
        };
        graph.commands.extend([Command::Cull(cull), draw]);
    }
}

impl Drop for Raster<'_> {
    fn drop(&mut self) {
        self.graph.commands.push(Command::EndRendering);
    }
}
