import com.aparapi.Kernel;
import java.util.Arrays;
import java.util.Random;

final class AparapiBlackScholes extends Kernel {
    private static final double RATE = 0.03;

    private final int n = Check.size(501, 600_000, 16_000_000);
    private final boolean[] call = new boolean[n];
    private final double[] spot = new double[n];
    private final double[] strike = new double[n];
    private final double[] years = new double[n];
    private final double[] volatility = new double[n];
    private final double[] prices = new double[n];

    @Override
    public void run() {
        int i = getGlobalId();
        if (i < n) {
            double spread = volatility[i] * sqrt(years[i]);
            double d1 = (log(spot[i] / strike[i]) + (RATE + volatility[i] * volatility[i] / 2) * years[i]) / spread;
            double d2 = d1 - spread;
            double discounted = strike[i] * exp(-RATE * years[i]);
            if (call[i]) {
                prices[i] = spot[i] * normalCdf(d1) - discounted * normalCdf(d2);
            } else {
                prices[i] = discounted * normalCdf(-d2) - spot[i] * normalCdf(-d1);
            }
        }
    }

    double normalCdf(double x) {
        double t = 1 / (1 + 0.2316419 * abs(x));
        double series = ((((1.330274429 * t - 1.821255978) * t + 1.781477937) * t - 0.356563782) * t + 0.319381530) * t;
        double tail = series * exp(-x * x / 2) / sqrt(2 * Math.PI);
        return x < 0 ? tail : 1 - tail;
    }

    private void measure() {
        Random random = new Random(7);
        for (int i = 0; i < n; i++) {
            call[i] = random.nextBoolean();
            spot[i] = 50 + 100 * random.nextDouble();
            strike[i] = 50 + 5 * random.nextInt(21);
            years[i] = 0.1 + 3 * random.nextDouble();
            volatility[i] = 0.1 + 0.5 * random.nextDouble();
        }
        Peer peer = new Peer(this);
        peer.time(() -> {
            put(call).put(spot).put(strike).put(years).put(volatility);
            peer.launch(n, 1, () -> get(prices));
        });

        double[] expected = new double[n];
        Arrays.parallelSetAll(expected, i -> BlackScholes.price(call[i], spot[i], strike[i], years[i], volatility[i]));
        Check.close("prices", 1e-12, expected);
        Reference.compare(expected, prices, Reference.DOUBLE_TOLERANCE);
    }

    public static void main(String[] args) {
        new AparapiBlackScholes().measure();
    }
}
