import dev.bromo.Accelerator;
import dev.bromo.ComputeContext;
import dev.bromo.IntArray;
import dev.bromo.Kernel;
import dev.bromo.KernelException;
import dev.bromo.Range;

/** Mistakes throw, say where they are, and harm nothing. */
public final class Errors {
    private static final String LINE = "Errors\\.lambda\\S+ \\(Errors\\.java:\\d+\\)";
    private static Accelerator accelerator;
    private static IntArray kept;

    private Errors() {}

    private static void run(Range range, Kernel kernel) {
        accelerator.compute(cc -> cc.dispatch(range, kernel));
    }

    static void badRanges() {
        Require.thrown(IllegalArgumentException.class, "negative size: 4 x -1", () -> Range.of(4, -1));
        Require.thrown(IllegalArgumentException.class, "from 1 to 1024", () -> Range.of(4).inGroupsOf(0));
        Require.thrown(IllegalArgumentException.class, "from 1 to 1024", () -> Range.of(64, 64).inGroupsOf(64, 32));
        Require.thrown(IllegalArgumentException.class, "more dimensions", () -> Range.of(4).inGroupsOf(2, 2));
        Require.thrown(IllegalArgumentException.class, "from 0 to", () -> accelerator.doubles(1 << 29));
    }

    static void outOfBounds() {
        IntArray small = accelerator.ints(10);
        Require.thrown(IndexOutOfBoundsException.class, "Index 10 out of bounds for length 10",
                       () -> run(Range.of(11), kc -> small.set(kc.x(), 1)));
        int[] counts = new int[64];
        Require.thrown(ArrayIndexOutOfBoundsException.class, "Index 32 out of bounds for length 32",
                       () -> run(Range.of(64).inGroupsOf(32), kc -> {
                           int[] tile = kc.sharedInts(32);
                           counts[kc.x()]++;
                           kc.barrier();
                           tile[kc.localX() + kc.groupX()] = 1;
                           kc.barrier();
                       }));
        Require.same(true, java.util.Arrays.stream(counts).allMatch(count -> count <= 1));
    }

    static void invalidKernels() {
        int[] cells = new int[64];
        Require.thrown(KernelException.class, "only some items of a group.* a barrier, in " + LINE,
                       () -> run(Range.of(64).inGroupsOf(32), kc -> {
                           if (kc.localX() < 5) {
                               kc.barrier();
                           }
                           cells[kc.x()] = 1;
                       }));
        Require.thrown(KernelException.class, "no kernel is dispatched by compute Errors.lambda.*Errors.java:\\d+",
                       () -> accelerator.compute(cc -> cells[0] = 0));
        Require.thrown(KernelException.class, "shared array.*" + LINE,
                       () -> run(Range.of(64).inGroupsOf(32), kc -> kc.sharedInts(kc.x() + 1)[0] = 1));
        if (!accelerator.deviceName().equals("jvm")) {
            Require.thrown(KernelException.class, "it calls java.io.PrintStream.println, in " + LINE,
                           () -> run(Range.of(4), kc -> System.out.println(kc.x())));
            Require.thrown(KernelException.class, "more than 48 KB, in " + LINE,
                           () -> run(Range.of(64).inGroupsOf(32), kc -> kc.sharedDoubles(6145)[0] = 1));
        }
    }

    static void useAfterClose() {
        IntArray closed = accelerator.ints(8);
        Kernel kernel = kc -> closed.set(kc.x(), 1);
        run(Range.of(8), kernel);
        closed.close();
        closed.close();
        Require.thrown(IllegalStateException.class, "buffer is closed", () -> closed.get(0));
        Require.thrown(IllegalStateException.class, "buffer is closed", () -> run(Range.of(8), kernel));
        ComputeContext[] leaked = new ComputeContext[1];
        accelerator.compute(cc -> {
            leaked[0] = cc;
            cc.dispatch(Range.of(0), kernel);
        });
        Require.thrown(IllegalStateException.class, "its own compute", () -> leaked[0].dispatch(Range.of(1), kernel));
    }

    public static void main(String[] args) {
        accelerator = Accelerator.open();
        kept = accelerator.ints(5);
        Kernel count = kc -> kept.set(kc.x(), kept.get(kc.x()) + 1);
        for (Runnable check : new Runnable[] {Errors::badRanges, Errors::outOfBounds, Errors::invalidKernels,
                                              Errors::useAfterClose}) {
            run(Range.of(5), count);
            check.run();
        }
        Require.same(new int[] {4, 4, 4, 4, 4}, kept.toArray());
        accelerator.close();
        Require.thrown(IllegalStateException.class, "accelerator is closed", () -> run(Range.of(5), count));
        Require.thrown(IllegalStateException.class, "accelerator is closed", () -> accelerator.ints(1));
        Require.thrown(IllegalStateException.class, "buffer is closed", () -> kept.get(0));
    }
}
