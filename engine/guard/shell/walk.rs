//! Walks the syntax tree, following directories, variables and what flows through pipes.

use super::heredoc::Bodies;
use super::variables::Variables;
use super::{CALL_LIMIT, Call, DEPTH_LIMIT, Script, TOO_DEEP, Word, syntax};
use brush_parser::ParserOptions;
use brush_parser::ast::{
    self, CommandPrefixOrSuffixItem as Item, CompoundCommand, IoFileRedirectKind, IoFileRedirectTarget, IoRedirect,
};
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

/// An inner loop that would make more rounds than this in all is walked once, with its variable unknown.
const ROUND_LIMIT: usize = 256;

pub struct Walker {
    pub script: Script,
    pub bodies: Bodies,
    pub directory: Option<PathBuf>,
    pub is_remote: bool,
    pub variables: Variables,
    /// An earlier command may have set or checked variables in a way that cannot be followed.
    pub minds_variables: bool,
    /// The base names of the files that this command line downloads.
    pub downloads: HashSet<String>,
    pub root: PathBuf,
    pub options: ParserOptions,
    functions: HashMap<String, CompoundCommand>,
    depth: usize,
    /// How often the loops around this point run it.
    rounds: usize,
    passed_limit: Option<&'static str>,
}

impl Walker {
    pub fn new(directory: &Path, root: &Path, variables: Variables) -> Walker {
        Walker {
            script: Script::default(),
            bodies: Bodies::default(),
            directory: Some(crate::support::disk::resolve(directory)),
            is_remote: false,
            variables,
            functions: HashMap::new(),
            minds_variables: false,
            downloads: HashSet::new(),
            root: root.into(),
            options: ParserOptions::default(),
            depth: 0,
            rounds: 1,
            passed_limit: None,
        }
    }

    pub fn run(mut self, text: &str) -> Result<Script, &'static str> {
        self.text(text, &Word::default());
        self.passed_limit.map_or(Ok(self.script), Err)
    }

    fn is_within_limits(&mut self) -> bool {
        if self.depth >= DEPTH_LIMIT {
            self.passed_limit = Some(TOO_DEEP);
        } else if self.script.calls.len() > CALL_LIMIT {
            self.passed_limit = Some("it holds over 50,000 commands");
        }
        self.passed_limit.is_none()
    }

    /// Runs `walk` one level further in, unless a limit has been passed.
    pub fn nested(&mut self, walk: impl FnOnce(&mut Walker) -> Word) -> Word {
        if !self.is_within_limits() {
            return Word::default();
        }
        self.depth += 1;
        let output = walk(self);
        self.depth -= 1;
        output
    }

    /// Runs `walk` as another process, whose changes of directory and variables end with it.
    pub fn apart(&mut self, walk: impl FnOnce(&mut Walker) -> Word) -> Word {
        let (outer, mark) = ((self.directory.clone(), self.is_remote), self.variables.mark());
        let output = self.nested(walk);
        (self.directory, self.is_remote) = outer;
        self.variables.restore(mark..);
        output
    }

    /// Walks the function that `call` names again, now that its arguments are known.
    pub fn function(&mut self, call: &Call) {
        // While it is out of the table, a recursive call is not followed.
        let Some(body) = self.functions.remove(&call.program) else { return };
        self.apart(|walker| {
            walker.set_positionals(1, &call.arguments);
            walker.compound(&body, &call.input)
        });
        self.functions.insert(call.program.clone(), body);
    }

    pub fn set_positionals<'a>(&mut self, first: usize, words: impl IntoIterator<Item = &'a Word>) {
        (first..).zip(words).for_each(|(position, word)| self.variables.set(position.to_string(), word.clone()));
    }

    /// Walks shell text, and returns what it prints as far as that is known.
    pub fn text(&mut self, text: &str, input: &Word) -> Word {
        let text = self.bodies.set_aside(text);
        let parsed = syntax::parse(&text, &self.options).map_err(|limit| self.passed_limit = Some(limit));
        let Ok(parsed) = parsed else { return Word::default() };
        let Some(program) = parsed else {
            self.words_only(&text);
            return Word::default();
        };
        program.complete_commands.iter().map(|list| self.list(list, input)).collect()
    }

    /// The conservative reading of text that does not parse: every run of words between operators is a command.
    fn words_only(&mut self, text: &str) {
        let (mut piped, mut opener) = (Word::default(), "");
        for line in text.replace("\\\n", " ").lines() {
            if Bodies::is_mark(line) {
                piped = Word::known(self.bodies.restore(line));
                self.loose_line(opener, &piped);
            } else {
                self.loose_line(line, &piped);
                opener = line;
            }
        }
    }

    fn loose_line(&mut self, line: &str, input: &Word) {
        let mut piped = input.clone();
        for segment in split_outside_quotes(line, |letter| ";&|()`".contains(letter)) {
            let keywords = ["if", "then", "else", "elif", "do", "while", "until", "{", "!"];
            let words = split_outside_quotes(segment, char::is_whitespace).into_iter().filter(|word| !word.is_empty());
            let words = words.skip_while(|word| keywords.contains(word)).take_while(|word| !word.starts_with("<<"));
            let words: Vec<Word> = words.map(|word| self.expand(word)).collect();
            piped = self.call(&words, Call { input: piped, ..Call::default() });
        }
    }

    pub fn list(&mut self, list: &ast::CompoundList, input: &Word) -> Word {
        let mut output = Word::default();
        for (_, pipeline) in list.0.iter().flat_map(|item| item.0.iter()) {
            let mut piped = input.clone();
            for command in &pipeline.seq {
                piped = if pipeline.seq.len() > 1 {
                    self.apart(|walker| walker.command(command, piped))
                } else {
                    self.command(command, piped)
                };
            }
            output.append(&piped);
        }
        output
    }

    fn command(&mut self, command: &ast::Command, input: Word) -> Word {
        let mut call = Call { input, ..Call::default() };
        let output = match command {
            ast::Command::Simple(simple) => self.simple(simple, call),
            ast::Command::Compound(compound, redirects)
            | ast::Command::Function(ast::FunctionDefinition {
                body: ast::FunctionBody(compound, redirects), ..
            }) => {
                redirects.iter().flat_map(|list| &list.0).for_each(|redirect| self.redirect(redirect, &mut call));
                let input = call.input.clone();
                self.call(&[], call);
                self.nested(|walker| walker.compound(compound, &input))
            }
            ast::Command::ExtendedTest(test, _) => {
                self.minds_variables = true;
                self.expand_document(&test.expr.to_string());
                Word::default()
            }
        };
        if let ast::Command::Function(function) = command {
            self.functions.insert(function.fname.value.to_lowercase(), function.body.0.clone());
        }
        output
    }

    fn compound(&mut self, compound: &CompoundCommand, input: &Word) -> Word {
        let lists: Vec<&ast::CompoundList> = match compound {
            CompoundCommand::Subshell(subshell) => return self.apart(|walker| walker.list(&subshell.list, input)),
            CompoundCommand::ForClause(clause) => return self.for_loop(clause, input),
            CompoundCommand::Coprocess(coprocess) => return self.command(&coprocess.body, Word::default()),
            CompoundCommand::Arithmetic(arithmetic) => {
                self.expand_document(&arithmetic.expr.value);
                vec![]
            }
            CompoundCommand::ArithmeticForClause(clause) => vec![&clause.body.list],
            CompoundCommand::BraceGroup(group) => vec![&group.list],
            CompoundCommand::WhileClause(clause) | CompoundCommand::UntilClause(clause) => {
                vec![&clause.0, &clause.1.list]
            }
            CompoundCommand::CaseClause(clause) => {
                self.expand(&clause.value.value);
                clause.cases.iter().flat_map(|case| &case.cmd).collect()
            }
            CompoundCommand::IfClause(clause) => {
                let others =
                    clause.elses.iter().flatten().flat_map(|other| other.condition.iter().chain([&other.body]));
                [&clause.condition, &clause.then].into_iter().chain(others).collect()
            }
        };
        lists.into_iter().map(|list| self.list(list, input)).collect()
    }

    fn for_loop(&mut self, clause: &ast::ForClauseCommand, input: &Word) -> Word {
        let mut values: Vec<Word> =
            clause.values.iter().flatten().flat_map(|value| self.fields(&value.value)).collect();
        let outer = self.rounds;
        if values.is_empty() || outer > 1 && outer * values.len() > ROUND_LIMIT {
            values = vec![Word::unknown(format!("${}", clause.variable_name))];
        }
        self.rounds *= values.len();
        let round = |value| {
            self.variables.set(&clause.variable_name, value);
            if self.is_within_limits() { self.list(&clause.body.list, input) } else { Word::default() }
        };
        let output = values.into_iter().map(round).collect();
        self.rounds = outer;
        output
    }

    fn simple(&mut self, simple: &ast::SimpleCommand, mut call: Call) -> Word {
        let mut words = vec![];
        simple.prefix.iter().flat_map(|prefix| &prefix.0).for_each(|item| self.item(item, &mut words, &mut call));
        if let Some(name) = &simple.word_or_name {
            if Bodies::is_mark(&name.value) {
                // What looked like a here-document was not one, so its lines are commands.
                let lines = self.bodies.restore(&name.value);
                return self.nested(|walker| walker.text(&lines, &call.input));
            }
            words.extend(self.fields(&name.value));
        }
        simple.suffix.iter().flat_map(|suffix| &suffix.0).for_each(|item| self.item(item, &mut words, &mut call));
        self.call(&words, call)
    }

    fn item(&mut self, item: &Item, words: &mut Vec<Word>, call: &mut Call) {
        match item {
            Item::Word(word) => words.extend(self.fields(&word.value)),
            Item::AssignmentWord(_, word) => words.push(self.expand(&word.value)),
            Item::IoRedirect(redirect) => self.redirect(redirect, call),
            Item::ProcessSubstitution(_, subshell) => {
                let printed = self.apart(|walker| walker.list(&subshell.list, &call.input));
                call.input.append(&printed);
                words.push(Word::known("/dev/stdin"));
            }
        }
    }

    fn redirect(&mut self, redirect: &IoRedirect, call: &mut Call) {
        match redirect {
            IoRedirect::HereString(_, word) => call.input = self.expand(&word.value),
            IoRedirect::HereDocument(_, document) => {
                let body = self.bodies.restore(&document.doc.value);
                call.input = if document.requires_expansion { self.expand_document(&body) } else { Word::known(body) };
            }
            IoRedirect::File(_, _, IoFileRedirectTarget::ProcessSubstitution(_, subshell)) => {
                call.input = self.apart(|walker| walker.list(&subshell.list, &Word::default()));
            }
            IoRedirect::File(_, IoFileRedirectKind::Read, IoFileRedirectTarget::Filename(word)) => {
                let file = self.expand(&word.value);
                call.input = Word { is_untrusted: self.is_download(&file), ..Word::default() };
            }
            IoRedirect::File(_, _, IoFileRedirectTarget::Filename(word)) | IoRedirect::OutputAndError(word, _) => {
                call.outputs.push(self.expand(&word.value))
            }
            IoRedirect::File(..) => {}
        }
    }
}

/// If a quote is left open, quotes mean nothing.
fn split_outside_quotes(text: &str, is_separator: fn(char) -> bool) -> Vec<&str> {
    let mut open = None;
    let parts = text.split(|letter: char| {
        if open == Some(letter) || open.is_none() && "\"'".contains(letter) {
            open = open.xor(Some(letter));
        }
        open.is_none() && is_separator(letter)
    });
    let parts: Vec<&str> = parts.collect();
    if open.is_none() { parts } else { text.split(is_separator).collect() }
}
