//! Carries pointers to a landing pad that is not a token, on which no relocation can hang.
//!
//! Each base is stored in a stack slot that the statepoint lists in `gc-live`, so the collector updates it, and the pad
//! loads it. A slot has no way to name a base, so an interior pointer travels as its offset.

use ahash::AHashMap;
use ecsir_engine::world::{Editor, Failure, NewInst, Place};
use ecsir_engine::{Align, DataLayout, InstId, Opcode, Type, TypeId, Value};

use super::call::{offset_from, pointer_bits};
use super::emit::Roots;
use crate::safepoints::components::Reasons;

/// The slots of one function, by the type that they hold. Its invokes share them.
#[derive(Default)]
pub(super) struct UnwindSlots(AHashMap<TypeId, Vec<(InstId, Align)>>);

impl UnwindSlots {
    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// Fills in the unwinding side of `relocations`, and returns the slots that `invoke` must list.
    pub fn carry(
        &mut self,
        editor: &mut Editor<'_>,
        [invoke, pad]: [InstId; 2],
        roots: Roots<'_>,
        relocations: &mut [[InstId; 2]],
        layout: &DataLayout,
    ) -> Result<Vec<Value>, Failure> {
        let (func, loc) = (editor.view().func_of(invoke), editor.view().loc(invoke));
        let (mut listed, mut taken, mut last) = (Vec::new(), AHashMap::<TypeId, usize>::new(), pad);
        let mut in_pad = |editor: &mut Editor<'_>, new: NewInst| {
            last = editor.insert(Place::After(last), new.at(loc));
            last
        };
        // A base comes before the pointers derived from it.
        for (position, &(value, _)) in roots.live.iter().enumerate().filter(|(_, own)| own.1.contains(Reasons::UNWIND))
        {
            let (ty, base) = (editor.view().type_of(value), roots.bases[position] as usize);
            let mut through_slot = |editor: &mut Editor<'_>, pointer: Value, ty: TypeId| {
                let (pool, taken) = (self.0.entry(ty).or_default(), taken.entry(ty).or_default());
                if pool.len() == *taken {
                    pool.push(super::add_slot(editor, func, ty, layout, b"unwind.root"));
                }
                let (slot, align) = pool[*taken];
                *taken += 1;
                listed.push(slot.into());
                editor.insert(Place::Before(invoke), NewInst::store(pointer, slot.into(), align).at(loc));
                NewInst::load(ty, slot.into(), align)
            };
            let restored = match editor.tables().ty(ty) {
                _ if base != position => {
                    let offset =
                        offset_from(editor, invoke, value, roots.live[base].0, pointer_bits(editor, ty, layout));
                    in_pad(editor, NewInst::gep(ty, TypeId::I8, relocations[base][1].into(), &[offset]))
                }
                Type::Vector { scalable: true, .. } => {
                    let message = "a scalable vector of managed pointers is live where this call unwinds; only `landingpad token` can relocate it";
                    return Err(Failure::new(editor.site(invoke), message));
                }
                // A stack map does not give the size of a slot, so each holds one pointer.
                Type::Vector { elem, len, .. } => {
                    let mut vector = editor.tables_mut().zero(ty);
                    for lane in 0..len {
                        let lane = editor.tables_mut().int(TypeId::I32, lane.into());
                        let extract = NewInst::new(Opcode::ExtractElement, elem, &[value, lane]).at(loc);
                        let pointer = editor.insert(Place::Before(invoke), extract);
                        let load = through_slot(editor, pointer.into(), elem);
                        let pointer = in_pad(editor, load);
                        vector =
                            in_pad(editor, NewInst::new(Opcode::InsertElement, ty, &[vector, pointer.into(), lane]))
                                .into();
                    }
                    InstId(vector.0)
                }
                _ => {
                    let load = through_slot(editor, value, ty);
                    in_pad(editor, load)
                }
            };
            let name = editor.suffixed_name(value, ".relocated");
            editor.set_name(restored, name);
            relocations[position][1] = restored;
        }
        Ok(listed)
    }
}
