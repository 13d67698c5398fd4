//! Decides where probes go, from what a renderer says that they see.

use std::sync::Arc;

use glam::{IVec3, UVec3, Vec3, Vec4};
use half::f16;
use rustc_hash::{FxHashMap, FxHashSet};

use super::sight::Sight;
use super::tetrahedra::{GHOSTS, Tetrahedra};
use super::{MOST_PROBES, PROBE_WALLS, ProbeLayout, ProbeSettings, ProbeVolume, Probes};
use crate::asset::Handle;
use crate::base::{Aabb, Error, Packed, Result};
use crate::gi::static_geometry::StaticGeometry;
use crate::graphics::Conditions;
use crate::reflect::Shared;

const USUAL_COUNT: f32 = 2000.0;
/// As a share of the spacing.
const LONGEST_MOVE: f32 = 0.9;
/// The rounds in which probes move. In all but the last, automatic ones also put new ones before their walls.
const MOVES: u32 = 3;
/// As a share of the spacing. Two points in a cell this wide cannot both keep their distance from a wall between them.
const ONE_PLACE: f32 = 0.12;
/// In cubic spacings. A probe with less room, and under `DARK` times the median light, is taken to be shut in.
const CUPBOARD: f32 = 8.0;
const DARK: f32 = 0.02;

/// Probes on their way to their places.
pub struct ProbePlan {
    /// See `Probes`.
    places: Vec<Vec4>,
    homes: Vec<Vec3>,
    bounds: Aabb,
    spacing: f32,
    cells: UVec3,
    layout: ProbeLayout,
    /// For each, whether it has little room.
    cramped: Vec<bool>,
    conditions: Handle<Conditions>,
    round: u32,
}

fn refuse<T>(cause: impl Into<String>) -> Result<T> {
    Err(Error::Asset(format!("probes cannot be baked: {}", cause.into())))
}

fn padded(bounds: Aabb, by: Vec3) -> Aabb {
    Aabb { min: bounds.min - by, max: bounds.max + by }
}

/// Each cell of a box with its middle, along X first.
fn lattice(area: Aabb, cells: UVec3) -> impl Iterator<Item = (UVec3, Vec3)> {
    let cell = move |it: u32| UVec3::new(it % cells.x, it / cells.x % cells.y, it / cells.x / cells.y);
    (0..cells.element_product())
        .map(cell)
        .map(move |it| (it, area.min + (area.max - area.min) * (it.as_vec3() + 0.5) / cells.as_vec3()))
}

/// At which a box holds about so many cells, however flat it is.
fn spacing_for(bounds: Aabb, count: f32) -> f32 {
    let size = bounds.max - bounds.min;
    let spacings = std::iter::successors(Some(size.max_element()), |it| Some(it * 0.95)).take(300);
    spacings.take_while(|&it| it > 0.0 && (size / it + 1.0).element_product() <= count.max(8.0)).last().unwrap_or(1.0)
}

impl ProbePlan {
    /// With the probes at their first places.
    pub fn new(static_geometry: &StaticGeometry, settings: &ProbeSettings) -> Result<Self> {
        let points = if let ProbeLayout::Points(points) = &settings.layout { Some(points) } else { None };
        if let Some(point) = points.into_iter().flatten().find(|it| !it.abs().cmplt(Vec3::splat(1e9)).all()) {
            return refuse(format!("the point {point} is not finite, or too far"));
        }
        let (around, count) = points
            .map_or((static_geometry.bounds, USUAL_COUNT), |it| (Aabb::around(it.iter().copied()), it.len() as f32));
        let Some(around) = settings.bounds.or(around).filter(|_| count > 0.0) else {
            return refuse(if points.is_some() {
                "there are no points"
            } else {
                "the scene has nothing that stands still"
            });
        };
        let spacing = settings.spacing.unwrap_or_else(|| spacing_for(around, count));
        if !(1e-6..1e9).contains(&spacing)
            || !around.min.cmple(around.max).all()
            || !around.half_size().length().is_finite()
        {
            return refuse(format!("a spacing of {spacing} from {} to {} makes no sense", around.min, around.max));
        }
        // Outer surfaces need probes before them, and a flat box needs a height.
        let bounds = padded(
            around,
            if settings.bounds.is_some() {
                (0.5 * spacing - around.half_size()).max(Vec3::ZERO)
            } else {
                Vec3::splat(spacing)
            },
        );
        let cells = ((bounds.max - bounds.min) / spacing).round().max(Vec3::ONE);
        let count = points.map_or(cells.element_product(), |it| it.len() as f32);
        if count > MOST_PROBES as f32 {
            return refuse(format!(
                "{count} are past the limit of {MOST_PROBES} for one volume. Use a wider spacing, or several"
            ));
        }
        let homes = points.cloned().unwrap_or_else(|| lattice(bounds, cells.as_uvec3()).map(|it| it.1).collect());
        // A probe that lay exactly in a wall would see both its sides.
        let places = homes.iter().map(|&it| (it + spacing * Vec3::new(0.0011, 0.0017, 0.0023)).extend(1.0)).collect();
        let (layout, conditions) = (settings.layout.clone(), static_geometry.conditions.clone());
        Ok(Self {
            places,
            homes,
            bounds,
            spacing,
            cells: cells.as_uvec3(),
            layout,
            cramped: Vec::new(),
            conditions,
            round: 0,
        })
    }

    /// The last number is zero for one that is not used.
    pub fn places(&self) -> &[Vec4] {
        &self.places
    }

    /// Between neighbours.
    pub fn spacing(&self) -> f32 {
        self.spacing
    }

    /// Takes what each sees. True once they all stay where they are.
    pub fn settle(&mut self, sights: impl Iterator<Item = Sight>) -> Result<bool> {
        self.round += 1;
        self.cramped.clear();
        let (spacing, is_automatic) = (self.spacing, self.layout == ProbeLayout::Automatic);
        let thinned = if self.round == 1 && is_automatic { self.cells } else { UVec3::ZERO };
        let mut is_sparse = lattice(self.bounds, thinned).map(|it| (it.0 % 2).max_element() == 0);
        let mut wanted = Vec::new();
        for ((place, home), sight) in self.places.iter_mut().zip(&self.homes).zip(sights) {
            // Whoever gives the points may want them in a narrow place.
            let exit = sight.way_out(spacing, !matches!(self.layout, ProbeLayout::Points(_)));
            let is_last = self.round > MOVES;
            let step = exit.unwrap_or_else(|| sight.step(spacing, is_automatic));
            let moved = place.truncate() + if is_last { Vec3::ZERO } else { step };
            let is_spare = is_sparse.next() == Some(false) && sight.clearance > 1.5 * spacing;
            let is_lost = exit.is_some() && (is_last || moved.distance(*home) > LONGEST_MOVE * spacing);
            *place = if is_spare || is_lost || place.w == 0.0 { place.with_w(0.0) } else { moved.extend(1.0) };
            self.cramped.push(sight.room < CUPBOARD && !matches!(self.layout, ProbeLayout::Points(_)));
            if is_automatic && self.round < MOVES && exit.is_none() && place.w > 0.0 {
                wanted.extend(sight.before_walls(spacing, step).map(|it| moved + it));
            }
        }
        self.add(wanted);
        if self.places.iter().all(|it| it.w == 0.0) {
            return refuse("they all lie inside things, or behind surfaces that have no back");
        }
        Ok(self.round > MOVES)
    }

    /// Those within the bounds that are not there yet, as far as the limit allows.
    fn add(&mut self, wanted: Vec<Vec3>) {
        let cell = |it: Vec3| ((it - self.bounds.min) / (ONE_PLACE * self.spacing)).floor().as_ivec3();
        let mut taken: FxHashSet<IVec3> =
            self.places.iter().filter(|it| it.w > 0.0).map(|it| cell(it.truncate())).collect();
        let is_new = |it: &Vec3| it.clamp(self.bounds.min, self.bounds.max) == *it && taken.insert(cell(*it));
        let (first, room) = (self.homes.len(), MOST_PROBES.saturating_sub(self.homes.len()));
        self.homes.extend(wanted.into_iter().filter(is_new).take(room));
        self.places.extend(self.homes[first..].iter().map(|it| it.extend(1.0)));
    }

    /// A probe that is shut in a cupboard lights nothing that is seen, and would blacken the nooks around.
    fn drop_shut_in(&mut self, light: &[[Vec3; 9]]) {
        let mean = |it: &[Vec3; 9]| it[0].element_sum();
        let mut means: Vec<f32> =
            light.iter().zip(&self.places).filter(|it| it.1.w > 0.0).map(|it| mean(it.0)).collect();
        let middle = means.len() / 2;
        let dark = DARK * *means.select_nth_unstable_by(middle, f32::total_cmp).1;
        for ((place, light), &is_cramped) in self.places.iter_mut().zip(light).zip(&self.cramped) {
            place.w *= f32::from(!(is_cramped && mean(light) < dark));
        }
    }

    /// With the nine terms and the walls of each.
    pub fn finish(mut self, light: &[[Vec3; 9]], walls: &[[u32; PROBE_WALLS]]) -> ProbeVolume {
        self.drop_shut_in(light);
        let Self { mut places, bounds, spacing, mut cells, layout, conditions, .. } = self;
        let mut order: Vec<usize> = (0..places.len()).collect();
        let tetrahedra = (layout != ProbeLayout::Grid).then(|| {
            let key = |it: Vec3| it.to_array().map(f32::to_bits);
            let used = places.iter().enumerate().filter(|it| it.1.w > 0.0).map(|(index, it)| (index, it.truncate()));
            let indices: FxHashMap<[u32; 3], usize> = used.clone().map(|(index, it)| (key(it), index)).collect();
            let mesh = Tetrahedra::new(used.map(|it| it.1));
            order = mesh.points.iter().map(|&it| indices.get(&key(it)).copied().unwrap_or(0)).collect();
            let (ghosts, real) = mesh.points.split_at(GHOSTS);
            let directions = ghosts.iter().map(|it| (it.signum() * spacing).extend(0.0));
            places = directions.chain(real.iter().map(|it| it.extend(1.0))).collect();
            mesh
        });
        let scale = light.as_flattened().iter().map(|it| it.abs().max_element()).fold(1e-30, f32::max) / 30_000.0;
        let pack = |terms: &[Vec3; 9]| {
            let mut halves = [f16::ZERO; 28];
            halves
                .iter_mut()
                .zip(bytemuck::cast_slice::<Vec3, f32>(terms))
                .for_each(|(to, from)| *to = f16::from_f32(from / scale));
            bytemuck::cast(halves)
        };
        let (mut starts, mut last) = (Vec::new(), 0);
        if let Some(mesh) = &tetrahedra {
            cells = ((bounds.max - bounds.min) / spacing_for(bounds, 2.0 * places.len() as f32))
                .ceil()
                .as_uvec3()
                .max(UVec3::ONE);
            for (_, middle) in lattice(bounds, cells) {
                last = mesh.locate(middle, last);
                starts.push(last);
            }
        }
        let probes = Probes {
            area: bounds,
            cells,
            spacing,
            scale,
            places: Packed(places),
            light: Packed(order.iter().map(|&it| pack(&light[it])).collect()),
            walls: Packed(order.iter().flat_map(|&it| walls[it]).collect()),
            tetrahedra: Packed(tetrahedra.map(|it| bytemuck::cast_vec(it.cells)).unwrap_or_default()),
            starts: Packed(starts),
            stamps: Packed::default(),
        };
        ProbeVolume { bounds, fade: 0.5 * spacing, probes: Shared(Arc::new(probes)), conditions: Some(conditions) }
    }
}
