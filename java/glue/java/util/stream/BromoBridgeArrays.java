package java.util.stream;

import java.util.concurrent.CountedCompleter;
import jdk.internal.vm.annotation.Hidden;

/**
 * The hooks of the JDK's sorts and prefix tasks, as {@code src/classfile/wrap.h} describes them. It is public only so
 * that their classes can reach it.
 */
public final class BromoBridgeArrays {
    /** Shorter arrays take less time than a launch. */
    static final int SHORTEST = 1 << 14;

    /** The array to be sorted, or a prefix task. */
    private Object subject;
    /** The last three ints that were passed. */
    private int parallelism;
    private int from;
    private int end;

    private BromoBridgeArrays() {}

    public static Object enter(int id) {
        return new BromoBridgeArrays();
    }

    public static Object pass(Object call, Object value) {
        ((BromoBridgeArrays) call).subject = value;
        return call;
    }

    public static Object pass(Object call, int value) {
        BromoBridgeArrays arguments = (BromoBridgeArrays) call;
        arguments.parallelism = arguments.from;
        arguments.from = arguments.end;
        arguments.end = value;
        return call;
    }

    /** Null if the method's body is to run. {@code Arrays.sort} comes here too, with no parallelism. */
    @Hidden
    public static Object run(Object call) {
        BromoBridgeArrays arguments = (BromoBridgeArrays) call;
        boolean isDone = arguments.subject instanceof CountedCompleter<?> task
                ? task.getCompleter() == null && BromoGate.isOpen() && BromoScan.runInPlaceOf(task)
                : arguments.parallelism > 0 && arguments.end - arguments.from >= SHORTEST && BromoGate.isOpen()
                && BromoSort.sort(arguments.subject, arguments.from, arguments.end);
        return isDone ? BromoBridgeArrays.class : null;
    }
}
