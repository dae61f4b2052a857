//! Intrinsics whose names spell out struct types that the link renames.

use ecsir_engine::*;

/// The name in `target` of the intrinsic that `source` declares as `declared`, now that its type is `mapped_ty`.
///
/// The old spellings are replaced one by one, since the overloads of a target's intrinsics are not known.
pub(super) fn respelled_name(source: &Tables, declared: &Global, target: &Tables, mapped_ty: TypeId) -> Vec<u8> {
    let types = overloadable(source, declared.value_ty).into_iter().zip(overloadable(target, mapped_ty));
    let spellings: Vec<_> = types.map(|(old, new)| (source.mangled_type(old), target.mangled_type(new))).collect();
    let (mut name, mut rest) = (Vec::new(), source.str(declared.name));
    while let Some((&byte, after)) = rest.split_first() {
        name.push(byte);
        rest = after;
        let is_next = |old: &[u8]| byte == b'.' && matches!(after.strip_prefix(old), Some([] | [b'.', ..]));
        if let Some((old, new)) = spellings.iter().filter(|(old, _)| is_next(old)).max_by_key(|(old, _)| old.len()) {
            name.extend(new);
            rest = &after[old.len()..];
        }
    }
    name
}

/// The types that a function of type `fn_ty` could be overloaded on. Several results make a literal struct.
fn overloadable(tables: &Tables, fn_ty: TypeId) -> Vec<TypeId> {
    let Some(FnType { ret, params, .. }) = tables.fn_type(fn_ty) else { return Vec::new() };
    let results = match tables.ty(ret) {
        Type::Struct(StructType { name: StructName::Literal, fields, .. }) => fields,
        _ => &[],
    };
    [&[ret], results, params].concat()
}
