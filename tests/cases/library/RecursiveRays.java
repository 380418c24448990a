// A ray tracer whose depth is a field, so that its recursion cannot be unrolled.
// offload: required
import java.util.List;
import java.util.stream.IntStream;

public class RecursiveRays {
    record Vec(double x, double y, double z) {
        static final Vec BLACK = new Vec(0, 0, 0);

        Vec plus(Vec other) {
            return new Vec(x + other.x, y + other.y, z + other.z);
        }

        Vec times(double factor) {
            return new Vec(x * factor, y * factor, z * factor);
        }

        double dot(Vec other) {
            return x * other.x + y * other.y + z * other.z;
        }

        Vec unit() {
            return times(1 / Math.sqrt(dot(this)));
        }
    }

    record Ray(Vec origin, Vec direction) {}

    record Hit(Sphere sphere, double distance) {}

    record Sphere(Vec centre, double radius, Vec colour) {
        Hit intersect(Ray ray) {
            Vec offset = centre.plus(ray.origin().times(-1));
            double along = offset.dot(ray.direction());
            double square = radius * radius - offset.dot(offset) + along * along;
            return square < 0 || along < 1e-6 ? null : new Hit(this, along - Math.sqrt(square));
        }
    }

    final Vec eye = new Vec(0, 0, -4);
    final List<Sphere> spheres = List.of(new Sphere(new Vec(-1, 0, 0), 0.95, new Vec(1, 0, 0)),
            new Sphere(new Vec(1, 0, 0), 0.95, new Vec(0, 1, 0)), new Sphere(new Vec(0, 1.7, 0), 0.9, Vec.BLACK));
    int maxDepth;

    Vec trace(Ray ray, int depth) {
        if (depth > maxDepth) {
            return Vec.BLACK;
        }
        Hit nearest = null;
        for (Sphere sphere : spheres) {
            Hit hit = sphere.intersect(ray);
            if (hit != null && (nearest == null || hit.distance() < nearest.distance())) {
                nearest = hit;
            }
        }
        if (nearest == null) {
            return ray.direction();
        }
        Vec point = ray.origin().plus(ray.direction().times(nearest.distance()));
        Vec normal = point.plus(nearest.sphere().centre().times(-1)).unit();
        Vec bounced = ray.direction().plus(normal.times(-2 * normal.dot(ray.direction())));
        return nearest.sphere().colour().plus(trace(new Ray(point, bounced), depth + 1).times(0.5));
    }

    double[] render() {
        return IntStream.range(0, 64 * 64).parallel().mapToDouble(i -> {
            Vec colour = trace(new Ray(eye, new Vec(i % 64 - 32, i / 64 - 32, 64).unit()), 0);
            return colour.x() + 3 * colour.y() + 7 * colour.z();
        }).toArray();
    }

    public static void main(String[] args) {
        RecursiveRays scene = new RecursiveRays();
        for (scene.maxDepth = 0; scene.maxDepth < 10; scene.maxDepth += 3) {
            Check.exact("depth" + scene.maxDepth, scene.render());
        }
    }
}
