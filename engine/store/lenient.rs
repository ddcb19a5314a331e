//! JSON values as people and older tools type them.

use crate::support::json;
use serde::Deserialize;
use serde::de::{self, Deserializer, MapAccess, Visitor};
use serde_json::Value;
use std::marker::PhantomData;

/// A string, or a number in its place. Anything else, or a blank, is none.
#[derive(Default, Deserialize)]
#[serde(from = "Value")]
pub struct Text(pub Option<String>);

/// A list, or one value in its place.
#[derive(Default, Deserialize)]
#[serde(from = "Value")]
pub struct List(pub Vec<Value>);

impl From<Value> for Text {
    fn from(value: Value) -> Text {
        Text(match value {
            Value::String(text) => Some(text.trim().to_owned()).filter(|text| !text.is_empty()),
            Value::Number(number) => Some(number.to_string()),
            _ => None,
        })
    }
}

impl Text {
    pub fn or_empty(self) -> String {
        self.0.unwrap_or_default()
    }
}

impl From<Value> for List {
    fn from(value: Value) -> List {
        List(match value {
            Value::Null => vec![],
            Value::Array(elements) => elements,
            single => vec![single],
        })
    }
}

impl List {
    pub fn texts(self) -> Vec<String> {
        self.0.into_iter().filter_map(|value| Text::from(value).0).collect()
    }
}

/// Every string in `value`, at any depth.
pub fn strings_in(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Object(members) => members.values().flat_map(strings_in).collect(),
        _ => json::elements(value).iter().flat_map(strings_in).collect(),
    }
}

/// Tells a null from a missing member.
pub fn present<'de, Source: Deserializer<'de>>(source: Source) -> Result<Option<Text>, Source::Error> {
    Text::deserialize(source).map(Some)
}

/// A struct that only an object gives. Serde would also fill one from an array, by position.
pub struct Object<T>(pub T);

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Object<T> {
    fn deserialize<Source: Deserializer<'de>>(source: Source) -> Result<Self, Source::Error> {
        source.deserialize_map(Members(PhantomData)).map(Object)
    }
}

struct Members<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de>> Visitor<'de> for Members<T> {
    type Value = T;

    fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<Map: MapAccess<'de>>(self, members: Map) -> Result<T, Map::Error> {
        T::deserialize(de::value::MapAccessDeserializer::new(members))
    }
}
