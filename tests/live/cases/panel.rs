//! Panels of different hosts. Between them, the two tests use all five.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::WORKER_TIMEOUT;
use crate::hosts::{claude, codex, grok, kimi, opencode};
use crate::machine::{Machine, UBP};
use crate::model::{Prompt, Reply};
use crate::project::Project;
use crate::session::next_turn;

const QUESTION: &str = "Where should the counter keep its total?";

/// The requests of each host, in order.
type Requests = BTreeMap<&'static str, Vec<Prompt>>;

#[test]
#[ignore = "needs the real hosts: run tests/live/run"]
fn three_hosts_verify_a_decision_independently() {
    let machine = Machine::new(&[claude::HOST, opencode::HOST, grok::HOST]);
    let command = "verify --mode decision --option file --option database \
                   --with claude --with opencode --with grok";
    let (report, requests) = convene(&machine, command, |_| "file");

    assert_eq!(report["confidence"], "consensus", "{report}");
    assert_eq!(report["degraded"], false, "{report}");
    let hosts: Vec<&str> = requests.keys().copied().collect();
    assert_eq!(hosts, ["claude", "grok", "opencode"]);
    for (host, prompts) in &requests {
        assert!(prompts[0].contains(QUESTION), "{host} was not asked");
        for other in hosts.iter().filter(|other| *other != host) {
            let saw = prompts.iter().any(|prompt| prompt.contains(&view(other, 1)));
            assert!(!saw, "{host} saw the answer of {other}");
        }
    }
}

#[test]
#[ignore = "needs the real hosts: run tests/live/run"]
fn two_hosts_fuse_their_answers() {
    // Each of these hosts makes one request per round: generate, critique, revise, vote, arbitrate.
    const VOTE: usize = 4;
    const ARBITRATE: usize = 5;
    let machine = Machine::new(&[codex::HOST, kimi::HOST]);
    let command = "fuse --panel codex --panel kimi --decider codex";
    let (trace, requests) = convene(&machine, command, |turn| if turn == VOTE { "A" } else { "" });

    assert_eq!(trace["label"], "strong", "{trace}");
    let decision = trace["answer"].to_string();
    assert!(decision.contains(&view("codex", ARBITRATE)), "{trace}");
    for (host, other) in [("codex", "kimi"), ("kimi", "codex")] {
        let (generate, critique) = (&requests[host][0], &requests[host][1]);
        assert!(!generate.contains(&view(other, 1)), "{host} saw {other} too early");
        assert!(critique.contains(&view(other, 1)), "{host} had nothing to critique");
    }
}

/// Runs `ubp panel COMMAND`. In its nth turn a host answers with its nth view and `choice(n)`.
fn convene(machine: &Machine, command: &str, choice: fn(usize) -> &'static str) -> (Value, Requests) {
    let project = Project::ultra(machine);
    let mut args = vec!["panel"];
    args.extend(command.split_whitespace());
    args.extend(["--json", "--timeout", WORKER_TIMEOUT, QUESTION]);
    let mut process = machine.spawn(&project.root, UBP, &args);

    let mut requests = Requests::new();
    while let Some(call) = next_turn(&machine.model, &mut process, false) {
        let prompts = requests.entry(call.host.id()).or_default();
        prompts.push(call.prompt.clone());
        let turn = prompts.len();
        let answer = json!({
            "$schema": "ultra-panel-answer-v1", "answer": view(call.host.id(), turn),
            "choice": choice(turn), "figure": 0, "points": [], "citations": [],
            "assumptions": [], "uncertainty": "Little.",
        });
        let reply = Reply::structured(&call.prompt, &answer);
        call.respond(&reply);
    }
    let outcome = process.wait();
    outcome.success();
    (outcome.json(), requests)
}

/// An answer that can be recognised wherever it turns up. It names no host, which a panel may hide.
fn view(host: &str, turn: usize) -> String {
    let author: u32 = host.bytes().map(u32::from).sum();
    format!("View {author}-{turn}.")
}
