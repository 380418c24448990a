import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaSparkContext;
import scala.Tuple2;

/**
 * A Spark job with a parallel stream in mapPartitions. It knows nothing of Bromo, which the executors get as a flag.
 */
public final class RiskJob {
    private static final int PARTITIONS = 4;
    private static final int PATHS = 4000;
    private static final int DAYS = 250;

    private RiskJob() {}

    /** Whether a random walk of an account's balance goes below zero. */
    static boolean isRuined(int account, int path) {
        int state = account * PATHS + path + 1;
        float balance = 10 + account % 20;
        float lowest = balance;
        for (int day = 0; day < DAYS; day++) {
            state = (state ^ state >>> 15) * 0x2C1B3C6D + day;
            balance += state * 0x1p-30f;
            lowest = balance < lowest ? balance : lowest;
        }
        return lowest < 0;
    }

    static Iterator<Long> countRuins(Iterator<Integer> partition) {
        List<Integer> listed = new ArrayList<>();
        partition.forEachRemaining(listed::add);
        int[] accounts = listed.stream().mapToInt(Integer::intValue).toArray();
        return List.of(IntStream.range(0, accounts.length * PATHS).parallel()
            .filter(i -> isRuined(accounts[i / PATHS], i % PATHS)).count()).iterator();
    }

    /** The arguments are "risk", or "words" for a job with no numeric work, and the number of records. */
    public static void main(String[] args) {
        try (JavaSparkContext spark = new JavaSparkContext(new SparkConf().setAppName("risk"))) {
            var records = spark.parallelize(IntStream.range(0, Integer.parseInt(args[1])).boxed().toList(), PARTITIONS);
            long start = System.nanoTime();
            long result = args[0].equals("risk") ? records.mapPartitions(RiskJob::countRuins).reduce(Long::sum)
                : records.mapToPair(i -> new Tuple2<>(Integer.toString(i * 31 % 100_003, 36), 1))
                    .reduceByKey(Integer::sum).count();
            System.out.println("result " + result + " in " + (System.nanoTime() - start) / 1_000_000 + " ms");
        }
    }
}
