// Scala's loops, which nobody names: `while`, and `for` over ranges, whose loops are in Scala's library.
// offload: required
// methods: eager
object ScalaLoops {
  def weight(i: Int): Double = {
    var sum = 0.0
    for (k <- 1 to 30) sum += i.toDouble / k
    sum
  }

  def main(args: Array[String]): Unit = {
    val size = Check.size(203, 203, 203)
    val values = new Array[Double](size)
    values(0) = weight(1) // No kernel can use a class that is not yet initialised.
    var i = 1
    while (i < size) { // found
      values(i) = weight(i)
      i += 1
    }
    for (j <- 0 until size) values(j) += weight(j + 1) // found
    for (j <- 1 to size - 2 by 3) values(j) += weight(j + 2) // found
    val grid = Array.ofDim[Double](size, size)
    for (row <- grid.indices; column <- 0 until size) grid(row)(column) = values(row) * values(column) // found
    for (j <- size - 1 to 0 by -1) values(j) += weight(j + 3)
    Check.exact("values", values)
    Check.exact("grid", grid)
  }
}
