//! Bakes, with progress and cancel. Light is baked on a thread, in a copy of the scene that has the same entities.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::thread::JoinHandle;

use egui::{Context, Id, Key, Modal, ProgressBar};
use scoria_engine::legion::{Entity, IntoQuery};
use scoria_engine::{Layers, Lightmap, LightmapSettings, Name, ProbeSettings, ProbeVolume, Scene};
#[cfg(feature = "navigation")]
use scoria_navigation::{NavSurface, Navigation};

use super::session::Session;
use crate::error::Result;
use crate::render::{DeviceOptions, Renderer};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum BakeKind {
    Lightmaps,
    Probes,
    #[cfg(feature = "navigation")]
    Navigation,
}

impl BakeKind {
    pub(super) const ALL: &[Self] = &[
        Self::Lightmaps,
        Self::Probes,
        #[cfg(feature = "navigation")]
        Self::Navigation,
    ];

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Lightmaps => "Bake lightmaps",
            Self::Probes => "Bake light probes",
            #[cfg(feature = "navigation")]
            Self::Navigation => "Bake navigation",
        }
    }
}

pub(super) struct Bake {
    kind: BakeKind,
    work: Work,
}

enum Work {
    /// With the bits of the share that is done, and what cancels it.
    Light(JoinHandle<Result<Baked>>, Arc<AtomicU32>, Arc<AtomicBool>),
    /// The most tiles that were ever left.
    #[cfg(feature = "navigation")]
    Navigation(usize),
}

enum Baked {
    Lightmaps(Vec<(Entity, Lightmap)>),
    Probes(ProbeVolume),
}

impl Bake {
    pub(super) fn start(
        kind: BakeKind,
        scene: &mut Scene,
        session: &mut Session,
        device: &DeviceOptions,
    ) -> Option<Self> {
        session.undo.commit(scene);
        scene.settle();
        #[cfg(feature = "navigation")]
        if kind == BakeKind::Navigation {
            // The step stays open meanwhile, so that a cancel takes it back.
            session.edit(scene, kind.name(), |edit| {
                let mut surfaces: Vec<Entity> =
                    <(Entity, &NavSurface)>::query().iter(&edit.scene.world).map(|it| *it.0).collect();
                surfaces
                    .is_empty()
                    .then(|| surfaces.push(edit.spawn((Name::new("Navigation"), NavSurface::default()))));
                edit.touch(&surfaces, "scoria.NavBake")
            })?;
            Navigation::restart(scene);
            return Some(Self { kind, work: Work::Navigation(1) });
        }
        let snapshot = scene.snapshot().inspect_err(|why| session.fail(why)).ok()?;
        let (assets, environment, device) = (scene.assets(), scene.environment().clone(), device.clone());
        let (done, is_cancelled) = <(Arc<AtomicU32>, Arc<AtomicBool>)>::default();
        let (report, cancel) = (done.clone(), is_cancelled.clone());
        let thread = std::thread::spawn(move || {
            let (mut copy, mut renderer) = (Scene::new(), Renderer::new(&device)?);
            copy.resources.insert(assets);
            copy.take_snapshot(snapshot, environment)?;
            renderer.cancels_bake = cancel;
            let progress = |share: f32| report.store(share.to_bits(), Ordering::Relaxed);
            let baked = if kind == BakeKind::Probes {
                Baked::Probes(renderer.bake_probes(&mut copy, &ProbeSettings::default(), progress)?)
            } else {
                renderer.bake_lightmaps(&mut copy, &LightmapSettings::default(), progress)?;
                Baked::Lightmaps(
                    <(Entity, &Lightmap)>::query().iter(&copy.world).map(|it| (*it.0, it.1.clone())).collect(),
                )
            };
            renderer.close().map(|()| baked)
        });
        Some(Self { kind, work: Work::Light(thread, done, is_cancelled) })
    }

    /// A driver must not be unloaded while a thread is in it.
    pub(super) fn abandon(self) {
        match self.work {
            Work::Light(thread, _, is_cancelled) => {
                is_cancelled.store(true, Ordering::Relaxed);
                _ = thread.join();
            }
            #[cfg(feature = "navigation")]
            Work::Navigation(_) => {}
        }
    }

    /// None once it has ended.
    pub(super) fn advance(self, context: &Context, scene: &mut Scene, session: &mut Session) -> Option<Self> {
        let Self { kind, work } = self;
        let work = match work {
            Work::Light(thread, _, is_cancelled) if thread.is_finished() => {
                match thread.join() {
                    _ if is_cancelled.load(Ordering::Relaxed) => session.say("The bake was cancelled"),
                    Ok(Ok(baked)) => keep(baked, kind, scene, session),
                    Ok(Err(why)) => session.fail(why),
                    Err(_) => session.fail("the bake panicked"),
                }
                return None;
            }
            Work::Light(thread, done, is_cancelled) => {
                let cancels = show(context, kind, f32::from_bits(done.load(Ordering::Relaxed)));
                is_cancelled.fetch_or(cancels, Ordering::Relaxed);
                Work::Light(thread, done, is_cancelled)
            }
            #[cfg(feature = "navigation")]
            Work::Navigation(most) => {
                let Some(left) = Navigation::bake_some(scene) else {
                    session.edit(scene, kind.name(), |_| Ok(()));
                    _ = scene.debug_draw().set("navigation", true);
                    let count =
                        scene.resources.get_or_default::<Navigation>().mesh().map_or(0, |it| it.polygons().count());
                    if count > 0 {
                        session.say(format_args!("Baked {count} polygons"))
                    } else {
                        session.fail("there is nowhere to walk. The ground needs a Collider")
                    }
                    return None;
                };
                if show(context, kind, 1.0 - left as f32 / most.max(left) as f32) {
                    Navigation::restart(scene);
                    session.undo.cancel(scene).err().into_iter().for_each(|why| session.fail(why));
                    return None;
                }
                Work::Navigation(most.max(left))
            }
        };
        Some(Self { kind, work })
    }
}

/// True if it is to be cancelled.
fn show(context: &Context, kind: BakeKind, done: f32) -> bool {
    let modal = Modal::new(Id::unique("bake")).show(context, |ui| {
        ui.set_width(300.0);
        ui.heading(kind.name());
        ui.add(ProgressBar::new(done).corner_radius(3).show_percentage());
        ui.button("Cancel").clicked() || ui.input(|it| it.key_pressed(Key::Escape))
    });
    modal.inner
}

fn keep(baked: Baked, kind: BakeKind, scene: &mut Scene, session: &mut Session) {
    let kept = session.command(scene, kind.name(), |edit| match baked {
        Baked::Lightmaps(all) => edit.set(all),
        Baked::Probes(volume) => {
            let old: Vec<Entity> = <(Entity, &ProbeVolume)>::query().iter(&edit.scene.world).map(|it| *it.0).collect();
            let name = Name::new("baked probes");
            edit.despawn(&old.into_iter().filter(|&it| edit.scene.get(it) == Some(&name)).collect::<Vec<Entity>>())?;
            edit.spawn((name, Layers::ALL, volume));
            Ok(())
        }
    });
    kept.is_some().then(|| session.say("Baked"));
}
