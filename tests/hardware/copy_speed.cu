// Prints the mean bytes per second of pinned copies to and from GPU 0, by the GPU's own clock.
#include <cstdio>
#include <cuda_runtime.h>

const size_t BYTES = 32 << 20;
const int REPEATS = 50;

static double speed(void *to, void *from) {
    cudaEvent_t start, stop;
    float milliseconds = 0;
    cudaEventCreate(&start);
    cudaEventCreate(&stop);
    cudaMemcpy(to, from, BYTES, cudaMemcpyDefault);
    cudaEventRecord(start);
    for (int i = 0; i < REPEATS; i++) cudaMemcpyAsync(to, from, BYTES, cudaMemcpyDefault);
    cudaEventRecord(stop);
    cudaEventSynchronize(stop);
    cudaEventElapsedTime(&milliseconds, start, stop);
    return 1e3 * BYTES * REPEATS / milliseconds;
}

int main() {
    void *host, *gpu;
    if (cudaMallocHost(&host, BYTES) || cudaMalloc(&gpu, BYTES)) return 1;
    printf("%.0f ", speed(gpu, host));
    printf("%.0f\n", speed(host, gpu));
    return cudaGetLastError();
}
