<?xml version="1.0" encoding="UTF-8"?>
<!-- Describes the jar for `make install`. Maven does not build it. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>dev.bromo</groupId>
  <artifactId>bromo</artifactId>
  <version>0.1.0</version>
  <name>Bromo</name>
  <description>Runs ordinary Java on GPUs and SIMD cores.</description>
</project>
