package dev.bromo;

import static java.lang.invoke.MethodType.methodType;

import dev.bromo.agent.Agent;
import java.io.IOException;
import java.lang.reflect.Array;
import java.lang.reflect.Constructor;
import java.lang.reflect.Executable;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntConsumer;
import java.util.stream.BromoAccelerator;
import java.util.stream.Stream;

/**
 * Compiles methods of java.base, and runs none. Each is called with the item for an int, and otherwise with fields of
 * an adapter. The arguments n and k pick every nth class from the kth on.
 */
public final class JavaBaseSweep {
    private static final int SLOW_MILLIS = 5000;
    private static final int ITEMS = 1000;

    private final BromoAccelerator accelerator = new BromoAccelerator(null);
    private final Object unsafe;
    private final Method allocate;
    private int compiled;
    private int declined;
    private int failed;
    private long slowest;

    /** One adapter's own, so that its site goes with it. */
    private static final class Loader extends ClassLoader {
        Class<?> define(byte[] bytes) {
            return defineClass(null, bytes, 0, bytes.length);
        }
    }

    private JavaBaseSweep() throws ReflectiveOperationException {
        Field field = Class.forName("sun.misc.Unsafe").getDeclaredField("theUnsafe");
        field.setAccessible(true);
        unsafe = field.get(null);
        allocate = unsafe.getClass().getMethod("allocateInstance", Class.class);
    }

    /** Null where no instance can be had. An object's own references are null. */
    private Object sample(Class<?> type) {
        if (type.isArray()) {
            Object array = Array.newInstance(type.getComponentType(), 3);
            for (int i = 0; array instanceof Object[] elements && i < elements.length; i++) {
                elements[i] = sample(type.getComponentType());
            }
            return array;
        }
        for (Object usual : List.of("text", 7, new ArrayList<>(List.of(1, 2)), String.class)) {
            if (type.isInstance(usual)) {
                return usual;
            }
        }
        try {
            return allocate.invoke(unsafe, type);
        } catch (ReflectiveOperationException | LinkageError e) {
            return null;
        }
    }

    private IntConsumer adapterOf(Executable target) throws ReflectiveOperationException {
        Class<?> owner = target.getDeclaringClass();
        List<Class<?>> types = new ArrayList<>(List.of(target.getParameterTypes()));
        boolean isStatic = Modifier.isStatic(target.getModifiers());
        ClassWriter writer = new ClassWriter("Adapter", IntConsumer.class);
        writer.callSuperConstructor().endMethod("<init>", methodType(void.class));
        writer.load(0, Object.class);
        if (target instanceof Constructor) {
            writer.op(ClassWriter.NEW, ClassWriter.nameOf(owner)).op(ClassWriter.DUP);
        } else if (!isStatic) {
            types.add(0, owner);
        }
        for (int i = 0; i < types.size(); i++) {
            writer.addField("argument" + i, types.get(i));
            if (types.get(i) == int.class) {
                writer.load(1, int.class);
            } else {
                writer.load(0, Object.class).field(ClassWriter.GETFIELD, "argument" + i, types.get(i));
            }
        }
        Class<?> result = target instanceof Method method ? method.getReturnType() : owner;
        int opcode = target instanceof Constructor ? ClassWriter.INVOKESPECIAL
            : isStatic ? ClassWriter.INVOKESTATIC : ClassWriter.INVOKEVIRTUAL;
        writer.call(opcode, ClassWriter.nameOf(owner), owner.isInterface(),
                    target instanceof Method ? target.getName() : "<init>",
                    methodType(target instanceof Method ? result : void.class, target.getParameterTypes()));
        if (result != void.class) {
            writer.addField("result", result).field(ClassWriter.PUTFIELD, "result", result);
        }
        writer.endMethod("accept", methodType(void.class, int.class));
        Object adapter = new Loader().define(writer.toBytes()).getConstructor().newInstance();
        for (int i = 0; i < types.size(); i++) {
            if (!types.get(i).isPrimitive()) {
                adapter.getClass().getField("argument" + i).set(adapter, sample(types.get(i)));
            }
        }
        return (IntConsumer) adapter;
    }

    private void compile(Executable target) throws ReflectiveOperationException {
        IntConsumer adapter = adapterOf(target);
        Object site = BromoAccelerator.site(null, adapter.getClass());
        long start = System.nanoTime();
        String obstacle = accelerator.launch(site, adapter, 0, ITEMS, BromoAccelerator.COMPILE_ONLY);
        long millis = (System.nanoTime() - start) / 1_000_000;
        slowest = Math.max(slowest, millis);
        if (obstacle != null) {
            declined++;
        } else if (accelerator.code(site) != null) {
            compiled++;
        } else {
            failed++;
            System.out.println("neither compiled nor declined: " + target);
        }
        if (millis > SLOW_MILLIS) {
            System.out.println(millis + " ms: " + target);
        }
    }

    private static List<String> classNames() throws IOException {
        Path root = Path.of(URI.create("jrt:/java.base"));
        try (Stream<Path> files = Files.walk(root)) {
            return files.map(file -> root.relativize(file).toString()).filter(name -> name.matches(".*/.*\\.class"))
                .map(name -> name.substring(0, name.lastIndexOf('.')).replace('/', '.')).sorted().toList();
        }
    }

    /** The adapters break the rules of access, so the JVM must not verify them. */
    public static void main(String[] args) throws IOException, ReflectiveOperationException {
        Agent.start(true);
        JavaBaseSweep sweep = new JavaBaseSweep();
        List<String> names = classNames();
        for (int i = Integer.parseInt(args[1]); i < names.size(); i += Integer.parseInt(args[0])) {
            Class<?> type = Class.forName(names.get(i), false, null);
            for (Executable[] members : List.of(type.getDeclaredMethods(), type.getDeclaredConstructors())) {
                for (Executable target : members) {
                    sweep.compile(target);
                }
            }
        }
        System.out.printf("%d compiled, %d declined, %d failed; the slowest took %d ms%n", sweep.compiled,
                          sweep.declined,
                          sweep.failed, sweep.slowest);
        Runtime.getRuntime().halt(sweep.failed == 0 ? 0 : 1);
    }
}
