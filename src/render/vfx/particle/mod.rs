//! Emitters and sprites on the GPU. See `shaders/vfx/particle/records.glsl`.
//!
//! The CPU only counts how many particles each emitter gives off in a frame.

mod simulate;

use std::ops::Range;
use std::sync::Arc;

use bytemuck::Zeroable;
use glam::{Affine3A, UVec2, Vec2, Vec3};
use scoria_engine::legion::Entity;
use scoria_engine::{Burst, Emitter, Handle, Layers, Mesh, Origin, SceneChanges, SceneReader, Sprite, Tint};
use scoria_vk::{Device, Graph};

use crate::error::{Error, Result};
use crate::render::common::{Heap, Ranges, Stats, Table, curve};
use crate::render::gpu_scene::{
    FrameContext, QuadHandles, RenderFeature, UploadContext, instance_transform, register_feature,
};
use crate::render::shaders::{self, Key, NONE, ORIGIN_BALL, ORIGIN_BOX, ORIGIN_DISC, Particle, QUADS_AT_ONCE};

/// Of all emitters together.
const MOST_PARTICLES: usize = 1 << 26;

pub(crate) struct Particles {
    /// By slot.
    running: Vec<Option<Running>>,
    /// Those that were left behind, and when they go.
    lingering: Vec<(Running, f64)>,
    rings: Ranges,
    particles: Table<Particle>,
    sprites: Table<shaders::Sprite>,
    keys: Heap<Key>,
    /// While there are quads: their indices in the geometry buffer, and the mesh that they are shaded as.
    geometry: Option<(Range<usize>, Handle<Mesh>)>,
}

struct Running {
    entity: Entity,
    emitter: Emitter,
    record: shaders::Emitter,
    ring: Range<usize>,
    keys: Range<usize>,
    /// Seconds since it was first drawn, and how much of a particle its rate has left over.
    age: Option<f64>,
    owed: f64,
}

register_feature!(Particles);

impl RenderFeature for Particles {
    fn new(device: &Arc<Device>, reader: &mut SceneReader) -> Result<Self> {
        reader.watch::<Emitter>();
        reader.watch::<Sprite>();
        let (running, lingering, geometry) = Default::default();
        let (particles, sprites, keys) =
            (Table::new(device, "particles")?, Table::new(device, "sprites")?, Heap::new(device, "emitters' keys")?);
        Ok(Self { running, lingering, rings: Ranges::of::<u8>(), particles, sprites, keys, geometry })
    }

    fn upload(&mut self, graph: &mut Graph, changes: SceneChanges<'_>, cx: &mut UploadContext<'_>) -> Result<()> {
        let mut bursts = changes.scene.requests::<Emitter>();
        self.follow(changes, cx)?;
        let (emitters, tints, seconds) = (&changes.of::<Emitter>(), &changes.of::<Tint>(), cx.clock.seconds);
        let mut records: Vec<shaders::Emitter> =
            self.lingering.iter_mut().map(|it| it.0.step(None, 0, seconds)).collect();
        for (slot, it) in self.running.iter_mut().enumerate().filter_map(|(slot, it)| Some((slot, it.as_mut()?))) {
            it.record.tint = emitters.tint(slot, tints).unwrap_or(NONE);
            it.record.layers = emitters.get(slot).map_or(0, |it| it.2.0);
            let (placed, asked) = (emitters.get(slot).map(|it| it.1), bursts.remove(&it.entity).unwrap_or(0));
            records.push(it.step(placed.filter(|it| it.is_finite()), asked, seconds));
        }
        bursts.clear();
        records.sort_unstable_by_key(|it| it.first);
        let casting = records.iter().filter(|it| it.casts_shadows != 0).map(|it| it.first..it.first + it.capacity);
        let casting = casting.reduce(|first, last| first.start..last.end).unwrap_or_default();

        let (sprites, particle_slots) = (&changes.of::<Sprite>(), self.rings.end());
        if particle_slots + sprites.slots() > MOST_PARTICLES {
            return Err(Error::Limit(
                "the emitters' capacities and the sprites are past the limit of 67,108,864 together".into(),
            ));
        }
        let (count, touched) = sprites.changed_or_moved();
        let written = touched.map(|slot| {
            // Even if it is hidden, so that its shader is ready by the time it shows.
            let material = sprites.value(slot).map(|it| cx.materials.quad_slot(&it.material));
            let record =
                sprites.get(slot).zip(material).map_or(Zeroable::zeroed(), |(it, material)| sprite(it, material));
            (slot, shaders::Sprite { tint: sprites.tint(slot, tints).unwrap_or(NONE), ..record })
        });
        let (sprite_table, count) =
            (self.sprites.update(graph, sprites.slots(), count, written)?, particle_slots + sprites.slots());
        self.geometry.take_if(|_| count == 0).into_iter().for_each(|it| cx.meshes.ranges.free(it.0));
        if count > 0 && self.geometry.is_none() {
            let indices: Vec<u32> =
                (0..QUADS_AT_ONCE).flat_map(|quad| [0, 1, 2, 2, 1, 3].map(|corner| 4 * quad + corner)).collect();
            let triangle =
                Mesh::new(vec![Vec3::ZERO; 3], vec![0, 1, 2])?.with_uvs(vec![Vec2::ZERO, Vec2::X, Vec2::Y])?;
            self.geometry = Some((cx.meshes.insert(graph, indices)?, triangle.into()));
        }
        let (indices, mesh) = self.geometry.as_ref().map_or((0, 0), |it| (it.0.start as u32, cx.meshes.slot(&it.1)));
        cx.switch_on(u64::from(shaders::BLENDED) | shaders::HAS_QUADS, count > 0);
        cx.quads = Some(QuadHandles {
            emitters: graph.upload("emitters", records.len(), records)?,
            particles: self.particles.fit(graph, particle_slots)?,
            sprites: sprite_table,
            keys: self.keys.update(graph)?,
            tints: cx.tints.alias(),
            casting,
            particle_slots: particle_slots as u32,
            count: count as u32,
            indices,
            mesh,
        });
        Ok(())
    }

    fn prepare(&mut self, frame: &mut FrameContext<'_>) -> Result {
        simulate::simulate(frame.graph, &frame.gpu_scene.quads, frame.gpu_scene.clock, &mut frame.counters);
        Ok(())
    }

    fn report(&self, counters: &[u32], stats: &mut Stats) {
        stats.particles = counters[shaders::PARTICLES_ALIVE] as usize;
        stats.particles_lost = counters[shaders::PARTICLES_LOST] as usize;
    }
}

impl Particles {
    fn follow(&mut self, changes: SceneChanges<'_>, cx: &mut UploadContext<'_>) -> Result<()> {
        let (emitters, clock, known) = (&changes.of::<Emitter>(), cx.clock, self.running.len());
        for slot in emitters.changed().1.filter(|&it| it < known).chain(emitters.slots()..known) {
            let now = (slot < emitters.slots()).then(|| emitters.entity(slot).zip(emitters.value(slot))).flatten();
            let goes_on =
                |it: &Running| now.is_some_and(|now| (now.0, now.1.capacity) == (it.entity, it.emitter.capacity));
            if let Some(mut it) = self.running[slot].take_if(|it| !goes_on(it)) {
                let seconds = if it.emitter.lingers { it.record.lifetime.max_element() } else { 0.0 };
                it.record.tint = NONE;
                self.lingering.push((it, clock.elapsed - clock.seconds + f64::from(seconds)));
            }
        }
        for (it, _) in
            self.lingering.extract_if(.., |it| it.1 <= clock.elapsed || clock.restarts || emitters.is_reset())
        {
            self.rings.free(it.ring);
            self.keys.ranges.free(it.keys);
        }
        self.running.resize_with(emitters.slots(), || None);
        self.running.iter_mut().flatten().filter(|_| clock.restarts).for_each(Running::restart);
        for slot in emitters.changed().1 {
            let Some((entity, emitter)) = emitters.entity(slot).zip(emitters.value(slot)) else { continue };
            let it = match &mut self.running[slot] {
                Some(it) => it,
                none => {
                    let ring = self.rings.take(emitter.capacity.clamp(1, Emitter::MAX_CAPACITY) as usize)?;
                    let record = shaders::Emitter {
                        first: ring.start as u32,
                        capacity: ring.len() as u32,
                        ..Zeroable::zeroed()
                    };
                    none.insert(Running {
                        entity,
                        emitter: emitter.clone(),
                        record,
                        ring,
                        keys: 0..0,
                        age: None,
                        owed: 0.0,
                    })
                }
            };
            self.keys.ranges.free(it.keys.clone());
            (it.emitter, it.keys) =
                (emitter.clone(), self.keys.insert(curve::keys(&emitter.size, &emitter.color, &emitter.opacity))?);
            it.record = shaders::Emitter {
                material: cx.materials.quad_slot(&emitter.material),
                keys: curve::ends(&it.keys),
                ..describe(emitter, it.record)
            };
        }
        Ok(())
    }
}

impl Running {
    fn restart(&mut self) {
        (self.age, self.owed) = (None, 0.0);
        self.record = shaders::Emitter { cursor: 0, number: 0, steady: 0, burst: 0, ..self.record };
    }

    /// Its record for this frame. Without a place it gives off nothing.
    fn step(&mut self, placed: Option<&Affine3A>, asked: u32, seconds: f64) -> shaders::Emitter {
        let (it, earlier) = (&mut self.record, self.age);
        let (seconds, rate) = (earlier.map_or(0.0, |_| seconds), f64::from(self.emitter.rate.clamp(0.0, 1e9).max(0.0)));
        let (age, owed) = (earlier.unwrap_or(0.0) + seconds, self.owed + rate * seconds);
        (self.age, self.owed) = (Some(age), owed.fract());

        let born = it.steady + it.burst;
        (it.cursor, it.number) =
            (((u64::from(it.cursor) + u64::from(born)) % u64::from(it.capacity)) as u32, it.number.wrapping_add(born));
        let now = placed.map_or(it.transform, instance_transform);
        (it.is_new, it.earlier, it.transform) =
            (earlier.is_none().into(), if it.transform.x == Vec3::ZERO { now } else { it.transform }, now);
        // Those of a long pause that would be dead by now are not born at all.
        let steady = owed.min(rate * f64::from(it.lifetime.max_element()) + 1.0);
        (it.youngest, it.interval) = ((self.owed / rate) as f32, rate.recip() as f32);
        let (mut burst, mut latest) = (f64::from(asked), if asked > 0 { age } else { 0.0 });
        for &Burst { count, after, every, .. } in &self.emitter.bursts {
            let (after, every) = (f64::from(after.max(0.0)), every.map_or(1e30, |it| f64::from(it.clamp(1e-6, 1e30))));
            let passed = |age: f64| ((age - after) / every).floor().max(-1.0) + 1.0;
            let times = passed(age) - earlier.map_or(0.0, passed);
            if times > 0.0 {
                (burst, latest) = (burst + times * f64::from(count), latest.max(after + (passed(age) - 1.0) * every));
            }
        }
        [it.steady, it.burst] = [steady, burst].map(|count| if placed.is_some() { count.min(1e9) as u32 } else { 0 });
        it.burst_age = (age - latest) as f32;
        *it
    }
}

/// `record` with all that the component says.
fn describe(it: &Emitter, record: shaders::Emitter) -> shaders::Emitter {
    let (origin, extent) = match it.origin {
        Origin::Ball([inner, outer]) => (ORIGIN_BALL, Vec3::new(inner, outer, 0.0).abs()),
        Origin::Disc([inner, outer]) => (ORIGIN_DISC, Vec3::new(inner, outer, 0.0)),
        Origin::Box(size) => (ORIGIN_BOX, size),
        _ => (ORIGIN_BOX, Vec3::ZERO),
    };
    shaders::Emitter {
        seed: it.seed,
        local: it.local.into(),
        origin,
        extent,
        direction: it.direction.normalize_or_zero(),
        spread_cosine: it.spread.min(std::f32::consts::PI).cos(),
        speed: it.speed.into(),
        lifetime: it.lifetime.map(|it| it.clamp(0.0, 1e9).max(0.0)).into(),
        inherited: it.inherited,
        gravity: it.gravity,
        drag: it.drag.max(0.0),
        wind: it.wind,
        attraction: it.attraction,
        swirl: it.swirl,
        turbulence: Vec2::new(it.turbulence[0], it.turbulence[1].max(1e-6)),
        scale: it.scale.into(),
        angle: it.angle.into(),
        spin: it.spin.into(),
        streak: it.streak,
        frames: it.frames.clamp(UVec2::ONE, UVec2::splat(4096)),
        cycles: it.cycles,
        softness: it.softness,
        casts_shadows: it.casts_shadows.into(),
        ..record
    }
}

fn sprite((it, placed, layers): (&Sprite, &Affine3A, Layers), material: u32) -> shaders::Sprite {
    let [from, to] = it.area;
    shaders::Sprite {
        position: placed.translation.into(),
        layers: layers.0,
        material,
        tint: NONE,
        size: it.size,
        in_pixels: it.in_pixels.into(),
        area: [from.x, from.y, to.x - from.x, to.y - from.y],
        anchor: it.anchor,
        angle: it.angle,
        color: it.color.extend(it.opacity).into(),
    }
}
