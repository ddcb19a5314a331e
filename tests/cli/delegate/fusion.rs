//! Fusion: who is shown what in each round, and the label that the outcome earns.

use super::panel::{MEMBERS, panel, view};
use super::*;

const ROUNDS: [&str; 5] = ["generate", "critique", "revise", "vote", "arbitrate"];

/// Each turn is named `HOST-ROUND`. It answers `said:HOST-ROUND`, unless it is among `failing`.
fn fuse(world: &World, flags: &str, failing: &[&str]) -> Ran {
    for host in MEMBERS {
        let turn = |round: &str| {
            let name = format!("{host}-{round}");
            let said = with(view(&format!("said:{name}")), "choice", json!("A")).to_string();
            let reply = if failing.contains(&&*name) { "exit 1".into() } else { prints(&output_with(host, &said)) };
            format!("*'Round: {round}.'*) printf %s \"$prompt\" > \"$HOME/{name}\"; {reply};;\n")
        };
        world.stand_in(host, &format!("prompt=$(cat)\ncase $prompt in\n{}esac", ROUNDS.map(turn).concat()));
    }
    panel(world, &format!("fuse --panel claude --panel codex {flags} Shard?"))
}

fn rounds(trace: &Value) -> Vec<&str> {
    trace["rounds"].as_array().unwrap().iter().map(|round| round["name"].as_str().unwrap()).collect()
}

#[test]
fn each_round_sees_what_it_should_and_all_five_make_strong_fusion() {
    let world = World::with_project();
    let trace = fuse(&world, "--decider kimi", &[]).ok().json();
    assert_eq!(rounds(&trace), ROUNDS);
    assert_eq!(
        json!([
            trace["label"],
            trace["strategy"],
            trace["panels"],
            trace["decider"],
            trace["answer"]["answer"],
            trace["warnings"]
        ]),
        json!(["strong", "critique-revise-vote", ["claude", "codex"], "kimi", "said:kimi-arbitrate", []])
    );
    assert_eq!(world.read_json(format!("{}/trace.json", trace["directory"].as_str().unwrap())), trace);

    let candidates = "claude-critique claude-revise codex-critique codex-revise";
    for (turn, expected) in [
        ("claude-generate", ""),
        ("codex-generate", ""),
        ("claude-critique", "codex-generate"),
        ("codex-critique", "claude-generate"),
        ("claude-revise", "claude-generate codex-critique"),
        ("codex-revise", "claude-critique codex-generate"),
        ("claude-vote", candidates),
        ("codex-vote", candidates),
        ("kimi-arbitrate", "claude-critique claude-revise claude-vote codex-critique codex-revise codex-vote"),
    ] {
        let prompt = world.read(world.home.join(turn));
        let mut shown: Vec<&str> = prompt.split("said:").skip(1).filter_map(|rest| rest.split('"').next()).collect();
        shown.sort_unstable();
        assert_eq!(shown.join(" "), expected, "{turn}");
        assert!(prompt.contains("Shard?") && !prompt.contains("Label every claim"), "{prompt}");
    }

    let trace = fuse(&world, "--grounded", &[]).ok().json();
    assert_eq!(rounds(&trace), ROUNDS[..4], "the caller arbitrates");
    assert_eq!(
        json!([trace["label"], trace["strategy"]]),
        json!(["awaiting-decider", "grounded-critique-revise-vote"])
    );
    assert!(world.read(world.home.join("codex-revise")).contains("Label every claim"));
}

#[test]
fn a_failed_turn_lowers_the_label_and_nobody_is_swapped_in() {
    let world = World::with_project();
    for (failing, label, round_count) in [
        (&["codex-generate"][..], "failed", 1),
        (&["claude-critique", "codex-critique"], "panel-consult", 2),
        (&["claude-critique"], "degraded", 5),
        (&["codex-revise"], "degraded", 5),
        (&["claude-vote", "codex-vote"], "degraded", 5),
        (&["kimi-arbitrate"], "failed", 5),
    ] {
        let trace = fuse(&world, "--decider kimi", failing).exits(i32::from(label == "failed")).json();
        let (host, round) = failing[0].split_once('-').unwrap();
        assert_eq!(json!([trace["label"], trace["degraded_rounds"]]), json!([label, [round]]), "{failing:?}");
        assert_eq!(rounds(&trace), ROUNDS[..round_count]);
        assert_eq!(trace["answer"].is_null(), label != "degraded");
        assert!(trace["warnings"].to_string().contains(&format!("{host} failed in the {round} round")), "{trace:#}");
    }
}
