import java.lang.reflect.InvocationTargetException;

/** Runs the named programs in turn. The markers let the driver pin a crash or a hang on one of them. */
final class Batch {
    public static void main(String[] names) throws ReflectiveOperationException {
        for (String name : names) {
            System.out.println("#begin " + name);
            try {
                Class.forName(name).getMethod("main", String[].class).invoke(null, (Object) new String[0]);
            } catch (InvocationTargetException e) {
                System.out.println("UNEXPECTED " + e.getCause());
            }
            System.out.println("#end");
        }
    }
}
