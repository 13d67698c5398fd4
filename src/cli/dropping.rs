//! Files dropped on the viewer: a model replaces the scene, and an image the sky.
//!
//! A thread stages the model as the command line would, so the window keeps drawing meanwhile.

use std::thread::JoinHandle;

use scoria::prelude::*;

use crate::arguments::Setup;
use crate::{Result, info, stage};

/// All that makes up the new scene.
pub(crate) struct Staged {
    world: scoria::legion::World,
    environment: Environment,
    title: String,
    setup: Setup,
}

type Staging = Option<JoinHandle<Option<Staged>>>;

#[system]
pub(crate) fn open_dropped(
    commands: &mut CommandBuffer,
    #[state] setup: &mut Setup,
    #[state] staging: &mut Staging,
    #[resource] input: &Input,
    #[resource] assets: &Assets,
    #[resource] window: &mut Window,
    #[resource] environment: &mut Environment,
) {
    if !input.dropped().is_empty() {
        let (mut wanted, assets) = (setup.clone(), assets.clone());
        wanted.size.0 = window.size;
        for path in input.dropped() {
            if info::is_texture(path) {
                wanted.env = vec![path.clone()];
            } else {
                wanted.file = Some(path.clone());
                (wanted.scene, wanted.variant, wanted.clip, wanted.eye, wanted.target) = Default::default();
            }
        }
        wanted.camera = wanted.file.as_ref().map(|_| "auto".into());
        *staging =
            Some(std::thread::spawn(|| stage_apart(wanted, assets).inspect_err(|why| log::error!("{why}")).ok()));
    }
    if let Some(staged) = staging.take_if(|it| it.is_finished()).and_then(|it| it.join().ok()?) {
        (*environment, window.title, *setup) = (staged.environment, staged.title, staged.setup);
        let new = std::sync::Mutex::new(staged.world);
        commands.exec_mut(move |world, _| {
            world.clear();
            new.lock().iter_mut().for_each(|new| world.move_from(new, &scoria::legion::any()));
        });
    }
}

fn stage_apart(setup: Setup, assets: Assets) -> Result<Staged> {
    let mut stage = stage::build(&setup, assets)?;
    stage.meter_apart()?;
    let mut app = stage.app;
    // The window's scene places the model anew.
    if let Some(root) = stage.root {
        let nodes: Vec<Entity> = app.hierarchy().descendants(root).collect();
        nodes.into_iter().for_each(|node| _ = app.despawn(node));
    }
    let environment = app.environment().clone();
    let title = app.window().title.clone();
    Ok(Staged { world: std::mem::take(&mut app.world), environment, title, setup })
}
