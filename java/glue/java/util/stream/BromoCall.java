package java.util.stream;

import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.Arrays;

/** One call of an offloaded method, as a job. The compiler reads its arguments, and the kernels write its result. */
class BromoCall extends BromoJob {
    private static final ArrayFields ARRAY_FIELDS = new ArrayFields();

    final BromoMethod method;
    Class<?> owner;
    /** The first argument. */
    Argument next;
    /** The result: a primitive's bits or an object's number, or else an object that the launch made. */
    long bits;
    Object object;
    private Argument last;

    /** Only the field for its type is set. */
    static final class Argument {
        int intValue;
        long longValue;
        float floatValue;
        double doubleValue;
        Object reference;
        Argument next;
        /** Where a nest leaves a new value, as a call leaves its result. */
        long bits;
        Object object;

        Object boxed(Class<?> type) {
            if (!type.isPrimitive() || type == long.class) {
                return type == long.class ? (Object) longValue : reference;
            } else if (type == float.class || type == double.class) {
                return type == float.class ? (Object) floatValue : (Object) doubleValue;
            } else if (type == boolean.class || type == char.class) {
                return type == char.class ? (Object) (char) intValue : (Object) (intValue != 0);
            }
            return type == int.class ? (Object) intValue
                    : type == short.class ? (Object) (short) intValue : (Object) (byte) intValue;
        }
    }

    /** The offsets of the fields in which an object of a class keeps arrays. */
    private static final class ArrayFields extends ClassValue<long[]> {
        @Override
        protected long[] computeValue(Class<?> type) {
            long[] offsets = {};
            for (Class<?> each = type; each != null && each.getClassLoader() != null; each = each.getSuperclass()) {
                for (Field field : BromoClasses.declaredFields(each)) {
                    if (field.getType().isArray() && !Modifier.isStatic(field.getModifiers())) {
                        offsets = Arrays.copyOf(offsets, offsets.length + 1);
                        offsets[offsets.length - 1] = BromoClasses.offsetOf(field);
                    }
                }
            }
            return offsets;
        }
    }

    BromoCall(BromoMethod method) {
        super(null, null, 1, 0, 1);
        this.method = method;
    }

    @Override
    void item(int index) {
        throw new UnsupportedOperationException("only the method's own body runs a call on the JVM");
    }

    /** For an array that the method would make. {@code lengths} is a native address. */
    static Object newArray(Class<?> type, long lengths, int dimensions) {
        int[] sizes = new int[dimensions];
        Class<?> element = type;
        double count = 1;
        for (int i = 0; i < dimensions; i++, element = element.getComponentType()) {
            sizes[i] = BromoTable.intAt(lengths, i);
            count *= sizes[i];
        }
        // The method may never get as far as making it, so the JVM must not see the heap run out.
        if (count * Long.BYTES > Runtime.getRuntime().maxMemory()) {
            throw new IllegalArgumentException();
        }
        return Array.newInstance(element, sizes);
    }

    Argument add() {
        Argument argument = new Argument();
        if (last == null) {
            next = argument;
        } else {
            last.next = argument;
        }
        last = argument;
        return argument;
    }

    BromoCall addReference(Object value) {
        if (owner == null) {
            owner = (Class<?>) value;
        } else {
            add().reference = value;
        }
        return this;
    }

    /** Roughly the elements of the arrays that it is given, directly or in an object's fields. At least 1. */
    long size() {
        long size = 1;
        for (Argument argument = next; argument != null; argument = argument.next) {
            Object value = argument.reference;
            size += elementsOf(value);
            if (value != null && !value.getClass().isArray()) {
                for (long offset : ARRAY_FIELDS.get(value.getClass())) {
                    size += elementsOf(BromoClasses.UNSAFE.getReference(value, offset));
                }
            }
        }
        return size;
    }

    private static long elementsOf(Object value) {
        if (value == null || !value.getClass().isArray()) {
            return 0;
        }
        boolean hasRows = value.getClass().getComponentType().isArray() && Array.getLength(value) > 0;
        long row = hasRows ? elementsOf(((Object[]) value)[0]) : 1;
        return Array.getLength(value) * (row > Integer.MAX_VALUE ? Integer.MAX_VALUE : row);
    }

    /** The receiver, unless the method is static, and then the parameters. */
    Object[] boxedArguments(Class<?>[] parameters, boolean hasReceiver) {
        Object[] values = new Object[parameters.length + (hasReceiver ? 1 : 0)];
        Argument argument = next;
        for (int i = hasReceiver ? -1 : 0, at = 0; i < parameters.length; i++, argument = argument.next) {
            values[at++] = argument.boxed(i < 0 ? Object.class : parameters[i]);
        }
        return values;
    }

    /** {@code objects} are the launch's, by their numbers. */
    void takeResult(Object[] objects) {
        if (method.returnsReference() && object == null) {
            object = objects[(int) bits];
        }
    }

    /** Takes a launcher's result. */
    void setResult(Class<?> type, Object value) {
        if (!type.isPrimitive()) {
            object = value;
        } else if (type == float.class || type == double.class) {
            bits = type == float.class ? Float.floatToRawIntBits((Float) value)
                    : Double.doubleToRawLongBits((Double) value);
        } else if (type == boolean.class || type == char.class) {
            bits = type == char.class ? (Character) value : (Boolean) value ? 1 : 0;
        } else if (type != void.class) {
            bits = ((Number) value).longValue();
        }
    }
}
