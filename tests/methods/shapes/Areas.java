package shapes;

/** A class in a package, with one method that is called and one that is not. */
public class Areas {
    static void squares(int[] values) {
        for (int i = 0; i < values.length; i++) {
            values[i] = i * i;
        }
    }

    static void cubes(int[] values) {
        for (int i = 0; i < values.length; i++) {
            values[i] = i * i * i;
        }
    }

    public static void main(String[] args) {
        squares(new int[1000]);
    }
}
