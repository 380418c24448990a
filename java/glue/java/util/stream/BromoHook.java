package java.util.stream;

import java.util.Spliterator;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import jdk.internal.misc.VM;

/** Where the patched {@code AbstractPipeline} goes for each parallel evaluation. */
final class BromoHook {
    private static Supplier<byte[]> agent;

    private BromoHook() {}

    /** The agent supplies the path of the LLVM helper, and its loader has the substitutions. */
    static void install(Supplier<byte[]> installed) {
        agent = installed;
        BromoClasses.ownLoader = installed.getClass().getClassLoader();
    }

    /** Kernels keep to the instructions that the JVM was told to use. */
    static boolean avoidsAvx512() {
        boolean avoids = false;
        for (String argument : VM.getRuntimeArguments()) {
            avoids = argument.startsWith("-XX:UseAVX=") ? !argument.endsWith("3") : avoids;
        }
        return avoids;
    }

    static byte[] helperPath() {
        return agent.get();
    }

    static Object evaluateParallel(TerminalOp<Object, Object> op, PipelineHelper<Object> pipeline,
            Spliterator<Object> source) {
        BromoLaunch launch = BromoLaunch.of(pipeline, source, op, null);
        if (launch == null) {
            return op.evaluateParallel(pipeline, source);
        }
        try {
            return launch.finish(launch.offload() ? launch.result : op.evaluateParallel(pipeline, source));
        } finally {
            launch.count();
        }
    }

    static Node<?> evaluateToNode(AbstractPipeline<?, Object, ?> self, PipelineHelper<Object> pipeline,
            Spliterator<Object> source, boolean flatten, IntFunction<Object[]> generator) {
        BromoLaunch launch = BromoLaunch.of(pipeline, source, null, generator);
        if (launch == null) {
            return self.evaluateToNode(pipeline, source, flatten, generator);
        }
        try {
            return (Node<?>) launch.finish(launch.offload() ? launch.result
                    : self.evaluateToNode(pipeline, source, flatten, launch.generator));
        } finally {
            launch.count();
        }
    }

    /** {@code toArray} straight after a stateful stage, which evaluates itself. */
    static Node<?> opEvaluateParallel(AbstractPipeline<?, Object, ?> self, PipelineHelper<Object> pipeline,
            Spliterator<Object> source, IntFunction<Object[]> generator) {
        BromoLaunch launch = BromoLaunch.of(self, source, null, generator);
        if (launch != null) {
            launch.decline("it ends in a stage that needs every element, such as sorted, distinct or limit");
            launch.count();
        }
        return self.opEvaluateParallel(pipeline, source, generator);
    }
}
