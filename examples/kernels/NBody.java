import dev.bromo.Accelerator;
import dev.bromo.ComputeContext;
import dev.bromo.KernelContext;
import dev.bromo.Range;
import dev.bromo.Struct;
import java.util.Map;
import java.util.Random;

/** The pull of every body on every other, over an interface that is mapped onto buffers. */
public final class NBody {
    private static final int GROUP = 128;
    private static final float SOFTENING = 0.05f;

    private final Galaxy galaxy;

    /** A point, or a direction. */
    interface Vector extends Struct {
        float x();

        float y();

        float z();

        void x(float value);

        void y(float value);

        void z(float value);

        default void set(float x, float y, float z) {
            x(x);
            y(y);
            z(z);
        }
    }

    /** One star. */
    interface Body extends Struct {
        Vector position();

        Vector pull();

        float mass();

        void mass(float value);
    }

    /** All of them. */
    interface Galaxy extends Struct {
        Body bodies(int i);

        int bodiesLength();
    }

    /** The count is rounded up to whole groups. */
    NBody(Accelerator accelerator, int count) {
        galaxy = accelerator.map(Galaxy.class, Map.of("bodies", (count + GROUP - 1) / GROUP * GROUP));
        Random random = new Random(4);
        for (int i = 0; i < galaxy.bodiesLength(); i++) {
            galaxy.bodies(i).position().set(random.nextFloat(), random.nextFloat(), random.nextFloat());
            galaxy.bodies(i).mass(random.nextFloat());
        }
    }

    static float strength(float dx, float dy, float dz, float mass) {
        float inverse = 1 / (float) Math.sqrt(dx * dx + dy * dy + dz * dz + SOFTENING);
        return mass * inverse * inverse * inverse;
    }

    static void attract(KernelContext kc, Galaxy galaxy) {
        float[] tile = kc.sharedFloats(4 * GROUP);
        Body self = galaxy.bodies(kc.x());
        float x = self.position().x();
        float y = self.position().y();
        float z = self.position().z();
        float ax = 0;
        float ay = 0;
        float az = 0;
        for (int round = 0; round < galaxy.bodiesLength() / GROUP; round++) {
            Body other = galaxy.bodies(round * GROUP + kc.localX());
            tile[4 * kc.localX()] = other.position().x();
            tile[4 * kc.localX() + 1] = other.position().y();
            tile[4 * kc.localX() + 2] = other.position().z();
            tile[4 * kc.localX() + 3] = other.mass();
            kc.barrier();
            for (int j = 0; j < GROUP; j++) {
                float dx = tile[4 * j] - x;
                float dy = tile[4 * j + 1] - y;
                float dz = tile[4 * j + 2] - z;
                float strength = strength(dx, dy, dz, tile[4 * j + 3]);
                ax += strength * dx;
                ay += strength * dy;
                az += strength * dz;
            }
            kc.barrier();
        }
        self.pull().set(ax, ay, az);
    }

    void dispatch(ComputeContext cc) {
        cc.dispatch(Range.of(galaxy.bodiesLength()).inGroupsOf(GROUP), kc -> attract(kc, galaxy));
    }

    boolean isRight() {
        boolean right = true;
        for (int i = 0; i < galaxy.bodiesLength(); i += galaxy.bodiesLength() / 500 | 1) {
            Vector at = galaxy.bodies(i).position();
            float[] pull = new float[3];
            for (int j = 0; j < galaxy.bodiesLength(); j++) {
                Vector other = galaxy.bodies(j).position();
                float[] d = {other.x() - at.x(), other.y() - at.y(), other.z() - at.z()};
                for (int axis = 0; axis < 3; axis++) {
                    pull[axis] += strength(d[0], d[1], d[2], galaxy.bodies(j).mass()) * d[axis];
                }
            }
            Vector found = galaxy.bodies(i).pull();
            right &= found.x() == pull[0] && found.y() == pull[1] && found.z() == pull[2];
        }
        return right;
    }

    /** The argument is the size. */
    public static void main(String[] args) {
        try (Accelerator accelerator = Accelerator.open()) {
            NBody example = new NBody(accelerator, args.length > 0 ? Integer.parseInt(args[0]) : 256);
            accelerator.compute(example::dispatch);
            System.out.println(example.isRight() ? "matches plain Java" : "differs from plain Java");
        }
    }
}
