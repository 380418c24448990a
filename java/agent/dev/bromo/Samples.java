package dev.bromo;

import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.AbstractMap;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Stand-ins for a method's arguments, since a kernel is compiled for the shape of real objects. Each is of exactly its
 * declared class and shares nothing with another. No constructor runs.
 */
final class Samples {
    private final List<Class<?>> enclosing = new ArrayList<>();
    /** Lengths differ, so that the code does not rely on rows being even. */
    private int length = 2;

    /** Gives each array of a {@link Struct} a length, whatever its path. */
    private static final class EveryLength extends AbstractMap<String, Integer> {
        @Override
        public Integer get(Object path) {
            return 2;
        }

        @Override
        public Set<Entry<String, Integer>> entrySet() {
            return Set.of();
        }
    }

    private Samples() {}

    /** An {@code int} argument is {@code number}, which shows only if it is the length of a shared array. */
    static Object[] of(List<Class<?>> types, int number) throws CompileCommand.Refusal {
        Object[] samples = new Object[types.size()];
        for (int i = 0; i < samples.length; i++) {
            samples[i] = types.get(i) == int.class ? (Object) number : new Samples().make(types.get(i));
            if (samples[i] == null) {
                throw new CompileCommand.Refusal("a parameter of type " + types.get(i).getTypeName()
                        + " does not tell which class it will be: use a concrete one");
            }
        }
        return samples;
    }

    /** Null if the type is abstract, or is being made already, as the next of a linked list is. */
    private Object make(Class<?> type) {
        if (type.isPrimitive()) {
            return Array.get(Array.newInstance(type, 1), 0);
        }
        if (type.isArray()) {
            length = length % 2 + 2;
            return fill(Array.newInstance(type.getComponentType(), length));
        }
        if (Buffer.class.isAssignableFrom(type) || type.isInterface() && Struct.class.isAssignableFrom(type)) {
            return onAccelerator(type);
        }
        if (type.isEnum()) {
            return type.getEnumConstants().length > 0 ? type.getEnumConstants()[0] : null;
        }
        if (Modifier.isAbstract(type.getModifiers()) || enclosing.contains(type) || type == Class.class) {
            return null;
        }
        Object sample = type == String.class ? new String("sample") : allocate(type);
        if (sample != null && type != String.class) {
            enclosing.add(type);
            fillFields(sample);
            enclosing.remove(type);
        }
        return sample;
    }

    /** Kernels see a buffer alike on every device, so the one that needs no driver will do. */
    private Object onAccelerator(Class<?> type) {
        Accelerator accelerator = new Accelerator("cpu");
        if (type.isInterface()) {
            return accelerator.map(type.asSubclass(Struct.class), new EveryLength());
        }
        return Stream.of(accelerator.booleans(length), accelerator.bytes(length), accelerator.chars(length),
                         accelerator.shorts(length), accelerator.ints(length), accelerator.longs(length),
                         accelerator.halves(length), accelerator.floats(length), accelerator.doubles(length))
                .filter(buffer -> buffer.getClass() == type).findAny().orElse(null);
    }

    private Object fill(Object array) {
        if (array instanceof Object[] elements) {
            for (int i = 0; i < elements.length; i++) {
                elements[i] = make(array.getClass().getComponentType());
            }
        }
        return array;
    }

    private void fillFields(Object sample) {
        for (Class<?> owner = sample.getClass(); owner != null; owner = owner.getSuperclass()) {
            for (Field field : owner.getDeclaredFields()) {
                if (!Modifier.isStatic(field.getModifiers()) && !field.getType().isPrimitive()) {
                    set(sample, field, make(field.getType()));
                }
            }
        }
    }

    /** Null if the JVM refuses. */
    private static native Object allocate(Class<?> type);

    /** Reflection would refuse the fields of records and of the JDK's classes. */
    private static native void set(Object holder, Field field, Object value);
}
