import dev.bromo.Accelerator;
import dev.bromo.BooleanArray;
import dev.bromo.ByteArray;
import dev.bromo.CharArray;
import dev.bromo.DoubleArray;
import dev.bromo.FloatArray;
import dev.bromo.HalfArray;
import dev.bromo.IntArray;
import dev.bromo.Range;
import dev.bromo.ShortArray;
import dev.bromo.Struct;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.stream.IntStream;

/** Buffers are right under any access from the host. */
public final class Buffers {
    private static Accelerator accelerator;

    private Buffers() {}

    interface Sample extends Struct {
        boolean isValid();

        void setValid(boolean value);

        double readings(int i);

        void readings(int i, double value);

        int readingsLength();

        default double total() {
            double total = 0;
            for (int i = 0; i < readingsLength(); i++) {
                total += readings(i);
            }
            return total;
        }
    }

    interface Station extends Struct {
        long getId();

        void setId(long id);

        Sample best();

        Sample samples(int i);
    }

    interface Network extends Struct {
        Station stations(int i);
    }

    interface Odd extends Struct {
        String name();
    }

    interface Endless extends Struct {
        Endless next();
    }

    static void holdsEachPrimitive() {
        BooleanArray flags = accelerator.booleans(3);
        ByteArray bytes = accelerator.bytes(3);
        CharArray chars = accelerator.chars(3);
        ShortArray shorts = accelerator.shorts(3);
        DoubleArray doubles = accelerator.doubles(3);
        flags.copyFrom(new boolean[] {true}, 1);
        bytes.copyFrom(new byte[] {-1, 2, 3}, 0);
        accelerator.compute(cc -> cc.dispatch(Range.of(3), kc -> {
            chars.set(kc.x(), (char) bytes.get(kc.x()));
            shorts.set(kc.x(), (short) (chars.get(kc.x()) / 2));
            doubles.set(kc.x(), flags.get(kc.x()) ? 0.5 : shorts.get(kc.x()));
            flags.set(kc.x(), !flags.get(kc.x()));
        }));
        Require.same(new double[] {32_767, 0.5, 1}, doubles.toArray());
        Require.same(new boolean[] {true, false, true}, flags.toArray());
    }

    static void roundsToHalves() {
        float[] given = {1, -0f, 65_504, 65_519.99f, 65_520, 0x1p-24f, 0x1p-25f, 0x1.8p-24f, 1 + 0x1p-11f, 1 + 0x3p-11f,
            0x1.ffep-15f, Float.NEGATIVE_INFINITY, Float.NaN};
        float[] nearest = {1, -0f, 65_504, 65_504, Float.POSITIVE_INFINITY, 0x1p-24f, 0, 0x1p-23f, 1, 1 + 0x1p-9f,
            0x1p-14f, Float.NEGATIVE_INFINITY, Float.NaN};
        HalfArray halves = accelerator.halves(given.length);
        float[] read = new float[given.length];
        accelerator.compute(cc -> cc.dispatch(Range.of(given.length), kc -> {
            halves.set(kc.x(), given[kc.x()]);
            read[kc.x()] = halves.get(kc.x());
        }));
        Require.same(nearest, read);
        Require.same(nearest, halves.toArray());
    }

    static void hostAndKernelsTakeTurns() {
        IntArray cells = accelerator.ints(100);
        int[] plain = new int[100];
        for (int round = 1; round <= 3; round++) {
            accelerator.compute(cc -> {
                for (int step = 0; step < 4; step++) {
                    cc.dispatch(Range.of(100), kc -> cells.set(kc.x(), cells.get(kc.x()) + 1));
                    cells.set(0, cells.get(99) * 10);
                }
            });
            accelerator.compute(cc -> {
                for (int step = 0; step < 3; step++) {
                    cc.dispatch(Range.of(100), kc -> plain[kc.x()] += cells.get(kc.x()));
                    plain[1] = -plain[2];
                }
            });
            Require.same(new int[] {40 * round, 4 * round, -6 * round * (round + 1)},
                         new int[] {cells.get(0), cells.get(1), plain[1]});
        }
    }

    static void otherUsersSeeTheLatest() {
        IntArray cells = accelerator.ints(64);
        try (Accelerator other = Accelerator.open()) {
            for (int round = 1; round <= 3; round++) {
                accelerator.compute(cc -> cc.dispatch(Range.of(64), kc -> cells.set(kc.x(), cells.get(kc.x()) + 1)));
                other.compute(cc -> cc.dispatch(Range.of(64), kc -> cells.set(kc.x(), cells.get(kc.x()) + 10)));
                accelerator.compute(cc -> cc.dispatch(Range.of(64), kc -> cells.set(kc.x(), cells.get(kc.x()) + 100)));
                IntStream.range(0, 64).parallel().forEach(i -> cells.set(i, cells.get(i) + 1000));
                Require.same(1111 * round, cells.get(63));
            }
        }
    }

    static void viewsByteBuffers() {
        for (ByteBuffer bytes : new ByteBuffer[] {ByteBuffer.allocateDirect(44), ByteBuffer.allocate(44)}) {
            FloatArray view = FloatArray.viewOf(bytes.position(4));
            for (int round = 1; round <= 2; round++) {
                bytes.putFloat(8, round);
                accelerator.compute(cc -> cc.dispatch(Range.of(view.length()),
                                                      kc -> view.set(kc.x(), view.get(kc.x()) + 0.5f)));
                Require.same(new float[] {round + 0.5f, round / 2f},
                             new float[] {bytes.getFloat(8), bytes.getFloat(40)});
            }
        }
    }

    static void mapsNestedInterfaces() {
        Map<String, Integer> lengths = Map.of("stations", 5, "stations.samples", 3, "stations.samples.readings", 4,
                                              "stations.best.readings", 1);
        Network network = accelerator.map(Network.class, lengths);
        for (int i = 0; i < 5 * 3 * 4; i++) {
            network.stations(i / 12).samples(i / 4 % 3).readings(i % 4, i);
        }
        accelerator.compute(cc -> cc.dispatch(Range.of(5), kc -> {
            Station station = network.stations(kc.x());
            station.setId(kc.x() + (1L << 40));
            station.best().readings(0, station.samples(2).total());
            station.best().setValid(kc.x() == 3);
        }));
        Station station = network.stations(3);
        Require.same(new Object[] {3 + (1L << 40), 182.0, true, false},
                     new Object[] {station.getId(), station.best().total(), station.best().isValid(),
                                   station.samples(0).isValid()});
        Require.thrown(IndexOutOfBoundsException.class, "3", () -> station.samples(3));
        Require.thrown(IllegalArgumentException.class, "\"stations\" needs a length",
                       () -> accelerator.map(Network.class, Map.of()));
        Require.thrown(IllegalArgumentException.class, "no array at .typo",
                       () -> accelerator.map(Sample.class, Map.of("readings", 1, "typo", 1)));
        Require.thrown(IllegalArgumentException.class, "name\\(\\) is not a getter",
                       () -> accelerator.map(Odd.class, Map.of()));
        Require.thrown(IllegalArgumentException.class, "contains itself",
                       () -> accelerator.map(Endless.class, Map.of()));
    }

    public static void main(String[] args) {
        try (Accelerator opened = Accelerator.open()) {
            accelerator = opened;
            holdsEachPrimitive();
            roundsToHalves();
            hostAndKernelsTakeTurns();
            otherUsersSeeTheLatest();
            viewsByteBuffers();
            mapsNestedInterfaces();
        }
    }
}
