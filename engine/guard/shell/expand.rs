//! Expands words as far as can be known, and walks the commands substituted into them.

use super::state::Shell;
use super::variables::is_name_letter;
use super::word::Word;
use brush_parser::word::{self, TildeExpr, WordPiece, WordPieceWithSource};

/// A value that grows past this, as by doubling itself, is treated as unknown.
const VALUE_LIMIT: usize = 1 << 16;

pub fn expand(shell: &mut Shell, source: &str) -> Word {
    if !source.contains(['$', '`', '"', '\'', '\\', '~']) {
        return Word::known(shell.bodies.restore(source));
    }
    let mut word = match word::parse(source, &shell.options) {
        Ok(pieces) => expand_pieces(shell, source, &pieces),
        Err(_) => Word { text: source.replace(['"', '\''], ""), is_open: source.contains('$'), is_untrusted: false },
    };
    word.text = shell.bodies.restore(&word.text);
    word
}

pub fn expand_document(shell: &mut Shell, body: &str) -> Word {
    if body.contains(['$', '`'])
        && let Ok(pieces) = word::parse_heredoc(body, &shell.options)
    {
        return expand_pieces(shell, body, &pieces);
    }
    Word::known(body)
}

/// The words that one source word becomes: `{a,b}` gives two, and a bare variable is split at spaces.
pub fn fields(shell: &mut Shell, source: &str) -> Vec<Word> {
    let word = expand(shell, source);
    let is_path = word.text.starts_with('/');
    let is_bare = source.starts_with(['$', '`']) && !source.starts_with("$'");
    if !word.is_open && (is_bare && !is_path || source.trim_end_matches('"').ends_with("[@]}")) {
        return word.text.split_whitespace().map(|field| word.with_text(field)).collect();
    }
    let braces = word.text.split_once('{').and_then(|(head, rest)| Some((head, rest.split_once('}')?)));
    match braces
        .filter(|(_, (choices, _))| choices.contains(',') && !source.ends_with(['"', '\'']) && source.len() < 512)
    {
        Some((head, (choices, tail))) => {
            choices.split(',').map(|choice| word.with_text(format!("{head}{choice}{tail}"))).collect()
        }
        None => vec![word],
    }
}

fn expand_pieces(shell: &mut Shell, source: &str, pieces: &[WordPieceWithSource]) -> Word {
    let mut word = Word::default();
    for WordPieceWithSource { piece, start_index, end_index } in pieces {
        let written = source.get(*start_index..*end_index).unwrap_or("$_");
        word.append(&match piece {
            WordPiece::Text(text) | WordPiece::SingleQuotedText(text) => Word::known(text),
            WordPiece::AnsiCQuotedText(text) => Word::known(text.replace("\\n", "\n").replace("\\'", "'")),
            WordPiece::EscapeSequence(escape) => {
                Word::known(escape.strip_prefix('\\').unwrap_or(escape).trim_matches('\n'))
            }
            WordPiece::DoubleQuotedSequence(inner) | WordPiece::GettextDoubleQuotedSequence(inner) => {
                expand_pieces(shell, source, inner)
            }
            WordPiece::TildeExpansion(TildeExpr::Home) => expand_variable(shell, "$HOME"),
            WordPiece::TildeExpansion(TildeExpr::WorkingDir) => expand_variable(shell, "$PWD"),
            WordPiece::TildeExpansion(TildeExpr::UserHome(user)) => Word::known(format!("/home/{user}")),
            WordPiece::ParameterExpansion(_) => expand_variable(shell, written),
            WordPiece::CommandSubstitution(inner) | WordPiece::BackquotedCommandSubstitution(inner) => {
                let printed = shell.apart(|shell| shell.run_text(inner, &Word::default()));
                match printed.text.trim_end() {
                    "" => Word { text: "$(…)".into(), is_open: true, ..printed },
                    text => Word { text: text.into(), ..printed },
                }
            }
            WordPiece::TildeExpansion(_) | WordPiece::ArithmeticExpression(_) => {
                shell.nested(|shell| expand_document(shell, written.get(3..).unwrap_or_default()));
                Word::unknown("$(…)")
            }
        });
    }
    word
}

/// `written` is `$NAME` or `${NAME...}`.
fn expand_variable(shell: &mut Shell, written: &str) -> Word {
    let inner = written.trim_start_matches(['$', '{']).trim_end_matches('}');
    let (name, modifier) = inner.split_at(inner.find(|letter: char| !is_name_letter(letter)).unwrap_or(inner.len()));
    let fallback = modifier.strip_prefix(":-").map(|fallback| shell.nested(|shell| expand(shell, fallback)));
    let value = match name {
        "PWD" => shell.directory.is_some().then(|| shell.here()),
        _ => shell.variables.get(name).filter(|value| value.text.len() < VALUE_LIMIT).cloned(),
    };
    let is_never_set = !shell.is_remote && shell.variables.is_never_set(name);
    if is_never_set && modifier.is_empty() && !shell.minds_variables {
        shell.script.unset.insert(name.into());
    }
    if matches!(modifier, "[@]" | "[*]")
        && let Some(array) = &value
    {
        return array.with_text(array.text.replace(['(', ')'], " "));
    }
    let keeps_value = modifier.is_empty() || fallback.is_some() || modifier.starts_with(":?") || modifier == "%/";
    let is_input = name.parse::<u8>().is_ok_and(|position| position > 0)
        || inner == "@"
        || ["input", "untrusted", "payload", "query_string"].iter().any(|word| name.to_lowercase().contains(word));
    let unknown = || Word { is_untrusted: is_input, ..Word::unknown(format!("${name}")) };
    value
        .filter(|value| keeps_value && (modifier.is_empty() || !value.text.is_empty()))
        .or(fallback.filter(|fallback| is_never_set || fallback.text.starts_with('/')))
        .unwrap_or_else(unknown)
}
