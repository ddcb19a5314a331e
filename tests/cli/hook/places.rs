//! Finding the right project.

use super::conversation::Conversation;
use super::*;

/// Makes `directory` a project of its own, with this goal.
fn add_package(world: &World, directory: &str, goal: &str) {
    for (path, (_, bytes)) in snapshot(&world.project.join(".ultra")).iter().filter(|(_, (_, bytes))| !bytes.is_empty())
    {
        let text = String::from_utf8_lossy(bytes).replace(GOAL, goal);
        world.write(format!("{directory}/.ultra/{}", path.display()), text);
    }
}

#[test]
fn a_subdirectory_belongs_to_the_project_above_it() {
    for host in HOSTS {
        let world = project();
        let conversation = Conversation::new(&world, host).at("src");
        has(&conversation.start(), &[GOAL]);
        conversation.edit("counter.py", "0", "1");
        conversation.edit("../../outside.py", "", "a = 1\n");
        assert_eq!(touched(&world.read_json(PROGRESS)), ["src/counter.py"], "{host}");
    }
}

#[test]
fn a_linked_worktree_and_its_packages_use_their_own_files() {
    let world = project();
    add_package(&world, "packages/shop", "Sell things");
    world.commit("Add the shop");
    for tree in ["../beside", "nested"] {
        world.git(&["worktree", "add", tree]);
        world.replace(format!("{tree}/{CONTEXT}"), CRITERION, "The branch has its own");
        let conversation = Conversation::new(&world, "claude").at(tree);
        has(&conversation.start(), &["The branch has its own"]);
        conversation.edit("src/counter.py", "0", "1");
        assert_eq!(touched(&world.read_json(format!("{tree}/{PROGRESS}"))), ["src/counter.py"]);
        let said = Conversation::new(&world, "claude").at(format!("{tree}/packages/shop")).start();
        has(&said, &["Sell things"]);
        lacks(&said, &[GOAL]);
    }
    assert!(!world.project.join(PROGRESS).exists());
}

#[test]
fn a_worktree_without_project_files_is_guarded_and_gets_no_task() {
    let world = project();
    world.git(&["rm", "-r", "--cached", ".ultra"]);
    world.git(&["commit", "--message", "Keep the plan private"]);
    world.git(&["switch", "--create", "feature"]);
    for tree in ["../beside", "nested"] {
        world.git(&["worktree", "add", "--force", tree, "main"]);
        let conversation = Conversation::new(&world, "claude").at(tree);
        assert_eq!(conversation.start(), "");
        has(&conversation.command("git push --force"), &["DENY"]);
    }
}

#[test]
fn an_unrelated_nested_repository_is_not_the_project() {
    let world = project();
    world.git(&["init", "clone"]);
    for host in HOSTS {
        let inside = Conversation::new(&world, host).at("clone");
        assert_eq!(inside.start() + &inside.edit("a.py", "", "# TODO: count\n") + &inside.stop(false), "", "{host}");
    }
    assert_eq!(Conversation::begun(&world, "claude").edit("clone/b.py", "", "# TODO: count\n"), "");
    assert!(!world.project.join(PROGRESS).exists());
}

#[test]
fn one_command_in_another_directory_keeps_the_conversation_in_its_project() {
    let world = project();
    add_package(&world, "../other", "Another goal");
    let conversation = Conversation::begun(&world, "codex");
    assert_eq!(conversation.at("../other").command("ls"), "");
    has(&conversation.at("../tmp").command("git -C ../project push --force origin main"), &["DENY"]);
    assert_eq!(conversation.prompt(), "");
}

#[test]
fn going_back_and_forth_between_packages_briefs_each_once() {
    let world = project();
    add_package(&world, "packages/shop", "Sell things");
    let conversation = Conversation::begun(&world, "claude");
    has(&conversation.edit("packages/shop/cart.py", "", "a = 1\n"), &["Sell things"]);
    assert_eq!(conversation.edit("src/counter.py", "0", "1"), "");
    assert_eq!(conversation.edit("packages/shop/cart.py", "1", "2"), "");
}

#[test]
fn one_patch_to_two_packages_is_credited_in_each() {
    let world = project();
    add_package(&world, "packages/shop", "Sell things");
    let said = Conversation::begun(&world, "codex")
        .patch("*** Add File: packages/shop/cart.py\n+a = 1\n*** Add File: src/page.py\n+# TODO: draw\n");
    assert_eq!(touched(&world.read_json(format!("packages/shop/{PROGRESS}"))), ["cart.py"]);
    assert_eq!(touched(&world.read_json(PROGRESS)), ["src/page.py"]);
    has(&said, &["[unfinished-code] src/page.py"]);
}
