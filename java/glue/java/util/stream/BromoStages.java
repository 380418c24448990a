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
    private BromoStages(AbstractPipeline<?, ?, ?> last, int count) {
        stage = (AbstractPipeline<Object, Object, ?>) last;
        flags = previous(last).getStreamAndOpFlags();
        upstream = of(previous(last), count - 1);
    }

    /** The stages since the source or the last stateful one; null if there are none. */
    static BromoStages of(AbstractPipeline<?, ?, ?> last) {
        return of(last, count(last));
    }

    /** The last so many of those. */
    static BromoStages of(AbstractPipeline<?, ?, ?> last, int count) {
        return count > 0 ? new BromoStages(last, count) : null;
    }

    static int count(AbstractPipeline<?, ?, ?> last) {
        return UNSAFE.getInt(last, DEPTH);
    }

    /** The one of those that has this number, counting from 1. Number 0 is what they follow. */
    @SuppressWarnings("unchecked")
    static AbstractPipeline<?, Object, ?> numbered(AbstractPipeline<?, ?, ?> last, int number) {
        AbstractPipeline<?, ?, ?> stage = last;
        for (int at = count(last); at > number; at--) {
            stage = previous(stage);
        }
        return (AbstractPipeline<?, Object, ?>) stage;
    }

    /** Whether any has a function of the program's, which {@code boxed} and the like do not. */
    static boolean callProgram(BromoStages stages) {
        if (stages == null) {
            return false;
        }
        for (long offset : BromoClasses.functionFields(stages.stage.getClass())) {
            Object function = UNSAFE.getReference(stages.stage, offset);
            if (function != null && function.getClass().getClassLoader() != null) {
                return true;
            }
        }
        return callProgram(stages.upstream);
    }

    /** A sequential stream counts its stateful stages among the others. */
    static boolean areOneToOne(BromoStages stages) {
        return stages == null || !stages.stage.opIsStateful() && !mayDrop(stages) && areOneToOne(stages.upstream);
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
