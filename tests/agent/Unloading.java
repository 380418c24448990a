import java.io.IOException;
import java.lang.ref.WeakReference;
import java.net.URL;
import java.net.URLClassLoader;

/** Runs Squares in loaders of its own, each of which must be collected once it is dropped. */
public final class Unloading {
    public static void main(String[] args) throws Exception {
        for (int round = 0; round < 2; round++) {
            WeakReference<ClassLoader> loader = runAndDrop();
            // Cleaners free one layer of references after each collection.
            for (int attempt = 0; attempt < 50 && !loader.refersTo(null); attempt++) {
                System.gc();
                Thread.sleep(20);
            }
            Expect.that(loader.refersTo(null), "the loader is still reachable");
        }
    }

    private static WeakReference<ClassLoader> runAndDrop() throws IOException, ReflectiveOperationException {
        URL[] path = {Unloading.class.getProtectionDomain().getCodeSource().getLocation()};
        try (URLClassLoader loader = new URLClassLoader(path, null)) {
            loader.loadClass("Squares").getMethod("main", String[].class).invoke(null, (Object) new String[0]);
            return new WeakReference<>(loader);
        }
    }
}
