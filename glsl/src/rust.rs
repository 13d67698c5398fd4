//! Writes reflected shaders as Rust source.

use std::collections::BTreeMap;

use crate::Result;
use crate::compile::Stage;
use crate::reflect::{Access, Interface, Member, Type};

#[derive(Default)]
pub(crate) struct Bindings {
    structs: BTreeMap<String, String>,
    items: String,
    customisable: String,
    joining: String,
    programs: String,
}

pub(crate) struct BuiltStage {
    pub(crate) stage: Stage,
    pub(crate) interface: Interface,
}

pub(crate) fn spirv_file(shader: &str, stage: Stage) -> String {
    format!("{}.{}.spv", shader.replace('/', "."), stage.name())
}

/// Whether it has a second form, with `RAY_QUERIES` defined.
pub(crate) fn casts_rays(source: &str) -> bool {
    source.lines().any(|it| it == "CASTS_RAYS")
}

/// The name of that.
pub(crate) fn ray_query_form(shader: &str) -> String {
    format!("{shader}.rays")
}

/// From a line of the form `FOR_EACH_USERS_SHADER(ROLES)`.
pub(crate) fn users_roles(source: &str) -> Option<&str> {
    source.lines().find_map(|it| it.strip_prefix("FOR_EACH_USERS_SHADER(")?.strip_suffix(')'))
}

/// From each line of the form `TARGET(COLOR, DEPTH, SAMPLES, STATE)`, where several colours are joined by `+`.
fn targets(source: &str) -> Result<String> {
    let format = |name: &str| match name {
        "SCREEN" => "scoria_vk::Targets::SCREEN".to_owned(),
        "NONE" => "scoria_vk::Format::UNDEFINED".to_owned(),
        _ => format!("scoria_vk::Format::{name}"),
    };
    let mut all = String::new();
    for line in source.lines().filter_map(|it| it.strip_prefix("TARGET(")?.strip_suffix(')')) {
        let [color, depth, samples, state] = line.split(", ").collect::<Vec<_>>()[..] else {
            return Err(format!("TARGET({line}) needs four arguments").into());
        };
        let (colors, depth) = (color.split(" + ").map(format).collect::<Vec<_>>().join(", "), format(depth));
        all +=
            &format!("scoria_vk::Targets::new(&[{colors}], {depth}, {samples}, scoria_vk::BlendDepthState::{state}), ");
    }
    if all.is_empty() { Err("it has no TARGET line".into()) } else { Ok(all) }
}

impl Bindings {
    /// Takes each line of the form `EXPORT uint NAME = VALUE;`.
    pub(crate) fn add_constants(&mut self, source: &str) {
        let declarations = source.lines().filter_map(|line| line.strip_prefix("EXPORT uint ")?.split_once(';'));
        for (name, value) in declarations.filter_map(|(declaration, _)| declaration.split_once(" = ")) {
            self.items += &format!("pub(crate) const {name}: u32 = {};\n", value.trim_end_matches('u'));
        }
    }

    pub(crate) fn add_shader(&mut self, shader: &str, source: &str, stages: &[BuiltStage]) -> Result<()> {
        let name: String = shader.split(['/', '_']).map(|word| word[..1].to_uppercase() + &word[1..]).collect();
        let Interface { params, group_size, .. } = &stages[0].interface;
        let mut body = String::new();
        for (index, member) in (0..).zip(params) {
            let users = stages.iter().filter(|it| it.interface.used.contains(&index));
            let flags: Vec<String> = users.map(|it| format!("scoria_vk::Stages::{}", it.stage.name())).collect();
            if flags.is_empty() {
                return Err(format!("the parameter `{}` is never used", member.name).into());
            }
            bind(member, "self", 0, &flags.join(" | "), &mut body);
        }
        let spirv = |it: &BuiltStage| format!("include_bytes!({:?})", spirv_file(shader, it.stage));
        let code = match stages {
            [vertex, fragment] => {
                format!(
                    "Draw {{ vertex: {}, fragment: {}, targets: &[{}] }}",
                    spirv(vertex),
                    spirv(fragment),
                    targets(source)?
                )
            }
            _ => {
                let other = format!("Some(include_bytes!({:?}))", spirv_file(&ray_query_form(shader), Stage::Compute));
                let other = if casts_rays(source) { &other } else { "None" };
                format!(
                    "Compute {{ spirv: {}, with_ray_queries: {other}, group_size: {group_size:?} }}",
                    spirv(&stages[0])
                )
            }
        };
        let reads = stages.iter().fold(0, |bits, it| bits | it.interface.reads);
        let (atomics, is_offline) =
            (stages.iter().any(|it| it.interface.has_wide_atomics), source.lines().any(|it| it == "OFFLINE"));
        let (ty, program) = (self.declare(&name, params)?.replace("'a", "'_"), name.to_uppercase() + "_PROGRAM");
        self.items += &format!(
            "static {program}: scoria_vk::Program = scoria_vk::Program {{
    name: {shader:?}, code: scoria_vk::Code::{code}, reads: {reads:#x}, needs_wide_atomics: {atomics}, is_offline: {is_offline},
}};
impl scoria_vk::Shader for {ty} {{
    fn program() -> &'static scoria_vk::Program {{ &{program} }}
    fn bind(self, to: &mut scoria_vk::Binder<'_>) {{\n{body}    }}\n}}\n"
        );
        self.programs += &format!("&{program}, ");
        if let Some(roles) = users_roles(source) {
            self.customisable += &format!("(&{program}, {roles}), ");
        }
        if source.lines().any(|it| it == "JOINS_USERS_SHADERS") {
            self.joining += &format!("&{program}, ");
        }
        Ok(())
    }

    pub(crate) fn finish(self) -> String {
        let customisable =
            format!("pub(crate) static CUSTOMISABLE: &[(&scoria_vk::Program, u32)] = &[{}];\n", self.customisable);
        let programs = format!("pub(crate) static PROGRAMS: &[&scoria_vk::Program] = &[{}];\n", self.programs);
        let joining = format!("pub(crate) static JOINING: &[&scoria_vk::Program] = &[{}];\n", self.joining);
        self.structs.into_values().collect::<String>() + &self.items + &customisable + &joining + &programs
    }

    /// Declares a struct once, and returns its type. One without resources is a record, with GLSL's scalar layout:
    /// all its fields align to four bytes, so `repr(C)` gives the same offsets.
    fn declare(&mut self, name: &str, members: &[Member]) -> Result<String> {
        let mut fields = String::new();
        for member in members {
            fields += &format!("    pub(crate) {}: {},\n", member.name, self.spell(&member.ty)?);
        }
        let (attributes, ty) = match () {
            () if members.iter().any(|it| is_written(&it.ty)) => ("", format!("{name}<'a>")),
            () if fields.contains("'a") => ("#[derive(Clone, Copy)]", format!("{name}<'a>")),
            () => ("#[repr(C)] #[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]", name.to_owned()),
        };
        let declaration = format!("{attributes}\npub(crate) struct {ty} {{\n{fields}}}\n");
        match *self.structs.entry(name.to_owned()).or_insert_with(|| declaration.clone()) == declaration {
            true => Ok(ty),
            false => Err(format!("another shader has a different struct named `{name}`").into()),
        }
    }

    fn spell(&mut self, ty: &Type) -> Result<String> {
        Ok(match ty {
            Type::Scalar(scalar) => (*scalar).to_owned(),
            Type::Vector("f32", count @ (2 | 3)) => format!("glam::Vec{count}"),
            Type::Vector("u32", count) => format!("glam::UVec{count}"),
            // glam's Vec4 aligns to 16 bytes.
            Type::Vector(scalar, count) => format!("[{scalar}; {count}]"),
            Type::Array(element, count) => format!("[{}; {count}]", self.spell(element)?),
            Type::Struct(name, members) => self.declare(name, members)?,
            Type::Buffer(element, Access::Read) => format!("&'a scoria_vk::BufferHandle<{}>", self.spell(element)?),
            Type::Buffer(element, _) => format!("&'a mut scoria_vk::BufferHandle<{}>", self.spell(element)?),
            Type::Texture => "&'a scoria_vk::ImageHandle".to_owned(),
            Type::AccelerationStructure => "&'a scoria_vk::StructureHandle".to_owned(),
            Type::Storage => "&'a mut scoria_vk::ImageHandle".to_owned(),
        })
    }
}

fn holds_resources(ty: &Type) -> bool {
    match ty {
        Type::Struct(_, members) => members.iter().any(|member| holds_resources(&member.ty)),
        Type::Array(item, _) => holds_resources(item),
        _ => matches!(ty, Type::Buffer(..) | Type::Texture | Type::Storage | Type::AccelerationStructure),
    }
}

fn is_written(ty: &Type) -> bool {
    match ty {
        Type::Struct(_, members) => members.iter().any(|member| is_written(&member.ty)),
        Type::Array(item, _) => is_written(item),
        Type::Buffer(_, Access::Read) => false,
        _ => matches!(ty, Type::Buffer(..) | Type::Storage),
    }
}

/// Appends the calls that put `owner.member` into the parameter block and declare its access.
fn bind(member: &Member, owner: &str, base: u32, stages: &str, body: &mut String) {
    let (field, offset) = (format!("{owner}.{}", member.name), base + member.offset);
    let method = match &member.ty {
        Type::Struct(_, members) if holds_resources(&member.ty) => {
            return members.iter().for_each(|inner| bind(inner, &field, offset, stages, body));
        }
        Type::Array(item, count) if let Type::Texture | Type::Storage = **item => {
            let method = if let Type::Texture = **item { "sample" } else { "store" };
            let offsets = format!("({offset}..).step_by(4).take({count})");
            return *body +=
                &format!("        {offsets}.zip({field}).for_each(|(at, it)| to.{method}(at, it, {stages}));\n");
        }
        Type::Buffer(_, Access::Read) => "read",
        Type::Buffer(_, Access::Write) => "write",
        Type::Buffer(_, Access::Modify) => "modify",
        Type::Buffer(_, Access::Accumulate) => "accumulate",
        Type::Texture => "sample",
        Type::Storage => "store",
        Type::AccelerationStructure => "trace",
        _ => return *body += &format!("        to.value({offset}, &{field});\n"),
    };
    *body += &format!("        to.{method}({offset}, {field}, {stages});\n");
}
