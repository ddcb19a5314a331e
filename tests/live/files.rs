//! File operations that make missing directories and panic on failure.

use std::fs;
use std::io::Write;
use std::path::Path;

use serde_json::Value;

pub fn write(path: &Path, text: &str) {
    create_parent(path);
    fs::write(path, text).unwrap();
}

pub fn append_line(path: &Path, line: &str) {
    create_parent(path);
    let file = fs::File::options().create(true).append(true).open(path);
    writeln!(file.unwrap(), "{line}").unwrap();
}

/// A missing file reads as `null`.
pub fn read_json(path: &Path) -> Value {
    if !path.exists() {
        return Value::Null;
    }
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}

pub fn write_json(path: &Path, value: &Value) {
    write(path, &format!("{value:#}\n"));
}

pub fn edit_json(path: &Path, edit: impl FnOnce(&mut Value)) {
    let mut value = read_json(path);
    edit(&mut value);
    write_json(path, &value);
}

/// The path as text; every path in these tests is UTF-8.
pub fn utf8(path: &Path) -> &str {
    path.to_str().expect("a UTF-8 path")
}

fn create_parent(path: &Path) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
}
