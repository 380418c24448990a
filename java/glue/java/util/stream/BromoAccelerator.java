package java.util.stream;

import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.util.function.IntConsumer;

/** What the classes of {@code dev.bromo} use of the runtime: one device, and the arrays that are on it. Not an API. */
public final class BromoAccelerator {
    /** The items run only if the kernel compiles, and each keeps to its own elements. */
    public static final int FUSED = BromoLayout.JOB_FUSED;
    /** The items do not run. */
    public static final int COMPILE_ONLY = BromoLayout.JOB_COMPILE_ONLY;
    /** The states of a buffer, which say where its contents are current. Between these two comes "on both". */
    public static final int ON_HOST = BromoLayout.CURRENT_ON_HOST;
    public static final int ON_DEVICE = BromoLayout.CURRENT_ON_DEVICE;

    private final BromoStore store = new BromoStore(false);
    private final int place;

    /** The name is as in {@code bromo.device}. Throws IllegalStateException if there is no such device. */
    public BromoAccelerator(String name) {
        place = BromoNative.openDevice(name);
    }

    public static boolean opens(String name) {
        try {
            BromoNative.openDevice(name);
            return true;
        } catch (IllegalStateException missing) {
            return false;
        }
    }

    public static String[] deviceNames() {
        return BromoNative.deviceNames().split(" ");
    }

    /** Gives the entry point's effects in the low half, and the assumptions behind them in the high. */
    public static long analyze(Class<?> compute) {
        return BromoNative.analyze(BromoClasses.idOf(compute));
    }

    public static boolean holds(int assumptions) {
        return BromoNative.holds(assumptions);
    }

    public static String describe(Class<?> compute, boolean asGraphviz) {
        return BromoNative.describe(BromoClasses.idOf(compute), asGraphviz);
    }

    /** The site of a kernel, or of one that is fused onto the end of site {@code after}. */
    public static Object site(Object after, Class<?> kernel) {
        BromoSite site = (after != null ? (BromoSite) after : BromoSite.KERNELS).get(kernel);
        site.address();
        return site;
    }

    public static boolean isRefused(Object site) {
        return ((BromoSite) site).isRefused;
    }

    public String name() {
        return deviceNames()[place];
    }

    public int processors() {
        return BromoNative.processors(place);
    }

    /** Gives what stands for the buffer in a kernel, as an array. {@code states} hears of each change of state. */
    public Object adopt(ByteBuffer memory, Class<?> arrayClass, int length, IntConsumer states) {
        BromoDirect.Memory buffer = new BromoDirect.Memory(memory, length, arrayClass, store, states);
        store.adopt(buffer);
        return buffer;
    }

    public void fetch(Object buffer, boolean toWrite) {
        int what = toWrite ? BromoLayout.RELEASE_TO_WRITE : BromoLayout.RELEASE_TO_READ;
        store.release(what, (BromoDirect.Memory) buffer);
    }

    public void close(Object buffer) {
        store.release(BromoLayout.RELEASE_TO_CLOSE, (BromoDirect.Memory) buffer);
    }

    /** Waits for all kernels, and brings arrays home. From then on those of these cells may stay. Gives the last. */
    public int keepCells(int cells) {
        synchronized (store) {
            int former = store.cells;
            store.cells = cells;
            store.release(BromoLayout.RELEASE_ARRAYS, null);
            BromoWorkerGroup.endLaunch();
            return former;
        }
    }

    /** Gives null if it is done, or else why the kernel cannot be compiled. */
    public String launch(Object site, IntConsumer body, int first, int count, int mode) {
        long address = ((BromoSite) site).address();
        BromoJob job = new BromoJob.Items(body, first, count);
        int result = BromoLayout.OUTCOME_DECLINED;
        synchronized (store) {
            if (address != 0) {
                result = job.execute(address, place, count, store, BromoLayout.JOB_EXPLICIT | mode);
            }
        }
        boolean hasRun = (result & BromoLayout.RESULT_OUTCOME) == BromoLayout.OUTCOME_RAN;
        if (!hasRun) {
            String obstacle = address == 0 ? null : BromoNative.obstacle(address, place);
            ((BromoSite) site).isRefused = obstacle != null;
            if (obstacle != null || mode != 0) {
                return obstacle == null && mode == FUSED ? "" : obstacle;
            }
            store.yieldToJvm();
        }
        BromoNative.noteRun(address, (result & BromoLayout.RESULT_ON_DEVICE) != 0 ? place : BromoLayout.PLACE_JVM,
                count, -1);
        Reference.reachabilityFence(site);
        if (!hasRun || job.left != null) {
            BromoPool.runItems(job, first, count, hasRun);
        }
        return null;
    }

    /** The code of the site's latest kernel; null if it has none, or one of its classes has been redefined. */
    public byte[] code(Object site) {
        try {
            return BromoNative.code(((BromoSite) site).address(), place, new BromoHeap(null, null));
        } finally {
            Reference.reachabilityFence(site);
        }
    }

    /** Gives a handle for the user's own code. Throws IllegalArgumentException with the driver's log. */
    public Object load(byte[] code, String name) {
        return new Foreign(BromoNative.load(place, code, name));
    }

    public void unload(Object handle) {
        synchronized (store) {
            Foreign foreign = (Foreign) handle;
            if (foreign.code != 0) {
                BromoNative.unload(place, foreign.code);
            }
            foreign.code = 0;
        }
    }

    /**
     * Runs the user's own code. The grid is three counts of groups and then a group's three sizes. An argument is
     * {@code sizes[i]} bytes of {@code values[i]}, or if that is 0, the address of a copy of {@code arrays[i]}.
     */
    public void launch(Object handle, int[] grid, long[] values, byte[] sizes, Object[] arrays) {
        synchronized (store) {
            long code = ((Foreign) handle).code;
            if (code == 0) {
                throw new IllegalStateException("the kernel's device is closed");
            }
            BromoNative.launchForeign(place, code, new BromoHeap(arrays), grid, values, sizes, arrays.length);
        }
    }

    /** The user's own code. */
    private static final class Foreign {
        long code;

        Foreign(long code) {
            this.code = code;
        }
    }
}
