package java.util.stream;

import java.lang.ref.WeakReference;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import jdk.internal.misc.Unsafe;

/** Numbers classes for the C side, without keeping them loaded, and answers what JVMTI cannot. */
final class BromoClasses extends ClassValue<BromoClasses.Info> {
    static final Unsafe UNSAFE = Unsafe.getUnsafe();
    static ClassLoader ownLoader;

    private static final BromoClasses INFOS = new BromoClasses();
    private static final long REDEFINITIONS = UNSAFE.objectFieldOffset(Class.class, "classRedefinedCount");
    private static volatile Info[] byId = new Info[256];
    private static int count;

    /** What the glue needs to know of a class. */
    static final class Info extends WeakReference<Class<?>> {
        final int id;
        /** Where an array's elements start; 0 for other classes. */
        final long base;
        final boolean holdsReferences;
        private long[] functionFields;
        /** The redefinitions that only added hooks for scopes. */
        private volatile int wraps;

        Info(Class<?> type, int id) {
            super(type);
            this.id = id;
            base = type.isArray() ? BromoNative.arrayBase(UNSAFE, type) : 0;
            holdsReferences = type.isArray() && !type.getComponentType().isPrimitive();
        }
    }

    @Override
    protected synchronized Info computeValue(Class<?> type) {
        Info info = new Info(type, ++count);
        Info[] table = count < byId.length ? byId : Arrays.copyOf(byId, 2 * count);
        table[count] = info;
        byId = table;
        return info;
    }

    static Info infoOf(Class<?> type) {
        return INFOS.get(type);
    }

    static int idOf(Class<?> type) {
        return infoOf(type).id;
    }

    static Class<?> classOf(int id) {
        return byId[id].get();
    }

    /** Loads a class as the class {@code context} would; as Bromo's jar would if that is 0. */
    static int find(int context, String name) throws ClassNotFoundException {
        ClassLoader loader = context == 0 ? ownLoader : classOf(context).getClassLoader();
        return idOf(Class.forName(name.replace('/', '.'), false, loader));
    }

    /** The array class of a class, or the component class of an array; 0 if that is primitive. */
    static int related(int id, boolean array) {
        Class<?> type = array ? classOf(id).arrayType() : classOf(id).getComponentType();
        return type.isPrimitive() ? 0 : idOf(type);
    }

    /** Reflecting on a class links it, and does not initialize it. */
    static void link(int id) {
        classOf(id).getConstructors();
        classOf(id).getDeclaredFields();
    }

    static void initialize(int id) {
        UNSAFE.ensureClassInitialized(classOf(id));
    }

    static long offsetOf(Field field) {
        return Modifier.isStatic(field.getModifiers()) ? UNSAFE.staticFieldOffset(field)
                : UNSAFE.objectFieldOffset(field);
    }

    static long redefinitions(long ids, int idCount) {
        long total = 0;
        for (int i = 0; i < idCount; i++) {
            Class<?> type = classOf(UNSAFE.getInt(ids + 4L * i));
            if (type == null) {
                return -1;
            }
            total += UNSAFE.getIntVolatile(type, REDEFINITIONS);
            total += BromoMethod.producerGeneration;
        }
        return total;
    }

    static synchronized void noteWrap(int id, long redefinitionsBefore) {
        byId[id].wraps += UNSAFE.getIntVolatile(classOf(id), REDEFINITIONS) > redefinitionsBefore ? 1 : 0;
    }

    static long othersRedefinitions(long ids, int idCount) {
        long total = redefinitions(ids, idCount);
        for (int i = 0; i < idCount && total > 0; i++) {
            total -= byId[UNSAFE.getInt(ids + 4L * i)].wraps;
        }
        return total;
    }

    /** The offsets of the fields in which an object of one of the JDK's classes keeps functions. */
    static long[] functionFields(Class<?> type) {
        Info info = infoOf(type);
        long[] offsets = info.functionFields;
        if (offsets == null) {
            List<Field> fields = new ArrayList<>();
            for (Class<?> owner = type; owner != null; owner = owner.getSuperclass()) {
                for (Field field : owner.getDeclaredFields()) {
                    if (!Modifier.isStatic(field.getModifiers()) && isFunction(field.getType())) {
                        fields.add(field);
                    }
                }
            }
            offsets = new long[fields.size()];
            for (int i = 0; i < offsets.length; i++) {
                offsets[i] = offsetOf(fields.get(i));
            }
            UNSAFE.storeFence();
            info.functionFields = offsets;
        }
        return offsets;
    }

    private static boolean isFunction(Class<?> type) {
        return type.getName().startsWith("java.util.function.") || type == java.util.Comparator.class;
    }
}
