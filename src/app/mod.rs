//! The application: systems, the clock, input and the window.

mod advice;
mod arguments;
mod controllers;
#[cfg(feature = "shaders")]
mod cook;
mod event_loop;
mod fixed;
#[cfg(feature = "gui")]
mod gui;
mod input;
mod plugins;
mod stages;
mod states;
#[cfg(feature = "gui")]
mod tool;
mod window;

use std::ops::{Deref, DerefMut};

pub use arguments::Size;
pub use input::{Actions, Button, Input, Key, MouseButton, Pad, Rumble};
pub use plugins::plugins;
use scoria_engine::{Audience, IntoSystemConfig, Scene, SystemStage};
use stages::Stage;
#[cfg(feature = "gui")]
pub(crate) use tool::{Pace, Tool};
pub use window::{Cursor, Window, WindowEvent};

use crate::error::{Error, Result};
#[cfg(feature = "gui")]
use crate::gui::Gui;
use crate::render::{DeviceOptions, Picture, PipelineProgress, Precompile, RenderSettings, Renderer};

/// A scene with the systems that run on it. It dereferences to the [`Scene`].
///
/// Besides the scene's own, it has these resources: [`Input`], [`Window`], [`RenderSettings`] and [`PipelineProgress`].
///
/// ```
/// # use scoria::prelude::*;
/// #[system(for_each)]
/// fn rise(transform: &mut Transform, #[resource] time: &Time) {
///     transform.translation.y += time.delta;
/// }
///
/// let mut app = App::new("Balloon");
/// let balloon = app.spawn((Transform::IDENTITY,));
/// app.add_system(rise_system());
/// [0.0, 0.25].into_iter().for_each(|seconds| app.step(seconds)); // `app.run()` opens a window instead.
/// assert_eq!(app.get::<Transform>(balloon).unwrap().translation.y, 0.25);
/// ```
pub struct App {
    /// The world and its resources.
    pub scene: Scene,
    /// The GPU to use.
    pub device: DeviceOptions,
    /// Seconds in a fixed step: 1/60 by default, and at least 1/10,000.
    pub fixed_step: f64,
    /// By [`SystemStage`].
    stages: [Stage; SystemStage::ALL.len()],
    states: Vec<Box<dyn states::Transitions>>,
    exclusive: Vec<Box<Exclusive>>,
    on_error: Box<OnError>,
    /// None before the first frame.
    steps: Option<fixed::Steps>,
    advice: advice::Advice,
    #[cfg(feature = "gui")]
    pub(crate) tool: Option<Box<dyn Tool>>,
}

type Exclusive = dyn FnMut(&mut Scene);
type OnError = dyn FnMut(&mut Scene, Error) -> Result<()>;

impl App {
    /// Seconds from frame to frame when there is no window.
    pub const HEADLESS_STEP: f64 = 1.0 / 60.0;
    /// A longer step, as under a debugger, counts as this many seconds: otherwise fixed steps might never catch up.
    pub const LONGEST_STEP: f64 = 0.25;

    /// An empty scene, for a window with this title.
    ///
    /// Unless the program has set a logger, warnings now go to standard error.
    pub fn new(title: &str) -> Self {
        crate::logging::start_logging("error,scoria=warn");
        let mut scene = Scene::new();
        scene.resources.insert(Input::default());
        scene.resources.insert(Window::new(title));
        scene.resources.insert(RenderSettings::default());
        scene.resources.insert(PipelineProgress::default());
        scene.events::<WindowEvent>();
        scene.events::<Rumble>();
        scene.add_plugin(plugins);
        let (device, stages, states, steps, advice) = Default::default();
        Self {
            scene,
            device,
            fixed_step: 1.0 / 60.0,
            stages,
            states,
            exclusive: Vec::new(),
            on_error: Box::new(|_, why| Err(why)),
            steps,
            advice,
            #[cfg(feature = "gui")]
            tool: None,
        }
    }

    /// Calls a function that sets a feature up, unless this app has had it. So a plugin may add those that it needs.
    /// A closure that captures something, or a function pointer, is called each time.
    pub fn add_plugin<P: FnOnce(&mut Self) + 'static>(&mut self, plugin: P) -> &mut Self {
        if self.scene.note_plugin::<P>() {
            plugin(self);
        }
        self
    }

    /// Adds a system to a stage. [`IntoSystemConfig`] gives it an order and run conditions.
    pub fn add_system_to(&mut self, stage: SystemStage, system: impl IntoSystemConfig) -> &mut Self {
        self.stages[stage as usize].add(system.into_config(), &mut self.scene);
        self
    }

    /// Adds a system that runs once a frame. Systems that touch the same data run in the order added.
    pub fn add_system(&mut self, system: impl IntoSystemConfig) -> &mut Self {
        self.add_system_to(SystemStage::Update, system)
    }

    /// Adds a system that runs once for each [`fixed_step`](Self::fixed_step) of time, before the frame's systems.
    pub fn add_fixed_system(&mut self, system: impl IntoSystemConfig) -> &mut Self {
        self.add_system_to(SystemStage::Fixed, system)
    }

    /// Adds a system that runs once a frame after animation, and so may read and overwrite a [`Pose`](crate::Pose).
    pub fn add_late_system(&mut self, system: impl IntoSystemConfig) -> &mut Self {
        self.add_system_to(SystemStage::Late, system)
    }

    /// Adds a function that has the whole scene to itself once a frame, before any system, as to save or load it.
    pub fn add_exclusive_system(&mut self, system: impl FnMut(&mut Scene) + 'static) -> &mut Self {
        self.exclusive.push(Box::new(system));
        self
    }

    /// Says what is done when a frame cannot be drawn, as for lack of memory. If that returns `Ok`, the app goes on.
    /// By default it ends with the error.
    pub fn on_render_error(&mut self, handle: impl FnMut(&mut Scene, Error) -> Result<()> + 'static) -> &mut Self {
        self.on_error = Box::new(handle);
        self
    }

    /// The window's title, size and mode.
    pub fn window(&mut self) -> impl DerefMut<Target = Window> {
        self.scene.resources.get_mut_or_insert_with(|| Window::new(""))
    }

    /// What the next step sees, for a test or a replay to set.
    pub fn input(&mut self) -> impl DerefMut<Target = Input> {
        self.scene.resources.get_mut_or_default::<Input>()
    }

    /// The renderer's switches.
    pub fn render_settings(&mut self) -> impl DerefMut<Target = RenderSettings> {
        self.scene.resources.get_mut_or_default::<RenderSettings>()
    }

    /// Moves the clock on and runs the systems, for a loop of your own. The first step takes no time, and none takes more
    /// than [`LONGEST_STEP`](Self::LONGEST_STEP).
    ///
    /// # Panics
    /// If a system is about to run without a resource that it needs. [`run`](Self::run) and
    /// [`capture`](Self::capture) return that as an error.
    pub fn step(&mut self, seconds: f64) {
        self.try_step(seconds).unwrap_or_else(|why| panic!("{why}"));
    }

    fn try_step(&mut self, seconds: f64) -> Result {
        let seconds = if seconds > 0.0 { seconds.min(Self::LONGEST_STEP) } else { 0.0 };
        #[cfg(feature = "gui")]
        let Some(seconds) = self.follow_tool(seconds) else { return Ok(()) };
        let outcome = self.run_systems(seconds);
        self.scene.deliver_events(None);
        outcome
    }

    fn run_systems(&mut self, seconds: f64) -> Result {
        fixed::restore(&mut self.scene);
        self.scene.deliver_events(Some(Audience::Exclusive));
        self.exclusive.iter_mut().for_each(|system| system(&mut self.scene));
        let (now, step) = (self.scene.time().elapsed, self.fixed_step.max(1e-4));
        if let Some(steps) = &mut self.steps {
            steps.follow(now, step);
            self.scene.time().advance(seconds);
            // Those of a step that was never drawn.
            self.scene.gizmos().take();
        } else {
            // Systems see the models placed and the hierarchy built from their first run on.
            self.scene.update();
        }
        #[cfg(feature = "gui")]
        let size = self.window().size;
        #[cfg(feature = "gui")]
        let has_gui = self.scene.resources.get_mut::<Gui>().map(|mut it| it.begin(size)).is_some();
        self.states.iter_mut().try_for_each(|it| it.apply(&mut self.scene))?;
        self.run_stage(SystemStage::First)?;
        let fixed = &mut self.stages[SystemStage::Fixed as usize];
        self.steps.get_or_insert_with(|| fixed::Steps::new(now)).run(&mut self.scene, fixed, step)?;
        self.run_stage(SystemStage::Update)?;
        let late = &mut self.stages[SystemStage::Late as usize];
        if !late.systems.is_empty() {
            self.scene.animate();
        }
        late.run(&mut self.scene, SystemStage::Late)?;
        controllers::steer(&mut self.scene);
        self.run_stage(SystemStage::Last)?;
        self.scene.end_frame();
        #[cfg(feature = "gui")]
        if has_gui {
            self.tool.iter_mut().for_each(|it| it.show(&mut self.scene));
            self.scene.resources.get_mut::<Gui>().iter_mut().for_each(|it| it.end());
        }
        self.scene.resources.get_mut_or_default::<Input>().end_step();
        Ok(())
    }

    fn run_stage(&mut self, stage: SystemStage) -> Result {
        self.stages[stage as usize].refresh(&mut self.scene);
        self.stages[stage as usize].run(&mut self.scene, stage)
    }

    /// Fails on a missing resource that nothing could insert before the system that needs it runs.
    fn check_resources(&self) -> Result {
        let all = self.stages.each_ref().map(|it| &it.systems);
        let [first, _, update, ..] = all;
        let certain = match all.iter().any(|it| it.may_insert()) {
            _ if !self.exclusive.is_empty() || !self.states.is_empty() => &[][..],
            false => &all[..],
            // Fixed systems do not run in the first frame.
            true if first.is_empty() && self.steps.is_none() => &[update],
            true => &[first],
        };
        Ok(certain.iter().try_for_each(|it| it.check(&self.scene))?)
    }

    /// Runs `frames` frames without a window, [`HEADLESS_STEP`](Self::HEADLESS_STEP) apart, and returns the last.
    /// Each frame waits for the files that are loading. It ends early if a system closes the [`Window`].
    #[doc(alias("screenshot", "headless"))]
    pub fn capture(&mut self, size: [u32; 2], frames: u32) -> Result<Picture<u8>> {
        self.check_resources()?;
        let mut renderer = Renderer::new(&self.device)?;
        self.window().size = size;
        for frame in 1.. {
            self.assets().wait();
            self.try_step(Self::HEADLESS_STEP)?;
            renderer.settings = RenderSettings {
                upload_budget: usize::MAX,
                precompile: Precompile::Off,
                ..self.render_settings().clone()
            };

            if frame >= frames || self.window().closing {
                break;
            }
            self.draw(&mut renderer, size, &|| {})?;
        }
        let picture = renderer.capture(&mut self.scene, size)?;
        self.advice.give(&mut self.scene);
        renderer.close().map(|()| picture)
    }

    /// False if nothing was drawn.
    fn draw(&mut self, renderer: &mut Renderer, size: [u32; 2], before_present: &dyn Fn()) -> Result<bool> {
        #[cfg(feature = "gui")]
        self.tool.iter_mut().for_each(|it| it.observe(renderer));
        let drawn = renderer.draw_announced(&mut self.scene, size, before_present);
        *self.scene.resources.get_mut_or_default() = renderer.pipeline_progress();
        self.advice.give(&mut self.scene);
        drawn.or_else(|why| (self.on_error)(&mut self.scene, why).map(|()| false))
    }
}

impl Deref for App {
    type Target = Scene;

    fn deref(&self) -> &Scene {
        &self.scene
    }
}

impl DerefMut for App {
    fn deref_mut(&mut self) -> &mut Scene {
        &mut self.scene
    }
}
