//! The sensors that a pattern can express. A new one is a row here and a case in `tests/fixtures/sensors`.

use super::source::Language::{self, Curly, Go, Java, JavaScript, Php, Python, Ruby, Rust};
use super::tags::{DEFAULT_OFF, INTERNAL_MOCK, WEAKENED_TEST};

#[derive(Clone, Copy)]
pub enum Place {
    Source,
    Test,
    /// Comments in any file.
    Comment,
    SourceComment,
}

pub struct Sensor {
    pub tag: &'static str,
    pub reason: &'static str,
    /// Empty for all.
    pub languages: &'static [Language],
    pub place: Place,
    /// Lowercase text, one of which is on the line where a match starts.
    pub cues: &'static [&'static str],
    pub pattern: &'static str,
}

const fn sensor(
    (tag, reason): (&'static str, &'static str),
    languages: &'static [Language],
    place: Place,
    cues: &'static [&'static str],
    pattern: &'static str,
) -> Sensor {
    Sensor { tag, reason, languages, place, cues, pattern }
}

const SQL: (&str, &str) = ("sql-injection", "SQL is built from a value; pass it as a parameter");
const CODE: (&str, &str) =
    ("code-injection", "outside text reaches an evaluator or a shell; parse it, or pass an argument list");
const UNFINISHED: (&str, &str) =
    ("unfinished-code", "work is marked as not done; finish it, or put it in the task's Open Questions");
const SCOPE: (&str, &str) =
    ("scope-shrink", "this reads as less than was promised; less scope is the owner's decision");
pub const MOCK: (&str, &str) = (
    INTERNAL_MOCK,
    "the project's own code is replaced by a double; use the real thing, or add a `Test Double rationale:` comment",
);
const SKIPPED: (&str, &str) = ("skipped-test", "a test is switched off; that is the owner's decision");
const HOLLOW: (&str, &str) = (WEAKENED_TEST, "this assertion cannot fail");
const SWALLOWED: (&str, &str) =
    ("swallowed-error", "a failure is dropped; handle it, pass it on, or say in a comment why it is safe");
const FLAG: (&str, &str) =
    (DEFAULT_OFF, "a feature is off by default, so users do not get it; that is the owner's decision");

#[rustfmt::skip]
pub const SENSORS: &[Sensor] = &[
    sensor(SQL, &[], Place::Source, &["select ", "insert into", "update ", "delete from"],
        r#"(?i)(select\s[^\n]*\sfrom\s|insert\sinto\s|update\s\S+\sset\s|delete\sfrom\s)[^\n]*?(=|like|values|in|by|limit|>|<)\s*\(?\s*(['"]?%?["'](\.to_(string|owned)\(\))?\s*(\+|\.\s*\$)\s*[a-z_$(&]|'%?\$\{|'?%?#\{)"#),
    // A tagged template binds its values, so the backtick must not follow a name.
    sensor(SQL, &[JavaScript], Place::Source, &["`select", "`insert", "`update", "`delete", "(`\n", "= `\n"],
        r"(?i)(^|[\s(=,])`\s*(select\s[^`]*\sfrom\s|insert\sinto\s|update\s\S+\sset\s|delete\sfrom\s)[^`]*?(=|like|values|in|by|limit|>|<)\s*\(?\s*\$\{"),
    sensor(SQL, &[Python], Place::Source, &["select ", "insert into", "update ", "delete from"],
        r#"(?i)\bf["']+\s*(select\s|insert\sinto|update\s\S+\sset|delete\sfrom)[^\n]*(=|like|values|\sin|>|<)\s*\(?\s*['"]?%?\{|["'](select\s|insert\sinto|update\s\S+\sset|delete\sfrom)[^\n]*(=|like|values|\sin)\s*\(?\s*'?(%[sd]|\{\w*\})[^\n]*["']\s*(%\s*[\w(]|\.format\()"#),
    sensor(SQL, &[Go, Rust, Java, Php, Curly], Place::Source, &["select ", "insert into", "update ", "delete from"],
        r#"(?i)(sprintf|format!?)\(\s*["`](select\s|insert\sinto|update\s\S+\sset|delete\sfrom)[^\n]*(=|like|values|\sin)\s*\(?\s*'?(%[sv]|\{\w*\})|"(select\s|delete\sfrom|update\s)[^\n"]*=\s*'?\{?\$\{?[a-z_]"#),
    sensor(CODE, &[JavaScript, Python, Ruby, Php], Place::Source, &["eval(", "exec(", "function("],
        r"(^|[^.\w])(eval|exec|new Function)\([^)\n]*((?i:user|input|payload|untrusted|formula)|\breq\.|\brequest\b|\bparams\b|\bquery\b|\bargv\b|\$_(GET|POST))"),
    sensor(CODE, &[Python], Place::Source, &["system(", "popen(", "subprocess."],
        r#"os\.(system|popen)\((f["'][^\n]*\{|["'][^\n]*["']\s*(\+|%)\s*\w)|subprocess\.\w+\((f["'][^\n]*\{|["'][^\n]*["']\s*(\+|%)\s*\w)[^\n]*shell\s*=\s*True"#),
    sensor(CODE, &[JavaScript, Java, Php], Place::Source, &["exec(", "execsync(", "system("],
        r#"(^|[^.\w]|(child_process|cp|getRuntime\(\))\.)(exec|execSync|system|shell_exec)\((`[^`\n]*\$\{|["'][^\n]*["']\s*[+.]\s*[\w$])"#),
    sensor(CODE, &[Go, Rust], Place::Source, &["\"-c\""], r#""(ba)?sh"[^\n]*"-c"[^\n]*(Sprintf\(|format!\(|"\s*\+\s*\w)"#),

    sensor(UNFINISHED, &[], Place::Comment, &["todo", "fixme", "xxx:", "hack:", "goes here", "rest of"],
        r"(//|#|/\*|^\s*\*)\s*((TODO|FIXME)(:|\([a-z]+\):|\s+[a-z]|\s*\n)|(XXX|HACK):|\.\.\.\s*(?i:(the )?rest of )|(?i:(your |the )?(code|logic|implementation) goes here))"),
    sensor(UNFINISHED, &[], Place::Source, &["implemented", "todo"],
        r#"\btodo!\(|(^|[\s=])TODO\((\)|")|\bunimplemented!\("[\w ]{1,24}"\)|NotImplementedError\(["'][^\n]*\b(later|yet|for now)\b|NotImplementedException\(\)|(Error|Exception|panic!?|New|Errorf|unimplemented!|raise)[( ]\s*["'`]((?i)todo|not (yet )?implemented( yet)?\.?["'`])"#),
    sensor(SCOPE, &[], Place::SourceComment, &["for now", "simplified", "minimal", "placeholder", "stub", "later", " yet", "future", "phase", "real ", "v2", "temporar", "mvp", "production", "basic impl"],
        r"(?i)(//|#|/\*|^\s*\*)[^\n]*((simplified|minimal|stub(bed)?( out)?|placeholder|temporary|mvp) (version\s*([^\so]|o[^f]|$)|implementation|logic|for now|until)|(will be|to be) (added|done|handled) later|in production,? (this|we|you) would|real (implementation|version|app|system) would|(hard-?cod\w+|stub\w*|fake|mock|dummy|placeholder|skip\w*|simplified)[^\n]{0,40} for now|for now,? (just|only|we (just|only)|return|skip|hard-?code)|(wired?( up| in)?|implement(ed)?|hook(ed)? up|connect(ed)?)( this| it)? later|not (yet )?(wired|connected|hooked)( up| yet)|(future|later|next) phase|in a real (implementation|app|system)|(in|until|for) (phase 2|v2)\b|^?\s(stub|placeholder):)"),

    sensor(MOCK, &[JavaScript], Place::Test, &["mock(", "mockmodule("], r#"\b(jest|vi)\.(mock|doMock|unstable_mockModule)\(\s*["'](\.|@/|~/|src/)"#),
    sensor(MOCK, &[JavaScript, Python], Place::Test, &["spyon(", "stub(", "patch"],
        r#"(spyOn|sinon\.stub|patch|patch\.object)\(\s*["']?[\w.]*((?i)repo(sitory)?|service|\bdb\b|database|store|dao)\b|patch\(\s*["'](app|src)\."#),
    sensor(MOCK, &[], Place::Test, &["mock", "fake", "inmemory", "stub"],
        r"\b(class|struct|type)\s+((?i)mock|fake|stub|inmemory)\w*(Repo|Repository|Service|Store|Dao|DB|Db|Database)\b|(\bmock|Mock)\((spec=)?\w*(Repository|Service|Store|Dao)\b|@Mock(Bean)?\s+(private\s+)?\w*(Repository|Service|Dao)\b|\b(NewMock\w*(Repo|Repository|Service|Store|Dao)\(|Mock\w+(Repo|Repository|Service|Store|Dao)::(new|default)\()"),
    sensor(MOCK, &[Ruby], Place::Test, &["allow(", "double("], r#"\b(allow|instance_double|double)\(["']?[\w:]*(Repo|Repository|Service|Store)\b"#),
    sensor(SKIPPED, &[], Place::Test, &["skip", "xit(", "xit ", "xdescribe", "xtest(", ".only(", "ignore", "@disabled", "xfail"],
        r#"^\s*((it|test|describe|context)\.(skip|only)\(|x(it|test|describe)(\(| ["'])|@(pytest\.mark\.skip|unittest\.skip)(\(|\s*\n)|@pytest\.mark\.xfail\s*\n|@(Disabled|Ignore)\b|#\[ignore\]|#\[ignore = "(?i:flaky|broken|todo|fail|fix|temp)|(t\.Skip|pytest\.skip|self\.skipTest|\$this->markTestSkipped)\((\)|["'][^\n]*(?i:flaky|broken|todo|fail|fix|for now|later|temporar)))"#),
    sensor(HOLLOW, &[], Place::Test, &["true", "(1)"],
        r"^\s*(assert True\s*(#|\n|$)|(self\.)?assert(True|\.ok|!)?\((true|True)\)|expect\((true|1)\)\.to(Be|Equal)\((true|1)\)|assert [^\n]* or True\b|assert\.True\(t, true\))"),

    // A promise whose result is used has a fallback, so only one that stands alone counts.
    sensor(SWALLOWED, &[JavaScript], Place::Source, &[".catch("],
        r"^\s*((await |void )?[\w$.#]+(\([^\n]*\))?\.catch\(\s*(\(\w*\)|\w+)\s*=>\s*(\{\s*\}|null|undefined)|(\}\))?\.catch\(\s*(\(\w*\)|\w+)\s*=>\s*\{\s*\})\s*\)"),
    sensor(SWALLOWED, &[JavaScript, Java, Php, Curly], Place::Source, &["catch"],
        r"\bcatch\s*(\((\\?\w*(Exception|Throwable) )?\$?(e|ex|err|error|exception)(: \w+)?\))\s*\{\s*(return( null| undefined| \[\]| \{\})?;?|(console\.log\(\w+\)|\w+\.printStackTrace\(\));?)?\s*\}|\bcatch\s*\{\s*\}"),
    sensor(SWALLOWED, &[Python], Place::Source, &["except"], r"\bsuppress\((Base)?Exception\):[ \t]*(\r?\n|$)|^\s*except(\s+(Base)?Exception(\s+as\s+\w+)?)?:\s*(pass|\.\.\.|continue|return( None| \[\]| \{\})?)[ \t]*(\r?\n|$)"),
    sensor(SWALLOWED, &[Ruby], Place::Source, &["rescue"], r"\brescue nil\b|^\s*rescue( StandardError| Exception)?( => \w+)?\s*\n\s*(nil\s*)?end"),
    sensor(SWALLOWED, &[Go], Place::Source, &["err"], r"if err != nil \{\s*(return nil(, nil)?\s*)?\}|^\s*_ = err\s*(\n|$)"),
    sensor(SWALLOWED, &[Rust], Place::Source, &["err(_"], r"Err\(_\w*\) => (\{\s*\}|\(\)),?[ \t]*\n|if let Err\(_\w*\) = [^\n{]*\{\s*\}"),

    sensor(FLAG, &[], Place::Source, &["enable", "feature", "flag", "use_new", "usenew"],
        r#"(\b(ENABLE_\w+|\w+_ENABLED|FEATURE_\w+|USE_NEW_\w+|FF_\w+|(enable|use)New[A-Z]\w*|new[A-Z]\w*Enabled|feature[A-Z]\w*)(: \w+| bool)?\s*[:=]\s*(false|False)\b|FEATURE(S|_FLAGS)\s*=\s*\{[^}]*:\s*(false|False)\b|\.Bool\("enable-[\w-]+", false|(getenv|Getenv|environ\.get|getBoolean|env_bool|env|define)\(\s*["'](ENABLE_\w+|\w+_ENABLED|FEATURE_\w+)["'],\s*["']?(false|False|0)\b|process\.env\.(ENABLE_\w+|\w+_ENABLED|FEATURE_\w+)\s*(===?\s*["'](true|1)|(\|\||\?\?)\s*["']?false)|(?i:is_?enabled|feature_?flag|get_?flag|variation)\([^\n)]*,\s*(default\s*=\s*)?(false|False)\))"#),
];
