//! What a materializer may do, and the work that it leaves for later.

use super::records::Words;
use super::{ContextId, Mapper, ValueMap};
use crate::ir::*;
use crate::tables::*;

/// Something to map once the value at hand is done. The global that receives it is the target's; all else is the
/// source's, unless said otherwise.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Work {
    /// Gives `variable` its initializer.
    Initializer { variable: GlobalId, init: Value },
    /// Makes `variable` an array of the members of `prefix`, a target's constant or `NONE`, followed by `members`.
    /// With `two_field_constructors`, each member is a priority and a function, and gains a null third field.
    Appending { variable: GlobalId, prefix: Value, members: Vec<Value>, two_field_constructors: bool },
    /// Gives an alias its target, or an ifunc its resolver.
    Target { symbol: GlobalId, target: Value },
    /// Gives `function` a copy of the body, personality, prefix and prologue of `source`.
    Body { function: GlobalId, source: GlobalId },
    /// Gives `global` its metadata attachments.
    Attachments { global: GlobalId, attachments: AttachId },
}

/// What a [`Materializer`](super::Materializer) may ask of the mapper: nothing that could lead back to itself.
pub struct Demand<'m, 'a>(&'m mut Mapper<'a>);

impl Demand<'_, '_> {
    #[inline]
    pub fn source(&self) -> &Tables {
        self.0.source()
    }

    #[inline]
    pub fn target(&mut self) -> &mut Tables {
        self.0.target
    }

    /// The context that the value is needed in.
    #[inline]
    pub fn context(&self) -> ContextId {
        self.0.current
    }

    /// That context's map.
    #[inline]
    pub fn map(&mut self) -> &mut ValueMap {
        self.0.map()
    }

    pub fn map_type(&mut self, ty: TypeId) -> TypeId {
        self.0.map_type(ty)
    }

    pub fn map_str(&mut self, text: StrId) -> StrId {
        self.0.map_str(text)
    }

    /// The target's comdat of the same name, made with the same selection if there is none.
    pub fn map_comdat(&mut self, comdat: ComdatId) -> ComdatId {
        ComdatId(self.0.word(comdat.0))
    }

    /// A source global in the target's words, ready to be declared. It has no contents and no comdat.
    pub fn prototype(&mut self, global: GlobalId) -> Global {
        self.0.prototype(global)
    }

    /// A new distinct node. Its fields are the source's, and are mapped later.
    pub fn distinct_node(&mut self, mut fields: NodeBuilder) -> NodeId {
        let mut record = Words::new();
        fields.distinct = true;
        fields.encode(&mut record);
        self.0.distinct(&record)
    }

    /// A new distinct tuple. Its elements are the source's, and are mapped later.
    pub fn distinct_tuple(&mut self, elements: &[Value]) -> NodeId {
        let mut record = Words::from_slice(&[Node::header(crate::NodeKind::Tuple, true)]);
        record.extend(elements.iter().map(|element| element.0));
        self.0.distinct(&record)
    }

    /// See [`Mapper::schedule`].
    pub fn schedule(&mut self, work: Work, context: ContextId) {
        self.0.schedule(work, context);
    }

    /// Schedules all that makes `copy` what `source` is: its initializer, target or body, and its attachments.
    pub fn schedule_contents(&mut self, source: GlobalId, copy: GlobalId, context: ContextId) {
        let Global { kind, init, body, attachments, .. } = self.source().global(source);
        match kind {
            GlobalKind::Function if body.is_some() => self.schedule(Work::Body { function: copy, source }, context),
            GlobalKind::Variable if init.is_some() => {
                self.schedule(Work::Initializer { variable: copy, init }, context)
            }
            GlobalKind::Alias | GlobalKind::IFunc => {
                self.schedule(Work::Target { symbol: copy, target: init }, context)
            }
            _ => {}
        }
        if attachments.is_some() {
            self.schedule(Work::Attachments { global: copy, attachments }, context);
        }
    }
}

impl<'a> Mapper<'a> {
    /// The mapper as a materializer sees it, for making prototypes ahead of need.
    #[inline]
    pub fn demand(&mut self) -> Demand<'_, 'a> {
        Demand(self)
    }

    /// Queues `work` to run in `context`, before the current or the next `map_`, `remap_` or `finish` returns.
    ///
    /// # Panics
    /// If the mapper has no such context.
    pub fn schedule(&mut self, work: Work, context: ContextId) {
        assert!(context.0 < self.contexts.len(), "work is scheduled in a context that the mapper was given");
        self.work.push((work, context));
    }

    /// Runs all scheduled work, latest first, and all that it schedules.
    #[inline]
    pub fn flush(&mut self) {
        if !(self.unfilled.is_empty() && self.work.is_empty()) {
            self.drain();
        }
    }

    fn drain(&mut self) {
        loop {
            if let Some((node, context)) = self.unfilled.pop() {
                self.current = context;
                self.fill(node);
            } else if let Some((work, context)) = self.work.pop() {
                self.current = context;
                self.run(work);
            } else {
                break;
            }
        }
        self.current = ContextId::MAIN;
    }

    fn run(&mut self, work: Work) {
        match work {
            Work::Initializer { variable: global, init } | Work::Target { symbol: global, target: init } => {
                let init = self.required(init);
                self.target.update_global(global, |global| global.init = init);
            }
            Work::Appending { variable, prefix, members, two_field_constructors } => {
                let mut all = self.target.array_members(prefix);
                for member in members {
                    let member = self.required(member);
                    let widens = two_field_constructors && member.is_some();
                    all.extend(if widens { self.with_null_field(member) } else { member }.some());
                }
                self.target.set_array(variable, &all);
            }
            Work::Body { function, source } => self.copy_function(source, function),
            Work::Attachments { global, attachments } => {
                let attachments = AttachId(self.word(attachments.0));
                self.target.update_global(global, |global| global.attachments = attachments);
            }
        }
    }

    fn with_null_field(&mut self, constructor: Value) -> Value {
        let mut fields = self.target.array_members(constructor);
        fields.push(self.target.zero(TypeId::PTR));
        let types: Vec<TypeId> = fields.iter().map(|&field| self.target.type_of(field)).collect();
        let ty = self.target.struct_type(&types);
        self.target.aggregate(ty, &fields)
    }
}
