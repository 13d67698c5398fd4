//! Users' GLSL, for materials and passes, and its typed parameters.

use std::collections::BTreeMap;
use std::sync::Arc;

use bytes::Bytes;
use glam::{Vec2, Vec3, Vec4};
use serde::{Deserialize, Deserializer, Serialize};

use super::texture::Map;
use crate::asset::{Assets, Context, Handle, Source};
use crate::base::{Error, Result};
use crate::reflect::{AssetKind, FileEntry, FindFile, PART_RANK, saved_asset};

/// The code of a user's material or [`Pass`](crate::Pass). The manual says what the GLSL holds.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Shader {
    name: String,
    code: String,
    #[serde(deserialize_with = "by_identifier")]
    defines: BTreeMap<String, i32>,
    #[serde(deserialize_with = "by_identifier")]
    parameters: BTreeMap<String, Parameter>,
    #[serde(deserialize_with = "bound")]
    displacement: f32,
}

impl Shader {
    /// With this GLSL. `name` stands for the file in compile errors.
    pub fn with_code(self, name: &str, code: &str) -> Self {
        Self { name: name.to_owned(), code: code.trim_start_matches('\u{feff}').to_owned(), ..self }
    }

    /// With a member of the GLSL's `parameters`, whose type and default are those of `value`.
    pub fn with_parameter(mut self, name: &str, value: impl Into<Parameter>) -> Result<Self> {
        self.parameters.insert(identifier(name)?, value.into());
        Ok(self)
    }

    /// With a macro defined for the GLSL.
    pub fn with_define(mut self, name: &str, value: i32) -> Result<Self> {
        self.defines.insert(identifier(name)?, value);
        Ok(self)
    }

    /// With a `displace` function, which moves no vertex further than `bound`, in the mesh's units.
    /// Longer offsets are shortened to it, so culling stays right.
    pub fn with_displacement(self, bound: f32) -> Self {
        Self { displacement: if bound.is_finite() { bound.abs() } else { 0.0 }, ..self }
    }

    /// Its file's name and its GLSL, which is empty until that has loaded.
    #[doc(hidden)]
    pub fn code(&self) -> (&str, &str) {
        (&self.name, &self.code)
    }

    /// By name.
    #[doc(hidden)]
    pub fn defines(&self) -> &BTreeMap<String, i32> {
        &self.defines
    }

    /// The defaults, by name.
    pub fn parameters(&self) -> &BTreeMap<String, Parameter> {
        &self.parameters
    }

    /// Zero if it has no `displace` function.
    #[doc(hidden)]
    pub fn displacement(&self) -> f32 {
        self.displacement
    }

    /// Of all that decides its SPIR-V. It is never zero.
    #[doc(hidden)]
    pub fn code_hash(&self) -> u64 {
        let types: Vec<(&String, &str)> = self.parameters.iter().map(|it| (it.0, it.1.glsl_type())).collect();
        let declared = format!("{:?} {types:?} {}\n", self.defines, self.displacement > 0.0);
        xxhash_rust::xxh3::xxh3_64((declared + &self.code).as_bytes()) | 1
    }
}

/// A shader, and one material's or pass's values for its parameters.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ShaderInstance {
    shader: Handle<Shader>,
    #[serde(default)]
    values: BTreeMap<String, Parameter>,
}

impl ShaderInstance {
    /// With the shader's defaults.
    pub fn new(shader: impl Into<Handle<Shader>>) -> Self {
        Self { shader: shader.into(), values: BTreeMap::new() }
    }

    /// Fails unless the shader has a parameter of this name and type.
    pub fn set(&mut self, name: &str, value: impl Into<Parameter>) -> Result<()> {
        let (value, shader) = (value.into(), self.shader.read());
        match shader.parameters.get(name).map(Parameter::glsl_type) {
            Some(ty) if ty == value.glsl_type() => {
                self.values.insert(name.to_owned(), value);
                Ok(())
            }
            Some(ty) => Err(Error::Asset(format!("the parameter `{name}` is a {ty}, not a {}", value.glsl_type()))),
            None => Err(Error::Asset(format!("there is no parameter `{name}`, only {:?}", shader.parameters.keys()))),
        }
    }

    /// For each of the shader's parameters, in the order of their names.
    #[doc(hidden)]
    pub fn values_for<'a>(&'a self, shader: &'a Shader) -> impl Iterator<Item = &'a Parameter> {
        let own = |name: &String, default: &Parameter| {
            self.values.get(name).filter(|it| it.glsl_type() == default.glsl_type())
        };
        shader.parameters.iter().map(move |(name, default)| own(name, default).unwrap_or(default))
    }

    /// Its shader.
    pub fn shader(&self) -> &Handle<Shader> {
        &self.shader
    }

    /// The value that was set, if any.
    pub fn get(&self, name: &str) -> Option<&Parameter> {
        self.values.get(name)
    }
}

macro_rules! parameters {
    ($($variant:ident($ty:ty) = $glsl:literal,)*) => {
        /// The value of a shader's parameter.
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        #[non_exhaustive]
        pub enum Parameter {
            $(#[doc = concat!("In GLSL, `", $glsl, "`.")] $variant($ty),)*
        }

        impl Parameter {
            /// Its type's name in GLSL.
            #[doc(hidden)]
            pub fn glsl_type(&self) -> &'static str {
                match self {
                    $(Self::$variant(_) => $glsl,)*
                }
            }
        }

        $(impl From<$ty> for Parameter {
            fn from(value: $ty) -> Self {
                Self::$variant(value)
            }
        })*
    };
}

parameters! {
    Int(i32) = "int",
    Float(f32) = "float",
    Vec2(Vec2) = "vec2",
    Vec3(Vec3) = "vec3",
    Vec4(Vec4) = "vec4",
    Image(Map) = "Image",
}

impl Parameter {
    /// The bits of its numbers. An image has none.
    #[doc(hidden)]
    pub fn words(&self) -> &[u32] {
        bytemuck::cast_slice(match self {
            Self::Int(value) => bytemuck::bytes_of(value),
            Self::Float(value) => bytemuck::bytes_of(value),
            Self::Vec2(value) => bytemuck::bytes_of(value),
            Self::Vec3(value) => bytemuck::bytes_of(value),
            Self::Vec4(value) => bytemuck::bytes_of(value),
            Self::Image(_) => return &[],
        })
    }
}

/// Names are written into GLSL, so they may be nothing but names.
fn identifier(name: &str) -> Result<String> {
    match name.starts_with(|it: char| it.is_ascii_alphabetic())
        && name.chars().all(|it| it.is_ascii_alphanumeric() || it == '_')
    {
        true => Ok(name.to_owned()),
        false => Err(Error::Asset(format!("{name:?} is not a name in GLSL"))),
    }
}

fn by_identifier<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    from: D,
) -> std::result::Result<BTreeMap<String, T>, D::Error> {
    let all = BTreeMap::<String, T>::deserialize(from)?;
    all.keys().try_for_each(|name| identifier(name).map(drop)).map(|()| all).map_err(serde::de::Error::custom)
}

fn bound<'de, D: Deserializer<'de>>(from: D) -> std::result::Result<f32, D::Error> {
    f32::deserialize(from).map(|it| Shader::default().with_displacement(it).displacement)
}

impl Assets {
    /// The GLSL of a user's material. `declared` gives all of the shader but its name and code, so each call makes a
    /// new asset.
    pub fn shader(&self, source: impl Into<Source>, declared: Shader) -> Handle<Shader> {
        let read = |context: &Context<'_>, bytes: &Bytes, old: &Handle<Shader>| {
            Ok(old.read().clone().with_code(&context.path.to_string_lossy(), &String::from_utf8_lossy(bytes)))
        };
        self.load_into(source.into(), declared, Arc::new(read))
    }
}

saved_asset!(Handle<Shader>, AssetKind::part::<Shader>("Shader").with_file::<ShaderEntry>().with_rank(PART_RANK + 1));

#[derive(Serialize, Deserialize)]
struct ShaderEntry {
    path: String,
    #[serde(default)]
    declared: Shader,
}

impl FileEntry for ShaderEntry {
    const NAME: &str = "ShaderFile";
    type Asset = Handle<Shader>;

    fn new(path: String, asset: &Self::Asset) -> Self {
        Self { path, declared: asset.read().clone().with_code("", "") }
    }

    fn open(self, assets: &Assets, find: FindFile<'_>) -> std::result::Result<Self::Asset, String> {
        Ok(assets.shader(find(&self.path)?, self.declared))
    }
}
