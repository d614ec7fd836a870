//! Layers that are switched off when the file is opened (ISO 32000, 8.11).

use std::collections::HashSet;

use hayro_syntax::Pdf;
use hayro_syntax::object::{Dict, ObjectIdentifier};

pub(super) struct Layers {
    off: HashSet<ObjectIdentifier>,
}

impl Layers {
    pub fn new(pdf: &Pdf) -> Self {
        let catalog = pdf.xref().get::<Dict<'_>>(pdf.xref().root_id());
        let view = catalog.and_then(|it| it.get::<Dict<'_>>("OCProperties")?.get::<Dict<'_>>("D"));
        let off = view.and_then(|view| view.get::<Vec<Dict<'_>>>("OFF")).unwrap_or_default();
        Self { off: off.iter().filter_map(Dict::obj_id).collect() }
    }

    /// Whether content with these properties is in such a layer.
    pub fn hide(&self, properties: Option<&Dict<'_>>) -> bool {
        properties.and_then(Dict::obj_id).is_some_and(|id| self.off.contains(&id))
    }
}
