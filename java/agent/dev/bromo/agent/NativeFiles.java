package dev.bromo.agent;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;

/** Unpacks the jar's native files into the cache, under names that tell their versions apart. */
final class NativeFiles {
    private final File jar;
    private final File folder;

    NativeFiles() throws IOException {
        try {
            jar = new File(NativeFiles.class.getProtectionDomain().getCodeSource().getLocation().toURI());
        } catch (URISyntaxException e) {
            throw new IOException(e);
        }
        folder = cacheFolder().getAbsoluteFile();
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

    /** Gives the file's path. */
    String unpack(String name) throws IOException {
        try (ZipFile zip = new ZipFile(jar)) {
            ZipEntry entry = zip.getEntry("dev/bromo/native/" + name);
            if (entry == null) {
                throw new IOException(jar + " has no " + name);
            }
            File target = new File(folder, Long.toHexString(entry.getSize() << 32 | entry.getCrc()) + "-" + name);
            if (target.length() != entry.getSize()) {
                try (InputStream bytes = zip.getInputStream(entry)) {
                    publish(bytes, target.toPath());
                }
            }
            return target.getPath();
        }
    }

    /** Other JVMs may be starting too, so the file appears whole or not at all. */
    private static void publish(InputStream bytes, Path target) throws IOException {
        var ownerOnly = PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------"));
        Files.createDirectories(target.getParent(), ownerOnly);
        Path partial = target.resolveSibling(target.getFileName() + "." + Long.toHexString(System.nanoTime()));
        Files.createFile(partial, ownerOnly);
        try {
            try (var out = Files.newOutputStream(partial)) {
                bytes.transferTo(out);
            }
            Files.move(partial, target, StandardCopyOption.ATOMIC_MOVE);
        } finally {
            Files.deleteIfExists(partial);
        }
    }
}
