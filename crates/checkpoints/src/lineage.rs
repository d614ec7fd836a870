//! Going: this only lets the page build until its lessons have their own list of who played them.
//! Call none of it. Delete it, with `parent` and `is_rewarded`, once nothing does.
#![allow(missing_docs)]

use hopscotch_agent::Method;

use crate::Shipped;

impl Shipped {
    pub fn furthest(base: &str, method: Method) -> Option<&'static Self> {
        Self::best(base, method)
    }

    pub fn solver(&'static self) -> &'static Self {
        self
    }

    pub fn lineage(&'static self) -> Vec<&'static Self> {
        vec![self]
    }
}
