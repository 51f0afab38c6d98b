//! AMD's images.

pub mod code_object;
pub mod kpack;
mod message;
