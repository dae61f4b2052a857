//! One case for each kind of fault that fuzzing has found. Each is a module that text cannot state.

use ecsir::engine::store::{Tag, Word};
use ecsir::engine::*;

use crate::properties::through_text;
use crate::readers::{self, Verdict};

const SOURCE: &str = r#"
%struct = type { i8 }
@global = global %struct zeroinitializer
define void @f(i8 %value) "key"="text" { ret void }
!types = !{!0}
!0 = !DIBasicType(encoding: 77)
"#;

fn as_bitcode(module: &Module) -> std::io::Result<Vec<u8>> {
    let mut file = Vec::new();
    bitcode::write(module, &mut file).map(|()| file)
}

/// The module in which `word`, wherever it is a whole string, starts with a zero byte.
fn with_zero_in(word: &str) -> Module {
    let mut module = through_text(SOURCE);
    let row = module.tables.intern_str(word.as_bytes()).index();
    module.tables.strings.get_mut(row)[0] = 0;
    module
}

#[test]
fn a_zero_byte_in_a_name_or_attribute_does_not_pass_through_bitcode() {
    for name in ["struct", "global", "value"] {
        let error = bitcode::read(&as_bitcode(&with_zero_in(name)).unwrap()).err().unwrap();
        assert_eq!(error.cause, "a name holds a zero byte");
    }
    for text in ["key", "text"] {
        assert!(as_bitcode(&with_zero_in(text)).unwrap_err().to_string().contains("zero byte"));
    }
}

#[test]
fn a_debug_info_field_past_its_range_is_invalid() {
    for (number, verdict) in [(255, Verdict::Valid), (256, Verdict::Invalid), (1 << 40, Verdict::Invalid)] {
        let mut module = through_text(SOURCE);
        let value = module.tables.field_value(number);
        *module.tables[Tag::Node].get_mut(0).iter_mut().find(|word| **word == Word::int(77)).unwrap() = value.0;
        assert_eq!(readers::bitcode(&as_bitcode(&module).unwrap()), verdict, "{number}");
    }
}

#[test]
fn a_location_among_an_instructions_attachments_is_invalid() {
    let mut module = through_text(SOURCE);
    let attached = module.tables.with_attachment(AttachId::NONE, FixedKind::Dbg, NodeId::new(0).into());
    module.chunks[0].get_mut().attached.make_mut()[0] = Attached(attached);
    assert!(verify::module(&module)[0].message.contains("among its attachments"));
}

#[test]
fn a_snapshot_with_an_empty_set_of_attributes_is_refused() {
    let (mut module, mut file) = (through_text(SOURCE), Vec::new());
    module.tables[Tag::AttrSet].push_unindexed(&[]);
    ecsir::snapshots::write(&[Stage::input(module)], &mut file).unwrap();
    assert_eq!(readers::snapshot(&file), Verdict::Unreadable);
}
