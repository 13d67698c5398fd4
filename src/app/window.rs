//! The window, as systems see it.

use glam::Vec2;

/// A resource of an [`App`](crate::App). What a system sets takes effect in the same frame.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Window {
    /// Its title.
    pub title: String,
    /// Width and height in pixels. It follows the real window; setting it asks for another size. A window that is left
    /// at 1280×720 opens at that times its scale factor.
    pub size: [u32; 2],
    /// The pixels to a point of the desktop: 2 on many HiDPI displays. It follows the real window.
    #[doc(alias("DPI", "HiDPI"))]
    pub scale_factor: f32,
    /// Set it to the place of a text cursor, in pixels, while text is typed. The input method's own window then opens there, and
    /// what it composes reaches [`Input::text`](crate::Input::text).
    #[doc(alias = "IME")]
    pub text_cursor: Option<Vec2>,
    /// Whether it covers its monitor, without a border.
    pub fullscreen: bool,
    /// What the pointer may do.
    pub cursor: Cursor,
    /// The most frames a second. See also [`RenderSettings::vsync`](crate::RenderSettings::vsync).
    pub frame_limit: Option<f32>,
    pub(crate) closing: bool,
}

impl Window {
    pub(super) const DEFAULT_SIZE: [u32; 2] = [1280, 720];

    pub(crate) fn new(title: &str) -> Self {
        Self {
            title: title.to_owned(),
            size: Self::DEFAULT_SIZE,
            scale_factor: 1.0,
            text_cursor: None,
            fullscreen: false,
            cursor: Cursor::Free,
            frame_limit: None,
            closing: false,
        }
    }

    /// Ends the app after this step.
    pub fn close(&mut self) {
        self.closing = true;
    }

    /// Refuses a close, in the step that reads [`WindowEvent::Closing`], as to ask about unsaved work.
    pub fn keep_open(&mut self) {
        self.closing = false;
    }
}

/// What the pointer may do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Cursor {
    /// It shows, and goes anywhere.
    Free,
    /// It is hidden over the window.
    Hidden,
    /// It is hidden and held in the window, as for looking around with [`Input::motion`](crate::Input::motion).
    Grabbed,
}

/// What has happened to an [`App`](crate::App)'s window, for an [`EventReader`](crate::EventReader). Keys and the mouse
/// are in [`Input`](crate::Input).
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum WindowEvent {
    /// To this width and height in pixels.
    Resized([u32; 2]),
    /// Its [`scale_factor`](Window::scale_factor) is now this, as on another display.
    Rescaled(f32),
    /// It has gained or lost the keyboard.
    Focused(bool),
    /// The player has closed it. The app ends after one more step, which is the time to save or to
    /// [`keep_open`](Window::keep_open).
    Closing,
}
