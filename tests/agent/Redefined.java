import java.io.InputStream;
import java.lang.instrument.ClassDefinition;
import java.lang.instrument.Instrumentation;
import java.nio.charset.StandardCharsets;
import java.util.stream.IntStream;

/** A second agent, and a program that redefines a method which its stream calls. */
public final class Redefined {
    private static Instrumentation instrumentation;

    /** The constant's four bytes spell a word, so that they are easy to find in the class file. */
    static final class Rule {
        static int apply(int i) {
            return i + 0x4F4C4421;
        }
    }

    public static void premain(String arguments, Instrumentation given) {
        instrumentation = given;
    }

    public static void main(String[] args) throws Exception {
        launchTwice(0x4F4C4421);
        try (InputStream in = Redefined.class.getResourceAsStream("Redefined$Rule.class")) {
            String patched = new String(in.readAllBytes(), StandardCharsets.ISO_8859_1).replace("OLD!", "NEW!");
            instrumentation.redefineClasses(
                    new ClassDefinition(Rule.class, patched.getBytes(StandardCharsets.ISO_8859_1)));
        }
        launchTwice(0x4E455721);
    }

    private static void launchTwice(int added) {
        Expect.that(Rule.apply(0) == added, "the JVM runs the wrong code");
        for (int launch = 0; launch < 2; launch++) {
            int[] out = new int[1000];
            IntStream.range(0, out.length).parallel().forEach(i -> out[i] = Rule.apply(i));
            Expect.that(out[0] == added && out[999] == added + 999, "the stream ran the wrong code");
        }
    }
}
