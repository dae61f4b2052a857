//! Bitcode holds all that text does, and damage to it is an error.

use std::fs;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use ecsir_engine::{Module, bitcode, text, verify};

fn printed(module: &Module) -> String {
    let mut out = Vec::new();
    text::write::module(module, &mut out).unwrap();
    String::from_utf8(out).unwrap()
}

fn encoded(module: &Module) -> Vec<u8> {
    let mut out = Vec::new();
    bitcode::write(module, &mut out).unwrap();
    out
}

/// Every valid module among the file tests, as it prints.
fn samples() -> Vec<(String, Module)> {
    let folders = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/files")).unwrap();
    let mut paths: Vec<_> = folders
        .flat_map(|folder| fs::read_dir(folder.unwrap().path()).unwrap())
        .map(|file| file.unwrap().path())
        .collect();
    paths.sort();
    let read =
        |path: &Path| text::read(&fs::read(path).unwrap()).ok().filter(|module| verify::module(module).is_empty());
    let samples: Vec<_> = paths.iter().filter_map(|path| Some((path.display().to_string(), read(path)?))).collect();
    assert!(samples.len() > 5);
    samples
}

/// The lines that say something about the module. Reading bitcode may add to its data layout.
fn substance(text: &str) -> Vec<&str> {
    let lines =
        text.lines().filter(|line| !line.starts_with("source_filename") && !line.starts_with("target datalayout"));
    lines.map(|line| line.split("; ").next().unwrap().trim_end()).filter(|line| !line.is_empty()).collect()
}

#[test]
fn every_sample_comes_back_as_it_was() {
    for (name, module) in samples() {
        let again = bitcode::read(&encoded(&module)).unwrap_or_else(|error| panic!("{name}: {error}"));
        assert_eq!(substance(&printed(&again)), substance(&printed(&module)), "{name}");
    }
}

#[test]
fn the_wrapper_header_is_looked_through() {
    let module = text::read(b"@g = global i8 7").unwrap();
    let stream = encoded(&module);
    let header = [0x0b17_c0de, 0, 20, stream.len() as u32, 7].map(u32::to_le_bytes);
    let wrapped = [header.as_flattened(), &stream, &[0; 12]].concat();
    assert_eq!(printed(&bitcode::read(&wrapped).unwrap()), printed(&module));
}

#[test]
fn damage_is_refused_or_read_but_never_panics() {
    let (mut random, mut refused) = (fastrand::Rng::with_seed(9), 0);
    for (_, module) in samples() {
        let whole = encoded(&module);
        for _ in 0..100 {
            assert!(bitcode::read(&whole[..random.usize(..whole.len())]).is_err());
            let mut bytes = whole.clone();
            bytes[random.usize(..whole.len())] ^= 1 << random.u8(..8);
            match bitcode::read(&bytes) {
                Ok(module) if verify::module(&module).is_empty() => drop(encoded(&module)),
                _ => refused += 1,
            }
        }
    }
    assert!(refused > 200);
}

fn opt(flags: &[&str], input: &[u8]) -> Vec<u8> {
    let mut child = Command::new("opt-22").args(flags).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(input).unwrap();
    let done = child.wait_with_output().unwrap();
    assert!(done.status.success());
    done.stdout
}

#[test]
#[ignore = "needs LLVM 22"]
fn llvm_and_ecsir_read_each_other() {
    // LLVM aborts on a collector that it does not know.
    for (name, module) in samples().into_iter().filter(|(name, _)| !name.contains("safepoints")) {
        let theirs = opt(&[], printed(&module).as_bytes());
        let expected = String::from_utf8(opt(&["-S"], &theirs)).unwrap();
        let read = bitcode::read(&theirs).unwrap_or_else(|error| panic!("{name}: {error}"));
        let got = String::from_utf8(opt(&["-S"], &encoded(&read))).unwrap();
        assert_eq!(substance(&got), substance(&expected), "{name}");
    }
}
