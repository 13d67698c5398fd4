//! Reads a shader's `PARAMS` block back from its SPIR-V.

use std::collections::{HashMap, HashSet};

use spirv::{Capability, Decoration, ExecutionMode, Op, StorageClass, Word};

use crate::Result;

/// What a shader does with a buffer.
#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    /// `IN`.
    Read,
    /// `OUT`.
    Write,
    /// `INOUT`.
    Modify,
    /// `ATOMIC`.
    Accumulate,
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
    AccelerationStructure,
}

impl Type {
    /// Its bytes in scalar layout. None if it holds a resource.
    pub(crate) fn size(&self) -> Option<u32> {
        match self {
            Self::Scalar(_) => Some(4),
            Self::Vector(_, count) => Some(4 * count),
            Self::Array(item, count) => item.size()?.checked_mul(*count),
            Self::Struct(_, members) => members.iter().try_fold(0, |_, it| it.offset.checked_add(it.ty.size()?)),
            Self::Buffer(..) | Self::Texture | Self::Storage | Self::AccelerationStructure => None,
        }
    }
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
    pub(crate) group_size: [u32; 3],
    /// The flags that it asks about, and in the high half the switches.
    pub(crate) reads: u64,
    pub(crate) has_wide_atomics: bool,
}

/// `spirv` is the compiler's own output, so it is taken to be well formed.
pub(crate) fn interface(spirv: &[Word]) -> Result<Interface> {
    let module = Module::new(spirv);
    // Its type, its id and its storage class.
    let variable = module.all(Op::Variable).find(|it| it[2] == StorageClass::Uniform as Word);
    let variable = variable.ok_or("no PARAMS block")?;
    let size = module.all(Op::ExecutionMode).find(|it| it[1] == ExecutionMode::LocalSize as Word);
    Ok(Interface {
        params: module.members(module.types[&variable[0]].1[1], 0)?,
        used: module
            .all(Op::AccessChain)
            .filter(|it| it[2] == variable[1])
            .map(|it| module.constant(it[3]))
            .collect::<Result<_>>()?,
        group_size: size.map_or([1; 3], |it| [it[2], it[3], it[4]]),
        reads: u64::from(module.bits_given_to("flags_in_use(")) | u64::from(module.bits_given_to("switches_on(")) << 32,
        has_wide_atomics: module.all(Op::Capability).any(|it| it[0] == Capability::Int64Atomics as Word),
    })
}

/// Operands are in the order of the SPIR-V specification.
struct Module<'a> {
    instructions: HashMap<Op, Vec<&'a [Word]>>,
    /// By id, with the operands after it.
    types: HashMap<Word, (Op, &'a [Word])>,
}

impl<'a> Module<'a> {
    fn new(spirv: &'a [Word]) -> Self {
        const HEADER: usize = 5;
        let (mut module, mut rest) = (Self { instructions: HashMap::new(), types: HashMap::new() }, &spirv[HEADER..]);
        while let Some(&first) = rest.first() {
            let (words, after) = rest.split_at(first as usize >> 16);
            rest = after;
            let Some(op) = Op::from_u32(first & 0xffff) else { continue };
            module.instructions.entry(op).or_default().push(&words[1..]);
            if (Op::TypeVoid..=Op::TypeFunction).contains(&op) {
                module.types.insert(words[1], (op, &words[2..]));
            }
        }
        module
    }

    fn all(&self, op: Op) -> impl Iterator<Item = &'a [Word]> {
        self.instructions.get(&op).into_iter().flatten().copied()
    }

    fn constant(&self, id: Word) -> Result<u32> {
        Ok(self.all(Op::Constant).find(|it| it[1] == id).ok_or("a length is not a plain constant")?[2])
    }

    /// All that calls of a function pass as its one argument.
    fn bits_given_to(&self, function: &str) -> u32 {
        let is_named = |id: &Word| self.name(Op::Name, &[*id]).is_some_and(|it| it.starts_with(function));
        let id = self.all(Op::Function).map(|it| it[1]).find(is_named);
        let calls = self.all(Op::FunctionCall).filter(|it| Some(it[2]) == id);
        calls.fold(0, |bits, it| bits | self.constant(it[3]).unwrap_or(u32::MAX))
    }

    /// The remaining operands of the name or decoration whose operands start with `key`.
    fn note(&self, op: Op, key: &[Word]) -> Option<&[Word]> {
        self.all(op).find_map(|it| it.strip_prefix(key))
    }

    fn name(&self, op: Op, key: &[Word]) -> Option<String> {
        let bytes = self.note(op, key)?.iter().flat_map(|it| it.to_le_bytes());
        String::from_utf8(bytes.take_while(|&it| it != 0).collect()).ok()
    }

    fn decoration(&self, id: Word, member: u32, decoration: Decoration) -> Option<&[Word]> {
        self.note(Op::MemberDecorate, &[id, member, decoration as Word])
    }

    fn members(&self, id: Word, depth: u32) -> Result<Vec<Member>> {
        let member = |(index, &ty): (u32, &Word)| -> Result<Member> {
            Ok(Member {
                name: self.name(Op::MemberName, &[id, index]).ok_or("a member has no name")?,
                offset: self.decoration(id, index, Decoration::Offset).ok_or("a member has no offset")?[0],
                ty: self.ty(ty, depth)?,
            })
        };
        (0..).zip(self.types[&id].1).map(member).collect()
    }

    /// `depth` ends a buffer whose records point to their own kind.
    fn ty(&self, id: Word, depth: u32) -> Result<Type> {
        const DEEPEST: u32 = 32;
        let depth = Some(depth + 1).filter(|&it| it <= DEEPEST).ok_or("its types nest past the limit of 32 levels")?;
        Ok(match self.types[&id] {
            (Op::TypeFloat, [32]) => Type::Scalar("f32"),
            (Op::TypeInt, &[32, signed]) => Type::Scalar(if signed == 0 { "u32" } else { "i32" }),
            (Op::TypeVector, &[scalar, count]) => match self.ty(scalar, depth)? {
                Type::Scalar(scalar) => Type::Vector(scalar, count),
                _ => return Err("a vector does not hold scalars".into()),
            },
            (Op::TypeMatrix, &[column, count]) => Type::Array(self.ty(column, depth)?.into(), count),
            (Op::TypeArray, &[item, length]) => Type::Array(self.ty(item, depth)?.into(), self.constant(length)?),
            (Op::TypeStruct, _) => match self.name(Op::Name, &[id]).ok_or("a struct has no name")?.as_str() {
                "Texture" => Type::Texture,
                "Storage" => Type::Storage,
                "AccelerationStructure" => Type::AccelerationStructure,
                name => Type::Struct(name.to_owned(), self.members(id, depth)?),
            },
            (Op::TypePointer, &[_, block]) => {
                let (Op::TypeRuntimeArray, array) = self.types[&self.types[&block].1[0]] else {
                    return Err("a buffer is not declared with BUFFERS".into());
                };
                let access = match () {
                    () if self.decoration(block, 0, Decoration::NonWritable).is_some() => Access::Read,
                    () if self.decoration(block, 0, Decoration::NonReadable).is_some() => Access::Write,
                    () if self.decoration(block, 0, Decoration::Coherent).is_some() => Access::Accumulate,
                    () => Access::Modify,
                };
                Type::Buffer(self.ty(array[0], depth)?.into(), access)
            }
            (other, _) => return Err(format!("{other:?} cannot be shared with Rust").into()),
        })
    }
}
