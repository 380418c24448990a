import java.util.List;
import java.util.function.IntSupplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Each class loader's copy of a stream is a site of its own. */
public class ManySites {
    /** Its constant gives each copy a kernel of its own. */
    public static class HotPlugin implements IntSupplier {
        static final int FACTOR = HotPlugin.class.hashCode();

        @Override
        public int getAsInt() {
            return IntStream.range(0, 20_000).parallel().map(i -> (int) (Math.sin(i * FACTOR) * Math.exp(i % 7) * Math.log(i + 1))).sum();
        }
    }

    public static void compilationsShareAFewThreads() {
        List<IntSupplier> sites = Stream.generate(() -> new Loaders.PluginLoader().make(HotPlugin.class)).limit(80).toList();
        sites.get(0).getAsInt();
        long before = Variants.status("Threads"), most = before;
        for (int round = 0; round < 40; round++) {
            for (IntSupplier site : sites) {
                site.getAsInt();
                most = Math.max(most, Variants.status("Threads"));
            }
        }
        Variants.expect(most - before <= 16, most - before + " more threads");
    }

    static long residentAfter(int loaders) throws InterruptedException {
        for (int i = 1; i <= loaders; i++) {
            new Loaders.PluginLoader().make(Loaders.StreamPlugin.class).getAsInt();
            if (i % 200 == 0) {
                System.gc();
                Thread.sleep(10);
            }
        }
        return Variants.status("RssAnon");
    }

    /** The heap must be touched at start-up so that it is not growth. Nor are the first thousand or so dead sites, which ClassValue's cache keeps. */
    public static void anUnloadedLoaderLeavesLittle() throws InterruptedException {
        int loaders = 2000;
        long before = residentAfter(2400), each = (residentAfter(loaders) - before) * 1024 / loaders;
        Variants.expect(each < 1000, each + " bytes are kept for each");
    }
}
