// What the literal CUDA programs share: buffers, launches, and the timing of copies and kernels.
#pragma once

#include "../native/problems.h"

#include <cuda_runtime.h>

constexpr int BLOCK = 256;

#define REQUIRE(call) require(call, #call)

inline void require(cudaError_t status, const char *call) {
    if (status != cudaSuccess) {
        std::fprintf(stderr, "%s: %s\n", call, cudaGetErrorString(status));
        std::exit(EXIT_FAILURE);
    }
}

// A host array with a device array of the same length, which is allocated outside the timed work.
template <class T> struct Buffer {
    std::vector<T> host;
    T *device = nullptr;

    explicit Buffer(size_t length) : host(length) {
        REQUIRE(cudaMalloc(&device, bytes()));
        // Poisoned, so that an element which no thread writes cannot pass for a result.
        REQUIRE(cudaMemset(device, 0xFF, bytes()));
        REQUIRE(cudaDeviceSynchronize());
    }

    Buffer(const Buffer &) = delete;
    Buffer &operator=(const Buffer &) = delete;

    ~Buffer() {
        cudaFree(device);
    }

    T &operator[](size_t index) {
        return host[index];
    }

    size_t bytes() const {
        return host.size() * sizeof(T);
    }
};

__device__ inline int stream_index() {
    return blockIdx.x * BLOCK + threadIdx.x;
}

inline int blocks_for(int items) {
    return (items + BLOCK - 1) / BLOCK;
}

// Starts one thread per item. Every kernel takes the number of items first, to stop the last block's spare threads.
template <class Kernel, class... Arguments> void launch(Kernel kernel, int items, Arguments... arguments) {
    kernel<<<blocks_for(items), BLOCK>>>(items, arguments...);
    REQUIRE(cudaGetLastError());
}

class Peer : public Run {
  public:
    Peer(int argc, char **argv) : Run(argc, argv) {
        REQUIRE(cudaEventCreate(&start));
        REQUIRE(cudaEventCreate(&stop));
    }

    template <class... T> void upload(Buffer<T> &...buffers) {
        (copy(buffers.device, buffers.host.data(), buffers.bytes(), cudaMemcpyHostToDevice), ...);
    }

    template <class... T> void download(Buffer<T> &...buffers) {
        (copy(buffers.host.data(), buffers.device, buffers.bytes(), cudaMemcpyDeviceToHost), ...);
    }

    // Times the launches of one repetition with events, and waits for them.
    template <class Launches> void kernels(Launches launches) {
        REQUIRE(cudaEventRecord(start));
        launches();
        REQUIRE(cudaEventRecord(stop));
        REQUIRE(cudaEventSynchronize(stop));
        float ms;
        REQUIRE(cudaEventElapsedTime(&ms, start, stop));
        kernel_ms.push_back(ms);
    }

    // As Check.time, with the copies' and the kernels' shares.
    template <class Reset, class Work> void time(Reset reset, Work work) {
        auto begin_repetition = [&] {
            reset();
            copy_ms.push_back(0);
        };
        Run::time(begin_repetition, work);
        std::printf("peer copy_ms %.6f\npeer kernel_ms %.6f\n", warm_median(copy_ms), warm_median(kernel_ms));
    }

    template <class Work> void time(Work work) {
        time([] {}, work);
    }

  private:
    cudaEvent_t start, stop;
    std::vector<double> copy_ms, kernel_ms;

    void copy(void *to, const void *from, size_t bytes, cudaMemcpyKind kind) {
        copy_ms.back() += clock_ms([&] {
            REQUIRE(cudaMemcpy(to, from, bytes, kind));
            // An upload from pageable memory may return before its last piece has arrived.
            REQUIRE(cudaDeviceSynchronize());
        });
    }
};
