// Methods that resize and describe their results before their loops, called so that each branch and alias occurs.
// offload: required
// methods: SequentialSetup::product,SequentialSetup::scaled,SequentialSetup::shifted
// methods: SequentialSetup::sometimes,SequentialSetup::growing,SequentialSetup::narrow
import java.util.Random;

public class SequentialSetup {
    static class Grid {
        double[] cells = new double[0];
        int side;
        byte tag;

        void resize(int newSide) {
            if (cells.length < newSide * newSide) {
                cells = new double[newSide * newSide];
            }
            side = newSide;
        }
    }

    static void product(Grid left, Grid right, Grid result) {
        result.resize(left.side);
        for (int i = 0; i < result.side; i++) {
            for (int j = 0; j < result.side; j++) result.cells[i * result.side + j] = 0;
            for (int k = 0; k < right.side; k++) {
                double factor = left.cells[i * left.side + k];
                for (int j = 0; j < right.side; j++) {
                    result.cells[i * result.side + j] += factor * right.cells[k * right.side + j];
                }
            }
        }
    }

    static double[] scaled(double[] in, double[] out) {
        if (out == null || out.length < in.length) out = new double[in.length];
        for (int i = 0; i < in.length; i++) out[i] = 2 * in[i];
        return out;
    }

    /** If the two are one object, the store changes how far the loop goes. */
    static void shifted(Grid from, Grid to) {
        to.side = from.side - 1;
        for (int i = 0; i < from.side * from.side; i++) to.cells[i] = from.cells[i] + to.side;
    }

    /** Only the data says whether the store is made. */
    static void sometimes(Grid grid) {
        if (grid.cells[0] > 0.5) grid.side /= 2;
        for (int i = 0; i < grid.side * grid.side; i++) grid.cells[i] += grid.side;
    }

    /** A field that a loop changes must be read each time. */
    static void growing(Grid grid, int steps) {
        grid.side = 20;
        for (int step = 0; step < steps; step++) {
            for (int i = 0; i < 400; i++) grid.cells[i] += grid.side;
            grid.side++;
        }
    }

    static void narrow(Grid grid, int tag) {
        int before = grid.tag;
        grid.tag = (byte) tag;
        for (int i = 0; i < grid.cells.length; i++) grid.cells[i] += grid.tag * 1000 + before;
    }

    static Grid grid(int side, long seed) {
        Grid grid = new Grid();
        grid.side = side;
        grid.cells = new Random(seed).doubles(side * side).toArray();
        return grid;
    }

    static void show(String name, Grid grid) {
        Check.exact(name, new Object[] {grid.cells, grid.side, grid.tag});
    }

    public static void main(String[] args) {
        Grid result = new Grid();
        for (int side : new int[] {40, 40, 33, 50}) {
            double[] before = result.cells;
            product(grid(side, 1), grid(side, 2), result);
            show("product", result);
            Check.exact("old cells", new Object[] {before, before == result.cells});
        }
        double[] in = grid(30, 3).cells;
        for (double[] out : new double[][] {null, new double[5], new double[1000], in}) {
            double[] made = scaled(in, out);
            Check.exact("scaled", new Object[] {made, out, made == out});
        }
        Grid one = grid(40, 4), other = grid(40, 5);
        shifted(one, other);
        shifted(one, one);
        shifted(other, one);
        show("shifted", one);
        show("shifted", other);
        for (double first : new double[] {0, 1}) {
            one.cells[0] = first;
            sometimes(one);
            show("sometimes", one);
        }
        growing(other, 30);
        narrow(other, 200);
        narrow(other, 7);
        show("growing", other);
    }
}
