//! What is put into a list or a table is also in whatever else names that container.
//!
//! Containers have no identity here. Instead each vertex can have an *inlet*, whose things flow into the vertex and into the
//! inlets of all that flows to it. So they go back to where the container was made, and on from there to its other names.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Consequence, Flow, Vertex};

#[derive(Default)]
pub struct Containers {
    /// By vertex: those whose value, or a part of it, it may be.
    origins: Vec<SmallVec<[Vertex; 2]>>,
    inlets: FxHashMap<Vertex, Vertex>,
    /// Each is an inlet, and an origin of its vertex that it has yet to be joined to.
    pub pending: Vec<(Vertex, Vertex)>,
}

impl Containers {
    pub fn note_origin(&mut self, origin: Vertex, vertex: Vertex) {
        let index = vertex as usize;
        self.origins.resize_with(self.origins.len().max(index + 1), SmallVec::new);
        self.origins[index].push(origin);
        self.pending.extend(self.inlets.get(&vertex).map(|&inlet| (inlet, origin)));
    }
}

impl Flow<'_> {
    /// The inlet waits until there is something to store, which for most values is never.
    pub(super) fn store(&mut self, value: Option<Vertex>, container: Option<Vertex>) {
        if let Some((value, container)) = value.zip(container) {
            self.draw(value, Consequence::Stored { value, container });
        }
    }

    pub(super) fn link_to_inlet(&mut self, value: Vertex, container: Vertex) {
        if self.is_plain(container) || self.is_fixed(container) {
            return;
        }
        let inlet = self.containers.inlets.get(&container).copied().unwrap_or_else(|| {
            let inlet = self.vertex();
            self.containers.inlets.insert(container, inlet);
            let origins = self.containers.origins.get(container as usize).into_iter().flatten();
            self.containers.pending.extend(origins.map(|&it| (inlet, it)));
            self.join(inlet, container);
            inlet
        });
        self.join(value, inlet);
    }
}
