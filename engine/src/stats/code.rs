//! From a row of the statistics to the code that it counts.

use std::cmp::Reverse;

use ahash::AHashSet;
use rayon::prelude::*;

use super::lines::Lines;
use super::section::Section;
use super::sources::Sources;
use crate::ir::*;
use crate::text::write;
use crate::vocab::{NodeKind, Opcode};

/// What an [`Entry`](super::Entry) counts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Group {
    Section(Section),
    Opcode(Opcode),
    Nodes(NodeKind),
    Function(GlobalId),
    /// The copies of a generic, largest first.
    Copies(Vec<GlobalId>),
    /// What was inlined from these subprograms, which have one name.
    InlinedFrom(Vec<NodeId>),
    /// What comes from these `DIFile`s, which have one path.
    Files(Vec<NodeId>),
}

/// The members of a [`Group`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Code {
    Globals(Vec<GlobalId>),
    /// By function, those with most first.
    Instructions(Vec<(GlobalId, Vec<InstId>)>),
    Nodes(Vec<NodeId>),
    /// The text of what is neither a global nor a node.
    Lines(Vec<String>),
}

impl Group {
    /// `module` and `globals` are those that were counted.
    pub fn code(&self, module: &Module, globals: &[GlobalId]) -> Code {
        let tables = &module.tables;
        match self {
            &Self::Function(function) => Code::Globals(vec![function]),
            Self::Copies(copies) => Code::Globals(copies.clone()),
            &Self::Section(section @ (Section::Variables | Section::Declarations | Section::Definitions)) => {
                let is_in = |&id: &GlobalId| Section::of_global(&tables.global(id)) == section;
                Code::Globals(globals.iter().copied().filter(is_in).collect())
            }
            Self::Section(Section::Metadata) => Code::Nodes(write::listed_nodes(module)),
            &Self::Section(section) => Code::Lines(lines(module, section)),
            &Self::Nodes(kind) => Code::Nodes(
                write::listed_nodes(module).into_iter().filter(|&id| tables.node(id).kind() == kind).collect(),
            ),
            &Self::Opcode(opcode) => instructions(module, globals, |_, view, inst| view.opcode(inst) == opcode),
            Self::InlinedFrom(nodes) | Self::Files(nodes) => {
                let nodes: AHashSet<NodeId> = nodes.iter().copied().collect();
                instructions(module, globals, |sources, view, inst| {
                    let node = match self {
                        Self::Files(_) => sources.file(view.loc(inst)),
                        _ => sources.inlining(view.loc(inst)).map(|(subprogram, _)| subprogram),
                    };
                    !view.opcode(inst).is_debug_record() && node.is_some_and(|node| nodes.contains(&node))
                })
            }
        }
    }
}

fn instructions(
    module: &Module,
    globals: &[GlobalId],
    is_member: impl Fn(&mut Sources<'_>, &View<'_>, InstId) -> bool + Sync,
) -> Code {
    let of_function = |&global: &GlobalId| {
        let ((view, func), mut sources) = (module.body(global)?, Sources::new(&module.tables));
        let insts = view.packed_rows(func).map(InstId::new);
        let members: Vec<InstId> = insts.filter(|&inst| is_member(&mut sources, &view, inst)).collect();
        (!members.is_empty()).then_some((global, members))
    };
    let mut functions: Vec<_> = globals.par_iter().filter_map(of_function).collect();
    functions.sort_by_key(|(_, members)| Reverse(members.len()));
    Code::Instructions(functions)
}

fn lines(module: &Module, section: Section) -> Vec<String> {
    let (mut lines, mut is_in_body) = (Vec::new(), false);
    let keep = |line: &[u8]| {
        let own = Section::of_line(line).filter(|_| !is_in_body);
        is_in_body = own == Some(Section::Definitions) || (is_in_body && line != b"}");
        if own == Some(section) {
            lines.push(String::from_utf8_lossy(line).into_owned());
        }
    };
    write::module(module, &mut Lines::new(keep)).expect("keeping lines cannot fail");
    lines
}
