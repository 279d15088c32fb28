// Prints what the CUDA runtime says of each GPU, under the probe's field names.
#include <cstdio>
#include <cuda_runtime.h>

static int attribute(cudaDeviceAttr name, int device) {
    int value = -1;
    cudaDeviceGetAttribute(&value, name, device);
    return value;
}

#define NUMBER(field, value) printf("\"" field "\": %lld, ", (long long)(value))
#define FLAG(field, value) printf("\"" field "\": %s, ", (value) ? "true" : "false")
#define PAIR(field, v) printf("\"" field "\": [%d, %d], ", v[0], v[1])
#define TRIPLE(field, v) printf("\"" field "\": [%d, %d, %d], ", v[0], v[1], v[2])

int main() {
    int count, driver, runtime;
    if (cudaGetDeviceCount(&count)) return 1;
    cudaDriverGetVersion(&driver);
    cudaRuntimeGetVersion(&runtime);
    printf("{\"driver_version\": \"%d.%d\", \"runtime_version\": \"%d.%d\", \"devices\": [",
           driver / 1000, driver % 1000 / 10, runtime / 1000, runtime % 1000 / 10);
    for (int n = 0; n < count; n++) {
        const char *modes[] = {"default", "exclusive_thread", "prohibited", "exclusive_process"};
        cudaDeviceProp p;
        cudaGetDeviceProperties(&p, n);
        printf("%s{\"name\": \"%s\", ", n ? ", " : "", p.name);
        printf("\"compute_capability\": \"%d.%d\", ", p.major, p.minor);
        printf("\"pci_address\": \"%04x:%02x:%02x\", ", p.pciDomainID, p.pciBusID, p.pciDeviceID);
        printf("\"compute_mode\": \"%s\", ", modes[attribute(cudaDevAttrComputeMode, n)]);
        NUMBER("memory_bytes", p.totalGlobalMem);
        NUMBER("multiprocessors", p.multiProcessorCount);
        NUMBER("clock_khz", attribute(cudaDevAttrClockRate, n));
        NUMBER("memory_clock_khz", attribute(cudaDevAttrMemoryClockRate, n));
        NUMBER("memory_bus_bits", p.memoryBusWidth);
        NUMBER("l2_cache_bytes", p.l2CacheSize);
        NUMBER("max_texture_1d", p.maxTexture1D);
        PAIR("max_texture_2d", p.maxTexture2D);
        TRIPLE("max_texture_3d", p.maxTexture3D);
        PAIR("max_layered_texture_1d", p.maxTexture1DLayered);
        TRIPLE("max_layered_texture_2d", p.maxTexture2DLayered);
        NUMBER("constant_memory_bytes", p.totalConstMem);
        NUMBER("shared_memory_per_block_bytes", p.sharedMemPerBlock);
        NUMBER("shared_memory_per_multiprocessor_bytes", p.sharedMemPerMultiprocessor);
        NUMBER("registers_per_block", p.regsPerBlock);
        NUMBER("warp_size", p.warpSize);
        NUMBER("max_threads_per_multiprocessor", p.maxThreadsPerMultiProcessor);
        NUMBER("max_threads_per_block", p.maxThreadsPerBlock);
        TRIPLE("max_block_size", p.maxThreadsDim);
        TRIPLE("max_grid_size", p.maxGridSize);
        NUMBER("max_pitch_bytes", p.memPitch);
        NUMBER("texture_alignment_bytes", p.textureAlignment);
        NUMBER("surface_alignment_bytes", p.surfaceAlignment);
        NUMBER("copy_engines", p.asyncEngineCount);
        FLAG("concurrent_copy_and_kernel", attribute(cudaDevAttrGpuOverlap, n));
        FLAG("kernel_time_limit", attribute(cudaDevAttrKernelExecTimeout, n));
        FLAG("integrated", p.integrated);
        FLAG("can_map_host_memory", p.canMapHostMemory);
        FLAG("ecc_enabled", p.ECCEnabled);
        FLAG("unified_addressing", p.unifiedAddressing);
        FLAG("managed_memory", p.managedMemory);
        FLAG("compute_preemption", p.computePreemptionSupported);
        FLAG("cooperative_launch", p.cooperativeLaunch);
        printf("\"index\": %d}", n);
    }
    puts("]}");
}
