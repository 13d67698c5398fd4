//! Gives each stroke of a path an extrusion, and writes its knots whenever they change.

use std::collections::BTreeSet;

use glam::Vec3;
use scoria_engine::{PathDisplay, SceneChanges, Section, Stroke, Tint, pack_direction};

use super::extrusion::Extrusions;
use crate::error::Result;
use crate::render::gpu_scene::UploadContext;
use crate::render::shaders::{EXTRUSION_PATH, Knot, NONE};

/// A longer stroke is several extrusions, so that no one thread of the GPU has to bound it all.
const MOST_KNOTS: usize = 1 << 12;

#[derive(Default)]
pub(crate) struct Paths {
    /// By slot.
    places: Vec<Vec<usize>>,
    /// The slots whose strokes move with time.
    flowing: BTreeSet<usize>,
}

impl Paths {
    pub(crate) fn update(
        &mut self,
        changes: SceneChanges<'_>,
        extrusions: &mut Extrusions,
        cx: &mut UploadContext<'_>,
    ) -> Result<()> {
        let paths = &changes.of::<PathDisplay>();
        self.places.resize(self.places.len().max(paths.slots()), Vec::new());
        self.places.drain(paths.slots()..).flatten().for_each(|it| extrusions.release(it, cx.meshes));
        self.flowing.split_off(&paths.slots());
        let outdated: BTreeSet<usize> = paths.changed().1.chain(std::mem::take(&mut self.flowing)).collect();
        for &slot in &outdated {
            let mut old = std::mem::take(&mut self.places[slot]).into_iter();
            let tint = paths.tint(slot, &changes.of::<Tint>()).unwrap_or(NONE);
            let shown = paths.get(slot).zip(paths.entity(slot));
            if let Some(((PathDisplay { path, styles, .. }, _, layers), entity)) = shown {
                for (style, stroke) in styles.iter().filter_map(|it| Some((it, it.stroke()?))) {
                    self.flowing.extend((style.speed != 0.0).then_some(slot));
                    let knots = lay_out(stroke, &style.knots(path, cx.clock.time), !style.is_ring(path));
                    // Neighbours share a knot.
                    for first in (0..knots.len().max(1) - 1).step_by(MOST_KNOTS - 1) {
                        let (knots, old) = (&knots[first..knots.len().min(first + MOST_KNOTS)], old.next());
                        let fits = |it: &usize| (knots.len()..4 * knots.len()).contains(it);
                        let capacity = old
                            .map(|it| extrusions.capacity(it) as usize)
                            .filter(fits)
                            .unwrap_or(knots.len().next_power_of_two());
                        let Some(place) = extrusions.hold(old, (entity, layers, tint), stroke, capacity as u32, cx)?
                        else {
                            continue;
                        };
                        let record = extrusions.record(place);
                        (record.kind, record.count, record.lead) = (EXTRUSION_PATH, knots.len() as u32, 0);
                        let start = record.knots as usize;
                        extrusions.knots.write(start, knots.iter().copied());
                        self.places[slot].push(place);
                    }
                }
            }
            old.for_each(|it| extrusions.release(it, cx.meshes));
            let strokes = paths.value(slot).into_iter().flat_map(|it| &it.styles).filter_map(|it| it.stroke());
            strokes.for_each(|even_if_hidden| cx.materials.preload(&even_if_hidden.material, tint));
        }
        for slot in paths.moved().1.filter(|it| !outdated.contains(it)).chain(outdated.iter().copied()) {
            self.places[slot].iter().for_each(|&it| extrusions.place(it, paths.transform(slot)));
        }
        Ok(())
    }
}

/// With a cap at each end of each piece, if it has ends.
fn lay_out(stroke: &Stroke, knots: &[scoria_engine::Knot], has_ends: bool) -> Vec<Knot> {
    let axis = if let Section::Fixed(axis) = stroke.section { axis.normalize_or(Vec3::X) } else { Vec3::X };
    let cap_rings = stroke.section.template(2).filter(|_| has_ends).map_or(0, |it| it.cap_rings as i32);
    let knot = |it: &scoria_engine::Knot, cap: i32| Knot {
        position: it.place.translation,
        tangent: pack_direction(it.place.forward()),
        side: pack_direction(it.place.rotation * axis),
        born: it.share.to_bits(),
        distance: it.distance,
        cap,
    };
    let pieces =
        knots.chunk_by(|_, next| !next.starts).filter(|piece| piece.iter().all(|it| it.place.translation.is_finite()));
    let capped = pieces.flat_map(|piece| {
        let (start, end) =
            ((-cap_rings..0).map(|cap| (&piece[0], cap)), (1..=cap_rings).map(|cap| (&piece[piece.len() - 1], cap)));
        start.chain(piece.iter().map(|it| (it, 0))).chain(end)
    });
    capped.map(|(it, cap)| knot(it, cap)).collect()
}
