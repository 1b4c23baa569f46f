//! Clears away a run's unfinished files when it is interrupted.

/// Lets Ctrl-C and a request to end do so first. They then end the process as they would have.
#[cfg(unix)]
pub(crate) fn clean_up_on_signals() {
    use signal_hook::consts::{SIGINT, SIGTERM};
    // Without a handler, the next run sweeps the files up.
    let Ok(mut signals) = signal_hook::iterator::Signals::new([SIGINT, SIGTERM]) else { return };
    std::thread::spawn(move || {
        for signal in signals.forever() {
            report::abandon_runs(|| drop(signal_hook::low_level::emulate_default_handler(signal)));
        }
    });
}

/// Elsewhere, the next run sweeps them up.
#[cfg(not(unix))]
pub(crate) fn clean_up_on_signals() {}
