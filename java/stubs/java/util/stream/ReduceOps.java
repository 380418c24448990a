package java.util.stream;

/** Lets the glue name classes that are private only to javac. The JDK's own are the ones that run. */
final class ReduceOps {
    private ReduceOps() {}

    interface AccumulatingSink<T, R> extends TerminalSink<T, R> {
        void combine(AccumulatingSink<T, R> other);
    }

    abstract static class ReduceOp {
        public abstract AccumulatingSink<Object, Object> makeSink();
    }

    abstract static class CountingSink {}
}
