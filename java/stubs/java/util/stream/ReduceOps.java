package java.util.stream;

import java.util.function.BiConsumer;
import java.util.function.Supplier;

/** Lets the glue name classes that are private only to javac. The JDK's own are the ones that run. */
final class ReduceOps {
    private ReduceOps() {}

    public static native <T, R> TerminalOp<T, R> makeRef(Supplier<R> seedFactory, BiConsumer<R, ? super T> accumulator,
            BiConsumer<R, R> reducer);

    interface AccumulatingSink<T, R> extends TerminalSink<T, R> {
        void combine(AccumulatingSink<T, R> other);
    }

    abstract static class ReduceOp {
        public abstract AccumulatingSink<Object, Object> makeSink();
    }

    abstract static class CountingSink {}
}
