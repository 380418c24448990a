// What the hosts of the ISPC programs share: buffers, and the task system that ISPC's `launch` calls.
// Each program includes this once, after the header that ISPC made from its kernels.
#pragma once

#include "../native/problems.h"

#include <omp.h>

template <class T> struct Buffer {
    std::vector<T> host;

    explicit Buffer(size_t length) : host(length) {
    }

    T &operator[](size_t index) {
        return host[index];
    }

    T *data() {
        return host.data();
    }
};

class Peer : public Run {
  public:
    Peer(int argc, char **argv) : Run(argc, argv) {
        std::printf("peer device %d threads of %d lanes\n", omp_get_max_threads(), ispc::gang_size());
    }
};

// A launch runs to its end before it returns. Every exported function launches once, so its handle is simply the
// memory that holds that launch's arguments.
extern "C" {

void *ISPCAlloc(void **handle, int64_t size, int32_t alignment) {
    *handle = std::aligned_alloc(alignment, (size + alignment - 1) / alignment * alignment);
    if (*handle == nullptr) {
        std::abort();
    }
    return *handle;
}

void ISPCLaunch(void **, void *function, void *arguments, int count, int, int) {
    using Task = void (*)(void *, int thread, int threads, int task, int tasks, int x, int y, int z, int width,
                          int height, int depth);
    Task run = reinterpret_cast<Task>(function);
#pragma omp parallel for schedule(dynamic)
    for (int task = 0; task < count; task++) {
        run(arguments, omp_get_thread_num(), omp_get_num_threads(), task, count, task, 0, 0, count, 1, 1);
    }
}

void ISPCSync(void *handle) {
    std::free(handle);
}
}
