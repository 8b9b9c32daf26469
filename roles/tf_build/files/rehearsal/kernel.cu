#include <cuda_runtime.h>

#include <vector>

__global__ void Twice(float* numbers) { numbers[threadIdx.x] *= 2; }

extern "C" void Launch(float* numbers) { Twice<<<1, std::vector<int>(32).size()>>>(numbers); }
