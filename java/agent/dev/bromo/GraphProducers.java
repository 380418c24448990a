package dev.bromo;

import dev.bromo.agent.Agent;
import java.lang.reflect.Method;
import java.util.List;
import java.util.stream.BromoBridge;

/** The program's own graph producers. */
public final class GraphProducers {
    private static List<GraphProducer> registered;

    private GraphProducers() {}

    /**
     * From now on, these are asked in order, ahead of Bromo's own producers and substitutions, and the first answer
     * wins. Kernels that were compiled before are compiled again.
     *
     * @throws IllegalStateException if producers have been registered already
     */
    public static synchronized void register(GraphProducer... producers) {
        if (registered != null) {
            throw new IllegalStateException("graph producers are registered once, and have been already");
        }
        List<GraphProducer> all = List.of(producers);
        registered = all;
        if (Agent.start(false)) {
            BromoBridge.setProducers((method, device) -> ask(all, method, device));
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
