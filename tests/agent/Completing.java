import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;

/** A stream that calls a method of the JDK's whose own code uses a VarHandle. */
public final class Completing {
    public static void main(String[] args) {
        CompletableFuture<String> future = new CompletableFuture<>();
        IntStream.range(0, 1000).parallel().forEach(i -> future.complete("done"));
    }
}
