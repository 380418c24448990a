package java.util.stream;

import java.util.Arrays;
import java.util.function.DoubleConsumer;
import java.util.function.IntConsumer;
import java.util.function.LongConsumer;

/** Keeps the values that a {@code flatMap} or a {@code mapMulti} makes of a run of elements, however many they are. */
final class BromoExpansion extends BromoPartial implements IntConsumer, LongConsumer, DoubleConsumer {
    private static final int FIRST_CAPACITY = 16;

    /** Of ints, longs, doubles or objects. */
    private Object values;
    private int count;

    BromoExpansion(Object values) {
        this.values = values;
    }

    @Override
    BromoPartial another() {
        return new BromoExpansion(resized(FIRST_CAPACITY));
    }

    private Object resized(int length) {
        if (values instanceof int[] ints) {
            return Arrays.copyOf(ints, length);
        } else if (values instanceof long[] longs) {
            return Arrays.copyOf(longs, length);
        }
        return values instanceof double[] doubles ? Arrays.copyOf(doubles, length)
                : Arrays.copyOf((Object[]) values, length);
    }

    /** Gives the place for the next value. */
    private int add(int capacity) {
        if (count == capacity) {
            values = resized(Math.addExact(count, count));
        }
        return count++;
    }

    @Override
    public void accept(int value) {
        int at = add(((int[]) values).length);
        ((int[]) values)[at] = value;
    }

    @Override
    public void accept(long value) {
        int at = add(((long[]) values).length);
        ((long[]) values)[at] = value;
    }

    @Override
    public void accept(double value) {
        int at = add(((double[]) values).length);
        ((double[]) values)[at] = value;
    }

    @Override
    public void accept(Object value) {
        int at = add(((Object[]) values).length);
        ((Object[]) values)[at] = value;
    }

    @Override
    void passTo(Sink<Object> sink, ReduceOps.ReduceOp op) {
        new BromoSource.Elements(values, 0).pushFirst(count, sink, null);
    }
}
