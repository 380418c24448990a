import java.lang.management.ManagementFactory;
import java.lang.reflect.Method;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.management.JMException;
import javax.management.ObjectName;

/** Runs {@link Steps} in many loaders. Prints the bytes that each leaves in Java's heap, and in malloc's. */
public final class Loaders {
    /** Native memory rises once, by some 300 KB, within the first 260 loaders. */
    private static final int WARM_UP = 260;
    /** So many that what malloc holds at any moment, give or take 100 KB, does not decide the result. */
    private static final int MEASURED = 800;

    private Loaders() {}

    private static void runAndDrop(int loaders) throws Exception {
        URL[] path = {Loaders.class.getProtectionDomain().getCodeSource().getLocation()};
        for (int i = 1; i <= loaders; i++) {
            try (URLClassLoader loader = new URLClassLoader(path, null)) {
                Method run = loader.loadClass("Steps").getDeclaredMethod("run");
                run.setAccessible(true);
                run.invoke(null);
            }
            if (i % 20 == 0) {
                System.gc();
            }
        }
        // Cleaners free one layer of references after each collection, and the JVM's own pools shrink every 5 seconds.
        for (int i = 0; i < 11; i++) {
            System.gc();
            Thread.sleep(500);
        }
    }

    private static long javaBytes() {
        System.gc();
        return Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory();
    }

    private static long mallocBytes() throws JMException {
        String info = (String) ManagementFactory.getPlatformMBeanServer().invoke(
                new ObjectName("com.sun.management:type=DiagnosticCommand"), "systemNativeHeapInfo", null, null);
        Matcher total = Pattern.compile("type=\"(fast|rest|mmap|current)\".* size=\"(\\d+)\"")
                .matcher(info.substring(info.lastIndexOf("</heap>")));
        long bytes = 0;
        while (total.find()) {
            bytes += (total.group(1).matches("fast|rest") ? -1 : 1) * Long.parseLong(total.group(2));
        }
        return bytes;
    }

    public static void main(String[] args) throws Exception {
        mallocBytes(); // its own classes are loaded once
        runAndDrop(WARM_UP);
        long mallocBefore = mallocBytes();
        long javaBefore = javaBytes();
        runAndDrop(MEASURED);
        System.out.println((javaBytes() - javaBefore) / MEASURED + " " + (mallocBytes() - mallocBefore) / MEASURED);
    }
}
