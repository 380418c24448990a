package dev.bromo;

/**
 * The items of a dispatch, in one to three dimensions, and how they form groups. The items of a group share arrays and
 * meet at barriers. Without {@link #inGroupsOf}, each item is a group of its own. Sizes need not be multiples of the
 * group's: groups at the far edges are then smaller.
 */
public final class Range {
    /** The most items in a group. */
    public static final int LARGEST_GROUP = 1024;

    final int dimensions;
    final int sizeX;
    final int sizeY;
    final int sizeZ;
    final int groupX;
    final int groupY;
    final int groupZ;

    private Range(int dimensions, int sizeX, int sizeY, int sizeZ, int groupX, int groupY, int groupZ) {
        this.dimensions = dimensions;
        this.sizeX = sizeX;
        this.sizeY = sizeY;
        this.sizeZ = sizeZ;
        this.groupX = groupX;
        this.groupY = groupY;
        this.groupZ = groupZ;
        if ((sizeX | sizeY | sizeZ) < 0) {
            throw new IllegalArgumentException("a range cannot have a negative size: " + this);
        }
        if (groupX < 1 || groupY < 1 || groupZ < 1 || (double) groupX * groupY * groupZ > LARGEST_GROUP) {
            throw new IllegalArgumentException("a group must have from 1 to " + LARGEST_GROUP + " items: " + this);
        }
    }

    /** Items with x in [0, sizeX). Throws {@link IllegalArgumentException} if a size is negative. */
    public static Range of(int sizeX) {
        return new Range(1, sizeX, 1, 1, 1, 1, 1);
    }

    /** A rectangle of items. Those with neighbouring x should touch neighbouring elements. */
    public static Range of(int sizeX, int sizeY) {
        return new Range(2, sizeX, sizeY, 1, 1, 1, 1);
    }

    /** A box of items. */
    public static Range of(int sizeX, int sizeY, int sizeZ) {
        return new Range(3, sizeX, sizeY, sizeZ, 1, 1, 1);
    }

    /** The same items, in groups that extend along x. */
    public Range inGroupsOf(int x) {
        return inGroupsOf(x, 1, 1);
    }

    /** The same items, in rectangular groups. */
    public Range inGroupsOf(int x, int y) {
        return inGroupsOf(x, y, 1);
    }

    /** Throws {@link IllegalArgumentException} unless a group has from 1 to {@link #LARGEST_GROUP} items. */
    public Range inGroupsOf(int x, int y, int z) {
        if (y != 1 && dimensions < 2 || z != 1 && dimensions < 3) {
            throw new IllegalArgumentException("the groups have more dimensions than " + this);
        }
        return new Range(dimensions, sizeX, sizeY, sizeZ, x, y, z);
    }

    boolean isGrouped() {
        return groupX * groupY * groupZ != 1;
    }

    private String extent(int x, int y, int z) {
        return x + (dimensions > 1 ? " x " + y : "") + (dimensions > 2 ? " x " + z : "");
    }

    @Override
    public String toString() {
        return extent(sizeX, sizeY, sizeZ) + (isGrouped() ? " in groups of " + extent(groupX, groupY, groupZ) : "");
    }
}
