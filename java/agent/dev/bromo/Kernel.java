package dev.bromo;

/** What each item of a {@link Range} does. Items run in any order, and at the same time. */
@FunctionalInterface
public interface Kernel {
    /** Does one item's work. */
    void run(KernelContext kc);
}
