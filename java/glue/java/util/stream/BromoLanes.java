package java.util.stream;

import java.lang.reflect.Array;

/** What the glue's own kernels use to work as groups of lanes (src/front/groups.c). On the JVM a group has one lane. */
final class BromoLanes {
    private BromoLanes() {}

    /** In a kernel, this makes each item a group of {@code size} lanes, and gives the caller's number among them. */
    static int lane(int size) {
        return 0;
    }

    static int lanes(int size) {
        return 1;
    }

    /** On {@code cpu}, makes items run one at a time, and not as the lanes of a vector. */
    static void runAlone() {}

    static void barrier() {}

    /** A new array of the model's class, which the whole group has. */
    static Object shared(Object model, int length) {
        return Array.newInstance(model.getClass().getComponentType(), length);
    }

    /** Adds to an element of a shared array of ints, atomically. */
    static long add(Object array, int index, long amount) {
        return (((int[]) array)[index] += (int) amount) - amount;
    }

    /** The sink that lane {@code from} passes here. All lanes must call this together. */
    static Object sinkOfLane(Object own, int from) {
        throw new UnsupportedOperationException("only a kernel has other lanes");
    }
}
