// Tests points against a jagged ring of 2,000 corners, in the driver's stream.
// libraries: jts-core
// threads: streams
import java.util.Arrays;
import java.util.List;
import org.locationtech.jts.algorithm.PointLocation;
import org.locationtech.jts.geom.Coordinate;

public class JtsPointInPolygon {
    public static void main(String[] args) {
        double[] jags = Inputs.vector(2000, 1);
        Coordinate[] ring = new Coordinate[jags.length + 1];
        for (int i = 0; i < jags.length; i++) {
            double angle = 2 * Math.PI * i / jags.length;
            double radius = 0.8 + 0.05 * jags[i];
            ring[i] = new Coordinate(radius * StrictMath.cos(angle), radius * StrictMath.sin(angle));
        }
        ring[jags.length] = ring[0];
        List<Coordinate> points = Arrays.stream(Inputs.matrix(Check.size(200, 10_000, 260_000), 2, 2))
                .map(point -> new Coordinate(point[0], point[1])).toList();
        int[] places = Repeated.time(
                () -> points.parallelStream().mapToInt(point -> PointLocation.locateInRing(point, ring)).toArray());
        Check.exact("places", places);
    }
}
