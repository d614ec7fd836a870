//! The parts in which index files of version 2 differ.

use serde::Deserialize;

use crate::hnsw::StoredLayer;

/// Marks an unused link.
const NONE: u32 = u32::MAX;

/// Its nodes are numbered so that those of a layer are the first of those of the layer below.
#[derive(Deserialize)]
struct Graph {
    _ef: usize,
    /// Each node's row.
    rows: Vec<u32>,
    bottom: Vec<[[u32; 32]; 2]>,
    upper: Vec<Vec<[u32; 32]>>,
}

/// A graph's layers, and its seed, which follows them unless it is 0.
pub(crate) fn graph(bytes: &[u8]) -> Option<(Vec<StoredLayer>, u64)> {
    let (Graph { rows, bottom, upper, .. }, rest) = postcard::take_from_bytes(bytes).ok()?;
    let layer = |nodes: Vec<&[u32]>| -> Option<StoredLayer> {
        let row = |node: usize| rows.get(node).copied();
        let mut layer = StoredLayer::default();
        for (node, links) in nodes.into_iter().enumerate() {
            let used = links.iter().take_while(|&&link| link != NONE);
            let neighbours: Option<Vec<u32>> = used.map(|&link| row(link as usize)).collect();
            layer.push(row(node)?, &neighbours?);
        }
        Some(layer)
    };
    let bottom = layer(bottom.iter().map(|links| links.as_flattened()).collect());
    let upper = upper.iter().map(|nodes| layer(nodes.iter().map(|links| &links[..]).collect()));
    let layers = std::iter::once(bottom).chain(upper).collect::<Option<_>>()?;
    Some((layers, postcard::from_bytes(rest).unwrap_or(0)))
}
