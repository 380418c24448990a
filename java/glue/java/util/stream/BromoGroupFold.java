package java.util.stream;

import java.util.stream.ReduceOps.AccumulatingSink;

/**
 * A reduction that finishes on a GPU. An item is a group of lanes, which each fold a few elements and then combine
 * their sinks as a tree, in order. Only one sink for each group comes home. On the JVM an item has one lane.
 */
abstract class BromoGroupFold extends BromoFold {
    private static final int LANES = 256;
    /** Enough to fill any GPU. */
    private static final int GROUPS = 1024;
    /** The JVM runs all of an item that faults, on one thread. */
    private static final int LARGEST_ITEM = 1 << 16;

    private BromoGroupFold(BromoSource source, BromoStages stages, int elements, ReduceOps.ReduceOp op) {
        super(source, stages, elements, op, null,
                Math.min(elements / LANES, Math.max(GROUPS, elements / LARGEST_ITEM)));
    }

    static BromoFold of(BromoSource source, BromoStages stages, int elements, ReduceOps.ReduceOp op, boolean anyOrder) {
        return anyOrder ? new Interleaved(source, stages, elements, op) : new Ordered(source, stages, elements, op);
    }

    /** Leaves what all the lanes have folded in the first one's sink. */
    @SuppressWarnings("unchecked")
    static void combineLanes(AccumulatingSink<Object, Object> partial, int lane) {
        for (int distance = 1; distance < BromoLanes.lanes(LANES); distance *= 2) {
            Object later = BromoLanes.sinkOfLane(partial, lane + distance & LANES - 1);
            if ((lane & 2 * distance - 1) == 0) {
                partial.combine((AccumulatingSink<Object, Object>) later);
            }
        }
    }

    /** Neighbouring lanes take neighbouring runs of elements, which are so short that their loads coalesce. */
    private static final class Ordered extends BromoGroupFold {
        /** Of doubles, a sector of a GPU's cache. Shorter runs would spend most of their time combining. */
        private static final int RUN = 4;

        private final int runsPerItem;
        private final int runLength;
        /** So many of the first runs have one element more. */
        private final int longRuns;

        Ordered(BromoSource source, BromoStages stages, int elements, ReduceOps.ReduceOp op) {
            super(source, stages, elements, op);
            runsPerItem = Math.max(1, elements / count / (LANES * RUN)) * LANES;
            runLength = elements / (count * runsPerItem);
            longRuns = elements % (count * runsPerItem);
        }

        @Override
        void item(int index) {
            int lane = BromoLanes.lane(LANES);
            AccumulatingSink<Object, Object> total = newSink();
            int done = 0;
            do {
                int run = index * runsPerItem + done + lane;
                int start = run * runLength + Math.min(run, longRuns);
                int end = Math.min(elements, start + runLength + (run < longRuns ? 1 : 0));
                AccumulatingSink<Object, Object> partial = fold(start, end, 1);
                combineLanes(partial, lane);
                if (lane == 0) {
                    total.combine(partial);
                }
                done += BromoLanes.lanes(LANES);
            } while (done < runsPerItem);
            if (lane == 0) {
                partials[index] = total;
            }
        }
    }

    /** Neighbouring lanes take neighbouring elements. */
    private static final class Interleaved extends BromoGroupFold {
        /** Each item has so many rows of an element for each lane, and the first few have one more. */
        private final int rows;
        private final int longItems;

        Interleaved(BromoSource source, BromoStages stages, int elements, ReduceOps.ReduceOp op) {
            super(source, stages, elements, op);
            rows = elements / LANES / count;
            longItems = elements / LANES % count;
        }

        @Override
        void item(int index) {
            int lane = BromoLanes.lane(LANES);
            int start = (index * rows + Math.min(index, longItems)) * LANES;
            int next = start + (rows + (index < longItems ? 1 : 0)) * LANES;
            int end = Math.min(elements, index == count - 1 ? elements : next);
            AccumulatingSink<Object, Object> partial = fold(start + lane, end, BromoLanes.lanes(LANES));
            combineLanes(partial, lane);
            if (lane == 0) {
                partials[index] = partial;
            }
        }
    }
}
