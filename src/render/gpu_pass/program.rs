//! Compiles a game's own programs, and matches their parameters with arguments.

use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use scoria_engine::{Error, Handle, LoadState, Shader, WeakHandle};
use scoria_glsl::{Access, DynamicProgram, Parameter};
use scoria_vk::BlendDepthState::{self, Add, Multiply, Nearest, Over};
use scoria_vk::{BLOCK_LIMIT, Binder, BufferHandle, Format, Graph, Program, Stages, Targets, Variant};

use super::buffer::{Argument, Given};
use crate::error::Result;
use crate::render::common::{Built, Compiled, Glsl, Reloading};

const PRELUDE: &str = include_str!("../../../shaders/common/params.glsl");
/// What desktop GPUs allow.
const MOST_THREADS: u32 = 1024;

/// They have no code of their own, as each use is a variant.
static COMPUTE: Program = Program::dynamic("game's compute", None);
static DRAW: Program =
    Program::dynamic("game's draw", Some(&[target(Nearest), target(Over), target(Add), target(Multiply)]));

const fn target(mode: BlendDepthState) -> Targets {
    Targets::new(&[Format::R16G16B16A16_SFLOAT], Format::D32_SFLOAT, 1, mode)
}

/// By the id of the shader.
#[derive(Default)]
pub(crate) struct GamePrograms(FxHashMap<u64, Entry>);

struct Entry {
    shader: WeakHandle<Shader>,
    /// The last that was tried.
    revision: Option<u64>,
    program: Reloading<Arc<Interface>>,
    has_complained: bool,
}

struct Interface {
    draws: bool,
    group_size: [u32; 3],
    parameters: Vec<Parameter>,
}

/// A program with a value for each of its parameters.
pub(super) struct Bound<const DRAWS: bool> {
    compiled: Compiled<Arc<Interface>>,
    values: Vec<Value>,
}

enum Value {
    Buffer(BufferHandle<u32>),
    Bytes(Vec<u8>),
}

impl GamePrograms {
    /// Drops those whose shaders are gone.
    pub(super) fn sweep(&mut self) {
        self.0.retain(|_, it| it.shader.upgrade().is_some());
    }

    /// Takes a shader a step further, and says whether it has compiled or failed to.
    pub(super) fn is_settled(&mut self, graph: &mut Graph, handle: &Handle<Shader>) -> bool {
        let draws = seems_to_draw(&handle.read());
        self.entry(graph, handle, draws);
        !matches!(handle.state(), LoadState::Loading(_))
    }

    fn entry(&mut self, graph: &mut Graph, handle: &Handle<Shader>, draws: bool) -> &mut Entry {
        let (revision, shader) = (handle.revision(), handle.read());
        let entry = self.0.entry(handle.id()).or_insert_with(|| Entry {
            shader: handle.downgrade(),
            revision: None,
            program: Reloading::new(handle),
            has_complained: false,
        });
        if entry.revision.replace(revision) != Some(revision) && shader.code() != ("", "") {
            let shader = shader.clone();
            entry.program.start(if draws { &DRAW } else { &COMPUTE }, move || compile(&shader, draws, None));
        }
        if let Some(verdict) = entry.program.advance(graph) {
            entry.has_complained = verdict.is_err();
            handle.judge(verdict.map_err(|why| Error::Shader(format!("{}{why}", shader.code().0))));
        }
        entry
    }

    /// None if it cannot run. `defaults` serve for the values that have no argument.
    pub(super) fn bind<const DRAWS: bool>(
        &mut self,
        graph: &mut Graph,
        handle: &Handle<Shader>,
        mut arguments: Vec<Argument<'_>>,
        defaults: &[(&str, &[u8])],
    ) -> Result<Option<Bound<DRAWS>>> {
        let entry = self.entry(graph, handle, DRAWS);
        let Some(compiled) = entry.program.current.clone() else { return Ok(None) };
        if compiled.found.draws != DRAWS {
            entry.complain(handle, if DRAWS { "a compute shader cannot draw" } else { "it sets no `local_size_x`" });
            return Ok(None);
        }
        let mut values = Vec::new();
        for Parameter { name, size, access, .. } in &compiled.found.parameters {
            let default = || defaults.iter().find(|it| it.0 == name).map(|it| Given::Value(it.1.to_vec()));
            let given = arguments.iter().position(|it| it.name == name).map(|it| arguments.swap_remove(it).given);
            let fault = match (given.or_else(default), access) {
                (Some(Given::Buffer(buffer)), Some(_)) if buffer.record_size() == *size => {
                    values.push(Value::Buffer(buffer.words(graph)?));
                    continue;
                }
                (Some(Given::Value(bytes)), None) if bytes.len() == *size => {
                    values.push(Value::Bytes(bytes));
                    continue;
                }
                (None, _) => "was given no argument".into(),
                (_, Some(_)) => format!("needs a buffer whose records have {size} bytes"),
                (_, None) => format!("needs a value of {size} bytes"),
            };
            entry.complain(handle, &format!("the parameter `{name}` {fault}"));
            return Ok(None);
        }
        Ok(Some(Bound { compiled, values }))
    }
}

impl Entry {
    /// Once for each form of the shader.
    fn complain(&mut self, handle: &Handle<Shader>, why: &str) {
        if !std::mem::replace(&mut self.has_complained, true) {
            handle.judge(Err(Error::Shader(format!("{}: {why}", handle.read().code().0))));
        }
    }
}

fn seems_to_draw(shader: &Shader) -> bool {
    !shader.code().1.contains("local_size")
}

/// Writes its SPIR-V into a package.
pub(crate) fn cook_program(shader: &Shader, cooked: &Path) -> std::result::Result<(), String> {
    compile(shader, seems_to_draw(shader), Some(cooked)).map(drop).map_err(|why| format!("{}{why}", shader.code().0))
}

/// An error is what follows the file's name.
fn compile(shader: &Shader, draws: bool, cooked: Option<&Path>) -> std::result::Result<Built<Arc<Interface>>, String> {
    if shader.code().1.contains('\0') {
        return Err(": it is not UTF-8 text".into());
    }
    let defines: String = shader.defines().iter().map(|(name, value)| format!("#define {name} {value}\n")).collect();
    let text = format!("#version 460\n{PRELUDE}{defines}#line 1 \"file\"\n{}\n", shader.code().1);
    let explain = |why: String| match why.lines().find_map(|it| it.trim().strip_prefix("file:")) {
        Some(located) => format!(":{located}"),
        None => format!(": {}", why.trim()),
    };
    let sources = [(if draws { "game.draw.glsl" } else { "game.comp.glsl" }, text.as_str())];
    let stages = Glsl { sources: &sources, program: "game", macros: &[] }.spirv(cooked).map_err(explain)?;
    let DynamicProgram { stages, group_size, parameters } =
        scoria_glsl::reflect_dynamic(stages).map_err(|why| explain(why.to_string()))?;
    if let Some(it) = parameters.iter().find(|it| it.is_used_by[0] && it.access.is_some_and(|it| it != Access::Read)) {
        return Err(format!(": the vertex stage uses `{}`, which is not an `IN`", it.name));
    } else if parameters.last().is_some_and(|it| it.offset + it.access.map_or(it.size, |_| 8) > BLOCK_LIMIT) {
        return Err(format!(": its parameters are past the limit of {BLOCK_LIMIT} bytes"));
    } else if group_size.iter().product::<u32>() > MOST_THREADS {
        return Err(format!(": its work group is past the limit of {MOST_THREADS} threads"));
    }
    Ok(Built { stages, group_size: Some(group_size), found: Arc::new(Interface { draws, group_size, parameters }) })
}

impl<const DRAWS: bool> Bound<DRAWS> {
    pub(super) fn group_size(&self) -> [u32; 3] {
        self.compiled.found.group_size
    }
}

impl<const DRAWS: bool> scoria_vk::Shader for Bound<DRAWS> {
    fn program() -> &'static Program {
        if DRAWS { &DRAW } else { &COMPUTE }
    }

    fn bind(self, to: &mut Binder<'_>) {
        for (&Parameter { offset, access, is_used_by, .. }, value) in
            self.compiled.found.parameters.iter().zip(self.values)
        {
            let stages = Stages::all().iter().zip(is_used_by).filter(|it| it.1).map(|it| it.0).collect();
            match (value, access) {
                (Value::Bytes(bytes), _) => to.bytes(offset, &bytes),
                (Value::Buffer(mut buffer), Some(Access::Write)) => to.write(offset, &mut buffer, stages),
                (Value::Buffer(mut buffer), Some(Access::Modify | Access::Accumulate)) => {
                    to.modify(offset, &mut buffer, stages)
                }
                (Value::Buffer(buffer), _) => to.read(offset, &buffer, stages),
            }
        }
    }

    fn variant(&self) -> Variant {
        Variant { constant: 0, code: Some(self.compiled.code.clone()) }
    }
}
