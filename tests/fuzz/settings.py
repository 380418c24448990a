"""The JVM flags that vary from batch to batch, so that one run takes each of the runtime's paths."""

# Their counts have no common factor, so that every pair meets.
LIMITS = ((), ("-Xcheck:jni",), ("-Dbromo.memory=8m",), (), ("-Dbromo.memory=12m", "-Xcheck:jni"), (),
          ("-Dbromo.memory=16m",))
TRACKING = ("eager", "true", "eager", "false")
HEAPS = (("-XX:+UseG1GC", "-Xmx1g"), ("-XX:+UseSerialGC", "-Xmx1g", "-Xmn8m"), ("-XX:+UseParallelGC", "-Xmx400m"))


def varied_flags(number: int, device: str, has_many_kernels: bool) -> tuple[str, ...]:
    """Those of the batch with this number. Launches are placed and cut at random in `auto`, and in some batches."""
    shuffle = (f"-Dbromo.shuffle={number + 1}",) if device == "auto" or number % 11 in (0, 3, 6) else ()
    # The JVM's optimising compiler adds half to a batch's time.
    compilers = ("-XX:TieredStopAtLevel=1",) if number % 5 != 4 else ()
    # A small budget would be full of kernels after a few programs.
    limits = [flag for flag in LIMITS[number % len(LIMITS)] if not (has_many_kernels and "memory" in flag)]
    return (*limits, *HEAPS[number % len(HEAPS)], *compilers, *shuffle,
            f"-Dbromo.tracking={TRACKING[number % len(TRACKING)]}")
