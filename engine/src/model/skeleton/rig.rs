//! All that can be posed in a file, laid out as one flat array of slots.
//!
//! Each joint, and each node that a clip moves, is a row of three slots: translation, rotation and scale. After the
//! rows come a slot for each morph weight, and one for each animated property of a material, light or camera.

use std::ops::Range;
use std::sync::{Arc, OnceLock, Weak};

use glam::{Affine3A, Quat, Vec4};
use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};

use super::bones::BoneMap;
use super::clip::{Clip, Track};
use super::property::Property;
use crate::base::{Error, Result, unknown};
use crate::ecs::{Name, Transform};
use crate::spawn::{NodeIndex, Traits};

#[derive(Clone)]
pub(crate) struct Row {
    pub(crate) name: Name,
    /// The nearest ancestor that is a row. It comes earlier.
    pub(crate) parent: Option<u32>,
}

#[derive(Clone)]
pub(crate) struct Skin {
    pub(crate) rows: Vec<u32>,
    /// At least one for each row.
    pub(crate) inverse_binds: Arc<[Affine3A]>,
    /// Whether its joints at rest turn a mesh inside out.
    pub(crate) mirrored: bool,
}

#[derive(Clone, Default)]
pub(crate) struct Rig {
    pub(crate) rows: Vec<Row>,
    /// The rows before this are joints, or lie above or between joints. Their parents are those of the file.
    pub(crate) skeletal: usize,
    pub(crate) rest: Arc<[Vec4]>,
    pub(crate) skins: Vec<Skin>,
    /// The name of each morph weight.
    pub(crate) morphs: Vec<Name>,
    pub(crate) properties: Vec<Property>,
    pub(crate) clips: Vec<Clip>,
    pub(crate) derived: Derived,
}

/// What is worked out when it is first needed. A copy of a rig is made to be changed, so it starts afresh.
#[derive(Default)]
pub(crate) struct Derived {
    by_name: OnceLock<FxHashMap<Name, usize>>,
    keys: OnceLock<NodeIndex>,
    pub(crate) bones: OnceLock<BoneMap>,
    baked: Mutex<Vec<Baked>>,
    warnings: Mutex<FxHashSet<String>>,
}

impl Clone for Derived {
    fn clone(&self) -> Self {
        Self::default()
    }
}

/// How a clip was changed for this rig.
#[derive(Clone)]
pub(crate) enum Recipe {
    Retargeted(Weak<Rig>),
    InPlace { row: usize, turning: bool },
}

struct Baked {
    source: Weak<[Track]>,
    recipe: Recipe,
    clip: Arc<OnceLock<Result<Clip>>>,
}

/// Whether a row has this name only because the file gave it none.
pub(crate) fn is_made_up(name: &str) -> bool {
    name.strip_prefix("node_").is_some_and(|it| it.parse::<u32>().is_ok())
}

impl Rig {
    /// Of the skeletal rows.
    pub(crate) fn keys(&self) -> &NodeIndex {
        let traits = |(index, row): (usize, &Row)| Traits {
            name: if is_made_up(row.name.as_str()) { Name::default() } else { row.name.clone() },
            parent: self.parent(index),
            local: local(&self.rest, index).to_affine(),
            ..Traits::default()
        };
        let rows = self.rows[..self.skeletal].iter().enumerate();
        self.derived.keys.get_or_init(|| NodeIndex::new(rows.map(traits).collect()))
    }

    pub(crate) fn morph_slots(&self) -> Range<usize> {
        3 * self.rows.len()..3 * self.rows.len() + self.morphs.len()
    }

    /// The first row of this name.
    pub(crate) fn find(&self, name: &str) -> Option<usize> {
        let index = || self.rows.iter().enumerate().rev().map(|(row, it)| (it.name.clone(), row)).collect();
        self.derived.by_name.get_or_init(index).get(name).copied()
    }

    pub(crate) fn row(&self, name: &str) -> Result<usize> {
        self.find(name).ok_or_else(|| unknown("joint", name, self.rows.iter().map(|it| it.name.as_str())))
    }

    pub(crate) fn joint(&self, name: &str) -> Result<usize> {
        let joints = self.rows[..self.skeletal].iter().map(|it| it.name.as_str());
        self.find(name).filter(|&row| row < self.skeletal).ok_or_else(|| unknown("joint", name, joints))
    }

    pub(crate) fn parent(&self, row: usize) -> Option<usize> {
        self.rows[row].parent.map(|parent| parent as usize)
    }

    /// A row and then its ancestors.
    pub(crate) fn ancestry(&self, row: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(row), |&row| self.parent(row))
    }

    /// Fills `globals` with the transform of each skeletal row in the model's space.
    pub(crate) fn place(&self, values: &[Vec4], globals: &mut Vec<Affine3A>) {
        globals.clear();
        for (row, slots) in self.rows[..self.skeletal].iter().zip(values.as_chunks().0) {
            let local = to_transform(slots).to_affine();
            globals.push(row.parent.map_or(local, |parent| globals[parent as usize] * local));
        }
    }

    /// The same for one row. None is the model itself.
    pub(crate) fn global(&self, values: &[Vec4], row: Option<usize>) -> Affine3A {
        let chain = row.into_iter().flat_map(|row| self.ancestry(row));
        chain.fold(Affine3A::IDENTITY, |below, row| local(values, row).to_affine() * below)
    }

    /// Makes a changed clip once, for all who ask while its source lives.
    pub(crate) fn bake(&self, source: &Clip, recipe: Recipe, make: impl FnOnce() -> Result<Clip>) -> Result<Clip> {
        let source = Arc::downgrade(&source.tracks);
        let same = |it: &&Baked| {
            it.source.ptr_eq(&source)
                && match (&it.recipe, &recipe) {
                    (Recipe::Retargeted(a), Recipe::Retargeted(b)) => a.ptr_eq(b),
                    (Recipe::InPlace { row, turning }, Recipe::InPlace { row: other, turning: also }) => {
                        (row, turning) == (other, also)
                    }
                    _ => false,
                }
        };
        let mut baked = self.derived.baked.lock();
        let clip = baked.iter().find(same).map(|it| it.clip.clone()).unwrap_or_else(|| {
            let clip = Arc::<OnceLock<Result<Clip>>>::default();
            baked.retain(|it| it.source.strong_count() > 0);
            baked.push(Baked { source: source.clone(), recipe: recipe.clone(), clip: clip.clone() });
            clip
        });
        drop(baked);
        clip.get_or_init(make).clone()
    }

    /// Logs a fault once, however many characters have it.
    pub(crate) fn warn(&self, fault: &Error) {
        if self.derived.warnings.lock().insert(fault.to_string()) {
            log::warn!("{fault}");
        }
    }
}

pub(crate) fn local(values: &[Vec4], row: usize) -> Transform {
    to_transform(&values.as_chunks().0[row])
}

fn to_transform([translation, rotation, scale]: &[Vec4; 3]) -> Transform {
    Transform { translation: translation.truncate(), rotation: Quat::from_vec4(*rotation), scale: scale.truncate() }
}

pub(crate) fn to_slots(transform: &Transform) -> [Vec4; 3] {
    [transform.translation.extend(0.0), transform.rotation.into(), transform.scale.extend(0.0)]
}

/// That of a matrix without shear. One that is squashed flat has none.
pub(crate) fn rotation(matrix: &Affine3A) -> Quat {
    Quat::from_vec4(Vec4::from(matrix.to_scale_rotation_translation().1).normalize_or(Vec4::W))
}
