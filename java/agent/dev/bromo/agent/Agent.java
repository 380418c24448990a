package dev.bromo.agent;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.Charset;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** The entry point of {@code -javaagent:bromo.jar}: loads the native library, which does the rest. */
public final class Agent implements Consumer<Object>, Supplier<byte[]> {
    private static final String[] PROPERTIES = {"device", "report", "log", "dump", "exclude", "relaxed"};
    private static boolean installed;

    private final NativeFiles files;

    private Agent(NativeFiles files) {
        this.files = files;
    }

    /** Called by the JVM before {@code main}. */
    public static void premain(String arguments) {
        if (arguments != null && !arguments.isBlank()) {
            fail("the agent takes no arguments; set properties such as -Dbromo.device instead of '" + arguments + "'");
        }
        if (installed) {
            return;
        }
        installed = true;
        if (!System.getProperty("os.name").equals("Linux") || !System.getProperty("os.arch").equals("amd64")) {
            stayOff("Bromo runs only on Linux x86-64", false);
            return;
        }
        NativeFiles files;
        try {
            files = new NativeFiles();
            System.load(files.unpack("libbromo.so"));
        } catch (IOException | UnsatisfiedLinkError e) {
            stayOff("cannot load the native library (bromo.cache chooses its folder): " + e.getMessage(), true);
            return;
        }
        byte[][] values = new byte[PROPERTIES.length][];
        for (int i = 0; i < values.length; i++) {
            values[i] = encode(System.getProperty("bromo." + PROPERTIES[i]));
        }
        if (!configure(values)) {
            Runtime.getRuntime().halt(1);
        }
        // The JVM warns when natives of its own packages are registered, unless one of its own classes is the caller.
        Optional.of(Runtime.getRuntime()).ifPresent(new Agent(files));
    }

    private static void fail(String why) {
        System.err.println("bromo: " + why);
        Runtime.getRuntime().halt(1);
    }

    /** The program runs unchanged, unless it asked for a device. */
    private static void stayOff(String why, boolean unexpected) {
        String device = System.getProperty("bromo.device", "auto").strip();
        if (!device.equalsIgnoreCase("auto") && !device.equalsIgnoreCase("jvm")) {
            fail("bromo.device is " + device + ", but " + why);
        }
        if (unexpected) {
            System.err.println("bromo: streams stay on the JVM: " + why);
        }
    }

    /** As the operating system spells file names. */
    private static byte[] encode(String text) {
        return text == null ? null : text.getBytes(Charset.forName(System.getProperty("sun.jnu.encoding")));
    }

    private static native boolean configure(byte[][] properties);

    /** Hooks parallel streams. A narrower parameter would put a bridge method between this and its caller. */
    @Override
    public native void accept(Object runtime);

    /** The path of the LLVM helper, which is unpacked when it is first needed. */
    @Override
    public byte[] get() {
        try {
            return encode(files.unpack("bromo-llvm"));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
