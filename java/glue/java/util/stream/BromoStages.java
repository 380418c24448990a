package java.util.stream;

import jdk.internal.misc.Unsafe;

/**
 * A pipeline's stateless stages, last first. Kernels compile the JDK's own sinks through it. Unlike {@code wrapSink},
 * it has the number of stages in its shape instead of in a field.
 */
final class BromoStages {
    private static final Unsafe UNSAFE = BromoClasses.UNSAFE;
    private static final long DEPTH = UNSAFE.objectFieldOffset(AbstractPipeline.class, "depth");
    private static final long PREVIOUS = UNSAFE.objectFieldOffset(AbstractPipeline.class, "previousStage");

    private final AbstractPipeline<Object, Object, ?> stage;
    private final int flags;
    private final BromoStages upstream;

    @SuppressWarnings("unchecked")
    private BromoStages(AbstractPipeline<?, ?, ?> last) {
        stage = (AbstractPipeline<Object, Object, ?>) last;
        flags = previous(last).getStreamAndOpFlags();
        upstream = of(previous(last));
    }

    /** The stages since the source or the last stateful one; null if there are none. */
    static BromoStages of(AbstractPipeline<?, ?, ?> last) {
        return UNSAFE.getInt(last, DEPTH) > 0 ? new BromoStages(last) : null;
    }

    static AbstractPipeline<?, ?, ?> previous(AbstractPipeline<?, ?, ?> stage) {
        return (AbstractPipeline<?, ?, ?>) UNSAFE.getReference(stage, PREVIOUS);
    }

    static Sink<Object> wrap(BromoStages stages, Sink<Object> sink) {
        return stages == null ? sink : wrap(stages.upstream, stages.stage.opWrapSink(stages.flags, sink));
    }

    /** Whether some stage clears all of these flags. */
    private static boolean clears(BromoStages stages, int cleared) {
        return stages != null && ((stages.stage.sourceOrOpFlags & cleared) == cleared
                || clears(stages.upstream, cleared));
    }

    static boolean mayDrop(BromoStages stages) {
        return clears(stages, StreamOpFlag.NOT_SIZED);
    }

    /** Whether there is a {@code flatMap} or a {@code mapMulti}. */
    static boolean mayMultiply(BromoStages stages) {
        return clears(stages, StreamOpFlag.NOT_SIZED | StreamOpFlag.NOT_DISTINCT);
    }
}
