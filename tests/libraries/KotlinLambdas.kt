// Lambdas compiled from Kotlin, with its ranges, data classes, function types and inlined collection functions.
// offload: required
@file:JvmName("KotlinLambdas")

import java.util.stream.IntStream
import kotlin.math.abs
import kotlin.math.roundToInt
import kotlin.math.sqrt

data class Vec(val x: Double, val y: Double) {
    operator fun plus(other: Vec) = Vec(x + other.x, y + other.y)

    operator fun times(factor: Double) = Vec(x * factor, y * factor)
}

sealed interface Figure

class Circle(val radius: Double) : Figure

class Square(val side: Double) : Figure

object Dot : Figure

enum class Mode { ADD, MULTIPLY }

fun area(figure: Figure) = when (figure) {
    is Circle -> 3.14 * figure.radius * figure.radius
    is Square -> figure.side * figure.side
    Dot -> 0.0
}

tailrec fun gcd(a: Int, b: Int): Int = if (b == 0) a else gcd(b, a % b)

fun twice(x: Int, function: (Int) -> Int) = function(function(x))

fun each(name: String, body: (Int) -> Double) =
    Check.exact(name, IntStream.range(0, 1003).parallel().mapToDouble(body).toArray())

fun main() {
    val values = DoubleArray(1003) { it * 0.5 }
    val roots = DoubleArray(values.size)
    IntStream.range(0, values.size).parallel().forEach { roots[it] = sqrt(abs(values[it] - 100)) }
    Check.exact("forEach", roots)
    each("ranges") { i ->
        var sum = 0.0
        for (k in i downTo 0 step 3) {
            sum += values[k].coerceIn(10.0, 400.0).roundToInt()
        }
        sum + gcd(i, 360)
    }
    each("dataClass") { i ->
        val (x, y) = (Vec(values[i], 1.0) + Vec(2.0, roots[i]) * 0.5).copy(y = 3.0)
        if (Vec(x, y) == Vec(5.0, 3.0)) 0.0 else x * y
    }
    val figures = List(1003) { if (it % 3 == 0) Circle(it * 0.1) else if (it % 3 == 1) Square(it * 0.2) else Dot }
    Check.exact("sealed", figures.parallelStream().mapToDouble(::area).toArray())
    each("collections") { i -> (0..i % 20).map { it * values[i] }.filter { it > 5 }.sum() }
    each("inlined") { i -> values.count { it < i } + figures.take(i % 9).sumOf(::area) }
    each("capturedVariable") { i ->
        var calls = 0
        twice(i) { it * 3 + calls++ }.toDouble() + calls
    }
    val sparse = Array(1003) { if (it % 4 == 0) null else Vec(it * 1.0, 2.0) }
    each("nullable") { i -> sparse[i]?.let { it.x * it.y } ?: -1.0 }
    val modes = Mode.entries
    each("enum") { i ->
        when (modes[i % 2]) {
            Mode.ADD -> values[i] + 2
            Mode.MULTIPLY -> values[i] * 2
        }
    }
    Check.exact("pairs", IntStream.range(0, 1003).parallel().mapToObj { it to values[it] }.toArray())
}
