// The command line and the timing of a native peer, as Check.java has them. Usage: PROGRAM tiny|small|large REPS
#pragma once

#include "check.h"
#include "java_random.h"

#include <chrono>
#include <cstdlib>
#include <string>

template <class Work> double clock_ms(Work work) {
    auto start = std::chrono::steady_clock::now();
    work();
    return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
}

inline double warm_median(const std::vector<double> &ms) {
    std::vector<double> warm(ms.begin() + ms.size() / 2, ms.end());
    std::sort(warm.begin(), warm.end());
    return warm[warm.size() / 2];
}

class Run {
  public:
    Run(int argc, char **argv) : size_name(argc > 1 ? argv[1] : "small"), reps(argc > 2 ? std::atoi(argv[2]) : 1) {
        if (reps < 1) {
            std::fprintf(stderr, "usage: %s tiny|small|large REPS\n", argv[0]);
            std::exit(EXIT_FAILURE);
        }
    }

    int size(int tiny, int small, int large) const {
        return size_name == "tiny" ? tiny : size_name == "large" ? large : small;
    }

    template <class Reset, class Work> void time(Reset reset, Work work) const {
        std::vector<double> ms;
        for (int rep = 0; rep < reps; rep++) {
            reset();
            ms.push_back(clock_ms(work));
        }
        std::printf("time %.6f %.6f\n", ms[0], warm_median(ms));
    }

    template <class Work> void time(Work work) const {
        time([] {}, work);
    }

  private:
    std::string size_name;
    int reps;
};
