import com.aparapi.Kernel;

/** Even passes kick and odd passes drift, so the bodies stay on the device between steps. */
final class AparapiNBodyArrays extends Kernel {
    private static final float DT = 0.01f;
    private static final float SOFTENING = 0.05f;
    /** Tighter than for other floats, since gravity changes the state only slightly in so few steps. */
    private static final double TOLERANCE = 1e-6;

    private final int count = Check.size(37, 2000, 12_000);
    private final NBodyArrays galaxy = new NBodyArrays(count);
    private final float[] x = Reference.field(galaxy, "x", float[].class);
    private final float[] y = Reference.field(galaxy, "y", float[].class);
    private final float[] z = Reference.field(galaxy, "z", float[].class);
    private final float[] vx = Reference.field(galaxy, "vx", float[].class);
    private final float[] vy = Reference.field(galaxy, "vy", float[].class);
    private final float[] vz = Reference.field(galaxy, "vz", float[].class);
    private final float[] mass = Reference.field(galaxy, "mass", float[].class);

    @Override
    public void run() {
        int i = getGlobalId();
        if (i < count) {
            if (getPassId() % 2 == 0) {
                kick(i);
            } else {
                x[i] += vx[i] * DT;
                y[i] += vy[i] * DT;
                z[i] += vz[i] * DT;
            }
        }
    }

    void kick(int i) {
        float ax = 0;
        float ay = 0;
        float az = 0;
        for (int j = 0; j < count; j++) {
            float dx = x[j] - x[i];
            float dy = y[j] - y[i];
            float dz = z[j] - z[i];
            float inverse = 1 / sqrt(dx * dx + dy * dy + dz * dz + SOFTENING);
            float pull = mass[j] * inverse * inverse * inverse;
            ax += pull * dx;
            ay += pull * dy;
            az += pull * dz;
        }
        vx[i] += ax * DT;
        vy[i] += ay * DT;
        vz[i] += az * DT;
    }

    private float[][] snapshot() {
        return new float[][] {x.clone(), y.clone(), z.clone(), vx.clone(), vy.clone(), vz.clone()};
    }

    private void measure() {
        int steps = Check.size(3, 5, 5);
        Peer peer = new Peer(this);
        peer.time(galaxy::reset, () -> {
            put(x).put(y).put(z).put(vx).put(vy).put(vz).put(mass);
            peer.launch(count, 2 * steps, () -> get(x).get(y).get(z).get(vx).get(vy).get(vz));
        });
        float[][] actual = snapshot();

        galaxy.reset();
        galaxy.run(steps);
        Check.exact("position", new float[][] {x, y, z});
        Check.exact("velocity", new float[][] {vx, vy, vz});
        Reference.compare(snapshot(), actual, TOLERANCE);
    }

    public static void main(String[] args) {
        new AparapiNBodyArrays().measure();
    }
}
