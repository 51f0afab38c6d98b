// We look symbols up by name, so each name must mean its own version, not the newest.
#define __CUDA_API_VERSION_INTERNAL
#include <cuda.h>
