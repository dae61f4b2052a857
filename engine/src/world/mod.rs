//! A chunk as bevy entities, and the editor that changes it.
