import java.lang.instrument.Instrumentation;

/** An agent that loads classes before Bromo starts, and retransforms them afterwards. */
public class EarlyAgent {
    private static Instrumentation instrumentation;

    public static void premain(String arguments, Instrumentation given) {
        instrumentation = given;
        Annotated.Inner.fill(new int[Annotated.total(new int[] {2})]);
    }

    public static void main(String[] args) throws Exception {
        Annotated.main(args);
        instrumentation.retransformClasses(Annotated.class, Annotated.Inner.class);
        Annotated.main(args);
    }
}
