package dev.bromo;

import java.io.IOException;
import java.lang.invoke.LambdaMetafactory;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntConsumer;
import java.util.stream.Collectors;

/** The half of {@code bromo compile} that needs a JVM, which the command starts under the agent. */
final class CompileCommand implements Runnable {
    private static final long STACK_BYTES = 256L << 20;

    private final String device;
    private final boolean readable;
    private final int[] group;
    private final String output;
    private final String className;
    private final String signature;
    private volatile int status = 1;

    /** What is wrong with the user's request. */
    static final class Refusal extends Exception {
        private static final long serialVersionUID = 1;

        Refusal(String why) {
            super(why);
        }
    }

    private CompileCommand(String[] words) {
        device = words[0];
        readable = Boolean.parseBoolean(words[1]);
        group = Arrays.stream(words[2].split("x")).mapToInt(Integer::parseInt).toArray();
        output = words[3];
        className = words[4].substring(0, words[4].indexOf("::"));
        signature = words[4].substring(className.length() + 2).replace(" ", "");
    }

    /** Takes the device, whether to give its readable form, a group's size, the file or "-", and the method. */
    public static void main(String[] words) throws InterruptedException {
        CompileCommand compile = new CompileCommand(words);
        Thread thread = new Thread(null, compile, "Bromo compiler", STACK_BYTES);
        thread.start();
        thread.join();
        // A static initializer may have started threads.
        System.exit(compile.status);
    }

    @Override
    public void run() {
        var standardOutput = System.out;
        // What static initializers print must not end up in the code.
        System.setOut(System.err);
        try {
            Method method = findMethod();
            byte[] code = translate(takesContext(method) ? bindGroups(method) : bindItems(method), device, readable);
            if (code == null) {
                return;
            }
            if (output.equals("-")) {
                standardOutput.write(code);
            } else {
                Files.write(Path.of(output), code);
            }
            status = standardOutput.checkError() ? 1 : 0;
        } catch (Refusal | IllegalArgumentException | IllegalStateException e) {
            System.err.println("bromo: " + e.getMessage());
        } catch (IOException e) {
            System.err.println("bromo: cannot write " + output + ": " + e);
        } catch (LinkageError e) {
            System.err.println("bromo: cannot load " + className + ": " + (e.getCause() != null ? e.getCause() : e));
        }
    }

    private static String signatureOf(Method method) {
        return Arrays.stream(method.getParameterTypes()).map(Class::getSimpleName)
                .collect(Collectors.joining(",", method.getName() + "(", ")"));
    }

    private static boolean takesContext(Method method) {
        return method.getParameterCount() > 0 && method.getParameterTypes()[0] == KernelContext.class;
    }

    private static boolean isKernel(Method method) {
        Class<?>[] types = method.getParameterTypes();
        return Modifier.isStatic(method.getModifiers())
                && (takesContext(method) || types.length > 0 && types[types.length - 1] == int.class);
    }

    private Method findMethod() throws Refusal {
        Class<?> owner;
        try {
            owner = Class.forName(className);
        } catch (ClassNotFoundException e) {
            throw new Refusal("there is no class " + className + " on the class path (-cp)");
        }
        List<Method> named = Arrays.stream(owner.getDeclaredMethods())
                .filter(method -> signature.equals(method.getName()) || signature.equals(signatureOf(method))).toList();
        List<Method> kernels = named.stream().filter(CompileCommand::isKernel).toList();
        if (named.isEmpty()) {
            throw new Refusal(className + " has no method " + signature);
        }
        if (kernels.isEmpty()) {
            throw new Refusal(className + "::" + signature
                    + " must be static, and take the int index last or a KernelContext first");
        }
        if (kernels.size() > 1) {
            throw new Refusal(className + "::" + signature + " is overloaded: name one of "
                    + kernels.stream().map(CompileCommand::signatureOf).sorted().collect(Collectors.joining(", ")));
        }
        return kernels.get(0);
    }

    private IntConsumer bindGroups(Method method) throws Refusal {
        Range range = switch (group.length) {
            case 1 -> Range.of(group[0]).inGroupsOf(group[0]);
            case 2 -> Range.of(group[0], group[1]).inGroupsOf(group[0], group[1]);
            default -> Range.of(group[0], group[1], group[2]).inGroupsOf(group[0], group[1], group[2]);
        };
        List<Class<?>> types = List.of(method.getParameterTypes()).subList(1, method.getParameterCount());
        Kernel kernel = new MethodKernel(Device.open("jvm"), method).bind(Samples.of(types, group[0]));
        return Box.covering(range, kernel).get(0);
    }

    /** Makes the lambda {@code index -> method(samples..., index)}. */
    private static IntConsumer bindItems(Method method) throws Refusal {
        List<Class<?>> captured = List.of(method.getParameterTypes()).subList(0, method.getParameterCount() - 1);
        Object[] samples = Samples.of(captured, 0);
        try {
            var lookup = MethodHandles.privateLookupIn(method.getDeclaringClass(), MethodHandles.lookup());
            MethodType accept = MethodType.methodType(void.class, int.class);
            MethodHandle factory = LambdaMetafactory.metafactory(lookup, "accept",
                    MethodType.methodType(IntConsumer.class, captured), accept, lookup.unreflect(method), accept)
                    .getTarget();
            return (IntConsumer) factory.invokeWithArguments(samples);
        } catch (Throwable e) {
            throw new Refusal("cannot call " + method + ": " + e);
        }
    }

    /** Gives null, after saying why, if the code cannot be made. */
    private static native byte[] translate(IntConsumer body, String device, boolean readable);
}
