package dev.bromo;

import java.util.stream.BromoAccelerator;

/** What the call graph of one class of {@link Compute} shows (src/front/call_graph.h). */
final class EntryPoint {
    private static final int ARRAYS = 0xFF;
    private static final int SYNCHRONIZES = 1 << 8;
    private static final int ORDERED = 1 << 9;
    private static final int STREAM = 1 << 10;
    private static final int DISPATCHES = 1 << 11;
    private static final int READS_BUFFER = 1 << 12;
    private static final int WRITES_BUFFER = 1 << 13;
    private static final int MAY_DISPATCH = 1 << 14;
    /** A graph that keeps going out of date is given up for the worst case. */
    private static final int MOST_ANALYSES = 8;

    private static final ClassValue<EntryPoint> KNOWN = new ClassValue<>() {
        @Override
        protected EntryPoint computeValue(Class<?> type) {
            return new EntryPoint();
        }
    };

    private int analyses;
    private long analysis;

    private EntryPoint() {}

    static int effectsOf(Compute compute) {
        return KNOWN.get(compute.getClass()).effects(compute.getClass());
    }

    private synchronized int effects(Class<?> type) {
        if (analyses == 0 || !BromoAccelerator.holds((int) (analysis >> 32))) {
            if (analyses == MOST_ANALYSES) {
                return -1;
            }
            analyses++;
            analysis = BromoAccelerator.analyze(type);
        }
        return (int) analysis;
    }

    /** The cells of the arrays that the host code leaves alone. Another thread could be told to touch any. */
    static int untouchedCells(int effects) {
        return (effects & (STREAM | SYNCHRONIZES)) != 0 ? 0 : ~effects & ARRAYS;
    }

    static boolean isQuiet(int effects) {
        return (effects & (ARRAYS | SYNCHRONIZES | ORDERED)) == 0;
    }

    static boolean onlyDispatches(int effects) {
        return isQuiet(effects) && (effects & (READS_BUFFER | WRITES_BUFFER)) == 0;
    }

    static void requireKernel(Compute compute, int effects) {
        if ((effects & (DISPATCHES | MAY_DISPATCH)) == 0) {
            String title = BromoAccelerator.describe(compute.getClass(), false).lines().findFirst().orElse("");
            throw new KernelException("no kernel is dispatched by " + title.split(",")[0] + Group.caller());
        }
    }
}
