// What the literal CUDA programs share: options, buffers, launches and timing. Usage: PROGRAM tiny|small|large REPS
#pragma once

#include "check.h"
#include "java_random.h"

#include <chrono>
#include <cstdlib>
#include <cuda_runtime.h>
#include <string>

constexpr int BLOCK = 256;

#define REQUIRE(call) require(call, #call)

inline void require(cudaError_t status, const char *call) {
    if (status != cudaSuccess) {
        std::fprintf(stderr, "%s: %s\n", call, cudaGetErrorString(status));
        std::exit(EXIT_FAILURE);
    }
}

template <class Work> double clock_ms(Work work) {
    auto start = std::chrono::steady_clock::now();
    work();
    return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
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

class Peer {
  public:
    Peer(int argc, char **argv) : size_name(argc > 1 ? argv[1] : "small"), reps(argc > 2 ? std::atoi(argv[2]) : 1) {
        if (reps < 1) {
            std::fprintf(stderr, "usage: %s tiny|small|large REPS\n", argv[0]);
            std::exit(EXIT_FAILURE);
        }
        REQUIRE(cudaEventCreate(&start));
        REQUIRE(cudaEventCreate(&stop));
    }

    int size(int tiny, int small, int large) const {
        return size_name == "tiny" ? tiny : size_name == "large" ? large : small;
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
        std::vector<double> total_ms;
        for (int rep = 0; rep < reps; rep++) {
            reset();
            copy_ms.push_back(0);
            total_ms.push_back(clock_ms(work));
        }
        std::printf("time %.6f %.6f\n", total_ms[0], warm_median(total_ms));
        std::printf("peer copy_ms %.6f\npeer kernel_ms %.6f\n", warm_median(copy_ms), warm_median(kernel_ms));
    }

    template <class Work> void time(Work work) {
        time([] {}, work);
    }

  private:
    std::string size_name;
    int reps;
    cudaEvent_t start, stop;
    std::vector<double> copy_ms, kernel_ms;

    void copy(void *to, const void *from, size_t bytes, cudaMemcpyKind kind) {
        copy_ms.back() += clock_ms([&] {
            REQUIRE(cudaMemcpy(to, from, bytes, kind));
            // An upload from pageable memory may return before its last piece has arrived.
            REQUIRE(cudaDeviceSynchronize());
        });
    }

    static double warm_median(const std::vector<double> &ms) {
        std::vector<double> warm(ms.begin() + ms.size() / 2, ms.end());
        std::sort(warm.begin(), warm.end());
        return warm[warm.size() / 2];
    }
};
