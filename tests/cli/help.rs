//! Help, manual pages, completions and suggestions.

use crate::{Sandbox, assert_has};

/// The lines under a heading of `--help`.
fn section<'a>(help: &'a str, heading: &str) -> Vec<&'a str> {
    help.lines().skip_while(|line| *line != heading).skip(1).take_while(|line| !line.is_empty()).collect()
}

/// Every command under `path` with its help, in the order that help lists them. Each path ends in a space.
fn commands(sandbox: &Sandbox, path: &str) -> Vec<(String, String)> {
    let help = sandbox.succeed(&format!("{path}--help"));
    let names = section(&help, "Commands:").into_iter().filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    let names = names.filter(|name| !matches!(*name, "" | "help"));
    let inner: Vec<_> = names.flat_map(|name| commands(sandbox, &format!("{path}{name} "))).collect();
    [(path.to_owned(), help)].into_iter().chain(inner).collect()
}

#[test]
fn every_command_has_examples_that_run() {
    let sandbox = Sandbox::new();
    sandbox.write("lib.ll", "define void @other() {\n  ret void\n}\n");
    let commands = commands(&sandbox, "");
    assert!(commands.iter().any(|(path, _)| path == "show changes "));
    for (path, help) in commands {
        let examples: Vec<_> =
            section(&help, "Examples:").into_iter().filter_map(|line| line.strip_prefix("  ecsir ")).collect();
        assert!(
            examples.iter().any(|line| line.starts_with(&path)),
            "`ecsir {path}` has no example in src/cli/help.rs"
        );
        // Without a shell, `~` is a folder in the sandbox.
        for line in examples.into_iter().filter(|line| !line.contains("opt-22")) {
            sandbox.succeed(line.split(['>', '|']).next().unwrap().trim_end());
        }
    }
}

#[test]
fn every_command_has_a_manual_page_and_a_place_in_the_docs() {
    let sandbox = Sandbox::new();
    sandbox.succeed("man -o pages");
    for (path, _) in commands(&sandbox, "") {
        let page = sandbox.text(&format!("pages/{}.1", format!("ecsir {path}").trim_end().replace(' ', "-")));
        assert_has(&page, ".SH EXAMPLES");
        assert_eq!(page, sandbox.succeed(format!("man {path}").trim_end()));
        let mention = path.strip_prefix("show ").filter(|topic| !topic.is_empty());
        let mention = mention.map_or(format!("| `ecsir {path}"), |topic| format!("| `{}` |", topic.trim_end()));
        assert_has(include_str!("../../docs/commands.md"), &mention);
    }
    assert_has(&sandbox.text("pages/ecsir-opt.1"), "mem2reg: turns");
}

#[test]
fn completions_offer_flags_and_passes() {
    let sandbox = Sandbox::new();
    for shell in ["bash", "zsh", "fish"] {
        let script = sandbox.succeed(&format!("completions {shell}"));
        ["disable-verify", "always-inline", "safepoints"].iter().for_each(|word| assert_has(&script, word));
    }
}

#[test]
fn a_misspelt_name_brings_the_nearest() {
    let sandbox = Sandbox::new();
    for (status, line, meant) in [
        (2, "otp in.ll -S", "opt"),
        (2, "man show chnages", "changes"),
        (2, "opt in.ll -S -passes=dec", "dce"),
        (2, "bench in.ll -passes=function(Mem2Reg)", "mem2reg"),
        (2, "opt in.ll -S -passes=inline<inline-treshold=1>", "inline-threshold"),
        (2, "opt in.ll -S -passes=dce,mem2reg -print-after=mem2rge", "mem2reg"),
        (2, "show ir in.ll -passes=mem2reg --stage mem2rge", "mem2reg"),
        (1, "show ir in.ll --func mian", "main"),
        (1, "show positions in.ll --position @mian/return", "main"),
        (1, "extract in.ll -S --glob countr", "counter"),
    ] {
        assert_has(&sandbox.expect(status, line).1, &format!("did you mean `{meant}`?"));
    }
    sandbox.write("otp", "");
    assert_has(&sandbox.succeed("otp"), "instructions");
}
