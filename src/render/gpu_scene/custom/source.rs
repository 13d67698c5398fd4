//! Writes users' shaders as `shaders/shading/custom/users.glsl`. GLSL has no namespaces, so each one's global names get a suffix.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::LazyLock;

use glam::UVec2;
use regex_lite::Regex;
use scoria_engine::{Parameter, Shader};

use crate::render::common::{Glsl, WITHOUT_SHADERC};

const SOURCES: &[(&str, &str)] = &include!(concat!(env!("OUT_DIR"), "/sources.rs"));

const COMMENT: &str = r"//.*|/\*(?s:.)*?\*/";
static TOKEN: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(&format!(r"{COMMENT}|\w+|\S")).expect("the pattern is valid"));
/// Likewise, but a preprocessor line is one token. A macro's name is captured.
static DECLARING: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(&format!(r"{COMMENT}|#[ \t]*(?:define[ \t]+(\w+))?(?:\\\r?\n|.)*|\w+|\S")).expect("the pattern is valid")
});

/// The SPIR-V of one of the engine's programs, for the materials of one shader. For `cooked`, see [`Glsl::spirv`].
pub(crate) fn compile_alone(shader: &Shader, program: &str, cooked: Option<&Path>) -> Result<Vec<Vec<u8>>, String> {
    compile(&[shader], program, false, cooked)
}

/// Likewise for all surfaces, with these shaders. A package has one form of the program, with all of the game's.
pub(crate) fn compile_joined(
    shaders: &[&Shader],
    program: &str,
    cooked: Option<&Path>,
) -> Result<Vec<Vec<u8>>, String> {
    let by_hash: BTreeMap<[u8; 8], &Shader> = shaders.iter().map(|&it| (it.code_hash().to_le_bytes(), it)).collect();
    let key = Glsl { sources: SOURCES, program, macros: &["JOINS_USERS_SHADERS"] }.key();
    if let Some(mut parts) = key.shipped_parts()
        && parts.pop().is_some_and(|all| by_hash.keys().all(|it| all.as_chunks().0.contains(it)))
    {
        return Ok(parts);
    }
    let (hashes, shaders): (Vec<[u8; 8]>, Vec<&Shader>) = by_hash.into_iter().unzip();
    let stages = compile(&shaders, program, true, None)?;
    if let Some(folder) = cooked {
        key.ship_parts(folder, &[&stages[..], &[hashes.concat()]].concat()).map_err(|why| why.to_string())?;
    }
    Ok(stages)
}

/// Whether it has a function, or anything else, of that name.
pub(crate) fn declares(shader: &Shader, name: &str) -> bool {
    global_names(&format!("; {} ;", shader.code().1)).contains(name)
}

fn compile(shaders: &[&Shader], program: &str, is_joined: bool, cooked: Option<&Path>) -> Result<Vec<Vec<u8>>, String> {
    let (mut code, mut surfaces, mut displacements) = (String::new(), String::new(), String::new());
    for (number, shader) in shaders.iter().enumerate() {
        let (suffix, (names, load)) = (suffix(number), declare(number, shader, &mut code)?);
        let test = if is_joined {
            let UVec2 { x, y } = bytemuck::cast(shader.code_hash());
            format!("if (scene.materials.at[material].shader_hash == uvec2({x}u, {y}u))")
        } else {
            String::new()
        };
        if names.contains("surface") || shader.displacement() == 0.0 {
            surfaces += &format!("{test} {{ {load}\n#line 1 \"call{suffix}\"\nsurface{suffix}(it, at); }}\n");
        }
        if shader.displacement() > 0.0 {
            displacements +=
                &format!("{test} {{ {load}\n#line 1 \"call{suffix}\"\noffset = displace{suffix}(at); }}\n");
        }
    }
    let find = "uint numbers = scene.materials.at[material].parameters;
        uint images = scene.materials.at[material].maps + bitCount(scene.materials.at[material].map_mask);";
    let users = format!(
        "#include \"shading/custom/interface.glsl\"\n{code}
        void custom_surface(GpuSceneBuffers scene, uint material, inout Surface it, Point at) {{ {find}\n{surfaces}}}
        vec3 custom_displace(GpuSceneBuffers scene, uint material, Vertex at) {{ {find} vec3 offset = vec3(0.0);\n{displacements}return offset; }}\n"
    );
    let sources = [&[("shading/custom/users.glsl", users.as_str())], SOURCES].concat();
    let macros = [(!is_joined).then_some("USERS_SHADER"), (!displacements.is_empty()).then_some("USERS_DISPLACE")];
    let macros: Vec<&str> = macros.into_iter().flatten().collect();
    Glsl { sources: &sources, program, macros: &macros }.spirv(cooked).map_err(|why| explain(&why, shaders))
}

/// The SPIR-V of the program that runs one pass, and whether that is in the form of a compute shader.
pub(crate) fn compile_pass(shader: &Shader, cooked: Option<&Path>) -> Result<(Vec<Vec<u8>>, bool), String> {
    let (mut code, suffix) = (String::new(), suffix(0));
    let (names, load) = declare(0, shader, &mut code)?;
    let computes = names.contains("compute");
    let call = if computes { format!("compute{suffix}(at);") } else { format!("write(at.index, pass{suffix}(at));") };
    let users =
        format!("{code}void run_pass(PassValues scene, Pixel at) {{ uint images = 0, numbers = 0; {load}\n{call} }}\n");
    let sources = [&[("post/custom_pass/users.glsl", users.as_str())], SOURCES].concat();
    let stages = Glsl { sources: &sources, program: "custom_pass/run", macros: &[] }.spirv(cooked);
    Ok((stages.map_err(|why| explain(&why, &[shader]))?, computes))
}

/// Adds a shader to `code`. Returns its global names, and the statements that load its parameters.
fn declare(number: usize, shader: &Shader, code: &mut String) -> Result<(BTreeSet<String>, String), String> {
    let (file, text) = shader.code();
    if text.contains('\0') {
        return Err(format!("{file}: it is not UTF-8 text"));
    }
    let defines: String = shader.defines().iter().map(|(name, value)| format!("#define {name} {value}\n")).collect();
    let (suffix, text) = (suffix(number), format!("{defines}#line 1 \"file{}\"\n{text}\n", suffix(number)));
    let mut names = global_names(&text);
    names.insert("parameters");
    let (members, load) = parameters(shader, &suffix);
    *code += &format!(
        "struct Parameters{suffix} {{ bool unusedZ; {members}}} parameters{suffix};\n{}",
        rename(&text, &names, &suffix)
    );
    // What follows would be blamed on the file's last line.
    *code += &format!("#line 1 \"call{suffix}\"\n");
    Ok((names.into_iter().map(String::from).collect(), load))
}

fn suffix(number: usize) -> String {
    format!("Zu{number}Z")
}

/// The compiler's first complaint, in the user's own names.
fn explain(message: &str, shaders: &[&Shader]) -> String {
    if let ([only], WITHOUT_SHADERC) = (shaders, message) {
        return format!("{}: {message}", only.code().0);
    }
    let line = message
        .lines()
        .find(|line| line.contains(": error: ") || line.contains(": warning: "))
        .unwrap_or(message)
        .trim();
    for (number, shader) in shaders.iter().enumerate() {
        let (file, plain) = (shader.code().0, line.replace(&suffix(number), ""));
        if line.starts_with(&format!("file{}", suffix(number))) {
            return format!("{file}{}", &plain["file".len()..]);
        }
        if line.starts_with(&format!("call{}", suffix(number))) || shaders.len() == 1 {
            return format!(
                "{file}: a function that the engine calls is missing, unclosed or of another form: {}",
                plain.split_once(": error: ").map_or(&*plain, |it| it.1)
            );
        }
    }
    line.to_owned()
}

/// The members of a shader's `parameters`, and the statements that load them.
fn parameters(shader: &Shader, suffix: &str) -> (String, String) {
    let (mut members, mut load) = (String::new(), String::new());
    for (name, default) in shader.parameters() {
        let ty = default.glsl_type();
        let value = match default {
            Parameter::Image(_) => "scene.maps.at[images++]".to_owned(),
            Parameter::Int(_) => "int(scene.parameters.at[numbers++])".to_owned(),
            floats => format!(
                "{ty}({})",
                vec!["uintBitsToFloat(scene.parameters.at[numbers++])"; floats.words().len()].join(", ")
            ),
        };
        members += &format!("{ty} {name}; ");
        load += &format!("parameters{suffix}.{name} = {value}; ");
    }
    (members, load)
}

fn is_comment(token: &str) -> bool {
    token.starts_with("//") || token.starts_with("/*")
}

fn is_name(token: &str) -> bool {
    token.starts_with(|it: char| it.is_ascii_alphabetic() || it == '_')
}

/// Its macros; and its functions, variables and structs, which are the names that follow a type outside all brackets.
fn global_names(text: &str) -> BTreeSet<&str> {
    let (mut names, mut tokens) = (BTreeSet::new(), Vec::new());
    for found in DECLARING.captures_iter(text) {
        names.extend(found.get(1).map(|name| name.as_str()));
        tokens.extend(found.get(0).map(|it| it.as_str()).filter(|it| !is_comment(it) && !it.starts_with('#')));
    }
    let mut depth = 0;
    for &[before, token, after] in tokens.array_windows() {
        depth += i32::from("([{".contains(before)) - i32::from(")]}".contains(before));
        let follows_type = (is_name(before) && before != "const") || "],}".contains(before);
        if depth == 0
            && follows_type
            && is_name(token)
            && "(=;[,{".contains(after)
            && !(before == "}" && "([".contains(after))
        {
            names.insert(token);
        }
    }
    names
}

/// Members of structs keep their names, where they are declared and after a dot.
fn rename(text: &str, names: &BTreeSet<&str>, suffix: &str) -> String {
    let tokens: Vec<_> = TOKEN.find_iter(text).filter(|it| !is_comment(it.as_str())).collect();
    let (mut renamed, mut copied, mut in_struct) = (String::new(), 0, false);
    for (index, token) in tokens.iter().enumerate() {
        let near = |index: usize| tokens.get(index).map_or("", |it| it.as_str());
        in_struct = (in_struct || token.as_str() == "struct") && token.as_str() != "}";
        let is_member = near(index.wrapping_sub(1)) == "." || (in_struct && [";", ",", "["].contains(&near(index + 1)));
        if names.contains(token.as_str()) && !is_member {
            renamed.extend([&text[copied..token.end()], suffix]);
            copied = token.end();
        }
    }
    renamed + &text[copied..]
}
