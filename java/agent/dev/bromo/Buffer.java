package dev.bromo;

import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.stream.BromoAccelerator;

/**
 * An array outside the Java heap, for host code and kernels alike. One that an {@link Accelerator} made starts zeroed,
 * stays on the device between dispatches and between computes, and is copied only when the other side touches it. A
 * view of a {@code ByteBuffer} is copied for each dispatch, since its bytes can change unseen.
 *
 * <p>Like a plain array, a buffer may be used by several threads that synchronize.
 */
public abstract sealed class Buffer implements AutoCloseable
    permits BooleanArray, ByteArray, CharArray, ShortArray, IntArray, LongArray, HalfArray, FloatArray, DoubleArray {
    /** The first three are the runtime's BufferState. */
    private static final int ON_HOST = BromoAccelerator.ON_HOST;
    private static final int ON_DEVICE = BromoAccelerator.ON_DEVICE;
    private static final int CLOSED = ON_DEVICE + 1;

    /** What a compiled kernel takes for an array of the elements; null for a view, or once closed. */
    Object storage;
    final Class<?> arrayClass;
    private final Accelerator owner;
    private final int length;
    private java.nio.Buffer elements;
    private int state;

    Buffer(Accelerator owner, ByteBuffer bytes, java.nio.Buffer elements, Class<?> arrayClass) {
        this.owner = owner;
        this.elements = elements;
        this.arrayClass = arrayClass;
        length = elements.capacity();
        storage = owner == null ? null : owner.adopt(this, bytes, arrayClass, length, changed -> state = changed);
    }

    /** Gives the number of elements. */
    public final int length() {
        return length;
    }

    /** Gives up the memory, on the device too. Any later use throws {@link IllegalStateException}. */
    @Override
    public final void close() {
        try {
            if (owner != null) {
                owner.disown(this);
            }
        } finally {
            state = CLOSED;
            storage = null;
            elements = null;
        }
    }

    final boolean isOnDevice() {
        return Intrinsics.compiled() && storage != null;
    }

    final int checked(int index) {
        return Objects.checkIndex(index, length);
    }

    final void checkRange(int first, int count) {
        Objects.checkFromIndexSize(first, count, length);
    }

    final java.nio.Buffer readable() {
        if (!Intrinsics.compiled() && (state >= ON_DEVICE || owner != null && owner.defers)) {
            fetch(false);
        }
        return elements;
    }

    final java.nio.Buffer writable() {
        if (!Intrinsics.compiled() && (state != ON_HOST || owner != null && owner.defers)) {
            fetch(true);
        }
        return elements;
    }

    private void fetch(boolean toWrite) {
        if (state == CLOSED) {
            throw new IllegalStateException("the buffer is closed");
        }
        owner.runDeferred();
        if (toWrite ? state != ON_HOST : state == ON_DEVICE) {
            owner.fetch(storage, toWrite);
        }
    }
}
