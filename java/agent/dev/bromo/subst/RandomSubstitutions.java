package dev.bromo.subst;

import java.util.concurrent.ThreadLocalRandom;

/** The unseeded generators, whose sequences Java does not specify. Each draw scrambles a count of its own. */
public final class RandomSubstitutions {
    /** 2^64 divided by the golden ratio, which spreads consecutive counts evenly. */
    private static final long GOLDEN_GAMMA = 0x9E3779B97F4A7C15L;

    private RandomSubstitutions() {}

    /** Replaces {@code ThreadLocalRandom.nextSeed}; its callers do the scrambling. */
    public static long nextSeed() {
        return Intrinsics.nextCount() * GOLDEN_GAMMA;
    }

    /** Replaces {@code Math.random} and {@code StrictMath.random}. */
    public static double random() {
        return ThreadLocalRandom.current().nextDouble();
    }

    /** Replaces the one that {@code ThreadLocalRandom} inherits, which locks the generator that all threads share. */
    public static double nextGaussian() {
        return ThreadLocalRandom.current().nextGaussian(0, 1);
    }

    /** For {@code new Random()}. */
    static long newSeed() {
        return ThreadLocalRandom.current().nextLong();
    }
}
