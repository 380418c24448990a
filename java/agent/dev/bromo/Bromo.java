package dev.bromo;

import dev.bromo.agent.Agent;

/** For programs that cannot be started with {@code -javaagent}. */
public final class Bromo {
    private Bromo() {}

    /**
     * Does what the agent does, for streams that start from now on. It reads the same system properties, and may be
     * called again.
     *
     * @return false if Bromo cannot run here, in which case the program goes on unchanged
     * @throws IllegalStateException if an option is wrong, or {@code bromo.device} names a device that is missing
     */
    public static boolean install() {
        return Agent.install();
    }
}
