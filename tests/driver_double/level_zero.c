/* Stands in for the Level Zero loader with one dg2-g10. Fields are reached by their offsets in ze_api.h. */
#include "steer.h"

#define FIELD(type, base, offset) (*(type *)((char *)(base) + (offset)))
#define EXPECT_TAG(base, tag) if (FIELD(uint32_t, base, 0) != (tag)) return 0x78000004

static char object;

static int one(uint32_t *count, void **items, void *item) {
    *count = 1;
    if (items) *items = item;
    return 0;
}

int zeInit(uint32_t flags) { return step("INIT"); }
int zeDriverGet(uint32_t *count, void **drivers) { return one(count, drivers, &object); }
int zeDeviceGet(void *driver, uint32_t *count, void **devices) { return one(count, devices, &object); }
int zeModuleGetKernelNames(void *module, uint32_t *count, void **names) { return one(count, names, "add_one"); }
int zeKernelDestroy(void *kernel) { return 0; }

int zeDeviceGetProperties(void *device, void *properties) {
    void *extension = FIELD(void *, properties, 8);
    EXPECT_TAG(properties, 0x3);
    EXPECT_TAG(extension, 0x1000f);
    FIELD(uint32_t, properties, 16) = 1;
    FIELD(uint32_t, properties, 20) = 0x8086;
    strcpy(&FIELD(char, properties, 112), "Test Arc");
    FIELD(uint32_t, extension, 16) = 12 << 22 | 55 << 14 | 8;
    return 0;
}

int zeDeviceGetComputeProperties(void *device, void *properties) {
    const uint32_t count_and_sizes[] = {3, 8, 16, 32};
    EXPECT_TAG(properties, 0x4);
    memcpy(&FIELD(char, properties, 48), count_and_sizes, sizeof count_and_sizes);
    return 0;
}

int zeDeviceGetModuleProperties(void *device, void *properties) {
    EXPECT_TAG(properties, 0x5);
    FIELD(uint32_t, properties, 20) = 1 | 4;
    return 0;
}

int zeContextCreate(void *driver, void *description, void **context) {
    EXPECT_TAG(description, 0xd);
    return step("CONTEXT");
}

/* The log repeats the build options. */
int zeModuleCreate(void *context, void *device, void *description, void **module, char **log) {
    EXPECT_TAG(description, 0x1b);
    *module = &object;
    *log = strdup(FIELD(char *, description, 40));
    return FIELD(uint32_t, description, 16) ? 0x7800000f : step("LOAD");
}

int zeModuleBuildLogGetString(char *log, size_t *size, char *text) {
    *size = strlen(log) + 1;
    if (text) strcpy(text, log);
    return 0;
}

int zeKernelCreate(void *module, void *description, void **kernel) {
    EXPECT_TAG(description, 0x1d);
    return strcmp(FIELD(char *, description, 24), "add_one") ? 0x78000011 : step("RESOLVE");
}
