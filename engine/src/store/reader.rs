//! Reads any type from a tree of values. Unlike serde's own readers it refuses a field that the type lacks, says where a
//! fault lies, and tells an editor what it learns of the types on the way.

use std::fmt;

use rmpv::Value;
use serde::de::value::{MapDeserializer, SeqDeserializer};
use serde::de::{self, DeserializeOwned, DeserializeSeed, Deserializer, Error, IntoDeserializer, Visitor};

use crate::animation::unknown;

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

#[derive(Debug, thiserror::Error)]
pub(super) struct Fault {
    /// The fields that lead to it, innermost first.
    path: Vec<String>,
    cause: String,
    unknown_variant: bool,
}

impl Fault {
    /// Whether the whole value is such.
    pub(super) fn is_unknown_variant(&self) -> bool {
        self.unknown_variant && self.path.is_empty()
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let path: Vec<&str> = self.path.iter().rev().map(String::as_str).collect();
        if path.is_empty() { f.write_str(&self.cause) } else { write!(f, "in {}: {}", path.join("."), self.cause) }
    }
}

impl Error for Fault {
    fn custom<T: fmt::Display>(cause: T) -> Self {
        Self { path: Vec::new(), cause: cause.to_string(), unknown_variant: false }
    }

    fn unknown_variant(variant: &str, expected: &'static [&'static str]) -> Self {
        Self { unknown_variant: true, ..Self::custom(unknown("kind", variant, expected.iter().copied())) }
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

    fn entries(self, entries: &'a [(Value, Value)]) -> MapDeserializer<'a, impl Iterator<Item = (Self, Self)>, Fault> {
        MapDeserializer::new(entries.iter().map(move |(key, value)| (self.of(key, None), self.of(value, key.as_str()))))
    }

    /// Adds its field to the path of a fault.
    fn within<T>(self, read: impl FnOnce(Self) -> Result<T, Fault>) -> Result<T, Fault> {
        read(Self { key: None, ..self }).map_err(|mut fault| {
            fault.path.extend(self.key.map(String::from));
            fault
        })
    }
}

impl<'a> IntoDeserializer<'a, Fault> for Reader<'a> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

/// In JSON, infinities and the keys of maps are text.
macro_rules! numbers {
    ($ty:ident $visit:ident: $($method:ident)*) => {
        $(fn $method<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Fault> {
            match self.value.as_str().and_then(|it| it.parse::<$ty>().ok()) {
                Some(number) => self.within(|_| visitor.$visit(number)),
                None => self.deserialize_any(visitor),
            }
        })*
    };
}

impl<'a> Deserializer<'a> for Reader<'a> {
    type Error = Fault;

    fn deserialize_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.within(|it| match it.value {
            Value::Array(items) => {
                SeqDeserializer::new(items.iter().map(|item| it.of(item, None))).deserialize_any(visitor)
            }
            Value::Map(entries) => it.entries(entries).deserialize_any(visitor),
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
        })
    }

    fn deserialize_identifier<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Fault> {
        match self.value.as_str() {
            Some(name) => visitor.visit_borrowed_str(name),
            None => self.deserialize_any(visitor),
        }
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
        self.deserialize_any(visitor)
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
        self.within(|it| {
            let mut keys = it.value.as_map().into_iter().flatten().filter_map(|entry| entry.0.as_str());
            match keys.find(|key| !fields.contains(key)) {
                Some(stray) => Err(Fault::custom(unknown("field", stray, fields.iter().copied()))),
                None => it.deserialize_any(visitor),
            }
        })
    }

    fn deserialize_enum<V: Visitor<'a>>(
        self,
        _: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Fault> {
        (self.note)(self.value, Hint::Variants(variants));
        self.within(|it| match (it.value.as_str(), it.value.as_map().map(Vec::as_slice)) {
            (Some(name), _) => visitor.visit_enum(name.into_deserializer()),
            (_, Some([(name, value)])) => visitor.visit_enum(Variant(it.of(name, None), it.of(value, name.as_str()))),
            _ => Err(Fault::custom(format!("expected one of {variants:?}"))),
        })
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

    serde::forward_to_deserialize_any! {
        <W: Visitor<'a>>
        bool i128 u128 char str string unit seq tuple map ignored_any
    }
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
        self.deserialize_any(visitor)
    }

    fn struct_variant<V: Visitor<'a>>(self, fields: &'static [&'static str], visitor: V) -> Result<V::Value, Fault> {
        self.deserialize_struct("", fields, visitor)
    }
}
