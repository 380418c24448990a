package java.util.stream;

import java.util.concurrent.locks.LockSupport;

/** Samples other threads' stacks (src/jvm/sampler.c). It waits in Java, since native code would delay an exit. */
final class BromoSampler extends Thread {
    private BromoSampler(ThreadGroup group) {
        super(group, null, "Bromo sampler", 1 << 20, false);
        setDaemon(true);
        setContextClassLoader(null);
    }

    /** It joins the JVM's own threads, since programs count those of their group. */
    static void begin() {
        ThreadGroup root = Thread.currentThread().getThreadGroup();
        while (root.getParent() != null) {
            root = root.getParent();
        }
        new BromoSampler(root).start();
    }

    @Override
    public void run() {
        for (long nanos = sample(); nanos > 0; nanos = sample()) {
            Thread.interrupted();
            LockSupport.parkNanos(nanos);
        }
    }

    /** Gives how long to wait before the next sample; 0 if there is to be none. */
    private static native long sample();
}
