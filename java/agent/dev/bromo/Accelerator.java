package dev.bromo;

import dev.bromo.agent.Agent;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.IntConsumer;
import java.util.stream.BromoAccelerator;

/**
 * Runs explicit kernels on one device, and owns their buffers. It needs the jar on the class path, and no agent.
 *
 * <pre>{@code
 * try (Accelerator accelerator = Accelerator.open()) {
 *     FloatArray data = accelerator.floats(n);
 *     accelerator.compute(cc -> cc.dispatch(Range.of(n), kc -> data.set(kc.x(), 2 * data.get(kc.x()))));
 * }
 * }</pre>
 *
 * <p>Threads may share an accelerator; its computes then take turns.
 */
public final class Accelerator implements AutoCloseable {
    /** Whether dispatches are waiting to be fused. */
    boolean defers;
    /** Null for plain Java. */
    final BromoAccelerator runtime;
    private final ReentrantLock computing = new ReentrantLock();
    private final Set<Buffer> buffers = Collections.synchronizedSet(Collections.newSetFromMap(new IdentityHashMap<>()));
    private ComputeContext context;
    private volatile boolean closed;

    /** A null name stands for {@code bromo.device}. */
    Accelerator(String name) {
        String wanted = (name != null ? name : System.getProperty("bromo.device", "auto")).strip();
        boolean isPlain = wanted.equalsIgnoreCase("jvm") || !Agent.start(!wanted.equalsIgnoreCase("auto"));
        BromoAccelerator opened = isPlain ? null : new BromoAccelerator(name);
        runtime = opened == null || opened.name().equals("jvm") ? null : opened;
    }

    /**
     * Opens the device that {@code bromo.device} names. For {@code auto}, the default, that is the first GPU, or else
     * the processor's vector units. For {@code jvm}, kernels run as plain Java, where a debugger can follow them.
     *
     * @throws IllegalStateException if the device is missing; the message says why
     */
    public static Accelerator open() {
        return new Accelerator(null);
    }

    /** Gives the device's name, as {@code bromo.device} would have it. */
    public String deviceName() {
        return runtime == null ? "jvm" : runtime.name();
    }

    void requireOpen() {
        if (closed) {
            throw new IllegalStateException("the accelerator is closed");
        }
    }

    private ByteBuffer allocate(int length, int elementBytes) {
        requireOpen();
        if (length < 0 || length > Integer.MAX_VALUE / elementBytes) {
            throw new IllegalArgumentException(
                "this buffer can have from 0 to " + Integer.MAX_VALUE / elementBytes + " elements, not " + length);
        }
        return ByteBuffer.allocateDirect(length * elementBytes).order(ByteOrder.nativeOrder());
    }

    /** Makes a zeroed buffer, of up to 2 GB. */
    public BooleanArray booleans(int length) {
        return new BooleanArray(this, allocate(length, 1));
    }

    /** Makes a zeroed buffer, of up to 2 GB. */
    public ByteArray bytes(int length) {
        return new ByteArray(this, allocate(length, Byte.BYTES));
    }

    /** Makes a zeroed buffer, of up to 2 GB. */
    public CharArray chars(int length) {
        return new CharArray(this, allocate(length, Character.BYTES));
    }

    /** Makes a zeroed buffer, of up to 2 GB. */
    public ShortArray shorts(int length) {
        return new ShortArray(this, allocate(length, Short.BYTES));
    }

    /** Makes a zeroed buffer, of up to 2 GB. */
    public IntArray ints(int length) {
        return new IntArray(this, allocate(length, Integer.BYTES));
    }

    /** Makes a zeroed buffer, of up to 2 GB. */
    public LongArray longs(int length) {
        return new LongArray(this, allocate(length, Long.BYTES));
    }

    /** Makes a zeroed buffer, of up to 2 GB. */
    public HalfArray halves(int length) {
        return new HalfArray(this, allocate(length, Short.BYTES));
    }

    /** Makes a zeroed buffer, of up to 2 GB. */
    public FloatArray floats(int length) {
        return new FloatArray(this, allocate(length, Float.BYTES));
    }

    /** Makes a zeroed buffer, of up to 2 GB. */
    public DoubleArray doubles(int length) {
        return new DoubleArray(this, allocate(length, Double.BYTES));
    }

    /**
     * Implements an interface over zeroed buffers. {@code lengths} gives each array's, by its path: {@code "bodies"},
     * {@code "bodies.trail"}.
     *
     * @throws IllegalArgumentException if a method is none of the forms that {@link Struct} lists, or a length is
     *     missing or names no array
     */
    public <T extends Struct> T map(Class<T> type, Map<String, Integer> lengths) {
        return type.cast(StructLayout.instantiate(this, type, lengths));
    }

    /**
     * Runs host code that dispatches kernels, and waits for them. Plain arrays stay on the device until it ends, unless
     * its call graph shows that it may touch arrays of their type.
     *
     * @throws KernelException if it can reach no kernel
     */
    public void compute(Compute compute) {
        int effects = runtime == null ? -1 : EntryPoint.effectsOf(compute);
        EntryPoint.requireKernel(compute, effects);
        // Plain Java loads the library only to explain a compute that has done nothing.
        if (!run(compute, effects, 0) && runtime == null && Agent.start(false)) {
            EntryPoint.requireKernel(compute, EntryPoint.effectsOf(compute));
        }
    }

    /**
     * Compiles the compute's kernels ahead, for the objects that they capture now, and runs none of them.
     *
     * @return false, with nothing done, unless the call graph shows that the compute does nothing but dispatch
     */
    public boolean prepare(Compute compute) {
        int effects = runtime == null ? -1 : EntryPoint.effectsOf(compute);
        EntryPoint.requireKernel(compute, effects);
        return EntryPoint.onlyDispatches(effects) && run(compute, effects, BromoAccelerator.COMPILE_ONLY);
    }

    /** Gives the compute's call graph and each kernel's, with every call classed. */
    public static String callGraph(Compute compute) {
        Agent.start(true);
        return BromoAccelerator.describe(compute.getClass(), false);
    }

    /** Gives {@link #callGraph} in Graphviz's language. */
    public static String callGraphAsGraphviz(Compute compute) {
        Agent.start(true);
        return BromoAccelerator.describe(compute.getClass(), true);
    }

    /** Returns whether it dispatched anything. */
    boolean run(Compute compute, int effects, int mode) {
        Objects.requireNonNull(compute, "compute");
        computing.lock();
        ComputeContext outer = context;
        int outerCells = 0;
        try {
            requireOpen();
            outerCells = runtime == null ? 0 : runtime.keepCells(EntryPoint.untouchedCells(effects));
            context = new ComputeContext(this, runtime != null && EntryPoint.isQuiet(effects), mode);
            try {
                compute.run(context);
            } finally {
                context.end();
            }
            return context.hasDispatched();
        } finally {
            context = outer;
            try {
                if (runtime != null) {
                    runtime.keepCells(outerCells);
                }
            } finally {
                computing.unlock();
            }
        }
    }

    Object siteOf(Kernel kernel) {
        return runtime == null ? null : BromoAccelerator.site(null, MethodKernel.siteClassOf(kernel));
    }

    /** False, with nothing done, only if kernels that were to be fused cannot be. */
    boolean launch(Object site, Range range, Kernel kernel, int mode) {
        requireOpen();
        boolean isFirst = true;
        boolean onlyCompiles = (mode & BromoAccelerator.COMPILE_ONLY) != 0;
        for (Box box : Box.covering(range, kernel)) {
            String obstacle = runtime == null ? null
                : runtime.launch(site, box, box.firstItem(), box.itemCount(), mode);
            if (obstacle != null && (mode & BromoAccelerator.FUSED) == 0) {
                throw new KernelException("the kernel cannot run on " + deviceName() + ": " + obstacle);
            }
            if (obstacle != null && isFirst) {
                return false;
            }
            for (int i = 0; (runtime == null || obstacle != null) && !onlyCompiles && i < box.itemCount(); i++) {
                box.accept(box.firstItem() + i);
            }
            isFirst = false;
        }
        return true;
    }

    void runDeferred() {
        ComputeContext current = context;
        if (current != null) {
            current.runDeferred();
        }
    }

    Object adopt(Buffer buffer, ByteBuffer bytes, Class<?> arrayClass, int length, IntConsumer states) {
        buffers.add(buffer);
        return runtime == null ? null : runtime.adopt(bytes, arrayClass, length, states);
    }

    void fetch(Object storage, boolean toWrite) {
        runtime.fetch(storage, toWrite);
    }

    void disown(Buffer buffer) {
        runDeferred();
        if (buffers.remove(buffer) && runtime != null) {
            runtime.close(buffer.storage);
        }
    }

    /** Closes its buffers, once any other thread's compute has ended. */
    @Override
    public void close() {
        computing.lock();
        try {
            runDeferred();
            closed = true;
            new ArrayList<>(buffers).forEach(Buffer::close);
        } finally {
            computing.unlock();
        }
    }
}
