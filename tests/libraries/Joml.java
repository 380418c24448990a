// JOML's mutable vectors, matrices and quaternions, shared and made by the item.
// offload: required
import java.util.Arrays;
import java.util.stream.IntStream;
import org.joml.Matrix3d;
import org.joml.Matrix4f;
import org.joml.Quaternionf;
import org.joml.Vector3d;
import org.joml.Vector3f;
import org.joml.Vector4f;

public class Joml {
    static final int COUNT = 2003;

    static float[] coordinates(Vector3f[] vectors) {
        float[] all = new float[3 * vectors.length];
        for (int i = 0; i < all.length; i++) {
            all[i] = vectors[i / 3].get(i % 3);
        }
        return all;
    }

    public static void main(String[] args) {
        Vector3f[] vertices = new Vector3f[COUNT];
        Arrays.setAll(vertices, i -> new Vector3f(i % 13 - 6, i % 7 + 1, i * 0.01f));
        Matrix4f camera = new Matrix4f().perspective(1, 1.5f, 0.1f, 100).lookAt(3, 4, -20, 0, 0, 0, 0, 1, 0);
        float[] depths = new float[COUNT];
        IntStream.range(0, COUNT).parallel().forEach(i -> {
            Vector4f clip = camera.transform(new Vector4f(vertices[i], 1));
            depths[i] = clip.z / clip.w;
        });
        Check.exact("projected", depths);
        Matrix4f model = new Matrix4f().translate(1, 2, 3).rotateY(0.5f).scale(2);
        Arrays.stream(vertices).parallel().forEach(model::transformPosition);
        Check.exact("movedInPlace", coordinates(vertices));
        Check.exact("normals", coordinates(IntStream.range(1, COUNT).parallel()
                .mapToObj(i -> new Vector3f(vertices[i]).cross(vertices[i - 1]).normalize()).toArray(Vector3f[]::new)));
        Check.exact("inverses", IntStream.range(0, COUNT).parallel()
                .mapToDouble(i -> new Matrix4f(camera).mul(model).translate(vertices[i]).invert().determinant())
                .toArray());
        Check.close("quaternions", 1e-5, IntStream.range(0, COUNT).parallel().mapToDouble(
                i -> new Quaternionf().rotateXYZ(i * 0.01f, 1, 2).transform(vertices[i], new Vector3f()).x).toArray());
        Check.close("rotations", 1e-9, IntStream.range(0, COUNT).parallel().mapToDouble(
                i -> new Matrix3d().rotateZ(i * 0.01).transform(new Vector3d(vertices[i])).distance(1, 2, 3))
                .toArray());
    }
}
