package dev.bromo.cli;

import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.List;

/**
 * Stand-ins for a method's arguments, since a kernel is compiled for the shape of real objects. Each is of exactly its
 * declared class and shares nothing with another. No constructor runs.
 */
final class Samples {
    private final List<Class<?>> enclosing = new ArrayList<>();
    /** Lengths differ, so that the code does not rely on rows being even. */
    private int length = 2;

    private Samples() {}

    static Object[] of(List<Class<?>> types) throws Compile.Refusal {
        Object[] samples = new Object[types.size()];
        for (int i = 0; i < samples.length; i++) {
            samples[i] = new Samples().make(types.get(i));
            if (samples[i] == null) {
                throw new Compile.Refusal("a parameter of type " + types.get(i).getTypeName()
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
