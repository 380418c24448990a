// Seeded generators match bit for bit; the others have the right distribution.
// offload: required
import java.util.Arrays;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.IntToDoubleFunction;
import java.util.stream.IntStream;

public class RandomNumbers {
    static double[] draw(int count, IntToDoubleFunction body) {
        return IntStream.range(0, count).parallel().mapToDouble(body).toArray();
    }

    static void seeded(String name, IntToDoubleFunction body) {
        Check.exact(name, draw(5003, body));
    }

    /** The margins are ten standard errors or more. */
    static void distributed(String name, double mean, double variance, IntToDoubleFunction body) {
        double[] values = draw(100_000, body);
        double sum = 0;
        double squares = 0;
        double neighbours = 0;
        for (int i = 0; i < values.length; i++) {
            double deviation = (values[i] - mean) / Math.sqrt(variance);
            sum += deviation;
            squares += deviation * deviation;
            neighbours += deviation * (values[(i + 1) % values.length] - mean) / Math.sqrt(variance);
        }
        Check.exact(name + "Mean", Math.abs(sum / values.length) < 0.04);
        Check.exact(name + "Variance", Math.abs(squares / values.length - 1) < 0.06);
        Check.exact(name + "Independent", Math.abs(neighbours / values.length) < 0.04);
        Check.exact(name + "Repeats", Arrays.equals(values, draw(values.length, body)));
    }

    public static void main(String[] args) {
        seeded("random", i -> {
            Random random = new Random(i);
            return random.nextInt(i + 1) + random.nextDouble() + random.nextFloat() + random.nextLong() % 100
                    + (random.nextBoolean() ? 1 : 0) + random.nextInt(-5, 5) + random.nextDouble(2, 3);
        });
        seeded("gaussian", i -> {
            Random random = new Random(i * 31L);
            double sum = 0;
            for (int k = 0; k < i % 6; k++) {
                sum += random.nextGaussian();
            }
            return sum;
        });
        seeded("splittable", i -> {
            SplittableRandom random = new SplittableRandom(i);
            return random.nextInt(i + 1) + random.nextDouble() + random.nextLong(1000) + random.split().nextInt();
        });
        seeded("ziggurat", i -> {
            SplittableRandom random = new SplittableRandom(i);
            return random.nextGaussian() + random.nextExponential();
        });
        SplittableRandom root = new SplittableRandom(1);
        SplittableRandom[] splits = root.splits(5003).toArray(SplittableRandom[]::new);
        seeded("onePerItem", i -> splits[i].nextDouble() + splits[i].nextInt(10));
        Random[] randoms = IntStream.range(0, 5003).mapToObj(Random::new).toArray(Random[]::new);
        seeded("oneRandomPerItem", i -> randoms[i].nextDouble() + randoms[i].nextInt(10));
        Check.exact("advanced", splits[7].nextLong() + randoms[7].nextLong());
        distributed("mathRandom", 0.5, 1 / 12.0, i -> Math.random());
        distributed("localInt", 4.5, 8.25, i -> ThreadLocalRandom.current().nextInt(10));
        distributed("localRange", 0, 1 / 3.0, i -> ThreadLocalRandom.current().nextDouble(-1, 1));
        distributed("localGaussian", 0, 1, i -> ThreadLocalRandom.current().nextGaussian());
        distributed("unseeded", 0.5, 1 / 12.0, i -> new Random().nextDouble());
    }
}
