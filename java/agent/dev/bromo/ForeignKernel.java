package dev.bromo;

import java.lang.invoke.MethodType;
import java.nio.charset.StandardCharsets;
import java.util.List;

/** A kernel in its device's own code. */
final class ForeignKernel implements DeviceKernel {
    private static final int USUAL_GROUP = 256;
    /** Descriptors of primitives, by the log2 of their size. */
    private static final List<String> TYPES = List.of("ZB", "SC", "IF", "JD");

    private final Device device;
    private final Object handle;
    private final byte[] code;

    ForeignKernel(Device device, Object handle, byte[] code) {
        this.device = device;
        this.handle = handle;
        this.code = code;
    }

    @Override
    public boolean isValid() {
        return device.isOpen();
    }

    @Override
    public String code() {
        return new String(code, StandardCharsets.UTF_8);
    }

    @Override
    public Object call(Object... arguments) {
        launch(Range.of(1), arguments);
        return null;
    }

    private static int shiftOf(Class<?> type) {
        for (int shift = 0; type != null && shift < TYPES.size(); shift++) {
            if (TYPES.get(shift).contains(type.descriptorString())) {
                return shift;
            }
        }
        throw new IllegalArgumentException(
            "an argument must be a primitive, an array of them, or an accelerator's buffer");
    }

    private static long bitsOf(Object value) {
        if (value instanceof Float real) {
            return Float.floatToRawIntBits(real);
        }
        if (value instanceof Double real) {
            return Double.doubleToRawLongBits(real);
        }
        if (value instanceof Boolean flag) {
            return flag ? 1 : 0;
        }
        return value instanceof Character letter ? letter : ((Number) value).longValue();
    }

    private static int[] gridOf(Range range) {
        int groupX = range.groupX;
        for (int size = USUAL_GROUP; !range.isGrouped() && groupX == 1 && size > 1; size--) {
            groupX = range.sizeX % size == 0 ? size : 1;
        }
        if (range.sizeX % groupX != 0 || range.sizeY % range.groupY != 0 || range.sizeZ % range.groupZ != 0) {
            throw new IllegalArgumentException("loaded code needs whole groups, unlike " + range);
        }
        return new int[] {range.sizeX / groupX, range.sizeY / range.groupY, range.sizeZ / range.groupZ, groupX,
            range.groupY, range.groupZ};
    }

    @Override
    public void launch(Range range, Object... arguments) {
        long[] values = new long[arguments.length];
        byte[] sizes = new byte[arguments.length];
        Object[] arrays = new Object[arguments.length];
        for (int i = 0; i < arguments.length; i++) {
            Object argument = arguments[i];
            if (argument instanceof Buffer buffer) {
                buffer.writable();
                arrays[i] = buffer.storage;
                values[i] = shiftOf(buffer.storage == null ? null : buffer.arrayClass.getComponentType());
            } else if (argument != null && argument.getClass().isArray()) {
                arrays[i] = argument;
                values[i] = shiftOf(argument.getClass().getComponentType());
            } else if (argument != null) {
                sizes[i] = (byte) (1 << shiftOf(MethodType.methodType(argument.getClass()).unwrap().returnType()));
                values[i] = bitsOf(argument);
            }
        }
        if (range.sizeX > 0 && range.sizeY > 0 && range.sizeZ > 0) {
            device.accelerator.runtime.launch(handle, gridOf(range), values, sizes, arrays);
        }
    }
}
