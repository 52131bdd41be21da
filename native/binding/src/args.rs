//! Reads JavaScript's arguments into the core's structs, as a serde deserializer.
//!
//! It asks an object for just the fields that the struct has, which is several times faster than
//! listing the object's keys. Everything is copied, so nothing that JavaScript does afterwards can
//! reach a task. Only values built by `lib/` come here, so they have no cycles or getters.

use napi::ValueType;
use napi::bindgen_prelude::{
    Array, ExternalRef, FromNapiValue, JsObjectValue, JsValue, Object, Uint8ArraySlice, Unknown,
};
use nexus_core::args::visit_external;
use nexus_core::error::{Error, Kind, Result};
use nexus_core::value::External;
use serde::de::value::SeqDeserializer;
use serde::de::{
    DeserializeOwned, DeserializeSeed, Deserializer, EnumAccess, IntoDeserializer, SeqAccess,
    VariantAccess, Visitor,
};
use serde::forward_to_deserialize_any;

/// Reads a value.
pub fn read<T: DeserializeOwned>(value: Unknown) -> Result<T> {
    T::deserialize(JsInput(value))
}

/// Reads the variant of an enum that is called `name`, with the fields in `args`.
pub fn read_variant<'env, T: DeserializeOwned>(
    name: Unknown<'env>,
    args: Unknown<'env>,
) -> Result<T> {
    T::deserialize(Variant { name: JsInput(name), content: JsInput(args) })
}

#[derive(Clone, Copy)]
struct JsInput<'env>(Unknown<'env>);

impl JsInput<'_> {
    fn value_type(self) -> Result<ValueType> {
        self.0.get_type().map_err(Error::internal)
    }

    fn cast<T: FromNapiValue>(self) -> Result<T> {
        T::from_unknown(self.0).map_err(Error::internal)
    }

    fn property(self, name: &str) -> Result<Self> {
        let value = self.cast::<Object>()?.get_named_property_unchecked(name);
        value.map(Self).map_err(Error::internal)
    }

    fn items(self) -> Result<Vec<Self>> {
        let array: Array = self.cast()?;
        let item = |index| array.get_element(index).map(Self).map_err(Error::internal);
        (0..array.len()).map(item).collect()
    }

    fn bytes(self) -> Result<Vec<u8>> {
        let view: Uint8ArraySlice = self.cast()?;
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(view.len())?;
        bytes.extend_from_slice(&view);
        Ok(bytes)
    }
}

impl<'de> Deserializer<'de> for JsInput<'_> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.value_type()? {
            ValueType::Undefined | ValueType::Null => visitor.visit_unit(),
            ValueType::Boolean => visitor.visit_bool(self.cast()?),
            // serde takes an integer for a float, but not the other way round.
            ValueType::Number => match self.cast::<f64>()? {
                number if number as u64 as f64 == number => visitor.visit_u64(number as u64),
                number => visitor.visit_f64(number),
            },
            ValueType::String => visitor.visit_string(self.cast()?),
            ValueType::External => {
                visit_external((*self.cast::<ExternalRef<External>>()?).clone(), visitor)
            }
            _ if self.0.is_array().map_err(Error::internal)? => {
                SeqDeserializer::new(self.items()?.into_iter()).deserialize_any(visitor)
            }
            _ => visitor.visit_byte_buf(self.bytes()?),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.value_type()? {
            ValueType::Undefined | ValueType::Null => visitor.visit_none(),
            _ => visitor.visit_some(self),
        }
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _name: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        visitor.visit_seq(Fields { object: self, names: fields.iter() })
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _name: &'static str,
        _variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        let is_name = self.value_type()? == ValueType::String;
        let name = if is_name { self } else { self.property("kind")? };
        visitor.visit_enum(Variant { name, content: self })
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf unit unit_struct
        newtype_struct seq tuple tuple_struct map identifier ignored_any
    }
}

impl<'de> IntoDeserializer<'de, Error> for JsInput<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

/// Gives the properties of an object in the order in which the struct declares its fields.
struct Fields<'env> {
    object: JsInput<'env>,
    names: std::slice::Iter<'static, &'static str>,
}

impl<'de> SeqAccess<'de> for Fields<'_> {
    type Error = Error;

    fn next_element_seed<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Result<Option<T::Value>> {
        let Some(name) = self.names.next() else { return Ok(None) };
        seed.deserialize(self.object.property(name)?).map(Some).map_err(|error| match error.kind {
            Kind::Internal => Error { message: format!("{}, in {name}", error.message), ..error },
            _ => error,
        })
    }
}

struct Variant<'env> {
    name: JsInput<'env>,
    content: JsInput<'env>,
}

impl<'de> Deserializer<'de> for Variant<'_> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_enum(self)
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit
        unit_struct newtype_struct seq tuple tuple_struct map struct enum identifier ignored_any
    }
}

impl<'de, 'env> EnumAccess<'de> for Variant<'env> {
    type Error = Error;
    type Variant = JsInput<'env>;

    fn variant_seed<T: DeserializeSeed<'de>>(self, seed: T) -> Result<(T::Value, Self::Variant)> {
        Ok((seed.deserialize(self.name)?, self.content))
    }
}

impl<'de> VariantAccess<'de> for JsInput<'_> {
    type Error = Error;

    fn unit_variant(self) -> Result<()> {
        Ok(())
    }

    fn newtype_variant_seed<T: DeserializeSeed<'de>>(self, seed: T) -> Result<T::Value> {
        seed.deserialize(self)
    }

    fn tuple_variant<V: Visitor<'de>>(self, _length: usize, _visitor: V) -> Result<V::Value> {
        Err(Error::internal("arguments cross by name, and never by position"))
    }

    fn struct_variant<V: Visitor<'de>>(
        self,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        self.deserialize_struct("", fields, visitor)
    }
}
