// Kotlin's loops, which nobody names: ranges, steps, indices, and its inlined functions.
// offload: required
// methods: eager
@file:JvmName("KotlinLoops")

fun weight(i: Int): Double {
    var sum = 0.0
    for (k in 1..30) sum += i.toDouble() / k
    return sum
}

fun main() {
    val size = Check.size(203, 203, 203)
    val values = DoubleArray(size) { weight(it) } // found
    for (i in 0 until size) values[i] += weight(i + 1) // found
    for (i in 1..size - 2) values[i] += weight(i + 2) // found
    for (i in values.indices) values[i] += weight(i + 3) // found
    for (i in size - 1 downTo 0) values[i] += weight(i + 4) // found
    for (i in 0 until size step 3) values[i] += weight(i + 5) // found
    repeat(size) { values[it] += weight(it + 6) } // found
    values.forEachIndexed { i, value -> values[i] = value + weight(i) }
    Check.exact("values", values)
    Check.exact("count", values.count { weight(it.toInt()) > 5000 })
}
