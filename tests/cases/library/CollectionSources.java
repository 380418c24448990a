// Sources that have no elements by index, and are listed first.
// offload: required
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.TreeSet;

public class CollectionSources {
    static int[] squares(Collection<Integer> values) {
        return values.parallelStream().mapToInt(x -> x * x).toArray();
    }

    public static void main(String[] args) {
        for (Map<Integer, Integer> map : List.<Map<Integer, Integer>>of(new HashMap<>(), new TreeMap<>((a, b) -> b - a))) {
            String name = map.getClass().getSimpleName();
            for (int i = 0; i < 1003; i++) map.put(i * 7919 % 5003, i);
            Check.exact(name + "Keys", squares(map.keySet()));
            Check.exact(name + "Values", squares(map.values()));
            map.entrySet().parallelStream().forEach(entry -> entry.setValue(entry.getKey() - entry.getValue()));
            Check.exact(name + "Entries", map.entrySet().parallelStream().mapToInt(Map.Entry::getValue).toArray());
        }
        List<Integer> linked = new LinkedList<>();
        for (int i = 0; i < 1003; i++) linked.add(i * i % 701);
        Check.exact("linked", squares(linked));
        Check.exact("deque", squares(new ArrayDeque<>(linked)));
        Check.exact("hashSet", squares(new HashSet<>(linked)));
        Check.exact("treeSet", squares(new TreeSet<>(linked)));
        Check.exact("latin", "caf\u00e9 42".repeat(99).chars().parallel().map(c -> c * 3).toArray());
        Check.exact("wide", "\u0141\u00f3d\u017a".repeat(99).chars().parallel().map(c -> c * 3).toArray());
    }
}
