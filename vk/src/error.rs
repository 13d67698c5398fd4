//! What can go wrong between the program and the GPU.

use ash::vk;

/// A result whose error is this crate's.
pub type Result<T> = std::result::Result<T, Error>;

/// A failure, with its cause and, where there is one, the remedy.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The Vulkan loader or every driver is missing.
    #[error(
        "no Vulkan driver was found ({0}). Install your GPU's Vulkan 1.3 driver and the Vulkan loader, \
         or Mesa's lavapipe to draw without a GPU"
    )]
    NoDriver(String),
    /// Devices exist, but none qualifies or matches the one asked for.
    #[error("no usable Vulkan device: {0}")]
    NoDevice(String),
    /// Validation was asked for and its layer is not installed.
    #[error("the Khronos validation layer is missing. Install vulkan-validationlayers or the Vulkan SDK")]
    NoValidationLayer,
    /// The validation layer warned or objected.
    #[error("Vulkan validation failed: {0}")]
    Validation(String),
    /// The window cannot be drawn to.
    #[error("cannot draw to the window: {0}")]
    Window(String),
    /// A size or count is past what the device allows.
    #[error("{what} is past the device's limit of {limit}. Use a smaller one")]
    #[non_exhaustive]
    Limit {
        /// What was asked for.
        what: String,
        /// The most that the device allows.
        limit: String,
    },
    /// Memory could not be allocated.
    #[error("no GPU memory for {name} ({bytes} bytes): {cause}")]
    #[non_exhaustive]
    Memory {
        /// The buffer or image.
        name: String,
        /// Its size.
        bytes: u64,
        /// The allocator's reason.
        cause: String,
    },
    /// The passes of a frame contradict each other.
    #[error("the pass `{pass}` {fault} `{resource}`")]
    #[doc(hidden)]
    Graph {
        /// The pass at fault.
        pass: &'static str,
        /// What it does wrong.
        fault: &'static str,
        /// To which resource.
        resource: &'static str,
    },
    /// A Vulkan call failed.
    #[error("Vulkan could not {action}: {result}")]
    #[doc(hidden)]
    Call {
        /// What was attempted.
        action: &'static str,
        /// The driver's answer.
        result: vk::Result,
    },
}

impl Error {
    /// Whether the device or the window's surface is gone, so that a new one may work.
    pub fn is_loss(&self) -> bool {
        matches!(self, Self::Call { result: vk::Result::ERROR_DEVICE_LOST | vk::Result::ERROR_SURFACE_LOST_KHR, .. })
    }

    /// Whether the device or its driver has run out of memory.
    pub fn is_out_of_memory(&self) -> bool {
        use vk::Result as Code;
        matches!(
            self,
            Self::Memory { .. }
                | Self::Call { result: Code::ERROR_OUT_OF_DEVICE_MEMORY | Code::ERROR_OUT_OF_HOST_MEMORY, .. }
        )
    }
}

pub(crate) trait Context<T> {
    /// Completes "Vulkan could not …".
    fn to(self, action: &'static str) -> Result<T>;
}

impl<T> Context<T> for std::result::Result<T, vk::Result> {
    fn to(self, action: &'static str) -> Result<T> {
        self.map_err(|result| Error::Call { action, result })
    }
}
