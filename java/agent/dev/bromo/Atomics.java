package dev.bromo;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.nio.LongBuffer;

/** Atomic updates of an int, long or float element of an array or a buffer. Floats go by their bits. */
final class Atomics {
    private Atomics() {}

    /** For the JVM alone, so that kernels need not initialize it. */
    private static final class Handles {
        static final VarHandle INTS = MethodHandles.arrayElementVarHandle(int[].class);
        static final VarHandle LONGS = MethodHandles.arrayElementVarHandle(long[].class);
        static final VarHandle FLOATS = MethodHandles.arrayElementVarHandle(float[].class);
    }

    private static Object arrayOf(Object target) {
        return target instanceof Buffer buffer ? buffer.storage : target;
    }

    static long get(Object target, int index) {
        if (target instanceof IntArray || target instanceof int[]) {
            return target instanceof int[] ints ? ints[index] : ((IntArray) target).get(index);
        }
        if (target instanceof LongArray || target instanceof long[]) {
            return target instanceof long[] longs ? longs[index] : ((LongArray) target).get(index);
        }
        return Float.floatToRawIntBits(
            target instanceof float[] floats ? floats[index] : ((FloatArray) target).get(index));
    }

    /** Gives what was there. */
    static long exchange(Object target, int index, long expected, long value) {
        if (Intrinsics.compiled()) {
            return Intrinsics.exchange(arrayOf(target), index, expected, value);
        }
        if (target instanceof Buffer buffer) {
            return exchangeIn(buffer, index, expected, value);
        }
        if (target instanceof int[] ints) {
            return (int) Handles.INTS.compareAndExchange(ints, index, (int) expected, (int) value);
        }
        if (target instanceof long[] longs) {
            return (long) Handles.LONGS.compareAndExchange(longs, index, expected, value);
        }
        return Float.floatToRawIntBits((float) Handles.FLOATS.compareAndExchange(
            (float[]) target, index, Float.intBitsToFloat((int) expected), Float.intBitsToFloat((int) value)));
    }

    private static long exchangeIn(Buffer buffer, int index, long expected, long value) {
        java.nio.Buffer elements = buffer.writable();
        synchronized (elements) {
            long old = get(buffer, index);
            if (old == expected && elements instanceof IntBuffer ints) {
                ints.put(index, (int) value);
            } else if (old == expected && elements instanceof LongBuffer longs) {
                longs.put(index, value);
            } else if (old == expected) {
                ((FloatBuffer) elements).put(index, Float.intBitsToFloat((int) value));
            }
            return old;
        }
    }

    static long add(Object target, int index, long amount) {
        if (Intrinsics.compiled()) {
            return Intrinsics.add(arrayOf(target), index, amount);
        }
        long old = get(target, index);
        while (true) {
            long found = exchange(target, index, old, old + amount);
            if (found == old) {
                return old;
            }
            old = found;
        }
    }

    /** GPUs flush subnormal floats in their own atomic addition. */
    static float addFloat(Object target, int index, float amount) {
        for (long old = get(target, index); true;) {
            float value = Float.intBitsToFloat((int) old);
            long found = exchange(target, index, old, Float.floatToRawIntBits(value + amount));
            if (found == old) {
                return value;
            }
            old = found;
        }
    }

    static int extend(Object target, int index, int value, boolean upwards) {
        long old = get(target, index);
        while (upwards ? old < value : old > value) {
            long found = exchange(target, index, old, value);
            if (found == old) {
                break;
            }
            old = found;
        }
        return (int) old;
    }
}
