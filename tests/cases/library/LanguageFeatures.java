// Enums, records, linked lists, strings, assertions, and lambdas that an item makes.
// offload: required
// handed back: 32
import java.util.Objects;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.IntBinaryOperator;
import java.util.function.IntToLongFunction;
import java.util.function.IntUnaryOperator;
import java.util.function.Supplier;
import java.util.stream.IntStream;

public class LanguageFeatures {
    enum Step {
        UP(1) {
            @Override
            int apply(int x) {
                return x * 2;
            }
        },
        DOWN(-1), STAY(0);

        final int delta;

        Step(int delta) {
            this.delta = delta;
        }

        int apply(int x) {
            return x + delta;
        }
    }

    record Link(int value, Link next) {}

    record Point(int x, double y) {}

    record Label(String text, Point at, long serial, float size, boolean bold, char mark) {}

    static void each(String name, IntToLongFunction body) {
        Check.exact(name, IntStream.range(0, 1003).parallel().mapToLong(body).toArray());
    }

    static void enums() {
        Step[] steps = {Step.STAY, Step.UP, Step.DOWN, Step.UP};
        each("enumBody", i -> steps[i % 4].apply(i) + steps[i % 3].ordinal());
        each("enumValues", i -> Step.values()[i % 3].delta + Step.UP.compareTo(steps[i % 4]));
        each("enumName", i -> steps[i % 4].name().length() + (steps[i % 4] == Step.UP ? 10 : 0));
        each("enumSwitch", i -> switch (steps[i % 4]) {
            case UP -> i;
            case DOWN -> -i;
            case STAY -> 7;
        });
    }

    static void links() {
        Link built = null;
        for (int k = 0; k < 300; k++) {
            built = new Link(k * k, built);
        }
        Link head = built;
        each("sharedList", i -> {
            long sum = 0;
            for (Link link = head; link != null && link.value() > i * 50; link = link.next()) {
                sum += link.value();
            }
            return sum;
        });
        each("ownList", i -> {
            Link own = null;
            for (int k = 0; k < i % 9; k++) {
                own = new Link(i + k, own);
            }
            long sum = 0;
            for (; own != null; own = own.next()) {
                sum = sum * 5 + own.value();
            }
            return sum;
        });
    }

    static void strings() {
        String[] words = {"add", "subtract", new String("add"), "\u03c0 r\u00b2", ""};
        each("equals", i -> words[i % 5].equals("add") ? 1 : "subtract".equals(words[i % 5]) ? 2 : 3);
        each("chosenConstant", i -> (i % 2 == 0 ? "even" : "odd").charAt(i % 3));
        each("hashCode", i -> words[i % 5].hashCode());
        each("stringSwitch", i -> switch (words[i % 5]) {
            case "add" -> i + 1;
            case "subtract" -> i - 1;
            default -> 0;
        });
    }

    static void records() {
        Point[] points = {new Point(1, 0.5), new Point(2, Double.NaN), new Point(0, -0.0), null};
        Label label = new Label("a", points[0], 1, 2, true, 'x');
        each("recordEquals", i -> new Point(i % 3, i % 2 == 0 ? 0.5 : Double.NaN).equals(points[i % 4]) ? 1 : 0);
        each("recordHash", i -> new Point(i, i * 0.1).hashCode());
        each("nestedEquals", i -> label.equals(new Label("a", points[i % 4], i % 3, 2, true, 'x')) ? 1 : 0);
        each("nestedHash", i -> new Label("b", points[i % 4], -i, i, i % 2 == 0, 'y').hashCode());
        each("objectsHash", i -> Objects.hash(i, i * 0.5, points[i % 4]));
        Object[] things = {1, 2.5, "three", points[0], new int[4], null};
        each("patterns", i -> {
            Object thing = things[i % 6];
            if (thing instanceof Number number && number.intValue() > 1) {
                return number.longValue();
            }
            return thing instanceof Point point ? point.x() : thing instanceof int[] array ? array.length : -1;
        });
    }

    static void lambdas() {
        each("composed", i -> {
            IntUnaryOperator shift = x -> x + i;
            return shift.andThen(Math::abs).compose(x -> -3 * x).applyAsInt(i);
        });
        each("chosen", i -> {
            IntBinaryOperator operator = i % 3 == 0 ? Math::max : i % 3 == 1 ? Integer::sum : (x, y) -> x * y - i;
            return operator.applyAsInt(i, 500);
        });
        each("references", i -> {
            BiFunction<Integer, Double, Point> make = Point::new;
            Function<Point, Integer> first = Point::x;
            Supplier<Double> second = make.apply(i, i * 1.5)::y;
            return first.apply(make.apply(i, 0.0)) + second.get().longValue();
        });
        each("optional", i -> Optional.of(i).filter(x -> x % 3 == 0).map(x -> x * 2).orElse(-1));
        each("assertion", i -> {
            assert i >= 0 : "negative: " + i;
            return Objects.checkIndex(i, 2000);
        });
    }

    public static void main(String[] args) {
        enums();
        links();
        strings();
        records();
        lambdas();
    }
}
