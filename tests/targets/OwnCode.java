import dev.bromo.Device;
import dev.bromo.DeviceKernel;
import dev.bromo.Range;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;

/** Loads the kernel {@code scale} from a file on a device, runs it, and checks that mistakes are refused. */
public final class OwnCode {
    private OwnCode() {}

    public static void main(String[] args) throws IOException {
        byte[] code = Files.readAllBytes(Path.of(args[1]));
        try (Device device = Device.open(args[0])) {
            DeviceKernel kernel = device.load(code, "scale");
            float[] values = new float[32 * 3];
            for (int i = 0; i < values.length; i++) {
                values[i] = i;
            }
            kernel.launch(Range.of(32, 3).inGroupsOf(8, 1), values, 2f, 5L);
            for (int i = 0; i < values.length; i++) {
                if (values[i] != (i ^ 7) * 2 + 5) {
                    throw new AssertionError(Arrays.toString(values));
                }
            }
            refused("no kernel named 'absent'", () -> device.load(code, "absent"));
            refused("rejected the code: ", () -> device.load(Arrays.copyOf(code, code.length / 2), "scale"));
            refused("nonsense", () -> device.load("nonsense", "scale"));
            refused("arguments", () -> kernel.call(values, 2f));
            if (args[0].equals("opencl")) {
                refused("has 4 bytes", () -> kernel.call(values, 2f, 5));
                refused("must be an array", () -> kernel.call(1L, 2f, 5L));
            }
        }
    }

    private static void refused(String why, Runnable mistake) {
        try {
            mistake.run();
        } catch (IllegalArgumentException | IllegalStateException e) {
            if (e.getMessage().contains(why)) {
                return;
            }
            throw e;
        }
        throw new AssertionError("not refused: " + why);
    }
}
