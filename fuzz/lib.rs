//! What the fuzz targets share. What they check is with the tests, where every build compiles and runs it.

#[path = "../tests/programs/properties.rs"]
mod properties;
#[path = "../tests/programs/readers.rs"]
pub mod readers;

/// Keeps all work on the fuzzer's thread, so that an input always takes the same edges.
pub fn use_one_thread() {
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().expect("the first pool");
}

/// Mutates a short stretch and moves nothing else, for formats that state the lengths of their parts.
pub fn mutate_in_place(file: &mut [u8], seed: u32) {
    // Fields are packed in bits or words, and one flipped bit is the likeliest change to leave the rest readable.
    if seed & 4 != 0 && !file.is_empty() {
        file[(seed >> 6) as usize % file.len()] ^= 1 << (seed >> 3 & 7);
        return;
    }
    let start = (seed >> 4) as usize % file.len().max(1);
    let len = (4 << (seed % 4)).min(file.len() - start);
    if len > 0 {
        libfuzzer_sys::fuzzer_mutate(&mut file[start..start + len], len, len);
    }
}
