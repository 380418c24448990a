import com.aparapi.Kernel;
import com.aparapi.Range;
import com.aparapi.device.OpenCLDevice;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Launches one Aparapi kernel on an OpenCL device, and prints the {@code peer} lines that the benchmark reads. */
final class Peer {
    /** Aparapi derives groups larger than NVIDIA's driver accepts, so ranges are padded and kernels test their id. */
    private static final int GROUP = 256;
    private static final int KERNEL_PROBES = 5;

    private final Kernel kernel;
    private final OpenCLDevice device;
    private final List<Double> launchMs = new ArrayList<>();
    private Runnable execute;
    private double compileMs;

    /** Buffers are explicit, Aparapi's fast mode: only the arrays given to {@code put} and {@code get} move. */
    Peer(Kernel kernel) {
        if (!(kernel.getTargetDevice() instanceof OpenCLDevice best)) {
            throw stop("skipped", "no OpenCL device");
        }
        this.kernel = kernel;
        device = best;
        kernel.setExplicit(true);
    }

    /** Runs one repetition: uploads what was {@code put}, runs the passes, then runs {@code download}. */
    void launch(int items, int passes, Runnable download) {
        Range range = Range.create(device, (items + GROUP - 1) / GROUP * GROUP, GROUP);
        execute = () -> executeOnDevice(range, passes);
        launchMs.add(clockMs(() -> {
            execute.run();
            download.run();
        }));
        if (launchMs.size() == 1) {
            compileMs = kernel.getConversionTime();
        }
    }

    /** As {@link Check#time}, with the time's parts. */
    void time(Runnable reset, Runnable work) {
        Check.time(reset, work);
        double warmMs = warmMedian(launchMs);
        // Aparapi's event profile throws on kernels with several passes, so time launches that copy nothing.
        double kernelMs = warmMedian(Stream.generate(() -> clockMs(execute)).limit(KERNEL_PROBES).toList());
        // The probes may have changed the result.
        reset.run();
        work.run();
        kernel.dispose();
        print("device", device.getName());
        print("compile_ms", compileMs);
        print("copy_ms", Math.max(0, warmMs - kernelMs));
        print("kernel_ms", kernelMs);
    }

    void time(Runnable work) {
        time(() -> { }, work);
    }

    static void print(String key, Object value) {
        System.out.println("peer " + key + " " + value);
    }

    /** When OpenCL fails, Aparapi moves on to its Java thread pool; with a device in the range it throws there. */
    private void executeOnDevice(Range range, int passes) {
        try {
            kernel.execute(range, passes);
        } catch (AssertionError e) {
            requireDevice();
            throw e;
        }
        requireDevice();
    }

    private void requireDevice() {
        if (kernel.getTargetDevice() != device) {
            throw stop("fell_back", "left OpenCL for " + kernel.getTargetDevice().getShortDescription());
        }
    }

    private static IllegalStateException stop(String outcome, String reason) {
        print(outcome, reason);
        System.exit(0);
        return new IllegalStateException(reason);
    }

    private static double clockMs(Runnable work) {
        long start = System.nanoTime();
        work.run();
        return (System.nanoTime() - start) / 1e6;
    }

    private static double warmMedian(List<Double> ms) {
        List<Double> warm = ms.stream().skip(ms.size() / 2).sorted().toList();
        return warm.get(warm.size() / 2);
    }
}
