import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** Run it with one carrier thread: a virtual thread that is pinned then stops all others. */
public class VirtualThreads {
    public static void anItemWaitsForAnotherVirtualThread() throws Exception {
        ExecutorService threads = (ExecutorService) Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
        for (var end : JvmStreams.everyEnd(2000)) {
            threads.submit(() -> end.accept(i -> CompletableFuture.supplyAsync(() -> i, threads).join())).get();
        }
    }
}
