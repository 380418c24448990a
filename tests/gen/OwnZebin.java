import dev.bromo.Device;
import dev.bromo.DeviceKernel;
import dev.bromo.Range;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.stream.IntStream;

/** Runs what ocloc made of own.cl for Gen9, and checks that mistakes, and its code for another GPU, are refused. */
public final class OwnZebin {
    private OwnZebin() {}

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

    public static void main(String[] args) throws IOException {
        byte[] code = Files.readAllBytes(Path.of(args[0]));
        byte[] newer = Files.readAllBytes(Path.of(args[1]));
        try (Device device = Device.open(args[2])) {
            DeviceKernel kernel = device.load(code, "number");
            int[] values = new int[6 * 4 * 2];
            kernel.launch(Range.of(6, 4, 2).inGroupsOf(3, 2, 2), values, 5);
            refused("no kernel 'absent'", () -> device.load(code, "absent"));
            refused("cut short", () -> device.load(Arrays.copyOf(code, code.length / 2), "number"));
            refused("not an ELF file", () -> device.load("nonsense", "number"));
            refused("not for gen9", () -> device.load(newer, "number"));
            refused("cannot pass", () -> device.load(code, "takes_local"));
            refused("takes 2 arguments", () -> kernel.call(values));
            refused("must be an array", () -> kernel.call(1L, 5));
            boolean onDriver = args[2].equals("gen:gpu");
            refused(onDriver ? "has 8 bytes, unlike its parameter" : "a number of 4 bytes",
                    () -> kernel.call(values, 5L));
            if (onDriver) {
                // The driver only records the launch.
                return;
            }
            if (!Arrays.equals(values, IntStream.range(5, 5 + values.length).toArray())) {
                throw new AssertionError(Arrays.toString(values));
            }
            refused("from 1 to 256", () -> kernel.launch(Range.of(512).inGroupsOf(512), values, 5));
            refused("a stray access to 4 bytes at 0x", () -> device.load(code, "strays").call(values, 1 << 29));
            refused("in shared memory", () -> device.load(code, "strays_in_group").call(values, 100));
            refused("waits for a thread that has ended",
                    () -> device.load(code, "hangs").launch(Range.of(128).inGroupsOf(128), values));
        }
    }
}
