package java.util.stream;

import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import sun.security.jca.Providers;

/** The digests that kernels clone (src/front/digests.c). Each is named for its algorithm. */
final class BromoDigests {
    static final Object PROVIDERS = Providers.getProviderList();
    static final Object MD5 = find("MD5");
    static final Object SHA_1 = find("SHA-1");
    static final Object SHA_224 = find("SHA-224");
    static final Object SHA_256 = find("SHA-256");
    static final Object SHA_384 = find("SHA-384");
    static final Object SHA_512 = find("SHA-512");
    static final Object SHA1 = SHA_1;
    static final Object SHA256 = SHA_256;

    private BromoDigests() {}

    /** Null unless the JDK's own provider comes first, since asking any other would run the program's code. */
    private static Object find(String algorithm) {
        try {
            var providers = Providers.getProviderList().providers();
            boolean isJdks = !providers.isEmpty() && providers.get(0).getClass().getClassLoader() == null;
            return isJdks ? MessageDigest.getInstance(algorithm, providers.get(0)) : null;
        } catch (NoSuchAlgorithmException e) {
            return null;
        }
    }

    /** Throwing hands the item to the JVM. */
    static Object copy(Object providers, Object digest) throws CloneNotSupportedException {
        if (providers != PROVIDERS) {
            throw new IllegalStateException();
        }
        return ((MessageDigest) digest).clone();
    }
}
