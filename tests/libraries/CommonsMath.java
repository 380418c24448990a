// FastMath is pure Java, so it and Complex match bit for bit.
// offload: required
import java.util.Arrays;
import java.util.function.DoubleUnaryOperator;
import java.util.stream.IntStream;
import org.apache.commons.math3.complex.Complex;
import org.apache.commons.math3.util.FastMath;

public class CommonsMath {
    static void each(String name, DoubleUnaryOperator body) {
        Check.exact(name, IntStream.range(-2000, 2003).parallel().mapToDouble(i -> i / 311.0).map(body).toArray());
    }

    static int escapeTime(Complex c) {
        Complex z = Complex.ZERO;
        int steps = 0;
        while (steps < 100 && z.abs() < 2) {
            z = z.multiply(z).add(c);
            steps++;
        }
        return steps;
    }

    public static void main(String[] args) {
        each("exp", x -> FastMath.exp(x * 120) + FastMath.expm1(x));
        each("log", x -> FastMath.log(x) + FastMath.log10(x) + FastMath.log1p(x));
        each("pow", x -> FastMath.pow(FastMath.abs(x), x) + FastMath.pow(x, 5) + FastMath.cbrt(x));
        each("trigonometry", x -> FastMath.sin(x) + FastMath.cos(x * 1e7) + FastMath.tan(x));
        each("inverse", x -> FastMath.asin(x / 7) + FastMath.acos(x / 7) + FastMath.atan2(x, 1 - x));
        each("hyperbolic", x -> FastMath.sinh(x) + FastMath.cosh(x) + FastMath.tanh(x) + FastMath.asinh(x));
        each("rounding", x -> FastMath.floor(x) + FastMath.rint(x * 3) + FastMath.round(x) + FastMath.hypot(x, 2));
        Check.exact("mandelbrot", IntStream.range(0, 64 * 64).parallel()
                .map(i -> escapeTime(new Complex(i % 64 / 24.0 - 2, i / 64 / 32.0 - 1))).toArray());
        Complex[] points = IntStream.range(0, 1003).mapToObj(i -> new Complex(i / 100.0, 3 - i / 200.0))
                .toArray(Complex[]::new);
        Check.exact("functions", Arrays.stream(points).parallel()
                .map(z -> z.exp().divide(z.sqrt()).subtract(z.conjugate().log())).toArray(Complex[]::new));
        Check.exact("sum", Arrays.stream(points).parallel()
                .map(z -> new Complex(FastMath.floor(z.getReal()), FastMath.rint(z.getImaginary())))
                .reduce(Complex.ZERO, Complex::add));
    }
}
