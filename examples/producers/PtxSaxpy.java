import dev.bromo.Device;
import dev.bromo.DeviceKernel;
import dev.bromo.Graph;
import dev.bromo.GraphProducers;
import dev.bromo.Offload;
import dev.bromo.Range;
import java.util.Arrays;

/** Binds a method to a kernel written in PTX on {@code cuda}. Every other device compiles the Java loop. */
public final class PtxSaxpy {
    private static final int GROUP = 256;
    private static final String PTX = """
            .version 7.0
            .target sm_70
            .address_size 64
            .visible .entry saxpy(.param .u32 count, .param .f32 scale, .param .u64 xs, .param .u64 ys) {
                .reg .pred beyond;
                .reg .u32 i, n, group, size, lane;
                .reg .u64 xAt, yAt;
                .reg .f32 a, x, y;
                mov.u32 group, %ctaid.x;
                mov.u32 size, %ntid.x;
                mov.u32 lane, %tid.x;
                mad.lo.u32 i, group, size, lane;
                ld.param.u32 n, [count];
                setp.ge.u32 beyond, i, n;
                @beyond ret;
                ld.param.f32 a, [scale];
                ld.param.u64 xAt, [xs];
                ld.param.u64 yAt, [ys];
                mad.wide.u32 xAt, i, 4, xAt;
                mad.wide.u32 yAt, i, 4, yAt;
                ld.global.f32 x, [xAt];
                ld.global.f32 y, [yAt];
                mul.rn.f32 x, a, x;
                add.rn.f32 y, y, x;
                st.global.f32 [yAt], y;
                ret;
            }
            """;

    private static DeviceKernel kernel;

    private PtxSaxpy() {}

    @Offload
    static void saxpy(float scale, float[] xs, float[] ys) {
        for (int i = 0; i < ys.length; i++) {
            ys[i] += scale * xs[i];
        }
    }

    private static synchronized Object launch(Object[] arguments) {
        float scale = (float) arguments[0];
        float[] xs = (float[]) arguments[1];
        float[] ys = (float[]) arguments[2];
        if (xs == null || ys == null || xs == ys || xs.length < ys.length || ys.length == 0) {
            // The kernel checks nothing, so these go to the method's own body.
            saxpy(scale, xs, ys);
            return null;
        }
        kernel = kernel != null ? kernel : Device.open("cuda").load(PTX, "saxpy");
        kernel.launch(Range.of((ys.length + GROUP - 1) / GROUP * GROUP).inGroupsOf(GROUP), ys.length, scale, xs, ys);
        return null;
    }

    public static void main(String[] args) {
        GraphProducers.register((method, device) -> method.getDeclaringClass() == PtxSaxpy.class
                && method.getName().equals("saxpy") && device.equals("cuda")
                ? Graph.launching(PtxSaxpy::launch) : null);
        float[] xs = new float[100_001];
        float[] ys = new float[xs.length];
        for (int i = 0; i < xs.length; i++) {
            xs[i] = i / 7f;
            ys[i] = i % 13;
        }
        saxpy(0.3f, xs, ys);
        System.out.println("checksum " + Arrays.hashCode(ys) + ", by "
                + (kernel != null ? "the PTX" : "the Java loop"));
    }
}
