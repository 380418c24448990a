import java.util.stream.IntStream;

/** Compiles a stream, waits until the JVM has no child process, and compiles another. */
public final class IdleHelper {
    private IdleHelper() {}

    private static boolean hasChild() {
        return ProcessHandle.current().children().findAny().isPresent();
    }

    public static void main(String[] args) throws InterruptedException {
        int[] values = new int[100];
        IntStream.range(0, values.length).parallel().forEach(i -> values[i] = i);
        System.out.println(hasChild());
        while (hasChild()) {
            Thread.sleep(100);
        }
        IntStream.range(0, values.length).parallel().forEach(i -> values[i] *= i);
        System.out.println(values[9]);
    }
}
