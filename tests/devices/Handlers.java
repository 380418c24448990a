import java.util.Arrays;
import java.util.stream.IntStream;

/** Keeps changing signal handlers while another thread's streams are compiled. No change may be undone. */
public final class Handlers {
    private static final String[] NAMES = {"ALRM", "VTALRM", "PROF", "IO", "PWR", "STKFLT", "WINCH", "URG"};

    private Handlers() {}

    private static void compileStreams() {
        double[] out = new double[100];
        IntStream.range(0, out.length).parallel().forEach(i -> out[i] = Math.sin(i));
        IntStream.range(0, out.length).parallel().forEach(i -> out[i] += Math.log(i));
    }

    /** The signals count in binary, so that they are seldom as they were when a compilation began. */
    public static void main(String[] args) throws InterruptedException {
        sun.misc.SignalHandler[] choices = {sun.misc.SignalHandler.SIG_IGN, signal -> {}};
        sun.misc.SignalHandler[] installed = new sun.misc.SignalHandler[NAMES.length];
        Thread compiler = new Thread(Handlers::compileStreams);
        boolean[] undone = new boolean[NAMES.length];
        compiler.start();
        for (int count = 0, after = 0; after < 2; count++, after += compiler.isAlive() ? 0 : 1) {
            for (int bit = 0; bit < NAMES.length; bit++) {
                sun.misc.SignalHandler next = choices[count >> bit & 1];
                sun.misc.SignalHandler found = sun.misc.Signal.handle(new sun.misc.Signal(NAMES[bit]), next);
                undone[bit] |= count > 0 && found != installed[bit];
                installed[bit] = next;
            }
            Thread.sleep(5);
        }
        System.out.println(Arrays.toString(undone));
    }
}
