package dev.bromo;

import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.invoke.MethodType;
import java.lang.reflect.Modifier;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Writes a public class whose methods have no branches, and so need no stack maps (JVMS 4). */
final class ClassWriter {
    static final int IMUL = 104;
    static final int IADD = 96;
    static final int DUP = 89;
    static final int GETFIELD = 180;
    static final int PUTFIELD = 181;
    static final int INVOKEVIRTUAL = 182;
    static final int INVOKESPECIAL = 183;
    static final int INVOKESTATIC = 184;
    static final int NEW = 187;
    static final int CHECKCAST = 192;

    private static final int ILOAD = 21;
    private static final int IRETURN = 172;
    private static final int JAVA_17 = 61;
    private static final int DEEPEST_STACK = 520;

    final String name;
    private final Map<List<Object>, Integer> constants = new HashMap<>();
    private final Bytes pool = new Bytes();
    private final Bytes fields = new Bytes();
    private final Bytes methods = new Bytes();
    private final String implemented;
    private Bytes code = new Bytes();
    private int fieldCount;
    private int methodCount;

    /** Big-endian output. */
    private static final class Bytes extends ByteArrayOutputStream {
        Bytes shorts(int... values) {
            for (int value : values) {
                write(value >> 8);
                write(value);
            }
            return this;
        }

        Bytes add(Bytes other) {
            writeBytes(other.toByteArray());
            return this;
        }
    }

    ClassWriter(String binaryName, Class<?> implemented) {
        name = binaryName.replace('.', '/');
        this.implemented = nameOf(implemented);
    }

    static String nameOf(Class<?> type) {
        return type.getName().replace('.', '/');
    }

    private int constant(int tag, Object... parts) {
        return constants.computeIfAbsent(List.of(tag, List.of(parts)), key -> {
            pool.write(tag);
            for (Object part : parts) {
                if (part instanceof Integer index) {
                    pool.shorts(index);
                } else {
                    writeText((String) part);
                }
            }
            return constants.size() + 1;
        });
    }

    private void writeText(String text) {
        try {
            new DataOutputStream(pool).writeUTF(text);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private int text(String value) {
        return constant(1, value);
    }

    private int type(String internalName) {
        return constant(7, text(internalName));
    }

    ClassWriter addField(String field, Class<?> type) {
        fields.shorts(Modifier.PUBLIC, text(field), text(type.descriptorString()), 0);
        fieldCount++;
        return this;
    }

    ClassWriter op(int opcode) {
        code.write(opcode);
        return this;
    }

    ClassWriter op(int opcode, String internalName) {
        op(opcode).code.shorts(type(internalName));
        return this;
    }

    /** A tag of 9 is a field, 10 a method, and 11 an interface's method. */
    private ClassWriter member(int opcode, int tag, String owner, String member, String descriptor) {
        op(opcode).code.shorts(constant(tag, type(owner), constant(12, text(member), text(descriptor))));
        return this;
    }

    ClassWriter field(int opcode, String field, Class<?> type) {
        return member(opcode, 9, name, field, type.descriptorString());
    }

    ClassWriter call(int opcode, String owner, boolean ofInterface, String method, MethodType type) {
        return member(opcode, ofInterface ? 11 : 10, owner, method, type.toMethodDescriptorString());
    }

    /** Each family of instructions goes int, long, float, double, reference, and for returns, void. */
    private static int family(Class<?> type) {
        return type.isPrimitive() ? Math.max(0, "IJFD-V".indexOf(type.descriptorString())) : 4;
    }

    ClassWriter load(int slot, Class<?> type) {
        return op(ILOAD + family(type)).op(slot);
    }

    /** Returns, and makes the code so far a method. */
    void endMethod(String method, MethodType type) {
        op(IRETURN + family(type.returnType()));
        methods.shorts(Modifier.PUBLIC, text(method), text(type.toMethodDescriptorString()), 1, text("Code"));
        methods.shorts(0, code.size() + 12, DEEPEST_STACK, 1 + 2 * type.parameterCount(), 0, code.size());
        methods.add(code).shorts(0, 0);
        code = new Bytes();
        methodCount++;
    }

    ClassWriter callSuperConstructor() {
        return load(0, Object.class)
            .call(INVOKESPECIAL, "java/lang/Object", false, "<init>", MethodType.methodType(void.class));
    }

    byte[] toBytes() {
        Bytes rest = new Bytes().shorts(Modifier.PUBLIC | Modifier.FINAL, type(name), type("java/lang/Object"), 1,
                                        type(implemented), fieldCount);
        rest.add(fields).shorts(methodCount).add(methods).shorts(0);
        return new Bytes().shorts(0xCAFE, 0xBABE, 0, JAVA_17, constants.size() + 1).add(pool).add(rest).toByteArray();
    }
}
