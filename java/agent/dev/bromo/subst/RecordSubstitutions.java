package dev.bromo.subst;

import java.util.Objects;

/** What a record's own {@code hashCode} and {@code equals} do with one component. Equal ones compare as 0. */
final class RecordSubstitutions {
    private RecordSubstitutions() {}

    static int hash(boolean x) {
        return Boolean.hashCode(x);
    }

    static int hash(int x) {
        return x;
    }

    static int hash(long x) {
        return Long.hashCode(x);
    }

    static int hash(float x) {
        return Float.hashCode(x);
    }

    static int hash(double x) {
        return Double.hashCode(x);
    }

    static int hash(Object x) {
        return Objects.hashCode(x);
    }

    static int compare(boolean x, boolean y) {
        return Boolean.compare(x, y);
    }

    static int compare(int x, int y) {
        return x ^ y;
    }

    static int compare(long x, long y) {
        return Long.compare(x, y);
    }

    static int compare(float x, float y) {
        return Float.compare(x, y);
    }

    static int compare(double x, double y) {
        return Double.compare(x, y);
    }

    static int compare(Object x, Object y) {
        return Objects.equals(x, y) ? 0 : 1;
    }
}
