//! Pipelines, compiled when a frame first needs them. All share one layout: the bindless set, and a parameter block.

mod cache;

use std::collections::hash_map::Entry;
use std::io::Cursor;
use std::sync::Arc;

use ash::vk;
use cache::PipelineCache;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::bindless::Bindless;
use super::{Device, Garbage, Raw};
use crate::error::{Context, Result};
use crate::instance::Adapter;

/// A compiled shader. Its address is its identity.
pub struct Program {
    /// For debuggers.
    pub name: &'static str,
    /// Its stages.
    pub code: Code,
}

/// The SPIR-V of a [`Program`].
pub enum Code {
    /// A compute shader.
    Compute {
        /// Its code.
        spirv: &'static [u8],
        /// Threads in a work group, across, down and deep.
        group_size: [u32; 3],
    },
    /// Shaders that draw triangles, fetching their own vertices.
    Draw {
        /// The vertex stage.
        vertex: &'static [u8],
        /// The fragment stage.
        fragment: &'static [u8],
    },
}

/// One form of a [`Program`].
#[derive(Clone, Default)]
pub struct Variant {
    /// Its low half is the value of specialisation constant 0, and its high half that of constant 2.
    pub constant: u64,
    /// Code to run in place of the program's own.
    pub code: Option<Arc<Recompiled>>,
}

/// A program's stages, compiled at run time. Its pipelines go with it.
pub struct Recompiled {
    device: Arc<Device>,
    stages: Vec<Vec<u8>>,
    pub(crate) group_size: Option<[u32; 3]>,
}

impl Recompiled {
    /// From the SPIR-V of each stage, in the order of [`Code`]. Its group size is the program's, unless one is given.
    pub fn new(device: &Arc<Device>, stages: Vec<Vec<u8>>, group_size: Option<[u32; 3]>) -> Arc<Self> {
        Arc::new(Self { device: device.clone(), stages, group_size })
    }

    fn identity(&self) -> usize {
        std::ptr::from_ref(self).addr()
    }
}

impl Drop for Recompiled {
    fn drop(&mut self) {
        let mut made = self.device.pipelines.made.lock();
        made.extract_if(|key, _| key.0 == self.identity())
            .for_each(|(_, it)| self.device.discard(Garbage::Pipeline(it)));
    }
}

/// What Vulkan guarantees.
pub(crate) const MOST_COLOR_TARGETS: usize = 4;

/// The formats that a draw renders to, and how. Depth is reversed: nearer is greater.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct Targets {
    pub(crate) colors: [Option<vk::Format>; MOST_COLOR_TARGETS],
    pub(crate) depth: Option<vk::Format>,
    pub(crate) samples: vk::SampleCountFlags,
    pub(crate) mode: BlendDepthState,
}

/// How fragments meet the targets.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub enum BlendDepthState {
    /// The nearest is kept.
    #[default]
    Nearest,
    /// Likewise, and what lies before the near plane or past the far one is drawn on it.
    Clamped,
    /// The last is kept.
    Replace,
    /// Premultiplied colour is laid over the target, and depth is only tested.
    Over,
    /// As `Over`, but colours are added.
    Add,
    /// As `Over`, but the target is multiplied by the colour.
    Multiply,
}

pub(crate) struct Pipelines {
    raw: Arc<Raw>,
    cache: PipelineCache,
    /// The value of specialisation constant 1.
    is_software: bool,
    pub(crate) params_layout: vk::DescriptorSetLayout,
    pub(crate) layout: vk::PipelineLayout,
    made: Mutex<FxHashMap<(usize, u64, Targets), vk::Pipeline>>,
}

impl Pipelines {
    pub(crate) fn new(raw: &Arc<Raw>, adapter: &Adapter, bindless: &Bindless) -> Result<Self> {
        let cache = PipelineCache::open(raw, adapter)?;
        let (params_layout, layout, made) = Default::default();
        let mut this =
            Self { raw: raw.clone(), cache, is_software: adapter.is_software(), params_layout, layout, made };
        let params = [vk::DescriptorSetLayoutBinding::default()
            .descriptor_type(vk::DescriptorType::UNIFORM_BUFFER_DYNAMIC)
            .descriptor_count(1)
            .stage_flags(vk::ShaderStageFlags::ALL)];
        // SAFETY: the create infos point to live locals.
        unsafe {
            let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&params);
            this.params_layout = raw.create_descriptor_set_layout(&info, None).to("lay out parameters")?;
            let sets = [bindless.layout, this.params_layout];
            let info = vk::PipelineLayoutCreateInfo::default().set_layouts(&sets);
            this.layout = raw.create_pipeline_layout(&info, None).to("lay out pipelines")?;
        }
        Ok(this)
    }

    pub(crate) fn count(&self) -> usize {
        self.made.lock().len()
    }

    pub(crate) fn get(&self, program: &'static Program, variant: &Variant, targets: Targets) -> Result<vk::Pipeline> {
        let mut made = self.made.lock();
        let identity = variant.code.as_deref().map_or(std::ptr::from_ref(program).addr(), Recompiled::identity);
        let vacancy = match made.entry((identity, variant.constant, targets)) {
            Entry::Occupied(entry) => return Ok(*entry.get()),
            Entry::Vacant(entry) => entry,
        };
        let _span = tracing::info_span!("compile pipeline", program.name).entered();
        let entries = [0, 1, 2].map(|id: u32| vk::SpecializationMapEntry { constant_id: id, offset: 4 * id, size: 4 });
        let values = [variant.constant as u32, self.is_software.into(), (variant.constant >> 32) as u32];
        let constants = vk::SpecializationInfo::default().map_entries(&entries).data(bytemuck::bytes_of(&values));
        let module = |stage: usize, own: &[u8]| {
            self.module(variant.code.as_ref().map_or(own, |it| &it.stages[stage]), &constants)
        };
        let pipelines = match program.code {
            Code::Compute { spirv, .. } => self.compute(&module(0, spirv)?),
            Code::Draw { vertex, fragment } => self.graphics(&module(0, vertex)?, &module(1, fragment)?, targets),
        };
        let pipeline = pipelines.map_err(|(_, result)| result).to("compile a pipeline")?[0];
        self.raw.name(pipeline, program.name);
        Ok(*vacancy.insert(pipeline))
    }

    fn module<'a>(&'a self, spirv: &[u8], constants: &'a vk::SpecializationInfo<'a>) -> Result<Module<'a>> {
        let words = ash::util::read_spv(&mut Cursor::new(spirv)).expect("programs hold SPIR-V");
        // SAFETY: the code comes from the shader compiler.
        let raw = unsafe { self.raw.create_shader_module(&vk::ShaderModuleCreateInfo::default().code(&words), None) };
        Ok(Module { device: &self.raw, raw: raw.to("load a shader")?, constants })
    }

    fn compute(&self, module: &Module<'_>) -> Created {
        let stage = module.stage(vk::ShaderStageFlags::COMPUTE);
        let info = vk::ComputePipelineCreateInfo::default().stage(stage).layout(self.layout);
        // SAFETY: the module and the layout are alive.
        unsafe { self.raw.create_compute_pipelines(self.cache.raw, &[info], None) }
    }

    fn graphics(&self, vertex: &Module<'_>, fragment: &Module<'_>, targets: Targets) -> Created {
        use vk::DynamicState as Dynamic;
        let stages = [vertex.stage(vk::ShaderStageFlags::VERTEX), fragment.stage(vk::ShaderStageFlags::FRAGMENT)];
        let input = vk::PipelineVertexInputStateCreateInfo::default();
        let assembly =
            vk::PipelineInputAssemblyStateCreateInfo::default().topology(vk::PrimitiveTopology::TRIANGLE_LIST);
        let viewport = vk::PipelineViewportStateCreateInfo::default().viewport_count(1).scissor_count(1);
        let raster = vk::PipelineRasterizationStateCreateInfo::default()
            .line_width(1.0)
            .depth_clamp_enable(targets.mode == BlendDepthState::Clamped);
        let factors = match targets.mode {
            BlendDepthState::Nearest | BlendDepthState::Clamped | BlendDepthState::Replace => None,
            BlendDepthState::Over => Some((vk::BlendFactor::ONE, vk::BlendFactor::ONE_MINUS_SRC_ALPHA)),
            BlendDepthState::Add => Some((vk::BlendFactor::ONE, vk::BlendFactor::ONE)),
            BlendDepthState::Multiply => Some((vk::BlendFactor::DST_COLOR, vk::BlendFactor::ONE_MINUS_SRC_ALPHA)),
        };
        let samples = vk::PipelineMultisampleStateCreateInfo::default().rasterization_samples(targets.samples);
        let depth = vk::PipelineDepthStencilStateCreateInfo::default()
            .depth_test_enable(targets.depth.is_some())
            .depth_write_enable(targets.depth.is_some() && factors.is_none())
            .depth_compare_op(if targets.mode == BlendDepthState::Replace {
                vk::CompareOp::ALWAYS
            } else {
                vk::CompareOp::GREATER_OR_EQUAL
            });
        let over = vk::PipelineColorBlendAttachmentState::default()
            .color_write_mask(vk::ColorComponentFlags::RGBA)
            .blend_enable(factors.is_some())
            .src_color_blend_factor(factors.unwrap_or_default().0)
            .src_alpha_blend_factor(vk::BlendFactor::ONE)
            .dst_color_blend_factor(factors.unwrap_or_default().1)
            .dst_alpha_blend_factor(vk::BlendFactor::ONE_MINUS_SRC_ALPHA);
        let formats: Vec<vk::Format> = targets.colors.into_iter().flatten().collect();
        let over = vec![over; formats.len()];
        let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&over);
        let dynamic = [Dynamic::VIEWPORT, Dynamic::SCISSOR, Dynamic::CULL_MODE];
        let dynamic = vk::PipelineDynamicStateCreateInfo::default().dynamic_states(&dynamic);
        let mut rendering = vk::PipelineRenderingCreateInfo::default()
            .color_attachment_formats(&formats)
            .depth_attachment_format(targets.depth.unwrap_or_default());
        let info = vk::GraphicsPipelineCreateInfo::default()
            .stages(&stages)
            .vertex_input_state(&input)
            .input_assembly_state(&assembly)
            .viewport_state(&viewport)
            .rasterization_state(&raster)
            .multisample_state(&samples)
            .depth_stencil_state(&depth)
            .color_blend_state(&blend)
            .dynamic_state(&dynamic)
            .layout(self.layout)
            .push_next(&mut rendering);
        // SAFETY: all that `info` points to is alive.
        unsafe { self.raw.create_graphics_pipelines(self.cache.raw, &[info], None) }
    }
}

impl Drop for Pipelines {
    fn drop(&mut self) {
        // SAFETY: the device is idle when its parts are dropped, and null handles are ignored.
        unsafe {
            self.made.get_mut().values().for_each(|&pipeline| self.raw.destroy_pipeline(pipeline, None));
            self.raw.destroy_pipeline_layout(self.layout, None);
            self.raw.destroy_descriptor_set_layout(self.params_layout, None);
        }
    }
}

type Created = std::result::Result<Vec<vk::Pipeline>, (Vec<vk::Pipeline>, vk::Result)>;

struct Module<'a> {
    device: &'a Raw,
    raw: vk::ShaderModule,
    constants: &'a vk::SpecializationInfo<'a>,
}

impl Module<'_> {
    fn stage(&self, stage: vk::ShaderStageFlags) -> vk::PipelineShaderStageCreateInfo<'_> {
        vk::PipelineShaderStageCreateInfo::default()
            .stage(stage)
            .module(self.raw)
            .name(c"main")
            .specialization_info(self.constants)
    }
}

impl Drop for Module<'_> {
    fn drop(&mut self) {
        // SAFETY: pipelines do not need their modules once they are made.
        unsafe { self.device.destroy_shader_module(self.raw, None) };
    }
}
