// The median colour of each 3 by 3 pixels.
// libraries: filters
// threads: sequential
// needs: java.desktop
import com.jhlabs.image.MedianFilter;

public class JhMedian {
    public static void main(String[] args) {
        Pictures.timeFilter(new MedianFilter(), Check.size(64, 400, 1200));
    }
}
