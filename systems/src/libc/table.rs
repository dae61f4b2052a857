//! The rows. Functions that differ only in name share one.

use super::{Allocator, Group, Slot, Traits};
use ecsir_engine::{MemoryEffects, MemoryPlace, ModRef};

const NOTHING: MemoryEffects = MemoryEffects::NONE;
const ANY: MemoryEffects = MemoryEffects::UNKNOWN;
const READS: MemoryEffects = MemoryEffects::everywhere(ModRef::Read);
const ERRNO: MemoryEffects = NOTHING.with(MemoryPlace::Errno, ModRef::Write);
const HEAP: MemoryEffects = NOTHING.with(MemoryPlace::Inaccessible, ModRef::ReadWrite);
const ARGS: MemoryEffects = NOTHING.with(MemoryPlace::Arg, ModRef::ReadWrite);
const READS_ARGS: MemoryEffects = NOTHING.with(MemoryPlace::Arg, ModRef::Read);
const WRITES_ARGS: MemoryEffects = NOTHING.with(MemoryPlace::Arg, ModRef::Write);
const WRITES_ARGS_AND_ERRNO: MemoryEffects = WRITES_ARGS.union(ERRNO);
const ARGS_AND_HEAP: MemoryEffects = ARGS.union(HEAP);

macro_rules! groups {
    ($(($($($param:ident)|+),*) -> $($result:ident)|+; $memory:ident, [$($traits:ident)*]
        $(, allocates($kinds:expr, $size:expr))? { $($name:literal)* })*) => {
        &[$(Group {
            names: &[$($name),*],
            result: Slot::empty()$(.union(Slot::$result))+,
            params: &[$(Slot::empty()$(.union(Slot::$param))+),*],
            memory: $memory,
            traits: Traits::empty()$(.union(Traits::$traits))*,
            allocator: [$(Some(Allocator { kinds: $kinds, size_params: $size }),)? None][0],
        }),*]
    };
}

#[rustfmt::skip]
pub(super) static GROUPS: &[Group] = groups! {
    (INT) -> VOID; ANY, [NO_FREE] { "_Exit" }
    (LENT) -> INT | DEFINED; ANY, [DEFINED_ARGS NO_FREE NO_UNWIND LINUX_ONLY]
        { "_IO_getc" "fgetc_unlocked" "getc_unlocked" }
    (INT, LENT) -> INT | DEFINED; ANY, [DEFINED_ARGS NO_FREE NO_UNWIND LINUX_ONLY]
        { "_IO_putc" "fputc_unlocked" "fstat64" "fstatvfs64" "putc_unlocked" }
    () -> VOID; ANY, [NO_FREE COLD NO_RETURN] { "_ZSt9terminatev" }
    (PTR) -> VOID; ANY, [] { "_ZdaPv" "_ZdlPv" }
    (PTR, PTR) -> VOID; ANY, [] { "_ZdaPvRKSt9nothrow_t" "_ZdlPvRKSt9nothrow_t" }
    (PTR, LONG) -> VOID; ANY, [] { "_ZdaPvSt11align_val_t" "_ZdaPvm" "_ZdlPvSt11align_val_t" "_ZdlPvm" }
    (PTR, LONG, PTR) -> VOID; ANY, [] { "_ZdaPvSt11align_val_tRKSt9nothrow_t" "_ZdlPvSt11align_val_tRKSt9nothrow_t" }
    (PTR, INT) -> VOID; ANY, [] { "_ZdaPvj" "_ZdlPvj" }
    (PTR, INT, INT) -> VOID; ANY, [] { "_ZdaPvjSt11align_val_t" "_ZdlPvjSt11align_val_t" }
    (PTR, LONG, LONG) -> VOID; ANY, [] { "_ZdaPvmSt11align_val_t" "_ZdlPvmSt11align_val_t" }
    (INT) -> PTR; ANY, [NO_FREE] { "_Znaj" "_Znwj" }
    (INT, PTR) -> PTR; ANY, [NO_FREE] { "_ZnajRKSt9nothrow_t" "_ZnwjRKSt9nothrow_t" }
    (INT, INT) -> PTR; ANY, [NO_FREE] { "_ZnajSt11align_val_t" "_ZnwjSt11align_val_t" }
    (INT, INT, PTR) -> PTR; ANY, [NO_FREE] { "_ZnajSt11align_val_tRKSt9nothrow_t" "_ZnwjSt11align_val_tRKSt9nothrow_t" }
    (LONG) -> PTR; ANY, [NO_FREE] { "_Znam" "_Znwm" }
    (LONG, BYTE) -> PTR; ANY, [NO_FREE] { "_Znam12__hot_cold_t" "_Znwm12__hot_cold_t" }
    (LONG, PTR) -> PTR; ANY, [NO_FREE] { "_ZnamRKSt9nothrow_t" "_ZnwmRKSt9nothrow_t" }
    (LONG, PTR, BYTE) -> PTR; ANY, [NO_FREE] { "_ZnamRKSt9nothrow_t12__hot_cold_t" "_ZnwmRKSt9nothrow_t12__hot_cold_t" }
    (LONG, LONG) -> PTR; ANY, [NO_FREE] { "_ZnamSt11align_val_t" "_ZnwmSt11align_val_t" }
    (LONG, LONG, BYTE) -> PTR; ANY, [NO_FREE]
        { "_ZnamSt11align_val_t12__hot_cold_t" "_ZnwmSt11align_val_t12__hot_cold_t" }
    (LONG, LONG, PTR) -> PTR; ANY, [NO_FREE]
        { "_ZnamSt11align_val_tRKSt9nothrow_t" "_ZnwmSt11align_val_tRKSt9nothrow_t" }
    (LONG, LONG, PTR, BYTE) -> PTR; ANY, [NO_FREE]
        { "_ZnamSt11align_val_tRKSt9nothrow_t12__hot_cold_t" "_ZnwmSt11align_val_tRKSt9nothrow_t12__hot_cold_t" }
    () -> VOID; ANY, [NO_FREE NO_UNWIND COLD NO_RETURN] { "abort" }
    (IN, INT) -> INT | DEFINED; ANY, [DEFINED_ARGS NO_FREE NO_UNWIND] { "access" }
    (DOUBLE) -> DOUBLE; ANY, [NO_FREE LINUX_ONLY]
        { "__acos_finite" "__acosh_finite" "__asin_finite" "__atanh_finite" "__cosh_finite" "__exp10_finite"
          "__exp2_finite" "__exp_finite" "__log10_finite" "__log2_finite" "__log_finite" "__sinh_finite" "__sqrt_finite"
          }
    (FLOAT) -> FLOAT; ANY, [NO_FREE LINUX_ONLY]
        { "__acosf_finite" "__acoshf_finite" "__asinf_finite" "__atanhf_finite" "__coshf_finite" "__exp10f_finite"
          "__exp2f_finite" "__expf_finite" "__log10f_finite" "__log2f_finite" "__logf_finite" "__sinhf_finite"
          "__sqrtf_finite" }
    (REAL) -> REAL; ANY, [NO_FREE LINUX_ONLY]
        { "__acoshl_finite" "__acosl_finite" "__asinl_finite" "__atanhl_finite" "__coshl_finite" "__exp10l_finite"
          "__exp2l_finite" "__expl_finite" "__log10l_finite" "__log2l_finite" "__logl_finite" "__sinhl_finite"
          "__sqrtl_finite" }
    (DOUBLE, DOUBLE) -> DOUBLE; ANY, [NO_FREE LINUX_ONLY] { "__atan2_finite" "__pow_finite" }
    (FLOAT, FLOAT) -> FLOAT; ANY, [NO_FREE LINUX_ONLY] { "__atan2f_finite" "__powf_finite" }
    (REAL, REAL) -> REAL; ANY, [NO_FREE LINUX_ONLY] { "__atan2l_finite" "__powl_finite" }
    (PTR) -> INT; ANY, [NO_FREE] { "atexit" "__cxa_guard_acquire" }
    (SIZE, PTR, PTR, INT) -> VOID; ANY, [NO_FREE] { "__atomic_load" "__atomic_store" }
    (IN, ANY_INT) -> INT | DEFINED; ANY, [DEFINED_ARGS NO_FREE NO_UNWIND] { "chmod" "mkdir" }
    (IN, ANY_INT, ANY_INT) -> INT | DEFINED; ANY, [DEFINED_ARGS NO_FREE NO_UNWIND] { "chown" "lchown" }
    (LENT) -> VOID; ANY, [DEFINED_ARGS NO_FREE NO_UNWIND] { "clearerr" "flockfile" "funlockfile" "rewind" }
    (LENT) -> INT | DEFINED; ANY, [DEFINED_ARGS NO_FREE NO_UNWIND]
        { "feof" "fflush" "fgetc" "fileno" "ftrylockfile" "getc" "uname" }
    (LENT) -> INT | DEFINED; ANY, [DEFINED_ARGS NO_UNWIND] { "closedir" "fclose" "pclose" }
    (PTR) -> PTR | DEFINED; ANY, [DEFINED_ARGS NO_FREE NO_UNWIND] { "ctermid" }
    (PTR, PTR, PTR) -> INT; ANY, [NO_FREE] { "__cxa_atexit" "execvP" "execve" "execvpe" }
    (PTR) -> VOID; ANY, [NO_FREE] { "__cxa_guard_abort" "__cxa_guard_release" }
    (PTR, PTR, PTR) -> VOID; ANY, [COLD NO_RETURN] { "__cxa_throw" }
    (PTR, PTR) -> INT; ANY, [VARIADIC NO_FREE] { "execl" "execle" "execlp" }
    (PTR, PTR) -> INT; ANY, [NO_FREE] { "execv" "execvp" }
    (INT) -> VOID; ANY, [NO_FREE] { "exit" }
    (INT, IN) -> PTR | UNIQUE | DEFINED; ANY, [DEFINED_ARGS NO_FREE NO_UNWIND] { "fdopen" }
    (LENT, LENT) -> INT | DEFINED; ANY, [DEFINED_ARGS NO_FREE NO_UNWIND] { "fgetpos" "gettimeofday" }
    (PTR | WRITTEN, INT, LENT) -> PTR | DEFINED; ANY, [DEFINED_ARGS NO_FREE NO_UNWIND] { "fgets" }
    (PTR | WRITTEN, INT, LENT) -> PTR | DEFINED; ANY, [DEFINED_ARGS NO_FREE NO_UNWIND LINUX_ONLY] { "fgets_unlocked" }
    (IN, IN) -> PTR | UNIQUE | DEFINED; ANY, [DEFINED_ARGS NO_FREE NO_UNWIND] { "fopen" "popen" }
    (IN, IN) -> PTR | UNIQUE | DEFINED; ANY, [DEFINED_ARGS NO_FREE NO_UNWIND LINUX_ONLY] { "fopen64" }
    () -> INT; ANY, [NO_FREE] { "fork" }
    (LENT, IN) -> INT | DEFINED; ANY, [VARIADIC DEFINED_ARGS NO_FREE NO_UNWIND] { "fprintf" "fscanf" }
    (INT, LENT) -> INT | DEFINED; ANY, [DEFINED_ARGS NO_FREE NO_UNWIND]
        { "fputc" "fstat" "fstatvfs" "getitimer" "putc" "ungetc" }
    (IN, LENT) -> INT | DEFINED; ANY, [DEFINED_ARGS NO_FREE NO_UNWIND] { "fputs" "lstat" "stat" "statvfs" }
    (IN, LENT) -> INT | DEFINED; ANY, [DEFINED_ARGS NO_FREE NO_UNWIND LINUX_ONLY]
        { "fputs_unlocked" "lstat64" "stat64" "statvfs64" }
    (OUT, SIZE, SIZE, LENT) -> SIZE | DEFINED; ANY, [DEFINED_ARGS NO_FREE NO_UNWIND] { "fread" }
    (OUT, SIZE, SIZE, LENT) -> SIZE | DEFINED; ANY, [DEFINED_ARGS NO_FREE NO_UNWIND LINUX_ONLY] { "fread_unlocked" }
    (LENT, LONG, INT) -> INT | DEFINED; ANY, [DEFINED_ARGS NO_FREE NO_UNWIND] { "fseek" }
    (LENT, ANY_INT, INT) -> INT | DEFINED; ANY, [DEFINED_ARGS NO_FREE NO_UNWIND] { "fseeko" }
    (LENT, I64, INT) -> INT | DEFINED; ANY, [DEFINED_ARGS NO_FREE NO_UNWIND LINUX_ONLY] { "fseeko64" }
    (LENT, PTR) -> INT | DEFINED; ANY, [DEFINED_ARGS NO_FREE NO_UNWIND] { "fsetpos" }
    (LENT) -> LONG | DEFINED; ANY, [DEFINED_ARGS NO_FREE NO_UNWIND] { "ftell" "ftello" "times" }
    (LENT) -> I64 | DEFINED; ANY, [DEFINED_ARGS NO_FREE NO_UNWIND LINUX_ONLY] { "ftello64" }
    (IN, SIZE, SIZE, LENT) -> SIZE | DEFINED; ANY, [DEFINED_ARGS NO_FREE NO_UNWIND] { "fwrite" }
    (IN, SIZE, SIZE, LENT) -> SIZE | DEFINED; ANY, [DEFINED_ARGS NO_FREE NO_UNWIND LINUX_ONLY] { "fwrite_unlocked" }
    () -> INT | DEFINED; ANY, [NO_FREE NO_UNWIND] { "getchar" }
    () -> INT | DEFINED; ANY, [NO_FREE NO_UNWIND LINUX_ONLY] { "getchar_unlocked" }
    (LENT, SIZE) -> INT | DEFINED; ANY, [DEFINED_ARGS NO_FREE NO_UNWIND] { "getlogin_r" }
    (IN) -> PTR | DEFINED; ANY, [DEFINED_ARGS NO_FREE NO_UNWIND] { "getpwnam" }
    (PTR) -> PTR | DEFINED; ANY, [DEFINED_ARGS NO_FREE NO_UNWIND] { "gets" }
    (INT) -> INT; ANY, [SIMPLE] { "isascii" "isdigit" }
    (IN) -> INT | DEFINED; ANY, [VARIADIC DEFINED_ARGS NO_FREE NO_UNWIND] { "__isoc99_scanf" "printf" "scanf" }
    (IN, IN) -> INT | DEFINED; ANY, [VARIADIC DEFINED_ARGS NO_FREE NO_UNWIND] { "__isoc99_sscanf" "sscanf" }
    (PTR, PTR, INT, SIZE, SIZE) -> PTR; ANY, [NO_FREE] { "__memccpy_chk" }
    (PTR, PTR, SIZE, SIZE) -> PTR; ANY, [NO_FREE]
        { "__memmove_chk" "__mempcpy_chk" "__stpncpy_chk" "__strncat_chk" "__strncpy_chk" }
    (LENT) -> LONG | DEFINED; ANY, [DEFINED_ARGS NO_FREE NO_UNWIND WILL_RETURN] { "mktime" }
    (IN, INT) -> INT | DEFINED; ANY, [VARIADIC DEFINED_ARGS NO_FREE] { "open" "open64" }
    (IN) -> PTR | UNIQUE | DEFINED; ANY, [DEFINED_ARGS NO_FREE NO_UNWIND] { "opendir" }
    (IN) -> VOID; ANY, [DEFINED_ARGS NO_FREE NO_UNWIND] { "perror" }
    (PTR, SIZE, SIZE) -> INT; ANY, [NO_FREE] { "posix_memalign" }
    (INT, LENT, SIZE, LONG) -> SIZE | DEFINED; ANY, [DEFINED_ARGS NO_FREE] { "pread" }
    (INT) -> INT | DEFINED; ANY, [DEFINED_ARGS NO_FREE NO_UNWIND] { "putchar" }
    (INT) -> INT | DEFINED; ANY, [DEFINED_ARGS NO_FREE NO_UNWIND LINUX_ONLY] { "putchar_unlocked" }
    (IN) -> INT | DEFINED; ANY, [DEFINED_ARGS NO_FREE NO_UNWIND] { "puts" "remove" "rmdir" "unlink" "unsetenv" }
    (INT, IN, SIZE, LONG) -> SIZE | DEFINED; ANY, [DEFINED_ARGS NO_FREE] { "pwrite" }
    (PTR, SIZE, SIZE, LENT) -> VOID; ANY, [DEFINED_ARGS CALLS_BACK] { "qsort" }
    (INT, LENT, SIZE) -> SIZE | DEFINED; ANY, [DEFINED_ARGS NO_FREE] { "read" }
    (IN, LENT, SIZE) -> SIZE | DEFINED; ANY, [DEFINED_ARGS NO_FREE NO_UNWIND] { "readlink" }
    (IN, PTR) -> PTR | DEFINED; ANY, [DEFINED_ARGS NO_FREE NO_UNWIND] { "realpath" }
    (IN, IN) -> INT | DEFINED; ANY, [DEFINED_ARGS NO_FREE NO_UNWIND] { "rename" "utime" "utimes" }
    (LENT, PTR) -> VOID; ANY, [DEFINED_ARGS NO_FREE NO_UNWIND] { "setbuf" }
    (INT, IN, LENT) -> INT | DEFINED; ANY, [DEFINED_ARGS NO_FREE NO_UNWIND WILL_RETURN] { "setitimer" }
    (LENT, PTR, INT, SIZE) -> INT | DEFINED; ANY, [DEFINED_ARGS NO_FREE NO_UNWIND] { "setvbuf" }
    (PTR, PTR) -> INT; ANY, [VARIADIC] { "__small_fprintf" "__small_sprintf" "fiprintf" "siprintf" }
    (PTR) -> INT; ANY, [VARIADIC] { "__small_printf" "iprintf" }
    (OUT | UNIQUE, SIZE, IN) -> INT | DEFINED; ANY, [VARIADIC DEFINED_ARGS NO_FREE NO_UNWIND] { "snprintf" }
    (PTR, SIZE, INT, SIZE, PTR) -> INT; ANY, [VARIADIC NO_FREE] { "__snprintf_chk" }
    (OUT | UNIQUE, IN) -> INT | DEFINED; ANY, [VARIADIC DEFINED_ARGS NO_FREE NO_UNWIND] { "sprintf" }
    (PTR, INT, SIZE, PTR) -> INT; ANY, [VARIADIC NO_FREE] { "__sprintf_chk" }
    (PTR, PTR, SIZE) -> PTR; ANY, [NO_FREE] { "__stpcpy_chk" "__strcat_chk" "__strcpy_chk" }
    (IN) -> PTR | UNIQUE; ANY, [NO_FREE NO_UNWIND WILL_RETURN LINUX_ONLY] { "__strdup" }
    (PTR, PTR, SIZE) -> SIZE; ANY, [NO_FREE] { "strlcat" "strlcpy" }
    (PTR, PTR, SIZE, SIZE) -> SIZE; ANY, [NO_FREE] { "__strlcat_chk" "__strlcpy_chk" }
    (PTR, SIZE) -> SIZE; ANY, [NO_FREE] { "__strlen_chk" }
    (IN, SIZE | DEFINED) -> PTR | UNIQUE; ANY, [NO_FREE NO_UNWIND WILL_RETURN] { "__strndup" }
    (PTR | READ, LENT) -> DOUBLE; ANY, [SIMPLE] { "strtod" }
    (PTR | READ, LENT) -> FLOAT; ANY, [SIMPLE] { "strtof" }
    (PTR, IN) -> PTR; ANY, [SIMPLE] { "strtok" }
    (PTR, IN, PTR) -> PTR; ANY, [NO_FREE NO_UNWIND NO_CALLBACK LINUX_ONLY] { "__strtok_r" }
    (PTR, IN, PTR) -> PTR; ANY, [SIMPLE] { "strtok_r" }
    (PTR | READ, LENT, INT) -> LONG; ANY, [SIMPLE] { "strtol" "strtoul" }
    (PTR | READ, LENT) -> REAL; ANY, [SIMPLE] { "strtold" }
    (PTR | READ, LENT, INT) -> I64; ANY, [SIMPLE] { "strtoll" "strtoull" }
    (LENT, IN, SIZE) -> SIZE; ANY, [SIMPLE] { "strxfrm" }
    (IN) -> INT | DEFINED; ANY, [DEFINED_ARGS NO_FREE] { "system" }
    () -> PTR | UNIQUE | DEFINED; ANY, [NO_FREE NO_UNWIND] { "tmpfile" }
    () -> PTR | UNIQUE | DEFINED; ANY, [NO_FREE NO_UNWIND LINUX_ONLY] { "tmpfile64" }
    (LENT, IN, PTR) -> INT | DEFINED; ANY, [DEFINED_ARGS NO_FREE NO_UNWIND] { "vfprintf" "vfscanf" "vsprintf" }
    (IN, PTR) -> INT | DEFINED; ANY, [DEFINED_ARGS NO_FREE NO_UNWIND] { "vprintf" "vscanf" }
    (LENT, SIZE, IN, PTR) -> INT | DEFINED; ANY, [DEFINED_ARGS NO_FREE NO_UNWIND] { "vsnprintf" }
    (PTR, SIZE, INT, SIZE, PTR, PTR) -> INT; ANY, [NO_FREE] { "__vsnprintf_chk" }
    (PTR, INT, SIZE, PTR, PTR) -> INT; ANY, [NO_FREE] { "__vsprintf_chk" }
    (IN, IN, PTR) -> INT | DEFINED; ANY, [DEFINED_ARGS NO_FREE NO_UNWIND] { "vsscanf" }
    (INT, IN, SIZE) -> SIZE | DEFINED; ANY, [DEFINED_ARGS NO_FREE] { "write" }
    (IN, OUT, SIZE) -> VOID; ARGS, [SIMPLE] { "bcopy" }
    (OUT, SIZE) -> VOID; ARGS, [SIMPLE] { "bzero" }
    (PTR | WRITTEN | UNIQUE, IN | UNIQUE, INT, SIZE) -> PTR; ARGS, [SIMPLE] { "memccpy" }
    (PTR | WRITTEN | UNIQUE | RETURNED, IN | UNIQUE, SIZE) -> PTR; ARGS, [SIMPLE] { "memcpy" "strncpy" }
    (PTR | WRITTEN | UNIQUE, IN | UNIQUE, SIZE, SIZE) -> PTR; ARGS, [NO_FREE NO_UNWIND NO_CALLBACK] { "__memcpy_chk" }
    (PTR | WRITTEN | RETURNED, IN, SIZE) -> PTR; ARGS, [SIMPLE] { "memmove" }
    (PTR | WRITTEN | UNIQUE, IN | UNIQUE, SIZE) -> PTR; ARGS, [SIMPLE] { "mempcpy" "stpncpy" }
    (PTR | WRITTEN, INT, SIZE) -> PTR; ARGS, [SIMPLE] { "memset" }
    (PTR | WRITTEN, INT, SIZE, SIZE) -> PTR; ARGS, [NO_FREE NO_UNWIND NO_CALLBACK] { "__memset_chk" }
    (PTR | WRITTEN | UNIQUE, IN | UNIQUE) -> PTR; ARGS, [SIMPLE] { "stpcpy" }
    (PTR | UNIQUE | RETURNED, IN | UNIQUE) -> PTR; ARGS, [SIMPLE] { "strcat" }
    (PTR | WRITTEN | UNIQUE | RETURNED, IN | UNIQUE) -> PTR; ARGS, [SIMPLE] { "strcpy" }
    (PTR | UNIQUE | RETURNED, IN | UNIQUE, SIZE) -> PTR; ARGS, [SIMPLE] { "strncat" }
    (LENT | BLOCK) -> VOID; ARGS_AND_HEAP, [DEFINED_ARGS NO_UNWIND WILL_RETURN], allocates(&["free"], &[]) { "free" }
    (LENT | BLOCK, SIZE | DEFINED) -> PTR | UNIQUE | DEFINED; ARGS_AND_HEAP, [NO_UNWIND WILL_RETURN],
        allocates(&["realloc"], &[1])
        { "realloc" "reallocf" }
    (LENT | BLOCK, SIZE | DEFINED, SIZE | DEFINED) -> PTR | UNIQUE | DEFINED; ARGS_AND_HEAP, [NO_UNWIND WILL_RETURN],
        allocates(&["realloc"], &[1, 2])
        { "reallocarray" }
    (IN) -> PTR | UNIQUE; ARGS_AND_HEAP, [NO_FREE NO_UNWIND WILL_RETURN], allocates(&[], &[]) { "strdup" }
    (IN, SIZE | DEFINED) -> PTR | UNIQUE; ARGS_AND_HEAP, [NO_FREE NO_UNWIND WILL_RETURN], allocates(&[], &[])
        { "strndup" }
    (DOUBLE) -> DOUBLE; ERRNO, [SIMPLE]
        { "acos" "acosh" "asin" "asinh" "atan" "atanh" "cos" "cosh" "erf" "tgamma" "exp" "exp2" "expm1" "log" "log10"
          "log1p" "log2" "logb" "rint" "sin" "sinh" "sqrt" "tan" "tanh" }
    (FLOAT) -> FLOAT; ERRNO, [SIMPLE]
        { "acosf" "acoshf" "asinf" "asinhf" "atanf" "atanhf" "cosf" "coshf" "erff" "tgammaf" "exp2f" "expf" "expm1f"
          "log10f" "log1pf" "log2f" "logbf" "logf" "rintf" "sinf" "sinhf" "sqrtf" "tanf" "tanhf" }
    (REAL) -> REAL; ERRNO, [SIMPLE]
        { "acoshl" "acosl" "asinhl" "asinl" "atanhl" "atanl" "coshl" "cosl" "erfl" "tgammal" "exp2l" "expl" "expm1l"
          "log10l" "log1pl" "log2l" "logbl" "logl" "rintl" "sinhl" "sinl" "sqrtl" "tanhl" "tanl" }
    (DOUBLE, DOUBLE) -> DOUBLE; ERRNO, [SIMPLE] { "atan2" "fmod" "hypot" "nextafter" "pow" "remainder" "fdim" }
    (FLOAT, FLOAT) -> FLOAT; ERRNO, [SIMPLE] { "atan2f" "fmodf" "hypotf" "nextafterf" "powf" "remainderf" "fdimf" }
    (REAL, REAL) -> REAL; ERRNO, [SIMPLE]
        { "atan2l" "fmodl" "hypotl" "nextafterl" "nexttowardl" "powl" "remainderl" "fdiml" }
    (DOUBLE) -> INT; ERRNO, [SIMPLE] { "ilogb" }
    (FLOAT) -> INT; ERRNO, [SIMPLE] { "ilogbf" }
    (REAL) -> INT; ERRNO, [SIMPLE] { "ilogbl" }
    (DOUBLE, INT) -> DOUBLE; ERRNO, [SIMPLE] { "ldexp" "scalbn" }
    (FLOAT, INT) -> FLOAT; ERRNO, [SIMPLE] { "ldexpf" "scalbnf" }
    (REAL, INT) -> REAL; ERRNO, [SIMPLE] { "ldexpl" "scalbnl" }
    (DOUBLE, REAL) -> DOUBLE; ERRNO, [SIMPLE] { "nexttoward" }
    (FLOAT, REAL) -> FLOAT; ERRNO, [SIMPLE] { "nexttowardf" }
    (DOUBLE, LONG) -> DOUBLE; ERRNO, [SIMPLE] { "scalbln" }
    (FLOAT, LONG) -> FLOAT; ERRNO, [SIMPLE] { "scalblnf" }
    (REAL, LONG) -> REAL; ERRNO, [SIMPLE] { "scalblnl" }
    (SIZE | ALIGNMENT, SIZE) -> PTR | UNIQUE | DEFINED; HEAP, [DEFINED_ARGS NO_FREE NO_UNWIND WILL_RETURN],
        allocates(&["alloc", "uninitialized", "aligned"], &[1])
        { "aligned_alloc" }
    (SIZE, SIZE) -> PTR | UNIQUE | DEFINED; HEAP, [DEFINED_ARGS NO_FREE NO_UNWIND WILL_RETURN],
        allocates(&["alloc", "zeroed"], &[0, 1])
        { "calloc" }
    (SIZE) -> PTR | UNIQUE | DEFINED; HEAP, [DEFINED_ARGS NO_FREE NO_UNWIND WILL_RETURN],
        allocates(&["alloc", "uninitialized"], &[0])
        { "malloc" "valloc" }
    (SIZE | ALIGNMENT, SIZE) -> PTR | UNIQUE | DEFINED; HEAP, [NO_FREE NO_UNWIND WILL_RETURN LINUX_ONLY],
        allocates(&["alloc", "uninitialized", "aligned"], &[1])
        { "memalign" }
    (SIZE) -> PTR | UNIQUE | DEFINED; HEAP, [DEFINED_ARGS NO_FREE NO_UNWIND WILL_RETURN],
        allocates(&["alloc", "uninitialized"], &[])
        { "pvalloc" }
    (INT) -> INT; NOTHING, [SIMPLE NO_SYNC] { "abs" "ffs" "toascii" }
    (DOUBLE) -> DOUBLE; NOTHING, [SIMPLE NO_SYNC]
        { "cbrt" "ceil" "fabs" "floor" "nearbyint" "round" "roundeven" "trunc" }
    (FLOAT) -> FLOAT; NOTHING, [SIMPLE NO_SYNC]
        { "cbrtf" "ceilf" "fabsf" "floorf" "nearbyintf" "roundevenf" "roundf" "truncf" }
    (REAL) -> REAL; NOTHING, [SIMPLE NO_SYNC]
        { "cbrtl" "ceill" "fabsl" "floorl" "nearbyintl" "roundevenl" "roundl" "truncl" }
    (DOUBLE, DOUBLE) -> DOUBLE; NOTHING, [SIMPLE NO_SYNC] { "copysign" }
    (FLOAT, FLOAT) -> FLOAT; NOTHING, [SIMPLE NO_SYNC] { "copysignf" }
    (REAL, REAL) -> REAL; NOTHING, [SIMPLE NO_SYNC]
        { "copysignl" "fmax" "fmaxf" "fmaxl" "fmin" "fminf" "fminl" "fmaximum_num" "fmaximum_numf" "fmaximum_numl"
          "fminimum_num" "fminimum_numf" "fminimum_numl" }
    (LONG) -> INT; NOTHING, [SIMPLE NO_SYNC LINUX_ONLY] { "ffsl" }
    (I64) -> INT; NOTHING, [SIMPLE NO_SYNC LINUX_ONLY] { "ffsll" }
    (I32) -> I32; NOTHING, [NO_FREE NO_UNWIND NO_CALLBACK NO_SYNC] { "htonl" "ntohl" }
    (I16) -> I16; NOTHING, [NO_FREE NO_UNWIND NO_CALLBACK NO_SYNC] { "htons" "ntohs" }
    (LONG) -> LONG; NOTHING, [SIMPLE NO_SYNC] { "labs" }
    (I64) -> I64; NOTHING, [SIMPLE NO_SYNC] { "llabs" }
    (LENT) -> DOUBLE; READS, [SIMPLE] { "atof" }
    (LENT) -> INT; READS, [SIMPLE] { "atoi" }
    (LENT) -> LONG; READS, [SIMPLE] { "atol" }
    (LENT) -> I64; READS, [SIMPLE] { "atoll" }
    (LENT) -> INT | DEFINED; READS, [DEFINED_ARGS NO_FREE NO_UNWIND] { "ferror" }
    (LENT) -> PTR | DEFINED; READS, [DEFINED_ARGS NO_FREE NO_UNWIND] { "getenv" }
    (LENT, LENT) -> INT; READS, [SIMPLE] { "strcasecmp" "strcoll" }
    (LENT, LENT, SIZE) -> INT; READS, [SIMPLE] { "strncasecmp" }
    (LENT, LENT, SIZE) -> INT; READS_ARGS, [SIMPLE LINUX_ONLY] { "bcmp" }
    (PTR, INT, SIZE) -> PTR; READS_ARGS, [SIMPLE] { "memchr" "memrchr" }
    (LENT, LENT, SIZE) -> INT; READS_ARGS, [SIMPLE] { "memcmp" "strncmp" }
    (LENT) -> DOUBLE; READS_ARGS, [SIMPLE] { "nan" }
    (LENT) -> FLOAT; READS_ARGS, [SIMPLE] { "nanf" }
    (LENT) -> REAL; READS_ARGS, [SIMPLE] { "nanl" }
    (PTR, INT) -> PTR; READS_ARGS, [SIMPLE] { "strchr" "strrchr" }
    (LENT, LENT) -> INT; READS_ARGS, [SIMPLE] { "strcmp" }
    (LENT, LENT) -> SIZE; READS_ARGS, [SIMPLE] { "strcspn" "strspn" }
    (LENT) -> SIZE; READS_ARGS, [SIMPLE] { "strlen" "wcslen" }
    (LENT, SIZE) -> SIZE; READS_ARGS, [SIMPLE] { "strnlen" }
    (PTR, LENT) -> PTR; READS_ARGS, [SIMPLE] { "strpbrk" "strstr" }
    (DOUBLE, LENT) -> DOUBLE; WRITES_ARGS, [SIMPLE] { "frexp" "modf" }
    (FLOAT, LENT) -> FLOAT; WRITES_ARGS, [SIMPLE] { "frexpf" "modff" }
    (REAL, LENT) -> REAL; WRITES_ARGS, [SIMPLE] { "frexpl" "modfl" }
    (DOUBLE, DOUBLE, OUT) -> DOUBLE; WRITES_ARGS_AND_ERRNO, [SIMPLE] { "remquo" }
    (FLOAT, FLOAT, OUT) -> FLOAT; WRITES_ARGS_AND_ERRNO, [SIMPLE] { "remquof" }
    (REAL, REAL, OUT) -> REAL; WRITES_ARGS_AND_ERRNO, [SIMPLE] { "remquol" }
    (DOUBLE, OUT, OUT) -> VOID; WRITES_ARGS_AND_ERRNO, [SIMPLE] { "sincos" }
    (FLOAT, OUT, OUT) -> VOID; WRITES_ARGS_AND_ERRNO, [SIMPLE] { "sincosf" }
    (REAL, OUT, OUT) -> VOID; WRITES_ARGS_AND_ERRNO, [SIMPLE] { "sincosl" }
};
