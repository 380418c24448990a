// A call graph that would be huge if it were all inlined: small vectors made by streams, passed through many levels.
// offload: required
import java.util.Arrays;
import java.util.function.DoubleBinaryOperator;
import java.util.stream.IntStream;

public class SharedFunctions {
    record Point(double[] at) {
        static final Point ORIGIN = new Point(new double[3]);

        Point zip(Point other, DoubleBinaryOperator f) {
            return new Point(IntStream.range(0, at.length).mapToDouble(i -> f.applyAsDouble(at[i], other.at[i])).toArray());
        }

        Point times(double k) {
            return new Point(Arrays.stream(at).map(x -> x * k).toArray());
        }

        double dot(Point other) {
            return Arrays.stream(zip(other, (x, y) -> x * y).at).reduce(0, Double::sum);
        }

        // Returns its own argument, one of the program's objects, or a new one.
        Point limited() {
            double size = dot(this);
            return size < 1e-3 ? ORIGIN : size > 4 ? times(2 / Math.sqrt(size)) : this;
        }
    }

    static final class Tally {
        int turns;
    }

    static final Point AXIS = new Point(new double[] {0.6, 0, 0.8});

    static Point turn(Point p, Tally tally) {
        tally.turns += p.at[0] > 0 ? 1 : 0;
        return p.zip(AXIS.times(2 * p.dot(AXIS) + 0.25), (x, y) -> y - x).limited();
    }

    static Point level1(Point p) {
        Tally tally = new Tally();
        return turn(turn(p, tally).times(1.5), tally).times(1 + tally.turns / 8.0);
    }

    static Point level2(Point p) {
        return level1(level1(p)).zip(level1(p.times(-1)), Math::max);
    }

    static Point level3(Point p) {
        return level2(level2(p)).zip(level2(p.times(0.5)), Double::sum);
    }

    static Point level4(Point p) {
        return level3(level3(p)).zip(level3(p.limited()), Math::min);
    }

    public static void main(String[] args) {
        Point[] points = new Point[301];
        boolean[] isSame = new boolean[points.length];
        IntStream.range(0, points.length).parallel().forEach(i -> {
            Point start = new Point(new double[] {i / 100.0, i % 7 / 9.0, 0});
            Point end = level4(level4(start));
            end.at[1] += i;
            points[i] = end;
            isSame[i] = start.limited() == start;
        });
        Check.exact("points", Arrays.stream(points).map(Point::at).toArray());
        Check.exact("same", isSame);
        Check.exact("origin", Point.ORIGIN.at);
    }
}
