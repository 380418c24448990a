package java.util.stream;

import java.lang.ref.SoftReference;
import java.lang.reflect.Array;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.IntBinaryOperator;
import jdk.internal.vm.annotation.Hidden;

/**
 * {@code Arrays.parallelSort} on numbers, as a radix sort from the lowest digit up. For each digit, one job counts the
 * digit's values in each tile of elements, a scan turns the counts into positions, and another job moves the elements
 * there in their order. On a GPU a tile is a group of lanes.
 */
final class BromoSort extends BromoSteps {
    private static final int LANES = 256;
    /** On a GPU each lane has a counter for each value of a digit, so digits are shorter there. */
    private static final int BITS_ON_CPU = 8;
    private static final int BITS_ON_GPU = 4;
    private static final int TILE_ON_CPU = 1 << 16;
    private static final int TILE_ON_GPU = 8 * LANES;
    /** The last sort's second array. Clearing a new one takes as long as a GPU's whole sort. */
    private static final AtomicReference<SoftReference<Object>> SPARE = new AtomicReference<>();

    private Object second;

    /** For the counts. */
    private static final class Sum implements IntBinaryOperator {
        @Override
        public int applyAsInt(int x, int y) {
            return x + y;
        }
    }

    private BromoSort(Object array, int from, int end) {
        super(BromoSite.of(null, array, null), array, from, end);
    }

    /** False if the caller is to sort it. */
    @Hidden
    static boolean sort(Object array, int from, int end) {
        return !isLeftAlone(array) && new BromoSort(array, from, end).run();
    }

    @Override
    @Hidden
    void runByJdk() {
        if (array instanceof int[] ints) {
            Arrays.parallelSort(ints, from, from + length);
        } else if (array instanceof long[] longs) {
            Arrays.parallelSort(longs, from, from + length);
        } else if (array instanceof float[] floats) {
            Arrays.parallelSort(floats, from, from + length);
        } else {
            Arrays.parallelSort((double[]) array, from, from + length);
        }
    }

    @Override
    void noteEnd() {
        if (second != null) {
            SPARE.set(new SoftReference<>(second));
        }
    }

    /** Null if the heap has no room for one. */
    private Object takeSecondArray() {
        SoftReference<Object> spare = SPARE.getAndSet(null);
        Object kept = spare != null ? spare.get() : null;
        if (kept != null && kept.getClass() == array.getClass() && Array.getLength(kept) >= length
                && Array.getLength(kept) / 2 < length) {
            return temporary(kept);
        }
        boolean fits = BromoRoom.has((long) length * BromoBits.sizeOfElement(array) / Byte.SIZE);
        return fits ? temporaryLike(array, length) : null;
    }

    @Override
    boolean runSteps() {
        second = takeSecondArray();
        if (second == null) {
            return decline("the heap has no room for a second array");
        }
        int bits = isOnGpu() ? BITS_ON_GPU : BITS_ON_CPU;
        int tiles = (length - 1) / (isOnGpu() ? TILE_ON_GPU : TILE_ON_CPU) + 1;
        // By digit and then by tile. The first stays 0, so a scan of the rest leaves each tile's first position.
        int[] positions = temporary(new int[(tiles << bits) + 1]);
        boolean runs = true;
        // There is an even number of digits, so the elements end where they began.
        for (int shift = 0; runs && shift < BromoBits.sizeOfElement(array); shift += bits) {
            Object source = shift / bits % 2 == 0 ? array : second;
            runs = step(new Count(this, source, tiles, shift, positions))
                    && BromoScan.scan(this, positions, 1, positions.length - 1, new Sum())
                    && step(new Move(this, source, tiles, shift, positions, source == array ? second : array));
        }
        return runs;
    }

    /** An item is a tile. */
    private abstract static class Pass extends BromoJob {
        final Object input;
        final int[] positions;
        final int length;
        /** Null on {@code cpu}, so that a kernel knows which it is for. */
        final Object group;
        private final int from;
        private final int shift;

        Pass(BromoSort sort, Object input, int tiles, int shift, int[] positions) {
            super(null, null, sort.length, 0, tiles);
            this.input = input;
            this.shift = shift;
            this.positions = positions;
            length = sort.length;
            from = input == sort.array ? sort.from : 0;
            group = sort.isOnGpu() ? Pass.class : null;
        }

        final int lane() {
            BromoLanes.runAlone();
            return group != null ? BromoLanes.lane(LANES) : 0;
        }

        final int lanes() {
            return group != null ? BromoLanes.lanes(LANES) : 1;
        }

        final void barrier() {
            if (group != null) {
                BromoLanes.barrier();
            }
        }

        final int radix() {
            return 1 << (group != null ? BITS_ON_GPU : BITS_ON_CPU);
        }

        final int tileSize() {
            return group != null ? TILE_ON_GPU : TILE_ON_CPU;
        }

        final int sizeOf(int tile) {
            return Math.min(tileSize(), length - tile * tileSize());
        }

        /** The index is limited so that the compiler can see that it is in bounds. */
        final long element(int tile, int offset) {
            return BromoBits.get(input, from + Math.min(tile * tileSize() + offset, length - 1));
        }

        /** Of a key whose order without a sign is Java's: -0.0 comes before 0.0, and every NaN last. */
        final int digit(long bits) {
            long key = bits;
            if (input instanceof float[]) {
                int canonical = Float.floatToIntBits(Float.intBitsToFloat((int) bits));
                key = canonical ^ canonical >> Integer.SIZE - 1 >>> 1;
            } else if (input instanceof double[]) {
                key = Double.doubleToLongBits(Double.longBitsToDouble(bits));
                key ^= key >> Long.SIZE - 1 >>> 1;
            }
            return (int) ((key ^ 1L << BromoBits.sizeOfElement(input) - 1) >>> shift) & radix() - 1;
        }
    }

    /** Counts the values of the digit. */
    private static final class Count extends Pass {
        Count(BromoSort sort, Object input, int tiles, int shift, int[] positions) {
            super(sort, input, tiles, shift, positions);
        }

        @Override
        void item(int tile) {
            int lane = lane();
            int[] counts = (int[]) BromoLanes.shared(positions, radix());
            for (int offset = lane; offset < sizeOf(tile); offset += lanes()) {
                if (group != null) {
                    BromoLanes.add(counts, digit(element(tile, offset)), 1);
                } else {
                    counts[digit(element(tile, offset))]++;
                }
            }
            barrier();
            for (int digit = lane; digit < radix(); digit += lanes()) {
                positions[1 + digit * count + tile] = counts[digit];
            }
        }
    }

    /** Moves the elements. Each lane has a run of the tile, and a cursor for each value of the digit. */
    private static final class Move extends Pass {
        private final Object output;
        private final int to;

        Move(BromoSort sort, Object input, int tiles, int shift, int[] positions, Object output) {
            super(sort, input, tiles, shift, positions);
            this.output = output;
            to = output == sort.array ? sort.from : 0;
        }

        /** Turns each lane's counts into its cursors. A lane sees to one digit's counts in a few lanes. */
        private void shareOut(int tile, int lane, int[] cursors) {
            int[] sums = (int[]) BromoLanes.shared(positions, LANES);
            int sharers = LANES / radix();
            int sum = 0;
            for (int i = 0; i < radix(); i++) {
                sum += cursors[lane * radix() + i];
            }
            sums[lane] = sum;
            barrier();
            int position = positions[lane / sharers * count + tile];
            for (int i = 0; i < sharers; i++) {
                position += i < lane % sharers ? sums[lane / sharers * sharers + i] : 0;
            }
            for (int i = 0; i < radix(); i++) {
                int counted = cursors[lane * radix() + i];
                cursors[lane * radix() + i] = position;
                position += counted;
            }
            barrier();
        }

        @Override
        void item(int tile) {
            int lane = lane();
            int[] cursors = (int[]) BromoLanes.shared(positions, radix() * lanes());
            int start = lane * (tileSize() / lanes());
            int end = Math.min(start + tileSize() / lanes(), sizeOf(tile));
            if (lanes() > 1) {
                for (int offset = start; offset < end; offset++) {
                    cursors[digit(element(tile, offset)) * lanes() + lane]++;
                }
                barrier();
                shareOut(tile, lane, cursors);
            } else {
                for (int digit = 0; digit < radix(); digit++) {
                    cursors[digit] = positions[digit * count + tile];
                }
            }
            for (int offset = start; offset < end; offset++) {
                long bits = element(tile, offset);
                int position = cursors[digit(bits) * lanes() + lane]++;
                BromoBits.set(output, to + Math.max(0, Math.min(position, length - 1)), bits);
            }
        }
    }
}
