//! Surviving a read past the end of a mapped file that was cut short.
//!
//! The map is swapped for zeros and marked as changed, so the reader goes on to an ordinary error.
#![allow(unsafe_code)]

use std::ffi::{c_int, c_void};
use std::sync::OnceLock;
use std::{mem, ptr};

static PREVIOUS: OnceLock<libc::sigaction> = OnceLock::new();

/// Installs the handler, the first time.
pub fn handle() {
    // SAFETY: all zeros are a valid `sigaction`, and the handler has the signature that `SA_SIGINFO` asks for.
    PREVIOUS.get_or_init(|| unsafe {
        let [mut action, mut previous]: [libc::sigaction; 2] = mem::zeroed();
        action.sa_sigaction = on_bus_error as *const () as libc::sighandler_t;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK;
        libc::sigaction(libc::SIGBUS, &action, &mut previous);
        previous
    });
}

extern "C" fn on_bus_error(signal: c_int, info: *mut libc::siginfo_t, _: *mut c_void) {
    // SAFETY: the kernel passes a valid `info`, which has an address if it tells of a fault.
    let address = unsafe { ((*info).si_code == libc::BUS_ADRERR).then(|| (*info).si_addr()) };
    if let Some(address) = address
        && let Some(map) = super::watch::condemn(address.addr())
    {
        let flags = libc::MAP_FIXED | libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
        // SAFETY: these are exactly the addresses of a map that this thread is reading, and they stay readable.
        let zeros = unsafe { libc::mmap(address.with_addr(map.start), map.len(), libc::PROT_READ, flags, -1, 0) };
        if zeros != libc::MAP_FAILED {
            return;
        }
    }
    // Not ours. A fault happens again on return, and then meets the handler that was there before.
    // SAFETY: `previous` is what the system gave, and both calls may be made in a handler.
    unsafe {
        if let Some(previous) = PREVIOUS.get() {
            libc::sigaction(signal, previous, ptr::null_mut());
        }
        if address.is_none() {
            libc::raise(signal);
        }
    }
}
