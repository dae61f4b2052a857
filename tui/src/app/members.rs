//! From a row of the statistics to its code.

use ecsir_engine::stats::{Code, Group, Grouping, Totals};
use ecsir_engine::*;

use super::Explorer;
use super::results::List;
use crate::catalog::global_name;
use crate::keys::Action;
use crate::lens::{Lens, Target};
use crate::listing::snippet;
use crate::page::{Place, Subject};
use crate::text::{Class, Text, counted};

impl Explorer {
    /// Goes to a function, or lists what any other row counts. A row that is gone has its code in the stage before.
    pub(super) fn follow_row(&mut self, stage: usize, grouping: Grouping, row: usize) {
        let Some(sizes) = self.timeline.sizes.ask(stage).cloned() else { return };
        let entry = &sizes.stats.breakdowns[grouping as usize].entries[row];
        let (stage, group) = (stage - usize::from(entry.is_gone()), entry.group.clone());
        if let Group::Function(function) = group {
            self.close_panel();
            self.jump(Place { stage, site: Site::Global(function) });
            return self.tell(format_args!("{} goes back to the statistics", Action::Lens(Lens::Stats).key()));
        }
        let title = Text::faint(format_args!("{} ", grouping.name())).then(Class::Heading, &entry.name).shortened(200);
        self.list(title, move |list| add(list, stage, &group));
        self.panel.iter_mut().for_each(|panel| panel.leads_back = true);
    }
}

fn add(list: &mut List<'_>, stage: usize, group: &Group) {
    let shared = list.stages[stage].clone();
    let (module, to) = (&shared.module, |subject: Subject| Some(Target::Place(Place { stage, site: subject.site() })));
    match group.code(module, module.order.get()) {
        Code::Globals(globals) => {
            list.extend(globals.iter().map(|&global| {
                let size = Some(Totals::new(module, &[global]).instructions).filter(|&size| size > 0);
                let size = Text::faint(format_args!("{:>6} ", size.map(|size| size.to_string()).unwrap_or_default()));
                (size.then(Class::Global, global_name(module, global)).shortened(300), to(Subject::Global(global)))
            }));
            list.conclude(counted(globals.len(), "global"));
        }
        Code::Instructions(functions) => {
            list.detail.debug |= matches!(group, Group::Opcode(opcode) if opcode.is_debug_record());
            list.lines(stage, &functions, Value::NONE, |page, insts| {
                insts.iter().filter_map(|&inst| page.listing.lines_of(inst.into()).next()).collect()
            });
            let count = functions.iter().map(|(_, insts)| insts.len()).sum();
            list.conclude(format_args!(
                "{} in {}",
                counted(count, "instruction"),
                counted(functions.len(), "function")
            ));
        }
        Code::Nodes(nodes) => {
            let text = |node: NodeId| snippet(module, |printer| printer.node(node)).shortened(300);
            list.extend(nodes.iter().map(|&node| (text(node), to(Subject::Node(node)))));
            list.conclude(counted(nodes.len(), "node"));
        }
        Code::Lines(lines) => {
            // Only named metadata has a page of its own.
            let target = |line: &str| to(Subject::Module).filter(|_| line.starts_with('!'));
            list.extend(lines.iter().map(|line| (Text::plain(line).shortened(1000), target(line))));
            list.conclude(counted(lines.len(), "line"));
        }
    }
}
