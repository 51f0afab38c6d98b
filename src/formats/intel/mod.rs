//! SYCL's containers, SPIR-V, and Intel's binaries.

pub mod binary;
pub mod descriptor;
pub mod ocloc;
pub mod spirv;
pub mod sycl;
pub mod syclbin;
