package dev.bromo;

import java.lang.reflect.Method;

/** Says what a device runs for a method, in place of its bytecode. See {@link GraphProducers#register}. */
@FunctionalInterface
public interface GraphProducer {
    /**
     * Called on any thread, for an offloaded method and for each method that a kernel calls, perhaps many times. It
     * must give the same answer each time.
     *
     * @param device the name of the device, as in {@code bromo.device}
     * @return null to leave the method to the next producer
     */
    Graph produce(Method method, String device);
}
