//! Variables, aliases, ifuncs, and functions as symbols.

use ahash::{AHashMap, AHashSet};

use super::context::{Context, Rule};
use super::fault::Check;
use super::intrinsics::Role;
use super::types::Class;
use crate::ir::*;
use crate::tables::{AttrPosition, Const, FnType, Global, GlobalFlags, GlobalKind, Type};
use crate::vocab::*;

impl<'a> Context<'a> {
    /// The body of `function`, if it has one and that is where it says.
    pub(super) fn body_of(&self, function: GlobalId) -> Option<(View<'a>, FuncId)> {
        let body = self.tables.global(function).body.filter(|body| body.chunk.index() < self.module.chunks.len())?;
        let view = self.module.view(body.chunk);
        (view.columns.funcs.get(body.func.index())?.global == function).then_some((view, body.func))
    }

    pub(super) fn check_global(&self, id: GlobalId) -> Check {
        ensure!(self.symbol(id).kind != GlobalKind::Absent, "the module lists a global that it does not have");
        let global = self.tables.global(id);
        self.types.check(global.value_ty)?;
        self.types.expect_pointer("a global's address", global.ptr_ty)?;
        self.check_linkage(&global)?;
        match global.kind {
            GlobalKind::Variable => self.check_variable(id, &global)?,
            GlobalKind::Function => self.check_function(id, &global)?,
            GlobalKind::IFunc => self.check_ifunc(&global)?,
            GlobalKind::Alias | GlobalKind::Absent => self.check_alias(&global)?,
        }
        self.check_global_attachments(id, &global)?;
        self.check_global_debug_info(&global).map_err(|flaw| flaw.in_debug_info())
    }

    fn check_linkage(&self, global: &Global) -> Check {
        let (linkage, visibility) = (global.linkage, global.visibility);
        let is_elsewhere = global.is_declaration() || linkage == Linkage::AvailableExternally;
        if global.is_declaration() {
            ensure!(matches!(linkage, Linkage::External | Linkage::ExternWeak), "a declaration cannot be `{linkage}`");
        } else if global.kind == GlobalKind::Function {
            ensure!(
                !matches!(linkage, Linkage::ExternWeak | Linkage::Common),
                "a defined function cannot be `{linkage}`"
            );
        }
        ensure!(
            linkage != Linkage::Appending
                || (global.kind == GlobalKind::Variable
                    && matches!(self.tables.ty(global.value_ty), Type::Array { .. })),
            "only an array variable can be `appending`"
        );
        if linkage.is_local() {
            ensure!(visibility == Visibility::Default, "a symbol that is `{linkage}` cannot be `{visibility}`");
            ensure!(
                global.dll_storage == DllStorage::Default,
                "a symbol that is `{linkage}` cannot be `{}`",
                global.dll_storage
            );
        }
        match global.dll_storage {
            DllStorage::Export => ensure!(visibility != Visibility::Hidden, "a `dllexport` symbol cannot be `hidden`"),
            DllStorage::Import => {
                ensure!(visibility == Visibility::Default, "a `dllimport` symbol cannot be `{visibility}`");
                ensure!(!global.flags.contains(GlobalFlags::DSO_LOCAL), "a `dllimport` symbol cannot be `dso_local`");
                ensure!(is_elsewhere, "a `dllimport` symbol cannot be defined here");
            }
            DllStorage::Default => {}
        }
        if global.comdat.is_some() {
            ensure!(!is_elsewhere, "only a definition that is emitted can be in a comdat");
            ensure!(linkage != Linkage::Common, "a `common` variable cannot be in a comdat");
            if self.targets_coff {
                let key = self.tables.find_global(self.tables.str(self.tables.comdat(global.comdat).name));
                ensure!(
                    key.is_none_or(|key| self.tables.global(key).linkage != Linkage::Private),
                    "on COFF, the symbol that a comdat is named after cannot be `private`"
                );
            }
        }
        Ok(())
    }

    fn check_variable(&self, id: GlobalId, global: &Global) -> Check {
        let (ty, info) = (global.value_ty, self.types.info(global.value_ty));
        let storable = info.is(Class::VALUE | Class::AGGREGATE)
            && !info.is(Class::SCALABLE | Class::NOT_GLOBAL)
            && !matches!(self.tables.ty(ty), Type::Label | Type::Metadata | Type::Token | Type::X86Amx);
        ensure!(storable, "a global variable cannot hold {}", self.show(ty));
        if global.init.is_some() {
            self.types.expect("the initializer", self.use_constant(global.init)?, ty)?;
            ensure!(info.is(Class::SIZED), "{} has no size, so it cannot have an initializer", self.show(ty));
        }
        if global.linkage == Linkage::Common {
            ensure!(self.tables.is_zero(global.init), "a `common` variable must start as zero");
            ensure!(!global.flags.contains(GlobalFlags::CONSTANT), "a `common` variable cannot be `constant`");
        }
        match self.symbol(id).role {
            Role::LinkerList if self.tables.str(global.name).ends_with(b"used") => self.check_used(global),
            Role::LinkerList => self.check_structors(global),
            _ => Ok(()),
        }
    }

    /// The element type of a variable that lists things for the linker, if it is an array.
    fn listed_type(&self, global: &Global) -> Check<Option<TypeId>> {
        ensure!(
            global.init.is_none() || global.linkage == Linkage::Appending,
            "`@{}` must be `appending`",
            self.text(global.name)
        );
        Ok(match self.tables.ty(global.value_ty) {
            Type::Array { elem, .. } => Some(elem),
            _ => None,
        })
    }

    fn check_structors(&self, global: &Global) -> Check {
        let Some(entry) = self.listed_type(global)? else { return Ok(()) };
        let valid = matches!(self.tables.ty(entry), Type::Struct(layout) if matches!(
            *layout.fields,
            [TypeId::I32, function, data] if self.tables.ty(function) == Type::Ptr(self.layout.program_space)
                && self.types.info(data).is_scalar(Class::PTR)
        ));
        ensure!(valid, "each entry of `@{}` must be `{{ i32, ptr, ptr }}`", self.text(global.name));
        Ok(())
    }

    fn check_used(&self, global: &Global) -> Check {
        let Some(entry) = self.listed_type(global)? else { return Ok(()) };
        self.types.expect_pointer("each entry", entry)?;
        let is_named = |&member: &Value| {
            let target = self.strip_casts(member).as_global().map(|target| self.tables.global(target));
            target.is_some_and(|target| target.name.is_some() && target.kind != GlobalKind::IFunc)
        };
        let valid = match self.tables.as_const(global.init) {
            Some(Const::Aggregate(members)) => members.iter().all(is_named),
            _ => global.init.is_none(),
        };
        ensure!(valid, "`@{}` must list named variables, functions and aliases", self.text(global.name));
        Ok(())
    }

    /// The pointer that a constant is a cast of.
    pub(super) fn strip_casts(&self, mut value: Value) -> Value {
        while let Some(Const::Expr(expr)) = self.tables.as_const(value)
            && let [pointer, indices @ ..] = expr.operands
            && matches!(expr.op.opcode(), Opcode::BitCast | Opcode::AddrSpaceCast | Opcode::GetElementPtr)
            && indices.iter().all(|&index| self.tables.is_zero(index))
            && *pointer < value
        {
            value = *pointer;
        }
        value
    }

    fn check_target(&self, global: &Global) -> Check<TypeId> {
        ensure!(
            !matches!(global.linkage, Linkage::ExternWeak | Linkage::Common | Linkage::Appending),
            "an {} cannot be `{}`",
            global.kind,
            global.linkage
        );
        self.use_constant(global.init)
    }

    fn check_alias(&self, global: &Global) -> Check {
        self.types.expect("what an alias stands for", self.check_target(global)?, global.ptr_ty)?;
        ensure!(
            matches!(self.tables.as_const(global.init), None | Some(Const::Expr(_))),
            "an alias must stand for a global or an expression"
        );
        let is_copy = global.linkage == Linkage::AvailableExternally;
        for target in self.globals_in(global.init) {
            let (name, symbol, target) = (self.name(target), self.symbol(target), self.tables.global(target));
            ensure!(!target.is_declaration() || is_copy, "an alias needs a definition, which {name} is not");
            ensure!(
                is_copy == (target.linkage == Linkage::AvailableExternally),
                "an alias is `available_externally` exactly if its target is"
            );
            ensure!(
                target.kind != GlobalKind::Alias || !symbol.is_interposable,
                "an alias cannot stand for {name}, an alias that the linker may replace"
            );
        }
        Ok(())
    }

    /// The globals that a constant is made of.
    fn globals_in(&self, constant: Value) -> Vec<GlobalId> {
        let (mut globals, mut pending, mut seen) = (Vec::new(), vec![constant], AHashSet::new());
        while let Some(value) = pending.pop() {
            match value.kind() {
                ValueKind::Global(global) => globals.push(global),
                ValueKind::Const(id) if seen.insert(id) => pending.extend(self.tables.const_operands(id)),
                _ => {}
            }
        }
        globals
    }

    /// The aliases that lead into a cycle of aliases, in the module's order.
    pub(super) fn circular_aliases(&self) -> Vec<GlobalId> {
        let is_alias = |&global: &GlobalId| self.symbol(global).kind == GlobalKind::Alias;
        let mut aliases: Vec<GlobalId> = self.module.order.get().iter().copied().filter(is_alias).collect();
        let (mut waiting, mut users) = (AHashMap::new(), AHashMap::<GlobalId, Vec<GlobalId>>::new());
        let mut resolved = Vec::new();
        for &alias in &aliases {
            let mut targets = self.globals_in(self.tables.global(alias).init);
            targets.retain(is_alias);
            targets.iter().for_each(|&target| users.entry(target).or_default().push(alias));
            waiting.insert(alias, targets.len());
            resolved.extend(targets.is_empty().then_some(alias));
        }
        while let Some(alias) = resolved.pop() {
            for user in users.remove(&alias).unwrap_or_default() {
                waiting.entry(user).and_modify(|count| *count -= 1);
                resolved.extend((waiting[&user] == 0).then_some(user));
            }
        }
        aliases.retain(|alias| waiting[alias] > 0);
        aliases
    }

    fn check_ifunc(&self, global: &Global) -> Check {
        const LONGEST_ALIAS_CHAIN: usize = 1024;
        self.types.expect("the resolver", self.check_target(global)?, global.ptr_ty)?;
        ensure!(global.linkage != Linkage::AvailableExternally, "an ifunc cannot be `available_externally`");
        let target = |value: Value| self.strip_casts(value).as_global().map(|id| self.tables.global(id));
        let mut chain =
            std::iter::successors(target(global.init), |alias| target(alias.init)).take(LONGEST_ALIAS_CHAIN);
        let resolver = chain.find(|target| target.kind != GlobalKind::Alias);
        let Some(resolver) =
            resolver.filter(|resolver| resolver.body.is_some() && resolver.linkage != Linkage::AvailableExternally)
        else {
            refuse!("the resolver of an ifunc must be a function that is defined here");
        };
        let ret = self.tables.fn_type(resolver.value_ty).map_or(TypeId::VOID, |signature| signature.ret);
        self.types.expect_pointer("what a resolver returns", ret)
    }

    fn check_function(&self, id: GlobalId, global: &Global) -> Check {
        let Some(signature) = self.tables.fn_type(global.value_ty) else {
            refuse!("a function cannot be of type {}", self.show(global.value_ty));
        };
        let is_intrinsic = self.symbol(id).role != Role::Ordinary;
        if global.body.is_some() {
            ensure!(!is_intrinsic, "a function whose name starts with `llvm.` cannot have a body");
            ensure!(self.body_of(id).is_some(), "the function's body is not where the symbol says");
        } else {
            ensure!(global.personality.is_none(), "a declaration cannot have a personality");
        }
        for constant in global.operands().into_iter().filter_map(Value::some) {
            self.use_constant(constant)?;
        }
        self.check_attrs(self.symbol(id).attrs, global.value_ty)?;
        if !is_intrinsic {
            self.passed
                .once(Rule::Signature, global.attrs, global.value_ty, || self.check_ordinary(global, signature))?;
        }
        let jump_table = self.tables.attrs_at(global.attrs, AttrPosition::Function).has(AttrKind::JumpTable);
        ensure!(!jump_table || global.unnamed_addr == UnnamedAddr::Global, "`jumptable` needs `unnamed_addr`");
        self.check_convention(global, signature)
    }

    /// The types and attributes that only intrinsics and calls may have.
    fn check_ordinary(&self, global: &Global, signature: FnType<'_>) -> Check {
        for &ty in signature.params.iter().chain([&signature.ret]) {
            ensure!(
                !self.types.info(ty).is(Class::TOKEN_LIKE)
                    && !matches!(self.tables.ty(ty), Type::Metadata | Type::X86Amx),
                "only an intrinsic can take or return {}",
                self.show(ty)
            );
        }
        let own = self.tables.attrs_at(global.attrs, AttrPosition::Function);
        ensure!(own.text(self.tables, "aarch64_zt0_undef").is_none(), "\"aarch64_zt0_undef\" applies only to calls");
        let sets = self.tables.attr_list(global.attrs);
        ensure!(
            sets.params().len() <= signature.params.len(),
            "there are attributes for more parameters than there are"
        );
        for attrs in sets.0.iter().map(|&set| self.tables.attr_set(set)) {
            ensure!(!attrs.has(AttrKind::Builtin), "`builtin` applies only to calls");
            ensure!(!attrs.has(AttrKind::ImmArg), "`immarg` applies only to intrinsics");
            ensure!(!attrs.has(AttrKind::ElementType), "`elementtype` applies only to calls");
            ensure!(
                !attrs.has(AttrKind::SRet) || signature.ret == TypeId::VOID,
                "a function with `sret` must return `void`"
            );
        }
        Ok(())
    }

    fn check_convention(&self, global: &Global, signature: FnType<'_>) -> Check {
        if global.conv == CallConv::C {
            return Ok(());
        }
        let name = global.conv.name().unwrap_or_default();
        let is_kernel =
            matches!(name, "amdgpu_kernel" | "spir_kernel" | "amdgpu_cs_chain" | "amdgpu_cs_chain_preserve");
        let is_shader =
            is_kernel || matches!(name, "amdgpu_vs" | "amdgpu_hs" | "amdgpu_gs" | "amdgpu_ps" | "amdgpu_cs");
        let is_fixed =
            is_shader || matches!(name, "fastcc" | "coldcc" | "intel_ocl_bicc" | "ptx_kernel" | "ptx_device");
        ensure!(!is_kernel || signature.ret == TypeId::VOID, "a function in `{name}` must return `void`");
        ensure!(!is_fixed || !signature.variadic, "a function in `{name}` cannot be variadic");
        for (number, &ty) in signature.params.iter().enumerate() {
            let attrs = self.tables.attrs_at(global.attrs, AttrPosition::Param(number as u32));
            ensure!(
                name != "x86_intrcc" || number > 0 || attrs.has(AttrKind::ByVal),
                "the first parameter in `{name}` must be `byval`"
            );
            if is_shader {
                let on_stack = attrs.has(AttrKind::ByRef) && self.types.info(ty).width == self.layout.alloca_space;
                let copied = [AttrKind::ByVal, AttrKind::SRet, AttrKind::Preallocated, AttrKind::InAlloca];
                ensure!(
                    name == "spir_kernel" || !(on_stack || copied.into_iter().any(|kind| attrs.has(kind))),
                    "a function in `{name}` cannot take arguments on the stack"
                );
            }
        }
        Ok(())
    }
}
