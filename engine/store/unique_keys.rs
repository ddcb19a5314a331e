//! JSON in which no object has a key twice. Keeping both sides of a merge conflict repeats keys, and a parser would
//! silently drop one side.

use crate::support::json;
use anyhow::Result;
use serde::de::{self, Deserialize, DeserializeOwned, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use std::collections::HashSet;
use std::fmt;

pub fn parse<T: DeserializeOwned>(text: &str) -> Result<T> {
    json::parse::<Checked>(text)?;
    json::parse(text)
}

struct Checked;

impl<'de> Deserialize<'de> for Checked {
    fn deserialize<Source: Deserializer<'de>>(source: Source) -> Result<Checked, Source::Error> {
        source.deserialize_any(Checked)
    }
}

macro_rules! accept {
    ($($method:ident($($kind:ty)?)),*) => {
        $(fn $method<Error: de::Error>(self $(, _: $kind)?) -> Result<Checked, Error> {
            Ok(Checked)
        })*
    };
}

impl<'de> Visitor<'de> for Checked {
    type Value = Checked;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("JSON")
    }

    accept!(
        visit_unit(),
        visit_none(),
        visit_bool(bool),
        visit_i64(i64),
        visit_u64(u64),
        visit_f64(f64),
        visit_str(&str)
    );

    fn visit_seq<Elements: SeqAccess<'de>>(self, mut elements: Elements) -> Result<Checked, Elements::Error> {
        while elements.next_element::<Checked>()?.is_some() {}
        Ok(Checked)
    }

    fn visit_map<Members: MapAccess<'de>>(self, mut members: Members) -> Result<Checked, Members::Error> {
        let mut seen = HashSet::new();
        while members.next_key_seed(NewKey(&mut seen))?.is_some() {
            members.next_value::<Checked>()?;
        }
        Ok(Checked)
    }
}

/// A key that is not among these. It fails while the key is read, so that the error has the key's position.
struct NewKey<'a>(&'a mut HashSet<String>);

impl<'de> DeserializeSeed<'de> for NewKey<'_> {
    type Value = ();

    fn deserialize<Source: Deserializer<'de>>(self, source: Source) -> Result<(), Source::Error> {
        match self.0.replace(String::deserialize(source)?) {
            None => Ok(()),
            Some(key) => Err(de::Error::custom(format!(
                "the key `{key}` stands twice in one object, as when both sides of a conflict are kept and each needs its own braces"
            ))),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::Value;

    #[test]
    fn a_repeated_key_is_an_error_at_any_depth_with_or_without_comments() {
        for text in ["{\"a\": 1,\n\"a\": 1}", "// why\n[{\"b\": [{\"a\": 1, \"\\u0061\": {}}]},]"] {
            let error = parse::<Value>(text).unwrap_err().to_string();
            assert!(error.contains("`a` stands twice") && error.contains("line "), "{error}");
        }
        assert!(parse::<Value>("[{\"a\": {\"a\": null}}, {\"a\": 1.5}, -1, true]").is_ok());
        assert_eq!(parse::<Option<Value>>("").unwrap(), None);
    }

    #[test]
    fn the_error_points_at_the_repeated_key() {
        let error = parse::<Value>("[{\n  \"a\": 1,\n  \"b\": 2,\n  \"a\": [\n3]\n}]").unwrap_err().to_string();
        assert!(error.starts_with("line 4, column 3:"), "{error}");
    }
}
