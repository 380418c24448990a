// Lists that items read or make, and the methods of Arrays.
// offload: required
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedList;
import java.util.List;
import java.util.Map;
import java.util.function.IntToLongFunction;
import java.util.stream.IntStream;

public class ListsAndArrays {
    static void each(String name, IntToLongFunction body) {
        Check.exact(name, IntStream.range(0, 1003).parallel().mapToLong(body).toArray());
    }

    static long weighted(Iterable<? extends Number> values, int i) {
        long sum = 0;
        for (Number value : values) {
            sum = sum * 3 + value.longValue() * i;
        }
        return sum;
    }

    static int[] scrambled(int i, int length) {
        int[] values = new int[length];
        for (int k = 0; k < length; k++) {
            values[k] = (i + k) * 7919 % 101;
        }
        return values;
    }

    static void lists() {
        List<Double> values = new ArrayList<>(IntStream.range(0, 50).mapToObj(k -> k * 1.5).toList());
        for (List<Double> list : List.of(values, List.copyOf(values), values.subList(3, 20), List.of(1.0, 2.0),
                Arrays.asList(4.0, 5.0, 6.0), new LinkedList<>(values))) {
            each("get", i -> list.get(i % list.size()).longValue());
            each("iteration", i -> weighted(list, i));
        }
        each("indexOf", i -> values.indexOf(i * 0.5));
        each("ownListOf", i -> weighted(List.of(i, i + 1, i * 2), i));
        each("ownList", i -> {
            List<Integer> own = new ArrayList<>();
            for (int k = 0; k < i % 37; k++) {
                own.add(k * i);
            }
            if (own.size() > 2) {
                own.set(0, own.remove(1));
            }
            return weighted(own, 1);
        });
        each("ownCopy", i -> {
            List<Double> own = new ArrayList<>(values);
            own.add(i * 1.0);
            return weighted(own, 1);
        });
        each("ownDeque", i -> {
            ArrayDeque<Integer> stack = new ArrayDeque<>();
            long visited = 0;
            for (stack.push(i % 50); !stack.isEmpty(); visited++) {
                int top = stack.pop();
                if (top > 1) {
                    stack.push(top / 2);
                    stack.push(top / 3);
                }
            }
            return visited;
        });
        Map<Integer, Double> table = new HashMap<>();
        values.forEach(value -> table.put(value.intValue() * 7, value));
        each("map", i -> table.getOrDefault(i, -1.0).longValue());
    }

    static void arrays() {
        int[] sorted = IntStream.range(0, 300).map(k -> k * 3).toArray();
        double[] reals = Arrays.stream(sorted).asDoubleStream().toArray();
        String[] names = {"a", "bb", "ccc"};
        each("binarySearch", i -> Arrays.binarySearch(sorted, i) * 1000L + Arrays.binarySearch(reals, i / 2.0));
        each("copyOf", i -> Arrays.hashCode(Arrays.copyOf(sorted, i % 400)));
        each("copyOfRange", i -> Arrays.hashCode(Arrays.copyOfRange(reals, i % 290, i % 290 + i % 20)));
        each("copyOfObjects", i -> Arrays.copyOf(names, 3 + i % 3)[i % 3].length());
        each("clone", i -> sorted.clone()[i % 300] + names.clone()[i % 3].length());
        each("equals", i -> Arrays.equals(scrambled(i, i % 20), scrambled(i % 202, i % 20)) ? 1 : 0);
        each("equalReals", i -> Arrays.equals(new double[] {0, 3, i % 7}, Arrays.copyOf(reals, 3)) ? 1 : 0);
        each("otherTypes", i -> Arrays.mismatch(new long[] {1, i % 2, i % 3}, new long[] {1, 0, 0})
                + 10 * Arrays.mismatch(new float[] {1, 0f / (i % 2), i % 3}, new float[] {1, Float.NaN, 0})
                + 100 * Arrays.mismatch(Arrays.copyOf(new byte[] {0, (byte) (i % 2)}, i % 30), new byte[20]));
        each("compare", i -> Arrays.compare(scrambled(i, 9), sorted) * 9 + Arrays.mismatch(scrambled(i, 2), sorted));
        each("fill", i -> {
            long[] own = new long[5 + i % 9];
            Arrays.fill(own, i);
            Arrays.fill(own, 1, 3, -1);
            return Arrays.hashCode(own);
        });
        each("arraycopy", i -> {
            int[] own = scrambled(i, 12);
            System.arraycopy(own, i % 4, own, i % 3, 8);
            System.arraycopy(sorted, i % 200, own, 10, 2);
            return Arrays.hashCode(own);
        });
        each("median", i -> {
            int[] window = scrambled(i, 9);
            Arrays.sort(window);
            return window[4];
        });
        each("sort", i -> {
            int[] own = scrambled(i, i % 150);
            Arrays.sort(own);
            return Arrays.hashCode(own);
        });
        each("sortReals", i -> {
            double[] own = {i % 7, Double.NaN, 0.0, -0.0, 3 - i % 5, Double.NEGATIVE_INFINITY};
            Arrays.sort(own, i % 2, 6);
            return Arrays.hashCode(own);
        });
        each("sortOthers", i -> {
            char[] letters = {'q', (char) (i * 77), 'a', (char) i};
            byte[] bytes = {3, (byte) i, -7};
            long[] longs = {i, 500, -i, 1L << i};
            float[] floats = {0f, -0f, i - 500, Float.NaN, -1};
            Arrays.sort(letters);
            Arrays.sort(bytes);
            Arrays.sort(longs);
            Arrays.sort(floats);
            return Arrays.hashCode(letters) + Arrays.hashCode(bytes) + Arrays.hashCode(longs) + Arrays.hashCode(floats);
        });
        each("table", i -> {
            long[][] paths = new long[2 + i % 5][2 + i % 7];
            for (int y = 0; y < paths.length; y++) {
                for (int x = 0; x < paths[y].length; x++) {
                    paths[y][x] = x == 0 || y == 0 ? i : paths[y - 1][x] + paths[y][x - 1];
                }
            }
            return paths[paths.length - 1][paths[0].length - 1];
        });
        each("chosenTable", i -> {
            byte[][] narrow = new byte[9 + i % 3][i % 4];
            byte[][] table = i % 4 > 0 ? narrow : new byte[12][5];
            Arrays.fill(table[i % 9], (byte) i);
            return Arrays.hashCode(table[4]) + narrow[8].length + (narrow[i % 3] == narrow[1] ? 1000 : 0);
        });
        each("swappedRows", i -> {
            int[][] table = new int[2 + i % 4][3];
            table[0][1] = i;
            int[] first = table[0];
            table[0] = table[i % 2];
            table[1] = first;
            return table[0][1] * 2L + table[1][1];
        });
        each("keptRow", i -> {
            int[] last = {i, 1};
            for (int k = 0; k < i % 4; k++) {
                int[][] table = new int[10][2];
                table[k][0] = last[0] + last[1];
                table[k][1] = last[0];
                last = table[k];
            }
            return last[0] * 3L + last[1];
        });
        each("matrix", i -> {
            int[][] matrix = new int[3][3];
            for (int k = 0; k < 9; k++) {
                matrix[k / 3][k % 3] = i * k % 11;
            }
            return matrix[0][0] * matrix[1][1] - matrix[0][1] * matrix[2][2];
        });
        int[][] rows = new int[1003][8];
        IntStream.range(0, 1003).parallel().forEach(i -> {
            Arrays.fill(rows[i], i);
            System.arraycopy(sorted, i % 290, rows[i], 2, 4);
        });
        Check.exact("sharedRows", rows);
    }

    public static void main(String[] args) {
        lists();
        arrays();
    }
}
