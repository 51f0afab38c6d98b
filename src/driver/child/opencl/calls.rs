//! OpenCL's entry points and constants, as `cl.h` and `cl_ext.h` declare them.
//!
//! Constants have the headers' names, by which `tests/driver/headers.rs` checks them.

use std::ffi::{c_char, c_void};

use crate::driver::child::library::{Code, Handle};

pub const LOADER: &str = if cfg!(windows) {
    "OpenCL.dll"
} else {
    "libOpenCL.so.1"
};

pub const CL_DEVICE_TYPE_CPU: u64 = 1 << 1;
pub const CL_DEVICE_TYPE_GPU: u64 = 1 << 2;
pub const CL_PLATFORM_NAME: u32 = 0x0902;
pub const CL_DEVICE_VENDOR_ID: u32 = 0x1001;
pub const CL_DEVICE_NAME: u32 = 0x102b;
pub const CL_DEVICE_EXTENSIONS: u32 = 0x1030;
pub const CL_DEVICE_IL_VERSION: u32 = 0x105b;
pub const CL_DEVICE_SUB_GROUP_SIZES_INTEL: u32 = 0x4108;
pub const CL_DEVICE_IP_VERSION_INTEL: u32 = 0x4250;
pub const CL_PROGRAM_KERNEL_NAMES: u32 = 0x1168;
pub const CL_PROGRAM_BUILD_LOG: u32 = 0x1183;

pub const CL_PLATFORM_NOT_FOUND_KHR: Code = -1001;
pub const ERRORS: &[(Code, &str)] = &[
    (-2, "CL_DEVICE_NOT_AVAILABLE"),
    (-3, "CL_COMPILER_NOT_AVAILABLE"),
    (-5, "CL_OUT_OF_RESOURCES"),
    (-6, "CL_OUT_OF_HOST_MEMORY"),
    (-11, "CL_BUILD_PROGRAM_FAILURE"),
    (-30, "CL_INVALID_VALUE"),
    (-32, "CL_INVALID_PLATFORM"),
    (-33, "CL_INVALID_DEVICE"),
    (-34, "CL_INVALID_CONTEXT"),
    (-42, "CL_INVALID_BINARY"),
    (-43, "CL_INVALID_BUILD_OPTIONS"),
    (-44, "CL_INVALID_PROGRAM"),
    (-45, "CL_INVALID_PROGRAM_EXECUTABLE"),
    (-46, "CL_INVALID_KERNEL_NAME"),
    (-47, "CL_INVALID_KERNEL_DEFINITION"),
    (-59, "CL_INVALID_OPERATION"),
    (CL_PLATFORM_NOT_FOUND_KHR, "CL_PLATFORM_NOT_FOUND_KHR"),
];

entry_points! {
    fn clGetPlatformIDs(capacity: u32, platforms: *mut Handle, count: *mut u32) -> Code;
    fn clGetPlatformInfo(platform: Handle, what: u32, capacity: usize, value: *mut u8, size: *mut usize) -> Code;
    fn clGetDeviceIDs(platform: Handle, kind: u64, capacity: u32, devices: *mut Handle, count: *mut u32) -> Code;
    fn clGetDeviceInfo(device: Handle, what: u32, capacity: usize, value: *mut u8, size: *mut usize) -> Code;
    fn clCreateContext(
        properties: *const isize,
        count: u32,
        devices: *const Handle,
        callback: *const c_void,
        data: *mut c_void,
        code: *mut Code,
    ) -> Handle;
    fn clCreateProgramWithIL(context: Handle, bytes: *const c_void, size: usize, code: *mut Code) -> Handle;
    fn clCreateProgramWithBinary(
        context: Handle,
        count: u32,
        devices: *const Handle,
        sizes: *const usize,
        binaries: *const *const c_void,
        statuses: *mut Code,
        code: *mut Code,
    ) -> Handle;
    fn clBuildProgram(
        program: Handle,
        count: u32,
        devices: *const Handle,
        options: *const c_char,
        callback: *const c_void,
        data: *mut c_void,
    ) -> Code;
    fn clGetProgramInfo(program: Handle, what: u32, capacity: usize, value: *mut u8, size: *mut usize) -> Code;
    fn clGetProgramBuildInfo(
        program: Handle,
        device: Handle,
        what: u32,
        capacity: usize,
        value: *mut u8,
        size: *mut usize,
    ) -> Code;
    fn clReleaseProgram(program: Handle) -> Code;
    fn clCreateKernel(program: Handle, name: *const c_char, code: *mut Code) -> Handle;
    fn clReleaseKernel(kernel: Handle) -> Code;
}
