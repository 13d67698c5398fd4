//! Shaders, their variants, and the render targets that they draw to.

use std::sync::Arc;

use ash::vk;

use super::recompiled::Recompiled;

/// A compiled shader. Its address is its identity.
pub struct Program {
    /// For debuggers.
    pub name: &'static str,
    /// Its stages.
    pub code: Code,
    /// The bits of a [`Variant`]'s constant that it reads. The others make no new pipeline.
    pub reads: u64,
    /// Whether only a device with 64-bit atomics can run it.
    pub needs_wide_atomics: bool,
    /// Whether only calls that block use it, so that it need not be precompiled.
    pub is_offline: bool,
}

impl Program {
    /// One with no code of its own: each use has a [`Recompiled`]. It draws if it has targets.
    pub const fn dynamic(name: &'static str, targets: Option<&'static [Targets]>) -> Self {
        let code = match targets {
            Some(targets) => Code::Draw { vertex: &[], fragment: &[], targets },
            None => Code::Compute { spirv: &[], with_ray_queries: None, group_size: [1; 3] },
        };
        Self { name, code, reads: 0, needs_wide_atomics: false, is_offline: false }
    }

    /// It has a pipeline for each.
    pub(super) fn targets(&self) -> &'static [Targets] {
        match self.code {
            Code::Draw { targets, .. } => targets,
            Code::Compute { .. } => &[Targets::COMPUTE],
        }
    }
}

/// The stages of a [`Program`].
pub enum Code {
    /// A compute shader.
    Compute {
        /// Its code.
        spirv: &'static [u8],
        /// Any that a device with ray queries runs instead.
        with_ray_queries: Option<&'static [u8]>,
        /// Threads in a work group, across, down and deep.
        group_size: [u32; 3],
    },
    /// Shaders that draw triangles, fetching their own vertices.
    Draw {
        /// The vertex stage.
        vertex: &'static [u8],
        /// The fragment stage.
        fragment: &'static [u8],
        /// Every way in which frames draw with it.
        targets: &'static [Targets],
    },
}

impl Code {
    pub(super) fn bytes(&self) -> usize {
        match self {
            Self::Compute { spirv, .. } => spirv.len(),
            Self::Draw { vertex, fragment, .. } => vertex.len() + fragment.len(),
        }
    }
}

/// One form of a [`Program`].
#[derive(Clone, Default)]
pub struct Variant {
    /// Its flags in the low half, and its switches in the high one. See `shaders/common/flags.glsl`.
    pub constant: u64,
    /// Code to run in place of the program's own.
    pub code: Option<Arc<Recompiled>>,
}

/// What Vulkan guarantees.
pub(crate) const MOST_COLOR_TARGETS: usize = 4;

/// The formats that a draw renders to, and how. Depth is reversed: nearer is greater.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Targets {
    /// `UNDEFINED` stands for none.
    pub(crate) colors: [vk::Format; MOST_COLOR_TARGETS],
    pub(crate) depth: vk::Format,
    pub(crate) samples: vk::SampleCountFlags,
    pub(crate) mode: BlendDepthState,
}

impl Targets {
    /// Stands for the format of the window, or of the picture without one.
    pub const SCREEN: vk::Format = vk::Format::from_raw(-1);

    pub(crate) const COMPUTE: Self = Self::new(&[], vk::Format::UNDEFINED, 0, BlendDepthState::Nearest);

    /// `UNDEFINED` stands for none.
    pub const fn new(color: &[vk::Format], depth: vk::Format, samples: u32, mode: BlendDepthState) -> Self {
        let mut colors = [vk::Format::UNDEFINED; MOST_COLOR_TARGETS];
        colors.split_at_mut(color.len()).0.copy_from_slice(color);
        Self { colors, depth, samples: vk::SampleCountFlags::from_raw(samples), mode }
    }

    pub(super) fn is_multisampled(&self) -> bool {
        self.samples == vk::SampleCountFlags::TYPE_4
    }

    pub(crate) fn on_screen(self, screen: vk::Format) -> Self {
        Self { colors: self.colors.map(|it| if it == Self::SCREEN { screen } else { it }), ..self }
    }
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
