//! The containers that clang and LLVM write for HIP, OpenMP and SYCL.

pub mod bitcode;
pub mod bundle;
pub mod compressed_bundle;
pub mod offload_binary;
