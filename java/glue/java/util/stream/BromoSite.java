package java.util.stream;

import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;
import jdk.internal.ref.CleanerFactory;

/**
 * A node of the tree that finds a pipeline's site. The path is the classes of its source, its stages, its end and
 * their functions. A site goes when one of those classes is unloaded.
 */
final class BromoSite extends ClassValue<BromoSite> {
    /** The root for explicit kernels, whose path is their classes. */
    static final BromoSite KERNELS = new BromoSite(null);
    private static final BromoSite ROOT = new BromoSite(null);
    private static final int WRAPPER_DEPTH = 3;

    /** Of fused kernels: they have been found not to fuse. */
    boolean isRefused;
    /** Of a stream. */
    volatile BromoDivision division = BromoDivision.NONE;
    /** The one that the report shows. */
    BromoDivision reported = BromoDivision.NONE;
    /** Of a reduction; null until it is needed. */
    BromoCollectors.State state;
    /** The last class on the path that is not the JDK's; null if there is none. */
    private final Part owner;
    private volatile long address;
    private String lastDecline;
    private int dividedLaunches;

    /** A class on the path that is not the JDK's. */
    private static final class Part extends WeakReference<Class<?>> {
        final Part previous;

        Part(Class<?> type, Part previous) {
            super(type);
            this.previous = previous;
        }
    }

    /** Frees the C side's site. */
    private static final class Release implements Runnable {
        private final long site;

        Release(long site) {
            this.site = site;
        }

        @Override
        public void run() {
            BromoNative.releaseSite(site);
        }
    }

    private BromoSite(Part owner) {
        this.owner = owner;
    }

    @Override
    protected BromoSite computeValue(Class<?> type) {
        return new BromoSite(type.getClassLoader() == null ? owner : new Part(type, owner));
    }

    static BromoSite of(AbstractPipeline<?, ?, ?> pipeline, Object source, Object end) {
        BromoSite site = BromoDerivedSource.descend(ROOT.get(source.getClass()), source).descend(pipeline);
        site = site.descend(end, WRAPPER_DEPTH);
        // A node is stored in its class. One of the JDK's would keep it long after the program's class was unloaded.
        return site.owner == null ? site : site.get(site.owner.get());
    }

    /** By a pipeline's stages, or none. */
    BromoSite descend(AbstractPipeline<?, ?, ?> pipeline) {
        BromoSite site = this;
        for (var stage = pipeline; stage != null; stage = BromoStages.previous(stage)) {
            site = site.descend(stage, WRAPPER_DEPTH);
        }
        return site;
    }

    /** The JDK's own objects wrap the user's functions, which are what tells sites apart. */
    BromoSite descend(Object part, int depth) {
        if (part == null) {
            return this;
        }
        Class<?> type = part.getClass();
        BromoSite site = get(type);
        if (depth > 0 && type.getClassLoader() == null) {
            for (long offset : BromoClasses.functionFields(type)) {
                site = site.descend(BromoClasses.UNSAFE.getReference(part, offset), depth - 1);
            }
        }
        return site;
    }

    /** The C side's site, which is named when it is first asked for; 0 if there is no memory. */
    long address() {
        return address != 0 ? address : create();
    }

    /** An obstacle may pass, as one that sets something up does, so the whole is tried again, ever more seldom. */
    void reviewDivision() {
        if (division != BromoDivision.NONE && Integer.bitCount(++dividedLaunches) == 1
                && Integer.numberOfTrailingZeros(dividedLaunches) % 3 == 0) {
            division = BromoDivision.NONE;
        }
    }

    boolean isNew() {
        return address == 0;
    }

    private synchronized long create() {
        if (address == 0) {
            StackTraceElement[] frames = new Throwable().getStackTrace();
            int caller = 0;
            while (caller < frames.length - 1 && ("java.base".equals(frames[caller].getModuleName())
                || frames[caller].getClassName().startsWith("dev.bromo."))) {
                caller++;
            }
            StackTraceElement frame = frames.length > 0 ? frames[caller] : new StackTraceElement("?", "?", null, 0);
            String file = frame.getFileName() != null ? frame.getFileName() : frame.getClassName();
            String source = file + ":" + Math.max(0, frame.getLineNumber());
            long site = BromoNative.newSite(source, frame.getClassName(), frame.getMethodName(), parts());
            if (site != 0) {
                CleanerFactory.cleaner().register(this, new Release(site));
            }
            address = site;
        }
        return address;
    }

    /** The end's function comes first, and then the stages' in their order. */
    private Class<?>[] parts() {
        List<Class<?>> parts = new ArrayList<>();
        for (Part part = owner; part != null; part = part.previous) {
            Class<?> type = part.get();
            if (type != null && !parts.contains(type)) {
                parts.add(type);
            }
        }
        return parts.toArray(new Class<?>[0]);
    }

    /** A run on a device clears the report's reason, so the same one is news again. */
    void forgetDecline() {
        if (lastDecline != null) {
            lastDecline = null;
        }
    }

    void decline(String why) {
        if (!why.equals(lastDecline)) {
            lastDecline = why;
            BromoNative.decline(address, why);
        }
    }
}
