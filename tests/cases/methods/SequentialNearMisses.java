// Loops that look like those with work arrays, picks, new objects, distinct rows or butterflies, but must keep their order.
// offload: optional
// methods: SequentialNearMisses::*
import java.util.Arrays;
import java.util.Random;

public class SequentialNearMisses {
    static class Cell {
        long value;
        Cell next;

        Cell(long value, Cell next) {
            this.value = value;
            this.next = next;
        }
    }

    /** The last bin is never cleared. */
    static void partlyCleared(int[] in, int[] out, int[] tally) {
        for (int i = 0; i < in.length; i++) {
            for (int k = 0; k < tally.length - 1; k++) tally[k] = 0;
            out[i] = ++tally[in[i]];
        }
    }

    static void sometimesCleared(int[] in, int[] out, int[] tally) {
        for (int i = 0; i < in.length; i++) {
            if (in[i] % 4 == 0) {
                for (int k = 0; k < tally.length; k++) tally[k] = 0;
            }
            out[i] = ++tally[in[i]];
        }
    }

    static void readsAhead(int[] in, int[] out, int[] work) {
        for (int i = 0; i < in.length; i++) {
            for (int k = 0; k < work.length - 1; k++) work[k] = work[k + 1] + in[i];
            work[work.length - 1] = i;
            out[i] = work[in[i]];
        }
    }

    static void readsFirst(int[] in, int[] out, int[] work) {
        for (int i = 0; i < in.length; i++) {
            for (int k = 0; k < work.length; k++) work[k] = work[k] * 3 + in[i];
            out[i] = work[in[i]];
        }
    }

    /** The first element comes from the iteration before. */
    static void lacksItsStart(int[] in, int[] out, int[] work) {
        for (int i = 0; i < in.length; i++) {
            for (int k = 1; k < work.length; k++) work[k] = work[k - 1] + in[i];
            work[0] = i;
            out[i] = work[in[i]];
        }
    }

    /** The rows that it fills are too short to meet. */
    static void leavesGaps(int[] in, int[] out, int[] work) {
        int rows = work.length / 6;
        for (int i = 0; i < in.length; i++) {
            for (int v = 0; v < rows; v++) {
                for (int u = 0; u < rows; u++) work[v * 6 + u] = 0;
            }
            out[i] = ++work[in[i] & 15];
        }
    }

    /** The caller sees the last iteration that was not skipped. */
    static void skips(int[] in, int[] out, int[] work) {
        for (int i = 0; i < in.length; i++) {
            if (in[i] != 3) continue;
            for (int k = 0; k < work.length; k++) work[k] = i + k;
            out[i] = work[in[i]];
        }
    }

    /** Likewise, the last row that has any columns. */
    static void shrinks(int[] in, int[] out, int[] work) {
        for (int y = 0; y < 50; y++) {
            for (int x = y; x < 40; x++) {
                for (int k = 0; k < work.length; k++) work[k] = x * y + k;
                out[y * 40 + x] = work[in[y * 40 + x]];
            }
        }
    }

    /** Earlier iterations leave marks beyond what the last one writes. */
    static void strays(int[] in, int[] out, int[] work) {
        for (int i = 0; i < in.length; i++) {
            for (int k = 0; k < 20; k++) work[k] = i + k;
            work[in[i]] = -i;
            out[i] = work[in[i] & 15];
        }
    }

    /** Fine, unless an index is out of bounds or two of the arrays are one. */
    static void plain(int[] in, int[] out, int[] work) {
        for (int i = 0; i < in.length; i++) {
            for (int k = 0; k < work.length; k++) work[k] = (i + k) % 30;
            out[i] = work[in[i]];
        }
    }

    /** A NaN is taken here, and then so is whatever follows it. */
    static int notBelow(double[] a) {
        double best = 0;
        int at = -1;
        for (int i = 0; i < a.length; i++) {
            if (!(a[i] < best)) {
                best = a[i];
                at = i;
            }
        }
        return at;
    }

    static long firstAndLast(int[] a) {
        int best = 0, first = -1, last = -1;
        for (int i = 0; i < a.length; i++) {
            int x = a[i];
            first = x > best ? i : first;
            last = x >= best ? i : last;
            best = Math.max(best, x);
        }
        return (long) first << 32 | last;
    }

    /** The best element changes under the search. */
    static int wearsDown(int[] a) {
        int best = 0;
        for (int i = 1; i < a.length; i++) {
            if (a[i] > a[best]) best = i;
            a[best]--;
        }
        return best;
    }

    static int otherKey(int[] a, int[] b, int best) {
        for (int i = 1; i < a.length; i++) {
            if (a[i] > b[best]) best = i;
        }
        return best;
    }

    static int from(int[] a, int best, int n) {
        for (int i = 0; i < n; i++) {
            if (a[i] > a[best]) best = i;
        }
        return best;
    }

    static void chain(Cell[] cells) {
        for (int i = 1; i < cells.length; i++) cells[i] = new Cell(cells[i - 1].value * 3 + i, null);
    }

    static void changesTheLast(Cell[] cells) {
        for (int i = 1; i < cells.length; i++) {
            Cell made = new Cell(i, cells[i - 1]);
            cells[i] = made;
            made.next.value += made.value * 7;
        }
    }

    static void sharesOne(Cell[] cells) {
        for (int step = 0; step < cells.length / 100; step++) {
            Cell shared = new Cell(step, null);
            cells[step] = shared;
            for (int i = 0; i < cells.length; i++) cells[step].value = cells[step].value * 3 + i;
        }
    }

    /** Two elements come to hold one row. */
    static void copiesARow(long[][] rows) {
        for (int step = 0; step < rows.length - 1; step += 7) {
            long[] first = rows[step];
            rows[step + 1] = first;
            for (long[] row : rows) {
                for (int c = 1; c < row.length; c++) row[c] = row[c] * 3 + row[c - 1];
            }
        }
    }

    /** The row that was read before the exchange is among those that the loop writes. */
    static void keepsAnOldRow(long[][] rows) {
        for (int step = 0; step < rows.length / 2; step++) {
            long[] old = rows[step];
            long[] moved = rows[rows.length - 1 - step];
            rows[rows.length - 1 - step] = rows[step];
            rows[step] = moved;
            for (int r = step + 1; r < rows.length; r++) {
                for (int c = 0; c < old.length; c++) rows[r][c] += old[c] + r;
            }
        }
    }

    /** Every iteration finds the same row under a new index. */
    static void carriesARow(long[][] rows) {
        for (int r = 0; r < rows.length - 1; r++) {
            for (int c = 0; c < rows[r].length; c++) rows[r][c] = rows[r][c] * 3 + r;
            long[] row = rows[r];
            rows[r] = rows[r + 1];
            rows[r + 1] = row;
        }
    }

    /** Fine, unless a row is there twice from the start. */
    static void exchanges(long[][] rows) {
        for (int step = 0; step < 20; step++) {
            long[] pivot = rows[step + 9];
            rows[step + 9] = rows[step];
            rows[step] = pivot;
            for (int r = step + 1; r < rows.length; r++) {
                for (int c = 0; c < pivot.length; c++) rows[r][c] = rows[r][c] * 3 + pivot[c] + r;
            }
        }
    }

    /** Each group runs into the next. */
    static void overlappingGroups(int[] in, int[] out, int[] work) {
        for (int span = 1; span < 512; span *= 2) {
            for (int group = 0; group < 1024; group += span) {
                for (int offset = 0; offset < span; offset++) in[group + offset + span] += in[group + offset] * 3;
            }
        }
    }

    static void oneOffsetTooMany(int[] in, int[] out, int[] work) {
        for (int span = 1; span < 512; span *= 2) {
            for (int offset = 0; offset <= span; offset++) {
                for (int group = 0; group < 1024; group += 2 * span) in[group + offset + span] += in[group + offset] * 3;
            }
        }
    }

    /** The stride passes the end of the loop. */
    static void outgrows(int[] in, int[] out, int[] work) {
        for (int level = 0, span = 1; level < work.length - 5; level++, span *= 2) {
            for (int group = 0; group < in.length; group += 2 * span) in[group] += level;
        }
    }

    interface Work {
        void run(int[] in, int[] out, int[] work);
    }

    static void check(Work method, int[] in, int[] out, int[] work) {
        try {
            method.run(in, out, work);
        } catch (ArrayIndexOutOfBoundsException e) {
            Check.exact("thrown", e.getMessage());
        }
        Check.exact("arrays", new Object[] {in, out, work});
    }

    static int[] levels() {
        return new Random(1).ints(2000, 0, 30).toArray();
    }

    static long[][] rows() {
        long[][] rows = new long[70][];
        Arrays.setAll(rows, r -> new Random(r).longs(80).toArray());
        return rows;
    }

    public static void main(String[] args) {
        Arrays.<Work>asList(SequentialNearMisses::partlyCleared, SequentialNearMisses::sometimesCleared,
                        SequentialNearMisses::readsAhead, SequentialNearMisses::readsFirst,
                        SequentialNearMisses::lacksItsStart, SequentialNearMisses::skips, SequentialNearMisses::shrinks,
                        SequentialNearMisses::strays, SequentialNearMisses::leavesGaps, SequentialNearMisses::plain,
                        SequentialNearMisses::overlappingGroups, SequentialNearMisses::oneOffsetTooMany,
                        SequentialNearMisses::outgrows)
                .forEach(method -> check(method, levels(), new int[2000], new int[30]));
        int[] one = levels(), wrong = levels();
        check(SequentialNearMisses::plain, one, new int[2000], one);
        check(SequentialNearMisses::plain, levels(), one, one);
        wrong[1500] = 30;
        check(SequentialNearMisses::plain, wrong, new int[2000], new int[30]);

        Check.exact("notBelow", notBelow(Arrays.stream(levels()).mapToDouble(x -> x == 5 ? Double.NaN : x).toArray()));
        Check.exact("firstAndLast", firstAndLast(levels()));
        Check.exact("wearsDown", wearsDown(levels()));
        Check.exact("otherKey", otherKey(levels(), one, 0));
        Check.exact("no iterations", from(levels(), -5, 0));
        check((in, out, work) -> out[0] = from(in, -5, in.length), levels(), new int[1], null);

        Cell[] cells = new Cell[900];
        cells[0] = new Cell(1, null);
        chain(cells);
        Check.exact("chain", Arrays.stream(cells).mapToLong(cell -> cell.value).toArray());
        changesTheLast(cells);
        sharesOne(cells);
        Check.exact("cells", Arrays.stream(cells).mapToLong(cell -> cell.value).toArray());

        long[][] copied = rows(), kept = rows(), carried = rows();
        copiesARow(copied);
        keepsAnOldRow(kept);
        carriesARow(carried);
        Check.exact("rows", new Object[] {copied, kept, carried});
        long[][] twice = rows();
        exchanges(twice);
        twice[40] = twice[41];
        exchanges(twice);
        Check.exact("twice", twice);
    }
}
