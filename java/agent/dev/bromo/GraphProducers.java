package dev.bromo;

import java.lang.reflect.Method;
import java.util.List;
import java.util.function.BiFunction;

/** The program's own graph producers. */
public final class GraphProducers {
    private static List<GraphProducer> registered;

    private GraphProducers() {}

    /**
     * From now on, these are asked in order, ahead of Bromo's own producers and substitutions, and the first answer
     * wins. Kernels that were compiled before are compiled again. Without the agent, no one asks them.
     *
     * @throws IllegalStateException if producers have been registered already
     */
    public static synchronized void register(GraphProducer... producers) {
        if (registered != null) {
            throw new IllegalStateException("graph producers are registered once, and have been already");
        }
        List<GraphProducer> all = List.of(producers);
        registered = all;
        BiFunction<Method, String, Object> answers = (method, device) -> ask(all, method, device);
        try {
            Class.forName("java.util.stream.BromoBridge").getMethod("setProducers", BiFunction.class)
                    .invoke(null, answers);
        } catch (ClassNotFoundException withoutAgent) {
            return;
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException("the agent is of another version than this library", e);
        }
    }

    /** A producer that fails keeps the method on the JVM, and the report says why. */
    private static Object ask(List<GraphProducer> producers, Method method, String device) {
        try {
            for (GraphProducer producer : producers) {
                Graph graph = producer.produce(method, device);
                if (graph != null) {
                    return graph.answerFor(method);
                }
            }
            return null;
        } catch (RuntimeException | LinkageError | AssertionError e) {
            return "a graph producer fails for " + method.getDeclaringClass().getName() + "." + method.getName() + ": "
                    + e;
        }
    }
}
