#define __HIP_PLATFORM_AMD__
#include <hip/hip_runtime_api.h>

// A header declares one of the two. From HIP 6, it makes the older name stand for the newer.
#ifndef hipGetDeviceProperties
#define hipGetDevicePropertiesR0600 hipGetDeviceProperties
#endif

template <> constexpr bool stands_for<Properties, hipDeviceProp_t> = true;
static_assert(sizeof(Properties) >= sizeof(hipDeviceProp_t) && alignof(Properties) >= alignof(hipDeviceProp_t));
SAME_FIELD(Properties, name, hipDeviceProp_t, name);
