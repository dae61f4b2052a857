//! A file's bytes: mapped if it is a large regular file, or else read whole.

#[cfg(unix)]
mod bus_error;
mod watch;

use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::path::Path;

use bytes::Bytes;
use memmap2::Mmap;
pub use watch::{Changed, check_inputs};
use watch::{Stamp, Watch};

/// A map keeps its file open, to see it change. Smaller files are read as fast, so thousands can be open at once.
const SMALLEST_MAPPED: u64 = 1 << 18;

pub enum Mapping {
    /// The watch is first, so that it ends before the addresses are given back.
    Mapped(Watch, Mmap),
    Read(Vec<u8>),
}

#[allow(unsafe_code)]
impl Mapping {
    /// `-` is standard input.
    pub fn open(path: &Path) -> io::Result<Self> {
        if path == Path::new("-") {
            return Self::read(io::stdin().lock());
        }
        let file = File::open(path)?;
        let Some(stamp) = Stamp::of(&file) else { return Self::read(file) };
        if stamp.len >= SMALLEST_MAPPED {
            // SAFETY: the map is read-only, and ecsir replaces files by renaming rather than by writing into them.
            // Nothing can stop another program from doing that. Any bytes are valid for the types that are laid over
            // the map, every index into it is checked, and the watch discards what was made from bytes that changed.
            if let Ok(map) = unsafe { Mmap::map(&file) } {
                return Ok(Self::Mapped(Watch::new(path, file, stamp, &map), map));
            }
        }
        let mapping = Self::read(&file)?;
        if Stamp::of(&file) == Some(stamp) { Ok(mapping) } else { Err(io::Error::other(Changed::new(path))) }
    }

    fn read(mut source: impl Read) -> io::Result<Self> {
        let mut bytes = Vec::new();
        source.read_to_end(&mut bytes)?;
        Ok(Self::Read(bytes))
    }

    /// What `read` makes of the bytes, unless they have changed since the file was opened.
    pub fn look<T>(&self, read: impl FnOnce(&[u8]) -> T) -> Result<T, Changed> {
        let Self::Mapped(watch, map) = self else { return Ok(read(self.as_ref())) };
        watch.begin_use();
        // A reader may well panic if a byte differs at a second look.
        let made = catch_unwind(AssertUnwindSafe(|| read(map)));
        watch.end_use()?;
        Ok(made.unwrap_or_else(|panic| resume_unwind(panic)))
    }

    /// For bytes that are used where they lie. [`check_inputs`] answers for them from now on.
    pub fn into_shared(self) -> Bytes {
        if let Self::Mapped(watch, _) = &self {
            watch.begin_use();
        }
        Bytes::from_owner(self)
    }

    /// Lets these bytes leave the process's memory. They are fetched again if they are read again.
    #[cfg_attr(not(unix), expect(unused_variables))]
    pub fn release(&self, range: Range<usize>) {
        #[cfg(unix)]
        if let Self::Mapped(_, map) = self
            && map.get(range.clone()).is_some_and(|bytes| !bytes.is_empty())
        {
            // SAFETY: the range lies within a read-only map of a file, whose pages come back with the same contents.
            // A refusal only costs memory.
            let _ = unsafe { map.unchecked_advise_range(memmap2::UncheckedAdvice::DontNeed, range.start, range.len()) };
        }
    }
}

impl AsRef<[u8]> for Mapping {
    fn as_ref(&self) -> &[u8] {
        match self {
            Self::Mapped(_, map) => map,
            Self::Read(bytes) => bytes,
        }
    }
}
