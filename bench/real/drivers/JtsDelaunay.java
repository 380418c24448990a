// The Delaunay triangulation of random points.
// libraries: jts-core
// threads: sequential
import java.util.Arrays;
import java.util.List;
import org.locationtech.jts.geom.Coordinate;
import org.locationtech.jts.geom.GeometryFactory;
import org.locationtech.jts.triangulate.DelaunayTriangulationBuilder;

public class JtsDelaunay {
    public static void main(String[] args) {
        List<Coordinate> sites = Arrays.stream(Inputs.matrix(Check.size(200, 8000, 36_000), 2, 1))
                .map(point -> new Coordinate(point[0], point[1])).toList();
        var edges = Repeated.time(() -> {
            var builder = new DelaunayTriangulationBuilder();
            builder.setSites(sites);
            return builder.getEdges(new GeometryFactory());
        });
        Check.exact("edges", edges.getNumGeometries());
        Check.exact("length", edges.getLength());
    }
}
