//! Child processes that can be ended with everything they started.

// Other systems lack some of these means, which leaves their inputs unused.
#![cfg_attr(not(target_os = "linux"), allow(unused_variables, dead_code))]

use process_wrap::std::{ChildWrapper, CommandWrap};
use std::io;
use std::process::{Child, Command, ExitStatus};
use std::time::{Duration, Instant};

/// Between asking a process group to end and killing it.
const GRACE: Duration = Duration::from_millis(1500);

pub enum Ended {
    Exited(ExitStatus),
    TimedOut,
    Cancelled,
}

/// A child with everything that it starts: a process group, or on Windows a job.
pub struct Group(Box<dyn ChildWrapper>);

pub fn spawn_group(command: Command) -> io::Result<Group> {
    let mut command = CommandWrap::from(command);
    #[cfg(unix)]
    command.wrap(process_wrap::std::ProcessGroup::leader());
    #[cfg(windows)]
    command.wrap(process_wrap::std::JobObject);
    command.spawn().map(Group)
}

/// Waits for the group's leader. However it ends, nothing of the group is left running.
pub fn supervise(Group(mut child): Group, timeout: Duration, is_cancelled: impl Fn() -> bool) -> io::Result<Ended> {
    let started = Instant::now();
    let ended = loop {
        if let Some(status) = child.try_wait()? {
            break Ended::Exited(status);
        } else if is_cancelled() {
            break Ended::Cancelled;
        } else if started.elapsed() >= timeout {
            break Ended::TimedOut;
        }
        pause(started);
    };
    #[cfg(unix)]
    end_tree(child.id(), || drop(child.try_wait()));
    let _ = child.start_kill();
    child.wait()?;
    Ok(ended)
}

/// Sleeps briefly at first and longer later, so that short waits end promptly and long ones cost little.
pub fn pause(waiting_since: Instant) {
    std::thread::sleep((waiting_since.elapsed() / 20).clamp(Duration::from_micros(500), Duration::from_millis(20)));
}

/// Ends the group that `leader` leads, and its descendants in other groups. `reap` is called while waiting.
#[cfg(unix)]
fn end_tree(leader: u32, mut reap: impl FnMut()) {
    use rustix::process::{Pid, Signal, kill_process, kill_process_group, test_kill_process_group};
    let Some(group) = Pid::from_raw(leader as i32) else { return };
    let strays: Vec<Pid> = descendants(leader).into_iter().filter_map(|pid| Pid::from_raw(pid as i32)).collect();
    let signal_all = |signal| {
        let _ = kill_process_group(group, signal);
        for &pid in &strays {
            let _ = kill_process(pid, signal);
        }
    };
    signal_all(Signal::TERM);
    let asked = Instant::now();
    while test_kill_process_group(group).is_ok() && asked.elapsed() < GRACE {
        reap();
        pause(asked);
    }
    signal_all(Signal::KILL);
}

/// In a sandbox `/proc` may list another namespace, whose numbers mean other processes here.
fn is_proc_ours() -> bool {
    std::fs::read_link("/proc/self").is_ok_and(|own| own.as_os_str() == std::process::id().to_string().as_str())
}

/// Every process below `parent`, where the system lists them.
fn descendants(parent: u32) -> Vec<u32> {
    if !is_proc_ours() {
        return vec![];
    }
    let threads = super::disk::entries(format!("/proc/{parent}/task").as_ref());
    let lists: Vec<String> =
        threads.iter().filter_map(|thread| std::fs::read_to_string(thread.join("children")).ok()).collect();
    let children = lists.iter().flat_map(|list| list.split_whitespace()).filter_map(|pid| pid.parse().ok());
    children.flat_map(|child| [vec![child], descendants(child)].concat()).collect()
}

/// The signal that killed a process.
pub fn signal_of(status: ExitStatus) -> Option<i32> {
    #[cfg(unix)]
    return std::os::unix::process::ExitStatusExt::signal(&status);
    #[cfg(not(unix))]
    None
}

/// Tells whether this process has since been asked to end. A child in its own group does not hear
/// the terminal's interrupt, so we must outlive the signal to end it.
pub fn interruption() -> impl Fn() -> bool {
    use std::sync::atomic::{AtomicBool, Ordering};
    static ASKED: std::sync::OnceLock<std::sync::Arc<AtomicBool>> = std::sync::OnceLock::new();
    let asked = ASKED.get_or_init(|| {
        let asked = std::sync::Arc::<AtomicBool>::default();
        for signal in ending_signals() {
            let _ = signal_hook::flag::register(signal, asked.clone());
        }
        asked
    });
    || asked.load(Ordering::Relaxed)
}

fn ending_signals() -> Vec<i32> {
    let mut signals = signal_hook::consts::TERM_SIGNALS.to_vec();
    #[cfg(unix)]
    {
        // SAFETY: with no new action, this only fills in the present one.
        let is_under_nohup = unsafe {
            let mut present: libc::sigaction = std::mem::zeroed();
            libc::sigaction(libc::SIGHUP, std::ptr::null(), &mut present) == 0 && present.sa_sigaction == libc::SIG_IGN
        };
        if !is_under_nohup {
            signals.push(libc::SIGHUP);
        }
    }
    signals
}

/// Has the kernel end the child when this process dies, where it can.
pub fn end_with_parent(command: &mut Command) {
    #[cfg(target_os = "linux")]
    // SAFETY: between fork and exec this makes one system call.
    unsafe {
        use rustix::process::{Signal, set_parent_process_death_signal};
        std::os::unix::process::CommandExt::pre_exec(command, || {
            Ok(set_parent_process_death_signal(Some(Signal::TERM))?)
        });
    }
}

/// Starts `command` apart from our terminal and process group, so that it outlives us.
pub fn spawn_detached(command: &mut Command) -> io::Result<Child> {
    #[cfg(unix)]
    // SAFETY: between fork and exec this makes one system call.
    unsafe {
        std::os::unix::process::CommandExt::pre_exec(command, || Ok(rustix::process::setsid().map(drop)?));
    }
    command.spawn()
}

/// Becomes `command`. Returns only if it cannot be started.
pub fn replace_self(command: &mut Command) -> io::Error {
    #[cfg(unix)]
    return std::os::unix::process::CommandExt::exec(command);
    #[cfg(not(unix))]
    match command.status() {
        Ok(status) => std::process::exit(status.code().unwrap_or(1)),
        Err(error) => error,
    }
}

/// Kills every process whose environment has `assignment`, where the system shows that. It finds those that left their group.
pub fn kill_marked(assignment: &str) {
    if !is_proc_ours() {
        return;
    }
    #[cfg(unix)]
    for process in super::disk::entries("/proc".as_ref()) {
        let Some(pid) = super::disk::file_name(&process).parse().ok().and_then(rustix::process::Pid::from_raw) else {
            continue;
        };
        if std::fs::read(process.join("environ"))
            .is_ok_and(|variables| variables.split(|&byte| byte == 0).any(|variable| variable == assignment.as_bytes()))
        {
            let _ = rustix::process::kill_process(pid, rustix::process::Signal::KILL);
        }
    }
}
