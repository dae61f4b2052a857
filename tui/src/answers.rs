//! Results that jobs work out because a frame or a key asked for them.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::hash::Hash;
use std::sync::Arc;

use ahash::AHashMap;

/// The latest answers to one kind of question.
pub struct Answers<K, V> {
    /// `None` while a job works on it, and for good if that fails.
    known: AHashMap<K, Option<Arc<V>>>,
    /// The keys of `known`, oldest first.
    order: VecDeque<K>,
    wanted: RefCell<Vec<K>>,
    /// More than one frame asks for.
    kept: usize,
}

impl<K: Copy + Eq + Hash, V> Answers<K, V> {
    pub fn keeping(kept: usize) -> Self {
        Self { known: AHashMap::new(), order: VecDeque::new(), wanted: RefCell::default(), kept }
    }

    /// The answer, or else `None` and a note that it is wanted.
    pub fn ask(&self, key: K) -> Option<&Arc<V>> {
        let known = self.known.get(&key);
        if known.is_none() && !self.wanted.borrow().contains(&key) {
            self.wanted.borrow_mut().push(key);
        }
        known?.as_ref()
    }

    /// Every answer, the latest first.
    pub fn all(&self) -> impl Iterator<Item = (K, &Arc<V>)> {
        self.order.iter().rev().filter_map(|key| Some((*key, self.known.get(key)?.as_ref()?)))
    }

    /// What was asked for since the last call. Whoever still wants an answer that is not begun asks again.
    pub fn take_wanted(&mut self) -> Vec<K> {
        self.wanted.take()
    }

    /// Notes that a job works on `keys`.
    pub fn begin(&mut self, keys: &[K]) {
        self.known.extend(keys.iter().map(|&key| (key, None)));
        self.order.extend(keys);
        for oldest in self.order.drain(..self.order.len().saturating_sub(self.kept.max(keys.len()))) {
            self.known.remove(&oldest);
        }
    }

    pub fn finish(&mut self, key: K, answer: Arc<V>) {
        self.known.entry(key).and_modify(|known| *known = Some(answer));
    }

    /// Forgets the answers that `is_valid` refuses, and that any was begun.
    pub fn retain(&mut self, is_valid: impl Fn(K) -> bool) {
        self.known.retain(|&key, answer| answer.is_some() && is_valid(key));
        self.order.retain(|key| self.known.contains_key(key));
        self.wanted.get_mut().clear();
    }
}
