import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** What the programs here share. */
final class Expect {
    private Expect() {}

    static void that(boolean holds, String complaint) {
        if (!holds) {
            throw new AssertionError(complaint);
        }
    }

    static boolean logHas(String log, String text) throws IOException {
        return Files.readString(Path.of(log)).contains(text);
    }

    /** Starts a thread whose failure fails the program at once. */
    static Thread inBackground(Work work) {
        Thread thread = new Thread(() -> {
            try {
                work.run();
            } catch (Exception | Error e) {
                try {
                    e.printStackTrace();
                } finally {
                    Runtime.getRuntime().halt(1);
                }
            }
        });
        thread.setDaemon(true);
        thread.start();
        return thread;
    }

    interface Work {
        void run() throws Exception;
    }
}
