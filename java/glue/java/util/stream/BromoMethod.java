package java.util.stream;

import java.lang.invoke.MethodType;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiFunction;
import java.util.function.Function;
import jdk.internal.ref.CleanerFactory;

/** An offloaded method: places each call, and times the body where it runs. It does not keep its class loaded. */
final class BromoMethod implements Runnable {
    /** Set on a thread while it places a call, or runs a producer's launcher. */
    private static final ThreadLocal<boolean[]> BUSY = new ThreadLocal<>();
    private static final Launchers LAUNCHERS = new Launchers();

    /** 1 once producers are registered, which outdates every kernel. */
    static volatile int producerGeneration;
    private static volatile BiFunction<Method, String, Object> producers;
    private static volatile BromoMethod[] byId = {};

    private final int id;
    private volatile long site;
    private boolean returnsReference;
    private boolean automatic;
    // Threads may lose each other's updates to the rest, which only steers placement.
    /** Calls that are yet to go straight to the body, of so many in all. */
    private int toSkip;
    private int skipped;
    private volatile Timing timing;

    /** A body that is running on the JVM. Its own recursive calls are part of it. */
    private static final class Timing {
        final Thread thread = Thread.currentThread();
        final long start = System.nanoTime();
        final long size;
        int depth;

        Timing(long size) {
            this.size = size;
        }
    }

    /** What producers answered for a method on a device. It has no function unless they gave a launcher. */
    private static final class Launcher {
        Method method;
        Function<Object[], Object> function;
    }

    /** By class, and then by method and place. */
    private static final class Launchers extends ClassValue<Map<Long, Launcher>> {
        @Override
        protected Map<Long, Launcher> computeValue(Class<?> type) {
            return new ConcurrentHashMap<>();
        }
    }

    private BromoMethod(int id) {
        this.id = id;
    }

    static BromoMethod of(int id) {
        BromoMethod[] known = byId;
        return id < known.length ? known[id] : create(id);
    }

    private static synchronized BromoMethod create(int id) {
        BromoMethod[] known = new BromoMethod[id < byId.length ? byId.length : id + 1];
        for (int i = 0; i < known.length; i++) {
            known[i] = i < byId.length ? byId[i] : new BromoMethod(i);
        }
        byId = known;
        return known[id];
    }

    /** The id has passed from an unloaded class to a new one. */
    static synchronized void reset(int id) {
        if (id < byId.length) {
            byId[id] = new BromoMethod(id);
        }
    }

    BromoCall enter() {
        Timing running = timing;
        if (running != null && running.thread == Thread.currentThread()) {
            running.depth++;
            return null;
        }
        if (toSkip > 0) {
            toSkip--;
            return null;
        }
        boolean[] busy = BUSY.get();
        boolean isOwn = busy != null && busy[0] || Thread.currentThread() instanceof BromoCompiler;
        return isOwn ? null : new BromoCall(this);
    }

    void leave() {
        Timing running = timing;
        if (running == null || running.thread != Thread.currentThread() || running.depth-- > 0) {
            return;
        }
        timing = null;
        long nanos = System.nanoTime() - running.start;
        noteSkipped(site, skipped);
        skipped = noteCall(site, running.size, nanos);
        toSkip = skipped;
    }

    /** False if the body is to run. */
    boolean run(BromoCall call) {
        boolean[] busy = BUSY.get();
        if (busy == null) {
            busy = new boolean[1];
            BUSY.set(busy);
        }
        busy[0] = true;
        try {
            return (site != 0 || createSite(call.owner)) && place(call);
        } finally {
            busy[0] = false;
        }
    }

    private synchronized boolean createSite(Class<?> owner) {
        long address = site != 0 ? site : newSite(id, BromoClasses.idOf(owner));
        if (site == 0 && address != 0) {
            String descriptor = signature(address, false);
            returnsReference = "L[".indexOf(descriptor.charAt(descriptor.lastIndexOf(')') + 1)) >= 0;
            automatic = isAutomatic();
            CleanerFactory.cleaner().register(owner, this);
            site = address;
        }
        return address != 0;
    }

    /** Its class has been unloaded. */
    @Override
    public void run() {
        BromoNative.releaseSite(site);
    }

    private boolean place(BromoCall call) {
        long size = automatic ? call.size() : 1;
        // A device that turns out to need a kernel first is not chosen again.
        for (int tried = BromoLayout.PLACE_JVM, place;
                (place = choose(site, size, tried != BromoLayout.PLACE_JVM)) != BromoLayout.PLACE_JVM
                        && place != tried;) {
            if (producers != null && callLauncher(call, place, size)) {
                return true;
            }
            boolean ran = launch(site, place, new BromoHeap(call, null), size, size, BromoPool.threads());
            BromoWorkerGroup.endLaunch();
            if (ran || tried != BromoLayout.PLACE_JVM) {
                return ran || runsOnJvm(size);
            }
            tried = place;
        }
        return runsOnJvm(size);
    }

    private boolean runsOnJvm(long size) {
        if (timing == null) {
            timing = new Timing(size);
        } else {
            noteSkipped(site, 1);
        }
        return false;
    }

    /** While the launch's objects still have their numbers. */
    static void takeResult(BromoHeap heap) {
        ((BromoCall) heap.job).takeResult(heap.objects);
    }

    boolean returnsReference() {
        return returnsReference;
    }

    static void setProducers(BiFunction<Method, String, Object> registered) {
        producers = registered;
        noteProducers();
        producerGeneration = 1;
    }

    /** For the compiler: null, a method, or why the call cannot be compiled. */
    static Object ask(Method method, String device) {
        Object answer = producers.apply(method, device);
        return answer instanceof Function ? "a graph producer launches " + method.getDeclaringClass().getName() + "."
                + method.getName() + " from the host, which a kernel cannot do" : answer;
    }

    private Method reflect(Class<?> owner) {
        for (Method method : owner.getDeclaredMethods()) {
            String descriptor = MethodType.methodType(method.getReturnType(), method.getParameterTypes())
                    .toMethodDescriptorString();
            if (method.getName().equals(signature(site, true)) && descriptor.equals(signature(site, false))) {
                return method;
            }
        }
        return null;
    }

    @SuppressWarnings("unchecked")
    private Launcher findLauncher(Class<?> owner, int place) {
        Launcher launcher = new Launcher();
        String device = openDevice(site, place);
        try {
            launcher.method = device == null ? null : reflect(owner);
        } catch (LinkageError | SecurityException e) {
            return launcher;
        }
        if (launcher.method != null && producers.apply(launcher.method, device) instanceof Function<?, ?> found) {
            launcher.function = (Function<Object[], Object>) found;
        }
        return launcher;
    }

    private boolean callLauncher(BromoCall call, int place, long size) {
        Long key = (long) id << 32 | place;
        Launcher launcher = LAUNCHERS.get(call.owner).get(key);
        if (launcher == null) {
            launcher = findLauncher(call.owner, place);
            LAUNCHERS.get(call.owner).put(key, launcher);
        }
        if (launcher.function == null) {
            return false;
        }
        Method method = launcher.method;
        long start = System.nanoTime();
        Object[] arguments = call.boxedArguments(method.getParameterTypes(), !Modifier.isStatic(method.getModifiers()));
        call.setResult(method.getReturnType(), launcher.function.apply(arguments));
        BromoNative.noteRun(site, place, size, System.nanoTime() - start);
        return true;
    }

    /** Gives 0 if there is no memory. */
    private static native long newSite(int id, int classId);

    /** The method's name, or else its descriptor. */
    private static native String signature(long site, boolean ofName);

    private static native boolean isAutomatic();

    private static native int choose(long site, long size, boolean isRetry);

    /** Of one that ran on the JVM. Gives how many more should go there unasked. */
    private static native int noteCall(long site, long size, long nanos);

    /** Gives its name, or null if it is not there. */
    private static native String openDevice(long site, int place);

    /** Counts calls that ran on the JVM untimed. */
    private static native void noteSkipped(long site, int calls);

    private static native void noteProducers();

    /** The job is {@code size} of a call of size {@code whole}. */
    static native boolean launch(long site, int place, BromoHeap heap, long whole, long size, int threads);
}
