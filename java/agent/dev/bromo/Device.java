package dev.bromo;

import dev.bromo.agent.Agent;
import java.lang.reflect.Method;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.BromoAccelerator;

/**
 * The layer below {@link Accelerator}: single kernels, whether compiled from Java or written in a device's own code.
 */
public final class Device implements AutoCloseable {
    final Accelerator accelerator;
    private final List<Object> loaded = new ArrayList<>();
    private boolean closed;

    private Device(String name) {
        accelerator = new Accelerator(Objects.requireNonNull(name, "name"));
    }

    /** Gives the names of the devices that can be opened here, {@code jvm} first. */
    public static List<String> list() {
        List<String> names = new ArrayList<>();
        for (String name : Agent.start(false) ? BromoAccelerator.deviceNames() : new String[] {"jvm"}) {
            if (name.equals("jvm") || BromoAccelerator.opens(name)) {
                names.add(name);
            }
        }
        return List.copyOf(names);
    }

    /**
     * Attaches to a device, named as in {@code bromo.device}.
     *
     * @throws IllegalStateException if it is missing; the message says why
     */
    public static Device open(String name) {
        return new Device(name);
    }

    /** Gives its name. */
    public String name() {
        return accelerator.deviceName();
    }

    /** Gives the number of its cores or multiprocessors. */
    public int processors() {
        return accelerator.runtime == null ? Runtime.getRuntime().availableProcessors()
            : accelerator.runtime.processors();
    }

    /** Gives its accelerator, for buffers and computes. Closing either closes the buffers. */
    public Accelerator accelerator() {
        return accelerator;
    }

    /**
     * Compiles a static method. If its first parameter is a {@link KernelContext}, launches supply that. Code is
     * specialised on the classes of its arguments, so {@code examples} must show them, unless every parameter is a
     * primitive or an array of primitives.
     *
     * @throws KernelException if it cannot be compiled
     */
    public DeviceKernel compile(Method method, Object... examples) {
        MethodKernel kernel = new MethodKernel(this, method);
        kernel.compile(examples);
        return kernel;
    }

    /**
     * Compiles a lambda for ranges like {@code example}. It takes no arguments.
     *
     * @throws KernelException if it cannot be compiled
     */
    public DeviceKernel compile(Kernel lambda, Range example) {
        JavaKernel kernel = new JavaKernel.Lambda(this, lambda);
        kernel.run(example, lambda, BromoAccelerator.COMPILE_ONLY);
        return kernel;
    }

    /** Loads text in the device's own language: PTX, OpenCL C or HSAIL. */
    public DeviceKernel load(String code, String kernelName) {
        return load(code.getBytes(StandardCharsets.UTF_8), kernelName);
    }

    /**
     * Loads the device's own code: such text, or a cubin, BRIG or zebin. Bromo cannot check what it does.
     *
     * @throws IllegalArgumentException with the driver's log, if the code is bad or has no such kernel
     */
    public synchronized DeviceKernel load(byte[] code, String kernelName) {
        accelerator.requireOpen();
        if (accelerator.runtime == null) {
            throw new IllegalArgumentException("jvm has no code of its own to load");
        }
        byte[] copy = code.clone();
        Object handle = accelerator.runtime.load(copy, Objects.requireNonNull(kernelName, "kernelName"));
        loaded.add(handle);
        return new ForeignKernel(this, handle, copy);
    }

    synchronized boolean isOpen() {
        return !closed;
    }

    /** Detaches from the device. Its buffers close, and its kernels become invalid. */
    @Override
    public synchronized void close() {
        closed = true;
        loaded.forEach(handle -> accelerator.runtime.unload(handle));
        loaded.clear();
        accelerator.close();
    }
}
