//! The module to measure on: a generated one, unless `ECSIR_BENCH_INPUT` names a `.ll` file.

use std::{env, fs};

use ecsir_benches::generated_module;
use ecsir_engine::{Module, text, verify};

const FUNCTIONS: usize = 5000;

pub fn source(managed: bool) -> Vec<u8> {
    match env::var_os("ECSIR_BENCH_INPUT") {
        Some(path) => fs::read(path).expect("ECSIR_BENCH_INPUT is the absolute path of a file"),
        None => generated_module(FUNCTIONS, managed).into_bytes(),
    }
}

pub fn valid_module(source: &[u8]) -> Module {
    let module = text::read(source).expect("the input parses");
    assert!(verify::module(&module).is_empty(), "the input passes the verifier");
    module
}
