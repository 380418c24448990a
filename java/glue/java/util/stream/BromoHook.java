package java.util.stream;

import java.util.Collection;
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
        BromoStream launch = BromoStream.of(pipeline, source, op, null);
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
        BromoStream launch = BromoStream.of(pipeline, source, null, generator);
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

    /** {@code toArray} straight after a stateful stage. */
    static Node<?> opEvaluateParallel(AbstractPipeline<?, Object, ?> self, PipelineHelper<Object> pipeline,
            Spliterator<Object> source, IntFunction<Object[]> generator) {
        BromoStream launch = slicesSource(self, pipeline, source)
                ? BromoStream.of(self, self.opEvaluateParallelLazy(pipeline, source), null, generator)
                : upTo(self, pipeline, source, generator);
        if (launch == null) {
            return self.opEvaluateParallel(pipeline, source, generator);
        }
        try {
            return (Node<?>) launch.finish(launch.offload() ? nodeOf(launch.result, generator)
                    : self.opEvaluateParallel(pipeline, source, launch.generator));
        } finally {
            launch.count();
        }
    }

    /** Any other stateful stage. What it gives is the source of the stages after it. */
    static Spliterator<?> opEvaluateParallelLazy(AbstractPipeline<?, Object, ?> self, PipelineHelper<Object> pipeline,
            Spliterator<Object> source) {
        BromoStream launch = slicesSource(self, pipeline, source) ? null
                : upTo(self, pipeline, source, Nodes.castingArray());
        if (launch == null) {
            return self.opEvaluateParallelLazy(pipeline, source);
        }
        try {
            return (Spliterator<?>) launch.finish(launch.offload()
                    ? nodeOf(launch.result, launch.generator).spliterator()
                    : self.opEvaluateParallelLazy(pipeline, source));
        } finally {
            launch.count();
        }
    }

    /** Whether it is a {@code skip} or a {@code limit} that only narrows the source, and evaluates nothing. */
    private static boolean slicesSource(AbstractPipeline<?, Object, ?> self, PipelineHelper<Object> pipeline,
            Spliterator<Object> source) {
        return self.getClass().getNestHost() == SliceOps.class && BromoSource.sizeOf(source) > 0
                && pipeline.exactOutputSizeIfKnown(source) > 0 && source.hasCharacteristics(Spliterator.SUBSIZED);
    }

    /** The stream that ends in this stateful stage; null if the JDK is to see to it. It comes back here to sort. */
    private static BromoStream upTo(AbstractPipeline<?, Object, ?> self, PipelineHelper<Object> pipeline,
            Spliterator<Object> source, IntFunction<Object[]> generator) {
        Class<?> kind = self.getClass().getNestHost();
        int flags = pipeline.getStreamAndOpFlags();
        if (kind == DistinctOps.class && StreamOpFlag.ORDERED.isKnown(flags) && !StreamOpFlag.DISTINCT.isKnown(flags)) {
            return BromoStream.of(pipeline, source, BromoCollectors.distinct(), generator);
        }
        // The JDK puts off the work of an unordered stage, since a search after it may need little of it.
        return StreamOpFlag.ORDERED.isKnown(flags) && (kind == SliceOps.class || kind == WhileOps.class)
                ? BromoStream.of(pipeline, source, new BromoStateful(self, generator), generator) : null;
    }

    /** With its elements in one array, which later stages can index. */
    @SuppressWarnings("unchecked")
    private static Node<?> nodeOf(Object result, IntFunction<Object[]> generator) {
        if (result instanceof Node.OfPrimitive<?, ?, ?, ?, ?> numbers) {
            return BromoValues.nodeOf(numbers.asPrimitiveArray());
        }
        Node<Object> node = result instanceof Collection<?> set ? Nodes.node((Collection<Object>) set)
                : (Node<Object>) result;
        return node instanceof Node.Builder || result instanceof Collection ? Nodes.node(node.asArray(generator))
                : node;
    }
}
