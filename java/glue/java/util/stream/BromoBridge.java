package java.util.stream;

import java.lang.reflect.Method;
import java.util.function.BiFunction;

/**
 * The hooks of an offloaded method, as {@code src/classfile/wrap.h} describes them. It is public only so that any class
 * can reach it.
 */
public final class BromoBridge {
    private BromoBridge() {}

    /** Null if the method's body is to run at once. */
    public static Object enter(int id) {
        return BromoMethod.of(id).enter();
    }

    /** Adds an argument to a call, as do the next four. The first reference is the method's class. */
    public static Object pass(Object call, Object value) {
        return ((BromoCall) call).addReference(value);
    }

    public static Object pass(Object call, int value) {
        ((BromoCall) call).add().intValue = value;
        return call;
    }

    public static Object pass(Object call, long value) {
        ((BromoCall) call).add().longValue = value;
        return call;
    }

    public static Object pass(Object call, float value) {
        ((BromoCall) call).add().floatValue = value;
        return call;
    }

    public static Object pass(Object call, double value) {
        ((BromoCall) call).add().doubleValue = value;
        return call;
    }

    /** Null if the method's body is to run. */
    public static Object run(Object call) {
        return ((BromoCall) call).method.run((BromoCall) call) ? call : null;
    }

    public static int resultI(Object call) {
        return (int) resultJ(call);
    }

    public static long resultJ(Object call) {
        return ((BromoCall) call).bits;
    }

    public static float resultF(Object call) {
        return Float.intBitsToFloat(resultI(call));
    }

    public static double resultD(Object call) {
        return Double.longBitsToDouble(resultJ(call));
    }

    public static Object resultL(Object call) {
        return ((BromoCall) call).object;
    }

    /** The method's body has ended. */
    public static void leave(int id) {
        BromoMethod.of(id).leave();
    }

    /**
     * For {@code dev.bromo.GraphProducers}. An answer is null, a method, a function that launches a call, or a string
     * that says what went wrong.
     */
    public static void setProducers(BiFunction<Method, String, Object> producers) {
        BromoMethod.setProducers(producers);
    }
}
