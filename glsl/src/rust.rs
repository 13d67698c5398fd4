//! Writes reflected shaders as Rust source.

use std::collections::BTreeMap;

use crate::Result;
use crate::compile::Stage;
use crate::reflect::{Access, Interface, Member, Type};

#[derive(Default)]
pub(crate) struct Bindings {
    structs: BTreeMap<String, String>,
    items: String,
    customisable: Vec<String>,
}

pub(crate) fn spirv_file(shader: &str, stage: Stage) -> String {
    format!("{}.{}.spv", shader.replace('/', "."), stage.name())
}

impl Bindings {
    /// Takes each line of the form `EXPORT uint NAME = VALUE;`.
    pub(crate) fn add_constants(&mut self, source: &str) {
        let declarations = source.lines().filter_map(|line| line.strip_prefix("EXPORT uint ")?.split_once(';'));
        for (name, value) in declarations.filter_map(|(declaration, _)| declaration.split_once(" = ")) {
            self.items += &format!("pub(crate) const {name}: u32 = {};\n", value.trim_end_matches('u'));
        }
    }

    pub(crate) fn add_shader(&mut self, shader: &str, stages: &[(Stage, Interface)]) -> Result<()> {
        let name: String = shader.split(['/', '_']).map(|word| word[..1].to_uppercase() + &word[1..]).collect();
        let Interface { params, group_size, .. } = &stages[0].1;
        if stages.iter().flat_map(|it| &it.1.functions).any(|it| it.starts_with("custom_")) {
            self.customisable.push(shader.to_owned());
        }
        let mut body = String::new();
        for (index, member) in (0..).zip(params) {
            let users = stages.iter().filter(|(_, interface)| interface.used.contains(&index));
            let flags: Vec<String> = users.map(|(stage, _)| format!("scoria_vk::Stages::{}", stage.name())).collect();
            if flags.is_empty() {
                return Err(format!("the parameter `{}` is never used", member.name).into());
            }
            bind(member, "self", 0, &flags.join(" | "), &mut body);
        }
        let include = |stage: Stage| format!("include_bytes!({:?})", spirv_file(shader, stage));
        let code = match stages[0].0 {
            Stage::Compute => format!("Compute {{ spirv: {}, group_size: {group_size:?} }}", include(Stage::Compute)),
            _ => format!("Draw {{ vertex: {}, fragment: {} }}", include(Stage::Vertex), include(Stage::Fragment)),
        };
        let ty = self.declare(&name, params)?.replace("'a", "'_");
        self.items += &format!(
            "impl scoria_vk::Shader for {ty} {{
    fn program() -> &'static scoria_vk::Program {{
        static PROGRAM: scoria_vk::Program = scoria_vk::Program {{ name: {shader:?}, code: scoria_vk::Code::{code} }};
        &PROGRAM
    }}
    fn bind(self, to: &mut scoria_vk::Binder<'_>) {{\n{body}    }}\n}}\n"
        );
        Ok(())
    }

    pub(crate) fn finish(self) -> String {
        let customisable = format!("pub(crate) const CUSTOMISABLE: &[&str] = &{:?};\n", self.customisable);
        self.structs.into_values().collect::<String>() + &self.items + &customisable
    }

    /// Declares a struct once, and returns its type. One without resources is a record, with GLSL's scalar layout:
    /// all its fields align to four bytes, so `repr(C)` gives the same offsets.
    fn declare(&mut self, name: &str, members: &[Member]) -> Result<String> {
        let mut fields = String::new();
        for member in members {
            fields += &format!("    pub(crate) {}: {},\n", member.name, self.spell(&member.ty)?);
        }
        let (attributes, ty) = match () {
            () if fields.contains("&'a mut") => ("", format!("{name}<'a>")),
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
            Type::Storage => "&'a mut scoria_vk::ImageHandle".to_owned(),
        })
    }
}

fn holds_resources(ty: &Type) -> bool {
    match ty {
        Type::Struct(_, members) => members.iter().any(|member| holds_resources(&member.ty)),
        _ => matches!(ty, Type::Buffer(..) | Type::Texture | Type::Storage),
    }
}

/// Appends the calls that put `owner.member` into the parameter block and declare its access.
fn bind(member: &Member, owner: &str, base: u32, stages: &str, body: &mut String) {
    let (field, offset) = (format!("{owner}.{}", member.name), base + member.offset);
    let method = match &member.ty {
        Type::Struct(_, members) if holds_resources(&member.ty) => {
            return members.iter().for_each(|inner| bind(inner, &field, offset, stages, body));
        }
        Type::Buffer(_, Access::Read) => "read",
        Type::Buffer(_, Access::Write) => "write",
        Type::Buffer(_, Access::Modify) => "modify",
        Type::Texture => "sample",
        Type::Storage => "store",
        _ => return *body += &format!("        to.value({offset}, &{field});\n"),
    };
    *body += &format!("        to.{method}({offset}, {field}, {stages});\n");
}
