// The classes that generated programs work with.

final class Box {
    int count;
    long total;
    float weight;
    double mass;
    byte tag;
    short rank;
    char letter;
    boolean flag;
    Box next;
    Object payload;

    Box(int count) {
        this.count = count;
    }

    Box(int count, Box next) {
        this(count);
        this.next = next;
        total = count * 3L;
        weight = count;
    }

    int bump(int by) {
        total += by;
        return count++;
    }

    Box copy() {
        Box copy = new Box(count, next);
        copy.mass = mass;
        return copy;
    }

    Box nextOrSelf() {
        return next == null ? this : next;
    }

    static Box after(Box box) {
        return box == null ? null : box.next;
    }

    // Follows one link only, since an item may have made a cycle.
    static int sum(Box box) {
        if (box == null) return -1;
        int own = box.count + (int) box.total + (int) box.weight + (int) box.mass + box.tag + box.rank + box.letter;
        return (box.flag ? ~own : own) + (box.next == null ? 0 : 31 * box.next.count);
    }
}

record Point(int x, float y) {
    Point plus(Point other) {
        return new Point(x + other.x, y + other.y);
    }
}

enum Color {
    RED(3),
    GREEN(5) {
        @Override
        int mix(int x) {
            return x ^ 0x55;
        }
    },
    BLUE(-7);

    final int shade;

    Color(int shade) {
        this.shade = shade;
    }

    int mix(int x) {
        return x * shade;
    }
}

interface Shape {
    int area(int scale);

    default int sides() {
        return 0;
    }

    default int twice(int scale) {
        return area(scale) + area(scale + 1);
    }
}

record Circle(int radius) implements Shape {
    public int area(int scale) {
        return 3 * radius * radius + scale;
    }
}

abstract class Polygon implements Shape {
    final int side;

    Polygon(int side) {
        this.side = side;
    }

    public int sides() {
        return 3;
    }
}

final class Triangle extends Polygon {
    Triangle(int side) {
        super(side);
    }

    public int area(int scale) {
        int sum = 0;
        for (int k = 0; k < (side & 3); k++) sum += scale >> k;
        return sum;
    }
}

class Square extends Polygon {
    Square(int side) {
        super(side);
    }

    public int area(int scale) {
        return side * side * scale;
    }

    public int sides() {
        return 4;
    }
}

final class Frame extends Square {
    final Circle hole;

    Frame(int side) {
        super(side);
        hole = new Circle(side >> 1);
    }

    public int area(int scale) {
        return super.area(scale) - hole.area(scale);
    }

    public int twice(int scale) {
        return -scale;
    }
}

final class Text {
    static int at(String text, int position) {
        return text.charAt((position & 0xffff) % text.length());
    }
}
