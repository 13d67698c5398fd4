//! Changes of state, with the systems that run on entering and leaving.

use std::any::Any;

use scoria_engine::legion::{Entity, IntoQuery};
use scoria_engine::{IntoSystemConfig, Scene, State, StateScoped};

use super::App;
use super::stages::Stage;
use crate::error::Result;

/// What runs for one type of state.
pub(super) trait Transitions: Any {
    /// Makes the change that was asked for; or, the first time, enters the first state.
    fn apply(&mut self, scene: &mut Scene) -> Result;

    /// Has that enter the first state again.
    fn restart(&mut self, scene: &mut Scene);
}

struct Machine<S> {
    first: Option<S>,
    has_begun: bool,
    on_enter: Vec<(S, Stage)>,
    on_exit: Vec<(S, Stage)>,
}

impl<S: Clone + PartialEq + Send + Sync + 'static> Transitions for Machine<S> {
    fn apply(&mut self, scene: &mut Scene) -> Result {
        let Some((current, next)) =
            scene.resources.get_mut::<State<S>>().map(|mut it| (it.get().clone(), it.take_next()))
        else {
            return Ok(());
        };
        let has_begun = std::mem::replace(&mut self.has_begun, true);
        let Some(next) = next.or_else(|| (!has_begun).then(|| current.clone())) else { return Ok(()) };
        if has_begun {
            run(&mut self.on_exit, &current, scene)?;
            let mut scoped = <(Entity, &StateScoped<S>)>::query();
            let gone: Vec<Entity> = scoped.iter(&scene.world).filter(|it| it.1.0 == current).map(|it| *it.0).collect();
            gone.into_iter().for_each(|it| _ = scene.despawn(it));
            // Their descendants go too, before any system can meet them.
            scene.refresh();
        }
        scene.resources.get_mut::<State<S>>().iter_mut().for_each(|it| it.enter(next.clone()));
        run(&mut self.on_enter, &next, scene)
    }

    fn restart(&mut self, scene: &mut Scene) {
        self.has_begun = false;
        self.first.iter().for_each(|it| scene.resources.insert(State::new(it.clone())));
    }
}

fn run<S: PartialEq>(all: &mut [(S, Stage)], state: &S, scene: &mut Scene) -> Result {
    all.iter_mut().filter(|it| it.0 == *state).try_for_each(|(_, stage)| {
        stage.refresh(scene);
        Ok(stage.systems.run(scene)?)
    })
}

fn stage_of<S: PartialEq>(all: &mut Vec<(S, Stage)>, state: S) -> &mut Stage {
    match all.iter().position(|it| it.0 == state) {
        Some(place) => &mut all[place].1,
        None => &mut all.push_mut((state, Stage::default())).1,
    }
}

fn machine<S: Clone + PartialEq + Send + Sync + 'static>(all: &mut Vec<Box<dyn Transitions>>) -> &mut Machine<S> {
    if !all.iter().any(|it| (&**it as &dyn Any).is::<Machine<S>>()) {
        all.push(Box::new(Machine::<S> { first: None, has_begun: false, on_enter: Vec::new(), on_exit: Vec::new() }));
    }
    all.iter_mut().find_map(|it| (&mut **it as &mut dyn Any).downcast_mut()).expect("it was just added")
}

impl App {
    /// Inserts the resource [`State<S>`], which the first frame enters as `first`. A game may have several types of state.
    ///
    /// ```
    /// # use scoria::prelude::*;
    /// #[derive(Clone, PartialEq)]
    /// enum Screen { Menu, Playing }
    ///
    /// #[system]
    /// fn open_menu(commands: &mut CommandBuffer) {
    ///     commands.push((Name::new("title"), StateScoped(Screen::Menu)));
    /// }
    ///
    /// #[system]
    /// fn start(#[resource] screen: &mut State<Screen>) {
    ///     screen.set(Screen::Playing);
    /// }
    ///
    /// let mut app = App::new("Game");
    /// app.add_state(Screen::Menu).on_enter(Screen::Menu, open_menu_system());
    /// app.add_system(start_system().run_in(Screen::Menu));
    /// app.step(0.0);
    /// assert_eq!(app.world.len(), 1);
    /// app.step(0.1);
    /// assert_eq!(app.world.len(), 0);
    /// ```
    pub fn add_state<S: Clone + PartialEq + Send + Sync + 'static>(&mut self, first: S) -> &mut Self {
        let machine = machine::<S>(&mut self.states);
        machine.first = Some(first);
        (machine as &mut dyn Transitions).restart(&mut self.scene);
        self
    }

    /// Adds a system that runs once each time that a state is entered, before that frame's stages.
    pub fn on_enter<S: Clone + PartialEq + Send + Sync + 'static>(
        &mut self,
        state: S,
        system: impl IntoSystemConfig,
    ) -> &mut Self {
        stage_of(&mut machine(&mut self.states).on_enter, state).add(system.into_config(), &mut self.scene);
        self
    }

    /// Likewise each time that it is left, before its [`StateScoped`] entities go.
    pub fn on_exit<S: Clone + PartialEq + Send + Sync + 'static>(
        &mut self,
        state: S,
        system: impl IntoSystemConfig,
    ) -> &mut Self {
        stage_of(&mut machine(&mut self.states).on_exit, state).add(system.into_config(), &mut self.scene);
        self
    }
}
