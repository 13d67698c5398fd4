//! Fireflies: a component, an asset type, an event and a GPU pass, as one plugin.

use bytemuck::{Pod, Zeroable};
use scoria::prelude::*;
use scoria::{Argument, Asset, AssetEvent, AssetFile, GpuBuffer, GpuFrame, GpuPass, GpuPasses, GpuView, LoadError};
use serde::{Deserialize, Serialize};

/// In each swarm.
const FLIES: u32 = 64;

/// Adds fireflies to an app.
pub fn plugin(app: &mut App) {
    app.registry().add::<Swarm>("Swarm").describe("radius", 0.1..=20.0, "m").describe("alarm", 0.0..=1.0, "");
    let claps = app.events::<Clap>().reader();
    app.add_system(startle_system(claps));
    app.resources.get_mut_or_default::<GpuPasses>().add(Fireflies::new);
}

/// Fireflies that circle their entity.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Swarm {
    /// How far they stray when they are calm.
    pub radius: f32,
    /// From 0 to 1. They scatter, and it fades within a second.
    pub alarm: f32,
    /// Their colours.
    pub palette: Handle<Palette>,
}

/// A file of one to four colours, such as `ffcc33`.
#[derive(Default)]
pub struct Palette([Vec3; 4]);

impl Asset for Palette {
    const NAME: &str = "Palette";

    fn load(file: &AssetFile<'_>) -> Result<Self, LoadError> {
        let color = |word: &str| {
            let [_, r, g, b] =
                u32::from_str_radix(word, 16).map_err(|_| format!("{word:?} is no colour"))?.to_be_bytes();
            Ok((vec3(r.into(), g.into(), b.into()) / 255.0).powf(2.2))
        };
        let colors: Vec<Vec3> = file.text()?.split_whitespace().map(color).collect::<Result<_, String>>()?;
        match colors.len() {
            1..=4 => Ok(Self(std::array::from_fn(|it| colors[it % colors.len()]))),
            count => Err(format!("it has {count} colours, and not 1 to 4").into()),
        }
    }
}

/// An event: a noise at this place, which startles the swarms within twice their radius.
#[derive(Clone)]
pub struct Clap(pub Vec3);

#[system]
fn startle(
    world: &mut SubWorld,
    swarms: &mut Query<(Entity, &mut Swarm)>,
    #[state] claps: &mut EventReader<Clap>,
    #[resource] hierarchy: &Hierarchy,
    #[resource] time: &Time,
) {
    let claps: Vec<Clap> = claps.read().collect();
    for (&entity, swarm) in swarms.iter_mut(world) {
        let centre = Vec3::from(hierarchy.world_transform(entity).unwrap_or_default().translation);
        let is_near = claps.iter().any(|it| it.0.distance(centre) < 2.0 * swarm.radius);
        swarm.alarm = if is_near { 1.0 } else { (swarm.alarm - time.delta).max(0.0) };
    }
}

/// As `records.glsl` has it. Zeros are a swarm that is not drawn.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct SwarmRecord {
    centre: Vec3,
    radius: f32,
    colors: [Vec3; 4],
}

/// What one renderer keeps.
struct Fireflies {
    changes: ChangeReader<Swarm>,
    files: EventReader<AssetEvent>,
    /// The entity of each record.
    slots: Vec<Option<Entity>>,
    swarms: GpuBuffer<SwarmRecord>,
    /// Each fly's position, and whether it is alive. Only the GPU writes them.
    flies: GpuBuffer<Vec4>,
    shaders: [Handle<Shader>; 2],
}

impl Fireflies {
    fn new(scene: &mut Scene) -> Self {
        let files = [("fly.glsl", include_str!("fly.glsl")), ("glow.glsl", include_str!("glow.glsl"))];
        let shader = |(name, code): (&str, &str)| {
            Handle::new(Shader::default().with_code(name, &format!("{}#line 1\n{code}", include_str!("records.glsl"))))
        };
        let (changes, shaders, (slots, swarms, flies)) = (scene.change_reader(), files.map(shader), Default::default());
        Self { changes, files: scene.events().reader(), slots, swarms, flies, shaders }
    }
}

fn record(scene: &Scene, entity: Entity) -> Option<SwarmRecord> {
    let (swarm, hierarchy) = (scene.get::<Swarm>(entity)?, scene.hierarchy());
    let centre = hierarchy.world_transform(entity).filter(|_| hierarchy.is_visible(entity))?.translation.into();
    Some(SwarmRecord { centre, radius: swarm.radius * (1.0 + swarm.alarm), colors: swarm.palette.read().0 })
}

impl GpuPass for Fireflies {
    fn shaders(&self) -> &[Handle<Shader>] {
        &self.shaders
    }

    fn compute(&mut self, frame: &mut GpuFrame<'_>) -> scoria::Result {
        let Self { changes, files, slots, swarms, flies, shaders } = self;
        let scene = frame.scene;
        let mut write = |slot: usize, entity: Option<Entity>| {
            swarms.set(slot, entity.and_then(|it| record(scene, it)).unwrap_or(SwarmRecord::zeroed()));
        };
        for change in changes.read(scene.change_feed()) {
            let (before, now) = match change {
                Change::Added(entity, _) => (None, Some(entity)),
                Change::Removed(entity) => (Some(entity), None),
                other => (Some(other.entity()), Some(other.entity())),
            };
            let slot = slots.iter().position(|it| *it == before).unwrap_or(slots.len());
            slots.resize(slots.len().max(slot + 1), None);
            slots[slot] = now;
            write(slot, now);
        }
        // A palette may have loaded, or reloaded.
        if files.read().count() > 0 {
            slots.iter().enumerate().for_each(|(slot, &entity)| write(slot, entity));
        }

        let (count, time) = (swarms.len() as u32 * FLIES, *scene.resources.get::<Time>().expect("a scene has a clock"));
        flies.resize(count as usize);
        let arguments = [
            Argument::buffer("swarms", swarms),
            Argument::buffer("flies", flies),
            Argument::value("count", count),
            Argument::value("time", [time.elapsed as f32, time.delta]),
        ];
        frame.dispatch("fireflies: fly", &shaders[0], [count, 1, 1], arguments)
    }

    fn draw(&mut self, view: &mut GpuView<'_>) -> scoria::Result {
        let vertices = 6 * self.flies.len() as u32;
        let arguments = [Argument::buffer("swarms", &mut self.swarms), Argument::buffer("flies", &mut self.flies)];
        view.draw("fireflies: glow", &self.shaders[1], vertices, Blend::Add, arguments)
    }
}
