package dev.bromo;

import static dev.bromo.ClassWriter.GETFIELD;
import static dev.bromo.ClassWriter.INVOKESTATIC;
import static dev.bromo.ClassWriter.PUTFIELD;
import static java.lang.invoke.MethodType.methodType;

import java.lang.reflect.Array;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.List;
import java.util.stream.BromoAccelerator;

/**
 * A static method as a kernel. A class is written for the compiler that calls it with its own fields as arguments. The
 * JVM might not let that class make the call, so it uses reflection.
 */
final class MethodKernel extends JavaKernel {
    private final Method method;
    private final boolean takesContext;
    private final List<Class<?>> parameters;
    private final Class<?> adapter;

    /** Sees the method's classes, and this one's. */
    private static final class Loader extends ClassLoader {
        Loader(ClassLoader parent) {
            super(parent);
        }

        @Override
        protected Class<?> findClass(String name) throws ClassNotFoundException {
            return Class.forName(name, false, MethodKernel.class.getClassLoader());
        }

        Class<?> define(byte[] bytes) {
            return defineClass(null, bytes, 0, bytes.length);
        }
    }

    /** One call. {@code compiled} is an instance of the written class. */
    private record Invocation(MethodKernel owner, Kernel compiled, Object[] arguments) implements Kernel {
        @Override
        public void run(KernelContext kc) {
            if (Intrinsics.compiled()) {
                compiled.run(kc);
            } else {
                owner.invoke(this, kc);
            }
        }
    }

    MethodKernel(Device device, Method method) {
        super(device);
        if (!Modifier.isStatic(method.getModifiers())) {
            throw new IllegalArgumentException(method + " is not static");
        }
        this.method = method;
        List<Class<?>> all = List.of(method.getParameterTypes());
        takesContext = !all.isEmpty() && all.get(0) == KernelContext.class;
        parameters = all.subList(takesContext ? 1 : 0, all.size());
        adapter = new Loader(method.getDeclaringClass().getClassLoader()).define(writeAdapter());
        method.trySetAccessible();
    }

    private static Class<?> erased(Class<?> type) {
        return type.isPrimitive() && type != void.class ? type : Object.class;
    }

    private byte[] writeAdapter() {
        ClassWriter writer = new ClassWriter("dev.bromo.MethodAdapter", Kernel.class);
        Class<?> result = method.getReturnType();
        writer.callSuperConstructor().endMethod("<init>", methodType(void.class));
        writer.addField("result", erased(result));
        writer.load(0, Object.class);
        if (takesContext) {
            writer.load(1, Object.class);
        }
        for (int i = 0; i < parameters.size(); i++) {
            writer.addField("argument" + i, parameters.get(i));
            writer.load(0, Object.class).field(GETFIELD, "argument" + i, parameters.get(i));
        }
        Class<?> owner = method.getDeclaringClass();
        writer.call(INVOKESTATIC, ClassWriter.nameOf(owner), owner.isInterface(), method.getName(),
                    methodType(result, method.getParameterTypes()));
        if (result != void.class) {
            writer.field(PUTFIELD, "result", erased(result));
        }
        writer.endMethod("run", methodType(void.class, KernelContext.class));
        return writer.toBytes();
    }

    Invocation bind(Object[] arguments) {
        if (arguments.length != parameters.size()) {
            throw new IllegalArgumentException(
                method + " needs " + parameters.size() + " arguments, not " + arguments.length);
        }
        try {
            Kernel compiled = (Kernel) adapter.getConstructor().newInstance();
            for (int i = 0; i < arguments.length; i++) {
                adapter.getField("argument" + i).set(compiled, arguments[i]);
            }
            return new Invocation(this, compiled, arguments.clone());
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException(e);
        }
    }

    private void invoke(Invocation invocation, KernelContext kc) {
        Object[] all = new Object[method.getParameterCount()];
        Arrays.fill(all, kc);
        System.arraycopy(invocation.arguments, 0, all, all.length - parameters.size(), parameters.size());
        try {
            adapter.getField("result").set(invocation.compiled, method.invoke(null, all));
        } catch (InvocationTargetException e) {
            Group.rethrow(e.getCause());
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException(e);
        }
    }

    private Object exampleOf(Class<?> type) {
        if (type.isPrimitive()) {
            return Array.get(Array.newInstance(type, 1), 0);
        }
        if (type.isArray() && type.getComponentType().isPrimitive()) {
            return Array.newInstance(type.getComponentType(), 0);
        }
        throw new IllegalArgumentException(method + " needs examples of its arguments");
    }

    void compile(Object[] examples) {
        Object[] arguments = examples.length > 0 ? examples : parameters.stream().map(this::exampleOf).toArray();
        run(Range.of(1), bind(arguments), BromoAccelerator.COMPILE_ONLY);
    }

    static Class<?> siteClassOf(Kernel kernel) {
        return kernel instanceof Invocation invocation ? invocation.compiled.getClass() : kernel.getClass();
    }

    @Override
    public Object call(Object... arguments) {
        Invocation invocation = bind(arguments);
        run(Range.of(1), invocation, 0);
        try {
            return adapter.getField("result").get(invocation.compiled);
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException(e);
        }
    }

    @Override
    public void launch(Range range, Object... arguments) {
        run(range, bind(arguments), 0);
    }
}
