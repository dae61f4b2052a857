//! What debug info says about the source: where something is, and how large a variable is.

use std::path::{Path, PathBuf};

use super::{Node, Tables};
use crate::ir::NodeId;
use crate::store::Tag;
use crate::vocab::{Field, NodeKind};

/// A line of a source file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SourceLine {
    /// A `DIFile`.
    pub file: NodeId,
    pub line: usize,
}

impl SourceLine {
    /// Where a location, or a node with a line of its own, points.
    pub fn of(tables: &Tables, node: NodeId) -> Option<Self> {
        let node = tables.node(node.some()?);
        let scope = if node.kind() == NodeKind::Location { tables.node(node.child(Field::Scope)?) } else { node };
        let line = node.number(tables, Field::Line) as usize;
        (line > 0).then_some(Self { file: scope.child(Field::File)?, line })
    }

    pub fn path(self, tables: &Tables) -> PathBuf {
        tables.file_path(self.file)
    }

    /// `main.c:12`.
    pub fn label(self, tables: &Tables) -> String {
        format!("{}:{}", self.path(tables).file_name().unwrap_or_default().display(), self.line)
    }
}

impl Tables {
    /// The size of a variable's type, through typedefs and qualifiers. The nodes need not be verified.
    pub fn variable_bits(&self, variable: Node<'_>) -> Option<u64> {
        // Far more than any real chain of typedefs, and an end to a cycle of them.
        const MAX_CHAIN: usize = 1000;
        let child = |node: Node<'_>, field: Field| {
            node.child(field).filter(|id| id.index() < self[Tag::Node].len()).map(|id| self.node(id))
        };
        let base = |&ty: &Node<'_>| child(ty, Field::BaseType).filter(|_| ty.kind() == NodeKind::DerivedType);
        let chain = std::iter::successors(child(variable, Field::Type), base);
        chain.take(MAX_CHAIN).map(|ty| ty.number(self, Field::Size)).find(|&bits| bits != 0)
    }

    /// The name of a `DIFile`, under its directory.
    pub fn file_path(&self, file: NodeId) -> PathBuf {
        let part = |field| String::from_utf8_lossy(self.str(self.node(file).text(field))).into_owned();
        Path::new(&part(Field::Directory)).join(part(Field::Filename))
    }
}
