//! Makes one pipeline, on any thread. All share one layout: the bindless set, a parameter block, and the push constants
//! that a general pipeline reads in place of specialisation constants.

use std::io::Cursor;
use std::sync::Arc;
use std::thread::available_parallelism;
use std::time::Instant;

use ash::prelude::VkResult;
use ash::{khr, vk};

use super::cache::PipelineCache;
use super::program::{BlendDepthState, Code, Program, Targets};
use crate::device::Raw;
use crate::device::bindless::Bindless;
use crate::error::{Context, Result};
use crate::instance::{Adapter, CompileRecord, Faults};

/// What a pipeline is made from.
pub(super) struct Recipe {
    pub(super) program: &'static Program,
    /// In place of the program's own.
    pub(super) stages: Option<Arc<[Vec<u8>]>>,
    /// None for the general pipeline.
    pub(super) constant: Option<u64>,
    pub(super) targets: Targets,
}

pub(crate) struct Compiler {
    pub(super) raw: Arc<Raw>,
    pub(super) cache: PipelineCache,
    /// Zero on a GPU.
    cpu_cores: u32,
    has_anisotropy: bool,
    has_ray_queries: bool,
    has_narrow_subgroups: bool,
    faults: Faults,
    /// If compiles are logged, and the driver tells what it made of a shader.
    statistics: Option<khr::pipeline_executable_properties::Device>,
    pub(crate) params_layout: vk::DescriptorSetLayout,
    pub(crate) layout: vk::PipelineLayout,
}

impl Compiler {
    pub(super) fn new(raw: &Arc<Raw>, adapter: &Adapter, bindless: &Bindless, faults: &Faults) -> Result<Self> {
        let mut this = Self {
            raw: raw.clone(),
            cache: PipelineCache::open(raw, adapter)?,
            cpu_cores: if adapter.is_software() {
                available_parallelism().map_or(1, |it| it.get().min(32) as u32)
            } else {
                0
            },
            has_anisotropy: adapter.optional.anisotropy,
            has_ray_queries: adapter.optional.ray_queries,
            has_narrow_subgroups: adapter.optional.narrow_subgroups,
            faults: faults.clone(),
            statistics: adapter
                .optional
                .statistics
                .then(|| khr::pipeline_executable_properties::Device::new(&raw.instance.raw, raw)),
            params_layout: Default::default(),
            layout: Default::default(),
        };
        let params = [vk::DescriptorSetLayoutBinding::default()
            .descriptor_type(vk::DescriptorType::UNIFORM_BUFFER_DYNAMIC)
            .descriptor_count(1)
            .stage_flags(vk::ShaderStageFlags::ALL)];
        let pushed = [vk::PushConstantRange { stage_flags: vk::ShaderStageFlags::ALL, offset: 0, size: 8 }];
        // SAFETY: the create infos point to live locals.
        unsafe {
            let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&params);
            this.params_layout = raw.create_descriptor_set_layout(&info, None).to("lay out parameters")?;
            let sets = [bindless.layout, this.params_layout];
            let info = vk::PipelineLayoutCreateInfo::default().set_layouts(&sets).push_constant_ranges(&pushed);
            this.layout = raw.create_pipeline_layout(&info, None).to("lay out pipelines")?;
        }
        Ok(this)
    }

    pub(super) fn compile(&self, recipe: &Recipe) -> VkResult<vk::Pipeline> {
        let Recipe { program, ref stages, constant, targets } = *recipe;
        let _span = tracing::info_span!("compile pipeline", program.name).entered();
        let start = Instant::now();
        // By their ids in `shaders/common`.
        let [flags, switches] = [0, 32].map(|shift| (constant.unwrap_or(0) >> shift) as u32);
        let values = [flags, self.cpu_cores, switches, constant.is_none().into(), self.has_anisotropy.into()];
        let entries =
            [0, 1, 2, 3, 4].map(|id: u32| vk::SpecializationMapEntry { constant_id: id, offset: 4 * id, size: 4 });
        let constants = vk::SpecializationInfo::default().map_entries(&entries).data(bytemuck::bytes_of(&values));
        let module = |stage: usize, own: &[u8]| self.module(stages.as_ref().map_or(own, |it| &it[stage]), &constants);
        let pipelines = match program.code {
            Code::Compute { spirv, with_ray_queries, .. } => self.compute(
                &module(0, with_ray_queries.filter(|_| self.has_ray_queries).unwrap_or(spirv))?,
                with_ray_queries.is_some(),
            ),
            Code::Draw { vertex, fragment, .. } => self.graphics(&module(0, vertex)?, &module(1, fragment)?, targets),
        };
        let pipeline = pipelines.map_err(|(_, result)| result)?[0];
        self.raw.name(pipeline, program.name);
        self.faults.note_compile(|| CompileRecord {
            program: program.name,
            is_general: constant.is_none(),
            is_recompiled: stages.is_some(),
            time: start.elapsed(),
            statistics: self.statistics_of(pipeline).unwrap_or_default(),
        });
        Ok(pipeline)
    }

    fn flags(&self) -> vk::PipelineCreateFlags {
        self.statistics.as_ref().map(|_| vk::PipelineCreateFlags::CAPTURE_STATISTICS_KHR).unwrap_or_default()
    }

    /// Those that are counts, of all its stages.
    fn statistics_of(&self, pipeline: vk::Pipeline) -> Option<Vec<(String, u64)>> {
        let (calls, mut all) = (self.statistics.as_ref()?, Vec::new());
        // SAFETY: the pipeline was made to capture them, and each value is read in the format that it names.
        unsafe {
            let stages = calls.get_pipeline_executable_properties(&vk::PipelineInfoKHR::default().pipeline(pipeline));
            for index in 0..stages.ok()?.len() as u32 {
                let stage = vk::PipelineExecutableInfoKHR::default().pipeline(pipeline).executable_index(index);
                for it in calls.get_pipeline_executable_statistics(&stage).ok()? {
                    if it.format == vk::PipelineExecutableStatisticFormatKHR::UINT64 {
                        all.push((it.name_as_c_str().ok()?.to_string_lossy().into_owned(), it.value.u64));
                    }
                }
            }
        }
        Some(all)
    }

    fn module<'a>(&'a self, spirv: &[u8], constants: &'a vk::SpecializationInfo<'a>) -> VkResult<Module<'a>> {
        let words = ash::util::read_spv(&mut Cursor::new(spirv)).expect("programs hold SPIR-V");
        // SAFETY: the code comes from the shader compiler.
        let raw = unsafe { self.raw.create_shader_module(&vk::ShaderModuleCreateInfo::default().code(&words), None) };
        Ok(Module { device: &self.raw, raw: raw?, constants })
    }

    /// Rays diverge, so a program that casts them gets wave32, whose masks also take half the registers.
    fn compute(&self, module: &Module<'_>, casts_rays: bool) -> Created {
        let mut narrow = vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo::default().required_subgroup_size(32);
        let stage = module.stage(vk::ShaderStageFlags::COMPUTE);
        let stage = if casts_rays && self.has_narrow_subgroups { stage.push_next(&mut narrow) } else { stage };
        let info = vk::ComputePipelineCreateInfo::default().flags(self.flags()).stage(stage).layout(self.layout);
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
        let has_depth = targets.depth != vk::Format::UNDEFINED;
        let depth = vk::PipelineDepthStencilStateCreateInfo::default()
            .depth_test_enable(has_depth)
            .depth_write_enable(has_depth && factors.is_none())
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
        let formats: Vec<vk::Format> = targets.colors.into_iter().filter(|&it| it != vk::Format::UNDEFINED).collect();
        let over = vec![over; formats.len()];
        let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&over);
        let dynamic = [Dynamic::VIEWPORT, Dynamic::SCISSOR, Dynamic::CULL_MODE];
        let dynamic = vk::PipelineDynamicStateCreateInfo::default().dynamic_states(&dynamic);
        let mut rendering = vk::PipelineRenderingCreateInfo::default()
            .color_attachment_formats(&formats)
            .depth_attachment_format(targets.depth);
        let info = vk::GraphicsPipelineCreateInfo::default()
            .flags(self.flags())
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

impl Drop for Compiler {
    fn drop(&mut self) {
        // SAFETY: the device is idle when its parts are dropped, and null handles are ignored.
        unsafe {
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
