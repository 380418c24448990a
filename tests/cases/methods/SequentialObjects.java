// Loops whose iterations make objects and arrays.
// offload: required
// methods: SequentialObjects::product,SequentialObjects::square,SequentialObjects::pairs,SequentialObjects::triangle
import java.util.Arrays;
import java.util.Random;

public class SequentialObjects {
    record Complex(double re, double im) {
        Complex plus(Complex o) {
            return new Complex(re + o.re, im + o.im);
        }

        Complex times(Complex o) {
            return new Complex(re * o.re - im * o.im, re * o.im + im * o.re);
        }
    }

    record Pair(Complex first, Complex second) {}

    static Complex[][] product(Complex[][] left, Complex[][] right) {
        Complex[][] out = new Complex[left.length][right[0].length];
        for (int r = 0; r < left.length; r++) {
            for (int c = 0; c < right[0].length; c++) {
                Complex sum = new Complex(0, 0);
                for (int k = 0; k < right.length; k++) sum = sum.plus(left[r][k].times(right[k][c]));
                out[r][c] = sum;
            }
        }
        return out;
    }

    /** Each element is read before it is replaced. */
    static void square(Complex[] a) {
        for (int i = 0; i < a.length; i++) a[i] = a[i].times(a[i]);
    }

    static void pairs(Complex[] a, Pair[] out) {
        for (int i = 0; i < a.length; i++) out[i] = new Pair(a[i], a[i].plus(a[0]));
    }

    static long[][] triangle(int n) {
        long[][] rows = new long[n][];
        for (int i = 0; i < n; i++) {
            rows[i] = new long[i + 1];
            rows[i][0] = i;
            for (int j = 1; j <= i; j++) rows[i][j] = rows[i][j - 1] * 3 + j;
        }
        return rows;
    }

    static Complex[][] matrix(int rows, int columns) {
        Random random = new Random(rows);
        Complex[][] matrix = new Complex[rows][columns];
        for (Complex[] row : matrix) Arrays.setAll(row, c -> new Complex(random.nextDouble(), random.nextDouble()));
        return matrix;
    }

    public static void main(String[] args) {
        for (int n : new int[] {50, 700}) {
            Complex[][] out = product(matrix(3, 20), matrix(20, n));
            square(out[1]);
            Check.exact("product", Arrays.deepToString(out).hashCode());
            Pair[] pairs = new Pair[n];
            pairs(out[0], pairs);
            Check.exact("pairs", Arrays.toString(pairs).hashCode() + " " + (pairs[9].first == out[0][9]));
            Check.exact("triangle", triangle(n));
        }
    }
}
