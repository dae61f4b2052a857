//! `ecsir man`.

use std::fs;
use std::path::{Path, PathBuf};

use clap::{Command, CommandFactory};
use clap_mangen::Man;
use clap_mangen::roff::{Roff, roman};

use super::failure::misspelt;
use super::{Cli, Failure, Outcome, help, sink};

/// Prints a manual page, or writes them all to a folder
#[derive(clap::Args)]
pub struct Args {
    /// Whose page to print [default: that of ecsir itself]
    #[arg(value_name = "COMMAND")]
    command: Vec<String>,
    /// Write the page of every command here
    #[arg(short, value_name = "FOLDER", conflicts_with = "command")]
    output: Option<PathBuf>,
}

pub fn run(args: Args) -> Outcome {
    let mut root = Cli::command().disable_help_subcommand(true);
    root.build();
    if let Some(folder) = &args.output {
        fs::create_dir_all(folder).map_err(|error| Failure::writing(folder, error))?;
        return write_all(&root, folder);
    }
    let command = args.command.iter().try_fold(&root, |outer, name| {
        let unknown = format_args!("there is no command `{name}`");
        let known = outer.get_subcommands().map(Command::get_name);
        outer.find_subcommand(name).ok_or(Failure::Usage(misspelt(unknown, name, known)))
    })?;
    write(command, Path::new("-"))
}

fn write_all(command: &Command, folder: &Path) -> Outcome {
    write(command, &folder.join(Man::new(command.clone()).get_filename()))?;
    command.get_subcommands().try_for_each(|inner| write_all(inner, folder))
}

fn write(command: &Command, path: &Path) -> Outcome {
    // The library would fill the examples into one paragraph, so the sections after the flags are set here.
    let mut ending = Roff::new();
    for section in help::sections(command, command.get_bin_name().unwrap_or(command.get_name())) {
        ending.control("SH", [section.heading.to_uppercase().as_str()]).control("nf", []);
        section.lines.lines().for_each(|line| _ = ending.text([roman(line)]));
        ending.control("fi", []);
    }
    let (man, mut page) = (Man::new(command.clone()).source(concat!("ecsir ", env!("CARGO_PKG_VERSION"))), Vec::new());
    man.render(&mut page).and_then(|()| ending.to_writer(&mut page)).expect("memory takes every write");
    sink::write_bytes(path, &page)
}
