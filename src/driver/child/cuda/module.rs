//! Code that the CUDA driver has loaded.

use std::{
    ffi::{CStr, c_int, c_void},
    ptr::{null, null_mut},
};

use cudarc::driver::sys::{CUfunction, CUfunction_attribute::*, CUjit_option, CUmodule};

use super::calls::Calls;
use crate::driver::child::{
    Journal, PaddedImage, Result,
    library::{Handle, or_older, output},
};

/// Loaded code, which is unloaded when this is dropped.
pub struct Module {
    pub calls: Calls,
    handle: CUmodule,
    /// The library that owns the module, if it came in one.
    library: Option<Handle>,
}

/// Of equal length. The driver writes to both, and to the logs that the values point at.
pub struct JitOptions<'a> {
    pub names: &'a mut [CUjit_option],
    pub values: &'a mut [*mut c_void],
}

/// How a program hands over device-linked code: `__fatBinC_Wrapper_t` of `fatbinary_section.h`.
#[repr(C)]
struct LinkedFatbin {
    magic: c_int,
    version: c_int,
    fatbin: *const c_void,
    /// Ends in a null.
    inputs: *const *const c_void,
}

impl LinkedFatbin {
    fn new(fatbin: *const c_void, inputs: *const *const c_void) -> Self {
        Self {
            magic: 0x4662_43b1,
            version: 2,
            fatbin,
            inputs,
        }
    }
}

impl Module {
    pub fn load(calls: Calls, image: &PaddedImage, options: JitOptions) -> Result<Self> {
        let JitOptions { names, values } = options;
        // SAFETY: the image is aligned and ends in zeros, and the count is that of the options.
        let handle = output(|module| unsafe {
            let (image, count) = (image.as_ptr(), names.len() as u32);
            let loaded = calls.cuModuleLoadDataEx(
                module,
                image,
                count,
                names.as_mut_ptr(),
                values.as_mut_ptr(),
            );
            or_older(loaded, || calls.cuModuleLoadData(module, image))
        })?;
        Ok(Self {
            calls,
            handle,
            library: None,
        })
    }

    /// Only the calls for libraries take code together with its inputs.
    pub fn load_linked(
        calls: Calls,
        image: &PaddedImage,
        link_inputs: &[usize],
        options: JitOptions,
    ) -> Result<Self> {
        let JitOptions { names, values } = options;
        let inputs: Vec<_> = (link_inputs.iter())
            .map(|&start| image.as_ptr().wrapping_byte_add(start))
            .chain([null()])
            .collect();
        let linked = LinkedFatbin::new(image.as_ptr(), inputs.as_ptr());
        // SAFETY: as in `load`. The inputs outlive both calls, and the second finishes the loading.
        let library = output(|library| unsafe {
            let (code, count) = ((&raw const linked).cast(), names.len() as u32);
            calls.cuLibraryLoadData(
                library,
                code,
                names.as_mut_ptr(),
                values.as_mut_ptr(),
                count,
                null_mut(),
                null_mut(),
                0,
            )
        })?;
        let mut module = Self {
            calls,
            handle: null_mut(),
            library: Some(library),
        };
        // SAFETY: the library is loaded, and the place for the result is valid.
        unsafe { calls.cuLibraryGetModule(&mut module.handle, library) }?;
        Ok(module)
    }

    pub fn function(&self, name: &CStr) -> Result<CUfunction> {
        // SAFETY: the module is loaded, and the name is a C string.
        output(|function| unsafe {
            self.calls
                .cuModuleGetFunction(function, self.handle, name.as_ptr())
        })
    }

    pub fn resolve(&self, kernels: &[String], journal: &mut Journal) -> Result<()> {
        let mut resolved = None;
        let result = journal.resolve(kernels, |name| {
            self.function(name)
                .map(|function| resolved = Some(function))
        });
        let arch = |prefix, attribute| {
            let function = resolved?;
            // SAFETY: the function belongs to this module, and `output` gives a valid place.
            let number = output(|number| unsafe {
                self.calls.cuFuncGetAttribute(number, attribute, function)
            });
            // 0 and 10 stand for "not recorded".
            number
                .ok()
                .filter(|&number| number > 10)
                .map(|number| format!("{prefix}_{number}"))
        };
        journal.facts.arch_taken = arch("sm", CU_FUNC_ATTRIBUTE_BINARY_VERSION);
        journal.facts.compiled_from = arch("compute", CU_FUNC_ATTRIBUTE_PTX_VERSION);
        result
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        // SAFETY: the module is loaded, and neither it nor its functions are used again.
        let _ = unsafe {
            match self.library {
                Some(library) => self.calls.cuLibraryUnload(library),
                None => self.calls.cuModuleUnload(self.handle),
            }
        };
    }
}
