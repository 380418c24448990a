package java.util.stream;

import java.util.Random;
import java.util.Spliterator;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicLong;
import java.util.random.RandomGenerator;
import jdk.internal.util.random.RandomSupport;

/**
 * The {@code ints}, {@code longs} or {@code doubles} of a {@link Random} or of {@link ThreadLocalRandom}.
 *
 * <p>The first is a linear congruential generator, so any number of its steps is one multiplication and one addition.
 * The source takes all of its steps from the generator at once, and each element then works out its own.
 */
final class BromoRandomSource extends BromoSource {
    /** As the documentation of {@link Random} specifies. */
    private static final long MULTIPLIER = 0x5DEECE66DL;
    private static final long ADDEND = 0xB;
    private static final int STATE_BITS = 48;
    private static final long STATE_MASK = (1L << STATE_BITS) - 1;
    /** Far more than a stream could use, and far less than the generator's period. */
    private static final long MOST_TAKEN = 1L << 40;
    private static final int DIGIT_BITS = 8;
    private static final int DIGITS = Integer.SIZE / DIGIT_BITS;

    /** An empty array of the elements' type. */
    private final Object type;
    /** The bits of the least element and of the bound. */
    private final long least;
    private final long bound;
    /** Null for ThreadLocalRandom, as is the next. */
    private final Random generator;
    /** For each value of each digit of an index: the multiplier and the addend of that many elements' steps. */
    private final long[] jumps;
    /** The generator's state before its first element, and before and after the steps were taken. */
    private final long state;
    private final long before;
    private final long after;

    /** Gives the steps of one element, as its generator would. */
    @SuppressWarnings("serial")
    private static final class Cursor extends Random {
        private final Random generator;
        private long state;
        private int stepsLeft;

        Cursor(Random generator, long state, int steps) {
            super(0);
            this.generator = generator;
            this.state = state;
            stepsLeft = steps;
        }

        /** A value that is rejected as out of bounds is drawn again after all the others, as on a slow thread. */
        @Override
        protected int next(int bits) {
            if (stepsLeft-- <= 0) {
                BromoJob.requireJvm("a random number is drawn again");
                return generator.nextInt() >>> Integer.SIZE - bits;
            }
            state = state * MULTIPLIER + ADDEND & STATE_MASK;
            return (int) (state >>> STATE_BITS - bits);
        }
    }

    private BromoRandomSource(BromoRandomSource model, long state) {
        super(0);
        type = model.type;
        least = model.least;
        bound = model.bound;
        generator = model.generator;
        jumps = model.jumps;
        before = model.before;
        after = model.after;
        this.state = state;
    }

    private BromoRandomSource(Spliterator<?> elements, long count) {
        super(0);
        type = elements instanceof Spliterator.OfInt ? new int[0]
                : elements instanceof Spliterator.OfLong ? new long[0] : new double[0];
        least = BromoClasses.bitsIn(elements, "origin", steps() + 1);
        bound = BromoClasses.bitsIn(elements, "bound", steps() + 1);
        generator = generatorOf(elements).getClass() == Random.class ? (Random) generatorOf(elements) : null;
        jumps = generator != null ? listJumps(steps()) : null;
        long found = 0;
        long left = 0;
        while (generator != null) {
            found = seed().get();
            left = advance(found, Math.min(count, MOST_TAKEN) * steps());
            if (seed().compareAndSet(found, left)) {
                break;
            }
        }
        state = found;
        before = found;
        after = left;
    }

    private static Object generatorOf(Spliterator<?> elements) {
        return BromoClasses.referenceIn(elements, "generatingGenerator");
    }

    static boolean suits(Spliterator<?> elements) {
        Object found = generatorOf(elements);
        return found != null && BromoClasses.offsetIn(elements, "origin") >= 0
                && BromoClasses.offsetIn(elements, "bound") >= 0
                && (found.getClass() == Random.class || found.getClass().getNestHost() == ThreadLocalRandom.class);
    }

    static BromoSource of(Spliterator<?> elements, long count) {
        return new BromoRandomSource(elements, count);
    }

    private AtomicLong seed() {
        return (AtomicLong) BromoClasses.referenceIn(generator, "seed");
    }

    /** For each element. */
    private int steps() {
        return type instanceof int[] ? 1 : 2;
    }

    private static long advance(long from, long steps) {
        long reached = from;
        long multiplier = MULTIPLIER;
        long addend = ADDEND;
        for (long rest = steps; rest != 0; rest >>>= 1) {
            reached = (rest & 1) != 0 ? reached * multiplier + addend : reached;
            addend *= multiplier + 1;
            multiplier *= multiplier;
        }
        return reached & STATE_MASK;
    }

    private static long[] listJumps(int steps) {
        long[] listed = new long[2 * DIGITS << DIGIT_BITS];
        for (int digit = 0; digit < DIGITS; digit++) {
            long addend = advance(0, (long) steps << DIGIT_BITS * digit);
            long multiplier = advance(1, (long) steps << DIGIT_BITS * digit) - addend;
            int first = 2 * digit << DIGIT_BITS;
            listed[first] = 1;
            for (int at = first + 2; at < first + (2 << DIGIT_BITS); at += 2) {
                listed[at] = listed[at - 2] * multiplier;
                listed[at + 1] = listed[at - 1] * multiplier + addend;
            }
        }
        return listed;
    }

    private RandomGenerator generatorAt(int index) {
        if (generator == null) {
            return ThreadLocalRandom.current();
        }
        long reached = state;
        for (int digit = 0; digit < DIGITS; digit++) {
            int at = 2 * ((digit << DIGIT_BITS) + (index >>> DIGIT_BITS * digit & (1 << DIGIT_BITS) - 1));
            reached = reached * jumps[at] + jumps[at + 1];
        }
        return new Cursor(generator, reached, steps());
    }

    @Override
    void push(int index, Sink<Object> sink) {
        RandomGenerator random = generatorAt(index);
        if (type instanceof int[]) {
            sink.accept(RandomSupport.boundedNextInt(random, (int) least, (int) bound));
        } else if (type instanceof long[]) {
            sink.accept(RandomSupport.boundedNextLong(random, least, bound));
        } else {
            sink.accept(RandomSupport.boundedNextDouble(random, Double.longBitsToDouble(least),
                    Double.longBitsToDouble(bound)));
        }
    }

    @Override
    BromoSource skip(long offset) {
        return new BromoRandomSource(this, advance(state, offset * steps()));
    }

    /** If another thread has drawn meanwhile, the steps are lost, as if a third had drawn them. */
    @Override
    void giveBack() {
        if (generator != null) {
            seed().compareAndSet(after, before);
        }
    }
}
