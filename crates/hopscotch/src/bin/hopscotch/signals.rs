//! Ctrl-C, `kill` and a closed terminal: a command may save first, and no draft is left behind.

use std::sync::atomic::{AtomicI32, Ordering::SeqCst};
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::terminal::note;

/// Gives whether the command has work to save, after which it calls [`end_if_signalled`].
type Saver = Box<dyn Fn() -> bool + Send>;

static SIGNAL: AtomicI32 = AtomicI32::new(0);
static SAVER: Mutex<Option<Saver>> = Mutex::new(None);
static FAREWELL: Mutex<Option<String>> = Mutex::new(None);

/// Begins to listen. A signal that was set to be ignored, as by `nohup`, stays so.
#[cfg(unix)]
pub fn listen() -> std::io::Result<()> {
    let is_heeded = |&signal: &i32| {
        // SAFETY: zeros are a valid `sigaction`, and with no new action the call only reads.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            libc::sigaction(signal, std::ptr::null(), &mut action);
            action.sa_sigaction != libc::SIG_IGN
        }
    };
    let heeded = [libc::SIGINT, libc::SIGTERM, libc::SIGHUP].into_iter().filter(is_heeded);
    let mut signals = signal_hook::iterator::Signals::new(heeded)?;
    std::thread::Builder::new().spawn(move || signals.forever().for_each(receive)).map(drop)
}

/// Has the next signal ask `saver` first.
#[cfg(feature = "train")]
pub fn save_first(saver: impl Fn() -> bool + Send + 'static) {
    *locked(&SAVER) = Some(Box::new(saver));
}

/// Sets what is said when a signal ends the command.
#[cfg(feature = "train")]
pub fn set_farewell(text: String) {
    *locked(&FAREWELL) = Some(text);
}

/// Ends the process by the signal that came, if one did, so that a shell's loop stops too.
pub fn end_if_signalled() {
    let signal @ 1.. = SIGNAL.load(SeqCst) else { return };
    // Held to the end, since both threads may come here.
    let farewell = locked(&FAREWELL);
    hopscotch_data::discard_drafts();
    farewell.iter().for_each(note);
    _ = signal_hook::low_level::emulate_default_handler(signal);
}

#[cfg(unix)]
fn receive(signal: i32) {
    // A terminal that closes sends two hang-ups, so only Ctrl-C can be impatient.
    let is_impatient = SIGNAL.swap(signal, SeqCst) != 0 && signal == libc::SIGINT;
    match (locked(&SAVER).as_ref().is_some_and(|saver| saver()), is_impatient) {
        (true, false) => {
            return note("\nSaving first. Press Ctrl-C again to lose what is not saved.");
        }
        (true, true) => note("\nThe steps since the last save are lost."),
        (false, _) => {}
    }
    end_if_signalled();
}

fn locked<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}
