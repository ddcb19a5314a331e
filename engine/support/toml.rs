//! Reading TOML.

pub fn parse<T: serde::de::DeserializeOwned>(text: &str) -> anyhow::Result<T> {
    let text = super::text::without_bom(text);
    // The library's own message quotes the line, which may hold a key.
    toml_edit::de::from_str(text).map_err(|error| {
        let line = text.as_bytes()[..error.span().map_or(0, |span| span.start)].split(|&byte| byte == b'\n').count();
        anyhow::anyhow!("line {line}: {}; correct the TOML there", error.message())
    })
}
