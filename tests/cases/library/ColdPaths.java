// A throw, a catch or a log line that few items reach leaves the others on the device.
// offload: required
// handed back: 200
import java.util.function.IntToLongFunction;
import java.util.logging.Level;
import java.util.logging.Logger;
import java.util.stream.IntStream;

public class ColdPaths {
    static final Logger LOG = Logger.getLogger("cold");

    static void each(String name, IntToLongFunction body) {
        Check.exact(name, IntStream.range(0, 1003).parallel().mapToLong(body).toArray());
    }

    public static void main(String[] args) {
        each("print", i -> {
            if (i == 500) {
                System.out.println("exact printed " + i);
            }
            return i * 3;
        });
        each("logged", i -> {
            if (i == 77) {
                LOG.log(Level.FINE, "item {0}", i);
                LOG.fine(() -> String.format("item %d", i));
            }
            return i * 5;
        });
        each("loggable", i -> {
            if (LOG.isLoggable(Level.FINE)) {
                LOG.fine("item " + i);
            }
            return i * 7;
        });
        each("disabledLevel", i -> {
            LOG.finest("an item");
            LOG.fine(() -> "item " + i);
            return i * 9;
        });
        each("caught", i -> {
            try {
                if (i == 9) {
                    throw new IllegalStateException("item " + i);
                }
                return 1000 / (i - 600);
            } catch (IllegalStateException | ArithmeticException e) {
                return e.getMessage().length();
            }
        });
    }
}
