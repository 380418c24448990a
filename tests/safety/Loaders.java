import java.io.IOException;
import java.io.InputStream;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.function.IntSupplier;
import java.util.stream.IntStream;

/** Streams and methods that run while their class loader is locked. The JVM never needs the class Rare, and so never waits. */
public class Loaders {
    /** Defines its own copy of each class with Plugin in its name. It is not parallel-capable, so it is its own lock. */
    static class PluginLoader extends ClassLoader {
        @Override
        protected synchronized Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            if (!name.contains("Plugin") || findLoadedClass(name) != null) return super.loadClass(name, resolve);
            try (InputStream file = getResourceAsStream(name + ".class")) {
                byte[] code = file.readAllBytes();
                return defineClass(name, code, 0, code.length);
            } catch (IOException e) {
                throw new ClassNotFoundException(name, e);
            }
        }

        IntSupplier make(Class<? extends IntSupplier> plugin) {
            try {
                return (IntSupplier) loadClass(plugin.getName()).getConstructor().newInstance();
            } catch (ReflectiveOperationException e) {
                throw new AssertionError(e);
            }
        }
    }

    static class RarePlugin {
        static int fix(int x) {
            return -x;
        }
    }

    /** One element, so the JVM runs it on the calling thread. */
    public static class StreamPlugin implements IntSupplier {
        @Override
        public int getAsInt() {
            return IntStream.range(1, 2).parallel().map(i -> i < 0 ? RarePlugin.fix(i) : i).sum();
        }
    }

    public static class MethodPlugin implements IntSupplier {
        static void offloaded(int[] values) {
            for (int i = 0; i < values.length; i++) values[i] = values[i] < 0 ? RarePlugin.fix(i) : i;
        }

        @Override
        public int getAsInt() {
            int[] values = new int[1000];
            offloaded(values);
            return values[1];
        }
    }

    public static class InitializerPlugin implements IntSupplier {
        static final int VALUE = new StreamPlugin().getAsInt();

        @Override
        public int getAsInt() {
            return VALUE;
        }
    }

    static void underTheLock(Class<? extends IntSupplier> plugin) {
        PluginLoader loader = new PluginLoader();
        synchronized (loader) {
            Variants.expectEqual(loader.make(plugin).getAsInt(), 1);
        }
    }

    public static void aStreamUnderTheLock() {
        underTheLock(StreamPlugin.class);
    }

    public static void aMethodUnderTheLock() {
        underTheLock(MethodPlugin.class);
    }

    public static void anInitializerUnderTheLock() {
        underTheLock(InitializerPlugin.class);
    }

    public static void aStreamInsideLoadClass() {
        PluginLoader loader = new PluginLoader() {
            @Override
            protected synchronized Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
                if (name.endsWith("InitializerPlugin")) Variants.expectEqual(make(StreamPlugin.class).getAsInt(), 1);
                return super.loadClass(name, resolve);
            }
        };
        Variants.expectEqual(loader.make(InitializerPlugin.class).getAsInt(), 1);
    }

    /** Its empty stream links all that the JVM needs, and gives Bromo nothing to compile. */
    public static class LatePlugin implements IntSupplier {
        int end = 1;

        @Override
        public int getAsInt() {
            return IntStream.range(1, end++).parallel().map(i -> i < 0 ? RarePlugin.fix(i) : i).sum();
        }
    }

    public static void anotherThreadHoldsTheLockAndWaits() throws Exception {
        PluginLoader loader = new PluginLoader();
        IntSupplier plugin = loader.make(LatePlugin.class);
        plugin.getAsInt();
        CountDownLatch locked = new CountDownLatch(1);
        Future<Integer> sum = Variants.background(() -> {
            locked.await();
            return plugin.getAsInt();
        });
        synchronized (loader) {
            locked.countDown();
            Variants.expectEqual(sum.get(), 1);
        }
    }
}
