//! Reads any type from a tree of values. Unlike serde's own readers it refuses a field that the type lacks, says where a
//! fault lies, and tells an editor what it learns of the types on the way.

use std::{fmt, slice};

use rmpv::Value;
use serde::de::{self, DeserializeOwned, DeserializeSeed, Deserializer, Error, Expected, Unexpected, Visitor};

use crate::names::unknown;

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

/// It is boxed, since every result of every reader has room for it.
#[derive(Debug, thiserror::Error)]
pub(super) struct Fault(Box<Details>);

#[derive(Debug)]
struct Details {
    /// The fields that lead to it, innermost first.
    path: Vec<String>,
    cause: String,
    unknown_variant: bool,
}

impl Fault {
    /// Whether the whole value is such.
    pub(super) fn is_unknown_variant(&self) -> bool {
        self.0.unknown_variant && self.0.path.is_empty()
    }

    #[cold]
    fn under(mut self, key: Option<&str>) -> Self {
        self.0.path.extend(key.map(String::from));
        self
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let path: Vec<&str> = self.0.path.iter().rev().map(String::as_str).collect();
        if path.is_empty() { f.write_str(&self.0.cause) } else { write!(f, "in {}: {}", path.join("."), self.0.cause) }
    }
}

impl Error for Fault {
    #[cold]
    #[inline(never)]
    fn custom<T: fmt::Display>(cause: T) -> Self {
        Self(Box::new(Details { path: Vec::new(), cause: cause.to_string(), unknown_variant: false }))
    }

    fn unknown_variant(variant: &str, expected: &'static [&'static str]) -> Self {
        let cause = unknown("kind", variant, expected.iter().copied()).to_string();
        Self(Box::new(Details { path: Vec::new(), cause, unknown_variant: true }))
    }
}

pub(super) fn read<T: DeserializeOwned>(value: &Value, note: &dyn Fn(&Value, Hint)) -> Result<T, Fault> {
    T::deserialize(Reader { value, note, key: None })
}

#[derive(Clone, Copy)]
struct Reader<'a> {
    value: &'a Value,
    note: &'a dyn Fn(&Value, Hint),
    /// The field that it is.
    key: Option<&'a str>,
}

impl<'a> Reader<'a> {
    fn of(self, value: &'a Value, key: Option<&'a str>) -> Self {
        Self { value, key, ..self }
    }

    fn items<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Fault> {
        let Value::Array(all) = self.value else { return Err(self.refuse(&visitor)) };
        let mut items = Items(self, all.iter());
        let read = visitor.visit_seq(&mut items)?;
        if items.1.len() == 0 { Ok(read) } else { Err(too_long(all.len(), items.1.len())) }
    }

    fn entries<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Fault> {
        let Value::Map(all) = self.value else { return Err(self.refuse(&visitor)) };
        visitor.visit_map(Entries(self, all.iter()))
    }

    fn scalar<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Fault> {
        match self.value {
            Value::Array(_) | Value::Map(_) => Err(self.refuse(&visitor)),
            Value::Nil => visitor.visit_unit(),
            Value::Boolean(flag) => visitor.visit_bool(*flag),
            Value::Integer(number) => match number.as_u64() {
                Some(number) => visitor.visit_u64(number),
                None => visitor.visit_i64(number.as_i64().expect("it is negative")),
            },
            Value::F32(number) => visitor.visit_f32(*number),
            Value::F64(number) => visitor.visit_f64(*number),
            Value::String(text) => {
                visitor.visit_borrowed_str(text.as_str().ok_or_else(|| Fault::custom("a text is not UTF-8"))?)
            }
            Value::Binary(bytes) | Value::Ext(_, bytes) => visitor.visit_borrowed_bytes(bytes),
        }
    }

    #[cold]
    fn refuse(self, expected: &dyn Expected) -> Fault {
        let found = match self.value {
            Value::Array(_) => Unexpected::Seq,
            Value::Map(_) => Unexpected::Map,
            other => return Fault::invalid_type(Unexpected::Other(&other.to_string()), expected),
        };
        Fault::invalid_type(found, expected)
    }

    #[inline(never)]
    fn check_fields(self, fields: &[&str]) -> Result<(), Fault> {
        let mut keys = self.value.as_map().into_iter().flatten().filter_map(|entry| entry.0.as_str());
        let stray = keys.find(|key| !fields.contains(key));
        stray.map_or(Ok(()), |it| Err(Fault::custom(unknown("field", it, fields.iter().copied()))))
    }

    #[inline(never)]
    fn variant(self, variants: &[&str]) -> Result<Variant<'a>, Fault> {
        match (self.value, self.value.as_map().map(Vec::as_slice)) {
            (Value::String(_), _) => Ok(Variant(self, self.of(&Value::Nil, self.value.as_str()))),
            (_, Some([(name, value)])) => Ok(Variant(self.of(name, None), self.of(value, name.as_str()))),
            _ => Err(Fault::custom(format!("expected one of {variants:?}"))),
        }
    }

    /// Adds its field to the path of a fault.
    fn within<T>(self, read: impl FnOnce(Self) -> Result<T, Fault>) -> Result<T, Fault> {
        read(Self { key: None, ..self }).map_err(|fault| fault.under(self.key))
    }
}

#[cold]
fn too_long(len: usize, left: usize) -> Fault {
    Fault::invalid_length(len, &format!("{} items", len - left).as_str())
}

struct Items<'a>(Reader<'a>, slice::Iter<'a, Value>);

impl<'a> de::SeqAccess<'a> for Items<'a> {
    type Error = Fault;

    #[inline(never)]
    fn next_element_seed<S: DeserializeSeed<'a>>(&mut self, seed: S) -> Result<Option<S::Value>, Fault> {
        self.1.next().map(|item| seed.deserialize(self.0.of(item, None))).transpose()
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.1.len())
    }
}

/// An entry stays until its value is read.
struct Entries<'a>(Reader<'a>, slice::Iter<'a, (Value, Value)>);

impl<'a> de::MapAccess<'a> for Entries<'a> {
    type Error = Fault;

    fn next_key_seed<S: DeserializeSeed<'a>>(&mut self, seed: S) -> Result<Option<S::Value>, Fault> {
        self.1.as_slice().first().map(|entry| seed.deserialize(self.0.of(&entry.0, None))).transpose()
    }

    #[inline(never)]
    fn next_value_seed<S: DeserializeSeed<'a>>(&mut self, seed: S) -> Result<S::Value, Fault> {
        let (key, value) = self.1.next().expect("a value follows its key");
        seed.deserialize(self.0.of(value, key.as_str()))
    }
}

/// Each method is compiled for every type that is read, so it offers a visitor only what that can want.
macro_rules! forward {
    ($to:ident: $($method:ident$(($extra:ty))?)*) => {
        $(fn $method<V: Visitor<'a>>(self, $(_: $extra,)? visitor: V) -> Result<V::Value, Fault> {
            self.within(|it| it.$to(visitor))
        })*
    };
}

/// In JSON, infinities and the keys of maps are text.
macro_rules! numbers {
    ($ty:ident $visit:ident: $($method:ident)*) => {
        $(fn $method<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Fault> {
            match self.value.as_str().and_then(|it| it.parse::<$ty>().ok()) {
                Some(number) => self.within(|_| visitor.$visit(number)),
                None => self.within(|it| it.scalar(visitor)),
            }
        })*
    };
}

impl<'a> Deserializer<'a> for Reader<'a> {
    type Error = Fault;

    fn deserialize_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.within(|it| match it.value {
            Value::Array(_) => it.items(visitor),
            Value::Map(_) => it.entries(visitor),
            _ => it.scalar(visitor),
        })
    }

    fn deserialize_identifier<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Fault> {
        match self.value.as_str() {
            Some(name) => visitor.visit_borrowed_str(name),
            None => Err(self.refuse(&visitor)),
        }
    }

    fn deserialize_ignored_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Fault> {
        visitor.visit_unit()
    }

    fn deserialize_option<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Fault> {
        (self.note)(self.value, Hint::Optional);
        if self.value.is_nil() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_newtype_struct<V: Visitor<'a>>(self, _: &'static str, visitor: V) -> Result<V::Value, Fault> {
        self.within(|it| visitor.visit_newtype_struct(it))
    }

    fn deserialize_tuple_struct<V: Visitor<'a>>(
        self,
        name: &'static str,
        _: usize,
        visitor: V,
    ) -> Result<V::Value, Fault> {
        (self.note)(self.value, Hint::Named(name));
        self.deserialize_seq(visitor)
    }

    fn deserialize_unit_struct<V: Visitor<'a>>(self, _: &'static str, visitor: V) -> Result<V::Value, Fault> {
        visitor.visit_unit()
    }

    fn deserialize_struct<V: Visitor<'a>>(
        self,
        _: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Fault> {
        self.within(|it| it.check_fields(fields).and_then(|()| it.entries(visitor)))
    }

    fn deserialize_enum<V: Visitor<'a>>(
        self,
        _: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Fault> {
        (self.note)(self.value, Hint::Variants(variants));
        self.within(|it| visitor.visit_enum(it.variant(variants)?))
    }

    fn deserialize_bytes<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Fault> {
        match super::text::bytes(self.value) {
            Some(bytes) => self.within(|_| visitor.visit_byte_buf(bytes.map_err(Fault::custom)?)),
            None => self.deserialize_any(visitor),
        }
    }

    fn deserialize_byte_buf<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.deserialize_bytes(visitor)
    }

    numbers!(f64 visit_f64: deserialize_f32 deserialize_f64);
    numbers!(i64 visit_i64: deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64);
    numbers!(u64 visit_u64: deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64);

    forward!(scalar: deserialize_bool deserialize_i128 deserialize_u128 deserialize_char deserialize_str deserialize_string);
    forward!(scalar: deserialize_unit);
    forward!(items: deserialize_seq deserialize_tuple(usize));
    forward!(entries: deserialize_map);
}

/// Its name and its contents.
struct Variant<'a>(Reader<'a>, Reader<'a>);

impl<'a> de::EnumAccess<'a> for Variant<'a> {
    type Error = Fault;
    type Variant = Reader<'a>;

    fn variant_seed<S: DeserializeSeed<'a>>(self, seed: S) -> Result<(S::Value, Reader<'a>), Fault> {
        Ok((seed.deserialize(self.0)?, self.1))
    }
}

impl<'a> de::VariantAccess<'a> for Reader<'a> {
    type Error = Fault;

    fn unit_variant(self) -> Result<(), Fault> {
        Ok(())
    }

    fn newtype_variant_seed<S: DeserializeSeed<'a>>(self, seed: S) -> Result<S::Value, Fault> {
        seed.deserialize(self)
    }

    fn tuple_variant<V: Visitor<'a>>(self, _: usize, visitor: V) -> Result<V::Value, Fault> {
        self.deserialize_seq(visitor)
    }

    fn struct_variant<V: Visitor<'a>>(self, fields: &'static [&'static str], visitor: V) -> Result<V::Value, Fault> {
        self.deserialize_struct("", fields, visitor)
    }
}
