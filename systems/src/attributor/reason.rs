//! Why a fact holds, or why it does not.

macro_rules! reasons {
    ($($variant:ident = $code:literal $text:literal,)*) => {
        /// What an instruction or a function contributes to a fact. Notes store the numbers, which never change.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Reason {
            $(#[doc = $text] $variant = $code,)*
        }

        impl Reason {
            /// A phrase whose subject is the instruction, if there is one.
            pub const fn text(self) -> &'static str {
                match self {
                    $(Self::$variant => $text,)*
                }
            }

            pub(super) const fn from_code(code: u32) -> Option<Self> {
                match code {
                    $($code => Some(Self::$variant),)*
                    _ => None,
                }
            }
        }
    };
}

reasons! {
    NothingAgainst = 0 "nothing that can execute stands against it",
    Declared = 1 "it is declared, or follows from what is declared",
    Implied = 2 "follows from another fact",
    NoBody = 3 "the function has no body here, and does not declare it",
    Replaceable = 4 "the linker may replace this definition",
    OptNone = 5 "the function is optnone",
    Naked = 6 "the function is naked",
    Coroutine = 7 "the function is a coroutine that is not split yet",
    Collector = 8 "a moving collector would invalidate it",
    SwitchedOff = 9 "this kind of fact is switched off",
    UnknownCallers = 10 "the function has callers that cannot be seen",
    NoCallers = 11 "nothing calls the function",
    Unsettled = 12 "it shrinks with every turn of a loop or a recursion",
    Calls = 13 "calls a function",
    CallsUnknown = 14 "calls a function that is not known",
    Bundle = 15 "has an operand bundle",
    Unwinds = 16 "unwinds to the caller",
    Returns = 17 "returns",
    Loops = 18 "closes a loop that may not end",
    Recurses = 19 "may lead back to this function",
    NoCycle = 20 "no chain of calls leads back to it, even through code outside the module",
    Volatile = 21 "is volatile",
    Synchronises = 22 "orders memory between threads",
    Reads = 23 "reads memory",
    Writes = 24 "writes memory",
    Clobbered = 25 "the call itself overwrites an argument that is passed in memory",
    Compared = 26 "compares the pointer",
    Stored = 27 "stores the pointer",
    Escapes = 28 "lets the pointer escape",
    Passed = 29 "passes the value on",
    Supplies = 30 "supplies the value",
    Constant = 31 "supplies a constant",
    Computes = 32 "computes the value",
    Loaded = 33 "loads the value from memory",
    StackSlot = 34 "is a stack slot",
    Required = 35 "must execute, and has undefined behaviour otherwise",
    Checked = 36 "has tested or used the value on every path",
    MayPoison = 37 "may turn the value into poison",
    OwnPoison = 38 "another attribute of the position may make the value poison",
    Sanitized = 39 "MemorySanitizer checks the function",
    Abi = 40 "the argument is passed in memory",
    Aliased = 41 "passes memory that can also be reached in another way",
    Relayed = 42 "relays the value to a callback",
    DeadFrame = 43 "may return the address of its own stack slot",
    BoundedLoop = 44 "ends a loop after a bounded number of turns",
    NullIsValid = 45 "calls a function that disagrees on whether null can be accessed",
    NoSuchArgument = 47 "no argument has the return type",
    MustProgress = 46 "it must make progress, and has no effect that would count as progress",
    NoPointerArgument = 48 "no argument is a pointer",
    SuppliesOnEdge = 49 "leads to a phi that takes the value",
    ConstantOnEdge = 50 "leads to a phi that takes a constant",
}
