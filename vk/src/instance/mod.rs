//! The connection to Vulkan.

mod adapter;
mod faults;
mod surface;
mod validation;

use std::ffi::{CStr, c_char};
use std::sync::{Arc, LazyLock};

pub(crate) use adapter::{Adapter, Features};
pub use adapter::{AdapterInfo, BAND_ROWS};
use ash::{ext, khr, vk};
pub use faults::{CompileRecord, Faults};
use raw_window_handle::{HasDisplayHandle, HasWindowHandle};
pub use surface::Surface;
pub use validation::ValidationLog;

use crate::error::{Context, Error, Result};

/// Any window that gives out raw handles, such as winit's.
pub trait Window: HasWindowHandle + HasDisplayHandle + Send + Sync {}

impl<T: HasWindowHandle + HasDisplayHandle + Send + Sync> Window for T {}

/// Loaded once and never unloaded: drivers leave thread-exit hooks behind.
static ENTRY: LazyLock<std::result::Result<ash::Entry, ash::LoadingError>> =
    // SAFETY: this runs the initialisers of the system's Vulkan loader, which every Vulkan program trusts.
    LazyLock::new(|| unsafe { ash::Entry::load() });

/// A Vulkan instance, with validation if asked for.
pub struct Instance {
    pub(crate) entry: &'static ash::Entry,
    pub(crate) raw: ash::Instance,
    /// Whether objects and passes can be named for debuggers.
    pub(crate) debug_utils: bool,
    pub(crate) log: ValidationLog,
    messenger: Option<vk::DebugUtilsMessengerEXT>,
}

impl Instance {
    /// Connects to Vulkan, with what is needed to draw to `window`.
    pub fn new(validate: bool, window: Option<&dyn Window>) -> Result<Arc<Self>> {
        let entry = ENTRY.as_ref().map_err(|why| Error::NoDriver(why.to_string()))?;
        // SAFETY: the call has no preconditions.
        let offered = unsafe { entry.enumerate_instance_extension_properties(None) }.to("list extensions")?;
        let offers = |name: &CStr| offered.iter().any(|it| it.extension_name_as_c_str() == Ok(name));
        let debug_utils = validate || offers(ext::debug_utils::NAME);

        let mut extensions: Vec<*const c_char> = Vec::new();
        extensions.extend(debug_utils.then_some(ext::debug_utils::NAME.as_ptr()));
        // Without it the loader hides MoltenVK.
        let lists_portability = offers(khr::portability_enumeration::NAME);
        extensions.extend(lists_portability.then_some(khr::portability_enumeration::NAME.as_ptr()));
        if let Some(window) = window {
            let display = window.display_handle().map_err(|why| Error::Window(why.to_string()))?;
            extensions.extend(ash_window::enumerate_required_extensions(display.as_raw()).to("use this display")?);
        }

        let log = ValidationLog::default();
        let (layers, settings) = ([validation::LAYER.as_ptr()], validation::settings());
        let mut settings = vk::LayerSettingsCreateInfoEXT::default().settings(&settings);
        let features = [vk::ValidationFeatureEnableEXT::SYNCHRONIZATION_VALIDATION];
        let mut features = vk::ValidationFeaturesEXT::default().enabled_validation_features(&features);
        let mut messenger = log.messenger();
        let application = vk::ApplicationInfo::default().engine_name(c"Scoria").api_version(vk::API_VERSION_1_3);
        let mut info =
            vk::InstanceCreateInfo::default().application_info(&application).enabled_extension_names(&extensions);
        if lists_portability {
            info.flags = vk::InstanceCreateFlags::ENUMERATE_PORTABILITY_KHR;
        }
        if validate {
            info = info.enabled_layer_names(&layers).push_next(&mut messenger);
            info = if validation::takes_settings(entry)? {
                info.push_next(&mut settings)
            } else {
                info.push_next(&mut features)
            };
        }
        // SAFETY: all that `info` points to is alive, and `log` is dropped after the instance.
        let raw = unsafe { entry.create_instance(&info, None) }.map_err(|result| match result {
            vk::Result::ERROR_LAYER_NOT_PRESENT => Error::NoValidationLayer,
            vk::Result::ERROR_INCOMPATIBLE_DRIVER => Error::NoDriver("the loader knows of none".into()),
            vk::Result::ERROR_EXTENSION_NOT_PRESENT => Error::NoDriver("none draws to this display".into()),
            result => Error::Call { action: "start", result },
        })?;

        let mut instance = Self { entry, raw, debug_utils, log, messenger: None };
        if validate {
            let utils = ext::debug_utils::Instance::new(entry, &instance.raw);
            // SAFETY: the extension is enabled, and `log` is dropped after the messenger.
            let messenger = unsafe { utils.create_debug_utils_messenger(&instance.log.messenger(), None) };
            instance.messenger = Some(messenger.to("listen to the validation layer")?);
        }
        Ok(Arc::new(instance))
    }

    /// Where the validation layer's messages arrive. It stays empty without validation.
    pub fn validation_log(&self) -> &ValidationLog {
        &self.log
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        // SAFETY: devices and surfaces hold the instance, so none is left.
        unsafe {
            if let Some(messenger) = self.messenger {
                ext::debug_utils::Instance::new(self.entry, &self.raw).destroy_debug_utils_messenger(messenger, None);
            }
            self.raw.destroy_instance(None);
        }
    }
}
