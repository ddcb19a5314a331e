//! Finds literal credentials in text. The guard and the edit sensors use it, so it errs towards silence.
//!
//! It is a single pass without regular expressions, whose compilation would cost more than a whole hook.

use std::ops::Range;

/// Prefixes of providers' tokens, with the least length of what follows.
pub(super) const TOKEN_PREFIXES: &[(&str, usize)] = &[
    ("sk-", 20),
    ("sk_live_", 16),
    ("rk_live_", 16),
    ("ghp_", 30),
    ("gho_", 30),
    ("ghu_", 30),
    ("ghs_", 30),
    ("ghr_", 30),
    ("github_pat_", 30),
    ("glpat-", 20),
    ("xoxb-", 10),
    ("xoxa-", 10),
    ("xoxp-", 10),
    ("xoxr-", 10),
    ("xoxs-", 10),
    ("AKIA", 16),
    ("ASIA", 16),
    ("AIza", 35),
    ("npm_", 36),
    ("pypi-", 50),
    ("hf_", 30),
    ("xai-", 40),
    ("whsec_", 24),
    ("dop_v1_", 40),
    ("shpat_", 30),
    ("hvs.", 24),
];

/// Endings of names that hold a credential, once separators are dropped.
const SECRET_NAMES: &[&str] = &[
    "password",
    "passwd",
    "passphrase",
    "secret",
    "token",
    "apikey",
    "accesskey",
    "secretkey",
    "privatekey",
    "signingkey",
    "encryptionkey",
    "masterkey",
    "licensekey",
    "accountkey",
    "rolekey",
    "appkey",
    "secretkeybase",
    "credentials",
    "mysqlpwd",
    "dbpass",
    "smtppass",
    "sshpass",
    "cliauth",
    "secretstring",
];

const PLACEHOLDER_WORDS: &[&str] = &[
    "example",
    "your",
    "changeme",
    "change-me",
    "change_me",
    "placeholder",
    "dummy",
    "sample",
    "fake",
    "redacted",
    "xxxx",
    "****",
    "...",
    "replace",
    "not-a-real",
    "notreal",
    "insecure",
    "foobar",
    "password123",
    "12345678",
];

/// Whether a variable, key, header or flag called `name` holds a credential.
pub fn is_secret_name(name: &str) -> bool {
    let ends_like = |ending: &&str| {
        let mut letters =
            name.bytes().rev().filter(u8::is_ascii_alphanumeric).map(|letter| letter.to_ascii_lowercase());
        ending.bytes().rev().all(|wanted| letters.next() == Some(wanted))
    };
    let is_cursor = || {
        ["page", "next", "starting", "continuation", "idempotency"]
            .iter()
            .any(|word| name.to_lowercase().contains(word))
    };
    name.len() < 64 && SECRET_NAMES.iter().any(ends_like) && !is_cursor()
}

/// Whether `value` could be a real credential, and not a placeholder, reference, path or word.
pub fn is_literal_secret(value: &str) -> bool {
    let lower = value.to_lowercase();
    let is_reference = value.starts_with(['$', '<', '{', '%', '/', '~', '.', '-', '@', '`', '(', '[', '\\'])
        || ["${", "$(", "{{", "://"].iter().any(|mark| value.contains(mark))
        || ["env:", "file:", "pass:$", "arn:"].iter().any(|scheme| value.starts_with(scheme))
        || [".txt", ".json", ".pem", ".key", ".yaml", ".yml", ".env"]
            .iter()
            .any(|extension| lower.ends_with(extension));
    let is_throwaway = lower
        .split(|letter: char| !letter.is_alphabetic())
        .any(|word| matches!(word, "test" | "testing" | "dev" | "demo" | "local"));
    let has_digit = value.contains(|letter: char| letter.is_ascii_digit());
    let case_changes =
        value.as_bytes().windows(2).filter(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase()).count();
    let is_constant_name = value.contains('_')
        && value.bytes().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b'_');
    let is_version =
        value.trim_start_matches(['^', 'v']).split('.').take(2).filter(|part| part.parse::<u16>().is_ok()).count() == 2;
    let is_dotted_name = value.contains('.')
        && value == lower
        && value
            .split('.')
            .all(|part| part.len() < 16 && (part.starts_with(char::is_alphabetic) || part.parse::<u16>().is_ok()));
    value.len() >= 8
        && !value.contains(char::is_whitespace)
        && value.contains(char::is_alphabetic)
        && (has_digit || case_changes * 4 > value.len() || value.contains(['!', '#', '@', '^', '&']))
        && !(is_reference || is_throwaway || is_constant_name || is_version || is_dotted_name || is_placeholder(&lower))
}

fn is_placeholder(lower: &str) -> bool {
    PLACEHOLDER_WORDS.iter().any(|word| lower.contains(word))
}

/// How the values of assignments are written.
#[derive(Clone, Copy, PartialEq)]
pub enum Syntax {
    /// Commands, logs and settings, where a bare word is a literal.
    Plain,
    /// Source code, where a bare word is a variable.
    Code,
}

/// The byte ranges of the credentials in `text`, in order.
pub fn find(text: &str, syntax: Syntax) -> Vec<Range<usize>> {
    let mut found: Vec<Range<usize>> = vec![];
    let is_word = |letter: char| letter.is_ascii_alphanumeric() || "_-.".contains(letter);
    let mut position = 0;
    while let Some(offset) = text[position..].find(is_word) {
        let start = position + offset;
        let end = text[start..].find(|letter| !is_word(letter)).map_or(text.len(), |length| start + length);
        let (word, rest) = (&text[start..end], &text[end..]);
        let after = url_password(rest)
            .or_else(|| {
                matches!(word, "Bearer" | "bearer" | "Basic" | "token" | "Token" | "ApiKey" | "Bot")
                    .then(|| header_value(rest))
                    .flatten()
            })
            .or_else(|| (word == "-----BEGIN").then(|| private_key(rest)).flatten())
            .or_else(|| assigned_value(word, rest, syntax));
        let secret = if is_provider_token(word) {
            Some(start..end)
        } else {
            after.map(|range| range.start + end..range.end + end)
        };
        position = secret.as_ref().map_or(end, |range| range.end);
        found.extend(secret);
    }
    found
}

/// `text` with each credential replaced.
pub fn mask(text: &str) -> String {
    let (mut masked, mut kept_from) = (String::new(), 0);
    for secret in find(text, Syntax::Plain) {
        masked.extend([&text[kept_from..secret.start], "[masked]"]);
        kept_from = secret.end;
    }
    masked + &text[kept_from..]
}

pub fn is_provider_token(word: &str) -> bool {
    let has_prefix = |(prefix, least): &(&str, usize)| {
        let is_random = |body: &str| {
            let longest_run = body.split(['-', '_', '.']).map(str::len).max().unwrap_or_default();
            longest_run >= (*least).min(16)
                && (body.contains(|letter: char| letter.is_ascii_digit())
                    || prefix.starts_with('A') && !body.contains('_'))
        };
        word.strip_prefix(prefix).is_some_and(|body| body.len() >= *least && is_random(body))
    };
    let is_signed_token = || word.starts_with("eyJ") && word.len() > 80 && word.matches('.').count() == 2;
    word.len() >= 14
        && (TOKEN_PREFIXES.iter().any(has_prefix) || is_signed_token())
        && !is_placeholder(&word.to_lowercase())
}

/// The most that is looked at after a word, which keeps the scan linear.
const LOOKAHEAD: usize = 512;

fn window(rest: &str) -> &str {
    &rest[..rest.floor_char_boundary(LOOKAHEAD)]
}

fn url_password(rest: &str) -> Option<Range<usize>> {
    let authority = window(rest.strip_prefix("://")?)
        .split(|letter: char| letter.is_whitespace() || "/\"'".contains(letter))
        .next()?;
    let (user, password) = authority.rsplit_once('@')?.0.split_once(':')?;
    let start = "://".len() + user.len() + 1;
    is_literal_secret(password).then_some(start..start + password.len())
}

fn header_value(rest: &str) -> Option<Range<usize>> {
    let value = window(rest.strip_prefix(' ')?)
        .split(|letter: char| !letter.is_ascii_alphanumeric() && !"_-.=+/".contains(letter))
        .next()?;
    let is_random = value.split(['-', '_', '/', '.']).any(|run| run.len() >= 12);
    (value.len() >= 16 && is_random && is_literal_secret(value)).then_some(1..1 + value.len())
}

fn private_key(rest: &str) -> Option<Range<usize>> {
    let heading = "PRIVATE KEY-----";
    let start = window(rest).lines().next()?.find(heading)? + heading.len();
    let length = rest[start..].find("-----").unwrap_or(rest.len() - start);
    let has_key_data = rest[start..start + length]
        .split(|letter: char| !letter.is_ascii_alphanumeric() && !"+/".contains(letter))
        .any(|run| run.len() >= 32);
    has_key_data.then_some(start..start + length)
}

fn assigned_value(name: &str, rest: &str, syntax: Syntax) -> Option<Range<usize>> {
    if !rest.starts_with(['=', ':', ' ', '"', '\'', '\\']) || !is_secret_name(name) {
        return None;
    }
    let rest = window(rest);
    let separated = rest.trim_start_matches(['"', '\'', '\\', ']']).trim_start_matches(' ');
    let typed = [": str =", ": string =", ": &str =", ": String =", ":=", "=>", "=", ":"]
        .iter()
        .find_map(|sign| separated.strip_prefix(sign));
    // After a flag, a space is separator enough.
    let value =
        typed.or((name.starts_with("--") && rest.starts_with(' ')).then_some(separated))?.trim_start_matches(' ');
    let (value, length) = match value.trim_start_matches('\\').strip_prefix(['"', '\'']) {
        Some(quoted) => (quoted, quoted.find(['"', '\'', '\\', '\n'])?),
        None if syntax == Syntax::Code => return None,
        None => (
            value,
            value.find(|letter: char| letter.is_whitespace() || "\"'&;,)}".contains(letter)).unwrap_or(value.len()),
        ),
    };
    let start = rest.len() - value.len();
    (!value[..length].contains('(') && is_literal_secret(&value[..length])).then_some(start..start + length)
}
