//! Lights, in the units and with the falloff of `KHR_lights_punctual`.

use glam::Vec3;
use serde::{Deserialize, Serialize};

use crate::ecs::{Layers, Scene};

/// A light at its entity. Suns, spots and rectangles shine down -Z. Scale is ignored.
///
/// ```
/// # use {glam::*, scoria_engine::*};
/// let mut scene = Scene::new();
/// scene.spawn((Transform::at(1.0, 2.0, 1.0).looking_at(Vec3::ZERO), Light::sun(3.0).with_shadows()));
/// scene.spawn((Transform::at(0.0, 1.0, 0.0), Light::point(20.0).with_color([1.0, 0.6, 0.3]).with_range(8.0)));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
#[serde(default = "Light::candle")]
pub struct Light {
    /// Its shape.
    pub kind: LightKind,
    /// Linear RGB.
    pub color: Vec3,
    /// Lux for a sun; candela for the others.
    pub intensity: f32,
    /// The distance from its middle at which any but a sun has faded to nothing. Infinite by default, which makes every pixel pay
    /// for the light: give one wherever there are many.
    pub range: f32,
    /// Whether it casts shadows, within the renderer's budget. Lights from glTF files do.
    pub casts_shadows: bool,
    /// Set by a bake of all light. Surfaces whose [`Lightmap`](crate::Lightmap) has that take only its highlights.
    pub baked: bool,
}

/// The shape of a [`Light`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum LightKind {
    /// Parallel rays from far away.
    Sun,
    /// Shines in all directions.
    Point,
    /// Shines in a cone. Angles are in radians from its axis, up to a right angle.
    Spot {
        /// Where it starts to fade.
        inner: f32,
        /// Where it ends.
        outer: f32,
    },
    /// A ball, which shines in all directions. Sizes are in metres.
    Sphere {
        /// Half its width.
        radius: f32,
    },
    /// A cylinder along X, whose ends are dark.
    Tube {
        /// From end to end.
        length: f32,
        /// Half its thickness.
        radius: f32,
    },
    /// A panel that shines from its -Z side.
    Rectangle {
        /// Along X.
        width: f32,
        /// Along Y.
        height: f32,
    },
}

impl Light {
    /// A white sun.
    #[doc(alias("directional light", "DirectionalLight"))]
    pub fn sun(lux: f32) -> Self {
        Self::new(LightKind::Sun, lux)
    }

    /// A white point light.
    pub fn point(candela: f32) -> Self {
        Self::new(LightKind::Point, candela)
    }

    /// A white spot light. See [`LightKind::Spot`].
    pub fn spot(candela: f32, inner: f32, outer: f32) -> Self {
        Self::new(LightKind::Spot { inner, outer }, candela)
    }

    /// A white ball. See [`LightKind::Sphere`].
    #[doc(alias("area light", "soft shadows"))]
    pub fn sphere(candela: f32, radius: f32) -> Self {
        Self::new(LightKind::Sphere { radius }, candela)
    }

    /// A white tube, with so many candela seen from the side. See [`LightKind::Tube`].
    #[doc(alias = "area light")]
    pub fn tube(candela: f32, length: f32, radius: f32) -> Self {
        Self::new(LightKind::Tube { length, radius }, candela)
    }

    /// A white panel, with so many candela seen head on. See [`LightKind::Rectangle`].
    #[doc(alias("area light", "rect light"))]
    pub fn rectangle(candela: f32, width: f32, height: f32) -> Self {
        Self::new(LightKind::Rectangle { width, height }, candela)
    }

    fn candle() -> Self {
        Self::point(1.0)
    }

    pub(crate) fn new(kind: LightKind, intensity: f32) -> Self {
        Self { kind, color: Vec3::ONE, intensity, range: f32::INFINITY, casts_shadows: false, baked: false }
    }

    /// With this linear colour.
    pub fn with_color(self, color: impl Into<Vec3>) -> Self {
        Self { color: color.into(), ..self }
    }

    /// Casting shadows.
    pub fn with_shadows(self) -> Self {
        Self { casts_shadows: true, ..self }
    }

    /// With this range.
    pub fn with_range(self, range: f32) -> Self {
        Self { range, ..self }
    }
}

crate::impl_with!(Light);
crate::impl_bundle!(Light);

impl Scene {
    /// Those of the lights that name none.
    #[doc(hidden)]
    pub fn default_light_layers(&self) -> Layers {
        self.feed.of::<Light>().default_layers(&self.hierarchy)
    }
}
