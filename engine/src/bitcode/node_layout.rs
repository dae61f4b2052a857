//! The records of debug-info nodes. A field's type in the node's schema says how its operand is stored.

use crate::{Field, NodeKind};

/// One or more operands of a node's record, after the first. Records from older producers end early.
#[derive(Clone, Copy)]
pub(super) enum Slot {
    /// A number, or one more than the id of some metadata.
    Is(Field),
    /// The id of metadata that is never null.
    NonNull(Field),
    /// A number, or this where the field is absent.
    Unless(Field, u64),
    /// One more than a number, or zero where the field is absent.
    OneUp(Field),
    /// Stored only if the field is present.
    Trailing(Field),
    Zero,
    /// A language, or with the top bit a language's name.
    Language,
    /// The five fields of pointer authentication.
    PtrAuth,
    /// A width, the name, then the words of the value.
    Enumerator,
    /// The count of words and the width, then the words.
    WideInt(Field),
    /// All remaining operands.
    List,
}

pub(super) struct NodeLayout {
    pub code: u64,
    pub kind: NodeKind,
    /// The bits of the first operand, beside that for `distinct`, which say that the record has today's form.
    pub version: u64,
    /// The bit of the first operand that says that sizes are metadata rather than numbers.
    pub computed_sizes: u64,
    /// The field that the first operand's second bit holds.
    pub flag: Option<Field>,
    pub slots: &'static [Slot],
}

/// Where each field of pointer authentication starts in its operand, and its width.
pub(super) const PTR_AUTH_FIELDS: [(Field, u32, u32); 5] = [
    (Field::PtrAuthKey, 0, 4),
    (Field::PtrAuthIsAddressDiscriminated, 4, 1),
    (Field::PtrAuthExtraDiscriminator, 5, 16),
    (Field::PtrAuthIsaPointer, 21, 1),
    (Field::PtrAuthAuthenticatesNullValues, 22, 1),
];

pub(super) const NAMED_LANGUAGE: u64 = 1 << 63;

macro_rules! layouts {
    ($($kind:ident = $code:literal ($version:literal, $sizes:literal $(, $flag:ident)?) [$($slot:tt)*])*) => {
        /// In the order of [`NodeKind`], after the tuple.
        pub(super) static NODE_LAYOUTS: [NodeLayout; NodeKind::ALL.len() - 1] = [$(NodeLayout {
            code: $code,
            kind: NodeKind::$kind,
            version: $version,
            computed_sizes: $sizes,
            flag: [$(Some(Field::$flag),)? None][0],
            slots: &[$(layouts!(@slot $slot),)*],
        },)*];
    };
    (@slot $field:ident) => { Slot::Is(Field::$field) };
    (@slot ($slot:ident)) => { Slot::$slot };
    (@slot ($slot:ident $field:ident $($absent:literal)?)) => { Slot::$slot(Field::$field $(, $absent)?) };
}

layouts! {
    Location = 7 (0, 0) [Line Column (NonNull Scope) InlinedAt IsImplicitCode AtomGroup AtomRank]
    LocalVariable = 28 (2, 0) [Scope Name File Line Type Arg Flags Align Annotations]
    Subprogram = 21 (6, 0) [
        Scope Name LinkageName File Line Type ScopeLine ContainingType SpFlags VirtualIndex Flags Unit TemplateParams
        Declaration RetainedNodes ThisAdjustment ThrownTypes Annotations TargetFuncName KeyInstructions
    ]
    LexicalBlock = 22 (0, 0) [Scope File Line Column]
    DerivedType = 17 (0, 2) [
        Tag Name File Line Scope BaseType Size Align Offset Flags ExtraData (OneUp DwarfAddressSpace) Annotations (PtrAuth)
    ]
    CompositeType = 18 (2, 4) [
        Tag Name File Line Scope BaseType Size Align Offset Flags Elements RuntimeLang VtableHolder TemplateParams
        Identifier Discriminator DataLocation Associated Allocated Rank Annotations NumExtraInhabitants Specification
        (Unless EnumKind 0xffff_ffff) BitStride
    ]
    SubroutineType = 19 (2, 0) [Flags Types Cc]
    TemplateTypeParameter = 25 (0, 0) [Name Type Defaulted]
    LexicalBlockFile = 23 (0, 0) [Scope File Discriminator]
    Namespace = 24 (0, 0, ExportSymbols) [Scope Name]
    AssignId = 47 (0, 0) []
    Enumerator = 14 (4, 0, IsUnsigned) [(Enumerator)]
    GlobalVariableExpression = 37 (0, 0) [Var Expr]
    GlobalVariable = 27 (4, 0) [
        Scope Name LinkageName File Line Type IsLocal IsDefinition Declaration TemplateParams Align Annotations
    ]
    Subrange = 13 (4, 0) [Count LowerBound UpperBound Stride]
    BasicType = 15 (0, 2) [Tag Name Size Align Encoding Flags NumExtraInhabitants DataSize]
    File = 16 (0, 0) [Filename Directory (Unless ChecksumKind 0) Checksum (Trailing Source)]
    CompileUnit = 20 (0, 0) [
        (Language) File Producer IsOptimized Flags RuntimeVersion SplitDebugFilename EmissionKind Enums RetainedTypes
        (Zero) Globals Imports DwoId Macros SplitDebugInlining DebugInfoForProfiling NameTableKind RangesBaseAddress
        Sysroot Sdk SourceLanguageVersion
    ]
    TemplateValueParameter = 26 (0, 0) [Tag Name Type Defaulted Value]
    ImportedEntity = 31 (0, 0) [Tag Scope Entity Line Name File Elements]
    Label = 40 (0, 0, IsArtificial) [Scope Name File Line Column (Unless CoroSuspendIdx 0xffff_ffff_ffff_ffff)]
    Module = 32 (0, 0) [File Scope Name ConfigMacros IncludePath ApiNotes Line IsDecl]
    CommonBlock = 44 (0, 0) [Scope Declaration Name File Line]
    Macro = 33 (0, 0) [Type Line Name Value]
    MacroFile = 34 (0, 0) [Type Line File Nodes]
    ObjCProperty = 30 (0, 0) [Name File Line Setter Getter Attributes Type]
    StringType = 41 (0, 2) [Tag Name StringLength StringLengthExpression StringLocationExpression Size Align Encoding]
    GenericSubrange = 45 (0, 0) [Count LowerBound UpperBound Stride]
    SubrangeType = 48 (0, 2) [Name File Line Scope Size Align Flags BaseType LowerBound UpperBound Stride Bias]
    FixedPointType = 49 (0, 2) [Tag Name Size Align Encoding Flags Kind Factor (WideInt Numerator) (WideInt Denominator)]
    Generic = 12 (0, 0) [Tag (Zero) Header (List)]
}
