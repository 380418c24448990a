import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.IntSupplier;
import java.util.stream.IntStream;

/** In a heap of 96 MB, a program needs the room of what its stream has used, while the compiler is still at work on that stream. */
public class DroppedObjects {
    static class RarePlugin {
        static int fix(int x) {
            return -x;
        }
    }

    public static class TablePlugin implements IntSupplier {
        static int churn(int x) {
            for (int k = 0; k < 2000; k++) x = x * 31 + (x >>> 7);
            return x | 1;
        }

        @Override
        public int getAsInt() {
            int[][] rows = new int[300][25_000];
            int sum = 0;
            for (int round = 0; round < 2; round++) {
                sum += IntStream.range(0, 30_000).parallel().map(i -> rows[i % 300][0] < 0 ? RarePlugin.fix(i) : churn(i) & 1).sum();
            }
            return sum;
        }
    }

    /** Only the compiler loads RarePlugin, so the loader can hold it up. */
    public static void theCompilerGivesThemUp() throws InterruptedException {
        CountDownLatch isHeld = new CountDownLatch(1);
        CountDownLatch hasRoom = new CountDownLatch(1);
        IntSupplier stream = new Loaders.PluginLoader() {
            @Override
            protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
                if (name.endsWith("RarePlugin")) {
                    isHeld.countDown();
                    try {
                        hasRoom.await();
                    } catch (InterruptedException e) {
                        throw new ClassNotFoundException(name, e);
                    }
                }
                return super.loadClass(name, resolve);
            }
        }.make(TablePlugin.class);
        for (int tries = 0; !isHeld.await(20, TimeUnit.MILLISECONDS); tries++) {
            Variants.expect(tries < 20, "the stream was never compiled");
            System.gc();
            Variants.expectEqual(stream.getAsInt(), 60_000);
        }
        Variants.expectEqual(new int[750][25_000].length, 750);
        hasRoom.countDown();
    }
}
