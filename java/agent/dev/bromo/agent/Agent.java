package dev.bromo.agent;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.Charset;
import java.security.AccessController;
import java.security.PrivilegedAction;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** Loads the native library, which does the rest: for {@code -javaagent:bromo.jar}, or when the API first needs it. */
public final class Agent implements Consumer<Object>, Supplier<byte[]>, PrivilegedAction<byte[]> {
    private static boolean started;
    private static boolean hooked;
    /** Why the library is not running; null if it is. */
    private static String problem;
    private static boolean isSupported = true;
    private static String device = "auto";
    /** As the operating system spells them. */
    private static Charset fileNames;

    private final NativeFiles files;
    /** Set by {@link #accept}. */
    private byte[] failure;
    private boolean hasComplained;

    private Agent(NativeFiles files) {
        this.files = files;
    }

    /** Called by the JVM before {@code main}. */
    public static void premain(String arguments) {
        try {
            if (arguments != null && !arguments.isBlank()) {
                throw new IllegalStateException(
                    "the agent takes no arguments; set properties such as -Dbromo.device instead of '" + arguments
                        + "'");
            }
            if (!hook() && isSupported) {
                System.err.println("bromo: streams stay on the JVM: " + problem);
            }
        } catch (IllegalStateException e) {
            System.err.println("bromo: " + e.getMessage());
            Runtime.getRuntime().halt(1);
        }
    }

    /** Hooks parallel streams, and returns whether it could. The program runs unchanged, unless it named a device. */
    public static synchronized boolean install() {
        return hook() && start(false);
    }

    /** Leaves the check of the glue to its first use. */
    private static synchronized boolean hook() {
        if (loadOnce() && !hooked) {
            problem = decode(hookStreams());
            hooked = true;
        }
        if (problem != null && !device.equalsIgnoreCase("auto") && !device.equalsIgnoreCase("jvm")) {
            throw new IllegalStateException("bromo.device is " + device + ", but " + problem);
        }
        return problem == null;
    }

    /**
     * Loads the library once, and returns whether it runs. Throws IllegalStateException if the options are wrong, or
     * if it {@code isRequired} and does not run.
     */
    public static synchronized boolean start(boolean isRequired) {
        boolean runs = loadOnce() && glueLinks();
        if (!runs && isRequired) {
            throw new IllegalStateException(problem != null ? problem : "Bromo cannot run on this JDK");
        }
        return runs;
    }

    private static boolean loadOnce() {
        if (!started) {
            try {
                problem = load();
            } catch (SecurityException e) {
                problem = forbidden(e);
            } catch (IllegalCallerException e) {
                problem = "native access is denied; --enable-native-access=" + moduleName() + " allows it";
            }
            started = true;
        }
        return problem == null;
    }

    private static String forbidden(SecurityException e) {
        return "the security manager must grant Bromo's jar all permissions: " + e.getMessage();
    }

    private static String moduleName() {
        return Agent.class.getModule().isNamed() ? Agent.class.getModule().getName() : "ALL-UNNAMED";
    }

    private static String load() {
        device = System.getProperty("bromo.device", "auto").strip();
        if (!System.getProperty("os.name").equals("Linux") || !System.getProperty("os.arch").equals("amd64")) {
            isSupported = false;
            return "Bromo runs only on Linux x86-64";
        }
        fileNames = Charset.forName(System.getProperty("sun.jnu.encoding"));
        Agent agent;
        try {
            agent = new Agent(NativeFiles.load());
        } catch (IOException e) {
            return "cannot load the native library (bromo.cache chooses its folder): " + e.getMessage();
        }
        List<byte[]> properties = new ArrayList<>();
        for (String name : System.getProperties().stringPropertyNames()) {
            if (name.startsWith("bromo.")) {
                properties.add(encode(name));
                properties.add(encode(System.getProperty(name)));
            }
        }
        String wrong = decode(configure(properties.toArray(new byte[0][])));
        if (wrong != null) {
            throw new IllegalStateException(wrong);
        }
        // The JVM warns when natives of its own packages are registered, unless one of its own classes is the caller.
        Optional.of(Runtime.getRuntime()).ifPresent(agent);
        return decode(agent.failure);
    }

    private static String decode(byte[] text) {
        return text == null ? null : new String(text, fileNames);
    }

    static byte[] encode(String text) {
        return text == null ? null : text.getBytes(fileNames);
    }

    /** These two give null, or what is wrong. */
    private static native byte[] configure(byte[][] namesAndValues);

    private static native byte[] hookStreams();

    private static native boolean glueLinks();

    /** Defines the glue. A narrower parameter would put a bridge method between this and its caller. */
    @Override
    public native void accept(Object runtime);

    /** The path of the LLVM helper, which is unpacked when it is first needed. */
    @Override
    @SuppressWarnings("removal")
    public synchronized byte[] get() {
        try {
            return AccessController.doPrivileged(this);
        } catch (SecurityException e) {
            if (!hasComplained) {
                System.err.println("bromo: nothing more is compiled: " + forbidden(e));
                hasComplained = true;
            }
            throw e;
        }
    }

    /** Unpacks the helper, with the jar's own permissions if the program has installed a security manager. */
    @Override
    public byte[] run() {
        try {
            return encode(files.unpack("bromo-llvm"));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
