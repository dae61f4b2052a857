//! One run of ecsir, measured step by step from within.

use std::fs;
use std::path::{Path, PathBuf};

use ecsir::measure::Cost;
use serde::{Deserialize, Serialize};

use super::{Args, output_in, unreadable};
use crate::cli::passes::refusal;
use crate::cli::sink::{Format, write_bytes};
use crate::cli::{Outcome, abandon};

/// Something for each step of a run. A step that did not happen, or that a program cannot tell of, has nothing.
#[derive(Serialize, Deserialize)]
pub struct Steps<T> {
    pub read: Option<T>,
    pub verify: Option<T>,
    pub passes: Vec<Option<T>>,
    pub verify_result: Option<T>,
    pub write: Option<T>,
    /// A plain `opt` command, from its start to its exit.
    pub process: Option<T>,
}

impl<T> Steps<T> {
    /// Every step in order, the absent ones too.
    pub fn all(&self) -> impl Iterator<Item = Option<&T>> {
        let after = [&self.verify_result, &self.write, &self.process];
        [&self.read, &self.verify].into_iter().chain(&self.passes).chain(after).map(Option::as_ref)
    }

    /// The inverse of [`Steps::all`].
    pub fn from_all(mut all: Vec<Option<T>>) -> Self {
        let [process, write, verify_result] = [(); 3].map(|()| all.pop().flatten());
        let [read, verify] = [(); 2].map(|()| all.remove(0));
        Self { read, verify, passes: all, verify_result, write, process }
    }
}

/// What a child hands to the process that directs it.
#[derive(Serialize, Deserialize)]
pub struct OneRun {
    pub steps: Steps<Cost>,
    /// The size of the module as it was read, and after each pass.
    pub instructions: Vec<usize>,
}

const RESULT: &str = "run.json";

impl OneRun {
    pub fn load(scratch: &Path) -> Outcome<Self> {
        let path = scratch.join(RESULT);
        let bytes = fs::read(&path).map_err(|error| unreadable(&path, error))?;
        serde_json::from_slice(&bytes).map_err(|error| unreadable(&path, error))
    }
}

/// Where `--keep-inputs` leaves the module as it is before the pass at `position`.
pub fn kept_input(scratch: &Path, position: usize) -> PathBuf {
    scratch.join(format!("before-{position}.bc"))
}

/// Does what `ecsir opt` does, except that each pass loads and packs the chunks for itself.
pub fn run_once(args: &Args, scratch: &Path) -> Outcome {
    let (read, opened) = Cost::of_work(|| {
        let (input, chosen, plan) = args.job.open()?;
        let module = input.stage(chosen)?.module;
        Outcome::Ok((input, plan, module))
    });
    let (input, plan, mut module) = opened?;
    let (verify, known) = Cost::of_work(|| plan.check_before_editing(&input, &module));
    let known = known?;

    let (mut passes, mut instructions) = (Vec::new(), vec![module.inst_count()]);
    let keep = |position, module: &_| match args.keep_inputs {
        true => Format::Bitcode.write(&kept_input(scratch, position), module),
        false => Ok(()),
    };
    keep(0, &module)?;
    for (position, pass) in plan.pipeline.split().enumerate() {
        if position > 0 {
            keep(position, &module)?;
        }
        let (cost, result) = Cost::of_work(|| pass.run(&mut module));
        result.map_err(|error| refusal(&input, &module, error))?;
        passes.push(Some(cost));
        instructions.push(module.inst_count());
    }
    let check = |last| Cost::of_work(|| plan.check_result(&input, known.as_ref(), &module, last));
    let verify_result =
        plan.pipeline.names().last().map(check).map(|(cost, result)| result.map(|()| cost)).transpose()?;
    drop(known);

    let format = args.emit.unwrap_or(Format::Text);
    let (written, result) = Cost::of_work(|| format.write(&output_in(scratch, format), &module));
    result?;
    abandon((input, module));

    let verifies = !args.job.passes.disable_verify;
    let (verify, verify_result) = (verifies.then_some(verify), verify_result.filter(|_| verifies));
    let steps = Steps { read: Some(read), verify, passes, verify_result, write: Some(written), process: None };
    let json = serde_json::to_vec(&OneRun { steps, instructions }).expect("its keys are strings");
    write_bytes(&scratch.join(RESULT), &json)
}
