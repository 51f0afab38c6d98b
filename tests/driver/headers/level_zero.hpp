#include <level_zero/ze_api.h>

#define SAME_STRUCTURE(Body, Theirs) \
    template <> constexpr bool stands_for<Tagged<Body>, Theirs> = true; \
    static_assert(sizeof(Tagged<Body>) == sizeof(Theirs) && alignof(Tagged<Body>) == alignof(Theirs)); \
    SAME_FIELD(Tagged<Body>, kind, Theirs, stype); \
    SAME_FIELD(Tagged<Body>, next, Theirs, pNext)

SAME_STRUCTURE(DeviceProperties, ze_device_properties_t);
SAME_FIELD(Tagged<DeviceProperties>, body.kind, ze_device_properties_t, type);
SAME_FIELD(Tagged<DeviceProperties>, body.vendor, ze_device_properties_t, vendorId);
SAME_FIELD(Tagged<DeviceProperties>, body.name, ze_device_properties_t, name);

SAME_STRUCTURE(ComputeProperties, ze_device_compute_properties_t);
SAME_FIELD(Tagged<ComputeProperties>, body.sub_group_size_count, ze_device_compute_properties_t, numSubGroupSizes);
SAME_FIELD(Tagged<ComputeProperties>, body.sub_group_sizes, ze_device_compute_properties_t, subGroupSizes);

SAME_STRUCTURE(ModuleProperties, ze_device_module_properties_t);
SAME_FIELD(Tagged<ModuleProperties>, body.spirv_version, ze_device_module_properties_t, spirvVersionSupported);
SAME_FIELD(Tagged<ModuleProperties>, body.flags, ze_device_module_properties_t, flags);

SAME_STRUCTURE(ModuleDescription, ze_module_desc_t);
SAME_FIELD(Tagged<ModuleDescription>, body.format, ze_module_desc_t, format);
SAME_FIELD(Tagged<ModuleDescription>, body.size, ze_module_desc_t, inputSize);
SAME_FIELD(Tagged<ModuleDescription>, body.bytes, ze_module_desc_t, pInputModule);
SAME_FIELD(Tagged<ModuleDescription>, body.options, ze_module_desc_t, pBuildFlags);
SAME_FIELD(Tagged<ModuleDescription>, body.constants, ze_module_desc_t, pConstants);

SAME_STRUCTURE(KernelDescription, ze_kernel_desc_t);
SAME_FIELD(Tagged<KernelDescription>, body.flags, ze_kernel_desc_t, flags);
SAME_FIELD(Tagged<KernelDescription>, body.name, ze_kernel_desc_t, pKernelName);

SAME_STRUCTURE(u32, ze_context_desc_t);
SAME_FIELD(Tagged<u32>, body, ze_context_desc_t, flags);

#ifdef ZE_DEVICE_IP_VERSION_EXT_NAME
SAME_STRUCTURE(u32, ze_device_ip_version_ext_t);
SAME_FIELD(Tagged<u32>, body, ze_device_ip_version_ext_t, ipVersion);
#else
// Debian 12's header is older than this extension. The value is that of Level Zero 1.32.
#define ZE_STRUCTURE_TYPE_DEVICE_IP_VERSION_EXT 0x1000f
#endif
