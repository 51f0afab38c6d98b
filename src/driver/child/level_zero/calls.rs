//! Level Zero's entry points and structures, as `ze_api.h` declares them.
//!
//! Constants have the header's names, by which `tests/driver/headers.rs` checks them.

use std::{
    ffi::{c_char, c_void},
    ptr::null_mut,
};

use crate::driver::child::library::{Code, Handle};

pub const LOADER: &str = if cfg!(windows) {
    "ze_loader.dll"
} else {
    "libze_loader.so.1"
};
pub const ZE_INIT_FLAG_GPU_ONLY: u32 = 1;
pub const ZE_DEVICE_TYPE_GPU: u32 = 1;
pub const ZE_DEVICE_MODULE_FLAG_FP16: u32 = 1;
pub const ZE_DEVICE_MODULE_FLAG_FP64: u32 = 2;
pub const ZE_DEVICE_MODULE_FLAG_INT64_ATOMICS: u32 = 4;
pub const ZE_MODULE_FORMAT_IL_SPIRV: u32 = 0;
pub const ZE_MODULE_FORMAT_NATIVE: u32 = 1;

pub const ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES: u32 = 0x3;
pub const ZE_STRUCTURE_TYPE_DEVICE_COMPUTE_PROPERTIES: u32 = 0x4;
pub const ZE_STRUCTURE_TYPE_DEVICE_MODULE_PROPERTIES: u32 = 0x5;
pub const ZE_STRUCTURE_TYPE_CONTEXT_DESC: u32 = 0xd;
pub const ZE_STRUCTURE_TYPE_MODULE_DESC: u32 = 0x1b;
pub const ZE_STRUCTURE_TYPE_KERNEL_DESC: u32 = 0x1d;
pub const ZE_STRUCTURE_TYPE_DEVICE_IP_VERSION_EXT: u32 = 0x1000f;

pub const ZE_RESULT_ERROR_UNINITIALIZED: Code = 0x7800_0001;
pub const ERRORS: &[(Code, &str)] = &[
    (0x7000_0001, "ZE_RESULT_ERROR_DEVICE_LOST"),
    (0x7000_0002, "ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY"),
    (0x7000_0003, "ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY"),
    (0x7000_0004, "ZE_RESULT_ERROR_MODULE_BUILD_FAILURE"),
    (0x7000_0005, "ZE_RESULT_ERROR_MODULE_LINK_FAILURE"),
    (0x7000_0006, "ZE_RESULT_ERROR_DEVICE_REQUIRES_RESET"),
    (0x7000_0007, "ZE_RESULT_ERROR_DEVICE_IN_LOW_POWER_STATE"),
    (0x7001_0000, "ZE_RESULT_ERROR_INSUFFICIENT_PERMISSIONS"),
    (0x7001_0001, "ZE_RESULT_ERROR_NOT_AVAILABLE"),
    (0x7002_0000, "ZE_RESULT_ERROR_DEPENDENCY_UNAVAILABLE"),
    (
        ZE_RESULT_ERROR_UNINITIALIZED,
        "ZE_RESULT_ERROR_UNINITIALIZED",
    ),
    (0x7800_0002, "ZE_RESULT_ERROR_UNSUPPORTED_VERSION"),
    (0x7800_0003, "ZE_RESULT_ERROR_UNSUPPORTED_FEATURE"),
    (0x7800_0004, "ZE_RESULT_ERROR_INVALID_ARGUMENT"),
    (0x7800_0005, "ZE_RESULT_ERROR_INVALID_NULL_HANDLE"),
    (0x7800_0007, "ZE_RESULT_ERROR_INVALID_NULL_POINTER"),
    (0x7800_0008, "ZE_RESULT_ERROR_INVALID_SIZE"),
    (0x7800_000c, "ZE_RESULT_ERROR_INVALID_ENUMERATION"),
    (0x7800_000d, "ZE_RESULT_ERROR_UNSUPPORTED_ENUMERATION"),
    (0x7800_000f, "ZE_RESULT_ERROR_INVALID_NATIVE_BINARY"),
    (0x7800_0011, "ZE_RESULT_ERROR_INVALID_KERNEL_NAME"),
    (0x7800_0018, "ZE_RESULT_ERROR_INVALID_MODULE_UNLINKED"),
    (0x7fff_fffe, "ZE_RESULT_ERROR_UNKNOWN"),
];

/// Every structure starts with its type and a link to an extension.
#[repr(C)]
pub struct Tagged<T> {
    pub kind: u32,
    pub next: *mut c_void,
    pub body: T,
}

#[repr(C)]
pub struct DeviceProperties {
    pub kind: u32,
    pub vendor: u32,
    pub unused: [u32; 22],
    pub name: [u8; 256],
}

#[repr(C)]
#[derive(Default)]
pub struct ComputeProperties {
    pub unused: [u32; 8],
    pub sub_group_size_count: u32,
    pub sub_group_sizes: [u32; 8],
}

#[repr(C)]
#[derive(Default)]
pub struct ModuleProperties {
    pub spirv_version: u32,
    pub flags: u32,
    pub unused: [u32; 9],
}

#[repr(C)]
pub struct ModuleDescription {
    pub format: u32,
    pub size: usize,
    pub bytes: *const c_void,
    pub options: *const c_char,
    pub constants: *const c_void,
}

#[repr(C)]
pub struct KernelDescription {
    pub flags: u32,
    pub name: *const c_char,
}

impl<T> Tagged<T> {
    pub fn new(kind: u32, body: T) -> Self {
        Self {
            kind,
            next: null_mut(),
            body,
        }
    }
}

entry_points! {
    fn zeInit(flags: u32) -> Code;
    fn zeDriverGet(count: *mut u32, drivers: *mut Handle) -> Code;
    fn zeDeviceGet(driver: Handle, count: *mut u32, devices: *mut Handle) -> Code;
    fn zeDeviceGetProperties(device: Handle, properties: *mut Tagged<DeviceProperties>) -> Code;
    fn zeDeviceGetComputeProperties(device: Handle, properties: *mut Tagged<ComputeProperties>) -> Code;
    fn zeDeviceGetModuleProperties(device: Handle, properties: *mut Tagged<ModuleProperties>) -> Code;
    fn zeContextCreate(driver: Handle, flags: *const Tagged<u32>, context: *mut Handle) -> Code;
    fn zeModuleCreate(
        context: Handle,
        device: Handle,
        description: *const Tagged<ModuleDescription>,
        module: *mut Handle,
        log: *mut Handle,
    ) -> Code;
    fn zeModuleDestroy(module: Handle) -> Code;
    fn zeModuleBuildLogGetString(log: Handle, size: *mut usize, text: *mut u8) -> Code;
    fn zeModuleBuildLogDestroy(log: Handle) -> Code;
    fn zeModuleGetKernelNames(module: Handle, count: *mut u32, names: *mut *mut c_char) -> Code;
    fn zeKernelCreate(module: Handle, description: *const Tagged<KernelDescription>, kernel: *mut Handle) -> Code;
    fn zeKernelDestroy(kernel: Handle) -> Code;
}
