package java.util.stream;

import java.lang.ref.WeakReference;
import java.util.Map;
import java.util.WeakHashMap;
import jdk.internal.misc.Unsafe;

/**
 * Keeps a shared arena's memory from being freed under a launch. Acquiring the arena's session would make its
 * {@code close()} throw. So this is one of its close actions instead, which runs before those that free memory, and
 * waits for the launches. The glue is compiled for JDK 17, so it finds the JDK's classes by name.
 */
final class BromoSession implements Runnable {
    private static final int FIRST_JDK = 21;
    private static final Unsafe UNSAFE = BromoClasses.UNSAFE;
    private static final Class<?> SESSION = jdkClass("MemorySessionImpl");
    private static final Class<?> SHARED = jdkClass("SharedSession");
    private static final long OWNER = offsetOf(SESSION, "owner");
    private static final long STATE = offsetOf(SESSION, "state");
    private static final long ACTIONS = offsetOf(SESSION, "resourceList");
    private static final long NEWEST = offsetOf(jdkClass("MemorySessionImpl$ResourceList"), "fst");
    private static final long NEXT = offsetOf(jdkClass("MemorySessionImpl$ResourceList$ResourceCleanup"), "next");
    private static final long SCOPE = offsetOf(jdkClass("AbstractMemorySegmentImpl"), "scope");
    private static final long LENGTH = offsetOf(jdkClass("AbstractMemorySegmentImpl"), "length");
    private static final long ADDRESS = offsetOf(jdkClass("NativeMemorySegmentImpl"), "min");
    private static final boolean IS_KNOWN =
            SHARED != null && (OWNER | STATE | ACTIONS | NEWEST | NEXT | SCOPE | LENGTH | ADDRESS) >= 0;
    private static final Map<Object, BromoSession> BY_SESSION = new WeakHashMap<>();

    /** Its latest entry among the session's close actions; null if that is not known. */
    private WeakReference<Object> newest;
    private int launches;
    private boolean isClosed;

    private static Class<?> jdkClass(String name) {
        return Runtime.version().feature() < FIRST_JDK ? null
                : Class.forName(Object.class.getModule(), "jdk.internal.foreign." + name);
    }

    /** Negative if there is no such field. */
    private static long offsetOf(Class<?> type, String field) {
        try {
            return type == null ? -1 : UNSAFE.objectFieldOffset(type, field);
        } catch (InternalError e) {
            return -1;
        }
    }

    /** Whether this JDK's segments are as expected. If not, nothing else here may be called. */
    static boolean isKnown() {
        return IS_KNOWN;
    }

    static Object of(Object segment) {
        return UNSAFE.getReference(segment, SCOPE);
    }

    static long addressOf(Object segment) {
        return UNSAFE.getLong(segment, ADDRESS);
    }

    static long sizeOf(Object segment) {
        return UNSAFE.getLong(segment, LENGTH);
    }

    /** The NATIVE flags that the session gives its memory, for this thread. */
    static int flagsOf(Object session) {
        Object owner = UNSAFE.getReference(session, OWNER);
        if (UNSAFE.getIntVolatile(session, STATE) < 0 || owner != null && owner != Thread.currentThread()) {
            return BromoLayout.NATIVE_INACCESSIBLE;
        }
        return owner != null ? BromoLayout.NATIVE_CONFINED : 0;
    }

    /** Null unless another thread can close the session. */
    static BromoSession guardOf(Object session) {
        if (session.getClass() != SHARED) {
            return null;
        }
        synchronized (BY_SESSION) {
            BromoSession guard = BY_SESSION.get(session);
            if (guard == null) {
                guard = new BromoSession();
                BY_SESSION.put(session, guard);
            }
            return guard;
        }
    }

    /**
     * False if the session is closed. Actions run from the newest on, so this becomes one again if the arena has
     * allocated since.
     */
    synchronized boolean enter(Object session) {
        Object actions = UNSAFE.getReference(session, ACTIONS);
        Object before = UNSAFE.getReferenceVolatile(actions, NEWEST);
        if (newest == null || !newest.refersTo(before)) {
            try {
                SESSION.getMethod("addCloseAction", Runnable.class).invoke(session, this);
            } catch (ReflectiveOperationException e) {
                return false;
            }
            Object after = UNSAFE.getReferenceVolatile(actions, NEWEST);
            newest = UNSAFE.getReference(after, NEXT) == before ? new WeakReference<>(after) : null;
        }
        launches += isClosed ? 0 : 1;
        return !isClosed;
    }

    synchronized void leave() {
        if (--launches == 0) {
            notifyAll();
        }
    }

    @Override
    public synchronized void run() {
        isClosed = true;
        boolean isInterrupted = false;
        while (launches > 0) {
            try {
                wait();
            } catch (InterruptedException e) {
                isInterrupted = true;
            }
        }
        if (isInterrupted) {
            Thread.currentThread().interrupt();
        }
    }
}
