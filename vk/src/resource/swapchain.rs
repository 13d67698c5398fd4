//! The images of a window, remade whenever they stop fitting it.

use std::sync::Arc;

use ash::{khr, vk};

use super::image::{ImageDesc, RawImage};
use crate::device::Device;
use crate::error::{Context, Error, Result};
use crate::instance::Surface;

/// How long to wait for an image. Some compositors give a hidden window none, and events must still be handled.
const PATIENCE_NS: u64 = 250_000_000;

/// Presents frames to a window. Its images are UNORM where possible; see [`Swapchain::encodes_srgb`].
pub struct Swapchain {
    device: Arc<Device>,
    calls: khr::swapchain::Device,
    raw: vk::SwapchainKHR,
    format: vk::SurfaceFormatKHR,
    /// Each with the semaphore that its presentation waits on.
    images: Vec<(Arc<RawImage>, vk::Semaphore)>,
    /// The window size and vsync setting that the images fit.
    made_for: Option<([u32; 2], bool)>,
    surface: Surface,
}

pub(crate) struct Acquired {
    pub(crate) index: u32,
    pub(crate) image: Arc<RawImage>,
    pub(crate) drawn: vk::Semaphore,
}

impl Swapchain {
    /// `device` must have been opened for `surface`.
    pub fn new(device: &Arc<Device>, surface: Surface) -> Result<Self> {
        use vk::Format as F;
        // SAFETY: the adapter supports this surface.
        let offered = unsafe { surface.calls.get_physical_device_surface_formats(device.adapter.raw, surface.raw) };
        let offered = offered.to("list the window's formats")?;
        let format = [F::B8G8R8A8_UNORM, F::R8G8B8A8_UNORM, F::B8G8R8A8_SRGB, F::R8G8B8A8_SRGB]
            .map(|format| vk::SurfaceFormatKHR { format, color_space: vk::ColorSpaceKHR::SRGB_NONLINEAR })
            .into_iter()
            .find(|wanted| offered.contains(wanted))
            .ok_or_else(|| Error::Window("it offers no 8-bit sRGB format".into()))?;
        let calls = khr::swapchain::Device::new(&device.raw.instance.raw, &device.raw);
        let raw = vk::SwapchainKHR::null();
        Ok(Self { device: device.clone(), calls, raw, format, images: Vec::new(), made_for: None, surface })
    }

    /// That of its images.
    pub fn format(&self) -> vk::Format {
        self.format.format
    }

    /// Whether the hardware applies the sRGB curve to what shaders write.
    pub fn encodes_srgb(&self) -> bool {
        matches!(self.format.format, vk::Format::B8G8R8A8_SRGB | vk::Format::R8G8B8A8_SRGB)
    }

    /// The next image, which signals `ready`; or none while the window cannot be drawn to.
    pub(crate) fn acquire(&mut self, size: [u32; 2], vsync: bool, ready: vk::Semaphore) -> Result<Option<Acquired>> {
        self.device.faults.pass("get the window's next image")?;
        // The window can change again between remaking the images and acquiring one.
        for _ in 0..2 {
            if self.made_for != Some((size, vsync)) && !self.remake(size, vsync)? {
                break;
            }
            // SAFETY: the swapchain is current, and the frame that last waited on `ready` is done.
            match unsafe { self.calls.acquire_next_image(self.raw, PATIENCE_NS, ready, vk::Fence::null()) } {
                Ok((index, suboptimal)) => {
                    self.made_for.take_if(|_| suboptimal);
                    let (image, drawn) = self.images[index as usize].clone();
                    return Ok(Some(Acquired { index, image, drawn }));
                }
                Err(vk::Result::ERROR_OUT_OF_DATE_KHR) => self.made_for = None,
                Err(vk::Result::TIMEOUT | vk::Result::NOT_READY) => break,
                Err(result) => return Err(Error::Call { action: "get the window's next image", result }),
            }
        }
        Ok(None)
    }

    pub(crate) fn present(&mut self, acquired: &Acquired, just_before: &dyn Fn()) -> Result<()> {
        self.device.faults.pass("present")?;
        just_before();
        let (wait, swapchains, indices) = ([acquired.drawn], [self.raw], [acquired.index]);
        let info = vk::PresentInfoKHR::default().wait_semaphores(&wait).swapchains(&swapchains).image_indices(&indices);
        // SAFETY: the image is acquired, the frame that signals `drawn` is submitted, and the queue is locked.
        match unsafe { self.calls.queue_present(*self.device.queue.lock(), &info) } {
            Ok(false) => {}
            Ok(true) | Err(vk::Result::ERROR_OUT_OF_DATE_KHR) => self.made_for = None,
            Err(result) => return Err(Error::Call { action: "present", result }),
        }
        Ok(())
    }

    /// False if the window has no area, as when it is minimised.
    fn remake(&mut self, size: [u32; 2], vsync: bool) -> Result<bool> {
        let (adapter, surface) = (self.device.adapter.raw, &self.surface);
        // SAFETY: the adapter supports this surface.
        let (can, modes) = unsafe {
            (
                surface
                    .calls
                    .get_physical_device_surface_capabilities(adapter, surface.raw)
                    .to("measure the window")?,
                surface
                    .calls
                    .get_physical_device_surface_present_modes(adapter, surface.raw)
                    .to("list present modes")?,
            )
        };
        let (least, most) = (can.min_image_extent, can.max_image_extent);
        let extent = match can.current_extent.width {
            u32::MAX => vk::Extent2D {
                width: size[0].max(least.width).min(most.width),
                height: size[1].max(least.height).min(most.height),
            },
            _ => can.current_extent,
        };
        if size.contains(&0) || extent.width.min(extent.height) == 0 {
            return Ok(false);
        }
        let unsynced = [vk::PresentModeKHR::IMMEDIATE, vk::PresentModeKHR::MAILBOX];
        let mode = unsynced.into_iter().find(|mode| !vsync && modes.contains(mode));
        let most_images = if can.max_image_count == 0 { u32::MAX } else { can.max_image_count };
        // The lowest bit that is offered: opaque, wherever that is.
        let alpha = vk::CompositeAlphaFlagsKHR::from_raw(1 << can.supported_composite_alpha.as_raw().trailing_zeros());
        let info = vk::SwapchainCreateInfoKHR::default()
            .surface(surface.raw)
            .min_image_count((can.min_image_count + 1).min(most_images))
            .image_format(self.format.format)
            .image_color_space(self.format.color_space)
            .image_extent(extent)
            .image_array_layers(1)
            .image_usage(vk::ImageUsageFlags::COLOR_ATTACHMENT)
            .pre_transform(can.current_transform)
            .composite_alpha(alpha)
            .present_mode(mode.unwrap_or(vk::PresentModeKHR::FIFO))
            .clipped(true)
            .old_swapchain(self.raw);

        // SAFETY: every value is among those that the surface offers.
        let raw = unsafe { self.calls.create_swapchain(&info, None) }.to("create a swapchain")?;
        self.replace(raw)?;
        let desc = ImageDesc::new(self.format.format, [extent.width, extent.height]);
        // SAFETY: the swapchain is alive.
        for image in unsafe { self.calls.get_swapchain_images(raw) }.to("list the window's images")? {
            let image = RawImage::of_swapchain(&self.device, image, desc)?;
            // SAFETY: the call has no preconditions.
            let drawn = unsafe { self.device.raw.create_semaphore(&Default::default(), None) };
            self.images.push((image, drawn.to("create a semaphore")?));
        }
        self.made_for = Some((size, vsync));
        Ok(true)
    }

    fn replace(&mut self, raw: vk::SwapchainKHR) -> Result<()> {
        let drained = self.device.wait_for_queue();
        for (_, drawn) in self.images.drain(..) {
            // SAFETY: the queue is idle, or the device is lost.
            unsafe { self.device.raw.destroy_semaphore(drawn, None) };
        }
        // This destroys the views, before their images go.
        let finished = self.device.finish();
        // SAFETY: as above; a null handle is ignored.
        unsafe { self.calls.destroy_swapchain(std::mem::replace(&mut self.raw, raw), None) };
        drained.and(finished)
    }
}

impl Drop for Swapchain {
    fn drop(&mut self) {
        // Everything is destroyed even if the device is lost.
        let _ = self.replace(vk::SwapchainKHR::null());
    }
}
