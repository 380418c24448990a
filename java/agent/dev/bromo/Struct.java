package dev.bromo;

/**
 * Marks an interface that {@link Accelerator#map} implements over buffers. Its abstract methods describe members:
 *
 * <pre>{@code
 * interface Body extends Struct {
 *     float mass();                   // or getMass()
 *     void mass(float value);         // or setMass(float); optional
 *     Vector position();              // a nested Struct
 *     float trail(int i);             // an array, of primitives or of Structs
 *     void trail(int i, float value);
 *     int trailLength();              // optional
 *     default boolean isHeavy() { return mass() > 1; }
 * }
 * }</pre>
 *
 * <p>Each primitive member has a {@link Buffer} of its own, the same on host and device, so that neighbouring items
 * read neighbouring addresses.
 */
public interface Struct {}
