import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandleProxies;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.nio.charset.StandardCharsets;
import java.util.HexFormat;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.BiConsumer;
import java.util.function.DoubleBinaryOperator;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;

/**
 * Evaluates the Math functions on seeded samples, for mpfr_check.c to judge.
 *
 * <pre>java MathSamples direct|stream [scale] | mpfr_check</pre>
 *
 * <p>"direct" calls the substitutions on the plain JVM. "stream" calls java.lang.Math in a parallel stream, to be run
 * under the agent. A line holds a function's name and the bits of x, y and the result, all as doubles. The checker
 * tests monotonicity between consecutive lines, so runs of adjacent doubles stay together. Samples come from
 * StrictMath, so they are the same everywhere.
 */
public final class MathSamples {
    private static final double LN2 = StrictMath.log(2);
    private static final double SQRT2 = Math.sqrt(2);

    /** Special values, and the thresholds at which some function changes method. Each is used with both signs. */
    private static final double[] SPECIAL = {
        0, Double.MIN_VALUE, 3 * Double.MIN_VALUE, Double.MIN_NORMAL, Float.MIN_VALUE, 0x1p-400, 0.25, 0.5,
        Math.nextDown(0.5), Math.nextDown(1.0), 1, Math.nextUp(1.0), 1.5, Math.nextDown(2.0), 2, 2.5, 3, 10, 1075,
        0x1p23, 0x1p31, 0x1p52 + 1, 0x1p53, 0x1p63, 0x1p400, Float.MAX_VALUE, Double.MAX_VALUE,
        Double.POSITIVE_INFINITY, Double.NaN,
    };
    private static final double[] THRESHOLDS = {
        0x1p-900, 0x1p-70, 0x1p-54, 0x1p-53, 0x1p-28, 0x1p-27, 0x1p-27 * SQRT2, 0x1p-26, 0.125, 1 - SQRT2 / 2,
        SQRT2 - 1, StrictMath.log(3) / 2, 27.5 * LN2, 20, 54 * LN2, 38, 40, 707, 1022 * LN2, 1024 * LN2, 1025 * LN2,
        710.5, 1074 * LN2, 1075 * LN2, 750, 0x1p54, 0x1p70,
    };

    private record Function(String name, String method, MethodType type, DoubleBinaryOperator viaMath,
            BiConsumer<MathSamples, Integer> sampler) {}

    private static final MethodType UNARY = MethodType.methodType(double.class, double.class);
    private static final MethodType BINARY = UNARY.appendParameterTypes(double.class);
    private static final MethodType FLOATS = MethodType.methodType(float.class, float.class, float.class);

    private static final List<Function> FUNCTIONS = List.of(
            unary("exp", (x, y) -> Math.exp(x), MathSamples::exponential),
            unary("expm1", (x, y) -> Math.expm1(x), MathSamples::exponential),
            unary("sinh", (x, y) -> Math.sinh(x), MathSamples::exponential),
            unary("cosh", (x, y) -> Math.cosh(x), MathSamples::exponential),
            unary("tanh", (x, y) -> Math.tanh(x), MathSamples::exponential),
            unary("log", (x, y) -> Math.log(x), (s, n) -> s.logarithmic(n, 0)),
            unary("log10", (x, y) -> Math.log10(x), (s, n) -> s.logarithmic(n, 0)),
            unary("log1p", (x, y) -> Math.log1p(x), (s, n) -> s.logarithmic(n, 1)),
            unary("sin", (x, y) -> Math.sin(x), MathSamples::periodic),
            unary("cos", (x, y) -> Math.cos(x), MathSamples::periodic),
            unary("tan", (x, y) -> Math.tan(x), MathSamples::periodic),
            unary("asin", (x, y) -> Math.asin(x), MathSamples::nearUnit),
            unary("acos", (x, y) -> Math.acos(x), MathSamples::nearUnit),
            unary("atan", (x, y) -> Math.atan(x), MathSamples::nearUnit),
            unary("cbrt", (x, y) -> Math.cbrt(x), MathSamples::cubes),
            binary("pow", (x, y) -> Math.pow(x, y), MathSamples::powers),
            binary("atan2", (x, y) -> Math.atan2(x, y), MathSamples::points),
            binary("hypot", (x, y) -> Math.hypot(x, y), MathSamples::points),
            binary("IEEEremainder", (x, y) -> Math.IEEEremainder(x, y), MathSamples::quotients),
            binary("remainder", (x, y) -> x % y, MathSamples::quotients),
            binary("min", (x, y) -> Math.min(x, y), MathSamples::quotients),
            binary("max", (x, y) -> Math.max(x, y), MathSamples::quotients),
            floats("remainder", (x, y) -> (float) x % (float) y),
            floats("min", (x, y) -> Math.min((float) x, (float) y)),
            floats("max", (x, y) -> Math.max((float) x, (float) y)),
            new Function("round", "round", MethodType.methodType(long.class, double.class),
                    (x, y) -> Math.round(x), MathSamples::halves),
            new Function("roundf", "round", MethodType.methodType(int.class, float.class),
                    (x, y) -> Math.round((float) x), MathSamples::halves));

    private final SplittableRandom random;
    private final DoubleStream.Builder xs = DoubleStream.builder();
    private final DoubleStream.Builder ys = DoubleStream.builder();

    private MathSamples(long seed) {
        random = new SplittableRandom(seed);
    }

    public static void main(String[] args) throws IOException, ReflectiveOperationException {
        if (args.length < 1 || args.length > 2 || !List.of("direct", "stream").contains(args[0])) {
            System.err.println("usage: java MathSamples direct|stream [scale]");
            System.exit(2);
        }
        int scale = args.length > 1 ? Integer.parseInt(args[1]) : 1;
        try (OutputStream output = new BufferedOutputStream(System.out, 1 << 16)) {
            for (int batch = 0; batch < scale && !System.out.checkError(); batch++) {
                for (Function function : FUNCTIONS) {
                    new MathSamples(batch).print(function, args[0].equals("stream"), batch == 0, output);
                }
            }
        }
    }

    private static Function unary(String name, DoubleBinaryOperator op, BiConsumer<MathSamples, Integer> sampler) {
        return new Function(name, name, UNARY, op, sampler);
    }

    private static Function binary(String name, DoubleBinaryOperator op, BiConsumer<MathSamples, Integer> sampler) {
        return new Function(name, name, BINARY, op, sampler);
    }

    private static Function floats(String method, DoubleBinaryOperator op) {
        return new Function(method + "f", method, FLOATS, op, MathSamples::quotients);
    }

    /** Found by reflection, so that stream mode runs without the substitutions on the class path. */
    private static DoubleBinaryOperator substitution(Function function) throws ReflectiveOperationException {
        Class<?> owner = Class.forName("dev.bromo.subst.MathSubstitutions");
        MethodHandle handle = MethodHandles.publicLookup().findStatic(owner, function.method(), function.type());
        if (function.type().parameterCount() == 1) {
            handle = MethodHandles.dropArguments(handle, 1, double.class);
        }
        handle = MethodHandles.explicitCastArguments(handle, BINARY);
        return MethodHandleProxies.asInterfaceInstance(DoubleBinaryOperator.class, handle);
    }

    private void print(Function function, boolean stream, boolean withSpecials, OutputStream output)
            throws IOException, ReflectiveOperationException {
        if (withSpecials) {
            specials(function.type().parameterCount());
        }
        function.sampler().accept(this, 1000);
        double[] x = xs.build().toArray();
        double[] y = ys.build().toArray();
        int n = x.length;
        if (function.type().parameterType(0) == float.class) {
            for (int i = 0; i < n; i++) {
                x[i] = (float) x[i];
                y[i] = (float) y[i];
            }
        }

        double[] out = new double[n];
        DoubleBinaryOperator op = stream ? function.viaMath() : substitution(function);
        if (stream) {
            IntStream.range(0, n).parallel().forEach(i -> out[i] = op.applyAsDouble(x[i], y[i]));
        } else {
            for (int i = 0; i < n; i++) {
                out[i] = op.applyAsDouble(x[i], y[i]);
            }
        }
        for (int i = 0; i < n; i++) {
            String line = function.name() + " " + hex(x[i]) + " " + hex(y[i]) + " " + hex(out[i]) + "\n";
            output.write(line.getBytes(StandardCharsets.ISO_8859_1));
        }
    }

    private static String hex(double value) {
        return HexFormat.of().toHexDigits(Double.doubleToRawLongBits(value));
    }

    private void specials(int arity) {
        double[] values = DoubleStream.of(SPECIAL).flatMap(v -> DoubleStream.of(v, -v)).toArray();
        if (arity == 2) {
            DoubleStream.of(values).forEach(x -> DoubleStream.of(values).forEach(y -> add(x, y)));
            return;
        }
        for (double x : values) {
            add(x, 0);
            runX(x, 0, 8);
        }
        for (double x : THRESHOLDS) {
            runX(x, 0, 16);
            runX(-x, 0, 16);
        }
    }

    private void exponential(int n) {
        for (int k = -1076; k <= 1025; k++) {
            runX((k + 0.5) * LN2, 0, Math.abs(k) < 60 ? 8 : 4);
        }
        for (int i = 0; i < n; i++) {
            add(anyBits(), 0);
            add(signed(uniform(700, 750)), 0);
            runX(uniform(-1.1, 1.1), 0, 6);
            runX(uniform(-40, 40), 0, 2);
            runX(signed(binades(-60, 10)), 0, 4);
        }
    }

    private void logarithmic(int n, double offset) {
        for (double power = 1; power < 1e23; power *= 10) {
            runX(power - offset, 0, 4);
        }
        for (int k = -1074; k < 1024; k++) {
            runX(Math.scalb(SQRT2, k) - offset, 0, 4);
        }
        for (int i = 0; i < n; i++) {
            runX(Math.abs(anyBits()), 0, 2);
            add(binades(-1074, -1020), 0);
            runX(uniform(0.5, 2) - offset, 0, 6);
            runX(binades(-60, 60) - offset, 0, 2);
            runX(1 - offset + signed(binades(-60, 0)), 0, 4);
        }
    }

    private void periodic(int n) {
        runX(Math.scalb(6381956970095103.0, 797), 0, 2); // the double nearest to a multiple of pi / 2
        for (int k = -64; k <= 64; k++) {
            runX(k * (Math.PI / 4), 0, 16);
        }
        for (int i = 0; i < n; i++) {
            add(anyBits(), 0);
            runX(uniform(-7, 7), 0, 6);
            runX(signed(binades(-30, 1)), 0, 4);
            runX(signed(binades(0, 60)), 0, 2);
            runX(Math.rint(signed(binades(0, 30))) * (Math.PI / 4), 0, 4);
        }
    }

    private void nearUnit(int n) {
        for (int i = 0; i < n; i++) {
            add(anyBits(), 0);
            runX(uniform(-1, 1), 0, 6);
            runX(signed(uniform(0.4, 2.5)), 0, 4);
            runX(signed(binades(-60, 60)), 0, 4);
            runX(signed(1 - binades(-53, 0)), 0, 2);
            double nearMidpoint = StrictMath.cos(Math.PI / 2) + (random.nextInt(-8, 8) + 0.5) * 0x1p-52;
            runX(i % 2 == 0 ? nearMidpoint : 1 / nearMidpoint, 0, 4);
        }
    }

    private void cubes(int n) {
        for (int i = 0; i < n; i++) {
            double root = Math.scalb((double) random.nextInt(1 << 17), random.nextInt(-358, 324));
            add(signed(root * root * root), 0);
            add(signed(binades(-1074, -890)), 0);
            runX(anyBits(), 0, 2);
            runX(uniform(1, 8), 0, 2);
        }
    }

    private void powers(int n) {
        // For these bases the general method, just below y = 2, would overtake the shortcut x * x.
        runY(0x1.ae15d4937b3cep-1, 2, 4);
        runY(0x1.a6fb7aada45c6p-1, 2, 4);
        for (int i = 0; i < n; i++) {
            add(anyBits(), anyBits());
            add(anyBits(), random.nextInt(-3, 4));
            add(random.nextInt(-40, 40), random.nextInt(-5, 40));
            add(signed(Math.scalb(1.0, random.nextInt(-4, 5))), random.nextInt(-1100, 1100));
            runBoth(uniform(0, 4), uniform(-8, 8), 4);
            runBoth(Math.abs(anyBits()), signed(binades(-20, 0)), 4);
            runY(1 + signed(binades(-12, 0)), 2, 4);
            // Results over the whole range, where the logarithm needs its extra bits.
            for (double x : new double[] {uniform(0.6, 1.6), 1 + signed(binades(-52, 0)), binades(-1074, 1024)}) {
                runBoth(x, uniform(-750, 712) / StrictMath.log(x), 2);
            }
            // Steps far below an ulp of the result, across a change in the exponential's reduction.
            double y = signed(binades(-4, 0));
            double boundary = (random.nextInt(-3, 3) + 0.5) * LN2;
            runX(StrictMath.exp(boundary / y), y, 16);
        }
    }

    private void points(int n) {
        for (int i = 0; i < n; i++) {
            double x = anyBits();
            add(x, anyBits());
            runBoth(uniform(-2, 2), uniform(-2, 2), 4);
            runBoth(x, x * signed(binades(-75, 75)), 2);
            runBoth(x, x * signed(Math.scalb(1.0, random.nextInt(-1, 2))), 4);
            runBoth(signed(binades(-1074, -1000)), signed(binades(-1074, -1000)), 2);
            // Where the smaller coordinate first changes the rounded length.
            double large = i % 2 == 0 ? uniform(1, 2) : random.nextInt(1, 100);
            runX(Math.sqrt(Math.ulp(large * large) * random.nextInt(1, 8) / 2), large, 4);
        }
    }

    private void quotients(int n) {
        for (int i = 0; i < n; i++) {
            add(anyBits(), anyBits());
            add(signed(binades(-149, 128)), signed(binades(-149, 128)));
            add(signed(binades(-1074, -960)), signed(binades(-1074, -1010)));
            add(signed(binades(-149, -110)), signed(binades(-149, -120)));
            add(signed(binades(1015, 1024)), signed(binades(1015, 1024)));
            double y = signed(i % 2 == 0 ? binades(-10, 10) : random.nextInt(1, 100));
            add(y * signed(binades(-2, 60)), y);
            runX(y * Math.rint(signed(binades(0, 56))) / 2, y, 4);
        }
    }

    private void halves(int n) {
        for (int i = 0; i < n; i++) {
            double half = Math.floor(signed(binades(-2, 66))) + 0.5;
            add(anyBits(), 0);
            runX(half, 0, 4);
            add(Math.nextDown((float) half), 0);
            add(Math.nextUp((float) half), 0);
        }
    }

    private void add(double x, double y) {
        xs.add(x);
        ys.add(y);
    }

    private void runX(double centre, double y, int length) {
        for (int i = 0; i < length; i++) {
            add(step(centre, i - length / 2), y);
        }
    }

    private void runY(double x, double centre, int length) {
        for (int i = 0; i < length; i++) {
            add(x, step(centre, i - length / 2));
        }
    }

    private void runBoth(double x, double y, int length) {
        runX(x, y, length);
        runY(x, y, length);
    }

    /** The double that lies the given number of places above x. */
    private static double step(double x, int places) {
        double result = x;
        for (int i = 0; i < Math.abs(places); i++) {
            result = places < 0 ? Math.nextDown(result) : Math.nextUp(result);
        }
        return result;
    }

    private double anyBits() {
        return Double.longBitsToDouble(random.nextLong());
    }

    private double uniform(double low, double high) {
        return random.nextDouble(low, high);
    }

    /** A number in [2^low, 2^high), with every exponent equally likely. */
    private double binades(int low, int high) {
        return Math.scalb(uniform(1, 2), random.nextInt(low, high));
    }

    private double signed(double x) {
        return random.nextBoolean() ? x : -x;
    }
}
