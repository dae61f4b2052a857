//! Saves a module as a snapshot, opens it again, and looks at one function without reading the rest.
//!
//! `cargo run --example snapshot -- input.ll output.ecsir main`

use ecsir::Input;
use ecsir::engine::demangle::readable;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let [source, snapshot, name] = &args[..] else { return Err("usage: snapshot INPUT OUTPUT FUNCTION".into()) };
    ecsir::save(snapshot, &ecsir::open(source)?)?;

    let input = Input::open(snapshot)?;
    let stage = input.lazy_stage(0)?;
    input.guard(|| {
        let module = &stage.module;
        let function = module.find_global(name.as_bytes()).ok_or("no such function")?;
        // The view borrows its columns from the mapped file.
        let (view, body) = module.body(function).ok_or("it has no body")?;
        println!("{name} has {} blocks", view.blocks(body).count());
        for &user in stage.global_users().of(function) {
            println!("used by {}", readable(module.tables.global_name(user)));
        }
        Ok(())
    })?
}
