import dev.bromo.Accelerator;
import dev.bromo.ByteArray;
import dev.bromo.ComputeContext;
import dev.bromo.KernelContext;
import dev.bromo.Range;
import java.util.Arrays;
import java.util.Random;

/** Conway's Life on a torus. The two boards stay on the device for all the generations. */
public final class Life {
    private static final int GENERATIONS = 20;

    private final int side;
    private final byte[] start;
    private final ByteArray even;
    private final ByteArray odd;

    Life(Accelerator accelerator, int side) {
        this.side = side;
        start = new byte[side * side];
        Random random = new Random(1);
        for (int i = 0; i < start.length; i++) {
            start[i] = (byte) (random.nextInt(3) == 0 ? 1 : 0);
        }
        even = accelerator.bytes(start.length);
        odd = accelerator.bytes(start.length);
        even.copyFrom(start, 0);
    }

    static void advance(KernelContext kc, ByteArray from, ByteArray to, int side) {
        int x = kc.x();
        int y = kc.y();
        int left = x == 0 ? side - 1 : x - 1;
        int right = x == side - 1 ? 0 : x + 1;
        int up = (y == 0 ? side - 1 : y - 1) * side;
        int down = (y == side - 1 ? 0 : y + 1) * side;
        int here = y * side;
        int around = from.get(up + left) + from.get(up + x) + from.get(up + right) + from.get(here + left)
            + from.get(here + right) + from.get(down + left) + from.get(down + x) + from.get(down + right);
        to.set(here + x, (byte) ((around | from.get(here + x)) == 3 ? 1 : 0));
    }

    void dispatch(ComputeContext cc) {
        Range board = Range.of(side, side).inGroupsOf(64, 4);
        for (int generation = 0; generation < GENERATIONS; generation += 2) {
            cc.dispatch(board, kc -> advance(kc, even, odd, side));
            cc.dispatch(board, kc -> advance(kc, odd, even, side));
        }
    }

    boolean isRight() {
        byte[] cells = start;
        for (int generation = 0; generation < GENERATIONS; generation++) {
            byte[] next = new byte[cells.length];
            for (int i = 0; i < cells.length; i++) {
                int block = 0;
                for (int near = 0; near < 9; near++) {
                    block += cells[Math.floorMod(i / side + near / 3 - 1, side) * side
                                   + Math.floorMod(i % side + near % 3 - 1, side)];
                }
                next[i] = (byte) (block == 3 || block == 4 && cells[i] == 1 ? 1 : 0);
            }
            cells = next;
        }
        return Arrays.equals(cells, even.toArray());
    }

    /** The argument is the size. */
    public static void main(String[] args) {
        try (Accelerator accelerator = Accelerator.open()) {
            Life example = new Life(accelerator, args.length > 0 ? Integer.parseInt(args[0]) : 70);
            accelerator.compute(example::dispatch);
            System.out.println(example.isRight() ? "matches plain Java" : "differs from plain Java");
        }
    }
}
