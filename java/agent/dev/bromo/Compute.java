package dev.bromo;

/** Host code that dispatches kernels. Bromo reads its call graph to learn which data it touches. */
@FunctionalInterface
public interface Compute {
    /** Runs on the thread that called {@link Accelerator#compute}. */
    void run(ComputeContext cc);
}
