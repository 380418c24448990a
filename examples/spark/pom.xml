<?xml version="1.0" encoding="UTF-8"?>
<!-- The jars that run.py puts in a Spark home. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>dev.bromo</groupId>
  <artifactId>spark-example</artifactId>
  <version>0</version>
  <packaging>pom</packaging>
  <dependencies>
    <dependency>
      <groupId>org.apache.spark</groupId>
      <artifactId>spark-core_2.12</artifactId>
      <version>3.5.10</version>
    </dependency>
  </dependencies>
</project>
