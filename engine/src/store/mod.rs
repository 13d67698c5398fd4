//! Components as data.
//!
//! A component's one definition is its serde derive. Through that it becomes a tree of values, in which handles and
//! entities are numbers ([`links`]), and is read back from one ([`reader`]).

mod links;
mod reader;
mod registry;

use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer, Serialize};

pub use links::Links;
pub use reader::Hint;
pub use registry::{Fields, Registry};
pub use rmpv::Value;

/// Data that this program has no type for.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Unknown(Value);

impl Unknown {
    /// Reads an enum; or keeps it, with a warning, if it names a variant that `T` lacks.
    pub(crate) fn or_variant<'de, T: DeserializeOwned, D: Deserializer<'de>>(
        from: D,
        what: &str,
    ) -> Result<Result<T, Self>, D::Error> {
        let value = Value::deserialize(from)?;
        match reader::read(&value, &|_, _| {}) {
            Ok(known) => Ok(Ok(known)),
            Err(fault) if fault.is_unknown_variant() => {
                log::warn!("an unknown {what} is left out: {fault}");
                Ok(Err(Self(value)))
            }
            Err(fault) => Err(D::Error::custom(fault)),
        }
    }
}

fn to_value(data: &impl Serialize) -> Result<Value, String> {
    let bytes = rmp_serde::to_vec_named(data).map_err(|why| why.to_string())?;
    rmpv::decode::read_value(&mut bytes.as_slice()).map_err(|why| why.to_string())
}
