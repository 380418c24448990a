// A Gaussian blur of radius 15.
// libraries: filters
// threads: sequential
// needs: java.desktop
import com.jhlabs.image.GaussianFilter;

public class JhGaussian {
    public static void main(String[] args) {
        Pictures.timeFilter(new GaussianFilter(15), Check.size(64, 400, 1300));
    }
}
