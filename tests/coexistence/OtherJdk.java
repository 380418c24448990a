import java.io.IOException;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;

/** Writes this JDK's java.util.stream to a folder, for {@code --patch-module}, with one name spelt in capitals. */
public final class OtherJdk {
    private OtherJdk() {}

    /** As a constant pool has it. */
    private static String constant(String text) {
        return "\1\0" + (char) text.length() + text;
    }

    public static void main(String[] args) throws IOException {
        Path folder = Files.createDirectories(Path.of(args[0], "java/util/stream"));
        try (Stream<Path> files = Files.list(Path.of(URI.create("jrt:/java.base/java/util/stream")))) {
            for (Path file : files.toList()) {
                String bytes = Files.readString(file, StandardCharsets.ISO_8859_1);
                Files.writeString(folder.resolve(file.getFileName().toString()),
                        bytes.replace(constant(args[1]), constant(args[1].toUpperCase())), StandardCharsets.ISO_8859_1);
            }
        }
    }
}
