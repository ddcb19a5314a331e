//! The HTML report in a real browser.

use crate::files;
use crate::machine::Machine;
use crate::project::Project;
use serde_json::json;

/// The name is short because Chromium's socket lies in a directory named after it.
#[test]
#[ignore = "needs Chromium: run tests/live/run"]
fn text_stays_text() {
    let machine = Machine::new(&[]);
    let project = Project::ultra(&machine);
    let page = machine.path("report.html");
    for count in [5, 1000] {
        files::edit_json(&project.root.join(".ultra/tasks.json"), |ledger| {
            let tasks = ledger["tasks"].as_array_mut().unwrap();
            for number in tasks.len()..count {
                let mut task = tasks[1].clone();
                (task["id"], task["title"]) =
                    (json!(format!("n{number}")), json!("</title></svg><img src=x><script>1</script>"));
                tasks.push(task);
            }
        });
        project.ubp(&["report", "--out", files::utf8(&page)]);
        let mut flags = vec![
            "--headless",
            "--disable-gpu",
            "--no-first-run",
            "--disable-background-networking",
            "--dump-dom",
            files::utf8(&page),
        ];
        // Chromium refuses to start as root with its sandbox on.
        flags.extend((machine.run(&project.root, "id", &["-u"]).success() == "0").then_some("--no-sandbox"));
        let document = machine.run(&project.root, "chromium", &flags).success();
        assert_eq!(document.matches("<rect ").count(), count);
        assert!(document.contains("&lt;script&gt;1") && !document.contains("<script") && !document.contains("<img"));
    }
}
