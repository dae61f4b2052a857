//! The kinds of metadata node and their fields.

use super::dwarf::{self, Family};

/// What a field holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FieldType {
    /// Any metadata, or `null`.
    Metadata,
    /// A string; `NONE` is the empty one.
    Text,
    Bool,
    /// A number up to this.
    Unsigned(u64),
    Signed,
    /// An integer of any width.
    Wide,
    /// An unsigned number, or metadata that computes it.
    Size,
    /// A signed number, or metadata that computes it.
    Bound,
    Named(&'static Family),
    /// Members of a family joined by `|`.
    Flags(&'static Family),
    /// Metadata in braces. It comes last, and its elements end the record.
    List,
}

/// When a field is printed. A node stores exactly the fields that it prints.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Presence {
    /// Unless it has this value, which it also has when not written.
    Unless(u32),
    /// Whenever it was written.
    Written,
    /// Always; it has this value when not written.
    Always(u32),
    /// Always, and it must be written.
    Required,
    /// Unless it is zero, null or empty, but it must be written.
    Stated,
}

/// One field of one kind of node.
#[derive(Clone, Copy, Debug)]
pub struct FieldSpec {
    pub field: Field,
    pub ty: FieldType,
    pub presence: Presence,
    /// Its place among the node's metadata operands in LLVM, which decides the order in which nodes are numbered.
    pub operand: u8,
}

keywords! {
    /// The label of a field. These numbers are not stored.
    pub enum Field {
        Align = 0 "align", Allocated = 1 "allocated", Annotations = 2 "annotations", ApiNotes = 3 "apinotes",
        Arg = 4 "arg", Associated = 5 "associated", AtomGroup = 6 "atomGroup", AtomRank = 7 "atomRank",
        Attributes = 8 "attributes", BaseType = 9 "baseType", Bias = 10 "bias", BitStride = 11 "bitStride",
        Cc = 12 "cc", Checksum = 13 "checksum", ChecksumKind = 14 "checksumkind", Column = 15 "column",
        ConfigMacros = 16 "configMacros", ContainingType = 17 "containingType", CoroSuspendIdx = 18 "coroSuspendIdx",
        Count = 19 "count", DataLocation = 20 "dataLocation", DataSize = 21 "dataSize",
        DebugInfoForProfiling = 22 "debugInfoForProfiling", Declaration = 23 "declaration", Defaulted = 24 "defaulted",
        Denominator = 25 "denominator", Directory = 26 "directory", Discriminator = 27 "discriminator",
        DwarfAddressSpace = 28 "dwarfAddressSpace", DwoId = 29 "dwoId", Elements = 30 "elements",
        EmissionKind = 31 "emissionKind", Encoding = 32 "encoding", Entity = 33 "entity", EnumKind = 34 "enumKind",
        Enums = 35 "enums", ExportSymbols = 36 "exportSymbols", Expr = 37 "expr", ExtraData = 38 "extraData",
        Factor = 39 "factor", File = 40 "file", Filename = 41 "filename", Flags = 42 "flags", Getter = 43 "getter",
        Globals = 44 "globals", Header = 45 "header", Identifier = 46 "identifier", Imports = 47 "imports",
        IncludePath = 48 "includePath", InlinedAt = 49 "inlinedAt", IsArtificial = 50 "isArtificial",
        IsDecl = 51 "isDecl", IsDefinition = 52 "isDefinition", IsImplicitCode = 53 "isImplicitCode",
        IsLocal = 54 "isLocal", IsOptimized = 55 "isOptimized", IsUnsigned = 56 "isUnsigned",
        KeyInstructions = 57 "keyInstructions", Kind = 58 "kind", Language = 59 "language", Line = 60 "line",
        LinkageName = 61 "linkageName", LowerBound = 62 "lowerBound", Macros = 63 "macros", Name = 64 "name",
        NameTableKind = 65 "nameTableKind", Nodes = 66 "nodes", NumExtraInhabitants = 67 "num_extra_inhabitants",
        Numerator = 68 "numerator", Offset = 69 "offset", Operands = 70 "operands", Producer = 71 "producer",
        PtrAuthAuthenticatesNullValues = 72 "ptrAuthAuthenticatesNullValues",
        PtrAuthExtraDiscriminator = 73 "ptrAuthExtraDiscriminator",
        PtrAuthIsAddressDiscriminated = 74 "ptrAuthIsAddressDiscriminated", PtrAuthIsaPointer = 75 "ptrAuthIsaPointer",
        PtrAuthKey = 76 "ptrAuthKey", RangesBaseAddress = 77 "rangesBaseAddress", Rank = 78 "rank",
        RetainedNodes = 79 "retainedNodes", RetainedTypes = 80 "retainedTypes", RuntimeLang = 81 "runtimeLang",
        RuntimeVersion = 82 "runtimeVersion", Scope = 83 "scope", ScopeLine = 84 "scopeLine", Sdk = 85 "sdk",
        Setter = 86 "setter", Size = 87 "size", Source = 88 "source", SourceLanguageName = 89 "sourceLanguageName",
        SourceLanguageVersion = 90 "sourceLanguageVersion", SpFlags = 91 "spFlags", Specification = 92 "specification",
        SplitDebugFilename = 93 "splitDebugFilename", SplitDebugInlining = 94 "splitDebugInlining",
        Stride = 95 "stride", StringLength = 96 "stringLength", StringLengthExpression = 97 "stringLengthExpression",
        StringLocationExpression = 98 "stringLocationExpression", Sysroot = 99 "sysroot", Tag = 100 "tag",
        TargetFuncName = 101 "targetFuncName", TemplateParams = 102 "templateParams",
        ThisAdjustment = 103 "thisAdjustment", ThrownTypes = 104 "thrownTypes", Type = 105 "type", Types = 106 "types",
        Unit = 107 "unit", UpperBound = 108 "upperBound", Value = 109 "value", Var = 110 "var",
        VirtualIndex = 111 "virtualIndex", VtableHolder = 112 "vtableHolder",
    }
}

const MD: FieldType = FieldType::Metadata;
const TEXT: FieldType = FieldType::Text;
const BOOL: FieldType = FieldType::Bool;
const U8: FieldType = FieldType::Unsigned(u8::MAX as u64);
const U16: FieldType = FieldType::Unsigned(u16::MAX as u64);
const U32: FieldType = FieldType::Unsigned(u32::MAX as u64);
const U64: FieldType = FieldType::Unsigned(u64::MAX);
const SIGNED: FieldType = FieldType::Signed;
const WIDE: FieldType = FieldType::Wide;
const SIZE: FieldType = FieldType::Size;
const BOUND: FieldType = FieldType::Bound;
const LIST: FieldType = FieldType::List;
const TAG: FieldType = FieldType::Named(&dwarf::TAGS);
const ENCODING: FieldType = FieldType::Named(&dwarf::ENCODINGS);
const LANGUAGE: FieldType = FieldType::Named(&dwarf::LANGUAGES);
const LANGUAGE_NAME: FieldType = FieldType::Named(&dwarf::LANGUAGE_NAMES);
const CONVENTION: FieldType = FieldType::Named(&dwarf::CONVENTIONS);
const ENUM_KIND: FieldType = FieldType::Named(&dwarf::ENUM_KINDS);
const MACRO_KIND: FieldType = FieldType::Named(&dwarf::MACRO_KINDS);
const CHECKSUM_KIND: FieldType = FieldType::Named(&dwarf::CHECKSUM_KINDS);
const EMISSION_KIND: FieldType = FieldType::Named(&dwarf::EMISSION_KINDS);
const NAME_TABLE_KIND: FieldType = FieldType::Named(&dwarf::NAME_TABLE_KINDS);
const FIXED_POINT_KIND: FieldType = FieldType::Named(&dwarf::FIXED_POINT_KINDS);
const FLAGS: FieldType = FieldType::Flags(&dwarf::FLAGS);
const SP_FLAGS: FieldType = FieldType::Flags(&dwarf::SUBPROGRAM_FLAGS);

const BASE_TYPE: u32 = dwarf::TAGS.get("base_type");
const STRING_TYPE: u32 = dwarf::TAGS.get("string_type");
const VALUE_PARAMETER: u32 = dwarf::TAGS.get("template_value_parameter");
const START_FILE: u32 = dwarf::MACRO_KINDS.get("start_file");

/// A field is written `Label TYPE`, then `= presence` unless it is `Unless(0)`, then `@ operand` if it can be a node.
macro_rules! node_kinds {
    ($($variant:ident = $code:literal $text:literal {
        $($field:ident $ty:ident $(= $presence:ident $(($default:expr))?)? $(@ $operand:literal)?),* $(,)?
    })*) => {
        keywords! {
            /// A kind of metadata node. A tuple has elements; every other kind has fields.
            pub enum NodeKind {
                $($variant = $code $text,)*
            }
        }

        static FIELDS: [&[FieldSpec]; NodeKind::ALL.len()] = [$(&[$(FieldSpec {
            field: Field::$field,
            ty: $ty,
            presence: [$(Presence::$presence $(($default))?,)? Presence::Unless(0)][0],
            operand: [$($operand,)? 0][0],
        },)*],)*];
    };
}

// Fields are in printed order, and a field's position is its bit in stored records.
node_kinds! {
    Tuple = 0 "" {}
    Location = 1 "DILocation" {
        Line U32 = Always(0), Column U16, Scope MD = Required @ 0, InlinedAt MD @ 1, IsImplicitCode BOOL,
        AtomGroup U64, AtomRank U8,
    }
    LocalVariable = 2 "DILocalVariable" {
        Name TEXT, Arg U16, Scope MD = Required @ 0, File MD @ 2, Line U32, Type MD @ 3, Flags FLAGS, Align U32,
        Annotations MD @ 4,
    }
    Subprogram = 3 "DISubprogram" {
        Name TEXT, LinkageName TEXT, Scope MD = Always(0) @ 1, File MD @ 0, Line U32, Type MD @ 4, ScopeLine U32,
        ContainingType MD @ 8, VirtualIndex U32, ThisAdjustment SIGNED, Flags FLAGS, SpFlags SP_FLAGS = Always(0),
        Unit MD @ 5, TemplateParams MD @ 9, Declaration MD @ 6, RetainedNodes MD @ 7, ThrownTypes MD @ 10,
        Annotations MD @ 11, TargetFuncName TEXT, KeyInstructions BOOL,
    }
    LexicalBlock = 4 "DILexicalBlock" { Scope MD = Required @ 1, File MD @ 0, Line U32, Column U16 }
    DerivedType = 5 "DIDerivedType" {
        Tag TAG = Required, Name TEXT, Scope MD @ 1, File MD @ 0, Line U32, BaseType MD = Required @ 5, Size SIZE @ 3,
        Align U32, Offset SIZE @ 4, Flags FLAGS, ExtraData MD @ 6, DwarfAddressSpace U32 = Written, Annotations MD @ 7,
        PtrAuthKey U8, PtrAuthIsAddressDiscriminated BOOL, PtrAuthExtraDiscriminator U16, PtrAuthIsaPointer BOOL,
        PtrAuthAuthenticatesNullValues BOOL,
    }
    CompositeType = 6 "DICompositeType" {
        Tag TAG = Required, Name TEXT, Scope MD @ 1, File MD @ 0, Line U32, BaseType MD @ 5, Size SIZE @ 3, Align U32,
        Offset SIZE @ 4, NumExtraInhabitants U32, Flags FLAGS, Elements MD @ 6, RuntimeLang LANGUAGE,
        VtableHolder MD @ 7, TemplateParams MD @ 8, Identifier TEXT, Discriminator MD @ 10, DataLocation MD @ 11,
        Associated MD @ 12, Allocated MD @ 13, Rank BOUND = Written @ 14, Annotations MD @ 15, Specification MD @ 16,
        EnumKind ENUM_KIND = Written, BitStride BOUND = Written @ 17,
    }
    SubroutineType = 7 "DISubroutineType" { Flags FLAGS, Cc CONVENTION, Types MD = Required @ 5 }
    TemplateTypeParameter = 8 "DITemplateTypeParameter" { Name TEXT, Type MD = Required @ 1, Defaulted BOOL }
    LexicalBlockFile = 9 "DILexicalBlockFile" { Scope MD = Required @ 1, File MD @ 0, Discriminator U32 = Required }
    Namespace = 10 "DINamespace" { Name TEXT, Scope MD = Required @ 1, ExportSymbols BOOL }
    AssignId = 11 "DIAssignID" {}
    Enumerator = 12 "DIEnumerator" { Name TEXT = Required, Value WIDE = Required, IsUnsigned BOOL }
    GlobalVariableExpression = 13 "DIGlobalVariableExpression" { Var MD = Required @ 0, Expr MD = Required @ 1 }
    GlobalVariable = 14 "DIGlobalVariable" {
        Name TEXT, LinkageName TEXT, Scope MD = Always(0) @ 0, File MD @ 2, Line U32, Type MD @ 3,
        IsLocal BOOL = Always(0), IsDefinition BOOL = Always(1), Declaration MD @ 6, TemplateParams MD @ 7, Align U32,
        Annotations MD @ 8,
    }
    Subrange = 15 "DISubrange" {
        Count BOUND = Written @ 0, LowerBound BOUND = Written @ 1, UpperBound BOUND = Written @ 2,
        Stride BOUND = Written @ 3,
    }
    BasicType = 16 "DIBasicType" {
        Tag TAG = Unless(BASE_TYPE), Name TEXT, Size SIZE @ 3, Align U32, DataSize U32, Encoding ENCODING,
        NumExtraInhabitants U32, Flags FLAGS,
    }
    File = 17 "DIFile" {
        Filename TEXT = Required, Directory TEXT = Required, ChecksumKind CHECKSUM_KIND = Written,
        Checksum TEXT = Written, Source TEXT = Written,
    }
    CompileUnit = 18 "DICompileUnit" {
        Language LANGUAGE = Written, SourceLanguageName LANGUAGE_NAME = Written, SourceLanguageVersion U32,
        File MD = Required @ 0, Producer TEXT, IsOptimized BOOL = Always(0), Flags TEXT, RuntimeVersion U32 = Always(0),
        SplitDebugFilename TEXT, EmissionKind EMISSION_KIND = Always(0), Enums MD @ 4, RetainedTypes MD @ 5,
        Globals MD @ 6, Imports MD @ 7, Macros MD @ 8, DwoId U64, SplitDebugInlining BOOL = Unless(1),
        DebugInfoForProfiling BOOL, NameTableKind NAME_TABLE_KIND, RangesBaseAddress BOOL, Sysroot TEXT, Sdk TEXT,
    }
    TemplateValueParameter = 19 "DITemplateValueParameter" {
        Tag TAG = Unless(VALUE_PARAMETER), Name TEXT, Type MD @ 1, Defaulted BOOL, Value MD = Required @ 2,
    }
    ImportedEntity = 20 "DIImportedEntity" {
        Tag TAG = Required, Name TEXT, Scope MD = Required @ 0, Entity MD @ 1, File MD @ 3, Line U32, Elements MD @ 4,
    }
    Label = 21 "DILabel" {
        Scope MD = Required @ 0, Name TEXT = Stated, File MD = Stated @ 2, Line U32 = Stated, Column U16,
        IsArtificial BOOL, CoroSuspendIdx U32 = Written,
    }
    Module = 22 "DIModule" {
        Scope MD = Required @ 1, Name TEXT = Stated, ConfigMacros TEXT, IncludePath TEXT, ApiNotes TEXT, File MD @ 0,
        Line U32, IsDecl BOOL,
    }
    CommonBlock = 23 "DICommonBlock" {
        Scope MD = Required @ 0, Declaration MD = Always(0) @ 1, Name TEXT, File MD @ 3, Line U32,
    }
    Macro = 24 "DIMacro" { Type MACRO_KIND = Required, Line U32, Name TEXT = Stated, Value TEXT }
    MacroFile = 25 "DIMacroFile" { Type MACRO_KIND = Unless(START_FILE), Line U32, File MD = Required @ 0, Nodes MD @ 1 }
    ObjCProperty = 26 "DIObjCProperty" {
        Name TEXT, File MD @ 1, Line U32, Setter TEXT, Getter TEXT, Attributes U32, Type MD @ 4,
    }
    StringType = 27 "DIStringType" {
        Tag TAG = Unless(STRING_TYPE), Name TEXT, StringLength MD @ 5, StringLengthExpression MD @ 6,
        StringLocationExpression MD @ 7, Size SIZE @ 3, Align U32, Encoding ENCODING,
    }
    GenericSubrange = 28 "DIGenericSubrange" {
        Count BOUND = Written @ 0, LowerBound BOUND = Written @ 1, UpperBound BOUND = Written @ 2,
        Stride BOUND = Written @ 3,
    }
    SubrangeType = 29 "DISubrangeType" {
        Name TEXT, Scope MD @ 1, File MD @ 0, Line U32, Size SIZE @ 3, Align U32, Flags FLAGS,
        BaseType MD = Always(0) @ 5, LowerBound BOUND = Written @ 6, UpperBound BOUND = Written @ 7,
        Stride BOUND = Written @ 8, Bias BOUND = Written @ 9,
    }
    FixedPointType = 30 "DIFixedPointType" {
        Tag TAG = Unless(BASE_TYPE), Name TEXT, Size SIZE @ 3, Align U32, Encoding ENCODING, Flags FLAGS,
        Kind FIXED_POINT_KIND = Always(0), Factor SIGNED, Numerator WIDE = Written, Denominator WIDE = Written,
    }
    Generic = 31 "GenericDINode" { Tag TAG = Required, Header TEXT, Operands LIST @ 1 }
}

/// For each kind and field, the field's position, or `u8::MAX`.
static POSITIONS: [[u8; Field::ALL.len()]; NodeKind::ALL.len()] = {
    let mut positions = [[u8::MAX; Field::ALL.len()]; NodeKind::ALL.len()];
    let mut kind = 0;
    while kind < FIELDS.len() {
        let mut position = 0;
        while position < FIELDS[kind].len() {
            positions[kind][FIELDS[kind][position].field as usize] = position as u8;
            position += 1;
        }
        kind += 1;
    }
    positions
};

impl NodeKind {
    /// More than any kind has, and few enough that one word holds a bit for each.
    pub const MAX_FIELDS: usize = 28;

    /// The fields, in printed order.
    #[inline]
    pub const fn fields(self) -> &'static [FieldSpec] {
        FIELDS[self as usize]
    }

    /// Where `field` stands in [`NodeKind::fields`].
    #[inline]
    pub const fn position(self, field: Field) -> Option<usize> {
        match POSITIONS[self as usize][field as usize] {
            u8::MAX => None,
            position => Some(position as usize),
        }
    }
}
