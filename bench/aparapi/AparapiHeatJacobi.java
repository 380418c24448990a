import com.aparapi.Kernel;

/** One thread per cell and one pass per step, so the plate stays on the device between steps. */
final class AparapiHeatJacobi extends Kernel {
    private static final double DIFFUSION = 0.2;

    private final int side = Check.size(21, 500, 2000);
    private final double[] even = new double[side * side];
    private final double[] odd = new double[side * side];

    @Override
    public void run() {
        int cell = getGlobalId();
        int i = cell / side;
        int j = cell % side;
        if (i > 0 && i < side - 1 && j > 0 && j < side - 1) {
            if (getPassId() % 2 == 0) {
                odd[cell] = relax(even[cell], even[cell - side] + even[cell + side] + even[cell - 1] + even[cell + 1]);
            } else {
                even[cell] = relax(odd[cell], odd[cell - side] + odd[cell + side] + odd[cell - 1] + odd[cell + 1]);
            }
        }
    }

    double relax(double here, double neighbours) {
        return here + DIFFUSION * (neighbours - 4 * here);
    }

    private static double[][] temperature(HeatJacobi plate) {
        return Reference.field(plate, "current", double[][].class);
    }

    private void measure() {
        int steps = Check.size(5, 100, 200);
        double[] last = steps % 2 == 0 ? even : odd;
        HeatJacobi plate = new HeatJacobi(side, DIFFUSION);
        double[][] actual = temperature(plate);
        Peer peer = new Peer(this);
        peer.time(plate::reset, () -> {
            Rows.pack(actual, even);
            Rows.pack(actual, odd);
            put(even).put(odd);
            peer.launch(side * side, steps, () -> get(last));
            Rows.unpack(last, actual);
        });

        HeatJacobi expected = new HeatJacobi(side, DIFFUSION);
        expected.reset();
        for (int step = 0; step < steps; step++) {
            expected.step();
        }
        Check.exact("temperature", temperature(expected));
        Reference.compare(temperature(expected), actual, Reference.DOUBLE_TOLERANCE);
    }

    public static void main(String[] args) {
        new AparapiHeatJacobi().measure();
    }
}
