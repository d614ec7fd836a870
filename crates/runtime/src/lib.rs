//! Hopscotch's engine and index, wired to its agent.
