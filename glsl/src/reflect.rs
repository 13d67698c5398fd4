//! Reads a shader's `PARAMS` block back from its SPIR-V.

use std::collections::{HashMap, HashSet};

use rspirv::dr::{Instruction, Module, Operand};
use rspirv::spirv::{Decoration, ExecutionMode, Op, StorageClass, Word};

use crate::Result;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Access {
    Read,
    Write,
    Modify,
}

pub(crate) enum Type {
    /// Named as in Rust.
    Scalar(&'static str),
    Vector(&'static str, u32),
    /// An array, or the columns of a matrix.
    Array(Box<Type>, u32),
    Struct(String, Vec<Member>),
    Buffer(Box<Type>, Access),
    Texture,
    Storage,
}

pub(crate) struct Member {
    pub(crate) name: String,
    pub(crate) offset: u32,
    pub(crate) ty: Type,
}

pub(crate) struct Interface {
    pub(crate) params: Vec<Member>,
    /// Indices of the parameters that this stage touches.
    pub(crate) used: HashSet<u32>,
    pub(crate) group_size: [u32; 2],
}

pub(crate) fn interface(spirv: &[u32]) -> Result<Interface> {
    let module = rspirv::dr::load_words(spirv)?;
    let globals = module.types_global_values.iter().filter_map(|it| Some((it.result_id?, it))).collect();
    let reader = Reader { module: &module, globals };

    let is_params = |it: &&Instruction| {
        it.class.opcode == Op::Variable && it.operands[0] == Operand::StorageClass(StorageClass::Uniform)
    };
    let variable = module.types_global_values.iter().find(is_params).ok_or("no PARAMS block")?;
    let pointer = reader.globals[&variable.result_type.ok_or("a variable has no type")?];
    let used = module
        .all_inst_iter()
        .filter(|it| it.class.opcode == Op::AccessChain && it.operands[0].id_ref_any() == variable.result_id)
        .map(|it| reader.constant(&it.operands[1]))
        .collect();
    let local_size = Operand::ExecutionMode(ExecutionMode::LocalSize);
    let size = module.execution_modes.iter().find(|it| it.operands[1] == local_size);
    Ok(Interface {
        params: reader.members(pointer.operands[1].unwrap_id_ref())?,
        used,
        group_size: size.map_or([1; 2], |it| [2, 3].map(|i| it.operands[i].unwrap_literal_bit32())),
    })
}

struct Reader<'a> {
    module: &'a Module,
    globals: HashMap<Word, &'a Instruction>,
}

impl Reader<'_> {
    fn constant(&self, id: &Operand) -> u32 {
        self.globals[&id.unwrap_id_ref()].operands[0].unwrap_literal_bit32()
    }

    /// The remaining operands of the name or decoration whose operands start with `key`.
    fn note(&self, op: Op, key: &[Operand]) -> Option<&[Operand]> {
        let notes = self.module.debug_names.iter().chain(&self.module.annotations);
        notes.filter(|it| it.class.opcode == op).find_map(|it| it.operands.strip_prefix(key))
    }

    fn decoration(&self, id: Word, member: u32, decoration: Decoration) -> Option<&[Operand]> {
        let key = [Operand::IdRef(id), Operand::LiteralBit32(member), Operand::Decoration(decoration)];
        self.note(Op::MemberDecorate, &key)
    }

    fn members(&self, id: Word) -> Result<Vec<Member>> {
        let member = |(index, ty): (u32, &Operand)| -> Result<Member> {
            let name = self.note(Op::MemberName, &[Operand::IdRef(id), Operand::LiteralBit32(index)]);
            let offset = self.decoration(id, index, Decoration::Offset);
            Ok(Member {
                name: name.ok_or("a member has no name")?[0].unwrap_literal_string().to_owned(),
                offset: offset.ok_or("a member has no offset")?[0].unwrap_literal_bit32(),
                ty: self.ty(ty)?,
            })
        };
        (0..).zip(&self.globals[&id].operands).map(member).collect()
    }

    fn ty(&self, operand: &Operand) -> Result<Type> {
        let id = operand.unwrap_id_ref();
        let Instruction { class, operands, .. } = self.globals[&id];
        let word = |index: usize| operands[index].unwrap_literal_bit32();
        Ok(match class.opcode {
            Op::TypeFloat if word(0) == 32 => Type::Scalar("f32"),
            Op::TypeInt if word(0) == 32 => Type::Scalar(if word(1) == 0 { "u32" } else { "i32" }),
            Op::TypeVector => match self.ty(&operands[0])? {
                Type::Scalar(scalar) => Type::Vector(scalar, word(1)),
                _ => return Err("a vector does not hold scalars".into()),
            },
            Op::TypeMatrix => Type::Array(self.ty(&operands[0])?.into(), word(1)),
            Op::TypeArray => Type::Array(self.ty(&operands[0])?.into(), self.constant(&operands[1])),
            Op::TypeStruct => {
                let name = self.note(Op::Name, std::slice::from_ref(operand)).ok_or("a struct has no name")?;
                match name[0].unwrap_literal_string() {
                    "Texture" => Type::Texture,
                    "Storage" => Type::Storage,
                    name => Type::Struct(name.to_owned(), self.members(id)?),
                }
            }
            Op::TypePointer => {
                let block = operands[1].unwrap_id_ref();
                let array = self.globals[&self.globals[&block].operands[0].unwrap_id_ref()];
                let access = match () {
                    () if self.decoration(block, 0, Decoration::NonWritable).is_some() => Access::Read,
                    () if self.decoration(block, 0, Decoration::NonReadable).is_some() => Access::Write,
                    () => Access::Modify,
                };
                Type::Buffer(self.ty(&array.operands[0])?.into(), access)
            }
            other => return Err(format!("{other:?} cannot be shared with Rust").into()),
        })
    }
}
