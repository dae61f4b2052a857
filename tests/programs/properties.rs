//! What holds for every valid module. The fuzz targets check the same.

use bytes::Bytes;
use ecsir_engine::text::write::to_string;
use ecsir_engine::{Module, Stage, bitcode, text, verify};
use ecsir_snapshots::Snapshot;
use ecsir_systems::pipeline::{PassError, Pipeline};

/// The module after `passes`, which must be valid unless they refuse it.
pub fn transformed(module: &Module, passes: &str) -> Result<Module, PassError> {
    let mut module = module.clone();
    Pipeline::parse(passes).unwrap().run(&mut module)?;
    Ok(valid(module, passes))
}

/// Text, bitcode and a snapshot of `module` each read back as a valid module that says the same.
pub fn round_trips(module: &Module) {
    let printed = to_string(module);
    assert_same(&printed, &to_string(&through_snapshot(module)), "a snapshot");

    // Reading upgrades and folds what a pass or another format may have left, so only the second trip changes nothing.
    let settled = through_text(&printed);
    let printed = to_string(&settled);
    assert_same(&printed, &to_string(&through_text(&printed)), "text");
    through_bitcode(module);
    // Only bitcode upgrades this attribute.
    if let Some(again) = through_bitcode(&settled).filter(|_| !printed.contains("no-frame-pointer-elim")) {
        assert_same(&without_layout(&printed), &without_layout(&to_string(&again)), "bitcode");
    }
}

pub fn through_text(printed: &str) -> Module {
    let at = |offset: usize| printed[offset..].lines().next().unwrap_or_default();
    let read = text::read(printed.as_bytes());
    valid(read.unwrap_or_else(|error| panic!("printed text is refused: {error}, at {}", at(error.offset))), "text")
}

/// `None` if the writer says that bitcode cannot hold the module.
fn through_bitcode(module: &Module) -> Option<Module> {
    let mut file = Vec::new();
    bitcode::write(module, &mut file).ok()?;
    Some(valid(bitcode::read(&file).unwrap_or_else(|error| panic!("written bitcode is refused: {error}")), "bitcode"))
}

fn through_snapshot(module: &Module) -> Module {
    let mut file = Vec::new();
    ecsir_snapshots::write(&[Stage::input(module.clone())], &mut file).unwrap();
    let stages = Snapshot::new(Bytes::from(file)).and_then(|snapshot| snapshot.stages());
    stages.unwrap_or_else(|error| panic!("a saved snapshot is refused: {error}")).remove(0).module
}

/// Reading bitcode may add to the data layout.
fn without_layout(printed: &str) -> String {
    printed.split_inclusive('\n').filter(|line| !line.starts_with("target datalayout") && *line != "\n").collect()
}

fn valid(module: Module, after: &str) -> Module {
    if let Some(fault) = verify::module(&module).first() {
        panic!("invalid after {after}: {fault}");
    }
    module
}

fn assert_same(before: &str, after: &str, format: &str) {
    let ended = |text| str::lines(text).chain(["(the end)"]);
    if let Some((before, after)) = ended(before).zip(ended(after)).find(|(before, after)| before != after) {
        panic!("{format} changes a line:\n- {before}\n+ {after}");
    }
}
