package java.util.stream;

import java.util.function.Supplier;

/**
 * Looks for the elements that would end a find or a match. A kernel only marks them, and has no other effect. The JVM
 * then runs the first again, to get the result.
 */
final class BromoSearch extends BromoJob {
    private final Supplier<Sink<Object>> sinks;
    private final boolean[] hits;

    BromoSearch(BromoSource source, BromoStages stages, int elements, Supplier<Sink<Object>> sinks) {
        super(source, stages, elements, source.origin, elements);
        this.sinks = sinks;
        hits = new boolean[elements];
    }

    @Override
    void item(int index) {
        Sink<Object> sink = sinks.get();
        source.push(index, BromoStages.wrap(stages, sink));
        hits[index - first] = sink.cancellationRequested();
    }

    /** The position of the first hit, or {@link #count}. Negative if an item before that is left for the JVM. */
    int firstHit() {
        int known = nextLeft(0, count);
        int at = 0;
        while (at < known && !hits[at]) {
            at++;
        }
        return at == known && known < count ? -1 : at;
    }

    @Override
    int flags() {
        return BromoLayout.JOB_HAS_RESULTS | BromoLayout.JOB_SPECULATIVE;
    }

    @Override
    void pass(int from, int end, Sink<Object> sink) {
        Sink<Object> wrapped = BromoStages.wrap(stages, sink);
        for (int at = from; at < end && !sink.cancellationRequested(); at++) {
            int stop = nextLeft(at, end);
            while (at < stop && !hits[at]) {
                at++;
            }
            if (at < end) {
                source.push(first + at, wrapped);
            }
        }
    }
}
