//! The `ecsir` command.

mod cli;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    // Columns that grow leave large blocks behind, which otherwise stay resident for a second: all of a typical run.
    const LARGE_KIB: std::ffi::c_long = 256;
    mimalloc::option_set(mimalloc::sys::mi_option_arena_purge_immediate_size, LARGE_KIB);
    cli::main()
}
