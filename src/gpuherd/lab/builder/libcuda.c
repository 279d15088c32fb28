/* The lab's CUDA driver. It answers from the node's real state, with the caller's credentials. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "gpu.h" /* generated from the profile */
#include "ptx.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))

enum { OK = 0, INVALID_VALUE = 1, OUT_OF_MEMORY = 2, NOT_INITIALIZED = 3, NO_DEVICE = 100,
       INVALID_DEVICE = 101, INVALID_CONTEXT = 201, INVALID_PTX = 218, NOT_FOUND = 500 };

static const struct { int code; const char *name, *text; } ERRORS[] = {
    {0, "CUDA_SUCCESS", "no error"},
    {1, "CUDA_ERROR_INVALID_VALUE", "invalid argument"},
    {2, "CUDA_ERROR_OUT_OF_MEMORY", "out of memory"},
    {3, "CUDA_ERROR_NOT_INITIALIZED", "initialization error"},
    {100, "CUDA_ERROR_NO_DEVICE", "no CUDA-capable device is detected"},
    {101, "CUDA_ERROR_INVALID_DEVICE", "invalid device ordinal"},
    {201, "CUDA_ERROR_INVALID_CONTEXT", "invalid device context"},
    {218, "CUDA_ERROR_INVALID_PTX", "a PTX JIT compilation failed"},
    {500, "CUDA_ERROR_NOT_FOUND", "named symbol not found"},
    {801, "CUDA_ERROR_NOT_SUPPORTED", "operation not supported"},
    {999, "CUDA_ERROR_UNKNOWN", "unknown error"},
};

static int initialized, contexts;

static int describe(int code, const char **out, int by_name) {
    *out = NULL;
    for (size_t i = 0; i < COUNT(ERRORS); i++)
        if (ERRORS[i].code == code) *out = by_name ? ERRORS[i].name : ERRORS[i].text;
    return *out ? OK : INVALID_VALUE;
}
int cuGetErrorName(int code, const char **out) { return describe(code, out, 1); }
int cuGetErrorString(int code, const char **out) { return describe(code, out, 0); }

/* The descriptor stays open, as a real driver's does: that is how a GPU in use shows. */
static int hold(const char *path) {
    if (strncmp(path, "/dev/", 5) != 0) return access(path, F_OK) == 0;
    if (open(path, O_RDWR | O_CLOEXEC) >= 0) return 1;
    /* ENXIO comes after every permission check, and only says that no hardware is behind it. */
    return errno == ENXIO && open(path, O_PATH | O_CLOEXEC) >= 0;
}

/* The list counts up to its first invalid entry, and a repeated entry spoils all of it. */
static int check_visible_devices(void) {
    const char *list = getenv("CUDA_VISIBLE_DEVICES");
    int listed = 0;
    if (!list) return OK;
    for (char *end; strtol(list, &end, 10) == 0 && end != list; list = end + 1) {
        if (listed++) return INVALID_DEVICE;
        if (*end != ',') break;
    }
    return listed ? OK : NO_DEVICE;
}

int cuInit(unsigned flags) {
    if (flags) return INVALID_VALUE;
    if (initialized) return OK;
    for (size_t i = 0; i < COUNT(OPENS); i++)
        if (!hold(OPENS[i].path)) return OPENS[i].error;
    int status = check_visible_devices();
    initialized = status == OK;
    return status;
}

static int check_device(int device) {
    return !initialized ? NOT_INITIALIZED : device ? INVALID_DEVICE : OK;
}
static int check_context(void) { return contexts ? OK : INVALID_CONTEXT; }

int cuDriverGetVersion(int *version) { *version = DRIVER_API; return OK; }
int cuDeviceGetCount(int *count) { *count = initialized; return check_device(0); }
int cuDeviceGet(int *device, int ordinal) { *device = ordinal; return check_device(ordinal); }
int cuDeviceTotalMem_v2(size_t *bytes, int device) { *bytes = GPU_MEMORY; return check_device(device); }
int cuDeviceGetName(char *name, int size, int device) {
    snprintf(name, size, "%s", GPU_NAME);
    return check_device(device);
}
int cuDeviceGetAttribute(int *value, int attribute, int device) {
    for (size_t i = 0; i < COUNT(ATTRIBUTES); i++)
        if (ATTRIBUTES[i].id == attribute) {
            *value = ATTRIBUTES[i].value;
            return check_device(device);
        }
    return INVALID_VALUE;
}
int cuDeviceComputeCapability(int *major, int *minor, int device) {
    cuDeviceGetAttribute(major, 75, device);
    return cuDeviceGetAttribute(minor, 76, device);
}

int cuCtxCreate_v2(void **context, unsigned flags, int device) {
    int status = check_device(device);
    *context = &contexts;
    contexts += status == OK;
    return status;
}
int cuCtxDestroy_v2(void *context) { return contexts ? (contexts--, OK) : INVALID_CONTEXT; }
int cuCtxDetach(void *context) { return cuCtxDestroy_v2(context); }
int cuCtxPushCurrent_v2(void *context) { return check_context(); }
int cuCtxPopCurrent_v2(void **context) { if (context) *context = &contexts; return check_context(); }
int cuCtxGetDevice(int *device) { *device = 0; return check_context(); }
int cuCtxSynchronize(void) { return check_context(); }

int cuMemAlloc_v2(void **memory, size_t size) {
    if (!contexts) return INVALID_CONTEXT;
    return (*memory = malloc(size)) ? OK : OUT_OF_MEMORY;
}
int cuMemFree_v2(void *memory) { free(memory); return OK; }
int cuMemcpyHtoD_v2(void *to, const void *from, size_t size) { memcpy(to, from, size); return check_context(); }
int cuMemcpyDtoH_v2(void *to, const void *from, size_t size) { memcpy(to, from, size); return check_context(); }

int cuModuleLoadData(struct ptx **module, const char *text) {
    if (!contexts) return INVALID_CONTEXT;
    return (*module = ptx_parse(text)) ? OK : INVALID_PTX;
}
int cuModuleLoadDataEx(struct ptx **module, const char *text, unsigned count, int *options, void **values) {
    enum { INFO_LOG_SIZE = 4, ERROR_LOG_SIZE = 6 };
    for (unsigned i = 0; i < count; i++)
        if (options[i] == INFO_LOG_SIZE || options[i] == ERROR_LOG_SIZE) values[i] = 0;
    return cuModuleLoadData(module, text);
}
int cuModuleUnload(struct ptx *module) { free(module); return OK; }
int cuModuleGetFunction(struct ptx **function, struct ptx *module, const char *name) {
    *function = module;
    return strcmp(ptx_entry(module), name) ? NOT_FOUND : OK;
}
int cuFuncSetBlockShape(struct ptx *function, int x, int y, int z) { return OK; }

int cuLaunchKernel(struct ptx *function, unsigned blocks, unsigned blocks_y, unsigned blocks_z,
                   unsigned threads, unsigned threads_y, unsigned threads_z, unsigned shared,
                   void *stream, void **parameters, void **extra) {
    if (!contexts) return INVALID_CONTEXT;
    if (blocks_y * blocks_z * threads_y * threads_z != 1) return INVALID_VALUE;
    /* PyCUDA passes one packed buffer, as the value of the first pair in extra. */
    uint64_t argument = *(uintptr_t *)(parameters ? parameters[0] : extra[1]);
    for (unsigned block = 0; block < blocks; block++)
        for (unsigned thread = 0; thread < threads; thread++)
            ptx_run(function, argument, block, threads, thread);
    return OK;
}
