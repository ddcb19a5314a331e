//! Writes `engine/hook/layout.ld`, which has the linker put the functions that hooks run side by side.

use crate::hooks::{EVERYDAY, payload};
use crate::scene::Scene;
use regex_lite::Regex;
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;
use std::process::Command;

/// Event, tool and subject. The more often a group runs, the earlier it stands.
const GROUPS: [&[(&str, &str, &str)]; 4] = [
    &[("UserPromptSubmit", "", ""), ("PreToolUse", "Bash", EVERYDAY)],
    &[("PreToolUse", "Write", "src/part0/file1.py"), ("PostToolUse", "Write", "src/part0/file1.py")],
    &[("SessionStart", "", ""), ("PreToolUse", "Bash", "git commit -m \"Count\" && git push --force origin main")],
    &[("Stop", "", ""), ("PreCompact", "", ""), ("PreToolUse", "Bash", "git reset --hard")],
];

/// Linker patterns for a function's archive and its section, without the hashes that differ between builds.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Pattern {
    archive: String,
    section: String,
}

pub fn write() {
    let scene = Scene::new(10, 200);
    let (checkout, map) = (Path::new(env!("CARGO_MANIFEST_DIR")), scene.root.path().join("ubp.map"));
    let mut link = Command::new(env!("CARGO"));
    link.current_dir(checkout).args(["rustc", "--release", "--bin", "ubp", "--", "-Cstrip=none"]);
    assert!(link.arg(format!("-Clink-arg=-Wl,-Map={}", map.display())).status().unwrap().success());
    let functions = functions(&fs::read_to_string(map).unwrap());

    // The first call compiles the adapter and briefs the session, which later ones do not.
    traced(&scene, ("UserPromptSubmit", "", ""));
    let (mut script, mut placed) = (String::new(), BTreeSet::new());
    for group in GROUPS {
        let addresses = group.iter().flat_map(|&event| traced(&scene, event));
        let patterns = addresses.filter_map(|address| functions.range(..=address).next_back()?.1.as_ref());
        let mut by_archive: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
        for pattern in patterns.filter(|pattern| placed.insert(*pattern)) {
            by_archive.entry(&pattern.archive).or_default().insert(&pattern.section);
        }
        for (archive, sections) in by_archive {
            script += &format!("{archive}(\n{}\n)\n", Vec::from_iter(sections).join("\n"));
        }
    }
    assert!(placed.len() > 500, "only {} functions were traced", placed.len());
    let header = "/* Written by `benches/run layout`; see docs/architecture.md. */";
    let script = format!("{header}\nSECTIONS {{ .text.hook : {{\n{script}}} }} INSERT BEFORE .text;\n");
    fs::write(checkout.join("engine/hook/layout.ld"), script).unwrap();
}

/// From lld's map: what starts at each address, and none where a function ends.
fn functions(map: &str) -> BTreeMap<u64, Option<Pattern>> {
    let line =
        Regex::new(r"^ *(\w+) +\w+ +(\w+) +\d+ +\S*/(lib\w+)(?:-\w+\.rlib|\.a)\((\S+)\):\((\.text\S*)\)").unwrap();
    let (symbol_hash, crate_hash) = (Regex::new("17h[0-9a-f]{16}E.*").unwrap(), Regex::new("Cs[0-9A-Za-z]+_").unwrap());
    let mut functions = BTreeMap::new();
    for found in map.lines().filter(|text| text.contains(":(.text")).filter_map(|text| line.captures(text)) {
        let [start, size] = [&found[1], &found[2]].map(|number| u64::from_str_radix(number, 16).unwrap());
        let archive = match (&found[3], &found[4]) {
            (library, member) if member.ends_with(".rcgu.o") => format!("*/{library}-*.rlib:*"),
            (library, member) if found[0].contains(".a(") => format!("*/{library}.a:{member}"),
            _ => continue,
        };
        let section = crate_hash.replace_all(&symbol_hash.replace(&found[5], "17h*"), "Cs*_").into();
        functions.insert(start + size, None);
        functions.insert(start, Some(Pattern { archive, section }));
    }
    functions
}

/// The address of each instruction that one hook call runs.
fn traced(scene: &Scene, (event, tool, subject): (&str, &str, &str)) -> Vec<u64> {
    let (trace, mut valgrind) = (scene.root.path().join("trace"), scene.program("valgrind"));
    valgrind.args(["--tool=callgrind", "--dump-instr=yes", "--compress-pos=no"]);
    valgrind.arg(format!("--callgrind-out-file={}", trace.display()));
    valgrind.args([env!("CARGO_BIN_EXE_ubp"), "hook", "--host", "claude"]);
    let session = usize::from(event == "SessionStart");
    let ran = scene.fed(valgrind, &payload(scene, "claude", event, tool, subject, session)).output();
    assert!(ran.expect("valgrind is missing").status.success());
    let address = |line: &str| u64::from_str_radix(line.strip_prefix("0x")?.split(' ').next()?, 16).ok();
    fs::read_to_string(trace).unwrap().lines().filter_map(address).collect()
}
