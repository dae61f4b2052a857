//! Parts of a module that are checked when first touched.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Arc, OnceLock};

/// A stored part failed its checksum or its validation.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Damage(pub String);

impl Damage {
    /// Runs `read`, which may touch parts that are not yet checked, and stops at the first damaged one.
    pub fn catch<T>(read: impl FnOnce() -> T) -> Result<T, Self> {
        catch_unwind(AssertUnwindSafe(read)).map_err(|payload| match payload.downcast::<Self>() {
            Ok(damage) => *damage,
            Err(panic) => resume_unwind(panic),
        })
    }
}

/// Where a [`Lazy`] part comes from.
pub trait Source<T>: Send + Sync {
    /// Checks and returns the part with this number.
    fn load(&self, part: u32) -> Result<T, Damage>;
}

/// A part that is either at hand or fetched from a [`Source`] on first use.
#[derive(Clone)]
pub struct Lazy<T> {
    value: OnceLock<T>,
    source: Option<(Arc<dyn Source<T>>, u32)>,
}

impl<T> Lazy<T> {
    pub fn deferred(source: Arc<dyn Source<T>>, part: u32) -> Self {
        Self { value: OnceLock::new(), source: Some((source, part)) }
    }

    /// The part. A damaged one unwinds to the nearest [`Damage::catch`], so that the many small reads of a table need
    /// no `Result`. After a successful [`Lazy::try_get`] it cannot.
    #[inline]
    pub fn get(&self) -> &T {
        match self.value.get() {
            Some(value) => value,
            None => self.fetch(),
        }
    }

    #[cold]
    fn fetch(&self) -> &T {
        self.try_get().unwrap_or_else(|damage| resume_unwind(Box::new(damage)))
    }

    pub fn try_get(&self) -> Result<&T, Damage> {
        if let Some(value) = self.value.get() {
            return Ok(value);
        }
        let (source, part) = self.source.as_ref().expect("a part without a value has a source");
        let value = source.load(*part)?;
        Ok(self.value.get_or_init(|| value))
    }

    pub fn get_mut(&mut self) -> &mut T {
        self.get();
        self.source = None;
        self.value.get_mut().expect("fetched above")
    }
}

impl<T> From<T> for Lazy<T> {
    fn from(value: T) -> Self {
        Self { value: value.into(), source: None }
    }
}

impl<T: Default> Default for Lazy<T> {
    fn default() -> Self {
        T::default().into()
    }
}
