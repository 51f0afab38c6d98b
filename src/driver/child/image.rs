//! An image's bytes, laid out as drivers expect them.

use std::{
    ffi::c_void,
    io::{self, Read},
};

const PAGE: usize = 4096;

#[derive(Clone, Copy)]
#[repr(C, align(4096))]
struct AlignedPage([u8; PAGE]);

/// Aligned, and followed by at least a page of zeros. CUDA and HIP take no length: PTX must end in
/// a NUL, and HIP reads a page before it knows the format.
pub struct PaddedImage {
    pages: Vec<AlignedPage>,
    pub size: usize,
}

impl PaddedImage {
    pub fn read(mut source: impl Read, size: usize) -> io::Result<Self> {
        let mut pages = vec![AlignedPage([0; PAGE]); size.div_ceil(PAGE) + 1];
        for (start, page) in (0..size).step_by(PAGE).zip(&mut pages) {
            source.read_exact(&mut page.0[..PAGE.min(size - start)])?;
        }
        Ok(Self { pages, size })
    }

    pub fn as_ptr(&self) -> *const c_void {
        self.pages.as_ptr().cast()
    }
}
