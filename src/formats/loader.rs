//! What a loader goes by besides the libraries themselves.

pub enum LoaderFact {}

impl LoaderFact {
    pub fn weight(&self) -> usize {
        0
    }
}
