//! Keeps any text from stalling or crashing the guard, which a host would take for permission.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

const SIZE_LIMIT: usize = 1 << 20;
const TIME_LIMIT: Duration = Duration::from_secs(2);

/// Runs `judge` on `command`. The error says which limit it passes.
pub fn within<T: Send + 'static>(
    command: &str,
    judge: impl FnOnce(&str) -> Result<T, &'static str> + Send + 'static,
) -> Result<T, &'static str> {
    if command.len() > SIZE_LIMIT {
        return Err("it is over the limit of 1 MiB");
    }
    let judge = |command: &str| {
        catch_unwind(AssertUnwindSafe(|| judge(command))).unwrap_or(Err("its syntax could not be read"))
    };
    // The parser recurses and backtracks, so all but plain text gets a large stack and a deadline.
    if command.len() < 2048 && command.matches(['(', ')', '{', '`', '[']).count() <= 12 {
        return judge(command);
    }
    let (sender, receiver) = std::sync::mpsc::channel();
    let command = command.to_owned();
    let _ = std::thread::Builder::new().stack_size(1 << 28).spawn(move || sender.send(judge(&command)));
    receiver.recv_timeout(TIME_LIMIT).unwrap_or(Err("it could not be judged within 2 seconds"))
}
