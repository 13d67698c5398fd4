//! One form of a user's shader, and the programs that have been compiled from it.

use std::sync::Arc;

use scoria_engine::Shader;
use scoria_vk::{Graph, Program};

use super::compile_alone;
use super::programs::UsersShader;
use crate::render::common::{Built, Compilation};
use crate::render::shaders::{CUSTOMISABLE, ROLE_DISPLACED, ROLE_VERTEX_LIT};

pub(super) struct Version {
    pub(super) shader: Arc<Shader>,
    pub(super) hash: u64,
    programs: Vec<Compilation>,
    /// The roles whose programs have been started, and those whose programs are ready.
    started: u32,
    pub(super) served: u32,
}

impl Version {
    pub(super) fn new(shader: Shader) -> Self {
        Self { hash: shader.code_hash(), shader: Arc::new(shader), programs: Vec::new(), started: 0, served: 0 }
    }

    /// Those of some roles that this form has a say in.
    pub(super) fn needs(&self, roles: u32) -> u32 {
        if self.shader.displacement() > 0.0 { roles } else { roles & !(ROLE_DISPLACED | ROLE_VERTEX_LIT) }
    }

    fn find(&self, program: &Program) -> Option<&Compilation> {
        self.programs.iter().find(|it| std::ptr::eq(it.program, program))
    }

    pub(super) fn start(&mut self, roles: u32, replaces: Option<&Self>) {
        if std::mem::replace(&mut self.started, roles) == roles {
            return;
        }
        for &(program, own_roles) in CUSTOMISABLE {
            if own_roles & self.needs(roles) != 0 && self.find(program).is_none() {
                let (shader, old) = (self.shader.clone(), replaces.and_then(|it| it.find(program)?.compiled()));
                self.programs.push(Compilation::start(program, old.map(|it| &it.code), move || {
                    Ok(Built { stages: compile_alone(&shader, program.name, None)?, group_size: None, found: () })
                }));
            }
        }
    }

    pub(super) fn advance(&mut self, graph: &Graph) -> Result<(), String> {
        self.programs.iter_mut().try_for_each(|it| it.advance(graph))
    }

    /// Whether all its programs are ready. It then serves `roles`.
    pub(super) fn finish(&mut self, roles: u32, graph: &mut Graph) -> bool {
        let is_ready = self.programs.iter().filter(|it| !it.is_ready(graph)).count() == 0;
        self.served = if is_ready { roles } else { self.served };
        is_ready
    }

    /// What frames may use of it.
    pub(super) fn ready(&self, material_class: u32, draw_class: u32) -> UsersShader {
        let programs = self.programs.iter().filter_map(|it| Some((it.program, it.compiled()?.code.clone()))).collect();
        UsersShader {
            material_class,
            draw_class,
            roles: self.needs(self.served),
            source: self.shader.clone(),
            programs,
        }
    }
}
