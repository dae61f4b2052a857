//! How a command ends badly.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::process::ExitCode;

use ecsir::systems::spelling;
use ecsir::{Diagnostic, Error};

pub type Outcome<T = ()> = Result<T, Failure>;

pub enum Failure {
    /// Exit status 1.
    Input(Error),
    /// Like `Input`, once it is text.
    Rendered(String),
    /// Exit status 2.
    Usage(Diagnostic),
    /// Whoever read the output has seen enough, which is no fault.
    ClosedPipe,
}

impl Failure {
    pub fn usage(message: impl Display) -> Self {
        Self::Usage(Diagnostic::new(message))
    }

    pub fn writing(path: &Path, error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::BrokenPipe => Self::ClosedPipe,
            _ if path == Path::new("-") => Diagnostic::new(format_args!("cannot write the output: {error}")).into(),
            _ => Diagnostic::new(format_args!("cannot write {}: {error}", path.display())).into(),
        }
    }

    pub fn report(self) -> ExitCode {
        let color = has_color();
        let (text, status) = match self {
            Self::Input(error) => (error.render(color), 1),
            Self::Rendered(text) => (text, 1),
            Self::Usage(diagnostic) => (diagnostic.render(color), 2),
            Self::ClosedPipe => return ExitCode::SUCCESS,
        };
        tell(format_args!("{text}\n"));
        ExitCode::from(status)
    }
}

/// A message about `name`, with the one of `known` that was probably meant.
pub fn misspelt<'a>(message: impl Display, name: &str, known: impl IntoIterator<Item = &'a str>) -> Diagnostic {
    let hint = spelling::nearest(name, known).map(|nearest| format!("did you mean `{nearest}`?"));
    hint.into_iter().fold(Diagnostic::new(message), Diagnostic::with_note)
}

fn has_color() -> bool {
    io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
}

pub fn warn(warning: &Diagnostic) {
    tell(format_args!("{}\n", warning.render_as_warning(has_color())));
}

/// Prints to standard error. If that is closed there is nobody left to tell.
pub fn tell(text: impl Display) {
    let _ = super::progress::aside(|| io::stderr().write_all(text.to_string().as_bytes()));
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Input(error)
    }
}

impl From<Diagnostic> for Failure {
    fn from(diagnostic: Diagnostic) -> Self {
        Self::Input(diagnostic.into())
    }
}
