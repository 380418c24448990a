// Recursion whose depth is known only at run time.
// offload: required
import java.util.function.IntToLongFunction;
import java.util.stream.IntStream;

public class RecursiveCalls {
    record Fraction(long top, long bottom) {}

    record Tree(Tree left, int key, Tree right) {
        static Tree of(int from, int to) {
            int middle = (2 * from + to) / 3;
            return from >= to ? null : new Tree(of(from, middle), middle, of(middle + 1, to));
        }

        int countBelow(int limit) {
            int below = left == null ? 0 : left.countBelow(limit);
            return key >= limit ? below : below + 1 + (right == null ? 0 : right.countBelow(limit));
        }
    }

    interface Expression {
        long value(int x);
    }

    record Variable() implements Expression {
        public long value(int x) {
            return x;
        }
    }

    record Sum(Expression left, Expression right) implements Expression {
        public long value(int x) {
            return left.value(x) + right.value(x);
        }
    }

    record Scaled(int factor, Expression inner) implements Expression {
        public long value(int x) {
            return factor * inner.value(x + 1);
        }
    }

    static final class Tally {
        long total;

        void visit(Tree tree, int weight) {
            if (tree != null) {
                visit(tree.left(), weight + 1);
                total = total * 3 + tree.key() * weight;
                visit(tree.right(), weight + 2);
            }
        }
    }

    static long fib(int n) {
        return n < 2 ? n : fib(n - 1) + fib(n - 2);
    }

    static int gcd(int a, int b) {
        return b == 0 ? a : gcd(b, a % b);
    }

    static int female(int n) {
        return n == 0 ? 1 : n - male(female(n - 1));
    }

    static int male(int n) {
        return n == 0 ? 0 : n - female(male(n - 1));
    }

    static Fraction continued(Fraction start, int depth) {
        if (depth == 0) {
            return start;
        }
        Fraction rest = continued(new Fraction(start.top() + 1, start.bottom()), depth - 1);
        return new Fraction(rest.top() * depth + rest.bottom(), rest.top());
    }

    static int queens(int[] columns, int row) {
        if (row == columns.length) {
            return 1;
        }
        int found = 0;
        for (int column = 0; column < columns.length; column++) {
            boolean free = true;
            for (int other = 0; other < row; other++) {
                free &= columns[other] != column && Math.abs(columns[other] - column) != row - other;
            }
            if (free) {
                columns[row] = column;
                found += queens(columns, row + 1);
            }
        }
        return found;
    }

    static Expression grow(int depth) {
        if (depth == 0) {
            return new Variable();
        }
        return depth % 2 == 0 ? new Sum(grow(depth - 1), grow(depth / 2)) : new Scaled(depth, grow(depth - 1));
    }

    static void each(String name, IntToLongFunction body) {
        Check.exact(name, IntStream.range(0, 503).parallel().mapToLong(body).toArray());
    }

    public static void main(String[] args) {
        Tree tree = Tree.of(0, 200);
        Expression expression = grow(9);
        each("fib", i -> fib(i % 15));
        each("constantFib", i -> fib(18) + i);
        each("gcd", i -> gcd(i * 7919, 360_360));
        each("mutual", i -> female(i % 12) * 100 + male(i % 9));
        each("records", i -> continued(new Fraction(i, 3), i % 11).top());
        each("treeWalk", i -> tree.countBelow(i));
        each("expression", i -> expression.value(i));
        each("backtracking", i -> queens(new int[i % 7], 0));
        each("treeOfItsOwn", i -> Tree.of(0, 1 + i % 20).countBelow(i % 13));
        each("visitor", i -> {
            Tally tally = new Tally();
            tally.visit(tree, i);
            return tally.total;
        });
    }
}
