package dev.bromo.agent;

import java.io.DataInputStream;
import java.io.File;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.zip.CRC32;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;

/**
 * Unpacks the jar's native files into the cache, under names that tell their versions apart. They get executed, so no
 * other user may be able to change them.
 */
final class NativeFiles {
    private static final String FOLDER = "dev/bromo/native/";
    private static final int KEPT_VERSIONS = 4;
    private static final int WRITABLE_BY_GROUP = 020;
    private static final int WRITABLE_BY_ALL = 002;
    private static final int STICKY = 01000;
    /** A larger file is read through only if it has been written to since it was unpacked. */
    private static final long ALWAYS_CHECKED_BYTES = 4 << 20;
    /** With the JDK's own 8 KB, a cold JVM takes ten times as long. */
    private static final int COPIED_AT_ONCE = 256 << 10;

    private final File jar;
    private final File folder;
    private final Object user;
    /** By this process, which need not check them. */
    private final List<File> published = new ArrayList<>();

    private NativeFiles(File chosen, Object user) throws IOException {
        try {
            jar = new File(NativeFiles.class.getProtectionDomain().getCodeSource().getLocation().toURI());
        } catch (URISyntaxException | IllegalArgumentException e) {
            throw new IOException("Bromo's jar must be a file of its own, not one inside another", e);
        }
        this.user = user;
        if (!chosen.isDirectory()) {
            Files.createDirectories(chosen.toPath(), ownerOnly());
        }
        folder = chosen.getCanonicalFile();
        for (File each = folder; each != null; each = each.getParentFile()) {
            if (!isProtected(each, each == folder)) {
                throw new IOException("another user can write to " + each);
            }
        }
    }

    /** Loads the library. A service's home is often read-only, so a temporary folder stands in for a bad cache. */
    static NativeFiles load() throws IOException {
        Object user = Files.getAttribute(Path.of("/proc/self"), "unix:uid");
        File cache = cacheFolder();
        try {
            return new NativeFiles(cache, user).loadLibrary();
        } catch (IOException | UnsatisfiedLinkError unusable) {
            File temporary = new File(System.getProperty("java.io.tmpdir"), "bromo-" + user);
            NativeFiles files;
            try {
                files = new NativeFiles(temporary, user).loadLibrary();
            } catch (IOException | UnsatisfiedLinkError e) {
                throw new IOException(unusable + "; and in " + temporary + ", " + e, e);
            }
            if (!System.getProperty("bromo.cache", "").isBlank()) {
                System.err.println("bromo: using " + temporary + ", as bromo.cache will not do: " + unusable);
            }
            return files;
        }
    }

    private NativeFiles loadLibrary() throws IOException {
        System.load(unpack("libbromo.so"));
        return this;
    }

    private static File cacheFolder() {
        String chosen = System.getProperty("bromo.cache", "");
        String home = System.getProperty("user.home");
        if (!chosen.isBlank()) {
            // No shell expands a tilde in the middle of an argument.
            return new File(chosen.startsWith("~/") ? home + chosen.substring(1) : chosen);
        }
        String base = System.getenv("XDG_CACHE_HOME");
        return new File(base != null && base.startsWith("/") ? base : home + "/.cache", "bromo");
    }

    private static FileAttribute<?> ownerOnly() {
        return PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------"));
    }

    /**
     * In a sticky folder, others can add files but not replace ours. Above the cache, group permission is let pass, as
     * many systems give it to a group of one.
     */
    private boolean isProtected(File file, boolean isInCache) throws IOException {
        Map<String, Object> attributes =
            Files.readAttributes(file.toPath(), "unix:uid,mode", LinkOption.NOFOLLOW_LINKS);
        int mode = (Integer) attributes.get("mode");
        boolean isOurs = attributes.get("uid").equals(user) || attributes.get("uid").equals(0);
        int others = isInCache ? WRITABLE_BY_ALL | WRITABLE_BY_GROUP : WRITABLE_BY_ALL;
        return isOurs && ((mode & others) == 0 || (mode & STICKY) != 0 && file.isDirectory());
    }

    /** Gives the file's path. */
    String unpack(String name) throws IOException {
        try (ZipFile zip = new ZipFile(jar)) {
            ZipEntry plain = zip.getEntry(FOLDER + name);
            ZipEntry packed = plain != null ? plain : entryOf(zip, name + ".zst");
            ZipEntry contents = plain != null ? plain : describe(zip, name);
            File target = new File(folder, Long.toHexString(contents.getSize() << 32 | contents.getCrc()) + "-" + name);
            if (!(published.contains(target) && target.canExecute()) && !isIntact(target, contents)) {
                try (InputStream bytes = zip.getInputStream(packed)) {
                    publish(bytes, plain == null, target.toPath());
                    published.add(target);
                }
                removeOldVersions(name);
            }
            return target.getPath();
        }
    }

    private ZipEntry entryOf(ZipFile zip, String name) throws IOException {
        ZipEntry entry = zip.getEntry(FOLDER + name);
        if (entry == null) {
            throw new IOException(jar + " has no " + name);
        }
        return entry;
    }

    /** A file that is packed with Zstandard has its size and its CRC-32 beside it, in eight bytes. */
    private ZipEntry describe(ZipFile zip, String name) throws IOException {
        try (DataInputStream numbers = new DataInputStream(zip.getInputStream(entryOf(zip, name + ".sum")))) {
            ZipEntry contents = new ZipEntry(name);
            contents.setSize(Integer.toUnsignedLong(numbers.readInt()));
            contents.setCrc(Integer.toUnsignedLong(numbers.readInt()));
            return contents;
        }
    }

    /** The milliseconds of an unpacked file's time. A later write is unlikely to leave them. */
    private static long stampOf(ZipEntry entry) {
        return entry.getCrc() % 999 + 1;
    }

    private static void stamp(File file, ZipEntry entry) throws IOException {
        try (FileInputStream in = new FileInputStream(file)) {
            in.getFD().sync();
        }
        file.setLastModified(System.currentTimeMillis() / 1000 * 1000 + stampOf(entry));
    }

    private boolean isIntact(File file, ZipEntry entry) throws IOException {
        if (file.length() != entry.getSize() || !isProtected(file, true) || !file.canExecute()) {
            return false;
        }
        if (entry.getSize() > ALWAYS_CHECKED_BYTES && file.lastModified() % 1000 == stampOf(entry)) {
            return true;
        }
        CRC32 sum = new CRC32();
        try (InputStream bytes = new FileInputStream(file)) {
            byte[] buffer = new byte[COPIED_AT_ONCE];
            for (int count; (count = bytes.read(buffer)) >= 0;) {
                sum.update(buffer, 0, count);
            }
        }
        if (sum.getValue() != entry.getCrc()) {
            return false;
        }
        // A new file has no stamp, and a copy, as into a container's image, loses it.
        if (entry.getSize() > ALWAYS_CHECKED_BYTES) {
            stamp(file, entry);
        }
        return true;
    }

    /**
     * Other JVMs may be starting too, so the file appears whole or not at all. It has no stamp yet, since the machine
     * may stop before it is on the disk.
     */
    private static void publish(InputStream bytes, boolean isZstandard, Path target) throws IOException {
        Files.createDirectories(target.getParent(), ownerOnly());
        Path copy = newPartial(target);
        Path partial = isZstandard ? newPartial(target) : copy;
        try {
            try (FileOutputStream out = new FileOutputStream(copy.toFile())) {
                byte[] buffer = new byte[COPIED_AT_ONCE];
                for (int count; (count = bytes.read(buffer)) >= 0;) {
                    out.write(buffer, 0, count);
                }
            }
            if (isZstandard && !decompress(Agent.encode(copy.toString()), Agent.encode(partial.toString()))) {
                throw new IOException("cannot decompress " + copy);
            }
            Files.move(partial, target, StandardCopyOption.ATOMIC_MOVE);
        } finally {
            Files.deleteIfExists(copy);
            Files.deleteIfExists(partial);
        }
    }

    private static Path newPartial(Path target) throws IOException {
        return Files.createFile(target.resolveSibling(Long.toHexString(System.nanoTime()) + "." + target.getFileName()),
                ownerOnly());
    }

    private static native boolean decompress(byte[] source, byte[] target);

    /** Whether the start of a name is one that Bromo gives its files. */
    private static boolean isHexadecimal(String name, int length) {
        for (int i = 0; i < length; i++) {
            if ("0123456789abcdef.".indexOf(name.charAt(i)) < 0) {
                return false;
            }
        }
        return length > 0;
    }

    /** A JVM that still wants one unpacks it again. What a killed JVM left half written goes the same way. */
    private void removeOldVersions(String name) {
        // A lambda or a pattern here would add a hundredth of a second to a first start.
        List<File> versions = new ArrayList<>();
        String[] names = folder.list();
        for (int i = 0; names != null && i < names.length; i++) {
            if (names[i].endsWith("-" + name) && isHexadecimal(names[i], names[i].length() - name.length() - 1)) {
                versions.add(new File(folder, names[i]));
            }
        }
        long anHourAgo = System.currentTimeMillis() - 3_600_000;
        for (File version : versions) {
            int newer = 0;
            for (File other : versions) {
                newer += other.lastModified() > version.lastModified() ? 1 : 0;
            }
            boolean isPartial = version.getName().indexOf('.') >= 0
                    && version.getName().indexOf('.') < version.getName().indexOf('-');
            if (isPartial ? version.lastModified() < anHourAgo : newer >= KEPT_VERSIONS) {
                version.delete();
            }
        }
    }
}
