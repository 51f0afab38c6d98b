//! AMD's images.

pub mod code_object;
pub mod kpack;

/// Deep enough for any real metadata, and shallow enough for the stack.
const MAX_MESSAGE_DEPTH: usize = 32;

fn message(mut data: &[u8]) -> Result<rmpv::Value, rmpv::decode::Error> {
    rmpv::decode::read_value_with_max_depth(&mut data, MAX_MESSAGE_DEPTH)
}
