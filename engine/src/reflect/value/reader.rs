//! Reads any type from MessagePack. Unlike serde's own readers it refuses a field that the type lacks, says where a
//! fault lies, and tells an editor what it learns of the types on the way.

use std::str::FromStr;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use rmpv::Value;
use serde::Deserialize;
use serde::de::value::BorrowedStrDeserializer;
use serde::de::{self, DeserializeOwned, DeserializeSeed, Deserializer, Error, Expected, Visitor};

use super::blank::Wanted;
use super::fault::Fault;
use super::token::{F32, SHORT_TEXT, Token};
use super::{AN_ASSET, BYTES, DEEPEST_READ, RAW, SOME_PREFIX, is_reserved, value_bytes};
use crate::base::unknown;

/// What a value is read as.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Hint {
    /// One of these variants.
    Variants(&'static [&'static str]),
    /// A tuple struct of this name, such as `Quat`.
    Named(&'static str),
    /// An option.
    Optional,
}

/// What the parts of a value are read as in a `T`, by their addresses.
pub(crate) fn hints<T: DeserializeOwned>(value: &Value) -> Result<Vec<(usize, Hint)>, Fault> {
    fn place(value: &Value, bytes: &mut &[u8], notes: &[(usize, Hint)], all: &mut Vec<(usize, Hint)>) {
        let own = notes[notes.partition_point(|it| it.0 > bytes.len())..].iter().take_while(|it| it.0 == bytes.len());
        all.extend(own.map(|it| (std::ptr::from_ref(value).addr(), it.1)));
        _ = Token::take(bytes);
        match value {
            Value::Array(items) => items.iter().for_each(|it| place(it, bytes, notes, all)),
            Value::Map(all_of) => {
                all_of.iter().flat_map(|it| [&it.0, &it.1]).for_each(|it| place(it, bytes, notes, all))
            }
            _ => {}
        }
    }
    let (bytes, mut all) = (value_bytes(value), Vec::new());
    let mut reader = Reader { notes: Some(Vec::new()), ..Reader::new(&bytes) };
    reader.read::<T>()?;
    place(value, &mut bytes.as_slice(), &reader.notes.unwrap_or_default(), &mut all);
    Ok(all)
}

pub(crate) struct Reader<'a> {
    bytes: &'a [u8],
    depth: usize,
    is_human_readable: bool,
    /// Whether the next token is a key that may be escaped.
    is_key: bool,
    /// Each with the count of bytes that were left.
    notes: Option<Vec<(usize, Hint)>>,
}

impl<'a> Reader<'a> {
    pub(crate) fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, depth: 0, is_human_readable: true, is_key: false, notes: None }
    }

    /// The next value. Format 1 has a type such as `Uuid` in its compact form, so that is tried too.
    #[inline]
    pub(crate) fn read<T: Deserialize<'a>>(&mut self) -> Result<T, Fault> {
        let (start, mut first_fault) = (self.bytes, None);
        loop {
            (self.bytes, self.depth, self.is_human_readable) = (start, 0, first_fault.is_none());
            match (T::deserialize(&mut *self), first_fault) {
                (Ok(read), _) => return Ok(read),
                (Err(_), Some(first)) => return Err(first),
                (Err(fault), None) => first_fault = Some(fault),
            }
        }
    }

    #[inline]
    fn token(&mut self) -> Result<Token<'a>, Fault> {
        if self.is_key { self.escaped() } else { Token::take(&mut self.bytes) }
    }

    /// The same, where a [blank](super::blank) may stand.
    #[inline]
    fn token_for(&mut self, wanted: Wanted) -> Result<Token<'a>, Fault> {
        self.token().map_err(|fault| fault.wanting(wanted))
    }

    #[cold]
    fn escaped(&mut self) -> Result<Token<'a>, Fault> {
        self.is_key = false;
        self.key()?.map_or_else(|| Token::take(&mut self.bytes), |key| Ok(Token::Text(key)))
    }

    /// Takes the next value if it is bytes as the text of format 1 has them.
    fn base64(&mut self) -> Result<Option<Vec<u8>>, Fault> {
        let mut rest = self.bytes;
        let mut next = || Token::take(&mut rest).ok();
        let (Some(Token::Map(1)), Some(Token::Text(key)), Some(Token::Text(text))) = (next(), next(), next()) else {
            return Ok(None);
        };
        if key != BYTES.as_bytes() {
            return Ok(None);
        }
        self.bytes = rest;
        STANDARD.decode(text).map(Some).map_err(|why| Fault::new(format!("it is not base64: {why}")))
    }

    #[inline]
    fn note(&mut self, hint: Hint) {
        if let Some(notes) = &mut self.notes {
            notes.push((self.bytes.len(), hint));
        }
    }

    #[inline]
    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T, Fault>) -> Result<T, Fault> {
        if self.depth >= DEEPEST_READ {
            return Err(Fault::new("it is nested too deeply"));
        }
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        result
    }

    /// Takes the next token if it is a string, and gives it without its escape.
    #[inline]
    fn key(&mut self) -> Result<Option<&'a [u8]>, Fault> {
        let mut rest = self.bytes;
        let Token::Text(key) = Token::take(&mut rest)? else { return Ok(None) };
        self.bytes = rest;
        Ok(Some(key.strip_prefix(b"\\").filter(|it| is_reserved(it)).unwrap_or(key)))
    }

    #[inline]
    fn items<V: Visitor<'a>>(&mut self, token: Token<'a>, visitor: V) -> Result<V::Value, Fault> {
        let Token::Array(len) = token else { return Err(refuse(token, &visitor)) };
        self.nested(|reader| {
            let mut items = Items { reader, left: len };
            let read = visitor.visit_seq(&mut items)?;
            if items.left == 0 { Ok(read) } else { Err(too_long(len, items.left)) }
        })
    }

    fn entries<V: Visitor<'a>>(&mut self, token: Token<'a>, visitor: V) -> Result<V::Value, Fault> {
        let Token::Map(len) = token else { return Err(refuse(token, &visitor)) };
        self.nested(|reader| {
            let mut entries = Entries { reader, left: len, key: &[] };
            let read = visitor.visit_map(&mut entries)?;
            if entries.left == 0 { Ok(read) } else { Err(too_long(len, entries.left)) }
        })
    }
}

#[inline]
fn scalar<'a, V: Visitor<'a>>(token: Token<'a>, visitor: V) -> Result<V::Value, Fault> {
    match token {
        Token::Nil => visitor.visit_unit(),
        Token::Bool(flag) => visitor.visit_bool(flag),
        Token::Unsigned(number) => visitor.visit_u64(number),
        Token::Signed(number) => visitor.visit_i64(number),
        Token::F32(number) => visitor.visit_f32(number),
        Token::F64(number) => visitor.visit_f64(number),
        Token::Text(text) => visitor.visit_borrowed_str(utf8(text)?),
        Token::Bytes(bytes) => visitor.visit_borrowed_bytes(bytes),
        Token::Array(_) | Token::Map(_) => Err(refuse(token, &visitor)),
    }
}

#[inline]
fn utf8(text: &[u8]) -> Result<&str, Fault> {
    str::from_utf8(text).map_err(|_| Fault::new("a text is not UTF-8"))
}

#[cold]
fn parse<T: FromStr>(text: &[u8], expected: &dyn Expected) -> Result<T, Fault> {
    utf8(text)?.parse().map_err(|_| refuse(Token::Text(text), expected))
}

#[cold]
fn refuse(token: Token<'_>, expected: &dyn Expected) -> Fault {
    Fault::invalid_type(token.unexpected(), expected)
}

/// Of a type that takes anything, as a link does.
#[cold]
fn wanted_by(visitor: &dyn Expected) -> Wanted {
    if visitor.to_string() == AN_ASSET { Wanted::Asset } else { Wanted::Unit }
}

#[cold]
fn too_long(len: usize, left: usize) -> Fault {
    Fault::invalid_length(len, &format!("{} items", len - left).as_str())
}

struct Items<'r, 'a> {
    reader: &'r mut Reader<'a>,
    left: usize,
}

impl<'a> de::SeqAccess<'a> for Items<'_, 'a> {
    type Error = Fault;

    #[inline]
    fn next_element_seed<S: DeserializeSeed<'a>>(&mut self, seed: S) -> Result<Option<S::Value>, Fault> {
        let Some(left) = self.left.checked_sub(1) else { return Ok(None) };
        self.left = left;
        seed.deserialize(&mut *self.reader).map(Some)
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.left.min(self.reader.bytes.len()))
    }
}

struct Entries<'r, 'a> {
    reader: &'r mut Reader<'a>,
    left: usize,
    /// The last one, if it is a string.
    key: &'a [u8],
}

impl<'a> de::MapAccess<'a> for Entries<'_, 'a> {
    type Error = Fault;

    fn next_key_seed<S: DeserializeSeed<'a>>(&mut self, seed: S) -> Result<Option<S::Value>, Fault> {
        let Some(left) = self.left.checked_sub(1) else { return Ok(None) };
        let start = self.reader.bytes;
        (self.left, self.key) = (left, self.reader.key()?.unwrap_or_default());
        self.reader.bytes = start;
        self.reader.is_key = is_reserved(self.key);
        seed.deserialize(&mut *self.reader).map(Some)
    }

    fn next_value_seed<S: DeserializeSeed<'a>>(&mut self, seed: S) -> Result<S::Value, Fault> {
        seed.deserialize(&mut *self.reader).map_err(|fault| fault.under(self.key))
    }
}

/// The entries of a struct.
struct Members<'r, 'a> {
    reader: &'r mut Reader<'a>,
    left: usize,
    fields: &'static [&'static str],
    /// The one after the last, which nearly always comes next.
    next: usize,
}

impl Members<'_, '_> {
    #[inline]
    fn field(&mut self) -> Result<&'static str, Fault> {
        if let Some(&name) = self.fields.get(self.next).filter(|it| it.len() < 32)
            && let Some(rest) = self.reader.bytes.strip_prefix(&[SHORT_TEXT | name.len() as u8])
            && let Some(rest) = rest.strip_prefix(name.as_bytes())
        {
            self.reader.bytes = rest;
        } else {
            self.next = self.search()?;
        }
        self.next += 1;
        Ok(self.fields[self.next - 1])
    }

    #[inline(never)]
    fn search(&mut self) -> Result<usize, Fault> {
        let key = self.reader.key()?.ok_or_else(|| Fault::new("the name of a field is not a text"))?;
        let stray = || Fault::new(unknown("field", &String::from_utf8_lossy(key), self.fields.iter().copied()));
        self.fields.iter().position(|it| it.as_bytes() == key).ok_or_else(stray)
    }
}

impl<'a> de::MapAccess<'a> for Members<'_, 'a> {
    type Error = Fault;

    #[inline]
    fn next_key_seed<S: DeserializeSeed<'a>>(&mut self, seed: S) -> Result<Option<S::Value>, Fault> {
        let Some(left) = self.left.checked_sub(1) else { return Ok(None) };
        self.left = left;
        seed.deserialize(BorrowedStrDeserializer::new(self.field()?)).map(Some)
    }

    #[inline]
    fn next_value_seed<S: DeserializeSeed<'a>>(&mut self, seed: S) -> Result<S::Value, Fault> {
        seed.deserialize(&mut *self.reader).map_err(|fault| fault.under(self.fields[self.next - 1].as_bytes()))
    }
}

/// Each method is compiled for every type that is read, so it offers a visitor only what that can want.
macro_rules! scalars {
    ($($method:ident $wanted:ident)*) => {
        $(#[inline]
        fn $method<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Fault> {
            scalar(self.token_for(Wanted::$wanted)?, visitor)
        })*
    };
}

/// A number may be its digits, as a key in JSON is.
macro_rules! numbers {
    ($visit:ident $wanted:ident: $($method:ident)*) => {
        $(#[inline]
        fn $method<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Fault> {
            match self.token_for(Wanted::$wanted)? {
                Token::Text(text) => parse(text, &visitor).and_then(|it| visitor.$visit(it)),
                other => scalar(other, visitor),
            }
        })*
    };
}

/// Format 1 has them as their bytes.
macro_rules! long_numbers {
    ($($method:ident $visit:ident $ty:ident)*) => {
        $(fn $method<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Fault> {
            let decoded = self.base64()?;
            match decoded.as_deref().map_or_else(|| self.token_for(Wanted::Whole), |it| Ok(Token::Bytes(it)))? {
                Token::Bytes(bytes) if let Ok(bytes) = bytes.try_into() => visitor.$visit($ty::from_be_bytes(bytes)),
                Token::Text(text) => parse(text, &visitor).and_then(|it| visitor.$visit(it)),
                Token::Unsigned(number) => visitor.visit_u64(number),
                Token::Signed(number) => visitor.visit_i64(number),
                other => Err(refuse(other, &visitor)),
            }
        })*
    };
}

impl<'a> Deserializer<'a> for &mut Reader<'a> {
    type Error = Fault;

    fn is_human_readable(&self) -> bool {
        self.is_human_readable
    }

    fn deserialize_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Fault> {
        if self.bytes.starts_with(SOME_PREFIX) {
            return self.deserialize_option(visitor);
        }
        match self.token().map_err(|fault| fault.wanting(wanted_by(&visitor)))? {
            token @ Token::Array(_) => self.items(token, visitor),
            token @ Token::Map(_) => self.entries(token, visitor),
            token => scalar(token, visitor),
        }
    }

    fn deserialize_ignored_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.is_key = false;
        Token::skip(&mut self.bytes).map_err(|fault| fault.wanting(Wanted::Unit)).and_then(|_| visitor.visit_unit())
    }

    #[inline]
    fn deserialize_option<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.note(Hint::Optional);
        if let Some(rest) = self.bytes.strip_prefix(&[rmp::Marker::Null.to_u8()]) {
            self.bytes = rest;
            return visitor.visit_none();
        }
        self.bytes = self.bytes.strip_prefix(SOME_PREFIX).unwrap_or(self.bytes);
        self.nested(|it| visitor.visit_some(it))
    }

    #[inline]
    fn deserialize_newtype_struct<V: Visitor<'a>>(self, name: &'static str, visitor: V) -> Result<V::Value, Fault> {
        match name {
            RAW => visitor.visit_borrowed_bytes(Token::skip(&mut self.bytes)?),
            _ => self.nested(|it| visitor.visit_newtype_struct(it)),
        }
    }

    #[inline]
    fn deserialize_seq<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.deserialize_tuple(0, visitor)
    }

    #[inline]
    fn deserialize_tuple<V: Visitor<'a>>(self, len: usize, visitor: V) -> Result<V::Value, Fault> {
        self.token_for(Wanted::Items(len)).and_then(|token| self.items(token, visitor))
    }

    #[inline]
    fn deserialize_tuple_struct<V: Visitor<'a>>(
        self,
        name: &'static str,
        len: usize,
        visitor: V,
    ) -> Result<V::Value, Fault> {
        self.note(Hint::Named(name));
        let wanted = if name == "Quat" { Wanted::Rotation } else { Wanted::Items(len) };
        self.token_for(wanted).and_then(|token| self.items(token, visitor))
    }

    fn deserialize_unit_struct<V: Visitor<'a>>(self, _: &'static str, visitor: V) -> Result<V::Value, Fault> {
        self.deserialize_ignored_any(visitor)
    }

    fn deserialize_map<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.token_for(Wanted::Entries).and_then(|token| self.entries(token, visitor))
    }

    #[inline]
    fn deserialize_struct<V: Visitor<'a>>(
        self,
        _: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Fault> {
        let token = self.token_for(Wanted::Fields(fields))?;
        let Token::Map(len) = token else { return Err(refuse(token, &visitor)) };
        self.nested(|reader| {
            let mut members = Members { reader, left: len, fields, next: 0 };
            let read = visitor.visit_map(&mut members)?;
            if members.left == 0 { Ok(read) } else { Err(too_long(len, members.left)) }
        })
    }

    #[inline]
    fn deserialize_enum<V: Visitor<'a>>(
        self,
        _: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Fault> {
        self.note(Hint::Variants(variants));
        let (name, has_contents) = match self.token_for(Wanted::Variant(variants.first().unwrap_or(&"")))? {
            Token::Text(name) => (Some(name), false),
            Token::Map(1) => (self.key()?, true),
            _ => (None, false),
        };
        let name = utf8(name.ok_or_else(|| Fault::new(format!("expected one of {variants:?}")))?)?;
        let mut nothing = Reader::new(&[0xc0]);
        let contents = if has_contents { self } else { &mut nothing };
        contents.nested(|reader| visitor.visit_enum(Variant { name, reader }))
    }

    fn deserialize_str<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Fault> {
        match self.token_for(Wanted::Text)? {
            // A person has typed "inf" or "NaN".
            Token::F64(number) if !number.is_finite() => visitor.visit_string(number.to_string()),
            other => scalar(other, visitor),
        }
    }

    #[inline]
    fn deserialize_string<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.deserialize_str(visitor)
    }

    fn deserialize_bytes<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Fault> {
        match self.base64()? {
            Some(bytes) => visitor.visit_byte_buf(bytes),
            None => self.deserialize_any(visitor),
        }
    }

    fn deserialize_byte_buf<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.deserialize_bytes(visitor)
    }

    /// Most of a scene's numbers are these.
    #[inline]
    fn deserialize_f32<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Fault> {
        let [F32, a, b, c, d, rest @ ..] = self.bytes else { return self.deserialize_f64(visitor) };
        self.bytes = rest;
        visitor.visit_f32(f32::from_be_bytes([*a, *b, *c, *d]))
    }

    numbers!(visit_f64 Float: deserialize_f64);
    numbers!(visit_i64 Whole: deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64);
    numbers!(visit_u64 Whole: deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64);
    long_numbers!(deserialize_i128 visit_i128 i128 deserialize_u128 visit_u128 u128);
    scalars!(deserialize_bool Flag deserialize_char Text deserialize_unit Unit deserialize_identifier Text);
}

struct Variant<'r, 'a> {
    name: &'a str,
    reader: &'r mut Reader<'a>,
}

impl<'a> de::EnumAccess<'a> for Variant<'_, 'a> {
    type Error = Fault;
    type Variant = Self;

    #[inline]
    fn variant_seed<S: DeserializeSeed<'a>>(self, seed: S) -> Result<(S::Value, Self), Fault> {
        Ok((seed.deserialize(BorrowedStrDeserializer::<Fault>::new(self.name))?, self))
    }
}

impl<'a> de::VariantAccess<'a> for Variant<'_, 'a> {
    type Error = Fault;

    #[inline]
    fn unit_variant(self) -> Result<(), Fault> {
        Token::skip(&mut self.reader.bytes).map(drop).map_err(|fault| fault.wanting(Wanted::Unit))
    }

    fn newtype_variant_seed<S: DeserializeSeed<'a>>(self, seed: S) -> Result<S::Value, Fault> {
        seed.deserialize(self.reader).map_err(|fault| fault.under(self.name.as_bytes()))
    }

    fn tuple_variant<V: Visitor<'a>>(self, len: usize, visitor: V) -> Result<V::Value, Fault> {
        self.reader.deserialize_tuple(len, visitor).map_err(|fault| fault.under(self.name.as_bytes()))
    }

    fn struct_variant<V: Visitor<'a>>(self, fields: &'static [&'static str], visitor: V) -> Result<V::Value, Fault> {
        self.reader.deserialize_struct("", fields, visitor).map_err(|fault| fault.under(self.name.as_bytes()))
    }
}
