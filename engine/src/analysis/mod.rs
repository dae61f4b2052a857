//! Analyses that the verifier and the passes share, over any view.
