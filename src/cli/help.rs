//! What `--help` and the manual pages say after the flags.

use clap::{Command, CommandFactory};
use ecsir::systems::registry::PASSES;

use super::Cli;

/// A command, then what each example does and its line.
type Examples = (&'static str, &'static [(&'static str, &'static str)]);

#[rustfmt::skip]
const EXAMPLES: &[Examples] = &[
    ("ecsir", &[
        ("Explore a demo", "ecsir"),
        ("Explore a module before and after each pass", "ecsir in.ll -passes=mem2reg,inline"),
        ("Follow one function through LLVM's -O2", "ecsir in.ll --llvm 'default<O2>' --func main --opt opt-22"),
        ("Run a pass, as LLVM's opt does", "ecsir opt in.ll -passes=mem2reg -o out.ll"),
    ]),
    ("ecsir opt", &[
        ("Promote stack slots, then remove dead code", "ecsir opt in.ll -passes=mem2reg,dce -o out.ll"),
        ("Turn text into bitcode", "ecsir opt in.ll -o out.bc"),
        ("Give a pass an option, and count what it does", "ecsir opt in.ll -passes=inline -inline-threshold=500 -stats -S"),
    ]),
    ("ecsir verify", &[("Check several files", "ecsir verify in.ll lib.ll")]),
    ("ecsir snapshot", &[
        ("Keep the module as it is after each pass", "ecsir snapshot in.ll -passes=mem2reg,inline -o in.ecsir"),
        ("Add a stage to that", "ecsir snapshot in.ecsir -passes=dce -o in.ecsir"),
    ]),
    ("ecsir show", &[
        ("Print one function", "ecsir show ir in.ll --func main"),
        ("Say what makes a module large, as JSON", "ecsir show stats in.ll --json"),
    ]),
    ("ecsir show ir", &[
        ("One function", "ecsir show ir in.ll --func main"),
        ("The same at a stage of a snapshot", "ecsir show ir in.ecsir --func main --stage mem2reg"),
    ]),
    ("ecsir show uses", &[
        ("What uses a variable", "ecsir show uses in.ll --global counter"),
        ("What uses one value of a function", "ecsir show uses in.ll --func main --value %result"),
    ]),
    ("ecsir show live", &[
        ("What is live at each block", "ecsir show live in.ll --func main"),
        ("What is live at one instruction, and why", "ecsir show live in.ll --func main --at %result"),
    ]),
    ("ecsir show safepoints", &[
        ("Which functions would need the most relocations", "ecsir show safepoints in.ll --summary"),
        ("Why each pointer is live in one function", "ecsir show safepoints in.ll --func main"),
    ]),
    ("ecsir show mappings", &[
        ("What was inlined into a function, and why the rest was not", "ecsir show mappings in.ll -passes=inline --func main"),
    ]),
    ("ecsir show changes", &[
        ("What each pass does to one function", "ecsir show changes in.ll -passes=mem2reg,inline --func main"),
        ("How two modules differ, whatever their numbering", "ecsir show changes in.ll lib.ll"),
        ("How much each stage of a snapshot changed", "ecsir show changes in.ecsir --summary"),
    ]),
    ("ecsir show positions", &[
        ("The attributes of a function, with their reasons", "ecsir show positions in.ll --func main"),
        ("Those of its result alone", "ecsir show positions in.ll --position @main/return"),
    ]),
    ("ecsir show stats", &[
        ("What makes a module large", "ecsir show stats in.ll --top 5"),
        ("What inlining adds to it", "ecsir show stats in.ll -passes=inline"),
        ("The code that one row counts", "ecsir show stats in.ll --by opcode --row load"),
    ]),
    ("ecsir show history", &[
        ("Which passes changed a value", "ecsir show history in.ll -passes=mem2reg,inline --func main --value %seen"),
    ]),
    ("ecsir link", &[
        ("Link two modules", "ecsir link in.ll lib.ll -o all.ll"),
        ("Take from a library only what the program needs", "ecsir link in.ll lib.ll --only-needed --internalize -o all.bc"),
    ]),
    ("ecsir extract", &[
        ("Take a function, with all that it calls", "ecsir extract in.ll --func main --recursive -o main.ll"),
        ("Keep all but the functions that match", "ecsir extract in.ll --rfunc ^_Z --delete -S"),
    ]),
    ("ecsir bench", &[
        ("Measure each step, and keep the results", "ecsir bench in.ll -passes=mem2reg --save before.json"),
        ("Compare five new runs with them", "ecsir bench in.ll -passes=mem2reg --runs 5 --baseline before.json"),
        ("Measure LLVM as well", "ecsir bench in.ll -passes=mem2reg --against opt-22"),
    ]),
    ("ecsir completions", &[
        ("For bash", "ecsir completions bash > ~/.local/share/bash-completion/completions/ecsir"),
        ("For fish", "ecsir completions fish > ~/.config/fish/completions/ecsir.fish"),
    ]),
    ("ecsir man", &[
        ("Read the page of a command", "ecsir man show changes | man -l -"),
        ("Install every page", "ecsir man -o ~/.local/share/man/man1"),
    ]),
];

const CONVENTIONS: &str = "\
FILE is text, bitcode, a snapshot or a log of LLVM's passes; `-` is standard input or output. Flags take one dash or two.
Exit status: 0 done, 1 bad input, 2 bad usage.
";

/// Lines that are shown as they are, under a heading.
pub struct Section {
    pub heading: &'static str,
    pub lines: String,
    /// Whether `-h` has it too.
    is_brief: bool,
}

/// The whole command line, with its help.
pub fn command() -> Command {
    with_sections(Cli::command(), "ecsir")
}

fn with_sections(command: Command, path: &str) -> Command {
    let sections = sections(&command, path);
    let text = |only_brief: bool| {
        let shown = sections.iter().filter(|section| section.is_brief || !only_brief);
        let indented = |lines: &str| lines.lines().map(|line| format!("  {line}\n")).collect::<String>();
        shown
            .map(|section| format!("{}:\n{}", section.heading, indented(&section.lines)))
            .collect::<Vec<_>>()
            .join("\n")
    };
    command.after_help(text(true)).after_long_help(text(false)).mut_subcommands(|inner| {
        let path = format!("{path} {}", inner.get_name());
        with_sections(inner, &path)
    })
}

/// The sections of `command`, which is run as `path`.
pub fn sections(command: &Command, path: &str) -> Vec<Section> {
    let examples = EXAMPLES.iter().filter(|(own, _)| *own == path).flat_map(|(_, examples)| *examples);
    let examples = examples.map(|(what, line)| format!("# {what}\n{line}\n")).collect();
    let takes_passes = command.get_arguments().any(|flag| flag.get_id() == "passes");
    let mut sections = vec![
        Section { heading: "Passes", lines: takes_passes.then(pass_list).unwrap_or_default(), is_brief: false },
        Section { heading: "Examples", lines: examples, is_brief: true },
        Section {
            heading: "Conventions",
            lines: if path == "ecsir" { CONVENTIONS } else { "" }.into(),
            is_brief: true,
        },
    ];
    sections.retain(|section| !section.lines.is_empty());
    sections
}

fn pass_list() -> String {
    let mut list = String::new();
    for info in PASSES {
        list += &format!("{}: {}\n", info.name, info.help);
        list.extend(info.options.iter().map(|(name, help)| format!("    {name}: {help}\n")));
    }
    list + "Set the options of a pass as in `pass<option=value;...>`.\n"
}
