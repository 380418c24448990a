import java.util.Arrays;
import java.util.concurrent.CyclicBarrier;
import java.util.function.BiFunction;

/** Runs one round on several threads at once. Each gets its number, and an array of which it owns some elements. */
final class Threads {
    static void run(int count, BiFunction<Integer, byte[], String> round) {
        byte[] shared = new byte[count * 80];
        String[] outcomes = new String[count];
        Thread[] threads = new Thread[count];
        CyclicBarrier start = new CyclicBarrier(count);
        Arrays.setAll(threads, id -> new Thread(() -> {
            try {
                start.await();
                outcomes[id] = round.apply(id, shared);
            } catch (Throwable e) {
                outcomes[id] = "UNEXPECTED " + e;
            }
        }));
        for (Thread thread : threads) thread.start();
        try {
            for (Thread thread : threads) thread.join();
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
        for (String outcome : outcomes) System.out.println(outcome);
        System.out.println("returned " + Arrays.hashCode(shared));
    }
}
