import java.security.Permission;

/** Installs a security manager once Bromo has started: the standard one, or one that refuses the glue everything. */
@SuppressWarnings("removal")
public final class Guarded extends SecurityManager {
    /** The asker is the first caller outside the packages whose methods make the checks. */
    private void refuseGlue() {
        for (Class<?> caller : getClassContext()) {
            if (caller.getName().startsWith("java.util.stream.Bromo")) {
                throw new SecurityException("not for Bromo");
            }
            if (caller != Guarded.class && !caller.getPackageName().equals("java.lang")) {
                return;
            }
        }
    }

    @Override
    public void checkPermission(Permission permission) {
        refuseGlue();
    }

    @Override
    public void checkAccess(ThreadGroup group) {
        refuseGlue();
    }

    public static void main(String[] args) {
        System.setSecurityManager(args[0].equals("strict") ? new Guarded() : new SecurityManager());
        Steps.main(args);
    }
}
