import com.aparapi.Kernel;
import java.util.Random;

final class AparapiDft extends Kernel {
    private final int n = Check.size(45, 1100, 6000);
    private final double[] re = new double[n];
    private final double[] im = new double[n];
    private final double[] outRe = new double[n];
    private final double[] outIm = new double[n];

    @Override
    public void run() {
        int k = getGlobalId();
        if (k < n) {
            double sumRe = 0;
            double sumIm = 0;
            for (int t = 0; t < n; t++) {
                double angle = -2 * Math.PI * k * t / n;
                double cosine = cos(angle);
                double sine = sin(angle);
                sumRe += re[t] * cosine - im[t] * sine;
                sumIm += re[t] * sine + im[t] * cosine;
            }
            outRe[k] = sumRe;
            outIm[k] = sumIm;
        }
    }

    private void measure() {
        Random random = new Random(8);
        for (int t = 0; t < n; t++) {
            re[t] = (t % 10 < 5 ? 0.5 : -0.5) + random.nextDouble() - 0.5;
            im[t] = random.nextDouble() - 0.5;
        }
        Peer peer = new Peer(this);
        peer.time(() -> {
            put(re).put(im);
            peer.launch(n, 1, () -> get(outRe).get(outIm));
        });

        double[][] expected = new double[2][n];
        Dft.transform(re, im, expected[0], expected[1]);
        Check.close("real", 1e-12, expected[0]);
        Check.close("imaginary", 1e-12, expected[1]);
        Reference.compare(expected, new double[][] {outRe, outIm}, Reference.DOUBLE_TOLERANCE);
    }

    public static void main(String[] args) {
        new AparapiDft().measure();
    }
}
