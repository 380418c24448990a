import dev.bromo.Device;
import dev.bromo.DeviceKernel;
import dev.bromo.IntArray;
import dev.bromo.KernelContext;
import dev.bromo.KernelException;
import dev.bromo.Range;
import java.io.IOException;
import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.stream.IntStream;

/** Each operation of a Device. The argument, if any, is a cubin of {@link #PTX}. */
public final class Devices {
    private static final String PTX = """
        .version 7.0
        .target sm_70
        .address_size 64
        .visible .entry mark(.param .u32 scale, .param .u64 cells) {
            .reg .u32 x, y, z, t;
            .reg .u64 p;
            mov.u32 x, %tid.x; mov.u32 y, %ctaid.y; mov.u32 z, %ctaid.z;
            mad.lo.u32 t, z, 3, y; mad.lo.u32 t, t, 4, x;
            ld.param.u64 p, [cells]; mad.wide.u32 p, t, 4, p;
            ld.param.u32 x, [scale]; mul.lo.u32 t, t, x;
            st.global.u32 [p], t;
            ret;
        }
        """;
    private static final String OPENCL = """
        kernel void mark(int scale, global int *cells) {
            int at = (get_global_id(2) * 3 + get_global_id(1)) * 4 + get_global_id(0);
            cells[at] = at * scale;
        }
        """;

    private Devices() {}

    private static double weigh(double[] values, int factor) {
        return Arrays.stream(values).sum() / factor;
    }

    static long[] pair(long value) {
        return new long[] {value, 100 / value};
    }

    static void mark(KernelContext kc, int scale, IntArray cells) {
        int at = (kc.z() * 3 + kc.y()) * 4 + kc.x();
        cells.set(at, at * scale);
    }

    static void talk() {
        System.out.println("only the JVM can do this");
    }

    private static Method method(String name) {
        return Arrays.stream(Devices.class.getDeclaredMethods()).filter(m -> m.getName().equals(name)).findFirst()
            .orElseThrow();
    }

    private static void requireMarks(Device device, DeviceKernel kernel) {
        IntArray cells = device.accelerator().ints(24);
        kernel.launch(Range.of(4, 3, 2).inGroupsOf(4), 5, cells);
        Require.same(IntStream.range(0, 24).map(i -> 5 * i).toArray(), cells.toArray());
    }

    static void compiles(Device device) {
        boolean isPlain = device.name().equals("jvm");
        DeviceKernel weigh = device.compile(method("weigh"));
        Require.same(isPlain, weigh.code().isEmpty());
        Require.same(1.5, weigh.call(new double[] {1, 2, 3}, 4));
        Require.thrown(IllegalArgumentException.class, "needs 2 arguments", weigh::call);
        DeviceKernel pair = device.compile(method("pair"));
        Require.same(new long[] {4, 25}, pair.call(4));
        Require.thrown(ArithmeticException.class, "zero", () -> pair.call(0));
        Require.thrown(IllegalArgumentException.class, "needs examples", () -> device.compile(method("mark")));
        requireMarks(device, device.compile(method("mark"), 1, device.accelerator().ints(1)));
        int[] cells = new int[6];
        DeviceKernel lambda = device.compile(kc -> cells[kc.x()] += 987_654, Range.of(6));
        Require.same(new Object[] {0, !isPlain},
                     new Object[] {cells[0], lambda.code().matches("(?si).*(987654|f1206).*")});
        lambda.launch(Range.of(6));
        Require.same(null, lambda.call());
        Require.same(new int[] {2 * 987_654, 987_654}, Arrays.copyOf(cells, 2));
        if (!isPlain) {
            Require.thrown(KernelException.class, "println, in Devices.talk", () -> device.compile(method("talk")));
        }
    }

    static DeviceKernel loads(Device device, String code) {
        Require.thrown(IllegalArgumentException.class, "(?i)line|error|nonsense",
                       () -> device.load(code + "nonsense", "mark"));
        Require.thrown(IllegalArgumentException.class, "", () -> device.load(code, "missing"));
        DeviceKernel kernel = device.load(code, "mark");
        requireMarks(device, kernel);
        int[] plain = {-1, -1};
        Require.same(null, kernel.call(3, plain));
        Require.same(new int[] {0, -1}, plain);
        Require.thrown(IllegalArgumentException.class, "whole groups",
                       () -> kernel.launch(Range.of(5).inGroupsOf(4), 1, plain));
        Require.thrown(IllegalArgumentException.class, "must be a primitive", () -> kernel.call("text", plain));
        Require.thrown(IllegalStateException.class, "", () -> kernel.call(1, plain, 2L, 3L));
        return kernel;
    }

    public static void main(String[] args) throws IOException {
        String name = System.getProperty("bromo.device");
        Require.same(true, Device.list().contains(name));
        Require.thrown(IllegalStateException.class, "must be auto, cpu", () -> Device.open("abacus"));
        Device device = Device.open(name);
        Require.same(new Object[] {name, true}, new Object[] {device.name(), device.processors() > 0});
        compiles(device);
        DeviceKernel kernel = name.equals("cuda") || name.equals("opencl")
            ? loads(device, name.equals("cuda") ? PTX : OPENCL)
            : device.compile(method("pair"));
        if (args.length > 0) {
            byte[] cubin = Files.readAllBytes(Path.of(args[0]));
            requireMarks(device, device.load(cubin, "mark"));
            Require.thrown(IllegalArgumentException.class, "whole cubin",
                           () -> device.load(Arrays.copyOf(cubin, 100), "mark"));
        }
        Require.same(true, kernel.isValid());
        device.close();
        Require.same(false, kernel.isValid());
        Require.thrown(IllegalStateException.class, "closed", () -> kernel.call(1));
    }
}
