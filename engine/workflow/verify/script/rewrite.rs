//! Inserts calls of the prelude into a command. All else stays as written, on the line where it was written.

use super::tree::{self, Form, Item, Pipeline, Role, Stage, Word};
use super::{flow, idioms, interpreted, retries, runners};
use brush_parser::word::WordPiece;
use std::ops::Range;
use std::rc::Rc;

/// What a pipeline's failure means where it stands.
#[derive(Clone, Copy, PartialEq)]
enum Mode {
    /// It fails the check.
    Counted,
    /// The command provides for it. Only a missing program fails the check.
    Handled,
    /// The next command looks at the status.
    Examined,
    /// It picks a branch, so `!` is a plain negation.
    Condition,
    /// It is inside a negated command, where only a breakdown fails the check.
    Negated,
    /// Its output is an argument or an input. It fails the check, unless it only found nothing.
    Value,
    /// It is in a function, so the caller decides.
    Called,
}

impl Mode {
    fn argument(self) -> &'static str {
        match self {
            Self::Counted => "counted",
            Self::Handled => "handled",
            Self::Examined => "examined",
            Self::Condition => "condition",
            Self::Negated => "negated",
            Self::Value => "value",
            // A trap calls its function without a mode.
            Self::Called => "\"${__ubp_mode-handled}\"",
        }
    }
}

#[derive(Clone, Copy)]
struct Place {
    mode: Mode,
    /// The command retries it or provides for its failure, so even a broken condition or substitution is fine.
    is_excused: bool,
    /// The substitution around it is tested for being empty or not, so no particular error message is expected.
    is_emptiness_tested: bool,
    are_jobs_awaited: bool,
    is_in_loop: bool,
    is_waiting: bool,
    /// A status that is printed here is compared later.
    is_output_compared: bool,
    is_in_writer: bool,
    is_in_substitution: bool,
}

type Edits = Vec<(Range<usize>, String)>;

pub struct Rewriter<'a> {
    /// The commands that load the prelude.
    load: &'a str,
    functions: Vec<String>,
    /// Whether a function may be a trap's or be polled.
    are_functions_excused: bool,
    /// The script being rewritten, and those around it.
    scripts: Vec<Rc<[Item]>>,
    edits: Edits,
    pub expects_failure: bool,
}

impl<'a> Rewriter<'a> {
    pub fn new(load: &'a str) -> Self {
        Self {
            load,
            functions: Vec::new(),
            are_functions_excused: false,
            scripts: Vec::new(),
            edits: Vec::new(),
            expects_failure: false,
        }
    }

    /// For a command whose status is right as it is.
    pub fn plain(&mut self, text: &str, items: &[Item]) -> String {
        for stage in idioms::stages(items) {
            self.keep_discarded_output(stage);
        }
        apply(text, std::mem::take(&mut self.edits))
    }

    pub fn checked(&mut self, text: &str) -> Result<String, String> {
        self.are_functions_excused = text.contains("trap ") || text.contains("sleep ");
        let top = Place {
            mode: Mode::Counted,
            is_excused: false,
            is_emptiness_tested: false,
            are_jobs_awaited: false,
            is_in_loop: false,
            is_waiting: false,
            is_output_compared: false,
            is_in_writer: false,
            is_in_substitution: false,
        };
        self.script(text, top)
    }

    fn script(&mut self, text: &str, place: Place) -> Result<String, String> {
        let items: Rc<[Item]> = tree::parse(text)?.into();
        let definitions = idioms::stages(&items).filter(|stage| stage.form == Form::Definition);
        self.functions.extend(definitions.map(|stage| stage.words[0].text.clone()));
        let outer_edits = std::mem::take(&mut self.edits);
        let retries = retries::final_loop(&items).filter(|_| place.mode == Mode::Counted);
        if let Some(retries) = retries {
            self.insert(retries.span.start, " { __ubp_is_retrying=yes; ");
        }
        self.scripts.push(Rc::clone(&items));
        self.list(&items, Place { are_jobs_awaited: idioms::awaits_all_jobs(text, &items), ..place })?;
        self.scripts.pop();
        if let Some(retries) = retries {
            for start in retries::breaks(&retries.stages[0]) {
                self.insert(start, " __ubp_is_retrying=; ");
            }
            self.insert(retries.span.end, "; __ubp_end_retries; } ");
        }
        Ok(apply(text, std::mem::replace(&mut self.edits, outer_edits)))
    }

    fn insert(&mut self, position: usize, text: impl Into<String>) {
        self.edits.push((position..position, text.into()));
    }

    fn list(&mut self, items: &[Item], place: Place) -> Result<(), String> {
        for (position, item) in items.iter().enumerate() {
            // A job stays as written, so that `$!` is still its own process.
            if item.is_background && !place.are_jobs_awaited {
                continue;
            }
            let previous = items[..position].last();
            let rest = &items[position + 1..];
            let is_examined = self.is_status_examined(rest, place);
            let is_probe = place.is_waiting
                && (flow::capture(item).is_some() || flow::is_file_asked_about(&item.pipelines[0], rest));
            if place.mode == Mode::Counted && !is_examined && !is_probe && flow::keeps_answer(item, rest) {
                self.pipeline(&item.pipelines[0], Mode::Handled, Place { mode: Mode::Value, ..place })?;
                continue;
            }
            for (index, pipeline) in item.pipelines.iter().enumerate() {
                let handler = item.pipelines[index + 1..].iter().find(|later| later.follows_or);
                let mode = if idioms::decides_jump(item, index, place.is_in_loop) {
                    Mode::Condition
                } else if place.mode == Mode::Condition {
                    place.mode
                } else if is_examined {
                    Mode::Examined
                } else if handler.is_some()
                    || is_probe && item.pipelines.len() == 1
                    || idioms::is_guard(item, index)
                    || idioms::has_meaningless_status(pipeline, previous)
                {
                    Mode::Handled
                } else {
                    place.mode
                };
                // `{ ./suite; echo done; } || exit 1` does not provide for the suite's failure.
                let is_fatal = mode == Mode::Handled && handler.is_some_and(idioms::leaves_with_failure);
                let is_provided_for = mode == Mode::Examined || mode == Mode::Handled && handler.is_some() && !is_fatal;
                let is_excused = place.is_excused || is_provided_for;
                let is_output_compared = place.is_output_compared || flow::is_printed_status_compared(pipeline, rest);
                let inside =
                    Place { mode: if is_fatal { place.mode } else { mode }, is_excused, is_output_compared, ..place };
                self.pipeline(pipeline, mode, inside)?;
            }
        }
        Ok(())
    }

    /// Whether the status of the command before `rest` goes on to decide something.
    fn is_status_examined(&self, rest: &[Item], place: Place) -> bool {
        let Some(next) = rest.first().map(|next| &next.pipelines[0]) else { return false };
        let is_output_used = place.is_output_compared || place.mode == Mode::Value;
        if is_output_used && idioms::examines_status(next) {
            return true;
        }
        self.scripts.iter().any(|whole| flow::heeds_status(rest, whole))
            || idioms::prints_status(next) && (is_output_used || flow::is_printed_status_compared(next, &rest[1..]))
    }

    fn pipeline(&mut self, pipeline: &Pipeline, mut mode: Mode, mut inside: Place) -> Result<(), String> {
        self.expects_failure |= pipeline.is_negated() || idioms::examines_status(pipeline);
        let has_relays = !pipeline.stages[..pipeline.pipe_ends.len()].iter().any(idioms::is_endless);
        let shape = self.shape(pipeline, mode, inside, has_relays);
        if pipeline.is_negated() && matches!(inside.mode, Mode::Counted | Mode::Called | Mode::Value) {
            inside.mode = Mode::Negated;
        }
        let mut statuses = "\"${PIPESTATUS[@]}\"";
        let mut errexit_shield = "";
        if let Some(stage) = pipeline.only_stage() {
            // `$(<file)` is special only as it is written.
            let is_bare_redirection = stage.form == Form::Simple && stage.words.is_empty() && inside.is_in_substitution;
            if stage.form == Form::Definition || is_bare_redirection {
                return self.stage(stage, inside);
            }
            statuses = "\"$?\"";
            if pipeline.is_negated() {
                errexit_shield = " && :";
            } else if mode != Mode::Condition && idioms::ends_in_guard(stage) {
                mode = Mode::Handled;
            }
        }

        self.insert(pipeline.span.start, " { ");
        self.prepare(pipeline, mode);
        if pipeline.only_stage().is_some() {
            // PIPESTATUS does not tell the status of a compound command, so the judge has to get it unnegated.
            self.edits.extend(pipeline.bangs.iter().map(|bang| (bang.clone(), String::new())));
        }
        for (index, stage) in pipeline.stages.iter().enumerate() {
            let pipe_end = pipeline.pipe_ends.get(index);
            self.stage(stage, Place { is_in_writer: inside.is_in_writer || pipe_end.is_some(), ..inside })?;
            if let Some(&pipe_end) = pipe_end.filter(|_| has_relays) {
                let keeps = index == 0 && idioms::is_test_runner(stage);
                self.insert(pipe_end, if keeps { " __ubp_keeping_relay | " } else { " __ubp_relay | " });
            }
        }
        if let Some(stage) = pipeline.only_stage().filter(|_| mode == Mode::Counted && !pipeline.is_negated()) {
            for file in runners::log_files(stage) {
                let keep = format!("; {{ __ubp_keep_log {} \"$_\" && : \"$_\"; }} 2>/dev/null", file.text);
                self.insert(pipeline.span.end, keep);
            }
        }
        // `&& :` keeps `set -e` from acting on the judge, and the redirection keeps it out of `set -x`.
        let judge = format!("__ubp_judge {} '{shape}' {statuses} \"$_\" && : \"$_\"", mode.argument());
        self.insert(pipeline.span.end, format!("{errexit_shield}; {{ {judge}; }} 2>/dev/null; }} "));
        Ok(())
    }

    /// Notes ahead of the pipeline what its status will not tell the judge.
    fn prepare(&mut self, pipeline: &Pipeline, mode: Mode) {
        let may_want_failure =
            pipeline.is_negated() || matches!(mode, Mode::Negated | Mode::Examined | Mode::Condition);
        for stage in &pipeline.stages {
            if may_want_failure && let Some(probe) = interpreted::probe(stage, mode == Mode::Condition) {
                self.insert(pipeline.span.start, format!("{{ {probe}; }} 2>/dev/null; "));
            }
            if mode == Mode::Value
                && let [name, code] = &stage.words[..]
                && name.text == "exit"
                && let Ok(code @ 1..) = code.text.parse::<u8>()
            {
                self.insert(pipeline.span.start, format!("__ubp_note {code} 'a substitution failed'; "));
            }
        }
    }

    /// The pipeline as `__ubp_judge` wants it described.
    fn shape(&self, pipeline: &Pipeline, mode: Mode, place: Place, has_relays: bool) -> String {
        let flags =
            [('!', pipeline.is_negated()), ('>', place.is_in_writer), ('?', !place.is_excused), ('~', !has_relays)];
        let mut shape: String = flags.iter().filter(|(_, is_set)| *is_set).map(|(flag, _)| flag).collect();
        // No match is a count of 0, as long as something goes on to look at the count.
        let is_output_used = place.is_in_substitution || pipeline.stages.last().is_some_and(idioms::is_question);
        let wants_message = !place.is_emptiness_tested && idioms::captures_error_message(pipeline);
        for (index, stage) in pipeline.stages.iter().enumerate() {
            let later = &pipeline.stages[index + 1..];
            let counts_itself = !later.is_empty() && stage.has_word("-c");
            let is_counted = counts_itself || later.iter().any(|stage| idioms::program(stage) == "wc");
            let may_fail = wants_message || idioms::fails_as_an_answer(stage) || self.is_judged_inside(stage);
            shape.push(match idioms::is_question(stage) {
                true if is_counted && is_output_used => 'c',
                true => 'q',
                false if mode == Mode::Value && may_fail => 'a',
                false => 'p',
            });
        }
        shape
    }

    fn is_judged_inside(&self, stage: &Stage) -> bool {
        let has_script = idioms::shell_script(stage).is_some() || idioms::evaluated_script(stage).is_some();
        let is_assignment = stage.words.iter().all(idioms::is_assignment);
        stage.form != Form::Simple || is_assignment || has_script || self.calls_function(stage)
    }

    fn calls_function(&self, stage: &Stage) -> bool {
        idioms::invocation(stage).first().is_some_and(|name| self.functions.contains(&name.text))
    }

    fn stage(&mut self, stage: &Stage, mut place: Place) -> Result<(), String> {
        if stage.form == Form::Definition {
            place.mode = Mode::Called;
            place.is_excused |= self.are_functions_excused;
        }
        place.is_excused |= idioms::is_polling(stage);
        place.is_waiting |= retries::is_waiting(stage);
        if self.calls_function(stage) {
            self.insert(stage.start, format!(" __ubp_mode={} ", place.mode.argument()));
        }
        if idioms::program(stage) == "export" && stage.words.iter().any(|word| word.text == "-f") {
            self.insert(stage.start, " __ubp_export; ");
        }
        self.keep_discarded_output(stage);
        self.nested_shell(stage, place)?;
        if let Some((word, script)) = idioms::evaluated_script(stage).filter(|(_, script)| tree::parse(script).is_ok())
        {
            let checked = self.script(&script, place)?;
            self.edits.push((word.span.clone(), quote(&checked)));
        }

        // Only a bare assignment takes on the status of its substitution.
        let is_assignment = stage.form == Form::Simple && stage.words.iter().all(idioms::is_assignment);
        let value = Place {
            mode: if place.is_excused { Mode::Handled } else { Mode::Value },
            is_emptiness_tested: stage.has_word("-z") || stage.has_word("-n"),
            is_in_substitution: true,
            ..place
        };
        for word in stage.expanded_words() {
            self.word(word, if is_assignment { Place { mode: place.mode, ..value } } else { value })?;
        }
        for (role, items) in &stage.bodies {
            let inside = match role {
                Role::Body => place,
                Role::Loop => Place { is_in_loop: true, ..place },
                Role::Condition if stage.has_role(Role::Loop) => {
                    Place { mode: Mode::Condition, is_excused: true, ..place }
                }
                Role::Condition => Place { mode: Mode::Condition, ..place },
                // Bash 5.2 would lose a `;` here too.
                Role::Input | Role::Output if has_here_document(items) => continue,
                Role::Input if !idioms::stages(items).any(idioms::is_endless) => {
                    self.input(items, Place { is_in_writer: true, ..value })?;
                    continue;
                }
                Role::Input | Role::Output => Place { mode: Mode::Handled, is_excused: true, ..value },
            };
            self.list(items, inside)?;
        }
        Ok(())
    }

    /// The reader of a `<( )` may close early too, so it gets a relay.
    fn input(&mut self, items: &[Item], place: Place) -> Result<(), String> {
        let pipelines: Vec<&Pipeline> = items.iter().flat_map(|item| &item.pipelines).collect();
        let (Some(first), Some(last)) = (pipelines.first(), pipelines.last()) else { return Ok(()) };
        self.insert(first.span.start, " ( ");
        self.list(items, place)?;
        self.insert(last.span.end, " ) | __ubp_relay ");
        Ok(())
    }

    fn word(&mut self, word: &Word, place: Place) -> Result<(), String> {
        if !word.text.contains(['$', '`']) && !word.text.starts_with("PIPESTATUS[") {
            return Ok(());
        }
        for part in word.pieces()? {
            let text = &word.text[part.start_index..part.end_index];
            let replacement = match part.piece {
                // Bash 5.2 prints a substitution and reads it again, which loses a `;` after a here-document.
                WordPiece::CommandSubstitution(inner) if inner.contains("<<") => {
                    format!("$(eval {})", quote(&self.script(&inner, place)?))
                }
                WordPiece::CommandSubstitution(inner) => format!("$({})", self.script(&inner, place)?),
                // Backquotes give a backslash a meaning of their own.
                WordPiece::BackquotedCommandSubstitution(inner) if !text.contains('\\') => {
                    format!("`{}`", self.script(&inner, place)?)
                }
                // The relays and the judge change PIPESTATUS, so the judge keeps what it would have been.
                WordPiece::ParameterExpansion(_) | WordPiece::ArithmeticExpression(_) => rename_pipe_status(text),
                WordPiece::Text(_) if word.text.starts_with("PIPESTATUS[") => rename_pipe_status(text),
                _ => continue,
            };
            self.edits.push((word.span.start + part.start_index..word.span.start + part.end_index, replacement));
        }
        Ok(())
    }

    fn nested_shell(&mut self, stage: &Stage, place: Place) -> Result<(), String> {
        let Some((word, script)) = idioms::shell_script(stage) else { return Ok(()) };
        // A check may well be about what the shell makes of a script that does not parse.
        let Ok(items) = tree::parse(&script) else { return Ok(()) };
        if idioms::is_plain(&items) && !matches!(place.mode, Mode::Negated | Mode::Value) {
            return Ok(());
        }
        if idioms::program(stage) == "sh" {
            let bash_as_sh = "\"$BASH\" --posix \"$(__ubp_echo_flag)\" xpg_echo";
            self.edits.push((idioms::invocation(stage)[0].span.clone(), bash_as_sh.to_owned()));
        }
        let checked = self.script(&script, place)?;
        self.edits.push((word.span.clone(), quote(&format!("{} {checked}", self.load))));
        Ok(())
    }

    /// A pipe would bound the file, but would also wait for any server that the runner leaves behind.
    fn keep_discarded_output(&mut self, stage: &Stage) {
        if let Some(reporter) = runners::dot_reporter(stage) {
            let second = " --test-reporter-destination=stdout --test-reporter=tap --test-reporter-destination=";
            self.insert(reporter.span.end, format!("{second}\"${{__ubp_report-/dev/null}}\""));
        }
        for redirection in &stage.redirections {
            let errors = match redirection.operator.as_str() {
                ">" | "1>" => "",
                "&>" => " 2>&1",
                _ => continue,
            };
            if redirection.target.text == "/dev/null" && stage.form == Form::Simple && idioms::is_test_runner(stage) {
                // Without bash the prelude is not loaded.
                let target = format!(" >>\"${{__ubp_output-/dev/null}}\"{errors}");
                self.edits.push((redirection.span.clone(), target));
            }
        }
    }
}

fn has_here_document(items: &[Item]) -> bool {
    idioms::stages(items).any(|stage| {
        stage.redirections.iter().any(|redirection| redirection.operator.contains("<<"))
            || stage.bodies.iter().any(|(_, inner)| has_here_document(inner))
    })
}

fn rename_pipe_status(text: &str) -> String {
    text.replace("PIPESTATUS", "__ubp_stages")
}

/// Edits at the same position keep the order in which they were made.
fn apply(text: &str, mut edits: Edits) -> String {
    edits.sort_by_key(|(span, _)| span.start);
    let mut result = String::new();
    let mut copied = 0;
    for (span, replacement) in edits {
        result.push_str(&text[copied..span.start]);
        result.push_str(&replacement);
        copied = span.end;
    }
    result + &text[copied..]
}

pub fn quote(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}
