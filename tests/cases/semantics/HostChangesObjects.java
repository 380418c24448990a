// Many objects that launches only read are changed between them, a little at a time, in every way that Java has.
// offload: required
import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;

public class HostChangesObjects {
    static class Item {
        int weight;
        byte sign = 1;
        int[] parts;
        Item next;

        Item(int i) {
            weight = i;
            parts = IntStream.range(i, i + 3 + i % 5).toArray();
        }

        long value() {
            long sum = sign * weight + (next == null ? 0 : 7L * next.weight);
            for (int part : parts) sum = 3 * sum + part;
            return sum;
        }
    }

    static final class Heavy extends Item {
        Heavy(int i) {
            super(i);
        }

        @Override
        long value() {
            return 1000L * weight;
        }
    }

    interface Change {
        void make(int at) throws Exception;
    }

    static long[] values(List<Item> items, int[] extra) {
        return items.parallelStream().mapToLong(item -> item.value() + extra[1]).toArray();
    }

    static void copyColumn(int[][] rows, int[] out) {
        IntStream.range(0, 1).parallel().forEach(unused -> {
            for (int i = 0; i < rows.length; i++) out[0] += rows[i][0];
        });
    }

    public static void main(String[] args) throws Exception {
        List<Item> items = new ArrayList<>();
        for (int i = 0; i < 20_000; i++) items.add(i % 100 == 7 ? new Heavy(i) : new Item(i));
        for (int i = 0; i < items.size(); i += 50) items.get(i).next = items.get((i * 7 + 1) % items.size());
        Field weight = Item.class.getDeclaredField("weight");
        Change[] changes = {
            at -> items.get(at).weight++,
            at -> items.get(at).sign = -1,
            at -> items.get(at).parts[2] = -5,
            at -> weight.setInt(items.get(at), 99),
            at -> items.get(at).parts = new int[] {at},
            at -> items.get(at).next = items.get(at / 2),
            at -> items.set(at, new Heavy(3)),
            at -> Collections.swap(items, at, at / 3 + 1),
            at -> {
                Thread other = new Thread(() -> items.get(at).parts[0] = 15);
                other.start();
                other.join();
            },
            at -> {
                System.gc();
                items.get(at).weight = 16;
            },
        };
        System.gc();
        for (int c = 0; c < changes.length; c++) {
            for (int at : new int[] {c, items.size() - 1 - c}) {
                for (int quiet = 0; quiet < 7; quiet++) values(items, items.get(quiet).parts.length > 1 ? items.get(quiet).parts : new int[2]);
                changes[c].make(at);
                Check.exact("change" + c, values(items, new int[2]));
            }
        }

        // The array that a launch writes turns out to be one of the rows that earlier launches only read.
        int[][] rows = new int[2000][3];
        for (int i = 0; i < rows.length; i++) Arrays.fill(rows[i], i % 7);
        for (int quiet = 0; quiet < 7; quiet++) copyColumn(rows, new int[3]);
        copyColumn(rows, rows[1500]);
        Check.exact("aliased", rows);
    }
}
