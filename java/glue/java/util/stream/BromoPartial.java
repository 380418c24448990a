package java.util.stream;

import java.util.stream.ReduceOps.AccumulatingSink;

/** A sink of Bromo's own that an item of a fold fills, where the JDK's would be slow in a kernel or has none. */
abstract class BromoPartial implements AccumulatingSink<Object, Object> {
    /** An empty one like this. */
    abstract BromoPartial another();

    /** Gives what it holds to a sink of the stream's end. {@code op} is that end, if it is a reduction. */
    abstract void passTo(Sink<Object> sink, ReduceOps.ReduceOp op);

    @Override
    public final void combine(AccumulatingSink<Object, Object> other) {
        throw new UnsupportedOperationException("only the JDK's sinks are combined");
    }

    @Override
    public final Object get() {
        throw new UnsupportedOperationException("only the JDK's sinks give a result");
    }
}
