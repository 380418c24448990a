package java.util.stream;

/**
 * Up to 2^30 of a stream's elements, as items that may run in any order. {@link #item} is the root of every kernel,
 * and is also what the JVM runs for an item that a device hands back.
 */
abstract class BromoJob {
    final BromoSource source;
    final BromoStages stages;
    final int elements;
    /** The items are [first, first + count). */
    final int first;
    final int count;
    /** What ended the stream early. */
    volatile Throwable failure;

    BromoJob(BromoSource source, BromoStages stages, int elements, int first, int count) {
        this.source = source;
        this.stages = stages;
        this.elements = elements;
        this.first = first;
        this.count = count;
    }

    abstract void item(int index);

    /** Takes what an item threw on the JVM. */
    void fail(int index, Throwable thrown) {
        if (failure == null) {
            failure = thrown;
        }
    }

    /** Tells the compiler that no other item passes this value. */
    static int distinct(int value) {
        return value;
    }

    /** Stands for {@code isParallel} in kernels, where a nested stream runs within its item. */
    static boolean innerIsParallel() {
        return false;
    }

    /** {@code forEach}. */
    static final class ForEach extends BromoJob {
        private final Sink<Object> action;

        ForEach(BromoSource source, BromoStages stages, int elements, Sink<Object> action) {
            super(source, stages, elements, source.origin, elements);
            this.action = action;
        }

        @Override
        void item(int index) {
            source.push(index, BromoStages.wrap(stages, action));
        }
    }
}
