package dev.bromo;

import static dev.bromo.ClassWriter.CHECKCAST;
import static dev.bromo.ClassWriter.DUP;
import static dev.bromo.ClassWriter.GETFIELD;
import static dev.bromo.ClassWriter.IADD;
import static dev.bromo.ClassWriter.IMUL;
import static dev.bromo.ClassWriter.INVOKESPECIAL;
import static dev.bromo.ClassWriter.INVOKESTATIC;
import static dev.bromo.ClassWriter.INVOKEVIRTUAL;
import static dev.bromo.ClassWriter.NEW;
import static dev.bromo.ClassWriter.PUTFIELD;
import static java.lang.invoke.MethodType.methodType;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.BiFunction;

/**
 * The class that implements a {@link Struct}. An instance is an index, {@code at}, into the buffers of another
 * instance, {@code root}, which has for each member a buffer or a nested root, and for each array a length.
 */
final class StructLayout {
    private static final MethodType CONSTRUCTOR = methodType(void.class, Object.class, int.class);
    private static final Map<Class<?>, Column> COLUMNS = Map.of(
        boolean.class, new Column(BooleanArray.class, Accelerator::booleans),
        byte.class, new Column(ByteArray.class, Accelerator::bytes),
        char.class, new Column(CharArray.class, Accelerator::chars),
        short.class, new Column(ShortArray.class, Accelerator::shorts),
        int.class, new Column(IntArray.class, Accelerator::ints),
        long.class, new Column(LongArray.class, Accelerator::longs),
        float.class, new Column(FloatArray.class, Accelerator::floats),
        double.class, new Column(DoubleArray.class, Accelerator::doubles));
    private static final ClassValue<StructLayout> LAYOUTS = new ClassValue<>() {
        @Override
        protected StructLayout computeValue(Class<?> type) {
            return new StructLayout(type);
        }
    };

    private final Class<?> type;
    private final Map<String, Member> members = new TreeMap<>();
    private final ClassWriter writer;
    private Class<?> implementation;

    private record Column(Class<?> buffer, BiFunction<Accelerator, Integer, Buffer> maker) {}

    private record Member(String name, Class<?> type, boolean isArray) {}

    private StructLayout(Class<?> type) {
        if (!type.isInterface() || type.isSealed()) {
            throw new IllegalArgumentException(type.getName() + " is not an interface that any class may implement");
        }
        this.type = type;
        writer = new ClassWriter(implementationName(type), type);
        List<Method> methods = new ArrayList<>();
        Set<String> signatures = new HashSet<>();
        for (Method method : type.getMethods()) {
            if (Modifier.isAbstract(method.getModifiers()) && signatures.add(method.getName() + typeOf(method))) {
                methods.add(method);
            }
        }
        methods.stream().filter(method -> method.getParameterCount() == 1).forEach(this::describe);
        methods.stream().filter(method -> method.getParameterCount() != 1 && lengthOf(method) == null)
            .forEach(this::describe);
        methods.forEach(this::implement);
    }

    private static String implementationName(Class<?> type) {
        return type.getName() + "$Mapped";
    }

    private static MethodType typeOf(Method method) {
        return methodType(method.getReturnType(), method.getParameterTypes());
    }

    private static String nameOf(Method method) {
        String name = method.getName().replaceFirst("^(get|set|is)(?=\\p{Lu})", "");
        return name.equals(method.getName()) ? name : Character.toLowerCase(name.charAt(0)) + name.substring(1);
    }

    /** The array whose length the method gives, if any. */
    private Member lengthOf(Method method) {
        Member member = members.get(nameOf(method).replaceFirst("Length$", ""));
        boolean fits = typeOf(method).equals(methodType(int.class)) && nameOf(method).endsWith("Length");
        return fits && member != null && member.isArray ? member : null;
    }

    private void describe(Method method) {
        Class<?>[] parameters = method.getParameterTypes();
        boolean sets = method.getReturnType() == void.class;
        int indices = parameters.length - (sets ? 1 : 0);
        Class<?> held = !sets ? method.getReturnType() : indices >= 0 ? parameters[indices] : void.class;
        Member member = new Member(nameOf(method), held, indices == 1);
        boolean isValid = (indices == 0 || indices == 1 && parameters[0] == int.class)
            && (COLUMNS.containsKey(held) || !sets && Struct.class.isAssignableFrom(held));
        if (!isValid || !members.computeIfAbsent(member.name, name -> member).equals(member)) {
            throw new IllegalArgumentException(method + (isValid ? " disagrees with another method of that name"
                : " is not a getter or setter of a primitive, or a getter of a Struct"));
        }
    }

    private ClassWriter fromRoot(String field, Class<?> fieldType) {
        return writer.load(0, Object.class).field(GETFIELD, "root", Object.class).op(CHECKCAST, writer.name)
            .field(GETFIELD, field, fieldType);
    }

    private void pushIndex(Member member) {
        writer.load(0, Object.class).field(GETFIELD, "at", int.class);
        if (member.isArray) {
            fromRoot("length$" + member.name, int.class).op(IMUL).load(1, int.class);
            fromRoot("length$" + member.name, int.class)
                .call(INVOKESTATIC, "java/util/Objects", false, "checkIndex",
                      methodType(int.class, int.class, int.class))
                .op(IADD);
        }
    }

    private static Class<?> holderOf(Member member) {
        return member.type.isPrimitive() ? COLUMNS.get(member.type).buffer : Object.class;
    }

    private void implement(Method method) {
        Member member = members.get(nameOf(method));
        if (lengthOf(method) != null) {
            fromRoot("length$" + lengthOf(method).name, int.class);
        } else if (member.type.isPrimitive()) {
            boolean sets = method.getReturnType() == void.class;
            fromRoot("of$" + member.name, holderOf(member));
            pushIndex(member);
            if (sets) {
                writer.load(member.isArray ? 2 : 1, member.type);
            }
            writer.call(INVOKEVIRTUAL, ClassWriter.nameOf(holderOf(member)), false, sets ? "set" : "get",
                        sets ? methodType(void.class, int.class, member.type) : methodType(member.type, int.class));
        } else {
            String nested = implementationName(member.type).replace('.', '/');
            writer.op(NEW, nested).op(DUP);
            fromRoot("of$" + member.name, Object.class);
            pushIndex(member);
            writer.call(INVOKESPECIAL, nested, false, "<init>", CONSTRUCTOR);
        }
        writer.endMethod(method.getName(), typeOf(method));
    }

    private synchronized Class<?> implementation() throws IllegalAccessException {
        if (implementation == null) {
            MethodHandles.Lookup lookup = MethodHandles.privateLookupIn(type, MethodHandles.lookup());
            writer.addField("root", Object.class);
            writer.addField("at", int.class);
            for (Member member : members.values()) {
                writer.addField("of$" + member.name, holderOf(member));
                writer.addField("length$" + member.name, int.class);
            }
            writer.callSuperConstructor();
            writer.load(0, Object.class).load(1, Object.class).field(PUTFIELD, "root", Object.class);
            writer.load(0, Object.class).load(2, int.class).field(PUTFIELD, "at", int.class);
            writer.endMethod("<init>", CONSTRUCTOR);
            implementation = lookup.defineClass(writer.toBytes());
        }
        return implementation;
    }

    private Object create(Object root) throws ReflectiveOperationException {
        return implementation().getConstructor(Object.class, int.class).newInstance(root, 0);
    }

    /** The state of one {@link Accelerator#map}. */
    private record Mapping(Accelerator accelerator, Map<String, Integer> lengths, Set<String> unused,
                           Set<Class<?>> open) {
        Object root(Class<?> type, String path, int count) throws ReflectiveOperationException {
            if (!open.add(type)) {
                throw new IllegalArgumentException(type.getName() + " contains itself, at " + path);
            }
            StructLayout layout = LAYOUTS.get(type);
            Object root = layout.create(null);
            for (Member member : layout.members.values()) {
                int length = member.isArray ? lengthAt(path + member.name, count) : 1;
                root.getClass().getField("length$" + member.name).setInt(root, length);
                root.getClass().getField("of$" + member.name).set(root, member.type.isPrimitive()
                    ? COLUMNS.get(member.type).maker.apply(accelerator, count * length)
                    : root(member.type, path + member.name + ".", count * length));
            }
            open.remove(type);
            return root;
        }

        private int lengthAt(String path, int count) {
            Integer length = lengths.get(path);
            if (length == null || length < 0 || (long) length * count > Integer.MAX_VALUE) {
                throw new IllegalArgumentException(
                    "the array \"" + path + "\" needs a length that fits, not " + length);
            }
            unused.remove(path);
            return length;
        }
    }

    static Object instantiate(Accelerator accelerator, Class<?> type, Map<String, Integer> lengths) {
        Mapping mapping = new Mapping(accelerator, lengths, new TreeSet<>(lengths.keySet()), new HashSet<>());
        try {
            Object root = mapping.root(type, "", 1);
            if (!mapping.unused.isEmpty()) {
                throw new IllegalArgumentException(type.getName() + " has no array at " + mapping.unused);
            }
            return LAYOUTS.get(type).create(root);
        } catch (ReflectiveOperationException e) {
            throw new IllegalArgumentException("the package of " + type.getName() + " must be open to Bromo", e);
        }
    }
}
