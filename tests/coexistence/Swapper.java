import java.lang.instrument.ClassDefinition;
import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.ProtectionDomain;
import java.util.stream.IntStream;

/**
 * A second agent, as a debugger or a mocking library is, and a program that swaps {@link Rule} for the class file that
 * it is given.
 */
public final class Swapper implements ClassFileTransformer {
    private static Instrumentation instrumentation;
    private static volatile Thread redefining;
    private static volatile byte[] lastSeen;

    /** An "eager" one loads the class at once, which may be before Bromo starts. */
    public static void premain(String kind, Instrumentation given) {
        instrumentation = given;
        if (kind.equals("eager")) {
            Rule.apply(0);
        } else if (kind.equals("transforming")) {
            Swapper transformer = new Swapper();
            // Loading the classes that it needs from inside the JVM's call would be circular.
            transformer.transform(null, "", null, null, new byte[] {(byte) 0xCA});
            given.addTransformer(transformer, true);
        }
    }

    /** It counts as changing the class, which makes the JVM save the first version. */
    @Override
    public byte[] transform(ClassLoader loader, String name, Class<?> old, ProtectionDomain domain, byte[] bytes) {
        if (bytes[0] != (byte) 0xCA) {
            System.err.println("the bytes of " + name + " are no class file");
        }
        if (old != null && loader != null && Thread.currentThread() != redefining) {
            System.err.println("someone else has retransformed " + name);
        }
        if (!"Rule".equals(name)) {
            return null;
        }
        lastSeen = bytes.clone();
        return lastSeen;
    }

    /** Requires the JVM, a stream and an offloaded method to run the same version. Gives its answer for 10. */
    private static int observe() {
        int[] streamed = IntStream.range(0, 2000).parallel().map(Rule::apply).toArray();
        int[] filled = new int[streamed.length];
        Rule.fill(filled);
        for (int i = 0; i < streamed.length; i++) {
            Steps.require(streamed[i] == Rule.apply(i) && filled[i] == Rule.apply(i), "the versions differ");
        }
        return streamed[10];
    }

    /** Retransforms if there are no bytes. */
    private static void swap(byte[] bytes) throws Exception {
        redefining = Thread.currentThread();
        if (bytes != null) {
            instrumentation.redefineClasses(new ClassDefinition(Rule.class, bytes));
        } else {
            instrumentation.retransformClasses(Rule.class, Class.forName("java.util.stream.AbstractPipeline"));
        }
        redefining = null;
        System.out.println(observe());
    }

    /** Swaps in the given class file, retransforms it twice, and then defines it as the transformer last saw it. */
    public static void main(String[] args) throws Exception {
        System.out.println(observe());
        swap(Files.readAllBytes(Path.of(args[0])));
        swap(null);
        swap(null);
        swap(lastSeen);
    }
}
