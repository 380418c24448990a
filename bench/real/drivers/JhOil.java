// An oil painting, from a histogram around each pixel.
// libraries: filters
// threads: sequential
// needs: java.desktop
import com.jhlabs.image.OilFilter;

public class JhOil {
    public static void main(String[] args) {
        Pictures.timeFilter(new OilFilter(), Check.size(32, 200, 700));
    }
}
