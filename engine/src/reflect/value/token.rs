//! MessagePack's tokens, read in place.

use rmp::Marker;
use serde::de::Unexpected;

use super::fault::Fault;

/// The first byte of an `f32`.
pub(super) const F32: u8 = 0xca;
/// That of a text of under 32 bytes, less its length.
pub(super) const SHORT_TEXT: u8 = 0xa0;

/// A scalar, or the start of a container with the count of what follows.
#[derive(Clone, Copy)]
pub(super) enum Token<'a> {
    Nil,
    Bool(bool),
    Unsigned(u64),
    Signed(i64),
    F32(f32),
    F64(f64),
    Text(&'a [u8]),
    Bytes(&'a [u8]),
    Array(usize),
    Map(usize),
}

pub(super) const EXTENSION: &str = "it has a MessagePack extension, which scenes do not use";

impl<'a> Token<'a> {
    #[inline]
    pub(super) fn take(bytes: &mut &'a [u8]) -> Result<Self, Fault> {
        macro_rules! number {
            ($ty:ty) => {{
                let (first, rest) = bytes.split_first_chunk().ok_or_else(truncated)?;
                *bytes = rest;
                <$ty>::from_be_bytes(*first)
            }};
        }
        macro_rules! run {
            ($len:expr) => {{
                let len = $len as usize;
                bytes.split_off(..len).ok_or_else(truncated)?
            }};
        }
        let signed = |number: i64| u64::try_from(number).map_or(Self::Signed(number), Self::Unsigned);
        Ok(match Marker::from_u8(number!(u8)) {
            Marker::Null => Self::Nil,
            Marker::False => Self::Bool(false),
            Marker::True => Self::Bool(true),
            Marker::FixPos(number) => Self::Unsigned(number.into()),
            Marker::U8 => Self::Unsigned(number!(u8).into()),
            Marker::U16 => Self::Unsigned(number!(u16).into()),
            Marker::U32 => Self::Unsigned(number!(u32).into()),
            Marker::U64 => Self::Unsigned(number!(u64)),
            Marker::FixNeg(number) => Self::Signed(number.into()),
            Marker::I8 => signed(number!(i8).into()),
            Marker::I16 => signed(number!(i16).into()),
            Marker::I32 => signed(number!(i32).into()),
            Marker::I64 => signed(number!(i64)),
            Marker::F32 => Self::F32(number!(f32)),
            Marker::F64 => Self::F64(number!(f64)),
            Marker::FixStr(len) => Self::Text(run!(len)),
            Marker::Str8 => Self::Text(run!(number!(u8))),
            Marker::Str16 => Self::Text(run!(number!(u16))),
            Marker::Str32 => Self::Text(run!(number!(u32))),
            Marker::Bin8 => Self::Bytes(run!(number!(u8))),
            Marker::Bin16 => Self::Bytes(run!(number!(u16))),
            Marker::Bin32 => Self::Bytes(run!(number!(u32))),
            Marker::FixArray(len) => Self::Array(len.into()),
            Marker::Array16 => Self::Array(number!(u16).into()),
            Marker::Array32 => Self::Array(number!(u32) as usize),
            Marker::FixMap(len) => Self::Map(len.into()),
            Marker::Map16 => Self::Map(number!(u16).into()),
            Marker::Map32 => Self::Map(number!(u32) as usize),
            _ => return Err(Fault::new(EXTENSION)),
        })
    }

    /// Takes one whole value.
    pub(super) fn skip(bytes: &mut &'a [u8]) -> Result<&'a [u8], Fault> {
        let (start, mut left) = (*bytes, 1u64);
        while left > 0 {
            left = match Self::take(bytes)? {
                Self::Array(len) => left.saturating_add(len as u64),
                Self::Map(len) => left.saturating_add(2 * len as u64),
                _ => left,
            } - 1;
        }
        Ok(&start[..start.len() - bytes.len()])
    }

    pub(super) fn unexpected(self) -> Unexpected<'a> {
        match self {
            Self::Nil => Unexpected::Other("null"),
            Self::Bool(it) => Unexpected::Bool(it),
            Self::Unsigned(it) => Unexpected::Unsigned(it),
            Self::Signed(it) => Unexpected::Signed(it),
            Self::F32(it) => Unexpected::Float(it.into()),
            Self::F64(it) => Unexpected::Float(it),
            Self::Text(it) => str::from_utf8(it).map_or(Unexpected::Bytes(it), Unexpected::Str),
            Self::Bytes(it) => Unexpected::Bytes(it),
            Self::Array(_) => Unexpected::Seq,
            Self::Map(_) => Unexpected::Map,
        }
    }
}

#[cold]
fn truncated() -> Fault {
    Fault::new("it is truncated")
}
