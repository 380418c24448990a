// Items that make much garbage beside objects that last, some far more than others. Reused room must come back zeroed.
// offload: required
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

public class TemporaryObjects {
    static class Link {
        Link next;
        int unset;
        long[] sparse;
    }

    record Summary(long total, int[] ends) {}

    static long churn(int seed, int length) {
        List<Link> links = new ArrayList<>();
        long total = 0;
        for (int i = 0; i < length; i++) {
            Link link = new Link();
            total += link.unset + (link.next == null ? 0 : 1);
            link.sparse = new long[1 + (seed + i) % 5];
            link.next = i > 0 && i % 3 != 0 ? links.get(i / 2) : null;
            links.add(link);
        }
        for (Link link : links) {
            for (long value : link.sparse) total += value;
            link.sparse[(seed + length) % link.sparse.length] += seed;
            link.unset += seed;
            if (link.next != null) total = total * 31 + link.next.unset + link.next.sparse[0];
        }
        return total;
    }

    public static void main(String[] args) {
        int n = Check.size(300, 3000, 30_000);
        Check.exact("totals", IntStream.range(0, n).parallel().mapToLong(i -> churn(i, i == 211 ? 3000 : i % 20)).toArray());
        Summary[] summaries = IntStream.range(0, n).parallel().mapToObj(i -> new Summary(churn(i, i % 30), new int[] {i, -i})).toArray(Summary[]::new);
        long digest = 0;
        for (Summary summary : summaries) digest = digest * 31 + summary.total + summary.ends[0] * 7 + summary.ends[1];
        Check.exact("summaries", digest);
    }
}
