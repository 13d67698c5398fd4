//! Acceleration structures for ray queries, and the passes that build them. Each lies in a buffer of its own, which stands for it
//! in barriers. Shaders reach one by its address.

use std::sync::Arc;

use ash::vk;

use super::Graph;
use super::handle::BufferHandle;
use super::record::Command;
use crate::device::Device;
use crate::error::{Context, Result};
use crate::resource::{Buffer, Usage};

/// No device asks for more.
const SCRATCH_ALIGNMENT: u64 = 256;
/// Builds that would need more scratch together go into another pass.
const MOST_SCRATCH: u64 = 32 << 20;

/// A BLAS or a TLAS, on a device that [has ray queries](Device::has_ray_queries).
pub struct AccelerationStructure {
    buffer: Buffer<u8>,
    address: u64,
}

/// One in the frame being built.
pub struct StructureHandle(pub(super) Option<(BufferHandle<u8>, u64)>);

impl StructureHandle {
    /// Stands in for one that a shader names but will not touch.
    pub const NONE: Self = Self(None);
}

/// Of one structure. Its places are offsets into buffers of the frame.
pub(super) struct Build {
    structure: vk::AccelerationStructureKHR,
    input: u64,
    count: u32,
    scratch: u64,
}

/// Several, side by side.
pub(super) struct Builds {
    is_top: bool,
    input: usize,
    scratch: usize,
    all: Vec<Build>,
}

/// Of instances, or else of so many triangles with three corners of their own.
fn geometry(is_top: bool, address: u64, count: u32) -> vk::AccelerationStructureGeometryKHR<'static> {
    let data = vk::DeviceOrHostAddressConstKHR { device_address: address };
    let instances = vk::AccelerationStructureGeometryInstancesDataKHR::default().data(data);
    let triangles = vk::AccelerationStructureGeometryTrianglesDataKHR::default()
        .vertex_format(vk::Format::R32G32B32_SFLOAT)
        .vertex_data(data)
        .vertex_stride(12)
        .max_vertex((3 * count).saturating_sub(1))
        .index_type(vk::IndexType::NONE_KHR);
    let (kind, data) = match is_top {
        true => (vk::GeometryTypeKHR::INSTANCES, vk::AccelerationStructureGeometryDataKHR { instances }),
        false => (vk::GeometryTypeKHR::TRIANGLES, vk::AccelerationStructureGeometryDataKHR { triangles }),
    };
    vk::AccelerationStructureGeometryKHR::default()
        .geometry_type(kind)
        .geometry(data)
        .flags(vk::GeometryFlagsKHR::OPAQUE)
}

fn describe<'a>(
    is_top: bool,
    geometry: &'a vk::AccelerationStructureGeometryKHR<'a>,
) -> vk::AccelerationStructureBuildGeometryInfoKHR<'a> {
    use vk::AccelerationStructureTypeKHR as Level;
    vk::AccelerationStructureBuildGeometryInfoKHR::default()
        .ty(if is_top { Level::TOP_LEVEL } else { Level::BOTTOM_LEVEL })
        .flags(vk::BuildAccelerationStructureFlagsKHR::PREFER_FAST_TRACE)
        .geometries(std::slice::from_ref(geometry))
}

impl AccelerationStructure {
    /// What an instance of a TLAS names a BLAS by.
    pub fn address(&self) -> u64 {
        self.address
    }

    /// The one that was `kept`, if that is of about the right size. It also returns the scratch that its build needs.
    fn fit(device: &Arc<Device>, is_top: bool, count: u32, kept: Option<Self>) -> Result<(Self, u64)> {
        let (calls, geometry, mut sizes) = (device.raw.structures(), geometry(is_top, 0, count), Default::default());
        let (info, on_device) = (describe(is_top, &geometry), vk::AccelerationStructureBuildTypeKHR::DEVICE);
        // SAFETY: there is one count for the one geometry, whose addresses are ignored.
        unsafe { calls.get_acceleration_structure_build_sizes(on_device, &info, &[count], &mut sizes) };
        let (size, scratch) = (sizes.acceleration_structure_size as usize, sizes.build_scratch_size);
        let scratch = scratch.max(1).next_multiple_of(SCRATCH_ALIGNMENT);
        if let Some(kept) = kept.filter(|it| (size..=4 * size + (64 << 10)).contains(&it.buffer.capacity())) {
            return Ok((kept, scratch));
        }
        let buffer =
            Buffer::new(device, if is_top { "TLAS" } else { "BLAS" }, if is_top { size + size / 4 } else { size })?;
        let create = vk::AccelerationStructureCreateInfoKHR::default().buffer(buffer.inner.raw).ty(info.ty);
        // SAFETY: the buffer has that size and the usage for it, and destroys the structure before itself.
        let address = unsafe {
            let raw = calls.create_acceleration_structure(&create.size(buffer.capacity() as u64), None);
            let raw = raw.to("create an acceleration structure")?;
            buffer.inner.structure.get_or_init(|| raw);
            let info = vk::AccelerationStructureDeviceAddressInfoKHR::default().acceleration_structure(raw);
            calls.get_acceleration_structure_device_address(&info)
        };
        Ok((Self { buffer, address }, scratch))
    }
}

impl Graph {
    /// Builds a BLAS of each list of triangles. All are opaque. A frame that does so must go on to build a TLAS.
    pub fn build_blases(
        &mut self,
        meshes: impl IntoIterator<Item = Vec<[[f32; 3]; 3]>>,
    ) -> Result<Vec<AccelerationStructure>> {
        let (mut built, mut meshes) = (Vec::new(), meshes.into_iter().peekable());
        while meshes.peek().is_some() {
            let (first, mut corners, mut places, mut scratch) = (built.len(), Vec::new(), Vec::new(), 0);
            while let Some(own) = meshes.next_if(|_| scratch < MOST_SCRATCH) {
                let (structure, needed) = AccelerationStructure::fit(&self.device, false, own.len() as u32, None)?;
                places.push((size_of_val(corners.as_slice()) as u64, own.len() as u32, scratch));
                built.push(structure);
                corners.extend(own);
                scratch += needed;
            }
            let input = self.upload_slice("BLAS triangles", &corners)?;
            let written = self.build(false, &input, built[first..].iter().zip(places), scratch);
            self.new_blases.extend(written);
        }
        Ok(built)
    }

    /// Builds a TLAS of instances that are each laid out as `VkAccelerationStructureInstanceKHR`. It takes the place of the
    /// one that was `kept`.
    pub fn build_tlas<T>(
        &mut self,
        instances: &BufferHandle<T>,
        kept: Option<AccelerationStructure>,
    ) -> Result<AccelerationStructure> {
        assert_eq!(size_of::<T>(), size_of::<vk::AccelerationStructureInstanceKHR>(), "these are no instances");
        let count = instances.capacity() as u32;
        let (structure, scratch) = AccelerationStructure::fit(&self.device, true, count, kept)?;
        self.build(true, instances, [(&structure, (0, count, 0))].into_iter(), scratch);
        // The barrier after a TLAS then covers them too, since those of buffers are global.
        let new = std::mem::take(&mut self.new_blases);
        new.iter().for_each(|it| _ = self.use_buffer(it, Usage::BUILD_READ));
        self.new_blases = new;
        Ok(structure)
    }

    /// Brings a TLAS into the frame. The caller keeps its BLASes.
    pub fn import_structure(&mut self, structure: &AccelerationStructure) -> StructureHandle {
        StructureHandle(Some((self.import(&structure.buffer), structure.address)))
    }

    /// Adds a pass. Each structure comes with its offset into the input, its count, and its offset into the scratch.
    fn build<'a, T>(
        &mut self,
        is_top: bool,
        input: &BufferHandle<T>,
        structures: impl Iterator<Item = (&'a AccelerationStructure, (u64, u32, u64))>,
        scratch: u64,
    ) -> Vec<BufferHandle<u8>> {
        let scratch = self.buffer::<u8>("build scratch", (scratch + SCRATCH_ALIGNMENT) as usize);
        self.plan.add_pass(if is_top { "build TLAS" } else { "build BLASes" }, self.commands.len());
        let (input, scratch) =
            (self.use_buffer(input, Usage::BUILD_READ), self.use_buffer(&scratch, Usage::BUILD_WRITE));
        let (mut all, mut written) = (Vec::new(), Vec::new());
        for (it, (input, count, scratch)) in structures {
            let (handle, structure) =
                (self.import(&it.buffer), *it.buffer.inner.structure.get().expect("it was created"));
            self.use_buffer(&handle, Usage::BUILD_WRITE);
            all.push(Build { structure, input, count, scratch });
            written.push(handle);
        }
        self.commands.push(Command::Build(Box::new(Builds { is_top, input, scratch, all })));
        written
    }

    pub(super) fn record_builds(&self, Builds { is_top, input, scratch, all }: &Builds) {
        let [input, scratch] = [input, scratch].map(|&it| self.backings[it].buffer().2);
        let geometries: Vec<_> = all.iter().map(|it| geometry(*is_top, input + it.input, it.count)).collect();
        let mut infos = Vec::new();
        for (it, geometry) in all.iter().zip(&geometries) {
            let scratch =
                vk::DeviceOrHostAddressKHR { device_address: scratch.next_multiple_of(SCRATCH_ALIGNMENT) + it.scratch };
            infos.push(describe(*is_top, geometry).dst_acceleration_structure(it.structure).scratch_data(scratch));
        }
        let ranges: Vec<_> = all
            .iter()
            .map(|it| vk::AccelerationStructureBuildRangeInfoKHR::default().primitive_count(it.count))
            .collect();
        let ranges: Vec<_> = ranges.iter().map(std::slice::from_ref).collect();
        // SAFETY: the buffer is recording. The structures and the scratch were sized for these counts, and the frame holds them.
        unsafe {
            self.device.raw.structures().cmd_build_acceleration_structures(self.flights[0].commands, &infos, &ranges)
        };
    }
}
