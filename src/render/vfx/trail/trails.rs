//! Gives each trail an extrusion. In a steady frame the CPU sends only the transforms of their entities.

use glam::Vec3;
use scoria_engine::{Layers, SceneChanges, Tint, Trail};

use super::extrusion::Extrusions;
use crate::error::Result;
use crate::render::gpu_scene::UploadContext;
use crate::render::shaders::{EXTRUSION_IDLE, EXTRUSION_LAYING, Extrusion, NONE};

/// For the head, the tail and a turn.
const SPARE_KNOTS: u32 = 8;
/// A longer life counts as endless, since the GPU's clock wraps round after 72 hours.
const LONGEST_LIFE: f32 = 86_400.0;

#[derive(Default)]
pub(crate) struct Trails {
    /// By slot: its extrusion, and for how long that stays when it goes.
    places: Vec<Option<(usize, f32)>>,
    /// Extrusions that were left behind, and when they go.
    lingering: Vec<(usize, f64)>,
}

impl Trails {
    pub(crate) fn update(
        &mut self,
        changes: SceneChanges<'_>,
        extrusions: &mut Extrusions,
        cx: &mut UploadContext<'_>,
    ) -> Result<()> {
        let (trails, clock) = (&changes.of::<Trail>(), cx.clock);
        let mut commands = changes.scene.requests::<Trail>();
        let known = self.places.len();
        for slot in trails.changed().1.filter(|&it| it < known).chain(trails.slots()..known) {
            let entity = (slot < trails.slots()).then(|| trails.entity(slot)).flatten();
            if let Some((place, seconds)) = self.places[slot].take_if(|it| extrusions.entity(it.0) != entity) {
                let record = extrusions.record(place);
                (record.kind, record.instance.tint) = (EXTRUSION_IDLE, NONE);
                self.lingering.push((place, clock.elapsed - clock.seconds + f64::from(seconds)));
            }
        }
        let over = |it: &mut (usize, f64)| it.1 <= clock.elapsed || trails.is_reset();
        self.lingering.extract_if(.., over).for_each(|it| extrusions.release(it.0, cx.meshes));
        self.places.resize(trails.slots(), None);

        for slot in trails.changed().1 {
            let Some((entity, trail)) = trails.entity(slot).zip(trails.value(slot)) else { continue };
            let (layers, points) = (trails.get(slot).map(|it| it.2), trail.points.clamp(2, Trail::MAX_POINTS));
            let tint = trails.tint(slot, &changes.of::<Tint>()).unwrap_or(NONE);
            let (old, owner) = (self.places[slot].map(|it| it.0), (entity, layers.unwrap_or(Layers(0)), tint));
            let (command, lifetime) = (commands.get(&entity).copied().unwrap_or_default(), trail.lifetime.max(0.0));
            let (held, endless) =
                (extrusions.hold(old, owner, &trail.stroke, points + SPARE_KNOTS, cx)?, lifetime > LONGEST_LIFE);
            self.places[slot] = held.map(|it| (it, if trail.lingers && !endless { lifetime } else { 0.0 }));
            let Some(record) = held.map(|it| extrusions.record(it)) else { continue };
            *record = Extrusion {
                kind: if trail.paused || layers.is_none() || !trail.offset.is_finite() {
                    EXTRUSION_IDLE
                } else {
                    EXTRUSION_LAYING
                },
                cleared: if command.clear { clock.frame } else { record.cleared },
                cut: if command.cut { clock.frame } else { record.cut },
                offset: if trail.offset.is_finite() { trail.offset } else { Vec3::ZERO },
                lifetime: if endless { 1e30 } else { lifetime },
                interval: if endless { 0.0 } else { lifetime / points as f32 }.max(1e-9),
                spacing: trail.spacing.max(1e-4),
                ..*record
            };
        }
        commands.clear();
        for slot in trails.changed_or_moved().1 {
            self.places[slot].into_iter().for_each(|it| extrusions.place(it.0, trails.transform(slot)));
        }
        Ok(())
    }
}
