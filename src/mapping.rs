//! A file's bytes: mapped if it is a regular file, or else read whole.

use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;
use std::path::Path;

use memmap2::Mmap;

pub enum Mapping {
    Mapped(Mmap),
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
        if file.metadata().is_ok_and(|found| found.is_file() && found.len() > 0) {
            // SAFETY: the map is read-only, and ecsir replaces files by renaming rather than by writing into them. As
            // with any tool that maps its input, no other program may rewrite the file in place while it is open.
            if let Ok(map) = unsafe { Mmap::map(&file) } {
                return Ok(Self::Mapped(map));
            }
        }
        Self::read(file)
    }

    fn read(mut source: impl Read) -> io::Result<Self> {
        let mut bytes = Vec::new();
        source.read_to_end(&mut bytes)?;
        Ok(Self::Read(bytes))
    }

    /// Lets these bytes leave the process's memory. They are fetched again if they are read again.
    #[cfg_attr(not(unix), expect(unused_variables))]
    pub fn release(&self, range: Range<usize>) {
        #[cfg(unix)]
        if let Self::Mapped(map) = self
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
            Self::Mapped(map) => map,
            Self::Read(bytes) => bytes,
        }
    }
}
