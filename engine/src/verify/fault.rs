//! What a broken rule is reported as.

use std::fmt;

use crate::ir::Site;

/// How many faults one run reports at most.
pub const MAX_FAULTS: usize = 100;

/// A rule that a module breaks.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    pub site: Site,
    /// One line, in which names from the module are escaped.
    pub message: String,
    /// Only the debug info is at fault, so the module is rid of this once that is stripped.
    pub is_debug_info: bool,
}

impl fmt::Display for Fault {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

/// A fault that its finder does not know the site of. It is boxed so that a [`Check`] fits a register.
#[derive(Debug)]
pub(super) struct Flaw(Box<Fault>);

/// The outcome of some rules: the first that is broken.
pub(super) type Check<T = ()> = Result<T, Flaw>;

impl Flaw {
    #[cold]
    pub(super) fn new(message: fmt::Arguments<'_>) -> Self {
        Self(Box::new(Fault { site: Site::Module, message: message.to_string(), is_debug_info: false }))
    }

    /// Says which part of its site is meant.
    #[cold]
    pub(super) fn within(mut self, part: impl fmt::Display) -> Self {
        self.0.message = format!("{part}: {}", self.0.message);
        self
    }

    #[cold]
    pub(super) fn in_debug_info(mut self) -> Self {
        self.0.is_debug_info = true;
        self
    }

    #[cold]
    pub(super) fn at(self, site: Site) -> Fault {
        let mut fault = Fault { site, ..*self.0 };
        if fault.is_debug_info {
            fault.message = format!("invalid debug info: {} (-strip-debug discards all debug info)", fault.message);
        }
        fault
    }
}

/// The first faults of one part of a module.
#[derive(Default)]
pub(super) struct Faults(pub Vec<Fault>);

impl Faults {
    #[inline]
    pub(super) fn note(&mut self, site: Site, check: Check) {
        if let Err(flaw) = check
            && !self.is_full()
        {
            self.0.push(flaw.at(site));
        }
    }

    #[inline]
    pub(super) fn is_full(&self) -> bool {
        self.0.len() >= MAX_FAULTS
    }
}

/// Returns a flaw with this message.
macro_rules! refuse {
    ($($message:tt)*) => {
        return Err($crate::verify::fault::Flaw::new(format_args!($($message)*)))
    };
}

/// Returns a flaw with this message unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($message:tt)*) => {
        if !$condition {
            refuse!($($message)*);
        }
    };
}
