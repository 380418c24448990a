package dev.bromo;

import java.nio.charset.StandardCharsets;

/** A kernel that Bromo compiles. */
abstract sealed class JavaKernel implements DeviceKernel permits JavaKernel.Lambda, MethodKernel {
    /** The effects of host code that does nothing else. */
    private static final int ONLY_DISPATCHES = 0;

    final Accelerator accelerator;
    private final Device device;
    private Object site;

    JavaKernel(Device device) {
        this.device = device;
        accelerator = device.accelerator;
    }

    final void run(Range range, Kernel kernel, int mode) {
        if (site != null || !device.isOpen()) {
            requireValid();
        }
        accelerator.run(cc -> cc.dispatch(range, kernel), ONLY_DISPATCHES, mode);
        site = accelerator.siteOf(kernel);
    }

    private void requireValid() {
        if (!isValid()) {
            throw new IllegalStateException(
                device.isOpen() ? "the kernel's class has been redefined" : "the kernel's device is closed");
        }
    }

    @Override
    public final boolean isValid() {
        return device.isOpen() && (site == null || accelerator.runtime.code(site) != null);
    }

    @Override
    public final String code() {
        requireValid();
        return site == null ? "" : new String(accelerator.runtime.code(site), StandardCharsets.UTF_8);
    }

    /** One whose arguments are what it captured. */
    static final class Lambda extends JavaKernel {
        private final Kernel kernel;

        Lambda(Device device, Kernel kernel) {
            super(device);
            this.kernel = kernel;
        }

        @Override
        public Object call(Object... arguments) {
            launch(Range.of(1), arguments);
            return null;
        }

        @Override
        public void launch(Range range, Object... arguments) {
            if (arguments.length > 0) {
                throw new IllegalArgumentException("a lambda takes no arguments");
            }
            run(range, kernel, 0);
        }
    }
}
