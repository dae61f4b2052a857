//! A function's control flow in Graphviz's language.

use std::fmt::Write;

use crate::page::Page;

/// Each block with its lines, solid edges for branches and dotted ones from immediate dominators that are not
/// predecessors. `None` unless the page is of a function with a body.
pub fn graph(page: &Page) -> Option<String> {
    let ((view, _), flow) = (page.body()?, page.flow()?);
    let title = escaped(&crate::catalog::global_name(page.module(), page.global()));
    let mut dot = format!("digraph flow {{\n  label=\"{title}\";\n  node [shape=box, fontname=monospace];\n");
    for (number, &block) in flow.cfg.blocks().iter().enumerate() {
        let label: String =
            page.block_lines(&view, block).map(|line| escaped(&page.text(line).string) + "\\l").collect();
        let _ = writeln!(dot, "  b{number} [label=\"{label}\"];");
        for &successor in flow.cfg.successors(block) {
            let _ = writeln!(dot, "  b{number} -> b{};", flow.cfg.number(successor));
        }
        if let Some(parent) =
            flow.dominators.parent(block).filter(|parent| !flow.cfg.predecessors(block).contains(parent))
        {
            let _ = writeln!(dot, "  b{} -> b{number} [style=dotted, constraint=false];", flow.cfg.number(parent));
        }
    }
    Some(dot + "}\n")
}

fn escaped(text: &str) -> String {
    text.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;")
}
