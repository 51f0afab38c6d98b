//! CUDA: devices, and loading a fatbin, a cubin or PTX.

mod calls;
mod launch;

use std::{
    ffi::{CStr, c_int, c_void},
    ptr::{null, without_provenance_mut},
};

use calls::Calls;
use cudarc::driver::sys::{
    CUdevice, CUdevice_attribute::*, CUfunction, CUfunction_attribute::*, CUjit_option::*, CUmodule,
};
pub use launch::SELF_TEST_PTX;

use super::{
    Journal, PaddedImage, Result, VendorRuntime,
    library::{or_older, output, text_at, text_in},
};
use crate::{
    driver::protocol::{Found, LoadJob},
    inventory::{Arch, Sm, Version},
    machine::Gpu,
};

/// For each log. The driver's own log never exceeds 25,600 bytes.
const LOG_BYTES: usize = 64 << 10;

pub struct Cuda {
    calls: Calls,
}

/// Loaded code, which is unloaded when this is dropped.
struct Module {
    calls: Calls,
    handle: CUmodule,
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

impl Cuda {
    pub fn open(journal: &mut Journal) -> Result<Self> {
        Calls::open(journal).map(|calls| Self { calls })
    }

    fn device(&self, ordinal: c_int) -> Result<CUdevice> {
        // SAFETY: `output` gives a valid place for the result.
        output(|device| unsafe { self.calls.cuDeviceGet(device, ordinal) })
    }

    fn gpu(&self, device: CUdevice) -> Result<Gpu> {
        let mut name = [0; 256];
        // SAFETY: the capacity is that of the buffer.
        unsafe {
            self.calls
                .cuDeviceGetName(name.as_mut_ptr(), name.len() as c_int, device)
        }?;
        let attribute = |which| {
            // SAFETY: `output` gives a valid place for the result.
            output(|value| unsafe { self.calls.cuDeviceGetAttribute(value, which, device) })
        };
        let major = attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?;
        let minor = attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?;
        Ok(Gpu::new(
            text_in(&name),
            Arch::Nvidia(Sm::plain(major as u16 * 10 + minor as u16)),
        ))
    }

    /// `link_inputs` are places in `image`, after the code itself.
    fn load_module(
        &self,
        image: &PaddedImage,
        link_inputs: &[usize],
        journal: &mut Journal,
    ) -> Result<Module> {
        let inputs: Vec<_> = (link_inputs.iter())
            .map(|&start| image.as_ptr().wrapping_byte_add(start))
            .chain([null()])
            .collect();
        let linked = LinkedFatbin::new(image.as_ptr(), inputs.as_ptr());
        let image = match link_inputs {
            [] => image.as_ptr(),
            _ => (&raw const linked).cast(),
        };
        let (mut info, mut errors) = (vec![0u8; LOG_BYTES], vec![0u8; LOG_BYTES]);
        // A number is passed in place of a pointer.
        let (mut options, mut values): (Vec<_>, Vec<*mut c_void>) = [
            (CU_JIT_INFO_LOG_BUFFER, info.as_mut_ptr().cast()),
            (
                CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES,
                without_provenance_mut::<c_void>(LOG_BYTES),
            ),
            (CU_JIT_ERROR_LOG_BUFFER, errors.as_mut_ptr().cast()),
            (
                CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES,
                without_provenance_mut(LOG_BYTES),
            ),
            (CU_JIT_LOG_VERBOSE, without_provenance_mut(1)),
        ]
        .into_iter()
        .unzip();
        // SAFETY: the image is aligned and ends in zeros. Its inputs, the arrays, which the driver
        // writes to, and the logs, which have the stated size, all outlive the call.
        let handle = output(|module| unsafe {
            let count = options.len() as u32;
            let loaded = self.calls.cuModuleLoadDataEx(
                module,
                image,
                count,
                options.as_mut_ptr(),
                values.as_mut_ptr(),
            );
            or_older(loaded, || self.calls.cuModuleLoadData(module, image))
        });
        journal.log(&text_in(&errors));
        journal.log(&text_in(&info));
        Ok(Module {
            calls: self.calls,
            handle: handle?,
        })
    }

    /// From CUDA 12.9 the driver explains a failed call in words.
    fn explained(
        &self,
        journal: &mut Journal,
        work: impl FnOnce(&mut Journal) -> Result<()>,
    ) -> Result<()> {
        // SAFETY: `output` gives a valid place for the result.
        let start = output(|position| unsafe { self.calls.cuLogsCurrent(position, 0) });
        let result = work(journal);
        if let (Err(_), Ok(mut position)) = (&result, start) {
            let (mut words, mut size) = (vec![0; LOG_BYTES], LOG_BYTES);
            // SAFETY: the size is that of the buffer.
            if unsafe {
                self.calls
                    .cuLogsDumpToMemory(&mut position, words.as_mut_ptr(), &mut size, 0)
            }
            .is_ok()
            {
                journal.log(&text_in(&words));
            }
        }
        result
    }
}

impl VendorRuntime for Cuda {
    fn initialize(&mut self, journal: &mut Journal) -> Result<()> {
        // SAFETY: `output` gives a valid place, and this call is allowed before `cuInit`.
        let version = output(|version| unsafe { self.calls.cuDriverGetVersion(version) });
        let version = version.ok().filter(|&number| number > 0);
        journal.facts.version =
            version.map(|n| Version::new((n / 1000) as u16, (n % 1000 / 10) as u16));
        journal.share_facts();
        // SAFETY: the flags must be zero, and are.
        unsafe { self.calls.cuInit(0) }
    }

    fn devices(&mut self) -> Result<Vec<Found>> {
        // SAFETY: `output` gives a valid place for the result.
        let count = output(|count| unsafe { self.calls.cuDeviceGetCount(count) })?;
        (0..count)
            .map(|ordinal| {
                Ok(Found {
                    gpu: self.gpu(self.device(ordinal)?)?,
                    pci_address: None,
                })
            })
            .collect()
    }

    fn create_context(&mut self, ordinal: usize) -> Result<()> {
        let (calls, device) = (self.calls, self.device(ordinal as c_int)?);
        // SAFETY: the device and the context are the driver's own. `cuCtxCreate` also makes it current.
        unsafe {
            let primary = output(|context| calls.cuDevicePrimaryCtxRetain(context, device));
            or_older(
                primary.and_then(|context| calls.cuCtxSetCurrent(context)),
                || output(|context| calls.cuCtxCreate_v2(context, 0, device)).map(drop),
            )
        }
    }

    fn load(&self, job: &LoadJob, image: &PaddedImage, journal: &mut Journal) -> Result<()> {
        self.explained(journal, |journal| {
            let module = self.load_module(image, &job.link_inputs, journal)?;
            module.resolve(&job.kernels, journal)?;
            job.launch
                .as_ref()
                .map_or(Ok(()), |launch| module.launch(launch, journal).map(drop))
        })
    }

    fn self_test(&self, journal: &mut Journal) -> Result<()> {
        self.explained(journal, |journal| launch::self_test(self, journal))
    }

    fn describe(&self, code: i32) -> (Option<String>, Option<String>) {
        // SAFETY: on success each call points its output at a static C string.
        unsafe {
            let name = output(|name| self.calls.cuGetErrorName(code, name));
            let text = output(|text| self.calls.cuGetErrorString(code, text));
            (
                name.ok().and_then(|name| text_at(name)),
                text.ok().and_then(|text| text_at(text)),
            )
        }
    }
}

impl Module {
    fn function(&self, name: &CStr) -> Result<CUfunction> {
        // SAFETY: the module is loaded, and the name is a C string.
        output(|function| unsafe {
            self.calls
                .cuModuleGetFunction(function, self.handle, name.as_ptr())
        })
    }

    fn resolve(&self, kernels: &[String], journal: &mut Journal) -> Result<()> {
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
        let _ = unsafe { self.calls.cuModuleUnload(self.handle) };
    }
}
