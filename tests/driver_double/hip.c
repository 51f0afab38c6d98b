/* Stands in for HIP 5 with one GPU, whose target is overridden to gfx1030. */
#include "steer.h"

#ifdef NEEDS_DEPENDENCY
int dependency_version(void);
#define VERSION dependency_version()
#else
#define VERSION 50731921
#endif

int hipRuntimeGetVersion(int *version) { *version = VERSION; return 0; }
int hipInit(unsigned flags) { return step("INIT"); }
int hipGetDeviceCount(int *count) { *count = 1; return step("DEVICES"); }
int hipSetDevice(int device) { return step("CONTEXT"); }
int hipModuleLoadData(void **module, const void *image) { return step("LOAD"); }
int hipModuleGetFunction(void **function, void *module, const char *name) { return starts(name, "missing") ? 500 : 0; }

int hipGetDeviceProperties(char *properties, int device) {
    memset(properties, 0, 792);
    strcpy(properties, setting("DOUBLE_NAME", "Test Radeon"));
    strcpy(properties + 396, "gfx1030");
    return 0;
}

int hipDeviceGetPCIBusId(char *address, int capacity, int device) {
    snprintf(address, capacity, "0000:0C:00.0");
    return 0;
}
