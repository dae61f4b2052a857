//! An open snapshot.

use std::sync::Arc;

use bytes::Bytes;
use ecsir_engine::Stage;
use ecsir_engine::store::Damage;
use rkyv::rancor;
use rkyv::rend::u32_le;
use rkyv::util::AlignedVec;

use crate::Error;
use crate::format::{ALIGN, ArchivedDirectory, Header, checksum};
use crate::parts::Parts;
use crate::stage::{self, Loaded};

/// A snapshot whose header and directory have been checked. Stages borrow its bytes and keep them alive.
pub struct Snapshot {
    parts: Arc<Parts>,
    names: Vec<String>,
    manifests: Vec<u32_le>,
}

impl Snapshot {
    /// Reads the directory and nothing else. Bytes that do not start at a multiple of eight are copied.
    pub fn new(mut file: Bytes) -> Result<Self, Error> {
        let header = Header::read(&file)?;
        if !file.as_ptr().addr().is_multiple_of(ALIGN) {
            let mut aligned = AlignedVec::<ALIGN>::with_capacity(file.len());
            aligned.extend_from_slice(&file);
            file = Bytes::from_owner(aligned);
        }
        let refuse = |flaw: &str| Error::damaged(format!("its directory {flaw}"));
        let len = usize::try_from(header.directory_len.to_native()).unwrap_or(usize::MAX);
        let archive = file[Header::LEN..].get(..len).ok_or_else(|| refuse("lies outside the file"))?;
        if checksum(archive) != header.directory_checksum {
            return Err(refuse("fails its checksum"));
        }
        let directory =
            rkyv::access::<ArchivedDirectory, rancor::Failure>(archive).map_err(|_| refuse("is malformed"))?;
        if directory.stages.is_empty() {
            return Err(refuse("lists no stage"));
        }
        Ok(Self {
            parts: Arc::new(Parts::new(file.clone(), Header::LEN + len, &directory.parts).map_err(refuse)?),
            names: directory.stages.iter().map(|stage| stage.name.to_string()).collect(),
            manifests: directory.stages.iter().map(|stage| stage.manifest).collect(),
        })
    }

    /// The name of each stage, in order. There is always one at least.
    pub fn stage_names(&self) -> &[String] {
        &self.names
    }

    /// One stage, with all of it checked in parallel, so that nothing done with it later can meet damage.
    pub fn stage(&self, number: usize) -> Result<Stage, Error> {
        let loaded = self.load(number, None)?;
        loaded.check_all()?;
        Ok(loaded.stage)
    }

    /// One stage, of which each part is checked when first touched. Use it only inside [`Damage::catch`].
    pub fn lazy_stage(&self, number: usize) -> Result<Stage, Error> {
        Ok(self.load(number, None)?.stage)
    }

    /// Every stage, with every byte of the file checked. What stages share is validated once.
    pub fn stages(&self) -> Result<Vec<Stage>, Error> {
        let mut all = Vec::<Loaded>::with_capacity(self.names.len());
        for number in 0..self.names.len() {
            let loaded = self.load(number, all.last())?;
            loaded.check_all()?;
            all.push(loaded);
        }
        match self.parts.first_damaged() {
            Some(offset) => Err(Error::damaged(format!("the part at byte {offset} fails its checksum"))),
            None => Ok(all.into_iter().map(|loaded| loaded.stage).collect()),
        }
    }

    fn load(&self, number: usize, checked: Option<&Loaded>) -> Result<Loaded, Damage> {
        stage::load(&self.parts, number, &self.names[number], self.manifests[number], checked)
    }
}
