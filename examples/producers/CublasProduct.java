import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_FLOAT;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.bromo.Graph;
import dev.bromo.GraphProducers;
import dev.bromo.Offload;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandle;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;

/**
 * Sends a matrix product to cuBLAS on {@code cuda}, if that library is installed. Everywhere else Bromo compiles the
 * Java loops. cuBLAS adds in another order, so its results may differ in their last places. Needs JDK 22 or later.
 */
public final class CublasProduct {
    private CublasProduct() {}

    /** c = a b, for square matrices stored by rows. */
    @Offload
    static void multiply(int n, float[] a, float[] b, float[] c) {
        for (int i = 0; i < n; i++) {
            for (int j = 0; j < n; j++) {
                float sum = 0;
                for (int k = 0; k < n; k++) {
                    sum += a[i * n + k] * b[k * n + j];
                }
                c[i * n + j] = sum;
            }
        }
    }

    /** The part of cuBLAS that takes its matrices in host memory. */
    private static final class Cublas {
        private final SymbolLookup library;
        private final MemorySegment handle;
        private int calls;

        Cublas(SymbolLookup library) {
            this.library = library;
            MemorySegment created = Arena.global().allocate(ADDRESS);
            call("cublasXtCreate", created);
            handle = created.get(ADDRESS, 0);
            call("cublasXtDeviceSelect", handle, 1, Arena.global().allocateFrom(JAVA_INT, 0));
        }

        static Optional<SymbolLookup> find() {
            for (String name : List.of("libcublas.so", "libcublas.so.13", "libcublas.so.12")) {
                try {
                    return Optional.of(SymbolLookup.libraryLookup(name, Arena.global()));
                } catch (IllegalArgumentException notInstalled) {
                    continue;
                }
            }
            return Optional.empty();
        }

        private void call(String name, Object... arguments) {
            MemoryLayout[] types = Arrays.stream(arguments)
                    .map(value -> value instanceof Integer ? JAVA_INT : value instanceof Long ? JAVA_LONG : ADDRESS)
                    .toArray(MemoryLayout[]::new);
            MethodHandle function = Linker.nativeLinker()
                    .downcallHandle(library.find(name).orElseThrow(), FunctionDescriptor.of(JAVA_INT, types));
            Object status;
            try {
                status = function.invokeWithArguments(arguments);
            } catch (Throwable e) {
                throw new IllegalStateException(name + " cannot be called", e);
            }
            if (!status.equals(0)) {
                throw new IllegalStateException(name + " fails with status " + status);
            }
        }

        /** cuBLAS stores by columns, so it is asked for the transpose: b' a'. */
        synchronized void multiply(long n, float[] a, float[] b, float[] c) {
            if (n < 0 || n * n > Math.min(c.length, Math.min(a.length, b.length))) {
                throw new ArrayIndexOutOfBoundsException("the matrices are not " + n + " by " + n);
            }
            try (Arena arena = Arena.ofConfined()) {
                MemorySegment product = arena.allocate(JAVA_FLOAT, n * n);
                call("cublasXtSgemm", handle, 0, 0, n, n, n, arena.allocateFrom(JAVA_FLOAT, 1f),
                        arena.allocateFrom(JAVA_FLOAT, b), n, arena.allocateFrom(JAVA_FLOAT, a), n,
                        arena.allocateFrom(JAVA_FLOAT, 0f), product, n);
                MemorySegment.copy(product, JAVA_FLOAT, 0, c, 0, (int) (n * n));
                calls++;
            }
        }
    }

    private static Cublas cublas;

    private static synchronized Graph graphOnCuda() {
        cublas = cublas != null ? cublas : Cublas.find().map(Cublas::new).orElse(null);
        return cublas == null ? null : Graph.launching(arguments -> {
            cublas.multiply((int) arguments[0], (float[]) arguments[1], (float[]) arguments[2], (float[]) arguments[3]);
            return null;
        });
    }

    public static void main(String[] args) {
        GraphProducers.register((method, device) -> method.getDeclaringClass() == CublasProduct.class
                && method.getName().equals("multiply") && device.equals("cuda") ? graphOnCuda() : null);
        int n = 512;
        float[] a = new float[n * n];
        float[] b = new float[n * n];
        float[] c = new float[n * n];
        // Small whole numbers, whose sums are exact in any order.
        for (int i = 0; i < n * n; i++) {
            a[i] = i % 7 - 3;
            b[i] = i % 11 - 5;
        }
        multiply(n, a, b, c);
        System.out.println("checksum " + Arrays.hashCode(c) + ", by " + (cublas != null && cublas.calls > 0 ? "cuBLAS"
                : "the Java loops"));
    }
}
