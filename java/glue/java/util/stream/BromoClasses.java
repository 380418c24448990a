package java.util.stream;

import java.lang.ref.WeakReference;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.security.AccessController;
import java.security.PrivilegedAction;
import java.util.ArrayList;
import java.util.List;
import jdk.internal.misc.Unsafe;

/** Numbers classes for the C side, without keeping them loaded, and answers what JVMTI cannot. */
final class BromoClasses extends ClassValue<BromoClasses.Info> {
    static final Unsafe UNSAFE = Unsafe.getUnsafe();
    static ClassLoader ownLoader;

    private static final BromoClasses INFOS = new BromoClasses();
    private static final long REDEFINITIONS = UNSAFE.objectFieldOffset(Class.class, "classRedefinedCount");
    /** By the low bits of the id. An unloaded class gives up its slot, but its id is never used again. */
    private static volatile Info[] slots = new Info[256];
    private static int lastId;

    /** What the glue needs to know of a class. */
    static final class Info extends WeakReference<Class<?>> {
        final int id;
        /** Where an array's elements start; 0 for other classes. */
        final long base;
        final boolean holdsReferences;
        private long[] functionFields;

        Info(Class<?> type, int id) {
            super(type);
            this.id = id;
            base = type.isArray() ? BromoNative.arrayBase(UNSAFE, type) : 0;
            holdsReferences = type.isArray() && !type.getComponentType().isPrimitive();
        }
    }

    /** Not a lambda, since linking the first one takes tens of milliseconds. */
    private static final class FieldLister implements PrivilegedAction<Field[]> {
        private final Class<?> type;

        FieldLister(Class<?> type) {
            this.type = type;
        }

        @Override
        public Field[] run() {
            return type.getDeclaredFields();
        }
    }

    @Override
    protected synchronized Info computeValue(Class<?> type) {
        Info[] table = slots;
        do {
            lastId = Math.incrementExact(lastId);
            if ((lastId & table.length - 1) == 0) {
                table = withRoom(table);
            }
        } while (isLoaded(table[lastId & table.length - 1]));
        Info info = new Info(type, lastId);
        table[lastId & table.length - 1] = info;
        slots = table;
        return info;
    }

    private static boolean isLoaded(Info info) {
        return info != null && !info.refersTo(null);
    }

    /** Ids that have different slots still do in a table of twice the size. */
    private static Info[] withRoom(Info[] table) {
        Info[] larger = new Info[2 * table.length];
        int loaded = 0;
        for (Info info : table) {
            if (isLoaded(info)) {
                larger[info.id & larger.length - 1] = info;
                loaded++;
            }
        }
        return 2 * loaded > table.length ? larger : table;
    }

    static Info infoOf(Class<?> type) {
        return INFOS.get(type);
    }

    static int idOf(Class<?> type) {
        return infoOf(type).id;
    }

    /** Null if it has been unloaded. */
    static Class<?> classOf(int id) {
        Info[] table = slots;
        Info info = table[id & table.length - 1];
        return info != null && info.id == id ? info.get() : null;
    }

    /** Loads a class as the class {@code context} would; from Bromo's jar or the JDK if that is 0. */
    static int find(int context, String name) throws ClassNotFoundException {
        // Under a security manager, the jar's loader would refuse to pass on the JDK's internal classes.
        ClassLoader loader =
                context != 0 ? classOf(context).getClassLoader() : name.startsWith("dev/bromo/") ? ownLoader : null;
        return idOf(Class.forName(name.replace('/', '.'), false, loader));
    }

    static boolean sees(ClassLoader loader, String name) throws ClassNotFoundException {
        return Class.forName(name.replace('/', '.'), false, loader).getClassLoader() == null;
    }

    /** The array class of a class, or the component class of an array; 0 if that is primitive. */
    static int related(int id, boolean array) {
        Class<?> type = array ? classOf(id).arrayType() : classOf(id).getComponentType();
        return type.isPrimitive() ? 0 : idOf(type);
    }

    /** Reflecting on a class links it, and does not initialize it. */
    static void link(int id) {
        declaredFields(classOf(id));
    }

    /**
     * Reflects with the JDK's permissions, not those of the program whose frames are on the stack. Gives none if a
     * field's type cannot be loaded, or a security manager refuses even the JDK.
     */
    @SuppressWarnings("removal")
    static Field[] declaredFields(Class<?> type) {
        try {
            return AccessController.doPrivileged(new FieldLister(type));
        } catch (LinkageError | RuntimeException e) {
            return new Field[0];
        }
    }

    /** A word that the JVM keeps in a Class object. */
    static long wordIn(int id, long offset) {
        Class<?> type = classOf(id);
        return type != null ? UNSAFE.getLong(type, offset) : 0;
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

    /** The offsets of the fields in which an object of one of the JDK's classes keeps functions. */
    static long[] functionFields(Class<?> type) {
        Info info = infoOf(type);
        long[] offsets = info.functionFields;
        if (offsets == null) {
            List<Field> fields = new ArrayList<>();
            for (Class<?> owner = type; owner != null; owner = owner.getSuperclass()) {
                for (Field field : declaredFields(owner)) {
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

    /** Of a field of the JDK's own that its class or a superclass may declare; negative if none does. */
    static long offsetIn(Object holder, String name) {
        for (Class<?> owner = holder.getClass(); owner != null; owner = owner.getSuperclass()) {
            for (Field field : declaredFields(owner)) {
                if (field.getName().equals(name)) {
                    return offsetOf(field);
                }
            }
        }
        return -1;
    }

    /** Null if there is no such field. */
    static Object referenceIn(Object holder, String name) {
        long offset = offsetIn(holder, name);
        return offset < 0 ? null : UNSAFE.getReference(holder, offset);
    }

    /** True if there is no such field. */
    static boolean booleanIn(Object holder, String name) {
        long offset = offsetIn(holder, name);
        return offset < 0 || UNSAFE.getBoolean(holder, offset);
    }

    /** The bits of a field of a primitive type, which must exist. */
    static long bitsIn(Object holder, String name, int shift) {
        long offset = offsetIn(holder, name);
        if (offset < 0) {
            throw new IllegalArgumentException(name);
        }
        return BromoHeap.loadBits(holder, offset, shift);
    }

    private static boolean isFunction(Class<?> type) {
        return type.getName().startsWith("java.util.function.") || type == java.util.Comparator.class;
    }
}
