//! Commands that are known to change no file.

use super::pattern::fits;
use crate::guard::shell::{Call, Script};

const READERS: &str = "ls|cat|head|tail|wc|grep|egrep|fgrep|rg|cut|tr|nl|pwd|cd|echo|printf|which|type|stat|file|du|df|diff|cmp|jq|date|test|true|false|basename|dirname|realpath|whoami|uname|ps|sleep";
const GIT_READERS: &str = "status|log|diff|show|blame|grep|ls-files|rev-parse|describe|shortlog";
const FIND_WRITERS: &str = "-delete|-exec|-execdir|-ok|-okdir|-fprint*|-fls";

pub fn only_reads(script: &Script) -> bool {
    script.calls.iter().all(|call| reads(call) && call.outputs.iter().all(|output| output.text == "/dev/null"))
}

fn reads(call: &Call) -> bool {
    let first = call.operands().next().map_or("", |word| &word.text);
    match &*call.program {
        "git" => fits(GIT_READERS, first) && !call.has("--output"),
        "ubp" => fits("status|check|trace|digest", first),
        "find" => !call.texts().any(|text| fits(FIND_WRITERS, text)),
        "sed" => call.has("-n") && !call.has("-i|--in-place"),
        program => fits(READERS, program),
    }
}
