import dev.bromo.Accelerator;
import dev.bromo.Compute;
import dev.bromo.ComputeContext;
import dev.bromo.IntArray;
import dev.bromo.KernelContext;
import dev.bromo.Range;
import java.util.List;

/** Call graphs, and what follows from them. The suite reads the report for the copies and the fusion. */
public final class Graphs {
    private static final int N = 4096;

    private Graphs() {}

    static int twice(int value) {
        return 2 * value;
    }

    static void fill(KernelContext kc, IntArray cells) {
        cells.set(kc.x(), twice(kc.x()));
    }

    static void stage(ComputeContext cc, IntArray cells) {
        cc.dispatch(Range.of(cells.length()), kc -> fill(kc, cells));
    }

    static void classesCalls(Accelerator accelerator) {
        IntArray cells = accelerator.ints(N);
        List<Integer> log = new java.util.ArrayList<>();
        Compute compute = cc -> {
            stage(cc, cells);
            log.add(cells.get(3));
            accelerator.deviceName();
        };
        accelerator.compute(compute);
        Require.same(List.of(6), log);
        String text = Accelerator.callGraph(compute);
        for (String line : List.of("\n  bytecode: Graphs.stage \\(Graphs.java:\\d+\\)\n",
                                   "\n    compute-context call: \\S+dispatch",
                                   "\n    kernel reference: Graphs.lambda", "\n  buffer access: \\S+IntArray.get",
                                   "\n  accelerator call: \\S+deviceName", "\n  unresolved: java.util.List.add",
                                   "\nkernel Graphs.lambda\\S+, writes buffers\n  kernel reference: Graphs.fill",
                                   "\nkernel Graphs.fill, writes buffers\n.*  bytecode: Graphs.twice")) {
            Require.matches(line, text);
        }
        Require.matches("^digraph .*\"unresolved\".*cluster2 \\{\n +label=\"kernel Graphs.fill",
                        Accelerator.callGraphAsGraphviz(compute));
        Require.same(false, accelerator.prepare(compute));
    }

    static void fuses(Accelerator accelerator) {
        int[] a = new int[N];
        int[] b = new int[N];
        int[] c = new int[N];
        Compute compute = cc -> {
            cc.dispatch(Range.of(N), kc -> a[kc.x()] += kc.x());
            cc.dispatch(Range.of(N), kc -> b[kc.x()] = a[kc.x()] + 1);
            cc.dispatch(Range.of(N), kc -> c[kc.x()] = b[N - 1 - kc.x()]);
        };
        Require.same(!accelerator.deviceName().equals("jvm"), accelerator.prepare(compute));
        Require.same(0, a[1]);
        accelerator.compute(compute);
        Require.same(new int[] {N, 1}, new int[] {c[0], c[N - 1]});
    }

    static void copiesOnlyWhatTheHostTouches(Accelerator accelerator) {
        IntArray large = accelerator.ints(N);
        IntArray small = accelerator.ints(1);
        double[] plain = new double[N];
        for (int round = 0; round < 2; round++) {
            accelerator.compute(cc -> {
                do {
                    cc.dispatch(Range.of(N).inGroupsOf(64), kc -> {
                        large.set(kc.x(), large.get(kc.x()) + 1);
                        plain[kc.x()] += 0.5;
                        kc.atomicAdd(small, 0, 1);
                    });
                } while (small.get(0) % (10 * N) != 0);
            });
        }
        Require.same(new double[] {20, 10}, new double[] {large.get(N - 1), plain[N - 1]});
    }

    public static void main(String[] args) {
        try (Accelerator accelerator = Accelerator.open()) {
            classesCalls(accelerator);
            fuses(accelerator);
            copiesOnlyWhatTheHostTouches(accelerator);
        }
    }
}
