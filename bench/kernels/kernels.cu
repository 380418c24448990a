// The explicit-kernel examples in CUDA C, and the half-precision product in cuBLAS. Timed as KernelTimes.java is: by
// the host's clock, from the first launch to the end of the wait.
#include <cublas_v2.h>
#include <cuda_fp16.h>

#include <algorithm>
#include <cfloat>
#include <chrono>
#include <cstdio>
#include <random>
#include <vector>

template <typename T> static T *random_array(size_t length, float low, float high) {
    std::minstd_rand random(1);
    std::uniform_real_distribution<float> values(low, high);
    std::vector<T> host(length);
    for (T &element : host)
        element = T(values(random));
    T *device;
    cudaMalloc(&device, length * sizeof(T));
    cudaMemcpy(device, host.data(), length * sizeof(T), cudaMemcpyHostToDevice);
    return device;
}

template <typename Work> static void measure(const char *name, Work work, int repetitions = 15, int divisor = 1) {
    std::vector<double> times;
    for (int i = 0; i < 2 * repetitions; i++) {
        auto start = std::chrono::steady_clock::now();
        work();
        if (cudaDeviceSynchronize() != cudaSuccess || cudaGetLastError() != cudaSuccess)
            exit(1);
        times.push_back(std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count());
    }
    std::sort(times.begin() + repetitions, times.end());
    printf("time %s %.6f\n", name, times[repetitions + repetitions / 2] / divisor);
}

__global__ void shift(const float *from, float *to) {
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    to[x] = from[x + 1 & 1023] + 1;
}

__global__ void advance(const char *__restrict__ from, char *__restrict__ to, int side) {
    int x = blockIdx.x * 64 + threadIdx.x, y = blockIdx.y * 4 + threadIdx.y;
    int left = x == 0 ? side - 1 : x - 1, right = x == side - 1 ? 0 : x + 1;
    int up = (y == 0 ? side - 1 : y - 1) * side, down = (y == side - 1 ? 0 : y + 1) * side, here = y * side;
    int around = from[up + left] + from[up + x] + from[up + right] + from[here + left] + from[here + right] +
                 from[down + left] + from[down + x] + from[down + right];
    to[here + x] = (around | from[here + x]) == 3;
}

__global__ void multiply(const float *__restrict__ a, const float *__restrict__ b, float *__restrict__ c, int n) {
    __shared__ float left[16][16], right[16][16];
    int x = blockIdx.x * 16 + threadIdx.x, y = blockIdx.y * 16 + threadIdx.y;
    float sum = 0;
    for (int tile = 0; tile < n / 16; tile++) {
        left[threadIdx.y][threadIdx.x] = a[y * n + tile * 16 + threadIdx.x];
        right[threadIdx.y][threadIdx.x] = b[(tile * 16 + threadIdx.y) * n + x];
        __syncthreads();
        for (int k = 0; k < 16; k++)
            sum += left[threadIdx.y][k] * right[k][threadIdx.x];
        __syncthreads();
    }
    c[y * n + x] = sum;
}

// `bodies` has the columns x, y, z and mass; `pull` has x, y and z.
__global__ void attract(const float *__restrict__ bodies, float *__restrict__ pull, int n) {
    __shared__ float4 tile[128];
    int self = blockIdx.x * 128 + threadIdx.x;
    float x = bodies[self], y = bodies[n + self], z = bodies[2 * n + self], ax = 0, ay = 0, az = 0;
    for (int round = 0; round < n / 128; round++) {
        int other = round * 128 + threadIdx.x;
        tile[threadIdx.x] = {bodies[other], bodies[n + other], bodies[2 * n + other], bodies[3 * n + other]};
        __syncthreads();
        for (int j = 0; j < 128; j++) {
            float dx = tile[j].x - x, dy = tile[j].y - y, dz = tile[j].z - z;
            float inverse = 1 / sqrtf(dx * dx + dy * dy + dz * dz + 0.05f);
            float strength = tile[j].w * inverse * inverse * inverse;
            ax += strength * dx;
            ay += strength * dy;
            az += strength * dz;
        }
        __syncthreads();
    }
    pull[self] = ax;
    pull[n + self] = ay;
    pull[2 * n + self] = az;
}

__global__ void scan_groups(const int *from, int *to, int *totals) {
    __shared__ int partial[8];
    int x = blockIdx.x * 256 + threadIdx.x, lane = threadIdx.x % 32, sum = from[x];
    for (int distance = 1; distance < 32; distance *= 2) {
        int before = __shfl_up_sync(~0U, sum, distance);
        sum += lane >= distance ? before : 0;
    }
    if (lane == 31)
        partial[threadIdx.x / 32] = sum;
    __syncthreads();
    for (unsigned earlier = 0; earlier < 8; earlier++)
        sum += earlier < threadIdx.x / 32 ? partial[earlier] : 0;
    to[x] = sum;
    if (threadIdx.x == blockDim.x - 1)
        totals[blockIdx.x] = sum;
}

__global__ void add_totals(int *to, const int *totals) {
    to[(blockIdx.x + 1) * 256 + threadIdx.x] += totals[blockIdx.x];
}

static void scan(const int *from, int *to, int *totals, int length) {
    int groups = (length + 255) / 256;
    scan_groups<<<groups, std::min(length, 256)>>>(from, to, totals);
    if (groups > 1) {
        scan(totals, totals, totals + groups, groups);
        add_totals<<<groups - 1, 256>>>(to, totals);
    }
}

__global__ void attend(const float *__restrict__ queries, const float *__restrict__ keys,
                       const float *__restrict__ values, float *__restrict__ results, int tokens) {
    __shared__ float key_tile[64 * 32], value_tile[64 * 32];
    int x = blockIdx.x * 64 + threadIdx.x;
    float query[32], mixed[32] = {}, highest = -FLT_MAX, total = 0;
    for (int f = 0; f < 32; f++)
        query[f] = queries[x * 32 + f];
    for (int round = 0; round < tokens / 64; round++) {
        for (int f = 0; f < 32; f++) {
            int at = f * 64 + threadIdx.x;
            key_tile[at] = keys[round * 64 * 32 + at];
            value_tile[at] = values[round * 64 * 32 + at];
        }
        __syncthreads();
        for (int key = 0; key < 64; key++) {
            float score = 0;
            for (int f = 0; f < 32; f++)
                score += query[f] * key_tile[key * 32 + f];
            float ratio = (float)exp((double)-fabsf(score - highest));
            float kept = score > highest ? ratio : 1, weight = score > highest ? 1 : ratio;
            highest = score > highest ? score : highest;
            total = total * kept + weight;
            for (int f = 0; f < 32; f++)
                mixed[f] = mixed[f] * kept + weight * value_tile[key * 32 + f];
        }
        __syncthreads();
    }
    for (int f = 0; f < 32; f++)
        results[x * 32 + f] = mixed[f] / total;
}

int main() {
    const size_t large = size_t(1) << 26;
    float *a = random_array<float>(large / 4, -0.5f, 0.5f), *b = random_array<float>(large / 4, -0.5f, 0.5f);
    float *c = random_array<float>(large / 4, 0, 1), *d = random_array<float>(large / 4, 0, 1);
    measure(
        "DependentDispatch",
        [&] {
            for (int i = 0; i < 1000; i++)
                shift<<<32, 32>>>(i % 2 ? c : d, i % 2 ? d : c);
        },
        20, 1000);
    measure("DispatchAndWait", [&] { shift<<<32, 32>>>(a, d); }, 5000);
    char *even = random_array<char>(2048 * 2048, 0, 1.5f), *odd = random_array<char>(2048 * 2048, 0, 1);
    measure("Life", [&] {
        for (int generation = 0; generation < 20; generation++)
            advance<<<dim3(32, 512), dim3(64, 4)>>>(generation % 2 ? odd : even, generation % 2 ? even : odd, 2048);
    });
    measure("TiledProduct", [&] { multiply<<<dim3(128, 128), dim3(16, 16)>>>(a, b, d, 2048); });
    measure("NBody", [&] { attract<<<512, 128>>>(a, d, 65536); });
    int *values = random_array<int>(large, 0, 100), *sums = random_array<int>(large + large / 128, 0, 1);
    measure("Scan", [&] { scan(values, sums, sums + large, int(large)); });
    measure("Attention", [&] { attend<<<256, 64>>>(a, b, c, d, 16384); });
    half *left = random_array<half>(large / 4, -0.5f, 0.5f), *right = random_array<half>(large / 4, -0.5f, 0.5f);
    cublasHandle_t blas;
    cublasCreate(&blas);
    const float one = 1, zero = 0;
    measure("HalfProduct", [&] {
        if (cublasGemmEx(blas, CUBLAS_OP_N, CUBLAS_OP_N, 4096, 4096, 4096, &one, right, CUDA_R_16F, 4096, left,
                         CUDA_R_16F, 4096, &zero, d, CUDA_R_32F, 4096, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT))
            exit(1);
    });
}
