package java.util.stream;

import java.util.Spliterator;
import java.util.function.IntFunction;
import jdk.internal.misc.VM;
import jdk.internal.vm.annotation.Hidden;

/**
 * Where the patched {@code AbstractPipeline} goes for each parallel evaluation. The rest of the glue runs only once it
 * has been checked against this JDK (src/jvm/linkage.c), which is put off so that start-up does not pay for it.
 */
final class BromoGate {
    private static volatile boolean isOpen;

    private BromoGate() {}

    static boolean isOpen() {
        if (!isOpen && glueLinks()) {
            isOpen = true;
        }
        return isOpen;
    }

    @Hidden
    static Object evaluateParallel(TerminalOp<Object, Object> op, PipelineHelper<Object> pipeline,
            Spliterator<Object> source) {
        return isOpen() ? BromoHook.evaluateParallel(op, pipeline, source) : op.evaluateParallel(pipeline, source);
    }

    @Hidden
    static Node<?> evaluateToNode(AbstractPipeline<?, Object, ?> self, PipelineHelper<Object> pipeline,
            Spliterator<Object> source, boolean flatten, IntFunction<Object[]> generator) {
        return isOpen() ? BromoHook.evaluateToNode(self, pipeline, source, flatten, generator)
                : self.evaluateToNode(pipeline, source, flatten, generator);
    }

    @Hidden
    static Node<?> opEvaluateParallel(AbstractPipeline<?, Object, ?> self, PipelineHelper<Object> pipeline,
            Spliterator<Object> source, IntFunction<Object[]> generator) {
        return isOpen() ? BromoHook.opEvaluateParallel(self, pipeline, source, generator)
                : self.opEvaluateParallel(pipeline, source, generator);
    }

    @Hidden
    static Spliterator<?> opEvaluateParallelLazy(AbstractPipeline<?, Object, ?> self, PipelineHelper<Object> pipeline,
            Spliterator<Object> source) {
        return isOpen() ? BromoHook.opEvaluateParallelLazy(self, pipeline, source)
                : self.opEvaluateParallelLazy(pipeline, source);
    }

    static boolean isJdkPatched() {
        for (String argument : VM.getRuntimeArguments()) {
            if (argument.startsWith("--patch-module")) {
                return true;
            }
        }
        return false;
    }

    private static native boolean glueLinks();
}
