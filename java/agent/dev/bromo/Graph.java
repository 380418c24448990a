package dev.bromo;

import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;

/** A {@link GraphProducer}'s answer. Bromo takes it on trust that it does what the method does. */
public final class Graph {
    private final Method replacement;
    private final Function<Object[], Object> launcher;

    private Graph(Method replacement, Function<Object[], Object> launcher) {
        this.replacement = replacement;
        this.launcher = launcher;
    }

    /**
     * The graph of a static method, which takes the original's receiver, if it has one, and then its parameters. It
     * may call the original. Initializes the replacement's class.
     */
    public static Graph of(Method replacement) {
        if (!Modifier.isStatic(replacement.getModifiers())) {
            throw new IllegalArgumentException("a replacement must be static, and " + replacement + " is not");
        }
        Class<?> owner = replacement.getDeclaringClass();
        try {
            Class.forName(owner.getName(), true, owner.getClassLoader());
        } catch (ClassNotFoundException e) {
            throw new IllegalArgumentException("the class of " + replacement + " cannot be found by its name", e);
        }
        return new Graph(replacement, null);
    }

    /**
     * A graph that runs on the calling thread, and launches kernels of its own. It gets the receiver, if there is one,
     * and the boxed parameters, and gives the boxed result. If it calls the method, the method's own body runs. Only an
     * offloaded method can have such a graph: a kernel that would call it stays on the JVM.
     */
    public static Graph launching(Function<Object[], Object> launcher) {
        return new Graph(null, Objects.requireNonNull(launcher, "launcher"));
    }

    /** The replacement or the launcher. */
    Object answerFor(Method original) {
        if (launcher != null) {
            return launcher;
        }
        List<Class<?>> parameters = new ArrayList<>(List.of(original.getParameterTypes()));
        if (!Modifier.isStatic(original.getModifiers())) {
            parameters.add(0, original.getDeclaringClass());
        }
        if (!parameters.equals(List.of(replacement.getParameterTypes()))
                || replacement.getReturnType() != original.getReturnType()) {
            throw new IllegalArgumentException("the types of " + replacement + " differ");
        }
        return replacement;
    }
}
